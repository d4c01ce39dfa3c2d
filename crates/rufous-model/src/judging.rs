//! How a job uses its judgement set.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{Judge, JudgementSource, LabelKind, plain_spacing};

/// What a job says about its judgement set, its judge, and when to stop labelling.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Judging {
    /// The set's name, if it is not the job's.
    pub set: Option<String>,
    pub scale: Option<Scale>,
    /// The least gain that matters, if it is not 1% of the baseline's value.
    pub min_gain: Option<f64>,
    /// The model that grades unjudged hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<Box<Judge>>,
}

impl Judging {
    pub(crate) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// The grades that may be given: any number from 0 to `top`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub top: u32,
    /// What each whole grade is called. It is empty if they have no names.
    pub names: Vec<String>,
}

impl Default for Scale {
    fn default() -> Self {
        Self::named(["irrelevant", "poor", "good", "perfect"].map(str::to_owned).to_vec())
    }
}

impl Scale {
    /// Takes at least two names, the lowest grade's first.
    pub fn named(names: Vec<String>) -> Self {
        Self { top: names.len() as u32 - 1, names }
    }

    /// Returns the shortest scale that holds a judgement file's highest grade.
    pub fn reaching(grade: f64) -> Self {
        let top = grade.ceil().max(1.0) as u32;
        Some(Self::default()).filter(|it| it.top == top).unwrap_or(Self { top, names: Vec::new() })
    }

    pub fn holds(&self, grade: f64) -> bool {
        (0.0..=f64::from(self.top)).contains(&grade)
    }
}

/// The state of the judgement set that a run has laid over its judgement file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AppliedSet {
    pub version: u64,
    /// The kind that most of its grades for the run's queries come from, if it has any.
    pub judged_by: Option<LabelKind>,
    /// The file below it. The plan's own `judgements` are the two merged.
    pub file: JudgementSource,
}

/// What a judgement set knows a query by: never its id, which a new query file may give to another.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct QueryKey {
    pub text: String,
    /// The values of the columns that the request uses, but for empty ones.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, String>,
}

impl QueryKey {
    pub fn of_text(text: &str) -> Self {
        Self { text: normal_query(text), columns: BTreeMap::new() }
    }
}

impl fmt::Display for QueryKey {
    /// Writes `desk`, or with columns `desk [colour=red]`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        let values = self.columns.iter().map(|(column, value)| format!("{column}={value}"));
        if !self.columns.is_empty() {
            write!(f, " [{}]", Vec::from_iter(values).join(", "))?;
        }
        Ok(())
    }
}

/// Spells a query as logs and judgement sets compare it: in lower case, with single spaces, and with
/// accents composed.
pub fn normal_query(text: &str) -> String {
    plain_spacing(text).to_lowercase().nfc().collect()
}
