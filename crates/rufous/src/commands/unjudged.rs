//! `rufous unjudged`: what to label next, as a table that reads back as judgements.

use std::num::NonZeroUsize;

use rufous_analysis::{unjudged_pairs, write_unjudged};

use super::best::metric_index;
use super::reading::Reading;
use crate::{Failure, view};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// How many pairs to list
    #[arg(long, value_name = "N", default_value = "100")]
    top: NonZeroUsize,
    /// How far down each ranking to look [default: the metric's cut-off, or 10]
    #[arg(long, value_name = "K")]
    depth: Option<NonZeroUsize>,
    /// The metric that says which settings lead [default: the job's first]
    #[arg(long, short, value_name = "M")]
    metric: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let run = args.reading.open(&args.results).await?;
    let target = args.metric.as_ref().map_or(Ok(0), |name| metric_index(&run.plan, name))?;
    let pairs = unjudged_pairs(&run, target, args.depth.map(usize::from)).await?;
    let listed = &pairs[..pairs.len().min(args.top.get())];
    write_unjudged(listed, &mut std::io::stdout().lock())?;
    if pairs.is_empty() {
        eprintln!("The leading settings have no unjudged hit.");
    } else {
        eprintln!(
            "Listed {} of {}. Fill in `rating`, then: rufous rescore {} --add FILE",
            listed.len(),
            view::count(pairs.len() as u64, "unjudged pair", "unjudged pairs"),
            run.location()
        );
    }
    Ok(())
}
