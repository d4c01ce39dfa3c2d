//! Writes the single fields that a user fills in: the job's name, its files and its budget.

use rufous_formats::EditableText;
use serde::Deserialize;
use serde_json::{Value, json};

/// A field that names a file.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileField {
    Queries,
    Judgements,
}

impl FileField {
    pub const ALL: [Self; 2] = [Self::Queries, Self::Judgements];

    pub fn name(self) -> &'static str {
        ["queries", "judgements"][self as usize]
    }

    /// Returns the file that the job names here.
    pub fn file(self, job: &EditableText) -> Option<&str> {
        let value = &job.document()[self.name()];
        value.as_str().or(value["file"].as_str())
    }

    /// Names a file here, or none. What the job says of how to read it stays.
    pub fn set(self, job: &mut EditableText, file: Option<&str>) {
        let mut value = job.document()[self.name()].clone();
        match value.get_mut("file").filter(|_| file.is_some()) {
            Some(own) => *own = json!(file),
            None => value = json!(file),
        }
        job.set(self.name(), &value);
    }
}

/// Makes the job a search with this many requests, or without a budget a whole grid.
pub fn set_budget(job: &mut EditableText, budget: Option<u64>) {
    let mut search = job.document()["search"].clone();
    match budget {
        Some(budget) if search.is_object() => search["budget"] = budget.into(),
        Some(budget) => search = json!({ "strategy": "adaptive", "budget": budget }),
        None => search = Value::Null,
    }
    job.set("search", &search);
}
