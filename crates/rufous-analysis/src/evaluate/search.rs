//! Evaluates a search, whose scores fit in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use rufous_model::{Search, Strategy};
use rufous_store::{Detail, ResultsError, Run};

use super::first_pass::FirstPass;
use crate::concepts::ConceptSettings;
use crate::leaderboard::SearchSummary;
use crate::overview::{Estimates, Overview, query_changes};
use crate::search::SearchModel;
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
    let mut first_pass = FirstPass::new(plan, ScoreTable::of_all_scores(plan, target));
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        first_pass.add(&rows);
    }

    let ranking = first_pass.table().ranking();
    let means = training_means(first_pass.table(), &ranking);
    let (mut overview, table) = first_pass.finish(&ranking, top, means);
    overview.board.search = Some(summarise(&table, search, overview.best));
    let Some(best) = overview.best else { return Ok(overview) };

    let model = Arc::new(SearchModel::new(&table, search, table.training().queries()));
    overview.board.verdict = Some(search_verdict(&table, &ranking, &model, top).await);
    overview.board.by_concept =
        ConceptSettings::choose(&table, &ranking).map(|settings| settings.by_concept(&table));
    overview.changes = query_changes(&table, best);
    overview.estimates = Some(Estimates { model, direction: table.direction() });
    Ok(overview)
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
    }
}
