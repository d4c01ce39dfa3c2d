//! Fits the likeness to the scores. Every query is one more sample of it, whatever its own scale.

use crate::likeness::Likeness;
use crate::matrix::{Cholesky, Matrix, dot};
use crate::space::Space;
use crate::{Observation, Rng};

/// A query gives this many of its scores to one step, since the cost grows with the cube.
const SCORES_OF_A_QUERY: usize = 20;
const QUERIES_OF_A_STEP: usize = 16;
const STEPS: usize = 60;
/// Scores move in steps, so a Gaussian likelihood claims to know more than it does.
const PRIOR_STRENGTH: f64 = 3.0;

fn varies(scores: &[Observation]) -> bool {
    scores.len() > 2 && scores.iter().any(|seen| seen.score != scores[0].score)
}

/// Climbs the likelihood by Adam, on a few queries at a time.
pub(crate) fn learn<'a>(space: &'a Space, seen: &[Observation], rng: &mut Rng) -> Likeness<'a> {
    let mut likeness = Likeness::new(space);
    let by_query = seen.chunk_by(|a, b| a.pair.query == b.pair.query);
    let mut queries: Vec<_> = by_query.filter(|scores| varies(scores)).map(<[_]>::to_vec).collect();
    if queries.is_empty() {
        return likeness;
    }
    rng.shuffle(&mut queries);
    let samples: f64 =
        queries.iter().map(|scores| scores.len().div_ceil(SCORES_OF_A_QUERY) as f64).sum();
    let count = likeness.parameters().len();
    let priors: Vec<_> = (0..count)
        .map(|at| PRIOR_STRENGTH / likeness.prior_deviation(at).powi(2) / samples)
        .collect();
    let (mut momentum, mut squares) = (vec![0.0; count], vec![0.0; count]);
    for step in 0..STEPS {
        let mut gradient = vec![0.0; count];
        for turn in step * QUERIES_OF_A_STEP..(step + 1) * QUERIES_OF_A_STEP {
            let turn = turn % queries.len();
            let scores = &mut queries[turn];
            rng.shuffle(scores);
            add_gradient(&mut gradient, &likeness, &scores[..scores.len().min(SCORES_OF_A_QUERY)]);
        }
        let rate = 0.15 * (1.0 - step as f64 / STEPS as f64);
        likeness.adjust(|at, value| {
            let slope = gradient[at] / QUERIES_OF_A_STEP as f64 - priors[at] * value;
            momentum[at] += (slope - momentum[at]) / (step as f64 + 1.0).min(3.0);
            squares[at] += (slope * slope - squares[at]) / (step as f64 + 1.0).min(20.0);
            value + rate * momentum[at] / (squares[at].sqrt() + 1e-12)
        });
    }
    likeness
}

/// Of the log likelihood of one query's scores, at the mean and the scale that fit them best.
fn add_gradient(gradient: &mut [f64], likeness: &Likeness, scores: &[Observation]) {
    if !varies(scores) {
        return;
    }
    let places: Vec<_> = scores.iter().map(|seen| likeness.place(seen.pair.setting)).collect();
    let covariance =
        Matrix::lower_from_fn(places.len(), |i, j| likeness.between(&places[i], &places[j]));
    let (inverse, centred) =
        (Cholesky::new(covariance.clone()).inverse(), crate::centred(scores).1);
    let solved = inverse.times(&centred);
    let precision = (scores.len() - 1) as f64 / dot(&solved, &centred).max(1e-100);
    let factor = |i: usize, j: usize| 0.5 * (precision * solved[i] * solved[j] - inverse[i][j]);
    likeness.add_gradient(gradient, &places, &covariance, factor);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Axis, Pair};

    fn log_likelihood(likeness: &Likeness, scores: &[Observation]) -> f64 {
        let place = |at: usize| likeness.place(scores[at].pair.setting);
        let covariance = Cholesky::new(Matrix::lower_from_fn(scores.len(), |i, j| {
            likeness.between(&place(i), &place(j))
        }));
        let whitened = covariance.whiten(crate::centred(scores).1);
        -0.5 * (covariance.log_determinant()
            + (scores.len() - 1) as f64 * dot(&whitened, &whitened).ln())
    }

    #[test]
    fn the_gradient_equals_finite_differences() {
        let numbers = |count: u32| Axis::Numbers((0..count).map(f64::from).collect());
        let (space, mut rng) =
            (Space::new(&[numbers(4), Axis::Categories(3), numbers(30)]), Rng::new(1, 0));
        let observe = |setting| Observation { pair: Pair { query: 0, setting }, score: rng.unit() };
        let scores: Vec<_> = (0..360).step_by(23).map(observe).collect();
        let mut likeness = Likeness::new(&space);
        likeness.adjust(|_, _| rng.unit() - 0.5);
        let (start, mut gradient) =
            (likeness.parameters().to_vec(), vec![0.0; likeness.parameters().len()]);
        add_gradient(&mut gradient, &likeness, &scores);
        for (parameter, slope) in gradient.iter().enumerate() {
            let [below, above] = [-1e-4, 1e-4].map(|step| {
                likeness.adjust(|at, _| start[at] + if at == parameter { step } else { 0.0 });
                log_likelihood(&likeness, &scores)
            });
            assert!((slope - (above - below) / 2e-4).abs() < 1e-5, "parameter {parameter}");
        }
    }
}
