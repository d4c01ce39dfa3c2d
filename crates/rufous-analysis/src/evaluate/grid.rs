//! Evaluates a whole grid, whose scores are too many to hold.

use rufous_store::{Detail, ResultsError, Run};

use super::first_pass::FirstPass;
use crate::concepts::ConceptSettings;
use crate::overview::{Overview, query_changes};
use crate::table::ScoreTable;
use crate::verdict::GridFolds;

/// Ranks the settings in one scan, and holds the winner against the others in a second.
pub(super) async fn evaluate(
    run: &Run,
    target: usize,
    top: usize,
) -> Result<Overview, ResultsError> {
    let plan = &run.plan;
    let mut first_pass = FirstPass::new(plan, ScoreTable::of_means(plan, target));
    let mut folds = GridFolds::new(plan);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        folds.add(&first_pass.add(&rows));
    }

    let ranking = first_pass.table().ranking();
    let is_complete = ranking.len() as u64 == plan.grid.setting_count();
    let means = if is_complete { first_pass.table().means().collect() } else { Vec::new() };
    let concept_settings = ConceptSettings::choose(first_pass.table(), &ranking);
    let (mut overview, _) = first_pass.finish(&ranking, top, means);
    let mut tests = folds.into_tests(&ranking);
    if tests.is_none() && concept_settings.is_none() {
        return Ok(overview);
    }

    let best = ranking[0];
    let mut settings = vec![best];
    settings.extend(plan.grid.baseline());
    settings.extend(concept_settings.into_iter().flat_map(ConceptSettings::needed));
    let mut table = ScoreTable::of_settings(plan, target, settings);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        let query = table.add_rows(&rows);
        if let Some(tests) = &mut tests {
            tests.add(&query);
        }
    }

    overview.board.by_concept = concept_settings.map(|settings| settings.by_concept(&table));
    if let Some(tests) = tests {
        overview.board.verdict = Some(tests.verdict(&plan.grid, top));
        overview.changes = query_changes(&table, best);
    }
    Ok(overview)
}
