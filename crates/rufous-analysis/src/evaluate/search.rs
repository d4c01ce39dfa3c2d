//! Evaluates a search, whose scores fit in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use rufous_model::{Grid, Search, Strategy};
use rufous_store::{Detail, ResultsError, Run};

use super::first_pass::FirstPass;
use crate::guardrails::GuardrailOutcome;
use crate::latency::LatencyTurns;
use crate::leaderboard::SearchSummary;
use crate::overview::{Estimates, Overview, query_changes};
use crate::search::SearchModel;
use crate::segments::ShownSettings;
use crate::table::ScoreTable;
use crate::verdict::search_verdict;

/// Reads all scores in one scan, and answers every question from them.
pub(super) async fn evaluate(
    run: &Run,
    search: &Search,
    target: usize,
    top: usize,
) -> Result<Overview, ResultsError> {
    let plan = &run.plan;
    let mut first_pass =
        FirstPass::new(plan, target, ScoreTable::of_all_scores, LatencyTurns::read(run).await?);
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        first_pass.add(&rows, 0);
    }

    let shortlist = first_pass.shortlist();
    let means = training_means(first_pass.table(), shortlist.ranking());
    let (mut overview, tables) = first_pass.finish(&shortlist, top, means);
    let table = tables.target();
    overview.board.search = Some(summarise(table, search, overview.best));
    if shortlist.ranking().is_empty() {
        return Ok(overview);
    }

    let model = Arc::new(SearchModel::new(&tables, search, table.training().queries()));
    overview.board.verdict = Some(search_verdict(table, &shortlist, &model, top).await);
    if let Some(shown) = ShownSettings::choose(table, &shortlist) {
        shown.break_down(table, &mut overview);
    }
    if let Some(best) = shortlist.best() {
        overview.changes = query_changes(table, best);
        if let Some(summary) =
            overview.board.search.as_mut().filter(|_| search.stops_by_itself && target == 0)
        {
            let model = SearchModel::new(&tables, search, table.training().queries())
                .with_rankings(run)
                .await?;
            summary.expected_left = Some(model.expected_regret(best).await);
        }
        add_estimated_costs(&mut overview.guardrails, &model, &plan.grid, best).await;
    }
    overview.estimates = Some(Estimates { model, direction: table.direction() });
    Ok(overview)
}

/// A search steers clear of what its guardrails rule out, so the settings that it has completed
/// understate their costs. Its model's estimates take their place where they are higher. Where
/// it has seen no cost, there may still be one.
async fn add_estimated_costs(
    outcomes: &mut [GuardrailOutcome],
    model: &Arc<SearchModel>,
    grid: &Grid,
    best: u64,
) {
    if outcomes.is_empty() {
        return;
    }
    for outcome in outcomes.iter_mut().filter(|outcome| outcome.best_without.is_none()) {
        outcome.cost = None;
    }
    for (guardrail, setting, cost) in
        model.in_background(move |model| model.estimated_costs(best)).await
    {
        let outcome = &mut outcomes[guardrail];
        if cost > outcome.cost.unwrap_or(0.0) {
            outcome.cost = Some(cost);
            outcome.cost_is_estimated = true;
            outcome.best_without = Some(grid.param_map(setting));
        }
    }
}

/// Returns the ranked settings with their means, in the order of the grid.
fn training_means(table: &ScoreTable, ranking: &[u64]) -> Vec<(u64, f64)> {
    let training = table.training();
    let mut settings = ranking.to_vec();
    settings.sort_unstable();
    settings.into_iter().filter_map(|setting| Some((setting, training.mean(setting)?))).collect()
}

fn summarise(table: &ScoreTable, search: &Search, best: Option<u64>) -> SearchSummary {
    let plan = table.plan();
    let held_out = table.held_out();
    let sent_queries = table.training().queries().len() + held_out.queries().len();
    let mut tried_settings = BTreeSet::new();
    for query in table.queries() {
        tried_settings.extend(query.scores().iter().map(|score| score.setting));
    }
    SearchSummary {
        strategy: match plan.strategy(search) {
            Strategy::Random => "random".to_owned(),
            Strategy::Adaptive => "adaptive".to_owned(),
        },
        budget: search.budget,
        grid_requests: plan.grid.setting_count() as f64 * plan.queries.len() as f64,
        grid_settings: plan.grid.setting_count(),
        tried_settings: tried_settings.len() as u64,
        held_out_queries: held_out.queries().len() as u64,
        held_out_best: best.and_then(|best| held_out.mean(best)),
        held_out_baseline: plan.grid.baseline().and_then(|baseline| held_out.mean(baseline)),
        unsent_queries: (plan.queries.len() - sent_queries) as u64 - table.unjudged_queries(),
        expected_left: None,
    }
}
