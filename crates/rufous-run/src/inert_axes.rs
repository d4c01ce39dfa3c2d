//! Finds the axes that change no ranking.

use std::collections::BTreeMap;

use rufous_store::{Detail, ResultsError, Run};

use crate::preflight::changed_no_ranking;

/// An axis that changed no ranking in the preflight.
pub(crate) struct InertAxis {
    pub axis: usize,
    pub baseline_position: usize,
}

/// Lists the axes that changed no ranking in the preflight, and that have the baseline's value.
pub(crate) async fn inert_axes(run: &Run) -> Result<Vec<InertAxis>, ResultsError> {
    let (plan, history) = (&run.plan, &run.history);
    let mut latest_rows = BTreeMap::new();
    for commit in history.commits.iter().filter(|commit| history.kind_of(commit).is_preflight()) {
        let rows = run.read_part(&commit.part, Detail::Rankings).await?;
        latest_rows.extend(rows.into_iter().map(|row| (row.element, row)));
    }
    let rows = Vec::from_iter(latest_rows.into_values());

    let mut inert_axes = Vec::new();
    for axis in 0..plan.grid.axes.len() {
        if let Some(baseline_position) = plan.grid.baseline_position(axis)
            && changed_no_ranking(plan, &rows, axis)
        {
            inert_axes.push(InertAxis { axis, baseline_position });
        }
    }
    Ok(inert_axes)
}
