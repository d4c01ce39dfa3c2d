//! A metric's expected value, where some hits have only an estimated grade.
//!
//! Each hit has a **value**: its gain, its chance of being relevant, or ERR's chance that a reader
//! stops there. A score is a sum over a ranking's values, times a factor that depends on the query.

use crate::formulas::{dcg, dcg_divisor, err, ranked, rbp};
use crate::grade_distribution::{GradeDistribution, MeanByGrade};
use crate::metric::{Metric, MetricKind};
use crate::resolved_metric::ResolvedMetric;

/// Scores rankings by one metric, taking the unjudged hits' grades as independent.
#[derive(Debug, Clone)]
pub struct ExpectedMetric {
    resolved: ResolvedMetric,
    mean: MeanByGrade,
    mean_square: MeanByGrade,
    /// Each value above 0 that an unjudged hit may have, with its chance of reaching it, in order.
    thresholds: Vec<(f64, MeanByGrade)>,
}

/// What a metric needs of all that is known about a query's documents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Normaliser {
    /// The expected sum of the best possible ranking, or 1 for a metric that has no such divisor.
    pub ideal: f64,
    /// The chance that the query has a relevant document, without which such a metric is 0.
    pub chance_of_any: f64,
    /// How many hits count.
    pub depth: usize,
}

impl ExpectedMetric {
    /// Returns `None` for a metric that looks only at which hits are judged, or at none's grade.
    pub(crate) fn new(resolved: &ResolvedMetric, grades: &GradeDistribution) -> Option<Self> {
        if resolved.kolibri || !resolved.metric.takes_estimates() {
            return None;
        }
        let values = Vec::from_iter(grades.levels().iter().map(|grade| value(resolved, *grade)));
        let squares = Vec::from_iter(values.iter().map(|value| value * value));
        let mut positive = Vec::from_iter(values.iter().copied().filter(|value| *value > 0.0));
        positive.sort_by(f64::total_cmp);
        positive.dedup();
        let with_chance = |threshold: f64| {
            let reaches = values.iter().map(|value| f64::from(*value >= threshold));
            (threshold, grades.mean_of(&Vec::from_iter(reaches)))
        };
        Some(Self {
            resolved: resolved.clone(),
            mean: grades.mean_of(&values),
            mean_square: grades.mean_of(&squares),
            thresholds: positive.into_iter().map(with_chance).collect(),
        })
    }

    /// Returns how many hits the metric looks at.
    pub fn cutoff(&self) -> usize {
        self.resolved.cutoff()
    }

    /// Returns whether a hit's effect on the sum is the same whatever the other hits are worth.
    pub fn is_linear(&self) -> bool {
        use MetricKind::*;
        !matches!(self.resolved.metric.kind, AveragePrecision | ReciprocalRank | Success | Err)
    }

    pub fn value_of_grade(&self, grade: f64) -> f64 {
        value(&self.resolved, grade)
    }

    pub fn value_of_estimate(&self, expected_grade: f64) -> f64 {
        self.mean.at(expected_grade)
    }

    pub fn variance_of_estimate(&self, expected_grade: f64) -> f64 {
        (self.mean_square.at(expected_grade) - self.mean.at(expected_grade).powi(2)).max(0.0)
    }

    /// Scores a ranking from its hits' values. Only DCG can pass 1, whatever the normaliser.
    pub fn score(&self, values: &[f64], normaliser: &Normaliser) -> f64 {
        let score = self.sum(values, normaliser) * normaliser.factor() + 0.0;
        if self.resolved.metric.kind == MetricKind::Dcg { score } else { score.min(1.0) }
    }

    /// Sums up the values of a ranking's hits, down to the normaliser's depth.
    pub fn sum(&self, values: &[f64], normaliser: &Normaliser) -> f64 {
        let values = values.iter().copied().take(normaliser.depth);
        let metric = &self.resolved.metric;
        match metric.kind {
            MetricKind::Dcg | MetricKind::Ndcg => dcg(values),
            MetricKind::Precision => values.sum::<f64>() / self.cutoff() as f64,
            MetricKind::AveragePrecision => expected_sum_of_precisions(values),
            MetricKind::ReciprocalRank | MetricKind::Err => err(values),
            MetricKind::Success => 1.0 - values.map(|chance| 1.0 - chance).product::<f64>(),
            MetricKind::Rbp => {
                rbp(values, metric.persistence.unwrap_or(Metric::DEFAULT_PERSISTENCE))
            }
            _ => values.sum(),
        }
    }

    /// Lists how much the sum rises with each hit's value.
    pub fn slopes(&self, values: &[f64], normaliser: &Normaliser) -> Vec<f64> {
        let values = &values[..values.len().min(normaliser.depth)];
        let metric = &self.resolved.metric;
        let persistence = metric.persistence.unwrap_or(Metric::DEFAULT_PERSISTENCE);
        let ranks = (1..=values.len()).map(|rank| rank as f64);
        match metric.kind {
            MetricKind::Dcg | MetricKind::Ndcg => {
                (0..values.len()).map(|place| 1.0 / dcg_divisor(place)).collect()
            }
            MetricKind::Precision => vec![1.0 / self.cutoff() as f64; values.len()],
            MetricKind::AveragePrecision => precision_slopes(values),
            MetricKind::ReciprocalRank | MetricKind::Err => stopping_slopes(values, f64::recip),
            MetricKind::Success => stopping_slopes(values, |_| 1.0),
            MetricKind::Rbp => {
                ranks.map(|it| (1.0 - persistence) * persistence.powf(it - 1.0)).collect()
            }
            _ => vec![1.0; values.len()],
        }
    }

    /// Takes a query's given grades, and the expected grades of its unjudged hits.
    pub fn normaliser(&self, given: &[f64], estimates: &[f64]) -> Normaliser {
        let mut values = Vec::from_iter(given.iter().map(|grade| self.value_of_grade(*grade)));
        values.retain(|value| *value > 0.0);
        values.sort_by(|a, b| b.total_cmp(a));
        let chance_of_none: f64 = match self.thresholds.first() {
            _ if !values.is_empty() => 0.0,
            Some((_, reaches)) => estimates.iter().map(|it| 1.0 - reaches.at(*it)).product(),
            None => 1.0,
        };
        let relevant = || {
            let estimated = estimates.iter().map(|grade| self.value_of_estimate(*grade));
            values.len() as f64 + estimated.sum::<f64>()
        };
        let usual =
            Normaliser { ideal: 1.0, chance_of_any: 1.0 - chance_of_none, depth: self.cutoff() };
        match self.resolved.metric.kind {
            MetricKind::Ndcg => Normaliser { ideal: self.ideal_dcg(&values, estimates), ..usual },
            MetricKind::Recall | MetricKind::AveragePrecision => {
                Normaliser { ideal: relevant(), ..usual }
            }
            MetricKind::RPrecision => Normaliser {
                ideal: relevant(),
                depth: relevant().round().max(1.0) as usize,
                ..usual
            },
            MetricKind::Rbp => {
                let possible = self.thresholds.last().filter(|_| !estimates.is_empty());
                let highest = values.first().into_iter().chain(possible.map(|(value, _)| value));
                Normaliser {
                    ideal: highest.copied().fold(1.0, f64::max),
                    chance_of_any: 1.0,
                    ..usual
                }
            }
            _ => Normaliser { chance_of_any: 1.0, ..usual },
        }
    }

    /// Computes the expected ideal DCG, given the judged gains in falling order.
    ///
    /// That DCG is a sum of layers: between two gains, the layer's thickness times the discounts of
    /// as many ranks as there are documents that reach it.
    fn ideal_dcg(&self, gains: &[f64], estimates: &[f64]) -> f64 {
        let ranks = self.cutoff().min(gains.len() + estimates.len());
        let mut discounts = vec![0.0];
        for rank in 1..=ranks {
            discounts.push(discounts[rank - 1] + 1.0 / dcg_divisor(rank - 1));
        }
        let mut tops = Vec::from_iter(self.thresholds.iter().map(|(value, _)| *value));
        tops.extend(gains.iter().take(ranks));
        tops.sort_by(f64::total_cmp);
        tops.dedup();
        let counts_at = |(threshold, reaches): &(f64, MeanByGrade)| {
            (*threshold, count_chances(estimates.iter().map(|it| reaches.at(*it)), ranks))
        };
        let counts = Vec::from_iter(self.thresholds.iter().map(counts_at));
        let (mut bottom, mut sum) = (0.0, 0.0);
        for top in tops {
            let judged = gains.partition_point(|gain| *gain >= top);
            let reaching = counts.iter().find(|(threshold, _)| *threshold >= top);
            for (count, chance) in reaching.map_or(&[1.0][..], |it| &it.1).iter().enumerate() {
                sum += (top - bottom) * chance * discounts[ranks.min(judged + count)];
            }
            bottom = top;
        }
        sum
    }
}

impl Normaliser {
    /// Returns what turns a ranking's sum into its score.
    pub fn factor(&self) -> f64 {
        if self.ideal > 0.0 { self.chance_of_any / self.ideal } else { 0.0 }
    }
}

fn value(resolved: &ResolvedMetric, grade: f64) -> f64 {
    if resolved.metric.uses_gains() {
        resolved.gain(resolved.map_grade(grade))
    } else if resolved.metric.kind == MetricKind::Err {
        resolved.stopping_chance(grade).min(1.0)
    } else {
        f64::from(resolved.is_relevant(grade))
    }
}

fn expected_sum_of_precisions(chances: impl Iterator<Item = f64>) -> f64 {
    let (mut found_above, mut sum) = (0.0, 0.0);
    for (rank, chance) in ranked(chances) {
        sum += chance * (1.0 + found_above) / rank;
        found_above += chance;
    }
    sum
}

/// A relevant hit adds its own precision, and raises that of each relevant hit below it.
fn precision_slopes(chances: &[f64]) -> Vec<f64> {
    let mut below: f64 = ranked(chances.iter()).map(|(rank, chance)| chance / rank).sum();
    let (mut found_above, mut slopes) = (0.0, Vec::with_capacity(chances.len()));
    for (rank, chance) in ranked(chances.iter()) {
        below -= chance / rank;
        slopes.push((1.0 + found_above) / rank + below);
        found_above += chance;
    }
    slopes
}

/// A reader who gets to a hit and stops there has its rank's reward, in place of what lies below.
fn stopping_slopes(chances: &[f64], reward: impl Fn(f64) -> f64) -> Vec<f64> {
    let (mut slopes, mut below) = (vec![0.0; chances.len()], 0.0);
    for (place, chance) in chances.iter().enumerate().rev() {
        slopes[place] = reward(place as f64 + 1.0) - below;
        below += chance * slopes[place];
    }
    let mut still_reading = 1.0;
    for (slope, chance) in slopes.iter_mut().zip(chances) {
        *slope *= still_reading;
        still_reading *= 1.0 - chance;
    }
    slopes
}

/// Returns the chance that 0, 1, ... of some independent events happen. The last is for `most` or more.
fn count_chances(events: impl Iterator<Item = f64>, most: usize) -> Vec<f64> {
    let mut chances = vec![1.0];
    for event in events {
        if chances.len() <= most {
            chances.push(0.0);
        }
        for count in (0..chances.len() - 1).rev() {
            let moved = chances[count] * event;
            chances[count] -= moved;
            chances[count + 1] += moved;
        }
    }
    chances
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Judgements, Scorer, Scoring, Scratch};

    fn scorer(name: &str, grades: &[f64]) -> Scorer {
        let judged = (0..).zip(grades).map(|(id, grade): (u8, _)| ("q", id.to_string(), *grade));
        let judgements = Judgements::from_iter(judged.chain([("other", "0".to_owned(), 3.0)]));
        Scorer::new(vec![name.parse().unwrap()], &Scoring::default(), Arc::new(judgements)).unwrap()
    }

    /// Scores the ranking of the first four documents by the standard formula.
    fn standard(name: &str, grades: &[f64]) -> f64 {
        let mut scores = Vec::new();
        let ids = ["0", "1", "2", "3"].into_iter();
        scorer(name, grades).score(Some(0), ids, &mut Scratch::default(), &mut scores);
        scores[0].unwrap()
    }

    #[test]
    fn without_estimates_the_scores_are_the_standard_ones() {
        let grades = [0.0, 2.0, 0.5, 3.0, 1.0, 3.0];
        let distribution = GradeDistribution::of_grades(&grades);
        for name in [
            "nDCG@3",
            "nDCG",
            "DCG@4",
            "P@5",
            "R@3",
            "AP",
            "RR",
            "Rprec",
            "Success@1",
            "ERR@4",
            "RBP",
            "P(rel=2)@4",
            "nDCG(dcg='exp-log2')@4",
        ] {
            let metric = scorer(name, &grades).expected(0, &distribution).unwrap();
            let normaliser = metric.normaliser(&grades, &[]);
            let values = Vec::from_iter(grades[..4].iter().map(|it| metric.value_of_grade(*it)));
            let score = metric.score(&values, &normaliser);
            assert!((score - standard(name, &grades)).abs() < 1e-12, "{name}");
        }
    }

    #[test]
    fn a_slope_is_what_raising_one_value_adds() {
        let (distribution, values) = (GradeDistribution::of_grades(&[]), [0.2, 0.7, 0.0, 0.4]);
        for name in ["nDCG@3", "P@5", "R@3", "AP", "RR", "Success@3", "ERR@4", "RBP"] {
            let metric = scorer(name, &[1.0]).expected(0, &distribution).unwrap();
            let normaliser = metric.normaliser(&[1.0], &[]);
            for (place, slope) in metric.slopes(&values, &normaliser).into_iter().enumerate() {
                let mut raised = values;
                raised[place] += 0.1;
                let added = metric.sum(&raised, &normaliser) - metric.sum(&values, &normaliser);
                assert!((added - 0.1 * slope).abs() < 1e-12, "{name} at {place}");
            }
        }
    }

    #[test]
    fn sums_and_the_ideal_are_the_means_over_all_possible_grades() {
        let (distribution, chances) =
            (GradeDistribution::of_grades(&[0.0, 1.0]), [0.25, 0.5, 0.75]);
        let mean_over_outcomes = |score: &dyn Fn([f64; 4]) -> f64| -> f64 {
            let weighted = |outcome: u8| {
                let [a, b, c] = [0, 1, 2].map(|hit| f64::from(outcome >> hit & 1));
                let chance = |hit: usize, grade: f64| 1.0 - (grade - chances[hit]).abs();
                chance(0, a) * chance(1, b) * chance(2, c) * score([a, b, c, 0.5])
            };
            (0..8).map(weighted).sum()
        };
        for name in ["DCG@4", "RR", "Success@2", "P@3", "ERR@4"] {
            let metric = scorer(name, &[1.0]).expected(0, &distribution).unwrap();
            let mut values = chances.map(|chance| metric.value_of_estimate(chance)).to_vec();
            values.push(metric.value_of_grade(0.5));
            let sum = metric.sum(&values, &metric.normaliser(&[0.5], &chances));
            let mean = mean_over_outcomes(&|grades| standard(name, &grades));
            assert!((sum - mean).abs() < 1e-9, "{name}: {sum} for {mean}");
        }
        let metric = scorer("nDCG@2", &[1.0]).expected(0, &distribution).unwrap();
        let mean = mean_over_outcomes(&|grades| metric.normaliser(&grades, &[]).ideal);
        assert!((metric.normaliser(&[0.5], &chances).ideal - mean).abs() < 1e-9);
    }
}
