//! Measures one setting's gain over the baseline from a random sample of labels.
//!
//! The gain under the model's estimates is corrected by the model's errors on the sample, each
//! divided by its chance of being drawn. That is unbiased however wrong the model is, and a better
//! model only makes the interval narrower.

use rufous_metrics::ExpectedMetric;
use rufous_metrics::statistics::{PairedT, paired_t};
use rufous_search::Rng;

use crate::evidence::Grades;
use crate::features::Pool;
use crate::grade_model::GradeModel;
use crate::pool::Pair;
use crate::sampling;
use crate::scores::Scores;

/// A smaller sample says too little about its own error.
pub const LEAST_SIZE: usize = 30;
/// No pair's size is less than this share of the mean, so that none weighs too much when it is drawn.
const LEAST_SIZE_SHARE: f64 = 0.3;
/// A drawn pair's error is measured against a model that has not seen the labels of its fold.
const FOLDS: usize = 3;
/// A gain that is this many times its interval's half-width is confirmed about four times in five.
const POWER_MARGIN: f64 = 1.4;

/// A setting, and the baseline that it is held against.
#[derive(Debug, Clone, Copy)]
pub struct Contest {
    pub setting: u64,
    pub baseline: u64,
}

/// A gain with its interval.
#[derive(Debug, Clone, Copy)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub confidence: f64,
    /// Whether the metric is not linear in its hits, so that the correction is not exact.
    pub is_approximate: bool,
}

/// Returns the confidence of a question's draw with this number, from 0.
///
/// The first has a risk of 2.5% to claim a gain that is not there. All later ones together have
/// another 1%. That keeps the risk below 5%, with room for the bias of having picked the setting.
pub fn confidence(number: usize) -> f64 {
    if number == 0 { 0.95 } else { 1.0 - 0.02 / (number * (number + 1)) as f64 }
}

/// One query of a contest.
struct ContestedQuery {
    query: usize,
    /// Its share of the total weight.
    weight: f64,
    gain: f64,
    /// How much the gain rises with each document's value.
    slopes: Vec<f64>,
}

impl Contest {
    /// Lists the queries that count and were tried with both settings, each with their two rankings.
    fn rankings(self, pool: &Pool) -> impl Iterator<Item = (usize, [usize; 2])> {
        let counted = pool.queries.iter().enumerate().filter(|(_, query)| query.weight > 0.0);
        counted.filter_map(move |(index, query)| {
            Some((index, [query.ranking_of(self.setting)?, query.ranking_of(self.baseline)?]))
        })
    }

    /// Lists each of those queries with the ids that the two settings have down to `depth`, and
    /// their places.
    pub fn hits(
        self,
        pool: &Pool,
        depth: usize,
    ) -> impl Iterator<Item = (usize, [Vec<(usize, &str)>; 2])> {
        self.rankings(pool).map(move |(query, rankings)| {
            let pooled = &pool.queries[query];
            let hits = |ranking| {
                let top = pooled.hits(ranking).filter(|(place, _)| *place < depth);
                top.map(|(place, document)| (place, &*pooled.ids[document])).collect()
            };
            (query, rankings.map(hits))
        })
    }

    fn queries(self, scores: &Scores) -> Vec<ContestedQuery> {
        let pool = scores.pool;
        let total: f64 = self.rankings(pool).map(|(query, _)| pool.queries[query].weight).sum();
        let contested = |(query, [own, baseline]): (usize, [usize; 2])| {
            let (mut slopes, of_query) =
                (vec![0.0; pool.queries[query].ids.len()], scores.slopes(query));
            of_query.for_each(own, |document, slope| slopes[document] += slope);
            of_query.for_each(baseline, |document, slope| slopes[document] -= slope);
            let gain = scores.of_ranking(query, own) - scores.of_ranking(query, baseline);
            ContestedQuery { query, weight: pool.queries[query].weight / total, gain, slopes }
        };
        self.rankings(pool).map(contested).collect()
    }
}

fn test_gains(queries: &[ContestedQuery]) -> Option<PairedT> {
    let (gains, weights): (Vec<_>, Vec<_>) = queries.iter().map(|it| (it.gain, it.weight)).unzip();
    paired_t(&gains, &weights).filter(|_| queries.len() > 2)
}

/// The pairs that a draw picks from: those that move the gain, and that have no grade.
pub struct Frame {
    pub contest: Contest,
    pairs: Vec<Pair>,
    /// How far each pair may move the gain.
    deviations: Vec<f64>,
    /// The gain by the estimates, with its error between queries.
    estimated: PairedT,
}

impl Frame {
    /// Returns `None` if there are too few queries for an interval.
    pub fn new(
        scores: &Scores,
        model: &GradeModel,
        grades: &Grades,
        contest: Contest,
    ) -> Option<Self> {
        let queries = contest.queries(scores);
        let (mut pairs, mut deviations, mut variances) = (Vec::new(), Vec::new(), 0.0);
        for ContestedQuery { query, weight, slopes, .. } in &queries {
            for (document, slope) in slopes.iter().enumerate().filter(|(_, it)| it.abs() > 1e-12) {
                let pair = Pair { query: *query, document };
                if grades.of(pair).is_none() {
                    variances += scores.metric.variance_of_estimate(model.expected_grade(pair));
                    pairs.push(pair);
                    deviations.push(weight * slope.abs());
                }
            }
        }
        // Every grade counts as equally unknown. A pair that the model is wrongly sure of would
        // otherwise have a small chance, and so weigh far too much when it is drawn.
        let deviation = (variances / pairs.len() as f64).sqrt();
        deviations.iter_mut().for_each(|it| *it *= deviation);
        Some(Self { contest, pairs, deviations, estimated: test_gains(&queries)? })
    }

    pub fn size(&self) -> usize {
        self.pairs.len()
    }

    pub fn estimated_gain(&self) -> f64 {
        self.estimated.mean
    }

    fn chances(&self, size: usize) -> Vec<f64> {
        let mean = self.deviations.iter().sum::<f64>() / self.pairs.len() as f64;
        let least = (LEAST_SIZE_SHARE * mean).max(1e-100);
        sampling::chances(&Vec::from_iter(self.deviations.iter().map(|it| it.max(least))), size)
    }

    /// Draws pairs, each with its chance, in a random order.
    pub fn draw(&self, size: usize, seed: u64) -> Vec<(Pair, f64)> {
        let (mut rng, chances) = (Rng::new(seed, 2), self.chances(size));
        let mut order = Vec::from_iter(0..self.pairs.len());
        rng.shuffle(&mut order);
        let picked =
            sampling::systematic(&Vec::from_iter(order.iter().map(|it| chances[*it])), &mut rng);
        picked.into_iter().map(|place| (self.pairs[order[place]], chances[order[place]])).collect()
    }

    fn half_width(&self, size: usize, confidence: f64) -> f64 {
        let variances =
            self.deviations.iter().zip(self.chances(size)).map(|(it, chance)| it * it / chance);
        let error = (self.estimated.standard_error.powi(2) + variances.sum::<f64>()).sqrt();
        PairedT { mean: 0.0, standard_error: error, ..self.estimated }.interval(confidence).1
    }

    /// Returns the size of a draw that is likely to confirm this gain, or `None` if not even all
    /// pairs would.
    pub fn size_to_confirm(&self, gain: f64, confidence: f64) -> Option<usize> {
        let mut size = LEAST_SIZE;
        while size < self.size() && POWER_MARGIN * self.half_width(size, confidence) > gain {
            size = (size * 5 / 4).next_multiple_of(10);
        }
        let size = size.min(self.size());
        (self.half_width(size, confidence) < gain).then_some(size)
    }
}

/// A complete draw.
pub struct Sample<'a> {
    pub contest: Contest,
    /// The set's version when it was drawn. Later labels count only if they were drawn.
    pub version: u64,
    pub pairs: &'a [(Pair, f64)],
    /// How much the choice of the setting flattered it. The interval's lower end allows for that.
    pub optimism: f64,
    pub confidence: f64,
}

fn fold(pair: Pair) -> usize {
    (pair.query + pair.document) % FOLDS
}

impl Sample<'_> {
    /// Returns the grades as they were at the draw, with those of the drawn pairs that are kept.
    fn grades_with(&self, grades: &Grades, is_kept: impl Fn(Pair) -> bool) -> Grades {
        let mut earlier = grades.clone();
        for given in earlier.0.iter_mut().flat_map(|query| &mut query.pooled) {
            given.grade.take_if(|_| given.since > self.version);
        }
        for (pair, _) in self.pairs.iter().filter(|(pair, _)| is_kept(*pair)) {
            earlier.0[pair.query].pooled[pair.document] = grades.given(*pair);
        }
        earlier
    }

    /// Measures the gain. `metric_for` gives the metric under a model's distribution of grades.
    pub fn measure(
        &self,
        pool: &Pool,
        grades: &Grades,
        metric_for: impl Fn(&GradeModel) -> Option<ExpectedMetric>,
    ) -> Option<Interval> {
        let all = self.grades_with(grades, |_| true);
        let model = GradeModel::fit(pool, &all);
        let metric = metric_for(&model)?;
        let mut scores = Scores::new(pool, &metric, &all, Some(&model));
        let mut predicted = vec![0.0; self.pairs.len()];
        for own_fold in 0..FOLDS {
            let others = self.grades_with(grades, |pair| fold(pair) != own_fold);
            let blind = GradeModel::fit(pool, &others);
            let blind_metric = metric_for(&blind)?;
            let predict = |pair| blind_metric.value_of_estimate(blind.expected_grade(pair));
            for pair in all.pairs().filter(|it| fold(*it) == own_fold && all.of(*it).is_none()) {
                scores.queries[pair.query].values[pair.document] = predict(pair);
            }
            for ((pair, _), predicted) in self.pairs.iter().zip(&mut predicted) {
                if fold(*pair) == own_fold {
                    *predicted = predict(*pair);
                }
            }
        }

        let mut queries = self.contest.queries(&scores);
        let mut modelled_variance = 0.0;
        for ((pair, chance), predicted) in self.pairs.iter().zip(predicted) {
            let position = queries.binary_search_by_key(&pair.query, |it| it.query).ok()?;
            let query = &mut queries[position];
            let (slope, value) =
                (query.slopes[pair.document], scores.queries[pair.query].values[pair.document]);
            // The gain already has the pair's own grade, so its error stands for the undrawn pairs.
            query.gain += slope * (value - predicted) * (1.0 / chance - 1.0);
            let variance = metric.variance_of_estimate(model.expected_grade(*pair));
            modelled_variance +=
                (query.weight * slope / chance).powi(2) * (1.0 - chance) * variance;
        }
        // The corrected gains vary between queries and by the sampling, so their spread covers
        // both. A sample that happens to hold no surprise must not make it vanish.
        let test = test_gains(&queries)?;
        let standard_error = test.standard_error.max(modelled_variance.sqrt());
        let (low, high) = PairedT { standard_error, ..test }.interval(self.confidence);
        Some(Interval {
            value: test.mean,
            low: low - self.optimism,
            high,
            confidence: self.confidence,
            is_approximate: !metric.is_linear(),
        })
    }
}
