//! All that a report shows of a run.

use std::sync::Arc;

use rufous_model::Element;
use rufous_store::Tally;

use crate::explanation::Explanation;
use crate::guardrails::GuardrailOutcome;
use crate::leaderboard::Leaderboard;
use crate::search::SearchModel;
use crate::table::{Direction, ScoreTable, SettingScore};
use crate::verdict::FailureCounts;

/// A run's results by one metric.
pub struct Overview {
    pub board: Leaderboard,
    /// The totals over all rows.
    pub tally: Tally,
    pub(crate) failures: FailureCounts,
    pub(crate) segment_warnings: Vec<String>,
    pub(crate) guardrails: Vec<GuardrailOutcome>,
    /// The element whose request the leaderboard shows.
    pub(crate) example: Option<Element>,
    /// The best setting's index, if there is one.
    pub best: Option<u64>,
    /// The settings that were tried on every query that counts, in order. Of a grid, all or none.
    pub measured: Vec<Measured>,
    /// Whether the settings ran side by side, so that their latencies can be compared.
    pub has_comparable_latencies: bool,
    /// What a search expects of the whole grid.
    pub estimates: Option<Estimates>,
    /// The best setting against the baseline on each query, the largest weighted gain first.
    pub changes: Vec<QueryChange>,
    /// The queries that gain most, each with the baseline's documents and the best setting's. Only
    /// a report reads them.
    pub gains: Vec<Explanation>,
    /// The queries that lose most, likewise.
    pub losses: Vec<Explanation>,
}

/// One setting's quality and speed.
pub struct Measured {
    pub setting: u64,
    /// The mean score.
    pub mean: f64,
    /// The mean latency, or NaN if it was never answered.
    pub millis: f64,
}

/// A search's model of the whole grid.
pub struct Estimates {
    pub(crate) model: Arc<SearchModel>,
    pub(crate) direction: Direction,
}

impl Estimates {
    /// Estimates the mean score at each of these points. Each call fits the model anew, so ask once.
    pub fn at(&self, points: &[u64]) -> Vec<f64> {
        let oriented = self.model.estimate(points);
        // Adding 0 turns -0 into 0.
        oriented.into_iter().map(|mean| self.direction.orient(mean) + 0.0).collect()
    }
}

/// One query's score under the baseline and under the best setting.
pub struct QueryChange {
    pub query: usize,
    pub baseline: SettingScore,
    pub best: SettingScore,
}

/// Lists each query's change from the baseline to the `best`, the largest weighted gain first. The
/// list is empty without a baseline, and if the baseline is the best.
pub(crate) fn query_changes(table: &ScoreTable, best: u64) -> Vec<QueryChange> {
    let Some(baseline) = table.plan().grid.baseline().filter(|baseline| *baseline != best) else {
        return Vec::new();
    };
    let mut pairs = table.usable().with_weight().paired(baseline, best).pairs().to_vec();
    pairs.sort_by(|a, b| (b.weight * b.gain).total_cmp(&(a.weight * a.gain)));
    let change = |query: u32| {
        let scores = table.query(query)?;
        let (baseline, best) = (scores.get(baseline)?, scores.get(best)?);
        Some(QueryChange { query: query as usize, baseline, best })
    };
    pairs.iter().filter_map(|pair| change(pair.query)).collect()
}
