//! What a job says with `when`, `where` and `derive`.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::expression::{Expression, Operand, Truth};

/// Decimal steps add up to within this of their exact sum.
const TOLERANCE: f64 = 1e-9;
const DERIVED_DECIMALS: usize = 10;

/// The rules of a grid. Their variables are its axes, followed by the derived values.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// The axes that some settings lack. Each comes after those that it depends on.
    pub activities: Vec<Activity>,
    pub derived: Vec<(String, Expression)>,
    /// What every setting must meet.
    pub constraints: Vec<Expression>,
    pub census: Census,
}

/// Says in which settings an axis has a value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub axis: usize,
    pub when: Option<Expression>,
    /// If only some values of other axes hold its placeholder, each of those axes with that value.
    pub named_in: Vec<(usize, String)>,
}

/// What is known of the points that the rules allow.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Census {
    /// How many there are, unless the grid is too large to count them.
    pub count: Option<u64>,
    /// One of them.
    pub example: u64,
    /// All of them in order, once something has asked.
    #[serde(skip)]
    pub(super) listed: OnceLock<Vec<u64>>,
}

impl PartialEq for Census {
    fn eq(&self, other: &Self) -> bool {
        (self.count, self.example) == (other.count, other.example)
    }
}

impl Activity {
    /// Lists the axes whose values decide it.
    pub fn depends_on(&self) -> impl Iterator<Item = usize> {
        let outer = self.named_in.iter().map(|(axis, _)| *axis);
        self.when.iter().flat_map(Expression::variables).chain(outer)
    }
}

impl Rules {
    pub fn is_empty(&self) -> bool {
        self.activities.is_empty() && self.derived.is_empty() && self.constraints.is_empty()
    }

    /// Returns whether some settings may lack this axis.
    pub fn is_conditional(&self, axis: usize) -> bool {
        self.activities.iter().any(|activity| activity.axis == axis)
    }

    /// Lists the axes that a derived number is computed from, in a grid with `axes` of them.
    pub fn axes_behind(&self, derived: usize, axes: usize) -> BTreeSet<usize> {
        let mut named = BTreeSet::from([axes + derived]);
        // A formula names only earlier ones, so the last that is left is never needed again.
        while let Some(last) = named.last().copied().filter(|last| *last >= axes) {
            named.remove(&last);
            named.extend(self.derived[last - axes].1.variables());
        }
        named
    }

    /// Computes all variables from the text that each axis has in a point.
    pub(super) fn variables<'a>(&'a self, texts: &[&'a str]) -> Vec<Operand<'a>> {
        let mut variables = Vec::from_iter(texts.iter().copied().map(Operand::of));
        // These are the variables that the setting's request does not hold.
        let mut unnamed = Vec::new();
        for Activity { axis, when, named_in } in &self.activities {
            let is_chosen = |(outer, text): &(usize, String)| {
                variables[*outer] != Operand::Absent && texts[*outer] == text
            };
            let is_named = named_in.is_empty() || named_in.iter().any(is_chosen);
            unnamed.extend((!is_named).then_some(*axis));
            let truth =
                when.as_ref().filter(|_| is_named).map(|it| it.truth(&variables, TOLERANCE));
            match truth.and_then(|truth| truth.fault()) {
                Some(why) => variables[*axis] = Operand::Undefined(why),
                None if is_named && truth.is_none_or(|truth| truth.is_true()) => {}
                None => variables[*axis] = Operand::Absent,
            }
        }
        for (_, formula) in &self.derived {
            let is_named = !formula.variables().any(|named| unnamed.contains(&named));
            unnamed.extend((!is_named).then_some(variables.len()));
            variables.push(match formula.value(&variables) {
                _ if !is_named => Operand::Absent,
                text @ Operand::Text(_) => Operand::Undefined(text.number().unwrap_err()),
                other => other,
            });
        }
        variables
    }

    /// Decides the constraints, except those that name only what has no value.
    fn truths(&self, variables: &[Operand]) -> impl Iterator<Item = (&Expression, Truth)> {
        let is_idle = |it: &Expression| {
            it.variables().next().is_some()
                && it.variables().all(|at| variables[at] == Operand::Absent)
        };
        let applying = self.constraints.iter().filter(move |it| !is_idle(it));
        applying.map(|constraint| (constraint, constraint.truth(variables, TOLERANCE)))
    }

    /// Returns how far these variables are from being allowed, which is 0 if they are.
    pub(super) fn breach(&self, variables: &[Operand]) -> f64 {
        let undefined = variables.iter().filter(|it| matches!(it, Operand::Undefined(_))).count();
        let distances = self.truths(variables).map(|(_, truth)| truth.distance());
        undefined as f64 + distances.sum::<f64>()
    }

    /// Returns the first constraint that these variables break.
    pub(super) fn broken(&self, variables: &[Operand]) -> Option<&Expression> {
        self.truths(variables).find(|(_, truth)| truth.is_false()).map(|(broken, _)| broken)
    }

    /// Finds an expression that cannot be computed, and why, unless a constraint rules the point out.
    pub(super) fn fault(&self, variables: &[Operand]) -> Option<(&Expression, &'static str)> {
        if self.broken(variables).is_some() {
            return None;
        }
        let axes = variables.len() - self.derived.len();
        let whens = self.activities.iter().filter_map(|it| Some((it.axis, it.when.as_ref()?)));
        let mut defining = whens.chain((axes..).zip(self.derived.iter().map(|it| &it.1)));
        let undefined = defining.find_map(|(index, expression)| match variables[index] {
            Operand::Undefined(why) => Some((expression, why)),
            _ => None,
        });
        undefined.or_else(|| {
            self.truths(variables)
                .find_map(|(constraint, truth)| Some((constraint, truth.fault()?)))
        })
    }
}

/// Writes a derived number without the error of binary fractions, so that 1 - 0.7 is 0.3.
pub(super) fn derived_text(number: f64) -> String {
    let rounded: f64 = format!("{number:.DERIVED_DECIMALS$}").parse().unwrap_or(number);
    // Adding zero turns -0 into 0.
    (rounded + 0.0).to_string()
}
