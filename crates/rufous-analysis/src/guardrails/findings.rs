//! What a leaderboard says about its guardrails, as the API shows it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One of a job's guardrails: whether the best setting meets it, and what it has cost.
///
/// If no setting meets all guardrails, "the best" is here the setting with the best mean.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct GuardrailOutcome {
    /// The condition, as the job writes it.
    pub condition: String,
    /// Whether the best setting meets it, on the training and the held-out queries together. Absent
    /// if it names latency, and none has been measured.
    pub met: Option<bool>,
    /// Whether the baseline meets it. Absent if there is none, or if that is not known.
    pub baseline_met: Option<bool>,
    /// Whether the best setting meets it on a search's held-out queries alone, if they can tell.
    pub met_held_out: Option<bool>,
    /// The best setting's value of each figure that it names. Times are in milliseconds.
    pub values: Map<String, Value>,
    /// The baseline's values.
    pub baseline_values: Map<String, Value>,
    /// Those figures in words. The wording is for people, and may change.
    pub reason: String,
    /// How many of the leaderboard's settings break it. Those whose latency was not measured do not count.
    pub ruled_out: u64,
    /// How much better the best mean would be without this guardrail, the others kept. Absent if
    /// no setting meets all, and if a search has come across no better setting that it rules out.
    pub cost: Option<f64>,
    /// Whether a search's model gives the cost, and not a setting that was tried on every query.
    pub cost_is_estimated: bool,
    /// The setting that would then be the best, if that is another.
    pub best_without: Option<Map<String, Value>>,
}

/// A guardrail that keeps a setting from winning.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Breach {
    /// The condition, as the job writes it.
    pub condition: String,
    /// Whether its figures are known. If not, as where its latency was not measured, the setting may meet it.
    pub measured: bool,
    /// The figures that decided it. The wording is for people, and may change.
    pub reason: String,
}
