//! Exports rows as JSON objects.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use rufous_metrics::Score;
use rufous_model::{Failure, Fetched, Plan, Row};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::details::{Details, is_held_out, latency_millis, query_columns};

/// One query under one setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ResultRow {
    /// The query's text.
    pub query: String,
    /// The query's id; its text where it has none.
    pub query_id: String,
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// Each axis's value, with its type. It is empty in a row that release 0.1.0 stored in a summary.
    #[serde(default)]
    pub values: Map<String, Value>,
    /// Each metric's value, or null where it could not be computed.
    pub metrics: Map<String, Value>,
    /// Why the request failed, such as `TIMEOUT`.
    pub failure: Option<String>,
    /// The query's weight. Only a row that release 0.1.0 stored in a summary lacks it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    /// In a search, whether the query is held out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<bool>,
    /// The query's values in the query file's further columns, except long ones.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub columns: Map<String, Value>,
    /// How long the answer took under the run's own load, where that was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency_ms: Option<f64>,
    /// The ranked ids, where they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
    /// Each of those hits' score, if the service gave them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scores: Option<Vec<f64>>,
    /// Each one's grade, or null if it is unjudged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grades: Option<Vec<Option<f64>>>,
    /// Each of those hits' title, if the job has `show`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub titles: Option<Vec<Option<String>>>,
    /// Of a federated job, each source that was asked.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, SourceResult>,
    /// Whether a fresh read could not recompute it, so that this is the old value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

/// One source's own answer for a [`ResultRow`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceResult {
    /// Each metric's value for this source alone.
    pub metrics: Map<String, Value>,
    /// Why its request failed.
    pub failure: Option<String>,
    /// Its ranked ids, where they were asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
}

/// Turns a stored row into its exported form.
pub fn result_row(plan: &Plan, row: &Row) -> ResultRow {
    let query = &plan.queries[row.element.query as usize];
    let mut sources = BTreeMap::new();
    for source in &row.sources {
        let result = source_result(plan, &source.scores, &source.failure, &source.fetched);
        sources.insert(plan.sources[source.source].name.clone(), result);
    }
    let SourceResult { metrics, failure, ids } =
        source_result(plan, &row.scores, &row.failure, &row.fetched);
    ResultRow {
        query: query.text.clone(),
        query_id: query.id.clone(),
        params: plan.grid.param_map(row.element.setting),
        values: plan.grid.value_map(row.element.setting),
        metrics,
        failure,
        weight: Some(query.weight),
        held_out: is_held_out(plan, row.element.query),
        columns: Map::new(),
        latency_ms: None,
        ids,
        scores: None,
        grades: None,
        titles: None,
        sources,
        stale: row.is_stale,
    }
}

fn source_result(
    plan: &Plan,
    scores: &[Score],
    failure: &Option<Failure>,
    fetched: &Option<Arc<Fetched>>,
) -> SourceResult {
    let named = plan.metrics.iter().zip(scores);
    SourceResult {
        metrics: named.map(|(metric, score)| (metric.name.clone(), score.ok().into())).collect(),
        failure: failure.as_ref().map(|failure| failure.kind.to_string()),
        ids: fetched.as_ref().map(|fetched| fetched.ranking.ids().map(str::to_owned).collect()),
    }
}

/// Turns a row into its exported form, with its query's columns and the `details`.
pub fn detailed_row(plan: &Plan, row: &Row, details: &Details) -> ResultRow {
    let (mut result, query) = (result_row(plan, row), &plan.queries[row.element.query as usize]);
    let columns = query_columns(plan)
        .map(|(column, name)| (name.clone(), Value::from(&*query.columns[column])));
    result.columns = columns.collect();
    result.latency_ms = latency_millis(row).filter(|_| details.with_latency);
    if let Some(known) = details.hits.as_ref().filter(|_| row.fetched.is_some()) {
        let hits = known.of(plan, row);
        result.scores = hits.iter().map(|hit| hit.score).collect();
        result.grades = Some(hits.iter().map(|hit| hit.grade).collect());
        let titles = hits.iter().map(|hit| hit.title.map(str::to_owned));
        result.titles = (!known.titles.is_empty()).then(|| titles.collect());
    }
    result
}

/// Writes each row as one line of JSON.
pub fn write_json_lines(
    plan: &Plan,
    rows: &[Row],
    details: &Details,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut line = Vec::new();
    for row in rows {
        line.clear();
        serde_json::to_writer(&mut line, &detailed_row(plan, row, details))?;
        line.push(b'\n');
        out.write_all(&line)?;
    }
    Ok(())
}
