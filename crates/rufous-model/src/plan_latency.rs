//! How many requests measuring latency takes, and for which queries.

use crate::{Guardrail, Plan};

/// A query is asked at most this often under one setting, since repeats may come from a cache.
const MOST_PASSES: u64 = 10;

impl Plan {
    pub fn has_latency_guardrail(&self) -> bool {
        self.guardrails.iter().any(Guardrail::is_about_latency)
    }

    /// Counts the most elements that are sent for the drift check and for latency, and not for their scores.
    pub fn check_elements(&self) -> u64 {
        self.drift_repeats() + self.latency_elements()
    }

    /// Counts the most elements that measuring latency takes.
    pub fn latency_elements(&self) -> u64 {
        let Some(check) = &self.latency else { return 0 };
        let in_heat = check.finalists + u64::from(self.grid.baseline().is_some());
        let turns = check.requests.min(MOST_PASSES * self.queries.len() as u64);
        check.heats * in_heat.min(self.grid.setting_count()) * turns
    }

    /// Lists the queries of each pass of a heat. They are spread evenly over the training queries
    /// that have a weight.
    pub fn latency_passes(&self) -> Vec<Vec<u32>> {
        let Some(check) = &self.latency else { return Vec::new() };
        let mut queries = match &self.search {
            Some(search) => search.training.clone(),
            None => Vec::from_iter(0..self.queries.len() as u32),
        };
        queries.retain(|query| self.queries[*query as usize].weight > 0.0);
        let mut turns = check.requests.min(MOST_PASSES * queries.len() as u64) as usize;
        let mut passes = Vec::new();
        while turns > 0 {
            let count = turns.min(queries.len());
            passes.push((0..count).map(|turn| queries[turn * queries.len() / count]).collect());
            turns -= count;
        }
        passes
    }
}
