//! The `rufous` command.

/// Takes the place of std's macro in all modules below. That one panics once stderr is closed,
/// which would end a job or a server only because nobody reads its log.
macro_rules! eprintln {
    ($($arguments:tt)*) => {{
        use std::io::Write as _;
        _ = writeln!(std::io::stderr(), $($arguments)*);
    }};
}

mod api_client;
mod commands;
mod events;
mod failure;
mod job_file;
mod kolibri_environment;
mod logging;
mod node_config;
mod output;
mod progress_bar;
mod stop_signal;

use std::process::ExitCode;

use clap::FromArgMatches;

use crate::commands::{Command, help};
use crate::failure::Failure;

/// A request makes many small allocations on one thread that another frees, and the system's
/// allocator spends an eighth of a job's CPU time on those.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let command = Command::from_arg_matches(&help::grouped().get_matches())
        .unwrap_or_else(|error| error.exit());
    if !command.is_server() {
        logging::start_for_command();
    }
    // Each request in flight needs a socket, and the usual soft limit is 256 or 1,024 open files.
    _ = rlimit::increase_nofile_limit(u64::MAX);
    command.run().await.map_or_else(Failure::exit, |()| ExitCode::SUCCESS)
}
