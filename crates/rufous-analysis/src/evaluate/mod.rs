//! The steps from a run's rows to its leaderboard, verdict and overview.

mod first_pass;
mod grid;
mod search;

use rufous_model::curl_command;
use rufous_store::{ResultsError, Run, Tally};

use crate::deployment::Deployment;
use crate::leaderboard::Leaderboard;
use crate::overview::Overview;
use crate::pass::Pass;
use crate::stored_overview::{self, MOST_SETTINGS, keeps_overviews};
use crate::table::RunKind;
use crate::timings::has_comparable_latencies;
use crate::verdict::{Circumstances, qualify};
use crate::without_judgements::without_judgements;

/// Evaluates a run by the metric with the index `target`, and lists its `top` settings. It scans a
/// search once, and a whole grid at most twice.
pub fn overview(run: &Run, target: usize, top: usize) -> Pass<'_, Overview> {
    Box::pin(evaluate(run, target, top, !run.history.is_finished()))
}

/// Evaluates a run with nearly all of its settings listed. A large run that has ended keeps the
/// result, so only the first call reads its scores.
pub fn whole_overview(run: &Run, target: usize) -> Pass<'_, Overview> {
    Box::pin(async move {
        let is_kept = keeps_overviews(run) && run.history.is_finished();
        if is_kept && let Some(stored) = stored_overview::read(run, target).await {
            return Ok(stored);
        }
        let overview = overview(run, target, MOST_SETTINGS).await?;
        if is_kept {
            stored_overview::store(run, target, &overview).await;
        }
        Ok(overview)
    })
}

/// Returns the leaderboard and the totals of a run whose last round is over. Its journal need not
/// say so yet.
pub fn decide(run: &Run, target: usize, top: usize) -> Pass<'_, (Leaderboard, Tally)> {
    Box::pin(async move {
        let is_kept = keeps_overviews(run);
        let mut overview =
            evaluate(run, target, if is_kept { MOST_SETTINGS } else { top }, false).await?;
        if is_kept {
            stored_overview::store(run, target, &overview).await;
            overview.board.shorten(top);
        }
        Ok((overview.board, overview.tally))
    })
}

async fn evaluate(
    run: &Run,
    target: usize,
    top: usize,
    is_cut_short: bool,
) -> Result<Overview, ResultsError> {
    let mut overview = match RunKind::of(&run.plan) {
        RunKind::WholeGrid => grid::evaluate(run, target, top).await?,
        RunKind::Search(search) => search::evaluate(run, search, target, top).await?,
    };
    if let Some(example) = overview.example {
        let query = example.query as usize;
        let plan = run.plan_with_values_of(query..query + 1).await?;
        overview.board.request = Some(curl_command(&plan, example));
        overview.board.deployment = Some(Deployment::of(&plan, example));
    }
    if !run.plan.has_judgements() && run.plan.metrics[target].formula.needs_judgements() {
        overview.board.without_judgements = Some(without_judgements(run, top).await?);
    }
    let circumstances = Circumstances {
        is_cut_short,
        stale_rows: overview.board.stale,
        failure_warnings: overview.failures.warnings(&run.plan),
        segment_warnings: std::mem::take(&mut overview.segment_warnings),
        best: overview.best,
        target,
    };
    let mut of_scores = overview.board.verdict.take().unwrap_or_default();
    of_scores.guardrails = std::mem::take(&mut overview.guardrails);
    overview.board.verdict = Some(qualify(of_scores, run, circumstances).await?);
    overview.has_comparable_latencies = has_comparable_latencies(run);
    Ok(overview)
}
