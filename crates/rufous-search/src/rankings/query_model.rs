//! Predicts one query's metric under a setting, by drawing its documents' scores and ranking them.

use super::documents::{DocumentTable, PRIOR_RESPONSES};
use super::responses::QueryRankings;
use crate::kernel::{Embedding, Kernel};

use crate::matrix::{Cholesky, Matrix, add_scaled, dot};
use crate::rng::Rng;

/// The draws come in pairs of opposite signs.
pub(super) const DRAW_PAIRS: usize = 8;
/// A few far moves make up much of the scores' variance, so most errors are this share of its root.
const TYPICAL_ERROR: f64 = 0.7;

/// The documents' kernel, at the settings that have a response.
pub(super) struct DocumentDesign<'a> {
    pub kernel: Kernel<'a>,
    /// The usual variance of a document's process.
    pub variance: f64,
    /// Sorted by setting.
    pub observed: Vec<Embedding>,
}

/// A setting, with its prior covariances.
pub(super) struct DocumentPoint {
    pub embedding: Embedding,
    pub variance: f64,
    /// With each observed setting.
    pub cross_covariance: Vec<f64>,
}

impl DocumentDesign<'_> {
    pub fn index_of(&self, setting: u64) -> usize {
        self.observed.partition_point(|embedding| embedding.setting < setting)
    }

    pub fn covariance_of(&self, settings: &[u64]) -> Cholesky {
        let points =
            Vec::from_iter(settings.iter().map(|setting| &self.observed[self.index_of(*setting)]));
        Cholesky::new(Matrix::lower_from_fn(points.len(), |i, j| {
            self.kernel.covariance(points[i], points[j])
        }))
    }

    pub fn point(&self, setting: u64) -> DocumentPoint {
        let embedding = self.kernel.embed(setting);
        let cross_covariance =
            self.observed.iter().map(|it| self.kernel.covariance(it, &embedding)).collect();
        DocumentPoint {
            variance: self.kernel.covariance(&embedding, &embedding),
            cross_covariance,
            embedding,
        }
    }
}

/// The posterior of one query's documents.
pub(super) struct QueryModel {
    /// Each response's setting, as an index into [`DocumentDesign::observed`].
    pub settings: Vec<usize>,
    covariance: Cholesky,
    pub documents: Vec<u32>,
    levels: Vec<f32>,
    /// For each response, the documents' whitened deviations from their levels.
    whitened: Vec<Vec<f32>>,
    /// For each pair of draws, the documents' errors where the kernel leaves a variance of 1. The same
    /// draws serve all settings, so that settings differ by more than chance.
    errors: Vec<Vec<f32>>,
    /// The column and the value of each relevant document.
    relevant: Vec<(usize, f64)>,
    /// The column below whose score a document is not returned, if there is one.
    end: Option<usize>,
    depth: usize,
}

/// What is believed of a query's metric under one setting.
#[derive(Clone, Copy, Default)]
pub(super) struct Prediction {
    pub mean: f64,
    /// The variance among the drawn rankings.
    pub variance: f64,
    /// The standard deviation that the kernel leaves to a document's score.
    pub doubt: f64,
}

impl QueryModel {
    pub fn new(
        design: &DocumentDesign,
        query: &QueryRankings,
        mut table: DocumentTable,
        rng: &mut Rng,
    ) -> Self {
        let covariance = design.covariance_of(&table.settings);
        table.estimate_missing(&covariance, design.variance);
        let (levels, deviations) = table.centred();
        let whitened = covariance.whiten_columns(deviations);
        let values = table.documents.iter().map(|document| query.values[*document as usize]);
        let narrow = |row: &[f64]| Vec::from_iter(row.iter().map(|it| *it as f32));
        Self {
            settings: table.settings.iter().map(|setting| design.index_of(*setting)).collect(),
            errors: (0..DRAW_PAIRS)
                .map(|_| narrow(&draw_errors(&whitened, design.variance, rng)))
                .collect(),
            whitened: (0..whitened.rows).map(|row| narrow(&whitened[row])).collect(),
            relevant: values.enumerate().filter(|(_, value)| *value > 0.0).collect(),
            end: (levels.len() > table.documents.len()).then_some(table.documents.len()),
            levels: narrow(&levels),
            depth: query.depth,
            covariance,
            documents: table.documents,
        }
    }

    /// Whitens a setting's prior covariances with the responses. The dot product of two such vectors
    /// is the covariance that the responses explain.
    pub fn explained(&self, cross_covariance: impl Fn(usize) -> f64) -> Vec<f64> {
        self.covariance.whiten(self.settings.iter().map(|at| cross_covariance(*at)).collect())
    }

    /// Returns how much a prediction leans on each response. The weights add up to about 1.
    pub fn weights(&self, explained: Vec<f64>) -> Vec<f64> {
        self.covariance.solve_transposed(explained)
    }

    /// `score` takes the value of the hit at each rank.
    pub fn predict(
        &self,
        explained: &[f64],
        prior_variance: f64,
        draw_pairs: usize,
        score: impl Fn(&[f64]) -> f64,
    ) -> Prediction {
        let doubt = (prior_variance - dot(explained, explained)).max(1e-12).sqrt();
        let mut values = vec![0.0; self.depth.min(self.levels.len())];
        if self.relevant.is_empty() {
            return Prediction { mean: score(&values), variance: 0.0, doubt };
        }
        let means = self.mean_scores(explained);
        let (mut drawn, mut last, mut sum, mut squares) =
            (means.clone(), (Vec::new(), 0.0), 0.0, 0.0);
        for errors in &self.errors[..draw_pairs] {
            for step in [doubt as f32, -doubt as f32] {
                drawn
                    .iter_mut()
                    .zip(means.iter().zip(errors))
                    .for_each(|(own, (mean, error))| *own = mean + step * error);
                self.rank(&drawn, &mut values);
                if values != last.0 {
                    last.0.clone_from(&values);
                    last.1 = score(&values);
                }
                sum += last.1;
                squares += last.1 * last.1;
            }
        }
        let count = (2 * draw_pairs) as f64;
        Prediction {
            mean: sum / count,
            variance: ((squares - sum * sum / count) / (count - 1.0)).max(0.0),
            doubt,
        }
    }

    fn mean_scores(&self, explained: &[f64]) -> Vec<f32> {
        let mut means = self.levels.clone();
        for (weight, row) in explained.iter().zip(&self.whitened) {
            means.iter_mut().zip(row).for_each(|(mean, own)| *mean += *weight as f32 * own);
        }
        means
    }

    /// Lists the columns of the documents that are expected at the top, in rank order.
    pub fn expected_top(&self, explained: &[f64]) -> Vec<usize> {
        let (means, mut columns) =
            (self.mean_scores(explained), Vec::from_iter(0..self.documents.len()));
        columns.sort_by(|a, b| means[*b].total_cmp(&means[*a]));
        columns.truncate(self.depth);
        columns
    }

    /// Writes the value of the hit at each rank, under these scores.
    fn rank(&self, scores: &[f32], values: &mut [f64]) {
        values.fill(0.0);
        let end = self.end.map_or(f32::NEG_INFINITY, |column| scores[column]);
        for &(column, value) in self.relevant.iter().filter(|(column, _)| scores[*column] > end) {
            let above: u32 = scores.iter().map(|other| u32::from(*other > scores[column])).sum();
            if let Some(place) = values.get_mut(above as usize) {
                *place = value;
            }
        }
    }
}

/// Draws the documents' errors. Those that have moved together, such as near copies, err together.
fn draw_errors(whitened: &Matrix, usual_variance: f64, rng: &mut Rng) -> Vec<f64> {
    let mut errors = whitened.transposed_times(&rng.normals(whitened.rows));
    let own: f64 = (0..whitened.rows).map(|row| dot(&whitened[row], &whitened[row])).sum::<f64>()
        / whitened.columns.max(1) as f64;
    let freedom = whitened.rows as f64 - 1.0;
    let variance = (own + PRIOR_RESPONSES * usual_variance) / (freedom + PRIOR_RESPONSES);
    add_scaled(&mut errors, variance.sqrt(), &rng.normals(whitened.columns));
    errors.iter().map(|error| TYPICAL_ERROR * error / (freedom + 1.0).sqrt()).collect()
}
