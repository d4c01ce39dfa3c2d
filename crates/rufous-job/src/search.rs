//! A job that tries only part of its grid, and how its budget is shared out.

use serde::{Deserialize, Serialize};

use crate::{Element, Plan};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Strategy {
    Random,
    Adaptive,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    pub strategy: Strategy,
    /// The most requests, retries aside.
    pub budget: u64,
    pub seed: u64,
    /// The queries that choose what is tried and pick the winner. Sorted, and never empty.
    pub steering: Vec<u32>,
    /// The queries that only the winner and the baseline are run on. Sorted.
    pub held_out: Vec<u32>,
}

/// One setting on a few queries, asked for in the preflight and again at the end.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DriftCheck {
    pub setting: u64,
    /// Sorted. In a search they all steer.
    pub queries: Vec<u32>,
}

impl DriftCheck {
    pub fn elements(&self) -> impl Iterator<Item = Element> {
        self.queries.iter().map(|query| Element { query: *query, setting: self.setting })
    }

    /// An element's place in the sample.
    pub fn place(&self, element: Element) -> Option<usize> {
        self.queries.binary_search(&element.query).ok().filter(|_| element.setting == self.setting)
    }

    pub fn has_replicas(&self, plan: &Plan) -> bool {
        (0..plan.sources.len()).any(|source| plan.target(source, self.setting).1.replicas.len() > 1)
    }
}

impl Plan {
    /// The requests of the drift check's end: one to the replica that was asked at first, and one to another.
    pub(crate) fn drift_repeats(&self) -> u64 {
        let repeats =
            |check: &DriftCheck| check.queries.len() << u32::from(check.has_replicas(self));
        self.drift_check.as_ref().map_or(0, repeats) as u64
    }
}

impl Search {
    /// The preflight's size where the budget has nothing to spare.
    pub const LEAST_PREFLIGHT: u64 = 24;

    /// The requests whose scores the strategy never sees.
    fn reserved(&self, plan: &Plan) -> u64 {
        let baseline = plan.grid.baseline();
        let is_off_grid = baseline == Some(plan.grid.points());
        self.held_out.len() as u64 * (1 + u64::from(baseline.is_some()))
            + self.steering.len() as u64 * u64::from(is_off_grid)
            + plan.drift_repeats()
    }

    /// The most elements that the strategy may see, the preflight's and a baseline's on the grid included.
    pub fn steering_budget(&self, plan: &Plan) -> u64 {
        self.budget.saturating_sub(self.reserved(plan))
    }

    pub(crate) fn least_budget(&self, plan: &Plan) -> u64 {
        let steering = self.steering.len() as u64;
        let fixed = match plan.grid.baseline() {
            Some(baseline) if baseline < plan.grid.points() => steering,
            Some(_) => 0,
            None => plan.drift_check.as_ref().map_or(0, |check| check.queries.len() as u64),
        };
        let chosen = match self.strategy {
            Strategy::Random => steering,
            Strategy::Adaptive => 3 * steering,
        };
        self.reserved(plan) + Self::LEAST_PREFLIGHT + fixed + chosen
    }

    /// The most elements of the preflight, the drift check's aside: it gets a tenth of what is to spare.
    pub fn preflight_budget(&self, plan: &Plan) -> u64 {
        Self::LEAST_PREFLIGHT + self.budget.saturating_sub(self.least_budget(plan)) / 10
    }
}
