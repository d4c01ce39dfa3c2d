//! Which file a run's judgements come from, and how it is read.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::kolibri::KolibriLayout;
use crate::{LabelKind, suggest};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JudgementSource {
    pub file: String,
    /// The content hash under which the store keeps the file.
    pub hash: String,
    pub options: JudgementOptions,
    /// If a rescore has added labels to a file, the hash of that original file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The earliest revision of the readers' rules that reads the file as the run did.
    #[serde(default, skip_serializing_if = "is_first_revision")]
    pub revision: u32,
    /// How many of its judgements each kind gave. It is empty if all are people's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub kinds: BTreeMap<LabelKind, u64>,
}

fn is_first_revision(revision: &u32) -> bool {
    *revision == 0
}

impl JudgementSource {
    /// Returns whether there is a file. A job without one has the default source.
    pub fn exists(&self) -> bool {
        !self.file.is_empty()
    }

    /// Returns the hash of the original file. Adding labels does not change it.
    pub fn version(&self) -> &str {
        self.base.as_ref().unwrap_or(&self.hash)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgementOptions {
    /// The file's format. If `None`, it is detected from the content.
    pub format: Option<JudgementFormat>,
    /// The grade of each label, such as `E`. Letter case does not matter.
    pub labels: Vec<(String, f64)>,
    /// The header names of a table's query, id and grade.
    pub columns: Option<[String; 3]>,
    /// If set, the file is read as Kolibri's with this layout, whatever it looks like.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<KolibriLayout>,
    /// The job's shown fields, which in a sheet of `rufous unjudged` hold no grades.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum JudgementFormat {
    /// Query, id and grade, separated by NUL bytes.
    Kolibri,
    KolibriJson,
    Trec,
    Beir,
    /// The Rated Ranking Evaluator's JSON.
    Rre,
    /// The OpenSearch Search Relevance Workbench's JSON.
    Workbench,
    /// Quepid's basic or detailed export.
    Quepid,
    /// Quepid's export of a book, with one column per judge.
    QuepidBook,
    /// Any other table, whatever separates its cells.
    Csv,
    /// Quepid's JSON export of ratings, a case or a book.
    QuepidJson,
    /// RankLib's lines: `3 qid:1 # d1 oak desk`.
    Ranklib,
    /// The body of a request to `_rank_eval`.
    RankEval,
    /// `{query: {document: grade}}`, or a JSON record for each judgement.
    Json,
}

impl JudgementFormat {
    pub const NAMES: [&'static str; 13] = [
        "kolibri",
        "kolibri-json",
        "trec",
        "beir",
        "rre",
        "workbench",
        "quepid",
        "quepid-book",
        "csv",
        "quepid-json",
        "ranklib",
        "rank-eval",
        "json",
    ];

    const ALL: [Self; 13] = [
        Self::Kolibri,
        Self::KolibriJson,
        Self::Trec,
        Self::Beir,
        Self::Rre,
        Self::Workbench,
        Self::Quepid,
        Self::QuepidBook,
        Self::Csv,
        Self::QuepidJson,
        Self::Ranklib,
        Self::RankEval,
        Self::Json,
    ];
}

impl fmt::Display for JudgementFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::NAMES[*self as usize])
    }
}

impl FromStr for JudgementFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_lowercase().as_str() {
            "tsv" => Ok(Self::Csv),
            "qrels" => Ok(Self::Trec),
            name => {
                (Self::ALL.into_iter().find(|format| format.to_string() == name)).ok_or_else(|| {
                    format!("`{name}` is not a judgement format; {}", suggest(name, &Self::NAMES))
                })
            }
        }
    }
}
