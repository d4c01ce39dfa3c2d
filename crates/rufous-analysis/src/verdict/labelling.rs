//! What a verdict says about partial labels, as the API shows it.

use rufous_model::LabelKind;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The method of a gain that a draw has measured.
pub const CONFIRMED: &str = "confirmed";

/// One setting's gain over the baseline, as the labels of a complete random draw measure it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Confirmation {
    /// The setting that the draw was about, with each axis's value as text.
    pub params: Map<String, Value>,
    /// Its gain.
    pub value: f64,
    /// The interval's lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Its confidence: 0.95 for a job's first draw, and more for each later one.
    pub confidence: f64,
    /// How many pairs were drawn.
    pub labels: u64,
    /// Whether the metric's hits affect each other, as in RR, so that the estimate has a small bias.
    pub approximate: bool,
    /// Who graded the drawn pairs: `people`, or the job's `model`.
    #[serde(rename = "judgedBy")]
    pub judged_by: String,
}

impl Confirmation {
    #[doc(hidden)]
    pub fn is_by_people(&self) -> bool {
        self.judged_by == LabelKind::Person.judges()
    }
}

/// How far the labelling has come, and whether to go on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Labelling {
    /// What to do next.
    pub status: LabellingStatus,
    /// About how many labels that takes.
    pub more_labels: u64,
    /// How many pairs of the run's queries have a grade.
    pub judged: u64,
    /// How many of the pairs that the metric looks at have none.
    pub unjudged: u64,
    /// The chance, by the estimates, that the leader is the best once everything is judged.
    pub chance_best: f64,
    /// The least gain that matters.
    pub min_gain: f64,
}

/// Whether more labels are worth their cost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LabellingStatus {
    /// Another setting may still beat the leader by a gain that matters.
    #[serde(rename = "more labels")]
    MoreLabels,
    /// The leader is clear, and a random draw can show whether it beats the baseline.
    #[serde(rename = "confirm")]
    Confirm,
    /// The leader is shown to beat the baseline, or is the baseline and has no likely rival.
    #[serde(rename = "decided")]
    Decided,
    /// No setting is likely to beat the baseline by a gain that matters.
    #[serde(rename = "too close to matter")]
    TooClose,
    /// The leader's gain varies so much between queries that no number of labels would show it.
    #[serde(rename = "more queries")]
    MoreQueries,
}
