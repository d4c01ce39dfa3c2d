//! A large run's `overviews/`: what a pass over all of its scores has found, by one metric.
//!
//! They only save time. One that is missing, damaged or out of date is worked out again.

use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::summary::StoredLeaderboard;
use crate::{Run, StoreError, Tally};

/// Rises whenever the same rows would give another overview.
const REVISION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredOverview {
    pub board: StoredLeaderboard,
    /// The indexes of the board's settings: the best, the baseline, the top and the ruled out.
    pub settings: Vec<u64>,
    pub tally: Tally,
    /// Each setting with its mean score, and its mean latency if it has one.
    pub measured: Vec<(u64, f64, Option<f64>)>,
    pub has_comparable_latencies: bool,
    /// Each query with its score under the baseline and under the best setting.
    pub changes: Vec<(usize, [StoredScore; 2])>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredScore {
    pub setting: u64,
    pub value: f64,
    pub is_missing: bool,
    pub has_failed: bool,
    pub is_stale: bool,
}

#[derive(Serialize, Deserialize)]
struct OverviewFile {
    /// Names the program and the state of the run that it was worked out from.
    basis: String,
    overview: StoredOverview,
}

impl Run {
    /// Returns a text that changes with the run's rows, and tells it from a deleted run with its id.
    pub fn state(&self) -> String {
        format!("{} {} {}", self.started_at, self.history.epoch, self.history.commits.len())
    }

    fn overview_basis(&self) -> String {
        format!("{} {REVISION} {}", env!("CARGO_PKG_VERSION"), self.state())
    }

    fn overview_key(&self, metric: usize) -> String {
        self.key(&format!("overviews/{metric}.json"))
    }

    pub async fn stored_overview(&self, metric: usize) -> Option<StoredOverview> {
        let file: OverviewFile = self.store.get_json(&self.overview_key(metric)).await.ok()?;
        (file.basis == self.overview_basis()).then_some(file.overview)
    }

    pub async fn store_overview(
        &self,
        metric: usize,
        overview: StoredOverview,
    ) -> Result<(), StoreError> {
        let file = OverviewFile { basis: self.overview_basis(), overview };
        self.store.put(&self.overview_key(metric), versioned_json(&file)).await
    }
}
