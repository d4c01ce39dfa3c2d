//! The top level of a summary, with its totals and its rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::failures::StoredFailureCount;
use super::labelling::StoredJudgeUsage;
use super::leaderboard::StoredLeaderboard;
use super::timings::StoredTimings;
use crate::Status;
use crate::status::StoredStatus;

/// The content of `summary.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct StoredSummary {
    pub id: String,
    pub job_name: String,
    pub results: String,
    pub started_at: String,
    #[serde(with = "StoredStatus")]
    pub status: Status,
    pub message: Option<String>,
    /// The message in the console's words, where they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub console_message: Option<String>,
    pub elements: u64,
    pub scored: u64,
    pub failed: u64,
    pub requests: u64,
    pub repeats: u64,
    pub reused: u64,
    pub batches: u64,
    pub restarts: u64,
    pub seconds: f64,
    pub timings: Option<StoredTimings>,
    pub concurrency: BTreeMap<String, u64>,
    pub failures: BTreeMap<String, StoredFailureCount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<StoredJudgeUsage>,
    pub warnings: Vec<String>,
    pub metrics: Vec<StoredMetricReport>,
    pub formulas: String,
    pub max_grade: f64,
    pub files: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub analysis: Option<Value>,
    pub leaderboard: Option<StoredLeaderboard>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Vec<StoredResultRow>>,
}

/// One metric over all of a run's elements.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredMetricReport {
    pub name: String,
    pub description: String,
    pub count: u64,
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

/// One element's results, for a job that returns its rows to the caller.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredResultRow {
    pub query: String,
    pub query_id: String,
    pub params: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out: Option<bool>,
    pub metrics: Map<String, Value>,
    pub failure: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sources: BTreeMap<String, StoredSourceResult>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
}

/// One source's own results for an element.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSourceResult {
    pub metrics: Map<String, Value>,
    pub failure: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ids: Option<Vec<String>>,
}
