//! Fits the model of the rankings, checks it on responses that are left out, and predicts a setting's mean.

use std::collections::BTreeSet;

use super::blend::{Blend, Forecast, LeftOut};
use super::documents::{DocumentTable, fit_kernel};
use super::query_model::{DRAW_PAIRS, DocumentDesign, DocumentPoint, Prediction, QueryModel};
use super::responses::{Rankings, Response};
use crate::matrix::{Matrix, add_scaled};
use crate::observation::{Observation, Pair};
use crate::problem::Problem;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// The cost of a query's model grows with the cube of its responses.
const MOST_RESPONSES: usize = 32;
const MOST_LEFT_OUT: usize = 2000;
/// With fewer, nothing shows how far the model can be trusted.
const LEAST_LEFT_OUT: usize = 20;

/// Every query's documents, and how far to trust what they predict.
pub(super) struct RankingModel<'a> {
    pub rankings: &'a Rankings,
    seen: &'a [Observation],
    pub design: DocumentDesign<'a>,
    /// Absent for a query without a response.
    pub queries: Vec<Option<QueryModel>>,
    /// Each query's share of the weight.
    pub shares: Vec<f64>,
    pub blend: Blend,
    /// The trend's features, with a row for each setting that has a response.
    features: Matrix,
}

fn score_of(seen: &[Observation], query: usize, setting: u64) -> Option<f64> {
    let found = seen.binary_search_by_key(&Pair { query: query as u32, setting }, |it| it.pair);
    found.ok().map(|at| seen[at].score)
}

impl<'a> RankingModel<'a> {
    /// Returns `None` while there are too few responses to check the model on.
    pub fn fit(
        problem: &'a Problem,
        seen: &'a [Observation],
        rankings: &'a Rankings,
        surrogate: &Surrogate,
        rng: &mut Rng,
    ) -> Option<Self> {
        let (page, trend) = (rankings.page(), surrogate.mean_function_at_observed());
        let place =
            |setting: u64| surrogate.design.observed.partition_point(|it| it.setting < setting);
        let mut responses = Vec::new();
        for (index, query) in rankings.queries.iter().enumerate() {
            let is_observed = |it: &&Response| score_of(seen, index, it.setting).is_some();
            let mut own = Vec::from_iter(query.responses.iter().filter(is_observed));
            own.sort_by(|a, b| trend[place(b.setting)].total_cmp(&trend[place(a.setting)]));
            // Half are the most promising, and half from anywhere.
            rng.shuffle(own.get_mut(MOST_RESPONSES / 2..).unwrap_or_default());
            own.truncate(MOST_RESPONSES);
            responses.push(own);
        }
        let table = |query: usize, responses: &[&Response]| {
            DocumentTable::new(&rankings.queries[query], responses, page)
        };
        let tables =
            Vec::from_iter(responses.iter().enumerate().map(|(query, own)| table(query, own)));
        let settings = BTreeSet::from_iter(tables.iter().flat_map(|table| &table.settings));
        let (kernel, variance) = fit_kernel(&problem.space, &tables, rng);
        let design = DocumentDesign {
            observed: settings.iter().map(|it| kernel.embed(**it)).collect(),
            kernel,
            variance,
        };

        let pairs = responses.iter().enumerate().filter(|(_, own)| own.len() > 1);
        let mut pairs = Vec::from_iter(
            pairs.flat_map(|(query, own)| (0..own.len()).map(move |at| (query, at))),
        );
        rng.shuffle(&mut pairs);
        let mut left_out = Vec::new();
        // Each costs more the more responses its query has.
        let most = MOST_LEFT_OUT.min(MOST_LEFT_OUT * 8 * responses.len() / seen.len());
        for (query, at) in pairs.into_iter().take(most) {
            let mut others = responses[query].clone();
            let setting = others.remove(at).setting;
            let Some(surprise) =
                surrogate.posterior.queries[query].surprise(place(setting), &trend)
            else {
                continue;
            };
            let (model, own) = (
                QueryModel::new(&design, &rankings.queries[query], table(query, &others), rng),
                &design.observed[design.index_of(setting)],
            );
            let explained =
                model.explained(|other| design.kernel.covariance(own, &design.observed[other]));
            let by_rankings =
                model.predict(&explained, design.kernel.covariance(own, own), DRAW_PAIRS, |it| {
                    rankings.metric.score(query, it)
                });
            let mut features = surrogate.design.features[place(setting)].to_vec();
            for (other, weight) in others.iter().zip(model.weights(explained)) {
                add_scaled(
                    &mut features,
                    -weight,
                    &surrogate.design.features[place(other.setting)],
                );
            }
            let (score, weight) =
                (score_of(seen, query, setting)?, others.len() as f64 / (others.len() + 1) as f64);
            left_out.push(LeftOut {
                score,
                by_rankings,
                by_surrogate: score - surprise,
                features,
                weight,
            });
        }
        if left_out.len() < LEAST_LEFT_OUT {
            return None;
        }
        let mut model = |(query, table): (usize, DocumentTable)| {
            (!table.settings.is_empty())
                .then(|| QueryModel::new(&design, &rankings.queries[query], table, rng))
        };
        let queries = tables.into_iter().enumerate().map(&mut model).collect();
        let total: f64 = problem.weights.iter().sum();
        let shares = problem.weights.iter().map(|weight| weight / total).collect();
        let features = Matrix::from_rows(
            surrogate.design.features.columns,
            design.observed.iter().map(|it| &surrogate.design.features[place(it.setting)]),
        );
        Some(Self {
            rankings,
            seen,
            design,
            queries,
            shares,
            blend: Blend::fit(&surrogate.design, &left_out),
            features,
        })
    }

    /// Predicts a setting's mean over some queries from their rankings. `features` are the trend's.
    pub fn forecast(
        &self,
        queries: &[usize],
        point: &DocumentPoint,
        features: &[f64],
        draw_pairs: usize,
    ) -> Forecast {
        let (mut total, mut sum, mut unobserved) = (f64::MIN_POSITIVE, 0.0, 0.0);
        let (mut leaning, mut predictions) = (vec![0.0; self.features.rows], Vec::new());
        for &query in queries {
            let share = self.shares[query];
            let prediction =
                match (score_of(self.seen, query, point.embedding.setting), &self.queries[query]) {
                    (Some(score), _) => Prediction { mean: score, ..Prediction::default() },
                    (None, Some(model)) => {
                        let explained = model.explained(|at| point.cross_covariance[at]);
                        let prediction =
                            model.predict(&explained, point.variance, draw_pairs, |values| {
                                self.rankings.metric.score(query, values)
                            });
                        for (at, weight) in model.settings.iter().zip(model.weights(explained)) {
                            leaning[*at] += share * weight;
                        }
                        unobserved += share;
                        prediction
                    }
                    (None, None) => {
                        predictions.push(Prediction { doubt: 1.0, ..Prediction::default() });
                        continue;
                    }
                };
            total += share;
            sum += share * prediction.mean;
            predictions.push(prediction);
        }
        let known = self.features.transposed_times(&leaning);
        let missed = Vec::from_iter(
            features.iter().zip(known).map(|(own, known)| (unobserved * own - known) / total),
        );
        Forecast { mean: sum / total, missed, predictions }
    }
}
