//! Learns from the labels so far which grade to expect of each unjudged hit.
//!
//! It is a Bayesian logistic regression of the grade, as a share of the highest, on the document's
//! features, with an offset for each query. Its priors are on the scale of log odds.
//!
//! Where a model or clicks have given hints, the hint is one more feature. The regression then learns
//! from people's grades how far to trust it.

use rufous_metrics::GradeDistribution;
use rufous_search::matrix::{Cholesky, Matrix, add_scaled, dot};

use crate::evidence::{Grades, QueryGrades};
use crate::features::{FEATURES, Features, PROMINENCE, Pool};
use crate::pool::Pair;

/// Before any label, most hits are taken to be irrelevant, and those that rank high less so.
const PRIOR_MEANS: [f64; PROMINENCE] = [-1.5, 2.0, 0.0, 0.0];
const PRIOR_DEVIATIONS: [f64; PROMINENCE] = [2.0, 2.0, 1.0, 1.0];
/// How good a kind of setting's favourites may be. Each finer distinction is expected to matter less.
const COMPONENT_DEVIATION: f64 = 1.0;
const COMPONENT_DECAY: f64 = 0.8;
/// A hint takes the place of the last principal component, which matters least.
const HINT: usize = FEATURES - 1;
/// Before any label, a hint may as well be worth nothing as be exact.
const HINT_PRIOR: (f64, f64) = (0.5, 0.5);
/// No hint is taken to be surer than this share of the highest grade from either end.
const HINT_MARGIN: f64 = 0.1;
/// With fewer grades than this, the hints help to say which grades are usual.
const FEW_GRADES: usize = 30;
const QUERY_DEVIATION: f64 = 0.6;
/// That deviation counts as much as this many well-known queries.
const PRIOR_QUERIES: f64 = 20.0;
const NEWTON_STEPS: usize = 20;
/// A longer step is shortened to this, since the curvature holds only nearby.
const LONGEST_STEP: f64 = 2.0;
const SETTLED_STEP: f64 = 1e-3;

pub struct GradeModel {
    pub distribution: GradeDistribution,
    /// The highest grade of any document, pooled or not.
    pub highest_given: f64,
    /// For each query, each document's expected grade.
    expected: Vec<Vec<f64>>,
    /// The factor of the coefficients' posterior precision.
    precision: Cholesky,
}

/// One query's labels, each as its features and its share of the highest grade.
type Examples = Vec<([f64; FEATURES], f64)>;

/// One query's part in a Newton step.
struct OffsetTerms {
    gradient: f64,
    curvature: f64,
    /// How the offset's curvature is shared with each coefficient.
    coupling: [f64; FEATURES],
}

fn widened(features: &Features) -> [f64; FEATURES] {
    features.map(f64::from)
}

pub(crate) fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

impl GradeModel {
    pub fn fit(pool: &Pool, grades: &Grades) -> Self {
        let hints = grades.hints().map(|hints| (Self::fit(pool, &hints), hints));
        let describe = |pair: Pair| {
            let mut features = widened(&pool.features[pair.query][pair.document]);
            if let Some((model, hints)) = &hints {
                let hint = hints.of(pair).unwrap_or_else(|| model.expected_grade(pair));
                let share =
                    HINT_MARGIN + (1.0 - 2.0 * HINT_MARGIN) * hint / model.distribution.highest();
                features[HINT] = (share / (1.0 - share)).ln();
            }
            features
        };
        let mut pooled = Vec::from_iter(grades.pairs().filter_map(|pair| grades.of(pair)));
        if pooled.len() < FEW_GRADES {
            pooled.extend(grades.pairs().filter_map(|pair| grades.hint(pair)));
        }
        let distribution = GradeDistribution::of_grades(&pooled);
        let highest = distribution.highest();
        let mut examples = vec![Examples::new(); pool.queries.len()];
        for pair in grades.pairs() {
            examples[pair.query].extend(grades.of(pair).map(|it| (describe(pair), it / highest)));
        }
        let prior = if hints.is_some() { prior_with_hints } else { prior };
        let mut fit = Fit::new(examples, std::array::from_fn(prior));
        let mut precision = fit.step();
        for _ in 1..NEWTON_STEPS {
            if fit.last_step > SETTLED_STEP {
                precision = fit.step();
            }
        }
        let of_query = |(query, offset): (usize, &f64)| {
            let log_odds =
                |document| dot(&describe(Pair { query, document }), &fit.coefficients) + offset;
            (0..pool.features[query].len()).map(|it| highest * logistic(log_odds(it))).collect()
        };
        let expected = fit.offsets.iter().enumerate().map(of_query).collect();
        let highest_given =
            grades.0.iter().flat_map(QueryGrades::all).chain(pooled).fold(0.0, f64::max);
        Self { distribution, highest_given, expected, precision }
    }

    pub fn expected_grade(&self, pair: Pair) -> f64 {
        self.expected[pair.query][pair.document]
    }

    /// Returns how much a pair's expected grade rises with its log odds.
    pub(crate) fn sensitivity(&self, pair: Pair) -> f64 {
        let grade = self.expected_grade(pair);
        grade * (1.0 - grade / self.distribution.highest())
    }

    /// Turns independent standard normal draws into an error that the coefficients may have.
    pub(crate) fn coefficient_error(&self, normals: Vec<f64>) -> Vec<f64> {
        self.precision.solve_transposed(normals)
    }
}

struct Fit {
    /// The mean and the deviation of each coefficient before any label.
    priors: [(f64, f64); FEATURES],
    examples: Vec<Examples>,
    /// How much the shares vary, compared with shares that are all 0 or 1.
    dispersion: f64,
    coefficients: Vec<f64>,
    offsets: Vec<f64>,
    /// How much the queries' offsets vary.
    query_variance: f64,
    last_step: f64,
}

impl Fit {
    fn new(examples: Vec<Examples>, priors: [(f64, f64); FEATURES]) -> Self {
        // A 0 and a 1 are added, so that the first few labels cannot make it vanish.
        let shares = examples.iter().flatten().map(|(_, share)| *share).chain([0.0, 1.0]);
        let count = shares.clone().count() as f64;
        let mean = shares.clone().sum::<f64>() / count;
        let variance = shares.map(|share| (share - mean).powi(2)).sum::<f64>() / count;
        Self {
            dispersion: variance / (mean * (1.0 - mean)),
            coefficients: priors.iter().map(|(mean, _)| *mean).collect(),
            priors,
            offsets: vec![0.0; examples.len()],
            examples,
            query_variance: QUERY_DEVIATION.powi(2),
            last_step: f64::INFINITY,
        }
    }

    /// Takes one Newton step, and returns the precision there. The queries' offsets are eliminated
    /// from the system first, so its size is only the number of features.
    fn step(&mut self) -> Cholesky {
        let (mut curvature, mut gradient) =
            (Matrix::zeros(FEATURES, FEATURES), vec![0.0; FEATURES]);
        for (index, (mean, deviation)) in self.priors.into_iter().enumerate() {
            curvature[index][index] = deviation.powi(-2);
            gradient[index] = (mean - self.coefficients[index]) * deviation.powi(-2);
        }
        let mut offset_terms = Vec::with_capacity(self.offsets.len());
        for query in 0..self.offsets.len() {
            let terms = self.add_labels(query, &mut gradient, &mut curvature);
            add_scaled(&mut gradient, -terms.gradient / terms.curvature, &terms.coupling);
            add_outer_product(&mut curvature, -1.0 / terms.curvature, &terms.coupling);
            offset_terms.push(terms);
        }
        let precision = Cholesky::new(curvature);
        let step = precision.solve_transposed(precision.whiten(gradient));
        self.last_step = step.iter().fold(0.0, |longest, it| it.abs().max(longest));
        let shortening = (LONGEST_STEP / self.last_step).min(1.0);
        add_scaled(&mut self.coefficients, shortening, &step);
        // The offsets' variance is learnt too, from how far they spread and how well they are known.
        let mut known = PRIOR_QUERIES;
        let mut squares = known * QUERY_DEVIATION.powi(2);
        for (offset, terms) in self.offsets.iter_mut().zip(offset_terms) {
            let own = (terms.gradient - shortening * dot(&terms.coupling, &step)) / terms.curvature;
            *offset += own.clamp(-LONGEST_STEP, LONGEST_STEP);
            self.last_step = self.last_step.max(own.abs());
            known += 1.0 - 1.0 / (terms.curvature * self.query_variance);
            squares += offset.powi(2);
        }
        self.query_variance = squares / known;
        precision
    }

    fn add_labels(
        &self,
        query: usize,
        gradient: &mut [f64],
        curvature: &mut Matrix,
    ) -> OffsetTerms {
        let (offset, prior_precision) = (self.offsets[query], self.query_variance.recip());
        let mut terms = OffsetTerms {
            gradient: -offset * prior_precision,
            curvature: prior_precision,
            coupling: [0.0; FEATURES],
        };
        for (features, share) in &self.examples[query] {
            let expected = logistic(dot(features, &self.coefficients) + offset);
            let residual = (share - expected) / self.dispersion;
            let weight = expected * (1.0 - expected) / self.dispersion;
            add_scaled(gradient, residual, features);
            add_outer_product(curvature, weight, features);
            terms.gradient += residual;
            terms.curvature += weight;
            add_scaled(&mut terms.coupling, weight, features);
        }
        terms
    }
}

/// Returns the prior mean and deviation of a feature's coefficient.
fn prior(feature: usize) -> (f64, f64) {
    match PRIOR_MEANS.get(feature) {
        Some(mean) => (*mean, PRIOR_DEVIATIONS[feature]),
        None => (0.0, COMPONENT_DEVIATION * COMPONENT_DECAY.powi((feature - PROMINENCE) as i32)),
    }
}

/// The hint already holds what a rank says, so the other features only correct it.
fn prior_with_hints(feature: usize) -> (f64, f64) {
    if feature == HINT { HINT_PRIOR } else { (0.0, prior(feature).1) }
}

/// Adds `factor × v vᵀ` to a matrix's lower half.
fn add_outer_product(matrix: &mut Matrix, factor: f64, vector: &[f64; FEATURES]) {
    for row in 0..FEATURES {
        add_scaled(&mut matrix[row][..=row], factor * vector[row], &vector[..=row]);
    }
}
