//! What a job asks for, validated. It is stored with every run, and holds no secret.

use std::collections::{BTreeMap, BTreeSet};

use rufous_metrics::{Metric, Scoring};
use serde::{Deserialize, Serialize};

use crate::freshness::Freshness;
use crate::kolibri::{Execution, ResultFiles};
use crate::{
    Annotations, AppliedSet, Batching, Diagnostic, DriftCheck, Element, Formula, Grid, Guardrail,
    JudgementSource, Judging, LatencyCheck, Limits, Merge, PlannedMetric, Query, Replica,
    ResponseFormat, Search, Service, ShownField, Target, suggest,
};

/// A validated job, with everything needed to build its requests and score their answers.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    /// The services to call. There is at least one, and exactly one unless there is a `merge`.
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
    /// The columns whose values are still in the store. The queries hold references in their place,
    /// so no request may be sent from such a plan.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub unloaded_columns: BTreeSet<usize>,
    #[serde(default, skip_serializing_if = "Annotations::is_empty")]
    pub annotations: Annotations,
    pub grid: Grid,
    /// Absent where the whole grid is run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Search>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drift_check: Option<DriftCheck>,
    pub judgements: JudgementSource,
    #[serde(default, skip_serializing_if = "Judging::is_default")]
    pub judging: Judging,
    /// Absent while the judgement set is empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied_set: Option<AppliedSet>,
    /// What is kept of each document, to show it to people.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub show: Vec<ShownField>,
    /// The metrics to compute. There is at least one, and the first is the one to optimise.
    pub metrics: Vec<PlannedMetric>,
    /// What a setting must meet to win. The metrics that they name are among `metrics`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guardrails: Vec<Guardrail>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latency: Option<LatencyCheck>,
    /// The indexes of the columns that results are broken down by, if the job names them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub segments: Option<Vec<usize>>,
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
    /// The salted hash of each of those that is no credential, and so may change a ranking.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// The content hash of every file that was read, by the name that the job gives it.
    pub inputs: BTreeMap<String, String>,
}

impl Plan {
    /// Iterates over every target with the index of its source. `Request::target` is an index into
    /// this sequence.
    pub fn targets(&self) -> impl Iterator<Item = (usize, &Target)> {
        let sources = self.sources.iter().enumerate();
        sources.flat_map(|(source, it)| it.targets.iter().map(move |target| (source, target)))
    }

    /// Iterates over the replicas of all targets. `Fetched::replica` is an index into this
    /// sequence.
    pub fn replicas(&self) -> impl Iterator<Item = &Replica> {
        self.targets().flat_map(|(_, target)| &target.replicas)
    }

    /// Lists every origin that the job searches, each once.
    pub fn origins(&self) -> Vec<String> {
        Replica::origins(self.replicas())
    }

    /// Returns the target that a setting's requests to a source go to, with its index among all
    /// targets.
    pub fn target(&self, source: usize, setting: u64) -> (usize, &Target) {
        let Service { targets, target_axes, .. } = &self.sources[source];
        let chosen = || target_axes.iter().map(|axis| &self.grid.value(setting, *axis).text);
        let own = targets.iter().position(|it| it.chosen_by.iter().eq(chosen())).unwrap_or(0);
        let before: usize = self.sources[..source].iter().map(|it| it.targets.len()).sum();
        (before + own, &targets[own])
    }

    /// Iterates over the sources that an element asks, in order.
    pub fn sources_of(&self, element: Element) -> impl Iterator<Item = usize> {
        let choices = self.merge.as_ref().map_or(&[][..], |merge| &merge.choices);
        (0..self.sources.len()).filter(move |source| {
            choices.iter().all(|choice| choice.get(&self.grid, element).contains(source))
        })
    }

    pub fn leaves_sources_out(&self) -> bool {
        self.merge.as_ref().is_some_and(|merge| merge.leaves_out)
    }

    /// Returns whether the axis is an annotator's, and both elements have the same rewritten query.
    pub fn rewrites_alike(&self, axis: usize, one: Element, other: Element) -> bool {
        let rewritten = |element| self.annotations.rewritten(&self.grid, element);
        self.annotations.axes.contains(&axis) && rewritten(one) == rewritten(other)
    }

    /// Returns the axes that a source's requests depend on, in a short job.
    pub fn axes_of(&self, source: usize) -> BTreeSet<usize> {
        let mut axes = self.sources[source].named_axes();
        axes.extend(self.rewriting_axes(source));
        axes
    }

    pub(crate) fn rewriting_axes(&self, source: usize) -> &[usize] {
        if self.sources[source].holds_rewritten_query() { &self.annotations.axes } else { &[] }
    }

    /// Whether settings may have requests in common, so that a batch looks for earlier answers.
    pub fn shares_requests(&self) -> bool {
        self.merge.is_some() || !self.annotations.axes.is_empty()
    }

    /// Counts the requests that the drift check adds at the end. Each of its queries goes to the
    /// original replica again, and to another if there are several.
    pub fn drift_repeats(&self) -> u64 {
        let repeats =
            |check: &DriftCheck| check.queries.len() << u32::from(self.checks_replicas(check));
        self.drift_check.as_ref().map_or(0, repeats) as u64
    }

    /// Returns whether the drift check's setting goes to a source that has several replicas.
    pub fn checks_replicas(&self, check: &DriftCheck) -> bool {
        (0..self.sources.len())
            .any(|source| self.target(source, check.setting).1.replicas.len() > 1)
    }

    /// Finds a metric by its name in the job, or by any other spelling of it.
    pub fn metric_index(&self, name: &str) -> Result<usize, Diagnostic> {
        let parsed = name.parse().ok().map(Formula::Ranked);
        let by_name = self.metrics.iter().position(|metric| metric.name == name);
        by_name
            .or_else(|| {
                self.metrics.iter().position(|metric| Some(&metric.formula) == parsed.as_ref())
            })
            .ok_or_else(|| {
                let known: Vec<_> = self.metrics.iter().map(|metric| &metric.name).collect();
                Diagnostic::new(format!("this run did not compute {name}"))
                    .fix(suggest(name, &known))
            })
    }

    /// Returns whether a column is the one that the queries' weights were read from.
    pub fn holds_weights(&self, column: usize) -> bool {
        let is_weight = |query: &Query| query.columns[column].trim().parse() == Ok(query.weight);
        self.queries.iter().all(is_weight) && self.queries.iter().any(|query| query.weight != 1.0)
    }

    /// Finds a query by its id, or else by its text.
    pub fn query_index(&self, name: &str) -> Result<u32, Diagnostic> {
        let by_id = self.queries.iter().position(|query| query.id == name);
        let found = by_id.or_else(|| self.queries.iter().position(|query| query.text == name));
        found
            .map(|at| at as u32)
            .ok_or_else(|| Diagnostic::new(format!("the run has no query {name:?}")))
    }

    /// Returns the number of elements: settings times queries, or the most that a search may score.
    pub fn elements(&self) -> u64 {
        match &self.search {
            Some(search) => search.budget - self.check_elements(),
            None => self.grid.setting_count().saturating_mul(self.queries.len() as u64),
        }
    }

    /// Returns whether a query counts towards a metric. A metric that needs judgements leaves out a
    /// query that has none, unless its hits' grades are estimated.
    pub fn counts_for(&self, query: usize, metric: usize) -> bool {
        self.queries[query].judged_as.is_some()
            || self.estimates()
            || !self.metrics[metric].formula.needs_judgements()
    }

    /// Returns a warning about unjudged queries, or `None` if there are none or no metric needs
    /// judgements.
    pub fn unjudged_queries_warning(&self) -> Option<String> {
        let unjudged = || self.queries.iter().filter(|query| query.judged_as.is_none());
        let are_needed = self.metrics.iter().any(|metric| metric.formula.needs_judgements());
        let are_left_out =
            are_needed && self.has_judgements() && !self.estimates() && self.judge().is_none();
        let first = &unjudged().next().filter(|_| are_left_out)?.text;
        let (count, total) = (unjudged().count(), self.queries.len());
        Some(format!(
            "{count} of {total} queries have no judgements and are left out of the means, such as {first:?}"
        ))
    }

    /// Lists the names of the custom clients that a worker needs.
    pub fn clients(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().filter_map(|source| match &source.response {
            ResponseFormat::Client(name) => Some(name.as_str()),
            ResponseFormat::Selectors(_) => None,
        })
    }

    /// Lists the names of the custom metrics that a worker needs.
    pub fn custom_metrics(&self) -> impl Iterator<Item = &str> {
        self.metrics.iter().filter_map(|metric| match &metric.formula {
            Formula::Custom(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Lists the metrics of `Formula::Ranked`, in order.
    pub fn ranked_metrics(&self) -> Vec<Metric> {
        let ranked = |metric: &PlannedMetric| match &metric.formula {
            Formula::Ranked(metric) => Some(metric.clone()),
            _ => None,
        };
        self.metrics.iter().filter_map(ranked).collect()
    }
}
