//! The tables of several of a run's metrics.

use std::collections::BTreeMap;

use super::score_table::ScoreTable;

/// A table for the metric that ranks, and one for each metric that a guardrail names.
#[derive(Debug)]
pub struct MetricTables {
    target: usize,
    by_metric: BTreeMap<usize, ScoreTable>,
}

impl MetricTables {
    /// `target` is the index of the metric that ranks. Of two tables of one metric, the later is kept.
    pub fn new(target: usize, tables: impl IntoIterator<Item = ScoreTable>) -> Self {
        Self {
            target,
            by_metric: tables.into_iter().map(|table| (table.metric(), table)).collect(),
        }
    }

    /// Returns the table of the metric that ranks.
    pub fn target(&self) -> &ScoreTable {
        self.of(self.target)
    }

    pub fn of(&self, metric: usize) -> &ScoreTable {
        &self.by_metric[&metric]
    }

    pub fn all(&self) -> impl Iterator<Item = &ScoreTable> {
        self.by_metric.values()
    }
}
