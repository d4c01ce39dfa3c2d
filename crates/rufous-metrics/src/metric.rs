//! Which metric, with which parameters.

use crate::scoring::{AMOUNT_ADVICE, check_gains, is_amount};
use crate::{MetricError, ScoringError};

/// A metric with its parameters. It is parsed from, shown as and stored as its ir_measures name.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Metric {
    pub(crate) kind: Kind,
    pub(crate) cutoff: Option<usize>,
    /// The least grade that is relevant.
    pub(crate) rel: Option<f64>,
    pub(crate) exponential: bool,
    pub(crate) gains: Vec<(f64, f64)>,
    pub(crate) judged_only: bool,
    /// RBP's chance of reading on.
    pub(crate) persistence: Option<f64>,
    /// ERR's top grade.
    pub(crate) max_rel: Option<f64>,
    /// Whether ERR stretches grades that all lie within 0..1 to its top grade.
    pub(crate) stretch: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Ndcg,
    Dcg,
    Precision,
    Recall,
    AveragePrecision,
    ReciprocalRank,
    RPrecision,
    Success,
    Bpref,
    Judged,
    Err,
    Rbp,
    Empty,
}

impl Metric {
    pub(crate) const DEFAULT_PERSISTENCE: f64 = 0.8;

    pub(crate) fn new(kind: Kind, cutoff: Option<usize>) -> Self {
        Self {
            kind,
            cutoff,
            rel: None,
            exponential: false,
            gains: Vec::new(),
            judged_only: false,
            persistence: (kind == Kind::Rbp).then_some(Self::DEFAULT_PERSISTENCE),
            max_rel: None,
            stretch: false,
        }
    }

    /// Kolibri's `DCG` type.
    pub fn kolibri_dcg(k: usize) -> Self {
        Self::new(Kind::Dcg, Some(k))
    }

    /// Kolibri's `NDCG` type.
    pub fn kolibri_ndcg(k: usize) -> Self {
        Self::new(Kind::Ndcg, Some(k))
    }

    /// Kolibri's `PRECISION` type.
    pub fn kolibri_precision(k: usize, threshold: f64) -> Self {
        Self { rel: Some(threshold), ..Self::new(Kind::Precision, Some(k)) }
    }

    /// Kolibri's `ERR` type: grades that all lie within 0..1 are first multiplied by `max_grade`, or by 3.
    pub fn kolibri_err(k: usize, max_grade: Option<f64>) -> Self {
        Self { max_rel: max_grade, stretch: true, ..Self::new(Kind::Err, Some(k)) }
    }

    /// How many hits it looks at; `None` if all that it is given.
    pub fn depth(&self) -> Option<usize> {
        if self.kind == Kind::Empty { Some(1) } else { self.cutoff }
    }

    pub fn lower_is_better(&self) -> bool {
        self.kind == Kind::Empty
    }

    pub fn needs_judgements(&self) -> bool {
        self.kind != Kind::Empty
    }

    /// The metric in words. [`Scorer::describe`](crate::Scorer::describe) adds what a job's scoring changes.
    pub fn describe(&self) -> String {
        let mut words = String::from(match self.kind {
            Kind::Ndcg => "normalised discounted cumulative gain",
            Kind::Dcg => "discounted cumulative gain",
            Kind::Precision => "precision",
            Kind::Recall => "recall",
            Kind::AveragePrecision => "average precision",
            Kind::ReciprocalRank => "reciprocal rank",
            Kind::RPrecision => "R-precision",
            Kind::Success => "any relevant hit",
            Kind::Bpref => "binary preference",
            Kind::Judged => "share of judged hits",
            Kind::Err => "expected reciprocal rank",
            Kind::Rbp => "rank-biased precision",
            Kind::Empty => "share of empty results",
        });
        if let Some(cutoff) = self.cutoff {
            words += &format!(" in the top {cutoff}");
        }
        if self.uses_gains() {
            words += &match (self.gains.is_empty(), self.exponential) {
                (true, false) => ", linear gain".to_owned(),
                (true, true) => ", exponential gain (2^grade - 1)".to_owned(),
                (false, false) => format!(", gains {}", self.gains_text()),
                (false, true) => {
                    format!(", exponential gain (2^g - 1) with g from {}", self.gains_text())
                }
            };
        }
        let parameters = [
            ("relevant from grade", self.rel),
            ("persistence", self.persistence),
            ("top grade", self.max_rel),
        ];
        for (name, value) in parameters {
            words.extend(value.map(|value| format!(", {name} {value}")));
        }
        if self.judged_only {
            words += ", unjudged hits skipped";
        }
        words
    }

    pub(crate) fn gains_text(&self) -> String {
        let pairs: Vec<String> =
            self.gains.iter().map(|(grade, gain)| format!("{grade}:{gain}")).collect();
        format!("{{{}}}", pairs.join(","))
    }

    pub(crate) fn uses_gains(&self) -> bool {
        matches!(self.kind, Kind::Ndcg | Kind::Dcg)
            || (self.kind == Kind::Rbp && self.rel.is_none())
    }

    pub(crate) fn uses_threshold(&self) -> bool {
        !self.uses_gains() && !matches!(self.kind, Kind::Err | Kind::Judged | Kind::Empty)
    }

    pub(crate) fn check(&self) -> Result<(), ScoringError> {
        if self.cutoff == Some(0) {
            return Err(ScoringError::new("the cut-off is 0", "write 1 or more"));
        }
        for (name, number) in [("rel", self.rel), ("max_rel", self.max_rel)] {
            if let Some(number) = number.filter(|&number| !is_amount(number)) {
                return Err(ScoringError::new(format!("{name} is {number}"), AMOUNT_ADVICE));
            }
        }
        if let Some(p) = self.persistence.filter(|p| !(0.0..1.0).contains(p)) {
            return Err(ScoringError::new(
                format!("p is {p}"),
                "write a chance of at least 0 and below 1",
            ));
        }
        if self.rel.is_some() && !self.gains.is_empty() {
            return Err(ScoringError::new(
                "rel and gains exclude each other",
                "keep one of the two",
            ));
        }
        check_gains(&self.gains)
    }
}

impl TryFrom<String> for Metric {
    type Error = MetricError;

    fn try_from(name: String) -> Result<Self, MetricError> {
        name.parse()
    }
}

impl From<Metric> for String {
    fn from(metric: Metric) -> Self {
        metric.to_string()
    }
}
