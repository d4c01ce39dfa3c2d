//! The acquisition function, which rates how useful it would be to observe a pair.
//!
//! A pair's value is the variance that its score would remove from the differences between the
//! likely winners. Uncertainty that moves them all alike does not change which one wins.

use std::collections::BTreeMap;

use crate::candidates::Candidates;
use crate::matrix::{Matrix, add_scaled, dot};
use crate::observation::{Observation, Pair, is_unobserved};
use crate::posterior::QueryPosterior;
use crate::rng::Rng;

/// Each query samples its own *contenders* from the candidates, so that together they cover more.
const CONTENDERS_PER_QUERY: usize = 16;
/// Win probabilities are raised to this power. One below 1 keeps unlikely candidates in play.
const TEMPERING_EXPONENT: f64 = 0.7;

/// One contender to observe on a query, and the variance that this would remove.
struct GreedyStep {
    contender: usize,
    variance_reduction: f64,
}

/// What there is to learn about the contenders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    /// Which of them is the highest.
    Differences,
    /// On which side of a limit each of them lies.
    Levels,
}

/// What a model does not know about each query.
pub(crate) trait QueryDoubts {
    fn query_count(&self) -> usize;

    /// Returns whether a round is spread over the candidates by their chances. A pair's value leaves
    /// out what the round's other queries will tell of the same setting.
    fn spreads_requests(&self) -> bool {
        false
    }

    /// Returns the covariance of a query's scores under some of the candidates, and by how much one
    /// of its units moves the objective.
    fn covariance(
        &self,
        query: usize,
        candidates: &Candidates,
        contenders: &[usize],
    ) -> (Matrix, f64);
}

/// Selects the `count` most useful unobserved pairs, or fewer if the contenders offer no more.
pub(crate) fn select_pairs(
    doubts: &dyn QueryDoubts,
    candidates: &Candidates,
    win_probabilities: &[f64],
    goal: Goal,
    count: usize,
    seen: &[Observation],
    rng: &mut Rng,
) -> Vec<Pair> {
    let max_per_query = 2 + 3 * count.div_ceil(doubts.query_count());
    let importance: Vec<_> =
        win_probabilities.iter().map(|chance| libm::pow(*chance, TEMPERING_EXPONENT)).collect();
    let mut valued_pairs = Vec::new();
    for query in 0..doubts.query_count() as u32 {
        let contenders = weighted_sample(&importance, CONTENDERS_PER_QUERY.max(max_per_query), rng);
        let pairs: Vec<_> =
            contenders.iter().map(|at| Pair { query, setting: candidates.settings[*at] }).collect();
        let weights: Vec<_> = contenders.iter().map(|at| importance[*at]).collect();
        let unobserved = (0..pairs.len()).filter(|at| is_unobserved(seen, &pairs[*at])).collect();
        let (covariance, scale) = doubts.covariance(query as usize, candidates, &contenders);

        let mut steps = greedy_steps(covariance, &weights, goal, unobserved, max_per_query);
        pool_rising_reductions(&mut steps);

        for step in steps {
            valued_pairs.push((step.variance_reduction * scale * scale, pairs[step.contender]));
        }
    }
    valued_pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    if !doubts.spreads_requests() {
        return valued_pairs.into_iter().take(count).map(|(_, pair)| pair).collect();
    }
    let total: f64 = importance.iter().sum();
    let fair_share =
        |(setting, own): (&u64, &f64)| (*setting, (count as f64 * own / total).ceil() as usize);
    let mut room = BTreeMap::from_iter(candidates.settings.iter().zip(&importance).map(fair_share));
    let has_room = |pair: &Pair| {
        room.get_mut(&pair.setting)
            .is_some_and(|left| left.checked_sub(1).map(|less| *left = less).is_some())
    };
    let (mut first, later): (Vec<_>, Vec<_>) =
        valued_pairs.into_iter().map(|(_, pair)| pair).partition(has_room);
    first.extend(later);
    first.truncate(count);
    first
}

/// Samples up to `count` indexes without replacement, with chances in proportion to their weights.
fn weighted_sample(weights: &[f64], count: usize, rng: &mut Rng) -> Vec<usize> {
    // Each index waits an exponentially distributed time, and the first to arrive are taken.
    let mut arrivals = Vec::new();
    for (index, &weight) in weights.iter().enumerate() {
        if weight > 0.0 {
            arrivals.push((-libm::log(1.0 - rng.unit()) / weight, index));
        }
    }
    arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
    arrivals.into_iter().take(count).map(|(_, index)| index).collect()
}

impl QueryDoubts for Vec<QueryPosterior> {
    fn query_count(&self) -> usize {
        self.len()
    }

    fn covariance(
        &self,
        query: usize,
        candidates: &Candidates,
        contenders: &[usize],
    ) -> (Matrix, f64) {
        let explained =
            self[query].explained_factor(&candidates.cross_covariance, contenders).transposed();
        let covariance = Matrix::from_fn(contenders.len(), contenders.len(), |i, j| {
            candidates.prior_covariance[contenders[i]][contenders[j]]
                - dot(&explained[i], &explained[j])
        });
        (covariance, self[query].weighted_scale)
    }
}

/// Picks contenders for one query in turn, each time the one that removes the most variance.
fn greedy_steps(
    mut covariance: Matrix,
    weights: &[f64],
    goal: Goal,
    mut unobserved: Vec<usize>,
    max_steps: usize,
) -> Vec<GreedyStep> {
    let total_weight: f64 = weights.iter().sum();
    let mut steps = Vec::new();
    while steps.len() < max_steps {
        let reductions = unobserved
            .iter()
            .map(|at| variance_reduction(&covariance, *at, weights, total_weight, goal));
        let best = reductions.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((position, variance_reduction)) = best else { break };
        let contender = unobserved.remove(position);
        condition_on(&mut covariance, contender);
        steps.push(GreedyStep { contender, variance_reduction });
    }
    steps
}

/// Computes the variance between the contenders that observing one of them would remove.
fn variance_reduction(
    covariance: &Matrix,
    observed: usize,
    weights: &[f64],
    total_weight: f64,
    goal: Goal,
) -> f64 {
    let row = &covariance[observed];
    let mean = if goal == Goal::Differences { dot(row, weights) / total_weight } else { 0.0 };
    let squares =
        row.iter().zip(weights).map(|(value, weight)| weight * (value - mean) * (value - mean));
    squares.sum::<f64>() / total_weight / row[observed]
}

/// Updates a covariance as if one variable had been observed. The value itself is not needed.
fn condition_on(covariance: &mut Matrix, observed: usize) {
    let with_observed = covariance[observed].to_vec();
    for row in 0..covariance.rows {
        let factor = -with_observed[row] / with_observed[observed];
        add_scaled(&mut covariance[row], factor, &with_observed);
    }
}

/// Averages runs of steps so that no step is valued below a later one.
///
/// A query's first score removes little by itself, but the valuable steps after it depend on it.
fn pool_rising_reductions(mut steps: &mut [GreedyStep]) {
    while !steps.is_empty() {
        let means = (1..=steps.len()).map(|length| (length, mean_reduction(&steps[..length])));
        let (length, mean) = means.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a step is left");
        let (run, rest) = steps.split_at_mut(length);
        for step in run {
            step.variance_reduction = mean;
        }
        steps = rest;
    }
}

fn mean_reduction(steps: &[GreedyStep]) -> f64 {
    steps.iter().map(|step| step.variance_reduction).sum::<f64>() / steps.len() as f64
}
