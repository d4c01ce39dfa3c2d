//! Finds the settings that may be the best under the model of the rankings, and what is in doubt about them.

use super::model::RankingModel;
use super::query_model::{DRAW_PAIRS, DocumentPoint};
use super::responses::Rankings;
use crate::acquisition::QueryDoubts;
use crate::candidates::{Candidates, Predictors};
use crate::matrix::{Cholesky, Matrix, dot};
use crate::observation::Observation;
use crate::problem::Problem;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// The leader has the highest mean less this many standard deviations.
const CAUTION: f64 = 0.5;
/// No response tells all about another setting.
const MOST_CORRELATION: f64 = 0.97;
/// The local search goes by this many queries and draws. The candidates are then rated on all.
const MOST_QUERIES_CLIMBED: usize = 1000;
const CLIMBING_DRAW_PAIRS: usize = 2;

/// What the rankings and the surrogate together believe.
pub(crate) struct RankingBelief<'a> {
    model: RankingModel<'a>,
    /// The rest is about the candidates, in their order.
    points: Vec<DocumentPoint>,
    prior_covariance: Matrix,
    /// For each query, its error's standard deviation under each candidate.
    deviations: Matrix,
    trend_sensitivities: Vec<Vec<f64>>,
}

impl<'a> RankingBelief<'a> {
    /// Returns `None` while there are too few responses to check the model on.
    pub fn find(
        problem: &'a Problem,
        seen: &'a [Observation],
        rankings: &'a Rankings,
        surrogate: &Surrogate,
        rng: &mut Rng,
    ) -> Option<(Self, Candidates)> {
        let model = RankingModel::fit(problem, seen, rankings, surrogate, rng)?;
        let (blend, predictors) = (&model.blend, Predictors::sample(surrogate, rng));
        let all = Vec::from_iter(0..problem.query_count());
        let mut climbed = all.clone();
        rng.shuffle(&mut climbed);
        climbed.sort_by(|a, b| model.shares[*b].total_cmp(&model.shares[*a]));
        climbed.truncate(MOST_QUERIES_CLIMBED);
        let rate = |setting: u64| {
            let (point, own) = (surrogate.design.point(setting), model.design.point(setting));
            let sampled = predictors.predict_at(&point);
            let mean = blend.mean(
                &model.forecast(&climbed, &own, &point.features, CLIMBING_DRAW_PAIRS),
                sampled[0],
            );
            sampled.iter().map(|it| mean + it - sampled[0]).collect()
        };
        let mut candidates = Candidates::find_by(surrogate, &problem.space, seen, rate, rng);

        let points = Vec::from_iter(candidates.settings.iter().map(|it| model.design.point(*it)));
        let (mut deviations, mut trend_sensitivities) =
            (Matrix::zeros(problem.query_count(), points.len()), Vec::new());
        for (at, own) in points.iter().enumerate() {
            let forecast = model.forecast(
                &all,
                own,
                &surrogate
                    .design
                    .mean_function
                    .features(&surrogate.design.kernel.embed(own.embedding.setting)),
                DRAW_PAIRS,
            );
            for (query, prediction) in forecast.predictions.iter().enumerate() {
                deviations[query][at] = blend.deviation(prediction);
            }
            candidates.posterior_means[at] = blend.mean(&forecast, candidates.posterior_means[at]);
            trend_sensitivities.push(blend.trend_sensitivity(&forecast.missed));
        }

        let covariance = |i: usize, j: usize| {
            model.design.kernel.covariance(&points[i].embedding, &points[j].embedding)
        };
        let prior_covariance = Matrix::from_fn(points.len(), points.len(), covariance);
        let belief = Self { model, points, prior_covariance, deviations, trend_sensitivities };
        // The highest of many estimates is often one that little is known of.
        let cautious = (0..belief.points.len())
            .map(|at| candidates.posterior_means[at] - CAUTION * belief.deviation(at));
        candidates.put_leaders_first(cautious.collect());
        Some((belief, candidates))
    }

    /// Returns the standard deviation of a candidate's mean score.
    fn deviation(&self, candidate: usize) -> f64 {
        let of_queries = self
            .model
            .shares
            .iter()
            .enumerate()
            .map(|(query, share)| (share * self.deviations[query][candidate]).powi(2));
        let trend = &self.trend_sensitivities[candidate];
        (of_queries.sum::<f64>() + dot(trend, trend)).sqrt()
    }

    /// Computes the correlations of a document's scores under some candidates. Only the lower half is filled.
    fn correlations(&self, query: usize, chosen: &[usize]) -> Matrix {
        let Some(model) = &self.model.queries[query] else {
            return Matrix::lower_from_fn(chosen.len(), |i, j| (1.0 + f64::from(i == j)) / 2.0);
        };
        let explained = Vec::from_iter(
            chosen.iter().map(|at| model.explained(|it| self.points[*at].cross_covariance[it])),
        );
        let covariance = |i: usize, j: usize| {
            self.prior_covariance[chosen[i]][chosen[j]] - dot(&explained[i], &explained[j])
        };
        let scales =
            Vec::from_iter((0..chosen.len()).map(|at| 1.0 / covariance(at, at).max(1e-9).sqrt()));
        Matrix::lower_from_fn(chosen.len(), |i, j| {
            if i == j { 1.0 } else { (covariance(i, j) * scales[i] * scales[j]).clamp(-1.0, 1.0) }
        })
    }

    /// Rates each query's documents by how much their weight in the metric varies among the candidates,
    /// which have these chances of winning.
    pub fn worth_of_labels(&self, chances: &[f64]) -> Vec<(usize, u32, f64)> {
        let mut rated = Vec::new();
        for (query, model) in self.model.queries.iter().enumerate() {
            let Some(model) = model else { continue };
            let (mut means, mut squares) =
                (vec![0.0; model.documents.len()], vec![0.0; model.documents.len()]);
            for (point, chance) in
                self.points.iter().zip(chances).filter(|(_, chance)| **chance > 0.0)
            {
                let top = model.expected_top(&model.explained(|at| point.cross_covariance[at]));
                for (rank, column) in top.iter().enumerate() {
                    let alone = Vec::from_iter((0..=rank).map(|at| f64::from(at == rank)));
                    let weight =
                        self.model.shares[query] * self.model.rankings.metric.score(query, &alone);
                    means[*column] += chance * weight;
                    squares[*column] += chance * weight * weight;
                }
            }
            let variances =
                means.iter().zip(squares).map(|(mean, square)| (square - mean * mean).max(0.0));
            rated.extend(
                model
                    .documents
                    .iter()
                    .zip(variances)
                    .map(|(document, worth)| (query, *document, worth)),
            );
        }
        rated
    }

    /// Computes the covariance of the candidates' mean scores.
    pub fn covariance(&self) -> Cholesky {
        let (all, trend) = (Vec::from_iter(0..self.points.len()), &self.trend_sensitivities);
        let mut covariance = Matrix::lower_from_fn(all.len(), |i, j| dot(&trend[i], &trend[j]));
        for (query, share) in self.model.shares.iter().enumerate() {
            let (correlations, deviations) =
                (self.correlations(query, &all), &self.deviations[query]);
            for i in 0..all.len() {
                for j in 0..=i {
                    covariance[i][j] += share
                        * share
                        * deviations[i]
                        * deviations[j]
                        * of_steps(correlations[i][j]);
                }
            }
        }
        let largest = all.iter().map(|at| covariance[*at][*at]).fold(f64::MIN_POSITIVE, f64::max);
        all.into_iter().for_each(|at| covariance[at][at] += 1e-8 * largest);
        Cholesky::new(covariance)
    }
}

/// Takes the correlation of two normal numbers, and approximates that of their signs. A metric moves
/// in steps, as those do.
fn of_steps(correlation: f64) -> f64 {
    let square = correlation * correlation;
    let eighth = square * square * square * square;
    correlation * (0.64 + 0.16 * square + 0.2 * eighth * eighth)
}

impl QueryDoubts for RankingBelief<'_> {
    fn query_count(&self) -> usize {
        self.model.queries.len()
    }

    fn spreads_requests(&self) -> bool {
        true
    }

    /// A response shows the documents' scores, so it is their correlation that says what it would tell.
    fn covariance(&self, query: usize, _: &Candidates, contenders: &[usize]) -> (Matrix, f64) {
        let correlations = self.correlations(query, contenders);
        let deviation = |at: usize| self.deviations[query][contenders[at]].max(1e-12);
        let covariance = Matrix::from_fn(contenders.len(), contenders.len(), |i, j| {
            deviation(i)
                * deviation(j)
                * correlations[i.max(j)][i.min(j)]
                * if i == j { 1.0 } else { MOST_CORRELATION }
        });
        (covariance, self.model.shares[query])
    }
}
