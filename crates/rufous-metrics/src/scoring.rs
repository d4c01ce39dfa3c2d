//! The choices that hold for all metrics of a job.

use serde::{Deserialize, Serialize};

/// The scoring choices that apply to all metrics of a job.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scoring {
    /// The lowest grade that counts as relevant. If it is unset, any grade above 0 does. A metric's
    /// `rel` overrides it.
    pub threshold: Option<f64>,
    /// Maps grades to gains. A grade that is not listed is its own gain. A metric's `gains`
    /// override these.
    pub gains: Vec<(f64, f64)>,
    pub unjudged: Unjudged,
    /// The top of the grading scale, for ERR. It defaults to the highest grade judged.
    pub max_grade: Option<f64>,
    pub validations: Vec<Validation>,
    pub formulas: Formulas,
    /// Whether Kolibri's formulas are those of its v0.1.5 and later, should they be used.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_later_kolibri: bool,
    /// Whether a hit whose id is the query's own is dropped before scoring, as BEIR does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignore_identical_ids: bool,
}

/// How a hit without a judgement counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Unjudged {
    /// It keeps its rank and is not relevant.
    #[default]
    Zero,
    /// It is taken out of the list, and the hits below move up.
    Skip,
    /// It gets the mean grade of the judged hits in the whole list.
    MeanOfJudged,
    /// It gets this grade.
    Grade(f64),
    /// It gets its expected gain, once a run has all its rankings. A [`Scorer`](crate::Scorer) alone
    /// counts it as not relevant.
    Estimate,
}

/// A condition on the whole list of hits. Where one fails, no judged metric has a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validation {
    ExistResults,
    ExistJudgements,
    MissingAtMostTenPercent,
}

/// Whose definitions of the metrics to use.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Formulas {
    /// trec_eval's definitions.
    #[default]
    Standard,
    /// Kolibri's own DCG, nDCG, P and ERR, faults included. Other metrics stay standard.
    Kolibri,
}

/// The error for metrics, scoring choices and judgements that do not go together.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{problem}\n  fix: {fix}")]
#[non_exhaustive]
pub struct ScoringError {
    pub problem: String,
    pub fix: String,
}

impl ScoringError {
    pub(crate) fn new(problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { problem: problem.into(), fix: fix.into() }
    }
}

impl Scoring {
    /// Returns whether a hit counts in the ranking of the query with this id.
    pub fn keeps_hit(&self, query_id: &str, hit_id: &str) -> bool {
        !self.ignore_identical_ids || query_id != hit_id
    }

    pub(crate) fn check(&self) -> Result<(), ScoringError> {
        let assumed_grade = match self.unjudged {
            Unjudged::Grade(grade) => Some(grade),
            _ => None,
        };
        let numbers = [
            ("the threshold", self.threshold),
            ("maxGrade", self.max_grade),
            ("the unjudged grade", assumed_grade),
        ];
        for (name, number) in numbers {
            if let Some(number) = number.filter(|&number| !is_valid_grade(number)) {
                return Err(ScoringError::new(format!("{name} is {number}"), GRADE_RANGE_ADVICE));
            }
        }
        check_gains(&self.gains)
    }
}

pub(crate) const GRADE_RANGE_ADVICE: &str = "write a number from 0 to 1e15";

/// Returns whether a number can be a grade or a gain. Sums of such numbers stay finite.
pub(crate) fn is_valid_grade(number: f64) -> bool {
    (0.0..=1e15).contains(&number)
}

pub(crate) fn check_gains(gains: &[(f64, f64)]) -> Result<(), ScoringError> {
    const MAX_GAINS: usize = 1000;
    if gains.len() > MAX_GAINS {
        return Err(ScoringError::new(
            format!("{} gains are listed", gains.len()),
            format!("list at most {MAX_GAINS}"),
        ));
    }
    for (index, &(grade, gain)) in gains.iter().enumerate() {
        if !is_valid_grade(grade) {
            let fix = "list grades of 0 or more; a negative grade counts as unjudged";
            return Err(ScoringError::new(format!("grade {grade} cannot have a gain"), fix));
        }
        if !is_valid_grade(gain) {
            return Err(ScoringError::new(
                format!("the gain of grade {grade} is {gain}"),
                GRADE_RANGE_ADVICE,
            ));
        }
        if gains[..index].iter().any(|&(earlier, _)| earlier == grade) {
            return Err(ScoringError::new(
                format!("grade {grade} is given a gain twice"),
                "keep one of the two",
            ));
        }
    }
    Ok(())
}
