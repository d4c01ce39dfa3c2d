//! An execution over result files: an aggregation or an analysis.
//!
//! A result file goes by its title, `(q=red shoes)`, whatever name it has on disk.

use std::collections::BTreeMap;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::result_files::RowKey;

/// An aggregation or an analysis of result files. It holds the content of the weight and group
/// files that it names. Folders lie within the store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Execution {
    Aggregate {
        files: FileSelection,
        weights: FileWeights,
        write_folder: String,
        title: String,
    },
    AggregateGroups {
        read_folder: String,
        /// The titles of each group's files.
        groups: BTreeMap<String, Vec<String>>,
        weights: FileWeights,
        write_folder: String,
    },
    BestWorst {
        analysis: FileAnalysis,
        current: RowKey,
        compared: Vec<RowKey>,
        best: usize,
        worst: usize,
    },
    Variance(FileAnalysis),
    DoNothing,
    /// Each runs in turn, and finds what those before it have written.
    Sequence(Vec<Execution>),
}

impl Execution {
    /// Lists the executions that it consists of, none of which is a sequence.
    pub fn steps(&self) -> Vec<&Self> {
        match self {
            Self::Sequence(steps) => steps.iter().flat_map(Self::steps).collect(),
            step => vec![step],
        }
    }

    /// Lists the folders that it reads and writes.
    pub fn folders_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Aggregate { files, write_folder, .. } => {
                files.folders_mut().into_iter().chain([write_folder]).collect()
            }
            Self::AggregateGroups { read_folder, write_folder, .. } => {
                vec![read_folder, write_folder]
            }
            Self::BestWorst { analysis, .. } | Self::Variance(analysis) => {
                analysis.files.folders_mut()
            }
            Self::DoNothing => Vec::new(),
            Self::Sequence(steps) => steps.iter_mut().flat_map(Self::folders_mut).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum FileSelection {
    /// The files directly in a folder whose title or path the regex matches.
    Matching { folder: String, regex: String },
    /// Folders and titles.
    Listed(Vec<(String, String)>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileAnalysis {
    pub files: FileSelection,
    pub metric: String,
    pub query_param: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FileWeights {
    /// The weight of a file that is not listed.
    pub default: f64,
    /// By a file's title without `prefix` and `suffix`. Empty where the weight is constant.
    pub by_key: BTreeMap<String, f64>,
    pub prefix: String,
    pub suffix: String,
}

impl FileWeights {
    pub fn key<'a>(&self, title: &'a str) -> &'a str {
        let title = title.strip_prefix(&self.prefix).unwrap_or(title);
        title.strip_suffix(&self.suffix).unwrap_or(title)
    }

    pub fn of(&self, title: &str) -> f64 {
        self.by_key.get(self.key(title)).copied().unwrap_or(self.default)
    }
}

impl FileSelection {
    fn folders_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Matching { folder, .. } => vec![folder],
            Self::Listed(files) => files.iter_mut().map(|(folder, _)| folder).collect(),
        }
    }

    /// Compiles a regex so that it must match the whole text, line breaks included.
    pub fn whole_match(regex: &str) -> Result<Regex, regex::Error> {
        Regex::new(&format!("^(?s:{regex})$"))
    }
}
