//! A run's best settings, without the rest of its leaderboard.

use std::sync::Arc;

use rufous_store::{Detail, ResultsError, Run};

use crate::guardrails::{GuardrailTable, Shortlist};
use crate::latency::LatencyTurns;
use crate::table::ScoreTable;

/// Ranks the settings by the metric with the index `target`, under all of the run's guardrails.
pub async fn shortlist(run: &Run, target: usize) -> Result<Shortlist, ResultsError> {
    shortlist_with(run, target, LatencyTurns::read(run).await?).await
}

/// Ranks the settings by the first metric, as if no latency had been measured.
pub async fn shortlist_by_scores(run: &Run) -> Result<Shortlist, ResultsError> {
    shortlist_with(run, 0, Arc::default()).await
}

async fn shortlist_with(
    run: &Run,
    target: usize,
    latency: Arc<LatencyTurns>,
) -> Result<Shortlist, ResultsError> {
    let mut table = ScoreTable::of_means(&run.plan, target);
    let mut guardrails = GuardrailTable::new(&run.plan, latency);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        table.add_rows(&rows);
        guardrails.add_rows(&rows);
    }
    Ok(Shortlist::new(&table, &guardrails))
}
