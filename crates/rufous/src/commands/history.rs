//! `rufous history`: a job's runs over time.

use rufous_report::views;
use rufous_results::{JobHistory, Results};
use serde::Serialize;

use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder, or that of any of its runs
    results: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    history: JobHistory,
    /// The folder of the run that the argument stands for.
    opened: String,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let results = Results::open(&args.results).await?;
    let listing = Listing { history: results.history().await?, opened: results.location() };
    output::warn(&listing.history.warnings);
    Ok(output::print(&listing, args.json, |listing| views::history::history(&listing.history))?)
}
