//! Fills in a metric's parameters from the job's scoring choices and the judgements.

use crate::metric::{Metric, MetricKind};
use crate::{Formulas, Judgements, Scoring, ScoringError, Unjudged};

/// Kolibri's `maxGrade` where a job gives none.
const KOLIBRI_MAX_GRADE: f64 = 3.0;

/// Beyond this, sums of 2^grade overflow.
const MAX_EXPONENT: f64 = 900.0;

/// A metric whose parameters are all settled and checked.
#[derive(Debug, Clone)]
pub(crate) struct ResolvedMetric {
    /// Its parameters hold the job's choices where the metric made none.
    pub metric: Metric,
    /// Whether Kolibri's formula stands in for the standard one.
    pub kolibri: bool,
    /// What ERR multiplies grades by.
    pub stretch: f64,
}

impl ResolvedMetric {
    /// Resolves a metric. Fails if it makes no sense for these judgements.
    pub fn new(
        asked: &Metric,
        scoring: &Scoring,
        judgements: &Judgements,
    ) -> Result<Self, ScoringError> {
        let mut metric = asked.clone();
        let kolibri = scoring.formulas == Formulas::Kolibri
            && match metric.kind {
                MetricKind::Dcg | MetricKind::Ndcg | MetricKind::Precision | MetricKind::Err => {
                    true
                }
                MetricKind::Recall => scoring.is_later_kolibri,
                _ => false,
            };
        if metric.uses_threshold() {
            metric.rel = metric.rel.or(scoring.threshold);
        }
        if metric.uses_gains() && metric.gains.is_empty() {
            metric.gains.clone_from(&scoring.gains);
        }
        metric.judged_only |= scoring.unjudged == Unjudged::Skip
            && !matches!(metric.kind, MetricKind::Judged | MetricKind::Empty);

        let mut stretch = 1.0;
        if metric.kind == MetricKind::Err {
            let stretched = kolibri || (metric.stretch && judgements.top_grade() <= 1.0);
            let usual = if stretched { KOLIBRI_MAX_GRADE } else { judgements.top_grade() };
            let max_grade = metric.max_rel.or(scoring.max_grade).unwrap_or(usual);
            metric.max_rel = Some(max_grade);
            if stretched {
                stretch = max_grade;
            }
        }

        let resolved = Self { metric, kolibri, stretch };
        let name_the_metric = |error: ScoringError| ScoringError {
            problem: format!("{asked}: {}", error.problem),
            ..error
        };
        asked.check().map_err(name_the_metric)?;
        resolved.check(scoring, judgements).map_err(name_the_metric)?;
        Ok(resolved)
    }

    fn check(&self, scoring: &Scoring, judgements: &Judgements) -> Result<(), ScoringError> {
        let metric = &self.metric;
        let top = judgements.top_grade();
        // Labels that are still coming in need not have reached any grade yet.
        let is_growing = judgements.is_empty() || scoring.unjudged == Unjudged::Estimate;
        let assumed = if let Unjudged::Grade(grade) = scoring.unjudged { grade } else { 0.0 };
        let is_listed = |grade| metric.gains.iter().any(|&(listed, _)| listed == grade);
        if !is_growing && !metric.gains.is_empty() && !judgements.all_grades().any(is_listed) {
            return Err(ScoringError::new(
                format!("no judgement has any of the grades in the gains {}", metric.gains_text()),
                format!("list the grades that the judgements use; the highest is {top}"),
            ));
        }
        if metric.exponential
            && judgements.all_grades().chain([assumed]).any(|g| self.map_grade(g) > MAX_EXPONENT)
        {
            return Err(ScoringError::new(
                format!("grades above {MAX_EXPONENT} are too large for exponential gain"),
                "use linear gain, or scale the grades down",
            ));
        }
        // Kolibri makes none of the following checks, and all of its jobs must be able to run.
        if self.kolibri || matches!(metric.kind, MetricKind::Judged | MetricKind::Empty) {
            return Ok(());
        }
        if let Some(threshold) = metric.rel.filter(|&threshold| threshold > top && !is_growing) {
            return Err(ScoringError::new(
                format!(
                    "no judgement reaches the relevance threshold {threshold}; the highest grade is {top}"
                ),
                format!("lower the threshold to {top} or less"),
            ));
        }
        if !is_growing && top <= 0.0 && metric.rel.is_none() && metric.gains.is_empty() {
            return Err(ScoringError::new(
                "no judgement has a grade above 0, so every ranking would score 0",
                "check that the grades are read from the right column, and that higher means better",
            ));
        }
        match metric.max_rel {
            Some(max_grade)
                if max_grade < top * self.stretch || (max_grade == 0.0 && !is_growing) =>
            {
                Err(ScoringError::new(
                    format!("maxGrade is {max_grade}, but the judgements have grades up to {top}"),
                    format!("raise maxGrade to {top} or more, or leave it out"),
                ))
            }
            Some(max_grade) if max_grade < assumed * self.stretch => Err(ScoringError::new(
                format!("the grade for unjudged hits, {assumed}, lies above the top of the scale"),
                "lower that grade, or raise maxGrade",
            )),
            _ => Ok(()),
        }
    }

    pub fn cutoff(&self) -> usize {
        self.metric.cutoff.unwrap_or(usize::MAX)
    }

    pub fn is_relevant(&self, grade: f64) -> bool {
        self.metric.rel.map_or(grade > 0.0, |threshold| grade >= threshold)
    }

    /// Looks a grade up in the gain table. A grade that is not listed maps to itself.
    pub fn map_grade(&self, grade: f64) -> f64 {
        self.metric
            .gains
            .iter()
            .find(|&&(listed, _)| listed == grade)
            .map_or(grade, |&(_, gain)| gain)
    }

    /// Turns a mapped grade into a linear or exponential gain.
    pub fn gain(&self, mapped_grade: f64) -> f64 {
        if self.metric.exponential { mapped_grade.exp2() - 1.0 } else { mapped_grade }
    }

    /// Computes ERR's probability that a reader stops at a hit: (2^grade - 1) / 2^maxGrade, in a
    /// form that cannot overflow.
    pub fn stopping_chance(&self, grade: f64) -> f64 {
        let max_grade = self.metric.max_rel.unwrap_or(0.0);
        (grade * self.stretch - max_grade).exp2() - (-max_grade).exp2()
    }

    pub fn describe(&self) -> String {
        let mut words = self.metric.describe();
        if self.metric.uses_threshold() && self.metric.rel.is_none() {
            words += ", relevant above grade 0";
        }
        if self.stretch != 1.0 {
            words += &format!(", grades multiplied by {}", self.stretch);
        }
        if self.kolibri {
            words += ", by Kolibri's formula";
        }
        words
    }
}
