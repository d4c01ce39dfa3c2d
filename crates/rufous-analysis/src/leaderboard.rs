//! The best settings of a run, as the API shows them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::deployment::Deployment;
use crate::guardrails::Breach;
use crate::latency::LatencyComparison;
use crate::per_source::SourceStanding;
use crate::segments::{ByConcept, BySegment};
use crate::verdict::Verdict;
use crate::without_judgements::WithoutJudgements;

/// The best settings of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Leaderboard {
    /// The metric that ranks them.
    pub metric: String,
    /// The best setting. Absent if no setting was tried on every query, or none meets the guardrails.
    pub best: Option<Standing>,
    /// The job's baseline, if it has one that was tried on every query.
    pub baseline: Option<Standing>,
    /// The leading settings, the best first. Those that break a guardrail come after all others.
    pub top: Vec<Standing>,
    /// The leading settings among those that would rank above the best, but for a guardrail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ruled_out: Vec<Standing>,
    /// How many settings were tried on every query.
    pub settings: u64,
    /// How many queries count. In a search, "every query" means these: its training queries.
    pub queries: u64,
    /// Whether their weights differ, so that every mean is a weighted one.
    #[serde(default)]
    pub weighted: bool,
    /// Whether the metric's lower values are the better ones.
    #[serde(default)]
    pub lower_is_better: bool,
    /// Queries left out because their weight is 0.
    #[serde(default)]
    pub weightless_queries: u64,
    /// Queries left out because they have no judgements.
    pub unjudged_queries: u64,
    /// Queries left out because they failed under every setting.
    pub failed_queries: u64,
    /// The best setting's request for one query, as a shell command.
    pub request: Option<String>,
    /// The best setting's request for any query, and how it differs from the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Deployment>,
    /// The finalists' latency, if the job has measured it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency: Option<LatencyComparison>,
    /// The answer, and what qualifies it. Only a summary that release 0.1.0 stored may lack it.
    #[serde(default)]
    pub verdict: Option<Verdict>,
    /// What a search tried. Absent where the whole grid was run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchSummary>,
    /// Of a federated job, each source by itself.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceStanding>,
    /// How many rows a fresh read could not recompute, and which count with their old values.
    #[serde(default)]
    pub stale: u64,
    /// The results for each concept. Absent unless the job's annotators found one in some query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by_concept: Option<ByConcept>,
    /// The results for each column of the query file that groups the queries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub segments: Vec<BySegment>,
    /// What the rankings show by themselves, if the metric needs judgements and the run has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_judgements: Option<WithoutJudgements>,
}

impl Leaderboard {
    /// Cuts each list of settings to the first `top`.
    pub(crate) fn shorten(&mut self, top: usize) {
        self.top.truncate(top);
        self.verdict.iter_mut().for_each(|verdict| verdict.tied.truncate(top));
        self.without_judgements.iter_mut().for_each(|found| found.most_different.truncate(top));
    }
}

/// One setting's result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Standing {
    /// Its place on the leaderboard, from 1.
    pub rank: u64,
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// Each axis's value, with its type. It is empty in a summary that release 0.1.0 stored.
    #[serde(default)]
    pub values: Map<String, Value>,
    /// The mean of the metric that ranks.
    pub value: f64,
    /// The mean of each metric.
    pub metrics: Map<String, Value>,
    /// Elements that failed, and so count as the worst score.
    pub failed: u64,
    /// The guardrails that keep it from winning.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<Breach>,
    /// Its index, which means something in its own run only.
    #[doc(hidden)]
    #[serde(skip)]
    pub setting: u64,
}

/// What a search tried. A [`Leaderboard`]'s own means are over its training queries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SearchSummary {
    /// `random` or `adaptive`.
    pub strategy: String,
    /// The most requests that it could send, retries aside.
    pub budget: u64,
    /// The requests that the whole grid would take.
    pub grid_requests: f64,
    /// How many settings the grid has.
    pub grid_settings: u64,
    /// How many of them were tried on one query or more.
    pub tried_settings: u64,
    /// How many queries were held out, unjudged ones aside.
    pub held_out_queries: u64,
    /// The best setting's mean on those, if it was run on them.
    pub held_out_best: Option<f64>,
    /// The baseline's mean on those, if it was run on them.
    pub held_out_baseline: Option<f64>,
    /// Queries left out because they had no weight or no judgements when the search ran.
    pub unsent_queries: u64,
    /// What a search without a budget expects the best of all settings to gain over its winner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_left: Option<f64>,
}
