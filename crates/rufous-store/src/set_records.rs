//! What a judgement set's log can record.

use std::time::SystemTime;

use rufous_model::{LabelKind, QueryKey, Scale, millis};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SetRecord {
    /// Comes before the first label.
    Scale(Scale),
    Label(Label),
    Draw(Draw),
    Unanswered(Unanswered),
}

/// One rater's grade for one document of one query. It replaces their earlier one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub query: QueryKey,
    pub id: String,
    /// `None` takes the rater's grade back.
    pub grade: Option<f64>,
    pub by: String,
    pub kind: LabelKind,
    /// Milliseconds since 1970.
    pub at: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The chance with which the pair was drawn, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chance: Option<f64>,
    /// Present if a job's judge gave it. It then replaces the grade of any other job's judge too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asked: Option<Box<Asked>>,
}

/// What a judge was asked. It is not asked again while both hashes stay the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// The hash of the model's name and of its prompt, without the pair.
    pub prompt: String,
    /// The hash of what the model saw of the document.
    pub document: String,
    /// A reranker's score, before it was mapped onto the scale.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// Absent where the label only brings an earlier reply back, or takes one back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
}

/// What one question to a judge has used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    /// Names the run or the command whose budget it counts against.
    pub payer: String,
    pub prompt_tokens: u64,
    pub completion_tokens: u64,
}

/// A pair to which a judge gave no grade. It is no label.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unanswered {
    pub query: QueryKey,
    pub id: String,
    /// As in [`Asked`].
    pub prompt: String,
    /// The kind of failure, such as `OFF_SCALE` or `HTTP_500`.
    pub reason: String,
    pub detail: String,
    pub cost: Cost,
    /// The epoch of the payer's journal. A resumed run asks again.
    pub epoch: u32,
}

impl Label {
    /// Makes a label that is given at this moment.
    pub fn now(query: &QueryKey, id: &str, grade: Option<f64>, kind: LabelKind, by: &str) -> Self {
        let (query, id, by) = (query.clone(), id.to_owned(), by.to_owned());
        let at = millis(SystemTime::now());
        Self { query, id, grade, by, kind, at, reason: None, chance: None, asked: None }
    }

    /// Returns whether it takes the place of an earlier label of the same pair.
    pub fn replaces(&self, earlier: &Self) -> bool {
        let are_both_asked = self.asked.is_some() && earlier.asked.is_some();
        self.kind == earlier.kind && (are_both_asked || earlier.is_by(&self.by))
    }

    /// Returns whether this rater gave it. Letter case does not tell raters apart.
    pub fn is_by(&self, rater: &str) -> bool {
        self.by == rater || self.by.to_lowercase() == rater.to_lowercase()
    }
}

/// A random draw of pairs, whose labels measure one setting's gain over the baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draw {
    /// A hash of the job's name, grid, queries and first metric. Its draws share one risk of error.
    pub question: String,
    /// The hash of the judge's prompt, if the draw is for a model and not for people.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judge: Option<String>,
    pub setting: u64,
    /// A hash of the two settings' rankings, for which alone the draw holds.
    pub rankings: String,
    /// How much picking the best of many flattered the setting's estimated gain.
    pub optimism: f64,
    /// In the order in which they are asked.
    pub pairs: Vec<DrawnPair>,
    /// Milliseconds since 1970.
    pub at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawnPair {
    pub query: QueryKey,
    /// The query's place in the question's list, where two may have one key.
    pub position: usize,
    pub id: String,
    pub chance: f64,
}
