//! The `rufous` command.

mod commands {
    pub mod score;
}

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Tunes search relevance against any HTTP search service
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Scores a TREC run file
    Score(commands::score::Args),
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Input(#[from] rufous_job::InputError),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

fn main() -> ExitCode {
    let Command::Score(args) = Command::parse();
    match commands::score::run(&args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::from(if matches!(failure, Failure::Input(_)) { 2 } else { 1 })
        }
    }
}
