//! The `rufous` command.

mod api_client;
mod commands;
mod failure;
mod job_file;
mod node_config;
mod progress_bar;
mod view;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::commands::Command;
use crate::failure::Failure;

#[tokio::main]
async fn main() -> ExitCode {
    let command = Command::parse();
    // Libraries log whole messages and requests at their finer levels, secrets included, so they stay off.
    let level = std::env::var("RUFOUS_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(tracing::Level::INFO);
    let logs =
        tracing_subscriber::fmt().with_env_filter(EnvFilter::new(format!("off,rufous={level}")));
    logs.with_target(false)
        .with_ansi(std::io::stderr().is_terminal())
        .with_writer(std::io::stderr)
        .init();

    command.run().await.map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
