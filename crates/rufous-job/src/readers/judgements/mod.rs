//! Judgement files, told apart by their content.

mod collector;
mod json;
mod layout;
mod plain;
mod table;

use std::fmt;
use std::str::FromStr;

use rufous_metrics::Judgements;
use serde::{Deserialize, Serialize};

use self::collector::Collector;
pub use self::layout::{KolibriColumns, KolibriKeys, KolibriLayout};
use super::json::is_json;
use super::lines;
use crate::{InputError, suggest};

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
}

impl JudgementFormat {
    pub const NAMES: [&'static str; 9] = [
        "kolibri",
        "kolibri-json",
        "trec",
        "beir",
        "rre",
        "workbench",
        "quepid",
        "quepid-book",
        "csv",
    ];

    const ALL: [Self; 9] = [
        Self::Kolibri,
        Self::KolibriJson,
        Self::Trec,
        Self::Beir,
        Self::Rre,
        Self::Workbench,
        Self::Quepid,
        Self::QuepidBook,
        Self::Csv,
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgementOptions {
    /// Unset, the content decides.
    pub format: Option<JudgementFormat>,
    /// The grade of each label, such as `E`. Letter case does not matter.
    pub labels: Vec<(String, f64)>,
    /// The header names of a table's query, id and grade.
    pub columns: Option<[String; 3]>,
    /// Set, the file is Kolibri's, whatever it looks like.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layout: Option<KolibriLayout>,
}

#[derive(Debug, Clone)]
pub struct ReadJudgements {
    pub judgements: Judgements,
    pub format: JudgementFormat,
    /// What was skipped or assumed. Each names the file.
    pub warnings: Vec<String>,
}

/// Reads judgements in any known format. A file without one is an error.
pub fn read_judgements(
    file: &str,
    bytes: &[u8],
    options: &JudgementOptions,
) -> Result<ReadJudgements, InputError> {
    let text = lines::text(file, bytes)?;
    let mut collector = Collector::new(file, &options.labels)?;
    if let Some(layout) = &options.layout {
        let format = match layout {
            KolibriLayout::Columns(columns) => plain::read_kolibri(&text, columns, &mut collector),
            KolibriLayout::JsonLines(keys) => json::read_kolibri_lines(&text, keys, &mut collector),
        }?;
        return collector.finish(format);
    }
    let usual = KolibriColumns::default();
    let format = match options.format {
        Some(JudgementFormat::Kolibri) => plain::read_kolibri(&text, &usual, &mut collector),
        Some(JudgementFormat::Trec) => plain::read_trec(&text, &mut collector),
        Some(JudgementFormat::KolibriJson | JudgementFormat::Rre | JudgementFormat::Workbench) => {
            json::read(&text, options.format, &mut collector)
        }
        None if plain::is_kolibri(&text) => plain::read_kolibri(&text, &usual, &mut collector),
        None if is_json(&text) => json::read(&text, None, &mut collector),
        None if options.columns.is_none() && plain::is_trec(&text) => {
            plain::read_trec(&text, &mut collector)
        }
        _ => table::read(&text, options, &mut collector),
    }?;
    collector.finish(format)
}
