//! The *kernel*: the prior covariance of one query's scores under two settings.
//!
//! It falls with the distance between the settings' *embeddings*. An embedding warps each numeric
//! axis piece by piece and then mixes the axes, so the kernel can learn that only the ratio of two
//! boosts matters, or that the step from 0 to 0.5 outweighs all the others. An axis's *length scale*
//! is how far one must move along it for the score to change. We keep its inverse.

use std::ops::Range;

use crate::matrix::{Matrix, add_scaled, dot};
use crate::space::{Dimension, Space};

/// The prior variance of a query's mean. It is large, so that only differences between scores count.
const QUERY_MEAN_VARIANCE: f64 = 100.0;
const MAX_WARP_PIECES: usize = 10;
const MIN_NOISE_VARIANCE: f64 = 1e-3;

// The indexes of the hyperparameters that belong to no axis. The axes' follow, and then the mixing matrix.
const NOISE: usize = 0;
const SMOOTHNESS: usize = 1;
const SHARED_SCALE: usize = 2;

/// A setting's coordinates in the space where the kernel measures distance.
pub(crate) struct Embedding {
    pub setting: u64,
    /// The position along each numeric axis, before the axes are mixed.
    warped: Vec<f64>,
    mixed: Vec<f64>,
    categories: Vec<CategoryEmbedding>,
}

/// A categorical value. Each lies in a direction of its own from its axis's centre.
struct CategoryEmbedding {
    /// The index of the hyperparameter that sets its radius. It also identifies the value.
    hyperparameter: usize,
    squared_radius: f64,
}

impl Embedding {
    /// Computes the Euclidean distance to another setting.
    pub fn distance(&self, other: &Self) -> f64 {
        let numeric: f64 =
            self.mixed.iter().zip(&other.mixed).map(|(a, b)| (a - b) * (a - b)).sum();
        let mut categorical = 0.0;
        for (a, b) in self.categories.iter().zip(&other.categories) {
            if a.hyperparameter != b.hyperparameter {
                categorical += a.squared_radius + b.squared_radius;
            }
        }
        (numeric + categorical).sqrt()
    }
}

/// Says where one axis's hyperparameters lie.
struct AxisLayout<'a> {
    dimension: &'a Dimension,
    /// The index of the log of its inverse length scale. One for each piece or category follows.
    scale_index: usize,
    /// The levels that each piece of the warp spans. A categorical axis has no pieces.
    pieces: Vec<Range<usize>>,
}

impl AxisLayout<'_> {
    /// Lists each piece's hyperparameter, with the share of the axis that it covers below `setting`.
    fn piece_shares(&self, setting: u64) -> impl Iterator<Item = (usize, f64)> {
        let level = self.dimension.level(setting);
        let steps = self.dimension.levels - 1;
        (self.scale_index + 1..).zip(&self.pieces).map(move |(hyperparameter, piece)| {
            let covered = level.clamp(piece.start, piece.end) - piece.start;
            (hyperparameter, covered as f64 / steps as f64)
        })
    }
}

/// Cuts a numeric axis into pieces. They are shorter at the low end, where a boost's steps matter most.
fn warp_pieces(levels: usize) -> Vec<Range<usize>> {
    let count = (levels - 1).min(MAX_WARP_PIECES);
    let start = |piece: usize| piece + (levels - 1 - count) * piece * piece / (count * count);
    (0..count).map(|piece| start(piece)..start(piece + 1)).collect()
}

/// What a kernel is for, which says how smooth its functions may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A metric, which moves in steps. This blends the Matérn kernels of order 1/2, whose functions
    /// are jagged, and 3/2, whose functions have a slope everywhere.
    Metric,
    /// A document's score. This blends the orders 3/2 and 5/2, whose slopes are smooth too.
    Document,
}

/// A covariance function over settings, with the *hyperparameters* that shape it.
pub(crate) struct Kernel<'a> {
    shape: Shape,
    numeric: Vec<AxisLayout<'a>>,
    categorical: Vec<AxisLayout<'a>>,
    /// The index of the first hyperparameter of the mixing matrix.
    mixing_start: usize,
    hyperparameters: Vec<f64>,
    /// The exponential of each hyperparameter, since most are logarithms.
    exponentials: Vec<f64>,
    mixing: Matrix,
}

impl<'a> Kernel<'a> {
    /// Creates a kernel with every hyperparameter at its prior mean of 0.
    pub fn new(space: &'a Space, shape: Shape) -> Self {
        let mut numeric = Vec::new();
        let mut categorical = Vec::new();
        let mut next_index = SHARED_SCALE + 1;
        for dimension in &space.dimensions {
            let scale_index = next_index;
            if dimension.is_ordered {
                let pieces = warp_pieces(dimension.levels);
                next_index += 1 + pieces.len();
                numeric.push(AxisLayout { dimension, scale_index, pieces });
            } else {
                next_index += 1 + dimension.levels;
                categorical.push(AxisLayout { dimension, scale_index, pieces: Vec::new() });
            }
        }
        let count = next_index + numeric.len() * numeric.len();
        let mut kernel = Self {
            shape,
            numeric,
            categorical,
            mixing_start: next_index,
            hyperparameters: Vec::new(),
            exponentials: Vec::new(),
            mixing: Matrix::zeros(0, 0),
        };
        kernel.set_hyperparameters(vec![0.0; count]);
        kernel
    }

    pub fn hyperparameters(&self) -> &[f64] {
        &self.hyperparameters
    }

    /// Replaces all hyperparameters. Embeddings that were made before are then out of date.
    pub fn set_hyperparameters(&mut self, values: Vec<f64>) {
        self.exponentials = values.iter().copied().map(libm::exp).collect();
        let size = self.numeric.len();
        let mixing = &values[self.mixing_start..];
        self.mixing = Matrix::from_fn(size, size, |row, column| {
            if row == column { 1.0 } else { mixing[row * size + column] }
        });
        self.hyperparameters = values;
    }

    /// Returns the standard deviation of a hyperparameter's normal prior.
    pub fn prior_deviation(&self, index: usize) -> f64 {
        let mut axes = self.numeric.iter().chain(&self.categorical);
        if index <= SHARED_SCALE || axes.any(|axis| axis.scale_index == index) {
            2.0
        } else if index < self.mixing_start {
            0.5
        } else {
            0.4
        }
    }

    fn inverse_length_scale(&self, axis: &AxisLayout) -> f64 {
        let axes = (self.numeric.len() + self.categorical.len()) as f64;
        2.0 * self.exponentials[SHARED_SCALE] * self.exponentials[axis.scale_index] / axes.sqrt()
    }

    /// Returns the variance that a setting shares with no other.
    fn noise_variance(&self) -> f64 {
        self.least_noise_variance() + 0.03 * self.exponentials[NOISE] * self.exponentials[NOISE]
    }

    fn least_noise_variance(&self) -> f64 {
        if self.shape == Shape::Metric { MIN_NOISE_VARIANCE } else { MIN_NOISE_VARIANCE / 30.0 }
    }

    /// Returns a number from 0, for scores that move in steps, to 1, for smooth ones.
    fn smoothness(&self) -> f64 {
        self.exponentials[SMOOTHNESS] / (1.0 + self.exponentials[SMOOTHNESS])
    }

    /// Computes a setting's coordinates under the current hyperparameters.
    pub fn embed(&self, setting: u64) -> Embedding {
        let warped: Vec<_> = self.numeric.iter().map(|axis| self.warp(axis, setting)).collect();
        let categories =
            self.categorical.iter().map(|axis| self.embed_category(axis, setting)).collect();
        Embedding { setting, mixed: self.mixing.times(&warped), warped, categories }
    }

    fn warp(&self, axis: &AxisLayout, setting: u64) -> f64 {
        let lengths =
            axis.piece_shares(setting).map(|(piece, share)| share * self.exponentials[piece]);
        self.inverse_length_scale(axis) * lengths.sum::<f64>()
    }

    fn embed_category(&self, axis: &AxisLayout, setting: u64) -> CategoryEmbedding {
        let hyperparameter = axis.scale_index + 1 + axis.dimension.level(setting);
        let radius = 0.4 * self.inverse_length_scale(axis) * self.exponentials[hyperparameter];
        CategoryEmbedding { hyperparameter, squared_radius: radius * radius }
    }

    /// Computes the covariance of a query's scores under two settings.
    pub fn covariance(&self, a: &Embedding, b: &Embedding) -> f64 {
        let noise = if a.setting == b.setting { self.noise_variance() } else { 0.0 };
        self.noiseless_covariance(a, b) + noise
    }

    /// Computes the covariance without noise.
    pub fn noiseless_covariance(&self, a: &Embedding, b: &Embedding) -> f64 {
        let distance = a.distance(b);
        QUERY_MEAN_VARIANCE + self.polynomial(distance) * libm::exp(-distance)
    }

    fn polynomial(&self, distance: f64) -> f64 {
        match self.shape {
            Shape::Metric => 1.0 + self.smoothness() * distance,
            Shape::Document => 1.0 + distance + self.smoothness() * distance * distance / 3.0,
        }
    }

    /// Adds the gradient of `Σ factor(i, j) * covariance[i][j]`, summed over all `i` and `j`, with
    /// respect to the hyperparameters. `covariance` must be that of `points`.
    pub fn add_gradient(
        &self,
        gradient: &mut [f64],
        points: &[Embedding],
        covariance: &Matrix,
        factor: impl Fn(usize, usize) -> f64,
    ) {
        let smoothness = self.smoothness();
        let mut mixed_gradient = Matrix::zeros(points.len(), self.numeric.len());
        for (i, a) in points.iter().enumerate() {
            gradient[NOISE] +=
                factor(i, i) * 2.0 * (self.noise_variance() - self.least_noise_variance());
            for (j, b) in points[..i].iter().enumerate() {
                let distance = a.distance(b).max(1e-9);
                let decay = (covariance[i][j] - QUERY_MEAN_VARIANCE) / self.polynomial(distance);
                // The pair counts twice, since the matrix is symmetric.
                let weighted_decay = 2.0 * factor(i, j) * decay;
                // The second is the derivative with respect to half the squared distance.
                let (by_smoothness, slope) = match self.shape {
                    Shape::Metric => (
                        weighted_decay * distance,
                        weighted_decay * (smoothness - 1.0 - smoothness * distance) / distance,
                    ),
                    Shape::Document => (
                        weighted_decay * distance * distance / 3.0,
                        weighted_decay * (smoothness * (2.0 - distance) / 3.0 - 1.0),
                    ),
                };
                gradient[SMOOTHNESS] += by_smoothness * smoothness * (1.0 - smoothness);
                gradient[SHARED_SCALE] += slope * distance * distance;
                for (axis, (a, b)) in a.mixed.iter().zip(&b.mixed).enumerate() {
                    mixed_gradient[i][axis] += slope * (a - b);
                    mixed_gradient[j][axis] -= slope * (a - b);
                }
                self.add_categorical_gradient(gradient, a, b, slope);
            }
        }
        self.add_numeric_gradient(gradient, points, &mixed_gradient);
    }

    /// Adds the part of the gradient that comes from the categories in which two settings differ.
    fn add_categorical_gradient(
        &self,
        gradient: &mut [f64],
        a: &Embedding,
        b: &Embedding,
        slope: f64,
    ) {
        for (at, axis) in self.categorical.iter().enumerate() {
            let (a, b) = (&a.categories[at], &b.categories[at]);
            if a.hyperparameter != b.hyperparameter {
                gradient[axis.scale_index] += slope * (a.squared_radius + b.squared_radius);
                gradient[a.hyperparameter] += slope * a.squared_radius;
                gradient[b.hyperparameter] += slope * b.squared_radius;
            }
        }
    }

    /// Carries the gradient of each point's mixed coordinates back through the mixing and the warp.
    fn add_numeric_gradient(
        &self,
        gradient: &mut [f64],
        points: &[Embedding],
        mixed_gradient: &Matrix,
    ) {
        let size = self.numeric.len();
        let mixing_columns = self.mixing.transposed();
        for (i, point) in points.iter().enumerate() {
            for (row, axis) in self.numeric.iter().enumerate() {
                let row_gradient = &mut gradient[self.mixing_start + row * size..][..size];
                add_scaled(row_gradient, mixed_gradient[i][row], &point.warped);
                // The diagonal of the mixing matrix is fixed at 1.
                row_gradient[row] = 0.0;
                let warped_gradient = dot(&mixing_columns[row], &mixed_gradient[i]);
                gradient[axis.scale_index] += warped_gradient * point.warped[row];
                let piece_gradient = warped_gradient * self.inverse_length_scale(axis);
                for (piece, share) in axis.piece_shares(point.setting) {
                    gradient[piece] += piece_gradient * share * self.exponentials[piece];
                }
            }
        }
    }
}
