//! Summarises any number of rows in a few counts and means.

use std::collections::BTreeMap;

use rufous_model::Row;
use serde::{Deserialize, Serialize};

/// Only this many failure reasons get an example, and a short one, so that a batch's summary stays
/// small.
const EXAMPLES: usize = 3;
const EXAMPLE_BYTES: usize = 240;

/// Counts of scored and failed rows, and statistics for each metric.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub scored: u64,
    /// The failed rows, by reason.
    pub failures: BTreeMap<String, FailureCount>,
    /// One for each of the plan's metrics.
    pub metrics: Vec<MetricTally>,
    /// How many of the scored rows lack a source, because that source failed.
    #[serde(default)]
    pub incomplete: u64,
}

/// The elements that failed for one reason.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FailureCount {
    pub count: u64,
    pub example: String,
}

impl FailureCount {
    #[doc(hidden)]
    pub fn new(count: u64, example: String) -> Self {
        Self { count, example }
    }
}

/// One metric's statistics. The mean, min and max are 0 while the count is 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct MetricTally {
    pub count: u64,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
}

impl Tally {
    pub fn of(rows: &[Row]) -> Self {
        let mut tally = Self::default();
        tally.add(rows);
        tally
    }

    pub fn add(&mut self, rows: &[Row]) {
        for row in rows {
            if let Some(failure) = &row.failure {
                let max_bytes = if self.failures.len() < EXAMPLES { EXAMPLE_BYTES } else { 0 };
                let example =
                    || failure.detail[..failure.detail.floor_char_boundary(max_bytes)].to_owned();
                self.failures
                    .entry(failure.kind.to_string())
                    .or_insert_with(|| FailureCount { count: 0, example: example() })
                    .count += 1;
            } else {
                self.scored += 1;
                self.incomplete += u64::from(row.failures().next().is_some());
            }
            self.metrics.resize(row.scores.len(), MetricTally::default());
            for (tally, score) in self.metrics.iter_mut().zip(&row.scores) {
                if let Ok(value) = *score {
                    tally.add(value);
                }
            }
        }
    }

    pub fn failed(&self) -> u64 {
        self.failures.values().map(|failure| failure.count).sum()
    }
}

impl MetricTally {
    fn add(&mut self, value: f64) {
        self.count += 1;
        let (min, max) = if self.count == 1 {
            (value, value)
        } else {
            (self.min.min(value), self.max.max(value))
        };
        let share = 1.0 / self.count as f64;
        *self = Self {
            count: self.count,
            mean: self.mean + (value * share - self.mean * share),
            min,
            max,
        };
    }
}
