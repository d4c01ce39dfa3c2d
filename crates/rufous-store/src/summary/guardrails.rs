//! What a summary says of a job's guardrails.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Whether the best setting meets one guardrail, and what that has cost.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredGuardrailOutcome {
    pub condition: String,
    pub met: Option<bool>,
    pub baseline_met: Option<bool>,
    pub met_held_out: Option<bool>,
    pub values: Map<String, Value>,
    pub baseline_values: Map<String, Value>,
    pub reason: String,
    pub ruled_out: u64,
    pub cost: Option<f64>,
    pub cost_is_estimated: bool,
    pub best_without: Option<Map<String, Value>>,
}

/// A guardrail that keeps a setting from winning.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBreach {
    pub condition: String,
    pub measured: bool,
    pub reason: String,
}
