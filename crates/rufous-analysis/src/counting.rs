//! Which queries count, and what a missing score counts as. No setting wins by failing.

use rufous_job::{Formula, Plan};
use rufous_store::Row;

/// A metric that needs judgements leaves out a query that has none.
pub(crate) fn counts_for(plan: &Plan, query: usize, metric: usize) -> bool {
    plan.queries[query].judged_as.is_some() || !plan.metrics[metric].formula.needs_judgements()
}

/// Whether one query's `rows` show that it failed under every setting, which leaves it out.
pub(crate) fn failed_everywhere(plan: &Plan, rows: &[Row]) -> bool {
    rows.len() as u64 == plan.grid.settings() && rows.iter().all(|row| row.failure.is_some())
}

/// What a missing score counts as, given the query's other `values`: 0, unless 0 would flatter it.
pub(crate) fn worst_of(formula: &Formula, values: impl Iterator<Item = f64>) -> f64 {
    if formula.lower_is_better() { values.fold(1.0, f64::max) } else { values.fold(0.0, f64::min) }
}

/// For each metric, what a missing score among one query's `rows` counts as.
pub(crate) fn worst_scores(plan: &Plan, rows: &[Row]) -> Vec<f64> {
    let values = |metric: usize| rows.iter().filter_map(move |row| row.scores[metric].ok());
    let metrics = plan.metrics.iter().enumerate();
    metrics.map(|(index, metric)| worst_of(&metric.formula, values(index))).collect()
}

/// One query's score under each setting, if the query counts and has a row for all of them.
pub(crate) fn target_scores(plan: &Plan, target: usize, rows: &[Row]) -> Option<Vec<f64>> {
    let (query, is_whole) =
        (rows.first()?.element.query as usize, rows.len() as u64 == plan.grid.settings());
    (is_whole && counts_for(plan, query, target) && !failed_everywhere(plan, rows)).then(|| {
        let worst = worst_of(
            &plan.metrics[target].formula,
            rows.iter().filter_map(|row| row.scores[target].ok()),
        );
        rows.iter().map(|row| row.scores[target].unwrap_or(worst)).collect()
    })
}
