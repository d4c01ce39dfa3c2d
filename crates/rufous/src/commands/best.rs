//! `rufous best`: a stored run's best settings.

use rufous_report::{render, views};

use super::ranking_flags::RankingFlags;
use super::reading::{Reading, warn_of_newer_labels};
use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    #[command(flatten)]
    ranking: RankingFlags,
    /// How many settings to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Print only the best setting's request, as JSON with the query's placeholders
    #[arg(long, conflicts_with = "json")]
    request: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let results = args.reading.open(&args.results).await?;
    let options = args.ranking.options();
    let board = results.best(options.top(args.top)).await?;
    warn_of_newer_labels(&results).await;
    let has_content = board.settings > 0 || board.without_judgements.is_some();
    if let Some(deployment) = board.deployment.as_ref().filter(|_| args.request) {
        // Whoever ships the request should know if the verdict advises against it.
        eprint!("{}", render::terminal(&views::verdict::summary(&board).into()));
        output::print_text(&format!("{:#}\n", deployment.request))?;
    } else if args.json || (has_content && !args.request) {
        output::print(&board, args.json, views::leaderboard::leaderboard)?;
    }
    if board.best.is_some() || (board.without_judgements.is_some() && !args.request) {
        return Ok(());
    }
    Err(Failure::Failed(views::verdict::why_none_is_best(&board).to_owned()))
}
