//! The optimisation problem that every strategy is given.

use crate::observation::{Observation, Pair, is_unobserved};
use crate::rankings::Rankings;
use crate::space::Space;

/// The settings to choose from, the training queries and the budget.
pub(crate) struct Problem<'a> {
    pub space: Space,
    /// The weight of each training query in the mean score.
    pub weights: &'a [f64],
    pub budget: u64,
    pub seed: u64,
    /// Present if the search learns from its responses' rankings.
    pub rankings: Option<&'a Rankings>,
    /// Present if the search stops once it is unlikely to gain this much more.
    pub min_gain: Option<f64>,
}

impl Problem<'_> {
    pub fn query_count(&self) -> usize {
        self.weights.len()
    }

    /// Returns how many more pairs may be observed.
    pub fn remaining_budget(&self, seen: &[Observation]) -> u64 {
        self.budget.saturating_sub(seen.len() as u64)
    }

    /// Returns the pairs that `setting` still needs to have a score on every query.
    pub fn missing_pairs(&self, setting: u64, seen: &[Observation]) -> Vec<Pair> {
        let pairs = (0..self.query_count() as u32).map(|query| Pair { query, setting });
        pairs.filter(|pair| is_unobserved(seen, pair)).collect()
    }
}
