//! What a verdict says, as the API shows it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::agreement::Agreement;
use super::labelling::{Confirmation, Labelling};
use crate::guardrails::GuardrailOutcome;

/// The confidence of a leaderboard's intervals.
pub(crate) const CONFIDENCE: f64 = 0.95;

/// Whether to use a leaderboard's best setting, and what qualifies that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verdict {
    /// Whether to use the best setting in place of the baseline: the gain's whole interval lies
    /// above 0. Never for an optimistic gain, for a run that was cut short, or for a setting that is
    /// not shown to meet the guardrails.
    pub beats_baseline: bool,
    /// Whether the run has not come to its end, so that it has no answer yet.
    #[serde(default)]
    pub cut_short: bool,
    /// The gain over the baseline. Absent without a baseline, or with fewer than three queries.
    pub gain: Option<Gain>,
    /// How many other settings cannot be told apart from the best.
    pub ties: u64,
    /// The leading ones among those.
    pub tied: Vec<Map<String, Value>>,
    /// Of all tied settings that gain over the baseline, the one that differs least from it. Absent
    /// if the best is nearer still.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<NearestSetting>,
    /// The outcome of each of the job's guardrails.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guardrails: Vec<GuardrailOutcome>,
    /// Each axis's effect, the largest first.
    pub axes: Vec<AxisEffect>,
    /// Whose opinion the verdict estimates: `people`, `model` or `clicks`. Absent if the run has
    /// only a file of people's judgements.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged_by: Option<String>,
    /// What the latest complete draw has measured. It is the `gain` while its setting is the best.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confirmation: Option<Confirmation>,
    /// Whether people should go on labelling. Absent once they have judged every hit, or none is
    /// estimated or graded by a model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labelling: Option<Labelling>,
    /// How far the model's or the clicks' grades agree with people's, if any hit has both.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<Agreement>,
    /// Reasons to doubt the answer.
    pub warnings: Vec<String>,
}

/// What picking the best setting gains over the baseline. Above 0 is better, whatever the metric.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gain {
    /// The mean gain. Unless it is optimistic, it is measured on queries that did not pick the best.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Its confidence, such as 0.95.
    pub confidence: f64,
    /// How it was measured: `cross-validation`, `hold-out`, `steering queries` for a search's
    /// training queries, `estimated` where unjudged hits are estimated, or `confirmed` by a draw.
    /// It is `unconfirmed` where a model's winner has changed since people checked it.
    pub method: String,
    /// Whether it was measured on the queries that picked the best, which flatters it, or on estimates.
    #[serde(default)]
    pub optimistic: bool,
}

/// How much one axis moves the mean score, from its worst value to its best.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct AxisEffect {
    /// The axis's name.
    pub name: String,
    /// The effect, averaged over the other axes.
    pub overall: f64,
    /// The effect with the other axes at their best values. Absent if the best lies off the grid.
    pub at_best: Option<f64>,
    /// Whether a search's model gives these figures, since most of the grid was not measured.
    #[serde(default)]
    pub estimated: bool,
}

/// A setting that cannot be told apart from the best, and is a smaller change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NearestSetting {
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// The mean of the metric that ranks.
    pub value: f64,
    /// On how many axes it differs from the baseline.
    pub changed_axes: u64,
}
