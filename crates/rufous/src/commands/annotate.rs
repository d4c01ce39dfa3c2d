//! `rufous annotate`.

use crate::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {}

pub fn run(_: &Args) -> Result<(), Failure> {
    Err(Failure::Failed("this command is not built yet".to_owned()))
}
