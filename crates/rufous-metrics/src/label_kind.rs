//! Whose opinion a judgement is.

use serde::{Deserialize, Serialize};

/// Who gave a label. A later kind outranks an earlier one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LabelKind {
    Clicks,
    Model,
    Person,
}

impl LabelKind {
    pub const ALL: [Self; 3] = [Self::Person, Self::Model, Self::Clicks];

    /// Reads what a file calls a judgement's kind. Any but a model's or the clicks' is a person's.
    pub fn of_name(name: &str) -> Self {
        let is_named = |kind: &Self| kind.name().eq_ignore_ascii_case(name);
        Self::ALL.into_iter().find(is_named).unwrap_or(Self::Person)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Clicks => "clicks",
            Self::Model => "model",
            Self::Person => "person",
        }
    }

    /// Says whose opinion such labels are, as a verdict does.
    pub fn judges(self) -> &'static str {
        if self == Self::Person { "people" } else { self.name() }
    }
}
