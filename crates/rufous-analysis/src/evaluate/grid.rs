//! Evaluates a whole grid, whose scores are too many to hold.

use rufous_store::{Detail, ResultsError, Run};

use super::first_pass::FirstPass;
use crate::latency::LatencyTurns;
use crate::overview::{Overview, query_changes};
use crate::segments::ShownSettings;
use crate::table::ScoreTable;
use crate::verdict::GridFolds;

/// Ranks the settings in one scan, and holds the winner against the others in a second.
pub(super) async fn evaluate(
    run: &Run,
    target: usize,
    top: usize,
) -> Result<Overview, ResultsError> {
    let plan = &run.plan;
    let mut first_pass =
        FirstPass::new(plan, target, ScoreTable::of_means, LatencyTurns::read(run).await?);
    let mut folds = GridFolds::new(plan);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        folds.add(&first_pass.add(&rows, folds.next_fold()));
    }

    let shortlist = first_pass.shortlist();
    let is_complete = shortlist.ranking().len() as u64 == plan.grid.setting_count();
    let means = if is_complete { first_pass.table().means().collect() } else { Vec::new() };
    let shown = ShownSettings::choose(first_pass.table(), &shortlist);
    let mut tests = folds.into_tests(&shortlist, first_pass.guardrails());
    let (mut overview, _) = first_pass.finish(&shortlist, top, means);
    if tests.is_none() && shown.is_none() {
        return Ok(overview);
    }

    let settings = shortlist
        .best()
        .into_iter()
        .chain(plan.grid.baseline())
        .chain(shown.iter().flat_map(ShownSettings::needed));
    let mut table = ScoreTable::of_settings(plan, target, settings);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        let query = table.add_rows(&rows);
        if let Some(tests) = &mut tests {
            tests.add(&query);
        }
    }

    if let Some(shown) = shown {
        shown.break_down(&table, &mut overview);
    }
    if let Some(tests) = tests {
        overview.board.verdict =
            Some(tests.verdict(&plan.grid, &shortlist, table.direction(), top));
        overview.changes =
            shortlist.best().map(|best| query_changes(&table, best)).unwrap_or_default();
    }
    Ok(overview)
}
