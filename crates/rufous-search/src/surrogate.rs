//! Fits the surrogate: the model that predicts the weighted mean score of any setting.
//!
//! A query's score is `its mean + its scale × (the shared mean function + its own Gaussian process)`.
//! A *Gaussian process* is a random function whose values at any settings are jointly normal, with
//! the covariance that the kernel gives. The objective is the mean over the training queries
//! themselves, so a setting that was tried on all of them has no posterior variance left.

use crate::design::Design;
use crate::hyperparameters::fit_kernel;
use crate::observation::Observation;
use crate::posterior::{MAX_BLOCK_SIZE, Posterior};
use crate::problem::Problem;
use crate::rng::Rng;
use crate::space::Space;

/// The fitted model.
pub(crate) struct Surrogate<'a> {
    pub design: Design<'a>,
    pub posterior: Posterior,
}

impl<'a> Surrogate<'a> {
    /// Fits the model to `seen`, which must be sorted by pair and not empty.
    pub fn fit(problem: &'a Problem, seen: &[Observation], rng: &mut Rng) -> Self {
        Self::fit_to(&problem.space, problem.weights, seen, rng)
    }

    /// Like [`Self::fit`], for the mean over any queries, which have these weights.
    pub fn fit_to(space: &'a Space, weights: &[f64], seen: &[Observation], rng: &mut Rng) -> Self {
        let kernel = fit_kernel(space, seen, rng);
        let design = Design::new(space, kernel, seen, rng);
        let mut by_query = vec![Vec::new(); weights.len()];
        for observation in seen {
            by_query[observation.pair.query as usize].push(*observation);
        }
        for scores in &mut by_query {
            rng.shuffle(scores);
        }
        let posterior = Posterior::new(&design, weights, &by_query);
        let mut surrogate = Self { design, posterior };

        // A query's own process uses its first block only, so the scores that matter must be there.
        if by_query.iter().any(|scores| scores.len() > MAX_BLOCK_SIZE) {
            surrogate.move_promising_scores_first(&mut by_query, rng);
            surrogate.posterior = Posterior::new(&surrogate.design, weights, &by_query);
        }
        surrogate
    }

    /// Estimates the weighted mean score of each of `settings`, with noise smoothed out.
    pub fn estimates(&self, settings: &[u64]) -> Vec<f64> {
        let mean = self.posterior.mean();
        settings
            .iter()
            .map(|setting| mean.predict(&self.design.noiseless_point(*setting)))
            .collect()
    }

    /// Evaluates the mean function at each observed setting, which ranks them roughly and cheaply.
    pub fn mean_function_at_observed(&self) -> Vec<f64> {
        self.design.features.times(&self.posterior.coefficients.mean)
    }

    /// Fills each query's first block with its most promising settings, and shuffles the rest.
    fn move_promising_scores_first(&self, by_query: &mut [Vec<Observation>], rng: &mut Rng) {
        let predictions = self.mean_function_at_observed();
        let predicted = |seen: &Observation| predictions[self.design.index_of(seen)];
        for scores in by_query {
            scores.sort_by(|a, b| predicted(b).total_cmp(&predicted(a)));
            rng.shuffle(scores.get_mut(MAX_BLOCK_SIZE..).unwrap_or_default());
        }
    }
}
