//! Lets a search's winner keep the baseline's value on each axis that changes no ranking.
//!
//! A strategy leaves such an axis at any value. So a last round tries the winner with the baseline's
//! values there, and that setting wins unless it measures worse.

use std::collections::BTreeMap;

use rufous_analysis::SearchModel;
use rufous_analysis::table::ScoreTable;
use rufous_model::{Element, Search, SearchBudget};
use rufous_store::{Detail, ResultsError, Run};

use crate::preflight::changed_no_ranking;

/// An axis that changed no ranking in the preflight.
struct InertAxis {
    axis: usize,
    baseline_position: usize,
}

/// Chooses the elements to try next on the training queries, or none once that is over.
pub(crate) async fn next_training_elements(
    run: &Run,
    search: &Search,
    table: &ScoreTable,
) -> Result<Vec<Element>, ResultsError> {
    let ask_strategy =
        |search: &Search| SearchModel::new(table, search, &search.training).next_elements();
    let budget = SearchBudget::of(&run.plan, search);
    let reserved = search.training.len() as u64;
    let inert_axes = inert_axes(run).await?;
    if inert_axes.is_empty() || search.budget < budget.least + reserved {
        return Ok(ask_strategy(search).await);
    }

    let chosen = ask_strategy(&Search { budget: search.budget - reserved, ..search.clone() }).await;
    if !chosen.is_empty() {
        return Ok(chosen);
    }
    let (grid, ranking) = (&run.plan.grid, table.ranking());
    let Some(leader) = ranking.into_iter().find(|setting| Some(*setting) != grid.baseline()) else {
        // A run of release 0.1.0 reserved nothing, and may need the rest to complete its leader.
        return Ok(ask_strategy(search).await);
    };

    let mut setting = leader;
    for inert in inert_axes {
        setting = grid.step(setting, inert.axis, inert.baseline_position).unwrap_or(setting);
    }
    let mut untried = Vec::new();
    let mut spent = 0;
    for &query in &search.training {
        let scores = table.query(query).map_or(&[][..], |query| query.scores());
        spent += scores.iter().filter(|score| score.setting < grid.points()).count();
        if scores.iter().all(|score| score.setting != setting) {
            untried.push(Element { query, setting });
        }
    }
    let fits_budget = (spent + untried.len()) as u64 <= budget.training;
    Ok(if fits_budget { untried } else { Vec::new() })
}

/// Lists the axes that changed no ranking in the preflight, and that have the baseline's value.
async fn inert_axes(run: &Run) -> Result<Vec<InertAxis>, ResultsError> {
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
