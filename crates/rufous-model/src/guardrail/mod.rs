//! Guardrails: the conditions of `require`, which a setting must meet to win.

mod check;
mod quantity;
mod terms;

use serde::{Deserialize, Serialize};

pub use self::check::CONCEPT;
pub use self::quantity::{LatencyStatistic, Measure, Quantity, Scope, Segment};
use self::terms::Terms;
use crate::expression::{Expression, Operand, Truth};
use crate::{Diagnostic, PlannedMetric};

/// The most guardrails of one job. A setting's breaches are kept as the bits of one word.
pub const MOST_GUARDRAILS: usize = 64;

/// Means of the same scores in another order differ by less than this.
const TOLERANCE: f64 = 1e-9;

/// One condition on a setting's results, such as `nDCG@10[tier=head] >= baseline - 0.01`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Guardrail {
    /// Variable `2i` is the setting's value of quantity `i`, and variable `2i + 1` the baseline's.
    condition: Expression,
    /// Never empty.
    pub quantities: Vec<Quantity>,
}

/// One quantity's value for a setting and for the baseline. Each is absent if it is not known.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reading {
    pub own: Option<f64>,
    pub baseline: Option<f64>,
}

impl Guardrail {
    /// Parses a condition. `metrics` are the job's, and a bare `worstDrop` is that of the first.
    pub fn parse(text: &str, metrics: &[PlannedMetric]) -> Result<Self, Diagnostic> {
        let mut terms = Terms::new(metrics);
        let mut condition = Expression::condition_in(text, &mut terms)?;
        let quantities = terms.bind(&mut condition)?;
        Ok(Self { condition, quantities })
    }

    pub fn text(&self) -> &str {
        &self.condition.text
    }

    /// Iterates over the metrics that it names.
    pub fn metrics(&self) -> impl Iterator<Item = &PlannedMetric> {
        self.quantities.iter().filter_map(|quantity| Some(&quantity.scope()?.metric))
    }

    pub fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.quantities.iter().filter_map(|quantity| quantity.scope()?.segment.as_ref())
    }

    pub fn is_about_latency(&self) -> bool {
        self.quantities.iter().any(|quantity| quantity.scope().is_none())
    }

    /// Returns whether the quantity with this index is compared with the baseline's.
    pub fn names_baseline_of(&self, quantity: usize) -> bool {
        self.condition.variables().any(|variable| variable == 2 * quantity + 1)
    }

    /// Decides it from a reading of each quantity. Returns `None` if that takes a value that is not known.
    pub fn is_met(&self, readings: &[Reading]) -> Option<bool> {
        let truth = self.truth(readings);
        (truth.is_true() || truth.is_false()).then_some(truth.is_true())
    }

    /// Returns how far the readings are from meeting it, which is 0 if they do.
    pub fn shortfall(&self, readings: &[Reading]) -> f64 {
        self.truth(readings).distance()
    }

    fn truth(&self, readings: &[Reading]) -> Truth {
        let operand = |value: Option<f64>| {
            value.map_or(Operand::Undefined("it is not known"), Operand::Number)
        };
        let variables =
            readings.iter().flat_map(|reading| [reading.own, reading.baseline].map(operand));
        self.condition.truth(&Vec::from_iter(variables), TOLERANCE)
    }

    /// Puts the readings into words, as in `Empty is 0.0300, and the baseline's 0.0100`.
    pub fn describe(&self, readings: &[Reading]) -> String {
        let describe = |(index, (quantity, reading)): (usize, (&Quantity, &Reading))| {
            let Some(own) = reading.own else {
                return format!("{} was not measured", quantity.name);
            };
            let mut words = format!("{} is {}", quantity.name, quantity.write(own));
            match reading.baseline {
                _ if !self.names_baseline_of(index) => {}
                Some(value) => {
                    words += &format!(" against the baseline's {}", quantity.write(value))
                }
                None => words += ", and the baseline's was not measured beside it",
            }
            words
        };
        Vec::from_iter(self.quantities.iter().zip(readings).enumerate().map(describe)).join("; ")
    }

    pub(crate) fn is_consistent(&self) -> bool {
        self.condition.variables().all(|variable| variable < 2 * self.quantities.len())
    }
}

/// Appends the metrics that the guardrails name and the list lacks.
pub fn add_guarded_metrics(metrics: &mut Vec<PlannedMetric>, guardrails: &[Guardrail]) {
    for metric in guardrails.iter().flat_map(Guardrail::metrics) {
        if metrics.iter().all(|known| known.formula != metric.formula) {
            metrics.push(metric.clone());
        }
    }
}

#[cfg(test)]
mod tests;
