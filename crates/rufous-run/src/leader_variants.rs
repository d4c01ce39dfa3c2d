//! Ends a search's training with some variants of its leader, each tried on every query.
//!
//! A strategy leaves an axis that changes no ranking at any value. So one variant has the baseline's
//! values on those axes, and wins unless it measures worse.
//!
//! A strategy knows nothing of latency either, and its runners-up are as slow as its leader. So under
//! a guardrail on latency, further variants each take back one of the leader's changes.

use rufous_analysis::table::{MetricTables, ScoreTable};
use rufous_analysis::{SearchModel, Shortlist};
use rufous_model::{Element, Grid, Plan, Search, SearchBudget};
use rufous_store::{ResultsError, Run};

use crate::inert_axes::inert_axes;

/// Chooses the elements to try next on the training queries, or none once that is over.
pub(crate) async fn next_training_elements(
    run: &Run,
    search: &Search,
    tables: &MetricTables,
) -> Result<Vec<Element>, ResultsError> {
    let (plan, grid) = (&run.plan, &run.plan.grid);
    let ask_strategy = async |search: &Search| -> Result<_, ResultsError> {
        Ok(SearchModel::new(tables, search, &search.training)
            .with_rankings(run)
            .await?
            .next_elements()
            .await)
    };
    let budget = SearchBudget::of(plan, search);
    let queries = search.training.len() as u64;
    let affordable = search.budget.saturating_sub(budget.least) / queries;
    let inert_axes = inert_axes(run).await?;
    let for_inert_axes = u64::from(!inert_axes.is_empty()).min(affordable);
    let for_latency = wanted_for_latency(plan).min((affordable - for_inert_axes).div_ceil(2));
    let reserved = (for_inert_axes + for_latency) * queries;
    if reserved == 0 {
        return ask_strategy(search).await;
    }
    let chosen =
        ask_strategy(&Search { budget: search.budget - reserved, ..search.clone() }).await?;
    if !chosen.is_empty() {
        return Ok(chosen);
    }

    let shortlist = Shortlist::of_scores(tables);
    let Some(&leader) = shortlist.ranking().iter().find(|it| Some(**it) != grid.baseline()) else {
        // A run of release 0.1.0 reserved nothing, and may need the rest to complete its leader.
        return ask_strategy(search).await;
    };
    let mut plain = leader;
    for inert in inert_axes {
        plain = grid.step(plain, inert.axis, inert.baseline_position).unwrap_or(plain);
    }
    let simpler = simpler_settings(grid, plain).into_iter().take(for_latency as usize);
    Ok(completions([plain].into_iter().chain(simpler), tables.target(), search, budget.training))
}

/// Counts the variants that would fill a heat.
fn wanted_for_latency(plan: &Plan) -> u64 {
    let axes = plan.grid.axes.iter().filter(|axis| axis.values.len() > 1).count() as u64;
    let check = plan.latency.as_ref().filter(|_| plan.has_latency_guardrail());
    check.map_or(0, |check| (check.finalists - 1).min(axes))
}

/// Lists the settings that have the baseline's value on one more axis, or else that axis's first.
/// Turning a clause on or off changes an engine's work more than a weight does, so those come first.
fn simpler_settings(grid: &Grid, leader: u64) -> Vec<u64> {
    let mut settings = Vec::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        let position = grid.baseline_position(index).unwrap_or(0);
        let is_weight = axis.numbers().is_some_and(|numbers| numbers[position] != 0.0);
        let setting = grid
            .step(leader, index, position)
            .filter(|it| *it != leader && Some(*it) != grid.baseline());
        settings.extend(setting.map(|setting| (is_weight, setting)));
    }
    settings.sort_by_key(|(is_weight, _)| *is_weight);
    settings.into_iter().map(|(_, setting)| setting).collect()
}

/// Lists the elements that complete the settings, as far as the `budget` for training allows.
fn completions(
    settings: impl Iterator<Item = u64>,
    table: &ScoreTable,
    search: &Search,
    budget: u64,
) -> Vec<Element> {
    let scores = |query: u32| table.query(query).map_or(&[][..], |query| query.scores());
    let all_scores = search.training.iter().flat_map(|query| scores(*query));
    let spent = all_scores.filter(|score| score.setting < table.plan().grid.points()).count();
    let mut elements = Vec::new();
    for setting in settings {
        let lacks = |query: &&u32| scores(**query).iter().all(|score| score.setting != setting);
        let untried = Vec::from_iter(
            search.training.iter().filter(lacks).map(|&query| Element { query, setting }),
        );
        if (spent + elements.len() + untried.len()) as u64 <= budget {
            elements.extend(untried);
        }
    }
    elements
}
