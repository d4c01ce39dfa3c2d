//! What a summary says of a run with partial labels, or with none.

use std::collections::BTreeMap;

use rufous_model::LabelKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::failures::StoredFailureCount;

/// A setting's gain over the baseline, as a complete draw has measured it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredConfirmation {
    pub params: Map<String, Value>,
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub confidence: f64,
    pub labels: u64,
    pub approximate: bool,
    #[serde(rename = "judgedBy", default = "by_people")]
    pub judged_by: String,
}

fn by_people() -> String {
    LabelKind::Person.judges().to_owned()
}

/// How far a model's or the clicks' grades agree with people's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredAgreement {
    pub judges: String,
    pub pairs: u64,
    pub same: f64,
    pub kappa: Option<f64>,
    pub correlation: Option<f64>,
    pub bias: f64,
}

/// What a run has asked of its judge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredJudgeUsage {
    pub model: String,
    pub budget: u64,
    pub graded: u64,
    pub failed: u64,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
    pub failures: BTreeMap<String, StoredFailureCount>,
}

/// How far the labelling has come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredLabelling {
    pub status: String,
    pub more_labels: u64,
    pub judged: u64,
    pub unjudged: u64,
    pub chance_best: f64,
    pub min_gain: f64,
}

/// What a run shows that has no judgements.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredWithoutJudgements {
    pub depth: usize,
    pub queries: u64,
    pub settings: u64,
    pub reference: Option<StoredSettingChange>,
    pub most_different: Vec<StoredSettingChange>,
    pub most_changed: Vec<StoredChangedQuery>,
    pub empty_queries: u64,
    pub empty_examples: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredSettingChange {
    pub params: Map<String, Value>,
    pub empty: f64,
    pub overlap: f64,
    pub changed_queries: u64,
    pub failed: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredChangedQuery {
    pub query: String,
    pub overlap: f64,
}
