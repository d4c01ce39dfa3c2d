//! Combines the predicted rankings with the surrogate, by how well each predicts responses that it
//! has not seen.
//!
//! A query's documents know nothing of the other queries. So what their predictions miss for all
//! queries alike is modelled as a *trend* over the settings. A prediction leans on the query's own
//! responses, which hold the trend at their settings, and so it misses only the difference.

use super::query_model::Prediction;
use crate::design::Design;

use crate::matrix::{Matrix, dot};
use crate::mean_function::CoefficientPosterior;

/// Rankings that are drawn explain at most this share of the errors.
const MOST_EXPLAINED: f64 = 0.85;
/// A trend that is fitted to noise misleads more than none. So it counts half where it has this
/// support: twice the log of how much likelier it makes the responses.
const HALF_TRUSTED_SUPPORT: f64 = 20.0;

/// What the rankings say of one setting.
pub(super) struct Forecast {
    /// Without the trend.
    pub mean: f64,
    /// The trend's features, less what the responses have of them.
    pub missed: Vec<f64>,
    pub predictions: Vec<Prediction>,
}

/// One response, as predicted from its query's others.
pub(super) struct LeftOut {
    pub score: f64,
    pub by_rankings: Prediction,
    pub by_surrogate: f64,
    /// The trend's features at its setting, less what the other responses have of them.
    pub features: Vec<f64>,
    /// Is below 1, since a query's responses repeat each other's errors.
    pub weight: f64,
}

pub(super) struct Blend {
    /// The weight of the rankings' prediction. The rest is the surrogate's.
    share: f64,
    /// The trend's coefficients, in the metric's units.
    trend: Vec<f64>,
    posterior: CoefficientPosterior,
    unit: f64,
    /// An error's variance is the first times the draws' variance, plus the second times the squared doubt.
    variance_factors: [f64; 2],
}

impl Blend {
    /// `responses` must not be empty.
    pub fn fit(design: &Design, responses: &[LeftOut]) -> Self {
        let sum = |term: &dyn Fn(&LeftOut) -> f64| responses.iter().map(term).sum::<f64>();
        let (count, doubts) = (responses.len() as f64, sum(&|it| it.by_rankings.doubt.powi(2)));
        let missed = |it: &LeftOut| it.score - it.by_rankings.mean;

        // Each response is scaled so that its error has a variance of about 1.
        let typical = (sum(&|it| missed(it).powi(2)) / count).sqrt().max(1e-50);
        let scale = |it: &LeftOut| {
            (it.weight / (0.7 * it.by_rankings.doubt.powi(2) * count / doubts + 0.3)).sqrt()
        };

        let rows = responses
            .iter()
            .map(|it| Vec::from_iter(it.features.iter().map(|feature| feature * scale(it))));
        let features = Matrix::from_rows(design.features.columns, rows);
        let errors = Vec::from_iter(responses.iter().map(|it| scale(it) * missed(it) / typical));
        let mut precision = Matrix::zeros(features.columns, features.columns);
        precision.add_lower_product(1.0, &features, &features);
        let posterior = design.mean_function.fit(&precision, &features.transposed_times(&errors));
        let without_data = design
            .mean_function
            .fit(&Matrix::zeros(features.columns, features.columns), &vec![0.0; features.columns]);
        let support = (posterior.evidence - without_data.evidence).max(0.0).powi(2);
        let reach = support / (support + HALF_TRUSTED_SUPPORT * HALF_TRUSTED_SUPPORT);
        let trend = Vec::from_iter(posterior.mean.iter().map(|it| it * reach * typical));

        let error = |it: &LeftOut| missed(it) - dot(&trend, &it.features);
        let surprise = |it: &LeftOut| it.score - it.by_surrogate;
        let lead = |it: &LeftOut| surprise(it) - error(it);
        let share =
            sum(&|it| lead(it) * surprise(it)) / sum(&|it| lead(it).powi(2)).max(f64::MIN_POSITIVE);
        let (squares, drawn) = (
            sum(&|it| (surprise(it) - share.clamp(0.0, 1.0) * lead(it)).powi(2)).max(1e-100),
            sum(&|it| it.by_rankings.variance),
        );
        // In a mean over queries, the rankings' errors cancel more than the surrogate's, which all queries share.
        let share = 1.0 - (1.0 - share.clamp(0.0, 1.0)).powi(2);

        let of_draws = (MOST_EXPLAINED * squares / drawn.max(f64::MIN_POSITIVE)).min(1.0);
        Self {
            share,
            trend,
            posterior,
            unit: reach * typical,
            variance_factors: [of_draws, (squares - of_draws * drawn) / doubts],
        }
    }

    /// Combines two predictions of a setting's mean.
    pub fn mean(&self, forecast: &Forecast, by_surrogate: f64) -> f64 {
        // The trend is fitted near the responses, and far from them it can run away. So it lifts no
        // setting above what both models say.
        let with_trend = forecast.mean + dot(&self.trend, &forecast.missed);
        let by_rankings = with_trend.min(forecast.mean.max(by_surrogate));
        by_surrogate + self.share * (by_rankings - by_surrogate)
    }

    /// Takes a setting's features, less what the responses have of them. The dot product of two such
    /// vectors is the covariance that doubt about the trend causes.
    pub fn trend_sensitivity(&self, features: &[f64]) -> Vec<f64> {
        self.posterior.precision.whiten(features.iter().map(|it| self.unit * it).collect())
    }

    /// Returns the standard deviation of one prediction's error.
    pub fn deviation(&self, prediction: &Prediction) -> f64 {
        dot(&self.variance_factors, &[prediction.variance, prediction.doubt * prediction.doubt])
            .sqrt()
    }
}
