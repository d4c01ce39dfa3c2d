//! Conditions under which a comparison fails a build.

use std::fmt;
use std::str::FromStr;

use rufous_model::{Diagnostic, Plan};

use super::choice::shared_metric;
use super::comparison::{Comparison, GateOutcome, MetricComparison};
use super::matching::shared_metrics;
use crate::table::TIE;

/// A condition that fails a comparison: `[METRIC] drop > 0.01`, `[METRIC] drop > 2%` or
/// `[METRIC] significant drop`.
#[derive(Debug, Clone, PartialEq)]
pub struct Gate {
    /// The metric's name as it was typed, or `any`.
    metric: Option<String>,
    limit: DropLimit,
}

/// Says which drop of the mean is too much.
#[derive(Debug, Clone, Copy, PartialEq)]
enum DropLimit {
    Absolute(f64),
    Percent(f64),
    Significant,
}

impl fmt::Display for DropLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute(margin) => write!(f, "drop > {margin}"),
            Self::Percent(percent) => write!(f, "drop > {percent}%"),
            Self::Significant => f.write_str("significant drop"),
        }
    }
}

impl FromStr for Gate {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fix = "write, in quotes, 'drop > 0.01', 'drop > 2%' or 'significant drop'; \
                   a metric or `any` may stand in front";
        parse(text).ok_or_else(|| Diagnostic::new("this is no condition").fix(fix))
    }
}

fn parse(text: &str) -> Option<Gate> {
    let (head, tail) = text.rsplit_once("drop")?;
    let (metric, limit) = match head.trim_end().strip_suffix("significant") {
        Some(metric) if tail.trim().is_empty() => (metric, DropLimit::Significant),
        Some(_) => return None,
        None => (head, parse_margin(tail.trim().strip_prefix('>')?)?),
    };
    Some(Gate { metric: Some(metric.trim().to_owned()).filter(|name| !name.is_empty()), limit })
}

/// Parses `0.01` or `2%`.
fn parse_margin(text: &str) -> Option<DropLimit> {
    let size =
        |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
    match text.strip_suffix('%') {
        Some(percent) => size(percent).map(DropLimit::Percent),
        None => size(text).map(DropLimit::Absolute),
    }
}

impl Gate {
    /// Returns the names of the metrics that it watches, as the first plan has them.
    pub fn metrics<'a>(
        &self,
        plans: [&'a Plan; 2],
        target: [usize; 2],
    ) -> Result<Vec<&'a str>, Diagnostic> {
        let metrics = match self.metric.as_deref() {
            None => vec![target],
            Some("any") => shared_metrics(plans),
            name => vec![shared_metric(plans, name)?],
        };
        Ok(metrics.iter().map(|[first, _]| plans[0].metrics[*first].name.as_str()).collect())
    }

    /// Checks one metric. A gate that cannot be decided fails: no change passes by not being measured.
    pub fn check(&self, comparison: &Comparison, metric: &str) -> GateOutcome {
        let decision = measured(comparison, metric).and_then(|result| self.decide(result));
        let (passed, reason) =
            decision.unwrap_or_else(|why| (false, format!("undecided, as {why}")));
        GateOutcome {
            metric: metric.to_owned(),
            condition: self.limit.to_string(),
            required: false,
            passed,
            reason,
        }
    }

    /// Returns whether the gate passes, with the figures, or else why it cannot be decided.
    fn decide(&self, result: &MetricComparison) -> Result<(bool, String), String> {
        let MetricComparison { before, after, gain, .. } = *result;
        let change = format!("from {before:.4} to {after:.4}, a gain of {gain:+.4}");
        let is_within = |margin: f64| -gain <= margin + TIE;
        match self.limit {
            DropLimit::Absolute(margin) => Ok((is_within(margin), change)),
            DropLimit::Percent(percent) => Ok((is_within(before.abs() * percent / 100.0), change)),
            DropLimit::Significant => {
                let tests = result.tests.as_ref().ok_or("a test needs two queries")?;
                let p = tests.t_test.holm.max(tests.randomisation.holm);
                Ok((gain >= 0.0 || !tests.significant, format!("{change}, corrected p {p:.4}")))
            }
        }
    }
}

/// Returns a metric's result if a gate can rest on it, or else why none can.
fn measured<'a>(comparison: &'a Comparison, metric: &str) -> Result<&'a MetricComparison, String> {
    check_complete(comparison)?;
    let result = comparison.metrics.iter().find(|result| result.name == metric);
    result.ok_or_else(|| "no query counts for this metric".to_owned())
}

/// Says why no gate can rest on a comparison, if that is so.
pub(super) fn check_complete(comparison: &Comparison) -> Result<(), String> {
    let stale_rows = comparison.stale_rows();
    if stale_rows > 0 {
        let verb = if stale_rows == 1 { "is" } else { "are" };
        return Err(format!("{stale_rows} of the compared rows {verb} stale"));
    }
    match comparison.left_out.untried {
        0 => Ok(()),
        untried => Err(format!("{untried} of the queries were not tried on both sides")),
    }
}
