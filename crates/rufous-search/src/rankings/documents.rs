//! A query's documents, each with its score in each response, and the kernel that relates the responses.

use crate::hyperparameters::{QUERIES_PER_STEP, climb};
use crate::kernel::{Embedding, Kernel, Shape};

use crate::matrix::{Cholesky, Matrix, add_scaled, dot};
use crate::rng::Rng;
use crate::space::Space;

use super::responses::{QueryRankings, Response};

/// A document that has come this near to the metric's cutoff may cross it.
const RANKS_BELOW_CUTOFF: usize = 10;
const MOST_DOCUMENTS: usize = 128;
/// A hit's strength by its rank is `-ln(rank + this)`, which falls about as engines' scores do.
const RANK_OFFSET: f64 = 4.0;
const TIE_BREAK: f64 = 0.02;
/// A document that a response lacks is first put this share of the scores' range below the last hit.
const GAP_BELOW_PAGE: f64 = 0.1;
const GAP_BELOW_WHOLE_LIST: f64 = 0.5;
/// How often each such guess is improved.
const SWEEPS: usize = 3;
/// A query's documents count as this many samples of the kernel, since they are not independent.
const SAMPLES_PER_QUERY: f64 = 5.0;
/// A query starts as if it had varied like the others in this many responses.
pub(super) const PRIOR_RESPONSES: f64 = 3.0;

/// Scores on one scale: in each response, their mean is 0 and their variance 1.
pub(super) struct DocumentTable {
    pub settings: Vec<u64>,
    /// The document of each column. If a list was short, a last column holds where each list ends.
    pub documents: Vec<u32>,
    /// A row for each response.
    pub scores: Matrix,
    /// For each response, the lowest score that it has shown, and the columns that it lacks.
    missing: Vec<(f64, Vec<usize>)>,
}

/// Returns what is known of each hit's strength: its score if that explains the order, or else its rank.
fn strengths(response: &Response, uses_scores: bool) -> Vec<f64> {
    let by_rank = (0..response.hits.len()).map(|rank| -libm::log(rank as f64 + RANK_OFFSET));
    if !uses_scores {
        return by_rank.collect();
    }
    let scores = Vec::from_iter(response.scores.iter().copied().map(f64::from));
    // A little of the rank keeps the engine's order among equal scores.
    let range =
        scores.first().zip(scores.last()).map_or(0.0, |(first, last)| first - last).max(1e-6);
    scores.iter().zip(by_rank).map(|(score, rank)| score / range + TIE_BREAK * rank).collect()
}

fn is_sorted_by_score(response: &Response) -> bool {
    response.scores.len() == response.hits.len()
        && response.scores.iter().all(|score| score.is_finite())
        && response.scores.is_sorted_by(|a, b| a >= b)
}

/// Lists the documents that may matter: the relevant ones, and those that came nearest to the top.
fn tracked_documents(query: &QueryRankings, responses: &[&Response]) -> Vec<u32> {
    let near = query.depth.saturating_add(RANKS_BELOW_CUTOFF);
    let mut best_ranks = Vec::new();
    for (rank, document) in responses.iter().flat_map(|it| it.hits.iter().enumerate()) {
        if rank < near || query.values[*document as usize] > 0.0 {
            best_ranks.push((*document, rank));
        }
    }
    best_ranks.sort_unstable();
    best_ranks.dedup_by_key(|(document, _)| *document);
    if best_ranks.len() > MOST_DOCUMENTS {
        best_ranks.sort_by_key(|(_, rank)| *rank);
        best_ranks.truncate(MOST_DOCUMENTS);
        best_ranks.sort_unstable();
    }
    best_ranks.into_iter().map(|(document, _)| document).collect()
}

impl DocumentTable {
    pub fn new(query: &QueryRankings, responses: &[&Response], page: usize) -> Self {
        let documents = tracked_documents(query, responses);
        let has_end = responses.iter().any(|it| it.hits.len() < page);
        let uses_scores = responses.iter().all(|it| is_sorted_by_score(it));
        let mut scores = Matrix::zeros(responses.len(), documents.len() + usize::from(has_end));
        let mut missing = Vec::new();
        for (at, response) in responses.iter().enumerate() {
            let (row, strengths) = (&mut scores[at], strengths(response, uses_scores));
            let lowest = strengths.last().copied().unwrap_or(0.0);
            let range = strengths.first().map_or(1.0, |first| first - lowest).max(0.3);
            let is_whole = response.hits.len() < page;
            let gap = range * if is_whole { GAP_BELOW_WHOLE_LIST } else { GAP_BELOW_PAGE };
            row.fill(lowest - gap);
            let mut is_shown = vec![false; documents.len()];
            for (document, strength) in response.hits.iter().zip(strengths) {
                if let Ok(column) = documents.binary_search(document) {
                    (row[column], is_shown[column]) = (strength, true);
                }
            }
            if has_end {
                row[documents.len()] = lowest - if is_whole { gap / 2.0 } else { 3.0 * gap };
            }
            let mean = row.iter().sum::<f64>() / row.len() as f64;
            let deviation = (row.iter().map(|it| (it - mean) * (it - mean)).sum::<f64>()
                / row.len() as f64)
                .sqrt()
                .max(1e-9);
            row.iter_mut().for_each(|score| *score = (*score - mean) / deviation);
            let lacking = (0..documents.len()).filter(|column| !is_shown[*column] && !is_whole);
            missing.push(((lowest - mean) / deviation, lacking.collect()));
        }
        Self {
            settings: responses.iter().map(|it| it.setting).collect(),
            documents,
            scores,
            missing,
        }
    }

    /// Returns each document's mean score, and the table less those.
    pub fn centred(&self) -> (Vec<f64>, Matrix) {
        let responses = self.scores.rows;
        let levels = self.scores.transposed_times(&vec![1.0 / responses as f64; responses]);
        let mut deviations = self.scores.clone();
        (0..responses).for_each(|row| add_scaled(&mut deviations[row], -1.0, &levels));
        (levels, deviations)
    }

    /// Replaces each guess at a score below the page by what the other responses suggest, given that
    /// it lies below. `variance` is the usual scale of the documents' processes.
    pub fn estimate_missing(&mut self, covariance: &Cholesky, variance: f64) {
        let precision = covariance.inverse();
        for _ in 0..SWEEPS {
            for (row, (lowest, columns)) in self.missing.iter().enumerate() {
                let (pull, own) =
                    (self.scores.transposed_times(&precision[row]), precision[row][row]);
                let deviation = (variance / own).sqrt();
                for &column in columns {
                    let expected = self.scores[row][column] - pull[column] / own;
                    self.scores[row][column] =
                        lowest - deviation * mean_depth((lowest - expected) / deviation);
                }
            }
        }
    }
}

/// Approximates how far below `limit` a standard normal number lies on average, given that it does.
fn mean_depth(limit: f64) -> f64 {
    (limit + (limit * limit + 8.0 / std::f64::consts::PI).sqrt()) / 2.0
}

/// Fits a kernel to the tables, and returns it with the usual variance of a document's process.
pub(super) fn fit_kernel<'a>(
    space: &'a Space,
    tables: &[DocumentTable],
    rng: &mut Rng,
) -> (Kernel<'a>, f64) {
    let (start, mut samples) = (Kernel::new(space, Shape::Document), Vec::new());
    for table in tables.iter().filter(|it| it.settings.len() > 1 && it.documents.len() > 1) {
        let (_, deviations) = table.centred();
        let mean_product =
            |i: usize, j: usize| dot(&deviations[i], &deviations[j]) / deviations.columns as f64;
        samples.push((
            &table.settings,
            Matrix::from_fn(deviations.rows, deviations.rows, mean_product),
        ));
    }
    if samples.is_empty() {
        return (start, 1.0);
    }
    rng.shuffle(&mut samples);
    let mut variance = None;
    let kernel = climb(start, samples.len() as f64 * SAMPLES_PER_QUERY, |kernel, step| {
        let turns = (step * QUERIES_PER_STEP..(step + 1) * QUERIES_PER_STEP)
            .map(|turn| &samples[turn % samples.len()]);
        let fits =
            Vec::from_iter(turns.map(|(settings, products)| Fit::new(kernel, settings, products)));
        let own = fits.iter().map(|it| it.squares).sum::<f64>()
            / fits.iter().map(Fit::freedom).sum::<f64>();
        let usual = variance.map_or(own, |earlier: f64| (earlier + own) / 2.0).max(1e-9);
        variance = Some(usual);
        let mut gradient = vec![0.0; kernel.hyperparameters().len()];
        fits.iter().for_each(|fit| fit.add_gradient(&mut gradient, kernel, usual));
        gradient
    });
    (kernel, variance.unwrap_or(1.0))
}

/// How one query's table fits a kernel `K`. `G` holds the mean products of its responses' scores.
struct Fit {
    points: Vec<Embedding>,
    covariance: Matrix,
    inverse: Matrix,
    /// `G K⁻¹`.
    solved: Matrix,
    /// The trace of that, which estimates the variance times the degrees of freedom.
    squares: f64,
}

impl Fit {
    fn new(kernel: &Kernel, settings: &[u64], products: &Matrix) -> Self {
        let (points, size) =
            (Vec::from_iter(settings.iter().map(|it| kernel.embed(*it))), settings.len());
        let covariance =
            Matrix::lower_from_fn(size, |i, j| kernel.covariance(&points[i], &points[j]));
        let inverse = Cholesky::new(covariance.clone()).inverse();
        let solved = Matrix::from_fn(size, size, |i, j| dot(&inverse[i], &products[j]));
        Self {
            squares: (0..size).map(|at| solved[at][at]).sum(),
            points,
            covariance,
            inverse,
            solved,
        }
    }

    fn freedom(&self) -> f64 {
        self.points.len() as f64 - 1.0
    }

    fn add_gradient(&self, gradient: &mut [f64], kernel: &Kernel, usual_variance: f64) {
        let precision =
            (self.freedom() + PRIOR_RESPONSES) / (self.squares + PRIOR_RESPONSES * usual_variance);
        let factor = |i: usize, j: usize| {
            0.5 * (precision * dot(&self.solved[i], &self.inverse[j]) - self.inverse[i][j])
        };
        kernel.add_gradient(gradient, &self.points, &self.covariance, factor);
    }
}
