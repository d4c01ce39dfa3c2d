//! Fits the kernel's hyperparameters (length scales, noise, smoothness) to the scores.
//!
//! It maximises their prior times the *marginal likelihood*, the probability of the scores under the
//! kernel. Every query is one more sample of the same kernel, whatever its own mean and scale.

use crate::kernel::{Kernel, Shape};
use crate::matrix::{Cholesky, Matrix, dot};
use crate::observation::{CentredScores, Observation};
use crate::rng::Rng;
use crate::space::Space;

/// A step uses at most this many scores of a query, since the cost grows with the cube.
const MAX_SCORES_PER_QUERY: usize = 20;
pub(crate) const QUERIES_PER_STEP: usize = 16;
const STEPS: usize = 60;
const INITIAL_LEARNING_RATE: f64 = 0.15;
/// The prior counts this many times. Scores move in steps, so a Gaussian likelihood is overconfident.
const PRIOR_STRENGTH: f64 = 3.0;

/// Fits a kernel by stochastic gradient ascent, on a few queries at a time.
pub(crate) fn fit_kernel<'a>(space: &'a Space, seen: &[Observation], rng: &mut Rng) -> Kernel<'a> {
    let kernel = Kernel::new(space, Shape::Metric);
    let by_query = seen.chunk_by(|a, b| a.pair.query == b.pair.query);
    let mut queries: Vec<_> =
        by_query.filter(|scores| is_informative(scores)).map(<[_]>::to_vec).collect();
    if queries.is_empty() {
        return kernel;
    }
    rng.shuffle(&mut queries);

    let sample_count: f64 =
        queries.iter().map(|scores| scores.len().div_ceil(MAX_SCORES_PER_QUERY) as f64).sum();
    climb(kernel, sample_count, |kernel, step| minibatch_gradient(kernel, &mut queries, step, rng))
}

/// Climbs from a kernel's present hyperparameters. `gradient_at` sums the likelihood's gradient over
/// [`QUERIES_PER_STEP`] of `sample_count` samples.
pub(crate) fn climb<'a>(
    mut kernel: Kernel<'a>,
    sample_count: f64,
    mut gradient_at: impl FnMut(&Kernel, usize) -> Vec<f64>,
) -> Kernel<'a> {
    let count = kernel.hyperparameters().len();
    let prior_precisions: Vec<_> = (0..count)
        .map(|at| PRIOR_STRENGTH / kernel.prior_deviation(at).powi(2) / sample_count)
        .collect();
    let mut moments = vec![AdamMoments::default(); count];
    for step in 0..STEPS {
        let gradient = gradient_at(&kernel, step);
        let mut values = kernel.hyperparameters().to_vec();
        for (at, value) in values.iter_mut().enumerate() {
            let slope = gradient[at] / QUERIES_PER_STEP as f64 - prior_precisions[at] * *value;
            *value += moments[at].update(slope, step);
        }
        kernel.set_hyperparameters(values);
    }
    kernel
}

/// The Adam optimiser's running means of one hyperparameter's slope and of its square.
#[derive(Clone, Default)]
struct AdamMoments {
    mean: f64,
    mean_square: f64,
}

impl AdamMoments {
    /// Takes in a step's slope, and returns how far to move the hyperparameter.
    fn update(&mut self, slope: f64, step: usize) -> f64 {
        let steps_taken = step as f64 + 1.0;
        self.mean += (slope - self.mean) / steps_taken.min(3.0);
        self.mean_square += (slope * slope - self.mean_square) / steps_taken.min(20.0);
        let learning_rate = INITIAL_LEARNING_RATE * (1.0 - step as f64 / STEPS as f64);
        learning_rate * self.mean / (self.mean_square.sqrt() + 1e-12)
    }
}

/// Returns whether a query's scores say anything about the kernel, once their mean and scale are fitted.
fn is_informative(scores: &[Observation]) -> bool {
    scores.len() > 2 && scores.iter().any(|seen| seen.score != scores[0].score)
}

/// Sums the gradient over the queries whose turn it is, each with a random sample of its scores.
fn minibatch_gradient(
    kernel: &Kernel,
    queries: &mut [Vec<Observation>],
    step: usize,
    rng: &mut Rng,
) -> Vec<f64> {
    let mut gradient = vec![0.0; kernel.hyperparameters().len()];
    for turn in step * QUERIES_PER_STEP..(step + 1) * QUERIES_PER_STEP {
        let scores = &mut queries[turn % queries.len()];
        rng.shuffle(scores);
        let sample = &scores[..scores.len().min(MAX_SCORES_PER_QUERY)];
        add_likelihood_gradient(&mut gradient, kernel, sample);
    }
    gradient
}

/// Adds the gradient of the log likelihood of one query's scores, at the mean and scale that fit best.
fn add_likelihood_gradient(gradient: &mut [f64], kernel: &Kernel, scores: &[Observation]) {
    if !is_informative(scores) {
        return;
    }
    let points: Vec<_> = scores.iter().map(|seen| kernel.embed(seen.pair.setting)).collect();
    let covariance =
        Matrix::lower_from_fn(points.len(), |i, j| kernel.covariance(&points[i], &points[j]));
    let inverse = Cholesky::new(covariance.clone()).inverse();
    let deviations = CentredScores::new(scores).deviations;
    let solved = inverse.times(&deviations);
    let precision = (scores.len() - 1) as f64 / dot(&solved, &deviations).max(1e-100);
    let factor = |i: usize, j: usize| 0.5 * (precision * solved[i] * solved[j] - inverse[i][j]);
    kernel.add_gradient(gradient, &points, &covariance, factor);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::observation::Pair;
    use crate::space::Axis;

    fn log_likelihood(kernel: &Kernel, scores: &[Observation]) -> f64 {
        let points: Vec<_> = scores.iter().map(|seen| kernel.embed(seen.pair.setting)).collect();
        let covariance = Cholesky::new(Matrix::lower_from_fn(scores.len(), |i, j| {
            kernel.covariance(&points[i], &points[j])
        }));
        let whitened = covariance.whiten(CentredScores::new(scores).deviations);
        -0.5 * (covariance.log_determinant()
            + (scores.len() - 1) as f64 * dot(&whitened, &whitened).ln())
    }

    #[test]
    fn the_gradient_equals_finite_differences() {
        let numbers = |count: u32| Axis::Numbers((0..count).map(f64::from).collect());
        let space = Space::new(&[numbers(4), Axis::Categories(3), numbers(30)]);
        let mut rng = Rng::new(1, 0);
        let observe = |setting| Observation { pair: Pair { query: 0, setting }, score: rng.unit() };
        let scores: Vec<_> = (0..360).step_by(23).map(observe).collect();
        let mut kernel = Kernel::new(&space, Shape::Metric);
        let start: Vec<_> = kernel.hyperparameters().iter().map(|_| rng.unit() - 0.5).collect();
        kernel.set_hyperparameters(start.clone());
        let mut gradient = vec![0.0; start.len()];
        add_likelihood_gradient(&mut gradient, &kernel, &scores);
        for (index, slope) in gradient.iter().enumerate() {
            let [below, above] = [-1e-4, 1e-4].map(|step| {
                let mut moved = start.clone();
                moved[index] += step;
                kernel.set_hyperparameters(moved);
                log_likelihood(&kernel, &scores)
            });
            assert!((slope - (above - below) / 2e-4).abs() < 1e-5, "hyperparameter {index}");
        }
    }
}
