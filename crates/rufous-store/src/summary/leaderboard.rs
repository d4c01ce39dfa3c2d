//! A summary's leaderboard and verdict.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::deployment::{StoredDeployment, StoredNearestSetting};
use super::guardrails::{StoredBreach, StoredGuardrailOutcome};
use super::labelling::{
    StoredAgreement, StoredConfirmation, StoredLabelling, StoredWithoutJudgements,
};
use super::segments::{StoredByConcept, StoredBySegment};
use super::timings::StoredLatencyComparison;

/// The best settings of a run.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredLeaderboard {
    pub metric: String,
    pub best: Option<StoredStanding>,
    pub baseline: Option<StoredStanding>,
    pub top: Vec<StoredStanding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ruled_out: Vec<StoredStanding>,
    pub settings: u64,
    pub queries: u64,
    #[serde(default)]
    pub weighted: bool,
    #[serde(default)]
    pub lower_is_better: bool,
    #[serde(default)]
    pub weightless_queries: u64,
    pub unjudged_queries: u64,
    pub failed_queries: u64,
    pub request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment: Option<StoredDeployment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency: Option<StoredLatencyComparison>,
    #[serde(default)]
    pub verdict: Option<StoredVerdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<StoredSearchSummary>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<StoredSourceStanding>,
    #[serde(default)]
    pub stale: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_concept: Option<StoredByConcept>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<StoredBySegment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_judgements: Option<StoredWithoutJudgements>,
}

/// One setting's result.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredStanding {
    pub rank: u64,
    pub params: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub values: Map<String, Value>,
    pub value: f64,
    pub metrics: Map<String, Value>,
    pub failed: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<StoredBreach>,
}

/// What a search tried.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSearchSummary {
    pub strategy: String,
    pub budget: u64,
    pub grid_requests: f64,
    pub grid_settings: u64,
    pub tried_settings: u64,
    pub held_out_queries: u64,
    pub held_out_best: Option<f64>,
    pub held_out_baseline: Option<f64>,
    pub unsent_queries: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_left: Option<f64>,
}

/// One source of a federated job, scored alone.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSourceStanding {
    pub name: String,
    pub params: Map<String, Value>,
    pub value: Option<f64>,
    pub metrics: Map<String, Value>,
    pub queries: u64,
    pub failures: BTreeMap<String, u64>,
}

/// How sure a leaderboard's winner is.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredVerdict {
    pub beats_baseline: bool,
    #[serde(default)]
    pub cut_short: bool,
    pub gain: Option<StoredGain>,
    pub ties: u64,
    pub tied: Vec<Map<String, Value>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<StoredNearestSetting>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guardrails: Vec<StoredGuardrailOutcome>,
    pub axes: Vec<StoredAxisEffect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_by: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<StoredConfirmation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labelling: Option<StoredLabelling>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<StoredAgreement>,
    pub warnings: Vec<String>,
}

/// What picking the best setting gains over the baseline.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredGain {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub confidence: f64,
    pub method: String,
    #[serde(default)]
    pub optimistic: bool,
}

/// How much one axis moves the mean score, from its worst value to its best.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredAxisEffect {
    pub name: String,
    pub overall: f64,
    pub at_best: Option<f64>,
    #[serde(default)]
    pub estimated: bool,
}
