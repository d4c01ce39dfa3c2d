//! `rufous best`: a stored run's best settings.

use rufous_analysis::decide;
use rufous_job::Plan;
use rufous_store::Run;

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
}

/// Opens results, and says so if their run did not finish.
pub async fn open_results(location: &str) -> Result<Run, Failure> {
    let run = Run::find(location).await?;
    if !run.history.ending.as_ref().is_some_and(|ending| ending.status.is_finished()) {
        eprintln!(
            "warning: {} has not run to its end; `rufous run --resume` completes it",
            run.location()
        );
    }
    Ok(run)
}

pub fn metric_index(plan: &Plan, name: &str) -> Result<usize, Failure> {
    plan.metric_index(name).map_err(Failure::Usage)
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let run = open_results(&args.results).await?;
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
