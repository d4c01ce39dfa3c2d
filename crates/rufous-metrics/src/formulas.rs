//! The standard definitions: trec_eval's, wherever it has the metric.

use crate::metric::{Kind, Metric};
use crate::rule::Rule;

/// A hit, as looked up in the judgements.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hit {
    pub grade: Option<f64>,
    /// Whether the same id came earlier in the list.
    pub repeat: bool,
}

impl Hit {
    /// As in trec_eval, a negative grade marks a document that was pooled but not judged.
    pub fn judged_grade(&self) -> Option<f64> {
        self.grade.filter(|&grade| grade >= 0.0)
    }
}

/// What a hit counts as, by its judgement or by assumption.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Graded {
    pub grade: f64,
    /// The grade after the table of gains.
    pub worth: f64,
}

/// What one metric needs to know of all judgements of one query.
#[derive(Debug, Default)]
pub(crate) struct Ideal {
    relevant: usize,
    irrelevant: usize,
    /// The gains above 0 of the best possible ranking, down to the cut-off.
    gains: Box<[f64]>,
    dcg: f64,
}

impl Ideal {
    pub fn new(rule: &Rule, grades: impl Iterator<Item = f64> + Clone) -> Self {
        let grades = grades.filter(|&grade| grade >= 0.0);
        if rule.metric.uses_threshold() {
            let relevant = grades.clone().filter(|&grade| rule.is_relevant(grade)).count();
            return Self { relevant, irrelevant: grades.count() - relevant, ..Self::default() };
        }
        let wanted = match rule.metric.kind {
            Kind::Ndcg => rule.cutoff(),
            Kind::Rbp => 1,
            _ => return Self::default(),
        };
        let mut gains: Vec<f64> =
            grades.map(|grade| rule.gain(rule.worth(grade))).filter(|&gain| gain > 0.0).collect();
        gains.sort_unstable_by(|a, b| b.total_cmp(a));
        gains.truncate(wanted);
        Self { dcg: dcg(gains.iter().copied()), gains: gains.into(), ..Self::default() }
    }

    /// The ideal DCG if `count` more documents had been judged to gain `gain`.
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

/// Hits that get an assumed grade count as if they had been judged so, in the ideal ranking and
/// the number of relevant documents too. That keeps nDCG, recall and AP within 0..1.
pub(crate) fn score(rule: &Rule, ideal: &Ideal, hits: &[Hit], assumed: Option<Graded>) -> f64 {
    let metric = &rule.metric;
    let top = hits
        .iter()
        .filter(|hit| !metric.judged_only || hit.judged_grade().is_some())
        .take(rule.cutoff());
    let graded = top.clone().map(|hit| match hit.judged_grade() {
        _ if hit.repeat => None,
        Some(grade) => Some(Graded { grade, worth: rule.worth(grade) }),
        None => assumed,
    });
    let gains = graded.clone().map(|hit| hit.map_or(0.0, |hit| rule.gain(hit.worth)));
    let relevance = graded.clone().map(|hit| hit.is_some_and(|hit| rule.is_relevant(hit.grade)));

    let (assumed_count, assumed_gain, assumed_relevant) =
        assumed.map_or((0, 0.0, false), |assumed| {
            let count =
                top.clone().filter(|hit| !hit.repeat && hit.judged_grade().is_none()).count();
            (count, rule.gain(assumed.worth), rule.is_relevant(assumed.grade))
        });
    let all_relevant = ideal.relevant + if assumed_relevant { assumed_count } else { 0 };

    match metric.kind {
        Kind::Dcg => dcg(gains),
        Kind::Ndcg => ratio(dcg(gains), ideal.dcg_with(assumed_count, assumed_gain, rule.cutoff())),
        Kind::Precision => count(relevance) / rule.cutoff() as f64,
        Kind::Recall => ratio(count(relevance), all_relevant as f64),
        Kind::RPrecision => ratio(count(relevance.take(all_relevant)), all_relevant as f64),
        Kind::AveragePrecision => ratio(sum_of_precisions(relevance), all_relevant as f64),
        Kind::ReciprocalRank => relevant_ranks(relevance).next().map_or(0.0, |rank| 1.0 / rank),
        Kind::Success => relevant_ranks(relevance).next().map_or(0.0, |_| 1.0),
        Kind::Bpref => bpref(rule, ideal, hits),
        Kind::Judged => {
            ratio(count(top.clone().map(|hit| hit.judged_grade().is_some())), top.count() as f64)
        }
        Kind::Err => err(graded.map(|hit| hit.map_or(0.0, |hit| rule.stopping_chance(hit.grade)))),
        Kind::Rbp => {
            let persistence = metric.persistence.unwrap_or(Metric::DEFAULT_PERSISTENCE);
            if metric.uses_threshold() {
                return rbp(relevance.map(f64::from), persistence);
            }
            // trec_eval scales gains into 0..1 by the query's highest, if they do not lie there already.
            let highest = ideal.gains.first().map_or(1.0, |gain| gain.max(1.0));
            rbp(gains, persistence)
                / if assumed_count > 0 { highest.max(assumed_gain) } else { highest }
        }
        Kind::Empty => f64::from(hits.is_empty()),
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

fn dcg(gains: impl Iterator<Item = f64>) -> f64 {
    ranked(gains)
        .filter(|&(_, gain)| gain != 0.0)
        .map(|(rank, gain)| gain / (rank + 1.0).log2())
        .sum()
}

fn sum_of_precisions(relevance: impl Iterator<Item = bool>) -> f64 {
    ranked(relevant_ranks(relevance)).map(|(found, rank)| found / rank).sum()
}

fn bpref(rule: &Rule, ideal: &Ideal, hits: &[Hit]) -> f64 {
    let most_counted = ideal.relevant.min(ideal.irrelevant);
    let mut irrelevant_above = 0;
    let mut sum = 0.0;
    for grade in hits.iter().filter(|hit| !hit.repeat).filter_map(Hit::judged_grade) {
        if rule.is_relevant(grade) {
            sum += 1.0 - ratio(most_counted.min(irrelevant_above) as f64, most_counted as f64);
        } else {
            irrelevant_above += 1;
        }
    }
    ratio(sum, ideal.relevant as f64)
}

pub(crate) fn err(stopping_chances: impl Iterator<Item = f64>) -> f64 {
    let mut still_reading = 1.0;
    let mut sum = 0.0;
    for (rank, stops) in ranked(stopping_chances) {
        sum += still_reading * stops / rank;
        still_reading *= 1.0 - stops;
    }
    sum
}

fn rbp(gains: impl Iterator<Item = f64>, persistence: f64) -> f64 {
    let mut still_reading = 1.0;
    let mut sum = 0.0;
    for gain in gains {
        sum += still_reading * gain;
        still_reading *= persistence;
    }
    (1.0 - persistence) * sum
}
