//! `rufous report`: a run as one HTML file.

use std::path::PathBuf;

use rufous_report::SETTINGS_LISTED;

use super::ranking_flags::RankingFlags;
use super::reading::{Reading, warn_of_newer_labels};
use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    #[command(flatten)]
    ranking: RankingFlags,
    /// The file to write, or - for stdout
    #[arg(long, short, value_name = "FILE", default_value = "report.html")]
    out: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let results = args.reading.open(&args.results).await?;
    warn_of_newer_labels(&results).await;
    let metric = results.metric_index(args.ranking.metric.as_deref())?;
    let options = args.ranking.options();
    let overview = results.overview(options.top(SETTINGS_LISTED)).await?;
    let page = rufous_report::page(&results, metric, &overview).into_string();
    if args.out.as_os_str() == "-" {
        return Ok(output::print_text(&page)?);
    }
    std::fs::write(&args.out, page).map_err(|error| {
        Failure::Failed(format!("cannot write {}: {error}", args.out.display()))
    })?;
    eprintln!("Wrote {}", args.out.display());
    Ok(())
}
