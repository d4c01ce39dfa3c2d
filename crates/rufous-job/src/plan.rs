//! What a job asks for, validated. It is stored with every run, and holds no secret.

use std::collections::BTreeMap;
use std::time::Duration;

use rufous_metrics::{Calculation, Metric, Scoring};
use serde::{Deserialize, Serialize};

use crate::readers::JudgementOptions;
use crate::{
    Annotations, Batching, DriftCheck, Edit, Execution, Freshness, Grid, Merge, Reading,
    ResultFiles, Search, Service,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    /// Never empty, and only one unless there is a `merge`.
    #[serde(alias = "service", deserialize_with = "crate::service::one_or_many")]
    pub sources: Vec<Service>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merge: Option<Merge>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    /// Never empty.
    pub queries: Vec<Query>,
    /// The names of `Query::columns`.
    pub columns: Vec<String>,
    #[serde(default, skip_serializing_if = "Annotations::is_empty")]
    pub annotations: Annotations,
    pub grid: Grid,
    /// Absent where the whole grid is run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift_check: Option<DriftCheck>,
    pub judgements: JudgementSource,
    /// Never empty. The first is the target.
    pub metrics: Vec<PlannedMetric>,
    pub scoring: Scoring,
    pub batching: Batching,
    pub limits: Limits,
    /// Whether a job whose first requests show it to be pointless is stopped.
    pub preflight: bool,
    /// `expectResultsFromBatchCalculations`: rows travel back to the caller too.
    pub return_rows: bool,
    pub result_files: Option<ResultFiles>,
    pub wrap_up: Option<Execution>,
    /// The names of the secrets that the requests need.
    pub secrets: Vec<String>,
    /// The content hash of every file that was read, by the name that the job gives it.
    pub inputs: BTreeMap<String, String>,
}

/// One query under one setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "(u32, u64)", into = "(u32, u64)")]
pub struct Element {
    pub query: u32,
    pub setting: u64,
}

impl From<(u32, u64)> for Element {
    fn from((query, setting): (u32, u64)) -> Self {
        Self { query, setting }
    }
}

impl From<Element> for (u32, u64) {
    fn from(element: Element) -> Self {
        (element.query, element.setting)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    /// Distinct within a plan. The text, where the query file gives no id.
    pub id: String,
    pub text: String,
    /// The name under which the judgements know it, if they do.
    pub judged_as: Option<String>,
    pub weight: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct JudgementSource {
    pub file: String,
    /// The content hash under which the store keeps the file.
    pub hash: String,
    pub options: JudgementOptions,
    /// Where a rescore has laid labels over a file, that file's hash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
}

impl JudgementSource {
    /// Adding labels does not change it.
    pub fn version(&self) -> &str {
        self.base.as_ref().unwrap_or(&self.hash)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PlannedMetric {
    /// Distinct within a plan.
    pub name: String,
    pub formula: Formula,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Formula {
    /// Computed from the ranked ids.
    Ranked(Metric),
    /// Computed from the selected value called `key`; `value` is its index, if any selector has that name.
    Selected { calculation: Calculation, key: String, value: Option<usize> },
    /// Computed by the custom metric that a node has under this name.
    Plugin(String),
}

impl Formula {
    pub fn lower_is_better(&self) -> bool {
        match self {
            Self::Ranked(metric) => metric.lower_is_better(),
            Self::Selected { calculation, .. } => calculation.lower_is_better(),
            Self::Plugin(_) => false,
        }
    }

    pub fn needs_judgements(&self) -> bool {
        matches!(self, Self::Ranked(metric) if metric.needs_judgements())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The most requests in flight for each origin, where the job sets it.
    pub concurrency: Option<u32>,
    /// Whether that many are sent whatever the service seems to bear.
    #[serde(default)]
    pub is_fixed: bool,
    /// For each origin.
    pub requests_per_second: Option<f64>,
    pub batches_at_once: Option<u32>,
    /// Tries of a request after its first.
    pub retries: u32,
    pub element_timeout: Duration,
    pub batch_timeout: Duration,
    pub job_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: None,
            is_fixed: false,
            requests_per_second: None,
            batches_at_once: None,
            retries: 3,
            element_timeout: Duration::from_secs(10),
            batch_timeout: Duration::from_secs(600),
            job_timeout: Duration::from_secs(24 * 3600),
        }
    }
}

impl Limits {
    /// The longest timeout, so that adding one to a clock cannot overflow.
    pub(crate) const LONGEST: Duration = Duration::from_secs(100 * 365 * 24 * 3600);

    pub fn in_flight(&self) -> u32 {
        self.concurrency.unwrap_or(32)
    }
}

impl Plan {
    /// Finds a metric by its name in the job, or by any other spelling of it.
    pub fn metric_index(&self, name: &str) -> Result<usize, String> {
        let parsed = name.parse().ok().map(Formula::Ranked);
        let by_name = self.metrics.iter().position(|metric| metric.name == name);
        by_name
            .or_else(|| {
                self.metrics.iter().position(|metric| Some(&metric.formula) == parsed.as_ref())
            })
            .ok_or_else(|| {
                let known: Vec<_> = self.metrics.iter().map(|metric| &metric.name).collect();
                format!("this run did not compute {name}\n  fix: {}", crate::suggest(name, &known))
            })
    }

    /// Finds a query by its id, or else by its text.
    pub fn query_index(&self, name: &str) -> Result<u32, String> {
        let by_id = self.queries.iter().position(|query| query.id == name);
        let found = by_id.or_else(|| self.queries.iter().position(|query| query.text == name));
        found.map(|at| at as u32).ok_or_else(|| format!("the run has no query {name:?}"))
    }

    /// The size of the whole grid over all queries, or the most that a search may score.
    pub fn elements(&self) -> u64 {
        match &self.search {
            Some(search) => search.budget - self.drift_repeats(),
            None => self.grid.settings().saturating_mul(self.queries.len() as u64),
        }
    }

    /// A metric that needs judgements leaves out a query that has none.
    pub fn counts_for(&self, query: usize, metric: usize) -> bool {
        self.queries[query].judged_as.is_some() || !self.metrics[metric].formula.needs_judgements()
    }

    /// Absent if every query has judgements, or no metric needs them.
    pub fn unjudged_queries_warning(&self) -> Option<String> {
        let unjudged = || self.queries.iter().filter(|query| query.judged_as.is_none());
        let are_needed = self.metrics.iter().any(|metric| metric.formula.needs_judgements());
        let first = &unjudged().next().filter(|_| are_needed)?.text;
        let (count, total) = (unjudged().count(), self.queries.len());
        Some(format!(
            "{count} of {total} queries have no judgements and are left out of the means, such as {first:?}"
        ))
    }

    /// The names of the custom clients that a worker needs.
    pub fn clients(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter_map(|source| match &source.reading {
            Reading::Client(name) => Some(name.as_str()),
            Reading::Selectors(_) => None,
        })
    }

    /// The names of the custom metrics that a worker needs.
    pub fn plugins(&self) -> impl Iterator<Item = &str> {
        self.metrics.iter().filter_map(|metric| match &metric.formula {
            Formula::Plugin(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// The metrics of `Formula::Ranked`, in order.
    pub fn ranked_metrics(&self) -> Vec<Metric> {
        let ranked = |metric: &PlannedMetric| match &metric.formula {
            Formula::Ranked(metric) => Some(metric.clone()),
            _ => None,
        };
        self.metrics.iter().filter_map(ranked).collect()
    }
}
