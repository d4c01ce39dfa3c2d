//! `rufous best`: a stored run's best settings.

use rufous_analysis::decide;
use rufous_job::Plan;

use super::reading::Reading;
use crate::{Failure, view};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// The metric to rank by [default: the job's first]
    #[arg(long, short, value_name = "M")]
    metric: Option<String>,
    /// How many settings to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn metric_index(plan: &Plan, name: &str) -> Result<usize, Failure> {
    plan.metric_index(name).map_err(Failure::Usage)
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let run = args.reading.open(&args.results).await?;
    let target = args.metric.as_ref().map_or(Ok(0), |name| metric_index(&run.plan, name))?;
    let (board, _) = decide(&run, target, args.top).await?;
    if args.json {
        view::print_json(&board)?;
    } else if board.best.is_some() {
        view::leaderboard(&board, &mut std::io::stdout().lock())?;
    }
    board.best.map(drop).ok_or_else(|| {
        Failure::Failed("no setting has a score for every query, so none is best".to_owned())
    })
}
