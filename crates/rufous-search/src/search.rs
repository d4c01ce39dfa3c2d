//! A search's definition, and the two questions that it answers.

use std::sync::Arc;

use crate::constraint::{Constraint, Constraints, MeasureModel};
use crate::observation::{Observation, Pair};
use crate::problem::Problem;
use crate::rankings::Rankings;
use crate::rng::Rng;
use crate::space::{Axis, Restriction, Space};
use crate::surrogate::Surrogate;
use crate::{adaptive, constrained, random};

/// How a search chooses its pairs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Draws settings uniformly, and tries each on every query.
    Random,
    /// Chooses single pairs of query and setting by Bayesian optimisation.
    Adaptive,
}

/// A search for the setting with the highest weighted mean score over the training queries.
#[derive(Clone)]
pub struct Search {
    pub strategy: Strategy,
    /// The parameters to tune. No axis may be empty, and the product of their sizes must fit a `u64`.
    pub axes: Vec<Axis>,
    /// Absent where every combination of the axes' values may be tried.
    pub restriction: Option<Arc<dyn Restriction>>,
    /// The weight of each training query. There must be at least one, and all must be above 0.
    pub weights: Vec<f64>,
    /// The most pairs that may be observed, those known before the first round included.
    pub budget: u64,
    pub seed: u64,
    /// The responses behind the observations, if the metric can be told from a ranking.
    pub rankings: Option<Arc<Rankings>>,
    /// With this, an adaptive search without constraints stops once it is unlikely to gain this much more.
    pub min_gain: Option<f64>,
}

impl Search {
    /// Chooses the next round: new pairs, sorted, within the budget. It is empty once the search is over.
    ///
    /// `seen` must be sorted by pair. By the end at least one setting has been tried on every query,
    /// if the budget had room for that; the best of those by its measured mean is the winner.
    pub fn next(&self, seen: &[Observation]) -> Vec<Pair> {
        self.next_within(seen, &Constraints::default())
    }

    /// Like [`Self::next`], for the best setting among those that meet the constraints.
    pub fn next_within(&self, seen: &[Observation], constraints: &Constraints) -> Vec<Pair> {
        let problem = self.problem();
        let mut pairs = match self.strategy {
            Strategy::Random => random::next_round(&problem, seen),
            Strategy::Adaptive if constraints.conditions.is_empty() => {
                adaptive::next_round(&problem, seen)
            }
            Strategy::Adaptive => constrained::next_round(&problem, seen, constraints),
        };
        pairs.sort();
        pairs
    }

    /// Estimates the weighted mean score of each of `settings` from `seen`, with noise smoothed out.
    pub fn estimate(&self, seen: &[Observation], settings: &[u64]) -> Vec<f64> {
        if seen.is_empty() {
            return vec![0.0; settings.len()];
        }
        let problem = self.problem();
        Surrogate::fit(&problem, seen, &mut Rng::new(self.seed, u64::MAX)).estimates(settings)
    }

    /// Returns whether the next round would use [`Self::rankings`].
    pub fn wants_rankings(&self, seen: &[Observation]) -> bool {
        adaptive::wants_rankings(self.weights.len(), seen)
    }

    /// Lists queries and documents, each with how much its value bears on which setting wins. The
    /// list is empty without rankings.
    pub fn worth_of_labels(&self, seen: &[Observation]) -> Vec<(usize, u32, f64)> {
        if self.rankings.is_none() || seen.is_empty() {
            Vec::new()
        } else {
            adaptive::worth_of_labels(&self.problem(), seen)
        }
    }

    /// Estimates by how much the best of all settings is better than one that was tried on every query.
    pub fn expected_regret(&self, seen: &[Observation], setting: u64) -> f64 {
        adaptive::expected_regret(&self.problem(), seen, setting)
    }

    /// Estimates whether each of `settings` meets a constraint.
    pub fn estimate_meeting(&self, constraint: &Constraint, settings: &[u64]) -> Vec<bool> {
        let (problem, mut rng) = (self.problem(), Rng::new(self.seed, u64::MAX));
        let estimates =
            |measure| MeasureModel::fit(&problem, measure, &mut rng).estimates(settings);
        let by_measure = Vec::from_iter(constraint.measures.iter().map(estimates));
        let tolerance = constraint.tolerance();
        let values = |at: usize| Vec::from_iter(by_measure.iter().map(|values| values[at]));
        (0..settings.len()).map(|at| (constraint.shortfall)(&values(at)) <= tolerance).collect()
    }

    fn problem(&self) -> Problem<'_> {
        let space = Space { restriction: self.restriction.clone(), ..Space::new(&self.axes) };
        Problem {
            space,
            weights: &self.weights,
            budget: self.budget,
            seed: self.seed,
            rankings: self.rankings.as_deref(),
            min_gain: self.min_gain,
        }
    }
}
