//! How alike one query scores under two settings: a covariance over a learned map of the settings.
//!
//! The map stretches each numeric axis piece by piece and then mixes the axes, so it can find that
//! only the ratio of two boosts matters, or that the step from 0 to 0.5 outweighs all the others.

use std::ops::Range;

use crate::matrix::{Matrix, add_scaled, dot};
use crate::space::{Dimension, Space};

/// The variance of a query's own mean. Large, so that only differences between its scores count.
pub(crate) const OWN_MEAN: f64 = 100.0;
const MOST_PIECES: usize = 10;
const LEAST_NOISE: f64 = 1e-3;
const NOISE: usize = 0;
const SMOOTHNESS: usize = 1;
const SCALE: usize = 2;

/// A setting on the map.
pub(crate) struct Place {
    pub setting: u64,
    /// Along each numeric axis, before the axes are mixed.
    stretched: Vec<f64>,
    mixed: Vec<f64>,
    /// For each other axis, the value's parameter and its squared distance from the axis's centre.
    categories: Vec<(usize, f64)>,
}

impl Place {
    pub fn distance(&self, other: &Self) -> f64 {
        let numeric: f64 =
            self.mixed.iter().zip(&other.mixed).map(|(a, b)| (a - b) * (a - b)).sum();
        let pairs = self.categories.iter().zip(&other.categories);
        let categorical: f64 = pairs.filter(|(a, b)| a.0 != b.0).map(|(a, b)| a.1 + b.1).sum();
        (numeric + categorical).sqrt()
    }
}

/// Where an axis's parameters lie: the log of its length, then one for each piece or category.
struct Layout<'a> {
    dimension: &'a Dimension,
    length: usize,
    /// The levels that each piece spans; none for categories.
    pieces: Vec<Range<usize>>,
}

impl Layout<'_> {
    /// Each piece's parameter, with the share of the axis that it covers up to this setting.
    fn covered(&self, setting: u64) -> impl Iterator<Item = (usize, f64)> {
        let (level, steps) = (self.dimension.level(setting), self.dimension.levels - 1);
        (self.length + 1..).zip(&self.pieces).map(move |(parameter, piece)| {
            (parameter, (level.clamp(piece.start, piece.end) - piece.start) as f64 / steps as f64)
        })
    }
}

/// Shorter at the low end, where a step of a boost changes most.
fn pieces(levels: usize) -> Vec<Range<usize>> {
    let count = (levels - 1).min(MOST_PIECES);
    let end = |piece: usize| piece + (levels - 1 - count) * piece * piece / (count * count);
    (0..count).map(|piece| end(piece)..end(piece + 1)).collect()
}

pub(crate) struct Likeness<'a> {
    numeric: Vec<Layout<'a>>,
    categorical: Vec<Layout<'a>>,
    /// Where the parameters that mix the numeric axes start.
    mixing_start: usize,
    /// All are 0 before anything is learned.
    parameters: Vec<f64>,
    exponentials: Vec<f64>,
    mixing: Matrix,
}

impl<'a> Likeness<'a> {
    pub fn new(space: &'a Space) -> Self {
        let (mut numeric, mut categorical, mut length) = (Vec::new(), Vec::new(), SCALE + 1);
        for dimension in &space.dimensions {
            if dimension.is_ordered {
                let layout = Layout { dimension, length, pieces: pieces(dimension.levels) };
                length += 1 + layout.pieces.len();
                numeric.push(layout);
            } else {
                categorical.push(Layout { dimension, length, pieces: Vec::new() });
                length += 1 + dimension.levels;
            }
        }
        let parameters = vec![0.0; length + numeric.len() * numeric.len()];
        let (exponentials, mixing) = (Vec::new(), Matrix::zeros(0, 0));
        let mut likeness =
            Self { numeric, categorical, mixing_start: length, parameters, exponentials, mixing };
        likeness.adjust(|_, _| 0.0);
        likeness
    }

    pub fn parameters(&self) -> &[f64] {
        &self.parameters
    }

    /// How far a parameter is expected to lie from 0.
    pub fn prior_deviation(&self, parameter: usize) -> f64 {
        let mut axes = self.numeric.iter().chain(&self.categorical);
        if parameter <= SCALE || axes.any(|axis| axis.length == parameter) {
            2.0
        } else if parameter < self.mixing_start {
            0.5
        } else {
            0.4
        }
    }

    /// Sets each parameter from its index and its value.
    pub fn adjust(&mut self, mut new: impl FnMut(usize, f64) -> f64) {
        self.parameters.iter_mut().enumerate().for_each(|(at, value)| *value = new(at, *value));
        self.exponentials = self.parameters.iter().copied().map(libm::exp).collect();
        let (count, mixing) = (self.numeric.len(), &self.parameters[self.mixing_start..]);
        self.mixing = Matrix::from_fn(count, count, |row, column| {
            if row == column { 1.0 } else { mixing[row * count + column] }
        });
    }

    fn length(&self, axis: &Layout) -> f64 {
        let axes = (self.numeric.len() + self.categorical.len()) as f64;
        2.0 * self.exponentials[SCALE] * self.exponentials[axis.length] / axes.sqrt()
    }

    /// The variance that no other setting shares.
    fn noise(&self) -> f64 {
        LEAST_NOISE + 0.03 * self.exponentials[NOISE] * self.exponentials[NOISE]
    }

    /// From 0, for scores that move in steps, to 1, for smooth ones.
    fn smoothness(&self) -> f64 {
        self.exponentials[SMOOTHNESS] / (1.0 + self.exponentials[SMOOTHNESS])
    }

    pub fn place(&self, setting: u64) -> Place {
        let stretch = |axis: &Layout| {
            let pieces =
                axis.covered(setting).map(|(piece, share)| share * self.exponentials[piece]);
            self.length(axis) * pieces.sum::<f64>()
        };
        let category = |axis: &Layout| {
            let parameter = axis.length + 1 + axis.dimension.level(setting);
            let radius = 0.4 * self.length(axis) * self.exponentials[parameter];
            (parameter, radius * radius)
        };
        let stretched: Vec<_> = self.numeric.iter().map(stretch).collect();
        let categories = self.categorical.iter().map(category).collect();
        Place { setting, mixed: self.mixing.times(&stretched), stretched, categories }
    }

    pub fn between(&self, a: &Place, b: &Place) -> f64 {
        self.but_for_noise(a, b) + if a.setting == b.setting { self.noise() } else { 0.0 }
    }

    /// A blend of the Matérn covariances of order 1/2 and 3/2.
    pub fn but_for_noise(&self, a: &Place, b: &Place) -> f64 {
        let distance = a.distance(b);
        OWN_MEAN + (1.0 + self.smoothness() * distance) * libm::exp(-distance)
    }

    /// Adds the gradient of `Σ factor(i, j) * covariance[i][j]` by the parameters, over all `i` and `j`.
    pub fn add_gradient(
        &self,
        gradient: &mut [f64],
        places: &[Place],
        covariance: &Matrix,
        factor: impl Fn(usize, usize) -> f64,
    ) {
        let (smoothness, count) = (self.smoothness(), self.numeric.len());
        let mut by_mixed = Matrix::zeros(places.len(), count);
        for (i, a) in places.iter().enumerate() {
            gradient[NOISE] += factor(i, i) * 2.0 * (self.noise() - LEAST_NOISE);
            for (j, b) in places[..i].iter().enumerate() {
                let distance = a.distance(b).max(1e-9);
                let decay = (covariance[i][j] - OWN_MEAN) / (1.0 + smoothness * distance);
                let both = 2.0 * factor(i, j) * decay;
                gradient[SMOOTHNESS] += both * distance * smoothness * (1.0 - smoothness);
                let pull = both * (smoothness - 1.0 - smoothness * distance) / distance;
                gradient[SCALE] += pull * distance * distance;
                for (axis, (a, b)) in a.mixed.iter().zip(&b.mixed).enumerate() {
                    by_mixed[i][axis] += pull * (a - b);
                    by_mixed[j][axis] -= pull * (a - b);
                }
                let categories = a.categories.iter().zip(&b.categories).zip(&self.categorical);
                for ((a, b), axis) in categories.filter(|((a, b), _)| a.0 != b.0) {
                    gradient[axis.length] += pull * (a.1 + b.1);
                    gradient[a.0] += pull * a.1;
                    gradient[b.0] += pull * b.1;
                }
            }
        }
        let unmixing = self.mixing.transposed();
        for (i, place) in places.iter().enumerate() {
            for (row, axis) in self.numeric.iter().enumerate() {
                let of_row = &mut gradient[self.mixing_start + row * count..][..count];
                add_scaled(of_row, by_mixed[i][row], &place.stretched);
                of_row[row] = 0.0;
                let by_stretched = dot(&unmixing[row], &by_mixed[i]);
                gradient[axis.length] += by_stretched * place.stretched[row];
                let by_piece = by_stretched * self.length(axis);
                for (piece, share) in axis.covered(place.setting) {
                    gradient[piece] += by_piece * share * self.exponentials[piece];
                }
            }
        }
    }
}
