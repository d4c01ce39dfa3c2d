//! The *mean function*: the effect of a setting that all queries share.
//!
//! It is a linear model of two kinds of features. *Radial basis functions* peak at some observed
//! settings and fall off with distance. *Main effects* follow one axis each: cosines along a numeric
//! axis, and an indicator for each category.

use std::f64::consts::PI;

use crate::kernel::{Embedding, Kernel};
use crate::matrix::{Cholesky, Matrix, dot};
use crate::space::Space;

const MAX_COSINES: usize = 4;
/// Further categories of an axis share a feature with an earlier one.
const MAX_INDICATORS: usize = 24;
/// The prior variances to try for the coefficients of each kind of feature.
const RADIAL_VARIANCES: [f64; 4] = [0.04, 0.2, 1.0, 5.0];
const MAIN_EFFECT_VARIANCES: [f64; 3] = [0.0003, 0.01, 0.3];

/// The features of the mean function. Its coefficients are in a [`CoefficientPosterior`].
pub(crate) struct MeanFunction<'a> {
    space: &'a Space,
    centres: Vec<Embedding>,
    /// One over the width of the radial basis functions.
    inverse_width: f64,
}

/// The normal posterior of the mean function's coefficients.
pub(crate) struct CoefficientPosterior {
    pub mean: Vec<f64>,
    /// The inverse of the covariance.
    pub precision: Cholesky,
    /// Twice the log of the marginal likelihood, up to a constant.
    pub evidence: f64,
}

impl<'a> MeanFunction<'a> {
    /// Puts a radial basis function at each of `centres`, with a width to suit their mean distance.
    pub fn new(space: &'a Space, kernel: &Kernel, centres: &[u64]) -> Self {
        let centres: Vec<_> = centres.iter().map(|setting| kernel.embed(*setting)).collect();
        let mut total_distance = 0.0;
        for a in &centres {
            for b in &centres {
                total_distance += a.distance(b);
            }
        }
        let mean_distance = total_distance / (centres.len() * centres.len()) as f64;
        Self { space, centres, inverse_width: 1.5 / mean_distance.max(1e-9) }
    }

    fn radial_basis(&self, centre: &Embedding, point: &Embedding) -> f64 {
        let distance = self.inverse_width * centre.distance(point);
        (1.0 + distance) * libm::exp(-distance)
    }

    /// Computes a setting's features: the radial basis functions, and then the main effects.
    pub fn features(&self, point: &Embedding) -> Vec<f64> {
        let mut features: Vec<_> =
            self.centres.iter().map(|centre| self.radial_basis(centre, point)).collect();
        for axis in &self.space.dimensions {
            let level = axis.level(point.setting);
            if axis.is_ordered {
                let angle = PI * level as f64 / (axis.levels - 1) as f64;
                for frequency in 1..axis.levels.min(MAX_COSINES + 1) {
                    let frequency = frequency as f64;
                    features.push(libm::cos(frequency * angle) / (frequency * frequency.sqrt()));
                }
            } else {
                for category in 0..axis.levels.min(MAX_INDICATORS) {
                    features.push(f64::from(category == level % MAX_INDICATORS));
                }
            }
        }
        features
    }

    /// Computes the coefficients' posterior, under the prior that explains the scores best.
    ///
    /// For features `F` and scores `y` of covariance `K`, `data_precision` is `Fᵀ K⁻¹ F` and
    /// `information` is `Fᵀ K⁻¹ y`.
    pub fn fit(&self, data_precision: &Matrix, information: &[f64]) -> CoefficientPosterior {
        let gram = Matrix::lower_from_fn(self.centres.len(), |i, j| {
            let jitter = if i == j { 1e-6 } else { 0.0 };
            self.radial_basis(&self.centres[i], &self.centres[j]) + jitter
        });
        let mut fits = Vec::new();
        for radial in RADIAL_VARIANCES {
            for main_effect in MAIN_EFFECT_VARIANCES {
                fits.push(fit_with_prior(data_precision, information, &gram, radial, main_effect));
            }
        }
        let best = fits.into_iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence));
        best.expect("there are variances to try")
    }
}

/// Computes the posterior under one prior. `gram` holds each radial basis function at each centre.
fn fit_with_prior(
    data_precision: &Matrix,
    information: &[f64],
    gram: &Matrix,
    radial_variance: f64,
    main_effect_variance: f64,
) -> CoefficientPosterior {
    let radial_count = gram.rows;
    let main_effect_count = information.len() - radial_count;
    let precision = Cholesky::new(Matrix::lower_from_fn(data_precision.rows, |i, j| {
        let prior_precision = if i < radial_count {
            gram[i][j] / radial_variance
        } else {
            f64::from(i == j) / main_effect_variance
        };
        data_precision[i][j] + prior_precision
    }));
    let whitened = precision.whiten(information.to_vec());
    let evidence = dot(&whitened, &whitened)
        - precision.log_determinant()
        - radial_count as f64 * libm::log(radial_variance)
        - main_effect_count as f64 * libm::log(main_effect_variance);
    let mean = precision.solve_transposed(whitened);
    CoefficientPosterior { mean, precision, evidence }
}
