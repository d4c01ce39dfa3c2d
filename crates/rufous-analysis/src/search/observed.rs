//! The scores that a running search has seen so far. Its budget bounds them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rufous_model::{Plan, Row};

use crate::table::{MetricTables, QueryScores, ScoreTable, SettingScore};

/// A search optimises the job's first metric.
const TARGET: usize = 0;

/// Collects the scores of the first metric and of those that guardrails name, from parts as they are
/// committed, in any order of queries.
#[derive(Default)]
pub struct ObservedScores {
    /// By metric and query, and then by setting.
    scores: BTreeMap<(usize, u32), BTreeMap<u64, SettingScore>>,
}

fn observed_metrics(plan: &Plan) -> impl Iterator<Item = usize> {
    [TARGET]
        .into_iter()
        .chain(plan.guarded_metrics().into_iter().filter(|metric| *metric != TARGET))
}

impl ObservedScores {
    /// Adds rows. A later row replaces an element's earlier one.
    pub fn add(&mut self, plan: &Plan, rows: &[Row]) {
        for metric in observed_metrics(plan) {
            for row in rows {
                let by_setting = self.scores.entry((metric, row.element.query)).or_default();
                by_setting.insert(row.element.setting, SettingScore::of_row(row, metric));
            }
        }
    }

    /// Builds the tables of all scores that a scan of the same rows would give.
    pub fn tables(&self, plan: &Arc<Plan>) -> MetricTables {
        let table = |metric: usize| {
            let mut table = ScoreTable::of_all_scores(plan, metric);
            for ((_, query), by_setting) in self.scores.range((metric, 0)..=(metric, u32::MAX)) {
                table.add(&QueryScores::new(
                    plan,
                    metric,
                    *query,
                    by_setting.values().copied().collect(),
                ));
            }
            table
        };
        MetricTables::new(TARGET, observed_metrics(plan).map(table))
    }
}
