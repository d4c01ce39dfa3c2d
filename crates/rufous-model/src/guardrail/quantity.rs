//! The figures of a setting that a guardrail can name.

use serde::{Deserialize, Serialize};

use crate::PlannedMetric;

/// A figure of one setting.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quantity {
    /// As the guardrail writes it.
    pub name: String,
    pub measure: Measure,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    /// The weighted mean score.
    Mean(Scope),
    /// The most that one query scores worse than under the baseline, or 0 if none does.
    WorstDrop(Scope),
    /// In milliseconds.
    Latency(LatencyStatistic),
}

/// A metric, over all queries or over some.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub metric: PlannedMetric,
    pub segment: Option<Segment>,
}

/// The queries that have a value in a column of the query file, or that have a concept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Segment {
    pub column: String,
    pub value: String,
    /// Whether it is all the other queries.
    pub is_negated: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum LatencyStatistic {
    Mean,
    /// The 100th is the slowest.
    Percentile(u8),
}

impl Quantity {
    /// Returns the scores that it is computed from, or `None` for a latency.
    pub fn scope(&self) -> Option<&Scope> {
        match &self.measure {
            Measure::Mean(scope) | Measure::WorstDrop(scope) => Some(scope),
            Measure::Latency(_) => None,
        }
    }

    pub fn is_worst_drop(&self) -> bool {
        matches!(self.measure, Measure::WorstDrop(_))
    }

    /// Writes a value of it, with its unit.
    pub fn write(&self, value: f64) -> String {
        if self.scope().is_some() { format!("{value:.4}") } else { format!("{value:.1} ms") }
    }
}
