//! Constraints on a search's winner, which only its scores can tell, and the models of those scores.

use std::collections::{BTreeMap, BTreeSet};

use crate::observation::{Observation, Pair};
use crate::problem::Problem;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// Once this many settings' scores have shown no change, a measure is taken to be constant.
const ENOUGH_EQUAL_SCORES: usize = 40;

/// What the winner must meet.
#[derive(Default)]
pub struct Constraints {
    pub conditions: Vec<Constraint>,
    /// The settings that are known to break one. Any other that has a score on every query meets all.
    pub broken: BTreeSet<u64>,
}

/// Takes the value of each measure, and returns how far those are from meeting a condition, or 0.
pub type Shortfall = Box<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// One condition on some weighted means of a setting's scores.
pub struct Constraint {
    pub measures: Vec<Measure>,
    pub shortfall: Shortfall,
}

/// A weighted mean over some of the training queries.
pub struct Measure {
    /// Those queries, in order. There must be at least one.
    pub queries: Vec<u32>,
    /// The weight of each, which must be above 0.
    pub weights: Vec<f64>,
    /// The scores so far, sorted. A pair's query is an index into `queries`.
    pub seen: Vec<Observation>,
}

impl Constraint {
    /// Returns a shortfall that a model's rounding explains. A measure that moves in steps, such as
    /// a count, is estimated as slightly above or below a step that it lies on.
    pub(crate) fn tolerance(&self) -> f64 {
        let steps = self.measures.iter().filter_map(Measure::least_step);
        steps.reduce(f64::min).unwrap_or(0.0) / 2.0
    }
}

impl Measure {
    fn by_query(&self) -> impl Iterator<Item = &[Observation]> {
        self.seen.chunk_by(|a, b| a.pair.query == b.pair.query)
    }

    /// Returns the least by which one query has moved the mean, if any has.
    fn least_step(&self) -> Option<f64> {
        let total: f64 = self.weights.iter().sum();
        let steps = self.by_query().flat_map(|scores| {
            let share = self.weights[scores[0].pair.query as usize] / total;
            scores.iter().map(move |seen| share * (seen.score - scores[0].score).abs())
        });
        steps.filter(|step| *step > 0.0).reduce(f64::min)
    }

    /// Returns its value, if no setting has changed it and enough have been tried to tell.
    fn constant(&self) -> Option<f64> {
        let repeats = self.seen.len() - self.by_query().count();
        let is_settled = repeats >= ENOUGH_EQUAL_SCORES.min(2 * self.queries.len());
        if self.least_step().is_some() || !(is_settled || self.seen.is_empty()) {
            return None;
        }
        let (mut sum, mut total) = (0.0, 0.0);
        for scores in self.by_query() {
            let weight = self.weights[scores[0].pair.query as usize];
            sum += weight * scores[0].score;
            total += weight;
        }
        Some(if total > 0.0 { sum / total } else { 0.0 })
    }

    /// Returns the mean of each setting that has a score on all of its queries.
    pub(crate) fn exact_means(&self) -> BTreeMap<u64, f64> {
        exact_means(&self.weights, &self.seen)
    }

    /// Converts one of its own pairs to the search's numbering of the queries.
    pub(crate) fn in_search(&self, pair: Pair) -> Pair {
        Pair { query: self.queries[pair.query as usize], ..pair }
    }
}

/// Returns the weighted mean of each setting that has a score on every query.
pub(crate) fn exact_means(weights: &[f64], seen: &[Observation]) -> BTreeMap<u64, f64> {
    let total: f64 = weights.iter().sum();
    let mut sums: BTreeMap<u64, (usize, f64)> = BTreeMap::new();
    for Observation { pair, score } in seen {
        let (count, sum) = sums.entry(pair.setting).or_default();
        *count += 1;
        *sum += weights[pair.query as usize] / total * score;
    }
    let complete = sums.into_iter().filter(|(_, (count, _))| *count == weights.len());
    complete.map(|(setting, (_, mean))| (setting, mean)).collect()
}

/// What is believed about one measure under any setting.
pub(crate) enum MeasureModel<'a> {
    Constant(f64),
    Fitted(Box<Surrogate<'a>>),
}

impl<'a> MeasureModel<'a> {
    pub fn fit(problem: &'a Problem, measure: &Measure, rng: &mut Rng) -> Self {
        match measure.constant() {
            Some(value) => Self::Constant(value),
            None => Self::Fitted(Box::new(Surrogate::fit_to(
                &problem.space,
                &measure.weights,
                &measure.seen,
                rng,
            ))),
        }
    }

    /// Estimates its value, with noise smoothed out.
    pub fn estimates(&self, settings: &[u64]) -> Vec<f64> {
        match self {
            Self::Constant(value) => vec![*value; settings.len()],
            Self::Fitted(surrogate) => surrogate.estimates(settings),
        }
    }
}
