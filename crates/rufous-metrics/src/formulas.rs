//! The standard definitions: trec_eval's, wherever it has the metric.

use std::sync::LazyLock;

use crate::metric::{Metric, MetricKind};
use crate::resolved_metric::ResolvedMetric;

/// A hit, as looked up in the judgements.
#[derive(Debug, Clone, Copy)]
pub(crate) struct JudgedHit {
    pub grade: Option<f64>,
    /// Whether the same id came earlier in the list.
    pub repeat: bool,
}

impl JudgedHit {
    /// Returns the grade if the hit was judged. As in trec_eval, a negative grade marks a document
    /// that was pooled but not judged.
    pub fn judged_grade(&self) -> Option<f64> {
        self.grade.filter(|&grade| grade >= 0.0)
    }
}

/// The grade that a hit counts as, whether it was judged or assumed.
#[derive(Debug, Clone, Copy)]
pub(crate) struct EffectiveGrade {
    pub grade: f64,
    /// The grade after the gain table has been applied.
    pub mapped_grade: f64,
}

/// The best possible ranking of one query, reduced to what one metric needs of it.
#[derive(Debug, Default)]
pub(crate) struct IdealRanking {
    relevant: usize,
    irrelevant: usize,
    /// The gains above 0 of the best possible ranking, down to the cut-off.
    gains: Box<[f64]>,
    dcg: f64,
}

impl IdealRanking {
    pub fn new(resolved: &ResolvedMetric, grades: impl Iterator<Item = f64> + Clone) -> Self {
        let grades = grades.filter(|&grade| grade >= 0.0);
        if resolved.metric.uses_threshold() {
            let relevant = grades.clone().filter(|&grade| resolved.is_relevant(grade)).count();
            return Self { relevant, irrelevant: grades.count() - relevant, ..Self::default() };
        }
        let wanted = match resolved.metric.kind {
            MetricKind::Ndcg => resolved.cutoff(),
            MetricKind::Rbp => 1,
            _ => return Self::default(),
        };
        let mut gains: Vec<f64> = grades
            .map(|grade| resolved.gain(resolved.map_grade(grade)))
            .filter(|&gain| gain > 0.0)
            .collect();
        gains.sort_unstable_by(|a, b| b.total_cmp(a));
        gains.truncate(wanted);
        Self { dcg: dcg(gains.iter().copied()), gains: gains.into(), ..Self::default() }
    }

    /// Computes the ideal DCG as if `count` more documents had been judged to gain `gain`.
    fn dcg_with(&self, count: usize, gain: f64, cutoff: usize) -> f64 {
        if count == 0 {
            return self.dcg;
        }
        let (better, worse) =
            self.gains.split_at(self.gains.partition_point(|&judged| judged > gain));
        let merged = better
            .iter()
            .copied()
            .chain(std::iter::repeat_n(gain, count))
            .chain(worse.iter().copied());
        dcg(merged.take(cutoff))
    }
}

/// Scores one ranking by one metric.
///
/// Hits that get an assumed grade count as if they had been judged so, in the ideal ranking and the
/// number of relevant documents too. That keeps nDCG, recall and AP within 0..1.
pub(crate) fn score(
    resolved: &ResolvedMetric,
    ideal: &IdealRanking,
    hits: &[JudgedHit],
    assumed: Option<EffectiveGrade>,
) -> f64 {
    let metric = &resolved.metric;
    let top = hits
        .iter()
        .filter(|hit| !metric.judged_only || hit.judged_grade().is_some())
        .take(resolved.cutoff());
    let graded = top.clone().map(|hit| match hit.judged_grade() {
        _ if hit.repeat => None,
        Some(grade) => Some(EffectiveGrade { grade, mapped_grade: resolved.map_grade(grade) }),
        None => assumed,
    });
    let gains = graded.clone().map(|hit| hit.map_or(0.0, |hit| resolved.gain(hit.mapped_grade)));
    let relevance =
        graded.clone().map(|hit| hit.is_some_and(|hit| resolved.is_relevant(hit.grade)));

    let is_assumed = |hit: &&JudgedHit| !hit.repeat && hit.judged_grade().is_none();
    let assumed_count = if assumed.is_some() { top.clone().filter(is_assumed).count() } else { 0 };
    let assumed_gain = assumed.map_or(0.0, |assumed| resolved.gain(assumed.mapped_grade));
    let assumed_relevant = assumed.is_some_and(|assumed| resolved.is_relevant(assumed.grade));
    let all_relevant = ideal.relevant + if assumed_relevant { assumed_count } else { 0 };

    match metric.kind {
        MetricKind::Dcg => dcg(gains),
        MetricKind::Ndcg => {
            ratio(dcg(gains), ideal.dcg_with(assumed_count, assumed_gain, resolved.cutoff()))
        }
        MetricKind::Precision => count(relevance) / resolved.cutoff() as f64,
        MetricKind::Recall => ratio(count(relevance), all_relevant as f64),
        MetricKind::RPrecision => ratio(count(relevance.take(all_relevant)), all_relevant as f64),
        MetricKind::AveragePrecision => ratio(sum_of_precisions(relevance), all_relevant as f64),
        MetricKind::ReciprocalRank => {
            relevant_ranks(relevance).next().map_or(0.0, |rank| 1.0 / rank)
        }
        MetricKind::Success => relevant_ranks(relevance).next().map_or(0.0, |_| 1.0),
        MetricKind::Bpref => bpref(resolved, ideal, hits),
        MetricKind::Judged => {
            let judged = count(top.clone().map(|hit| hit.judged_grade().is_some()));
            if metric.counts { judged } else { ratio(judged, top.count() as f64) }
        }
        MetricKind::Err => {
            err(graded.map(|hit| hit.map_or(0.0, |hit| resolved.stopping_chance(hit.grade))))
        }
        MetricKind::Rbp => {
            let persistence = metric.persistence.unwrap_or(Metric::DEFAULT_PERSISTENCE);
            if metric.uses_threshold() {
                return rbp(relevance.map(f64::from), persistence);
            }
            // trec_eval scales gains into 0..1 by the query's highest, if they do not lie there already.
            let highest = ideal.gains.first().map_or(1.0, |gain| gain.max(1.0));
            let scale = if assumed_count > 0 { highest.max(assumed_gain) } else { highest };
            rbp(gains, persistence) / scale
        }
        MetricKind::Empty => f64::from(hits.is_empty()),
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn count(flags: impl Iterator<Item = bool>) -> f64 {
    flags.filter(|&flag| flag).count() as f64
}

/// Pairs each item with its rank, from 1.
pub(crate) fn ranked<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = (f64, T)> {
    items.enumerate().map(|(index, item)| ((index + 1) as f64, item))
}

fn relevant_ranks(relevance: impl Iterator<Item = bool>) -> impl Iterator<Item = f64> {
    ranked(relevance).filter_map(|(rank, relevant)| relevant.then_some(rank))
}

/// Returns what DCG divides the gain at a place by, counting from 0.
pub(crate) fn dcg_divisor(place: usize) -> f64 {
    fn compute(place: usize) -> f64 {
        (place as f64 + 2.0).log2()
    }
    // A search scores millions of drawn rankings, and would spend a quarter of its time on logarithms.
    static FIRST: LazyLock<[f64; 128]> = LazyLock::new(|| std::array::from_fn(compute));
    FIRST.get(place).copied().unwrap_or_else(|| compute(place))
}

pub(crate) fn dcg(gains: impl Iterator<Item = f64>) -> f64 {
    let gaining = gains.enumerate().filter(|&(_, gain)| gain != 0.0);
    gaining.map(|(place, gain)| gain / dcg_divisor(place)).sum()
}

fn sum_of_precisions(relevance: impl Iterator<Item = bool>) -> f64 {
    ranked(relevant_ranks(relevance)).map(|(found, rank)| found / rank).sum()
}

/// Computes binary preference: how rarely judged irrelevant hits rank above relevant ones.
fn bpref(resolved: &ResolvedMetric, ideal: &IdealRanking, hits: &[JudgedHit]) -> f64 {
    let most_counted = ideal.relevant.min(ideal.irrelevant);
    let mut irrelevant_above = 0;
    let mut sum = 0.0;
    for grade in hits.iter().filter(|hit| !hit.repeat).filter_map(JudgedHit::judged_grade) {
        if resolved.is_relevant(grade) {
            sum += 1.0 - ratio(most_counted.min(irrelevant_above) as f64, most_counted as f64);
        } else {
            irrelevant_above += 1;
        }
    }
    ratio(sum, ideal.relevant as f64)
}

/// Computes expected reciprocal rank: the mean of 1 / the rank at which a reader stops.
pub(crate) fn err(stopping_chances: impl Iterator<Item = f64>) -> f64 {
    let mut still_reading = 1.0;
    let mut sum = 0.0;
    for (rank, stops) in ranked(stopping_chances) {
        sum += still_reading * stops / rank;
        still_reading *= 1.0 - stops;
    }
    sum
}

/// Computes rank-biased precision: the mean gain per hit for a reader who goes on with probability
/// `persistence`.
pub(crate) fn rbp(gains: impl Iterator<Item = f64>, persistence: f64) -> f64 {
    let mut still_reading = 1.0;
    let mut sum = 0.0;
    for gain in gains {
        sum += still_reading * gain;
        still_reading *= persistence;
    }
    (1.0 - persistence) * sum
}
