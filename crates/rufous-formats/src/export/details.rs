//! What an export adds to a stored row from elsewhere.

use std::collections::HashMap;
use std::sync::Arc;

use rufous_metrics::Judgements;
use rufous_model::{Plan, Row};

/// What an export shows besides scores.
#[derive(Default)]
pub struct Details {
    /// Whether each row has its latency, which differs from run to run.
    pub with_latency: bool,
    /// Present if rankings are exported.
    pub hits: Option<HitDetails>,
}

/// What is known of the documents in rankings.
pub struct HitDetails {
    pub judgements: Arc<Judgements>,
    /// By id. It is empty unless the job has `show`.
    pub titles: HashMap<String, String>,
}

/// One hit of a row's ranking.
#[derive(Clone, Copy)]
pub(super) struct Hit<'a> {
    /// From 1.
    pub rank: usize,
    pub id: &'a str,
    /// The score that the service, or the merge, gave it.
    pub score: Option<f64>,
    /// Absent if it is unjudged. It is never an estimate.
    pub grade: Option<f64>,
    pub title: Option<&'a str>,
}

impl HitDetails {
    /// Lists a row's hits. A row that has failed has none.
    pub(super) fn of<'a>(&'a self, plan: &Plan, row: &'a Row) -> Vec<Hit<'a>> {
        let Some(fetched) = &row.fetched else { return Vec::new() };
        let name = plan.queries[row.element.query as usize].judged_as.as_ref();
        let judged = name.and_then(|name| self.judgements.query(name));
        let hit = |(index, id)| Hit {
            rank: index + 1,
            id,
            score: fetched.ranking.scores().get(index).copied(),
            grade: judged.and_then(|query| self.judgements.given_grade(query, id)),
            title: self.titles.get(id).map(String::as_str),
        };
        fetched.ranking.ids().enumerate().map(hit).collect()
    }
}

/// Returns whether a query is held out, or `None` unless the run is a search.
pub(super) fn is_held_out(plan: &Plan, query: u32) -> Option<bool> {
    Some(plan.search.as_ref()?.held_out.binary_search(&query).is_ok())
}

pub(super) fn latency_millis(row: &Row) -> Option<f64> {
    row.latency.map(|latency| f64::from(latency.micros) / 1000.0)
}

/// Lists the query file's columns that an export repeats. Long ones, such as vectors, stay out.
pub(super) fn query_columns(plan: &Plan) -> impl Iterator<Item = (usize, &String)> {
    plan.columns.iter().enumerate().filter(|(column, _)| !plan.unloaded_columns.contains(column))
}
