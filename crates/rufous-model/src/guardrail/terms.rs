//! Reads the terms of a guardrail: quantities, `baseline`, and numbers with a unit of time.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use rufous_metrics::Metric;

use super::quantity::{LatencyStatistic, Measure, Quantity, Scope, Segment};
use crate::expression::{Expression, Term, Vocabulary};
use crate::{Diagnostic, Formula, PlannedMetric, suggest};

/// Stands for `baseline` until its comparison is known.
const UNBOUND_BASELINE: usize = usize::MAX;

const WORST_DROP: &str = "worstDrop";

const HOW_TO_COMPARE: &str = "write it like \"nDCG@10[tier=head] >= baseline - 0.01\", \
    \"Empty <= baseline\", \"worstDrop <= 0.3\" or \"latency.p90 <= 50ms\"";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// A number, and the letters or the percent sign that follow it.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)(\s*(?:%|(?i:ms|s)\b)|\p{L}*)")
});
/// A word, or a metric's name with its parameters and cut-off.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\p{L}_](?:[\w@:]|\.[0-9]|\([^()]*\))*"));
static SEGMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^\s*\[([^=!\]]+)(!=|==|=)\s*(?:'([^']*)'|"([^"]*)"|([^\]]*))\s*\]"#)
});
static MEMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\.(\w*(?:\.[0-9]+)?)"));

/// Collects the quantities of one guardrail while it is parsed.
pub(super) struct Terms<'a> {
    metrics: &'a [PlannedMetric],
    quantities: Vec<Quantity>,
    has_unit_of_time: bool,
}

impl<'a> Terms<'a> {
    pub fn new(metrics: &'a [PlannedMetric]) -> Self {
        Self { metrics, quantities: Vec::new(), has_unit_of_time: false }
    }

    /// Lets each `baseline` stand for the baseline's value of what it is compared with.
    pub fn bind(self, condition: &mut Expression) -> Result<Vec<Quantity>, Diagnostic> {
        for variables in condition.variables_by_comparison() {
            let (baselines, own): (Vec<_>, Vec<_>) =
                variables.into_iter().partition(|variable| **variable == UNBOUND_BASELINE);
            let own =
                Vec::from_iter(BTreeSet::from_iter(own.into_iter().map(|variable| *variable)));
            for baseline in baselines {
                let [compared] = own[..] else {
                    return Err(Diagnostic::new(
                        "it is not clear which figure of the baseline `baseline` means",
                    )
                    .fix("compare it with exactly one figure, as in \"Empty <= baseline\""));
                };
                *baseline = compared + 1;
            }
        }
        if self.quantities.is_empty() {
            return Err(Diagnostic::new("it names no metric and no latency").fix(HOW_TO_COMPARE));
        }
        if self.has_unit_of_time && self.quantities.iter().all(|it| it.scope().is_some()) {
            return Err(Diagnostic::new("it has a time, but names no latency")
                .fix("remove the unit, or write it like \"latency.p90 <= 50ms\""));
        }
        Ok(self.quantities)
    }

    fn number(&mut self, digits: &str, unit: &str) -> Result<f64, Diagnostic> {
        let number = digits.parse().ok().filter(|number: &f64| number.is_finite());
        let number = number.ok_or_else(|| {
            Diagnostic::new(format!("{digits} is too large")).fix("write a smaller number")
        })?;
        self.has_unit_of_time |= !unit.is_empty();
        match unit.trim().to_lowercase().as_str() {
            "" | "ms" => Ok(number),
            "s" => Ok(1000.0 * number),
            "%" => Err(Diagnostic::new(format!("it is not clear what {digits}% is a share of")).fix(
                "write a factor, as in \"nDCG@10 >= baseline * 0.98\", or a score, as in \"Empty <= 0.02\"",
            )),
            other => Err(Diagnostic::new(format!("`{other}` is not a unit")).fix("write a time in ms or s, and a score without a unit")),
        }
    }

    /// Reads what follows a name, and returns the measure with the text that is left.
    fn measure<'t>(&self, name: &str, rest: &'t str) -> Result<(Measure, &'t str), Diagnostic> {
        let (segment, rest) = segment(rest)?;
        let (member, rest) = match MEMBER.captures(rest) {
            Some(found) => (found.get(1).map(|it| it.as_str()), &rest[found[0].len()..]),
            None => (None, rest),
        };
        if name.eq_ignore_ascii_case("latency") {
            if segment.is_some() {
                return Err(Diagnostic::new("latency is measured on a sample of all queries")
                    .fix("remove the segment"));
            }
            return Ok((Measure::Latency(latency_statistic(member.unwrap_or_default())?), rest));
        }
        let measure = match member {
            None if is_worst_drop(name) => {
                Measure::WorstDrop(Scope { metric: self.metrics[0].clone(), segment })
            }
            None => Measure::Mean(Scope { metric: self.metric(name)?, segment }),
            Some(member) if is_worst_drop(member) => {
                Measure::WorstDrop(Scope { metric: self.metric(name)?, segment })
            }
            Some(member) => {
                return Err(Diagnostic::new(format!("a metric has no `.{member}`"))
                    .fix(format!("write {name} for its mean, or {name}.{WORST_DROP}")));
            }
        };
        Ok((measure, rest))
    }

    /// Finds a metric by the job's name for it, or else by any spelling.
    fn metric(&self, name: &str) -> Result<PlannedMetric, Diagnostic> {
        if let Some(known) = self.metrics.iter().find(|metric| metric.name == name) {
            return Ok(known.clone());
        }
        let formula = match (name.strip_prefix("custom:"), name.parse::<Metric>()) {
            (Some(custom), _) => Formula::Custom(custom.to_owned()),
            (None, Ok(metric)) => Formula::Ranked(metric),
            (None, Err(error)) => {
                let words = ["baseline", "latency", WORST_DROP];
                let is_near = |word: &&str| {
                    strsim::jaro_winkler(&name.to_lowercase(), &word.to_lowercase()) > 0.84
                };
                let problem = Diagnostic::from(error);
                return Err(if words.iter().any(is_near) {
                    problem.fix(suggest(name, &words))
                } else {
                    problem
                });
            }
        };
        Ok(PlannedMetric { name: name.to_owned(), formula })
    }

    /// Returns the variable of a quantity. Two spellings of one share it.
    fn variable(&mut self, quantity: Quantity) -> usize {
        let known = self.quantities.iter().position(|other| other.measure == quantity.measure);
        2 * known.unwrap_or_else(|| {
            self.quantities.push(quantity);
            self.quantities.len() - 1
        })
    }
}

impl Vocabulary for Terms<'_> {
    fn read(&mut self, text: &str) -> Result<Option<(Term, usize)>, Diagnostic> {
        if let Some(found) = NUMBER.captures(text) {
            return Ok(Some((Term::Number(self.number(&found[1], &found[2])?), found[0].len())));
        }
        if text.starts_with(['\'', '"']) {
            return Err(
                Diagnostic::new("a guardrail compares numbers, and not texts").fix(HOW_TO_COMPARE)
            );
        }
        let quoted = text.strip_prefix('`').and_then(|inner| inner.split_once('`'));
        let plain = || NAME.find(text).map(|name| (name.as_str(), &text[name.end()..]));
        let Some((name, rest)) = quoted.or_else(plain) else { return Ok(None) };
        if name.eq_ignore_ascii_case("baseline") {
            if rest.starts_with(['.', '[']) {
                return Err(Diagnostic::new("`baseline` takes no metric or segment of its own")
                    .fix("it means the baseline's value of what it is compared with, as in \"nDCG@10[tier=head] >= baseline\""));
            }
            return Ok(Some((Term::Variable(UNBOUND_BASELINE), text.len() - rest.len())));
        }
        let (measure, rest) = self.measure(name, rest)?;
        let length = text.len() - rest.len();
        let variable = self.variable(Quantity { name: text[..length].to_owned(), measure });
        Ok(Some((Term::Variable(variable), length)))
    }

    fn how_to_compare(&self) -> &'static str {
        HOW_TO_COMPARE
    }
}

fn is_worst_drop(word: &str) -> bool {
    word.replace('_', "").eq_ignore_ascii_case(WORST_DROP)
}

/// Reads `[column=value]` if it comes next, and returns the text that is left.
fn segment(text: &str) -> Result<(Option<Segment>, &str), Diagnostic> {
    let Some(found) = SEGMENT.captures(text) else {
        return match text.trim_start().starts_with('[') {
            true => Err(Diagnostic::new("the segment in brackets is malformed")
                .fix("write a column and a value, as in [tier=head] or [tier!=head]")),
            false => Ok((None, text)),
        };
    };
    let value = found.get(3).or(found.get(4)).or(found.get(5)).map_or("", |value| value.as_str());
    let segment = Segment {
        column: found[1].trim().trim_matches(['\'', '"', '`']).to_owned(),
        value: value.trim().to_owned(),
        is_negated: &found[2] == "!=",
    };
    Ok((Some(segment), &text[found[0].len()..]))
}

fn latency_statistic(member: &str) -> Result<LatencyStatistic, Diagnostic> {
    let member = member.to_lowercase();
    let percentile = member.strip_prefix('p').and_then(|digits| digits.parse().ok());
    match (member.as_str(), percentile) {
        ("mean", _) => Ok(LatencyStatistic::Mean),
        ("median", _) => Ok(LatencyStatistic::Percentile(50)),
        ("max", _) => Ok(LatencyStatistic::Percentile(100)),
        (_, Some(percent @ 1..=100)) => Ok(LatencyStatistic::Percentile(percent)),
        _ => Err(Diagnostic::new("it does not say which figure of the latency it means")
            .fix("write latency.mean, latency.max or a whole percentile, such as latency.p90")),
    }
}
