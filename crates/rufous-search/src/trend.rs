//! What all queries share: a sum of bumps around some tried settings, and a curve for each axis.

use crate::likeness::{Likeness, Place};
use crate::matrix::{Cholesky, Matrix, dot};
use crate::space::Space;

const WAVES: usize = 4;
/// Further categories of an axis share a term with an earlier one.
const MOST_CATEGORIES: usize = 24;

pub(crate) struct Trend<'a> {
    space: &'a Space,
    centres: Vec<Place>,
    /// Turns a distance on the map into one in the bumps' widths.
    narrowness: f64,
}

/// What the scores say about the weights of a trend's terms.
pub(crate) struct Weights {
    pub mean: Vec<f64>,
    pub precision: Cholesky,
}

impl<'a> Trend<'a> {
    pub fn new(space: &'a Space, likeness: &Likeness, centres: &[u64]) -> Self {
        let centres: Vec<_> = centres.iter().map(|setting| likeness.place(*setting)).collect();
        let distances = centres.iter().flat_map(|a| centres.iter().map(|b| a.distance(b)));
        let typical = distances.sum::<f64>() / (centres.len() * centres.len()) as f64;
        Self { space, centres, narrowness: 1.5 / typical.max(1e-9) }
    }

    fn bump(&self, centre: &Place, place: &Place) -> f64 {
        let distance = self.narrowness * centre.distance(place);
        (1.0 + distance) * libm::exp(-distance)
    }

    pub fn terms(&self, place: &Place) -> Vec<f64> {
        let mut terms: Vec<_> =
            self.centres.iter().map(|centre| self.bump(centre, place)).collect();
        for axis in &self.space.dimensions {
            let level = axis.level(place.setting);
            if axis.is_ordered {
                let angle = std::f64::consts::PI * level as f64 / (axis.levels - 1) as f64;
                let waves = (1..axis.levels.min(WAVES + 1)).map(|wave| wave as f64);
                terms.extend(waves.map(|wave| libm::cos(wave * angle) / (wave * wave.sqrt())));
            } else {
                let categories = 0..axis.levels.min(MOST_CATEGORIES);
                terms.extend(categories.map(|own| f64::from(own == level % MOST_CATEGORIES)));
            }
        }
        terms
    }

    /// Takes the scores' `precision` and `information` on the weights, and adds the likeliest prior.
    pub fn weights(&self, precision: &Matrix, information: &[f64]) -> Weights {
        let bumps = self.centres.len();
        let overlap = Matrix::lower_from_fn(bumps, |i, j| {
            self.bump(&self.centres[i], &self.centres[j]) + if i == j { 1e-6 } else { 0.0 }
        });
        let fit = |[of_bumps, of_curves]: [f64; 2]| {
            let prior = |i: usize, j: usize| match i < bumps {
                true => overlap[i][j] / of_bumps,
                false => f64::from(i == j) / of_curves,
            };
            let precision = Cholesky::new(Matrix::lower_from_fn(precision.rows, |i, j| {
                precision[i][j] + prior(i, j)
            }));
            let whitened = precision.whiten(information.to_vec());
            let evidence = dot(&whitened, &whitened)
                - precision.log_determinant()
                - bumps as f64 * libm::log(of_bumps)
                - (information.len() - bumps) as f64 * libm::log(of_curves);
            (evidence, Weights { mean: precision.finish_solving(whitened), precision })
        };
        let variances =
            [0.04, 0.2, 1.0, 5.0].map(|bumps| [0.0003, 0.01, 0.3].map(|curves| [bumps, curves]));
        let fits = variances.into_iter().flatten().map(fit);
        fits.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are variances to try").1
    }
}
