//! `rufous history`: a job's runs over time.

use rufous_report::views;
use rufous_results::Results;

use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder, or that of any of its runs
    results: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let history = Results::open(&args.results).await?.history().await?;
    output::warn(&history.warnings);
    Ok(output::print(&history, args.json, views::history::history)?)
}
