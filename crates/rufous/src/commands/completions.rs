//! `rufous completions`: the script with which a shell completes commands and flags.

use clap_complete::Shell;

use crate::{Failure, output};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "For bash, put this line into ~/.bashrc:\n  source <(rufous completions bash)"
)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<(), Failure> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "rufous", &mut script);
    Ok(output::print_text(&String::from_utf8_lossy(&script))?)
}
