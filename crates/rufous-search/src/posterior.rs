//! The *posterior*: what the model believes about the objective once it has seen the scores.
//!
//! Below, `K` is the prior covariance of some scores of one query, `y` holds their deviations from
//! their mean, and `F` holds their settings' features.

use crate::design::{Design, TestPoint};
use crate::matrix::{Cholesky, Matrix, add_rows, add_scaled, dot};
use crate::mean_function::CoefficientPosterior;
use crate::observation::{CentredScores, Observation};
use crate::rng::Rng;

/// A query's scores are cut into independent blocks of this size, since the cost grows with the
/// cube. Its own process uses the first block. All blocks inform the mean function.
pub(crate) const MAX_BLOCK_SIZE: usize = 80;
/// A query starts as if it had varied like the others this many times, so that a few equal scores
/// do not rule it out.
const PRIOR_DEGREES_OF_FREEDOM: f64 = 2.0;

/// Scores of one query whose covariance is modelled jointly.
struct ScoreBlock {
    /// Each score's setting, as an index into [`Design::observed`].
    settings: Vec<usize>,
    covariance: Cholesky,
    scores: CentredScores,
}

/// `K⁻¹ y` and `K⁻¹ F` of some blocks, summed by observed setting.
struct SolvedSums {
    scores: Vec<f64>,
    features: Matrix,
}

/// The posterior of one query's own Gaussian process.
pub(crate) struct QueryPosterior {
    first_block: ScoreBlock,
    scale: f64,
    /// How far this query moves the objective: its scale times its share of the weight.
    pub weighted_scale: f64,
}

/// The posterior of the objective, the weighted mean score.
pub(crate) struct Posterior {
    pub queries: Vec<QueryPosterior>,
    pub coefficients: CoefficientPosterior,
    /// The weighted mean of the observed queries' mean scores.
    intercept: f64,
    /// The sums over each query's first block, weighted by the query's part in the objective.
    first_blocks: SolvedSums,
    /// The sum of the queries' weighted scales.
    total_scale: f64,
}

/// Predicts the objective under one choice of the mean function's coefficients.
pub(crate) struct Predictor {
    intercept: f64,
    /// What each observed setting adds to a prediction, for each unit of covariance with it.
    kernel_weights: Vec<f64>,
    coefficients: Vec<f64>,
    total_scale: f64,
}

impl ScoreBlock {
    fn new(design: &Design, scores: &[Observation]) -> Self {
        let settings: Vec<_> = scores.iter().map(|seen| design.index_of(seen)).collect();
        let covariance = Matrix::lower_from_fn(settings.len(), |i, j| {
            design.kernel.covariance(&design.observed[settings[i]], &design.observed[settings[j]])
        });
        Self { settings, covariance: Cholesky::new(covariance), scores: CentredScores::new(scores) }
    }

    /// Cuts one query's scores into blocks.
    fn split(design: &Design, scores: &[Observation]) -> Vec<Self> {
        scores.chunks(MAX_BLOCK_SIZE).map(|chunk| Self::new(design, chunk)).collect()
    }

    /// Computes one row of `K⁻¹ F` from that row of `K⁻¹`.
    fn solve_features(&self, design: &Design, inverse_row: &[f64]) -> Vec<f64> {
        let mut solved = vec![0.0; design.features.columns];
        add_rows(&mut solved, inverse_row, |at| &design.features[self.settings[at]]);
        solved
    }
}

impl SolvedSums {
    fn zeros(design: &Design) -> Self {
        let Matrix { rows, columns, .. } = design.features;
        Self { scores: vec![0.0; rows], features: Matrix::zeros(rows, columns) }
    }

    fn add(&mut self, setting: usize, score: f64, feature_factor: f64, features: &[f64]) {
        self.scores[setting] += score;
        add_scaled(&mut self.features[setting], feature_factor, features);
    }
}

impl QueryPosterior {
    /// Predicts the score under one of the query's observed settings from its other scores, and
    /// returns by how much the true one is higher. `trend` is the mean function at each observed setting.
    pub fn surprise(&self, observed: usize, trend: &[f64]) -> Option<f64> {
        let ScoreBlock { settings, covariance, scores } = &self.first_block;
        let place = settings.iter().position(|setting| *setting == observed)?;
        let unexplained = settings
            .iter()
            .zip(&scores.deviations)
            .map(|(at, score)| score - self.scale * trend[*at]);
        let unit =
            covariance.whiten((0..settings.len()).map(|at| f64::from(at == place)).collect());
        Some(dot(&unit, &covariance.whiten(unexplained.collect())) / dot(&unit, &unit))
    }

    /// Computes the `E` for which this query's posterior covariance is `prior - EᵀE`.
    ///
    /// `cross_covariance` has a row for each observed setting, and `columns` picks the settings wanted.
    pub fn explained_factor(&self, cross_covariance: &Matrix, columns: &[usize]) -> Matrix {
        let rows = &self.first_block.settings;
        let selected = Matrix::from_fn(rows.len(), columns.len(), |i, j| {
            cross_covariance[rows[i]][columns[j]]
        });
        self.first_block.covariance.whiten_columns(selected)
    }
}

impl Posterior {
    /// Conditions the model on each query's scores. Their order decides which are in the first block.
    pub fn new(design: &Design, weights: &[f64], by_query: &[Vec<Observation>]) -> Self {
        let blocks_by_query: Vec<_> =
            by_query.iter().map(|scores| ScoreBlock::split(design, scores)).collect();
        let scales = query_scales(&blocks_by_query);
        let total_weight: f64 = weights.iter().sum();

        let mut all_blocks = SolvedSums::zeros(design);
        let mut first_blocks = SolvedSums::zeros(design);
        let mut observed_share = 0.0;
        let mut weighted_means = 0.0;
        let mut queries = Vec::new();
        for (query, blocks) in blocks_by_query.into_iter().enumerate() {
            let scale = scales[query];
            let share = weights[query] / total_weight;
            let weighted_scale = share * scale;
            for (position, block) in blocks.iter().enumerate() {
                let inverse = block.covariance.inverse();
                for (row, &setting) in block.settings.iter().enumerate() {
                    let score = dot(&inverse[row], &block.scores.deviations);
                    let features = block.solve_features(design, &inverse[row]);
                    all_blocks.add(setting, score / scale, 1.0, &features);
                    if position == 0 {
                        first_blocks.add(setting, share * score, weighted_scale, &features);
                    }
                }
            }
            if let Some(block) = blocks.first() {
                observed_share += share;
                weighted_means += share * block.scores.mean;
            }
            let first_block =
                blocks.into_iter().next().unwrap_or_else(|| ScoreBlock::new(design, &[]));
            queries.push(QueryPosterior { first_block, scale, weighted_scale });
        }

        Self {
            coefficients: fit_coefficients(design, &all_blocks),
            intercept: weighted_means / observed_share,
            first_blocks,
            total_scale: queries.iter().map(|query| query.weighted_scale).sum(),
            queries,
        }
    }

    /// Returns the posterior mean, which is the best guess at the objective.
    pub fn mean(&self) -> Predictor {
        self.predictor(self.coefficients.mean.clone())
    }

    /// Samples the coefficients from their posterior, with its standard deviation multiplied by
    /// `inflation`, and returns the objective that they imply.
    pub fn sample(&self, inflation: f64, rng: &mut Rng) -> Predictor {
        let mut coefficients = self.coefficients.mean.clone();
        let errors = self.coefficients.precision.solve_transposed(rng.normals(coefficients.len()));
        add_scaled(&mut coefficients, inflation, &errors);
        self.predictor(coefficients)
    }

    fn predictor(&self, coefficients: Vec<f64>) -> Predictor {
        // The queries' own processes fit only what the mean function leaves unexplained.
        let mut kernel_weights = self.first_blocks.scores.clone();
        add_scaled(&mut kernel_weights, -1.0, &self.first_blocks.features.times(&coefficients));
        let Self { intercept, total_scale, .. } = *self;
        Predictor { intercept, kernel_weights, coefficients, total_scale }
    }

    /// Computes how the prediction at `point` moves with independent standard normal errors in the
    /// coefficients. The dot product of two such vectors is the covariance that the errors cause.
    pub fn coefficient_sensitivity(&self, point: &TestPoint) -> Vec<f64> {
        let mut slopes = self.first_blocks.features.transposed_times(&point.cross_covariance);
        add_scaled(&mut slopes, -self.total_scale, &point.features);
        self.coefficients.precision.whiten(slopes)
    }
}

impl Predictor {
    /// Predicts the weighted mean score at `point`.
    pub fn predict(&self, point: &TestPoint) -> f64 {
        self.intercept
            + dot(&self.kernel_weights, &point.cross_covariance)
            + self.total_scale * dot(&self.coefficients, &point.features)
    }
}

/// Fits the mean function to all queries' scores, by Bayesian linear regression.
fn fit_coefficients(design: &Design, solved: &SolvedSums) -> CoefficientPosterior {
    let features = &design.features;
    let mut precision = Matrix::zeros(features.columns, features.columns);
    precision.add_lower_product(1.0, features, &solved.features);
    design.mean_function.fit(&precision, &features.transposed_times(&solved.scores))
}

/// How much some scores vary. The ratio of the two fields estimates their variance.
#[derive(Default)]
struct Variation {
    sum_of_squares: f64,
    degrees_of_freedom: f64,
}

impl Variation {
    fn of(blocks: &[ScoreBlock]) -> Self {
        let mut variation = Self::default();
        for block in blocks {
            let whitened = block.covariance.whiten(block.scores.deviations.clone());
            variation.sum_of_squares += dot(&whitened, &whitened);
            variation.degrees_of_freedom += whitened.len() as f64 - 1.0;
        }
        variation
    }

    /// Estimates the standard deviation, shrunk towards that of `prior_variance`.
    fn shrunk_deviation(&self, prior_variance: f64) -> f64 {
        let squares = self.sum_of_squares + PRIOR_DEGREES_OF_FREEDOM * prior_variance;
        (squares / (self.degrees_of_freedom + PRIOR_DEGREES_OF_FREEDOM)).sqrt()
    }
}

/// Estimates each query's *scale*, the standard deviation of its scores, shrunk towards the pooled one.
fn query_scales(blocks_by_query: &[Vec<ScoreBlock>]) -> Vec<f64> {
    let variations: Vec<_> = blocks_by_query.iter().map(|blocks| Variation::of(blocks)).collect();
    let squares: f64 = variations.iter().map(|query| query.sum_of_squares).sum();
    let freedom: f64 = variations.iter().map(|query| query.degrees_of_freedom).sum();
    let pooled_variance = if squares > 0.0 { squares / freedom } else { 1.0 };
    variations.iter().map(|query| query.shrunk_deviation(pooled_variance)).collect()
}
