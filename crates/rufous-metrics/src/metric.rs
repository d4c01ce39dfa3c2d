//! A metric and its parameters.

use crate::scoring::{GRADE_RANGE_ADVICE, ScoringError, check_gains, is_valid_grade};

/// A metric with its parameters. It is parsed from, shown as and stored as its ir_measures name.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Metric {
    pub(crate) kind: MetricKind,
    pub(crate) cutoff: Option<usize>,
    /// The lowest grade that counts as relevant.
    pub(crate) rel: Option<f64>,
    pub(crate) exponential: bool,
    pub(crate) gains: Vec<(f64, f64)>,
    pub(crate) judged_only: bool,
    /// RBP's probability that a reader goes on to the next hit.
    pub(crate) persistence: Option<f64>,
    /// ERR's top grade.
    pub(crate) max_rel: Option<f64>,
    /// Whether ERR stretches grades that all lie within 0..1 to its top grade.
    pub(crate) stretch: bool,
    /// Whether `Judged` gives the number of judged hits, and not their share.
    pub(crate) counts: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MetricKind {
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

    pub(crate) fn new(kind: MetricKind, cutoff: Option<usize>) -> Self {
        Self {
            kind,
            cutoff,
            rel: None,
            exponential: false,
            gains: Vec::new(),
            judged_only: false,
            persistence: (kind == MetricKind::Rbp).then_some(Self::DEFAULT_PERSISTENCE),
            max_rel: None,
            stretch: false,
            counts: false,
        }
    }

    /// Creates Kolibri's `DCG` metric.
    pub fn kolibri_dcg(k: usize) -> Self {
        Self::new(MetricKind::Dcg, Some(k))
    }

    /// Creates Kolibri's `NDCG` metric.
    pub fn kolibri_ndcg(k: usize) -> Self {
        Self::new(MetricKind::Ndcg, Some(k))
    }

    /// Creates Kolibri's `PRECISION` metric.
    pub fn kolibri_precision(k: usize, threshold: f64) -> Self {
        Self { rel: Some(threshold), ..Self::new(MetricKind::Precision, Some(k)) }
    }

    /// Creates Kolibri's `RECALL` metric.
    pub fn kolibri_recall(k: usize, threshold: f64) -> Self {
        Self { rel: Some(threshold), ..Self::new(MetricKind::Recall, Some(k)) }
    }

    /// Creates Kolibri's `J@k`, the number of judged hits.
    pub fn kolibri_judged(k: usize) -> Self {
        Self { counts: true, ..Self::new(MetricKind::Judged, Some(k)) }
    }

    /// Creates Kolibri's `ERR` metric. Grades that all lie within 0..1 are first multiplied by
    /// `max_grade`, or by 3.
    pub fn kolibri_err(k: usize, max_grade: Option<f64>) -> Self {
        Self { max_rel: max_grade, stretch: true, ..Self::new(MetricKind::Err, Some(k)) }
    }

    /// Returns how many hits the metric looks at, or `None` if it looks at all of them.
    pub fn depth(&self) -> Option<usize> {
        if self.kind == MetricKind::Empty { Some(1) } else { self.cutoff }
    }

    /// Returns whether no hit below its depth can change its value.
    pub fn is_blind_below_cutoff(&self) -> bool {
        self.depth().is_some() && !self.judged_only && self.kind != MetricKind::Bpref
    }

    /// Returns whether hits far down a list change its value only a little.
    pub fn is_top_heavy(&self) -> bool {
        matches!(self.kind, MetricKind::ReciprocalRank | MetricKind::Err | MetricKind::Rbp)
    }

    pub fn lower_is_better(&self) -> bool {
        self.kind == MetricKind::Empty
    }

    pub fn needs_judgements(&self) -> bool {
        self.kind != MetricKind::Empty
    }

    /// Returns whether an unjudged hit's estimated grade can stand in for a given one.
    pub fn takes_estimates(&self) -> bool {
        !self.judged_only
            && !matches!(self.kind, MetricKind::Bpref | MetricKind::Judged | MetricKind::Empty)
    }

    /// Describes the metric in words. [`Scorer::describe`](crate::Scorer::describe) adds what a
    /// job's scoring changes.
    pub fn describe(&self) -> String {
        let mut words = String::from(match self.kind {
            MetricKind::Ndcg => "normalised discounted cumulative gain",
            MetricKind::Dcg => "discounted cumulative gain",
            MetricKind::Precision => "precision",
            MetricKind::Recall => "recall",
            MetricKind::AveragePrecision => "average precision",
            MetricKind::ReciprocalRank => "reciprocal rank",
            MetricKind::RPrecision => "R-precision",
            MetricKind::Success => "any relevant hit",
            MetricKind::Bpref => "binary preference",
            MetricKind::Judged if self.counts => "number of judged hits",
            MetricKind::Judged => "share of judged hits",
            MetricKind::Err => "expected reciprocal rank",
            MetricKind::Rbp => "rank-biased precision",
            MetricKind::Empty => "share of empty results",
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
        matches!(self.kind, MetricKind::Ndcg | MetricKind::Dcg)
            || (self.kind == MetricKind::Rbp && self.rel.is_none())
    }

    /// Returns whether it asks only if a hit is relevant, and names no least grade for that.
    pub fn lacks_threshold(&self) -> bool {
        self.uses_threshold() && self.rel.is_none()
    }

    pub(crate) fn uses_threshold(&self) -> bool {
        !self.uses_gains()
            && !matches!(self.kind, MetricKind::Err | MetricKind::Judged | MetricKind::Empty)
    }

    /// Checks that the parameters are in range and do not conflict.
    pub(crate) fn check(&self) -> Result<(), ScoringError> {
        if self.cutoff == Some(0) {
            return Err(ScoringError::new("the cut-off is 0", "write 1 or more"));
        }
        for (name, number) in [("rel", self.rel), ("max_rel", self.max_rel)] {
            if let Some(number) = number.filter(|&number| !is_valid_grade(number)) {
                return Err(ScoringError::new(format!("{name} is {number}"), GRADE_RANGE_ADVICE));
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
