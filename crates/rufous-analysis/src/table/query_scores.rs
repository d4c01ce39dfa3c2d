//! One query's scores under one metric: a line of the table.

use rufous_model::{Plan, Row};

use super::direction::Direction;
use super::run_kind::RunKind;

/// The score of one query under one setting.
#[derive(Debug, Clone, Copy)]
pub struct SettingScore {
    pub setting: u64,
    /// The score. Within [`QueryScores`], a missing one is the query's worst.
    pub value: f64,
    /// Whether the request failed, or the metric could not be computed.
    pub is_missing: bool,
    /// Whether the request failed.
    pub has_failed: bool,
    /// Whether a fresh read could not recompute it.
    pub is_stale: bool,
}

impl SettingScore {
    pub(crate) fn of_row(row: &Row, metric: usize) -> Self {
        let score = row.scores[metric];
        Self {
            setting: row.element.setting,
            value: score.unwrap_or(f64::NAN),
            is_missing: score.is_err(),
            has_failed: row.failure.is_some(),
            is_stale: row.is_stale,
        }
    }
}

/// One query's scores under the settings that it was tried with, and whether it counts.
#[derive(Debug, Clone)]
pub struct QueryScores {
    /// The query's index in the plan.
    pub query: u32,
    pub weight: f64,
    pub direction: Direction,
    /// What a missing score counts as.
    pub worst: f64,
    /// Whether the query has the judgements that the metric needs, if it needs any.
    pub is_scorable: bool,
    /// Whether it is among the queries that choose the best setting.
    pub is_training: bool,
    /// Whether it failed under every setting of a whole grid, which says nothing about any of them.
    pub failed_everywhere: bool,
    /// In the order of the settings.
    scores: Vec<SettingScore>,
}

impl QueryScores {
    /// Reads one metric from all of a query's rows, as a scan gives them: sorted, and not empty.
    pub fn of_rows(plan: &Plan, metric: usize, rows: &[Row]) -> Self {
        let scores = rows.iter().map(|row| SettingScore::of_row(row, metric)).collect();
        Self::new(plan, metric, rows[0].element.query, scores)
    }

    /// Takes all of a query's scores, in the order of the settings, and fills in the missing ones.
    pub(crate) fn new(
        plan: &Plan,
        metric: usize,
        query: u32,
        mut scores: Vec<SettingScore>,
    ) -> Self {
        let direction = Direction::of(plan, metric);
        let present = scores.iter().filter(|score| !score.is_missing);
        let worst = direction.worst(present.map(|score| score.value));
        for score in &mut scores {
            if score.is_missing {
                score.value = worst;
            }
        }
        let kind = RunKind::of(plan);
        Self {
            query,
            weight: plan.queries[query as usize].weight,
            direction,
            worst,
            is_scorable: plan.counts_for(query as usize, metric),
            is_training: kind.is_training(query),
            failed_everywhere: kind.leaves_out_failed_queries()
                && scores.len() as u64 == plan.grid.setting_count()
                && scores.iter().all(|score| score.has_failed),
            scores,
        }
    }

    /// Returns whether the query counts for the means that rank the settings.
    pub fn counts(&self) -> bool {
        self.is_scorable && self.is_training && !self.failed_everywhere
    }

    /// Returns the scores in the order of the settings.
    pub fn scores(&self) -> &[SettingScore] {
        &self.scores
    }

    /// Returns the score under a setting, or `None` if the query was not tried with it.
    pub fn get(&self, setting: u64) -> Option<SettingScore> {
        let index = self.scores.binary_search_by_key(&setting, |score| score.setting).ok()?;
        Some(self.scores[index])
    }

    /// Returns the values in the order of the settings, such that higher is better.
    pub fn oriented_values(&self) -> Vec<f64> {
        self.scores.iter().map(|score| self.direction.orient(score.value)).collect()
    }

    /// Copies the scores of some settings, which must be sorted and distinct.
    pub(super) fn only(&self, settings: &[u64]) -> Self {
        Self { scores: settings.iter().filter_map(|setting| self.get(*setting)).collect(), ..*self }
    }
}
