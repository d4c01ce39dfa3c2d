//! What expressions compute with, and what each operator makes of it.

use serde::{Deserialize, Serialize};

pub(super) const NOT_FINITE: &str = "a result is not a finite number";
/// The least distance of a false comparison from being true.
const LEAST_DISTANCE: f64 = 1e-6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Operation {
    Number(f64),
    Text(String),
    Variable(usize),
    Unary(Unary),
    Binary(Binary),
    Compare(Relation),
    And,
    Or,
    Not,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Operand<'a> {
    Number(f64),
    Text(&'a str),
    /// An axis that has no value in this setting.
    Absent,
    /// It could not be computed, for this reason.
    Undefined(&'static str),
}

impl<'a> Operand<'a> {
    /// Takes a text for a number if it spells one.
    pub fn of(text: &'a str) -> Self {
        text.parse().ok().filter(|it: &f64| it.is_finite()).map_or(Self::Text(text), Self::Number)
    }

    /// Returns the number, or why it is none.
    pub fn number(self) -> Result<f64, &'static str> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Text(_) => Err("a text stands where a number should"),
            Self::Absent => Err("a value is missing"),
            Self::Undefined(why) => Err(why),
        }
    }

    fn of_result(result: Result<f64, &'static str>) -> Self {
        match result {
            Ok(number) if number.is_finite() => Self::Number(number),
            Ok(_) => Self::Undefined(NOT_FINITE),
            Err(why) => Self::Undefined(why),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Unary {
    Negate,
    Abs,
    Sqrt,
    Ln,
    Exp,
    Round,
    Floor,
    Ceil,
}

impl Unary {
    pub fn apply(self, operand: Operand) -> Operand {
        let function = match self {
            _ if operand == Operand::Absent => return operand,
            Self::Negate => |number: f64| -number,
            Self::Abs => f64::abs,
            Self::Sqrt => f64::sqrt,
            Self::Ln => f64::ln,
            Self::Exp => f64::exp,
            Self::Round => f64::round,
            Self::Floor => f64::floor,
            Self::Ceil => f64::ceil,
        };
        Operand::of_result(operand.number().map(function))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
}

impl Binary {
    /// An absent term drops out of a sum. Anything else with an absent operand is absent.
    pub fn apply<'a>(self, left: Operand<'a>, right: Operand<'a>) -> Operand<'a> {
        let is_sum = matches!(self, Self::Add | Self::Subtract);
        let absent = [left, right].iter().filter(|it| **it == Operand::Absent).count();
        if absent > usize::from(is_sum) {
            return Operand::Absent;
        }
        let term = |it: Operand| if it == Operand::Absent { Ok(0.0) } else { it.number() };
        Operand::of_result(term(left).and_then(|left| self.of_numbers(left, term(right)?)))
    }

    fn of_numbers(self, left: f64, right: f64) -> Result<f64, &'static str> {
        Ok(match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => divide(left, right)?,
            Self::Power => left.powf(right),
            Self::Min => left.min(right),
            Self::Max => left.max(right),
        })
    }
}

pub fn divide(numerator: f64, denominator: f64) -> Result<f64, &'static str> {
    if denominator == 0.0 { Err("division by zero") } else { Ok(numerator / denominator) }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum Relation {
    AtMost,
    AtLeast,
    Equal,
    Unequal,
    Less,
    Greater,
}

impl Relation {
    pub fn between(self, left: Operand, right: Operand, tolerance: f64) -> Truth {
        use Operand::{Absent, Number, Text, Undefined};
        let is_about_equality = matches!(self, Self::Equal | Self::Unequal);
        match (left, right) {
            (Undefined(why), _) | (_, Undefined(why)) => Truth::undefined(why),
            (Number(left), Number(right)) => self.of_gap(left - right, tolerance),
            _ if is_about_equality => {
                let spelt = |it| if it == Absent { Text("null") } else { it };
                self.of_gap(f64::from(u8::from(spelt(left) != spelt(right))), tolerance)
            }
            (Absent, _) | (_, Absent) => Truth::UNKNOWN,
            _ => Truth::undefined("a text stands where a number should"),
        }
    }

    fn of_gap(self, gap: f64, tolerance: f64) -> Truth {
        let gap = if gap.abs() <= tolerance { 0.0 } else { gap };
        let holds = match self {
            Self::AtMost => gap <= 0.0,
            Self::AtLeast => gap >= 0.0,
            Self::Equal => gap == 0.0,
            Self::Unequal => gap != 0.0,
            Self::Less => gap < 0.0,
            Self::Greater => gap > 0.0,
        };
        let distance = gap.abs() + LEAST_DISTANCE;
        let (to_true, to_false) = if holds { (0.0, distance) } else { (distance, 0.0) };
        Truth { to_true, to_false, fault: None }
    }
}

/// Says how far a condition is from being true, and from being false.
///
/// The distances lead a search to settings that meet it. Both are 0 where it rests on an absent
/// value, and neither is where it cannot be computed.
#[derive(Debug, Clone, Copy)]
pub struct Truth {
    to_true: f64,
    to_false: f64,
    fault: Option<&'static str>,
}

impl Truth {
    const UNKNOWN: Self = Self { to_true: 0.0, to_false: 0.0, fault: None };

    fn undefined(why: &'static str) -> Self {
        Self { to_true: 1.0, to_false: 1.0, fault: Some(why) }
    }

    pub fn is_true(self) -> bool {
        self.to_true == 0.0 && self.to_false > 0.0
    }

    pub fn is_false(self) -> bool {
        self.to_false == 0.0 && self.to_true > 0.0
    }

    /// Returns how far it is from being true.
    pub fn distance(self) -> f64 {
        self.to_true
    }

    /// Returns why it could not be decided, if that is so.
    pub fn fault(self) -> Option<&'static str> {
        self.fault.filter(|_| self.to_true > 0.0 && self.to_false > 0.0)
    }

    pub(super) fn negated(self) -> Self {
        Self { to_true: self.to_false, to_false: self.to_true, ..self }
    }

    pub(super) fn and(self, other: Self) -> Self {
        Self {
            to_true: self.to_true + other.to_true,
            to_false: self.to_false.min(other.to_false),
            fault: self.fault().or(other.fault()),
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        self.negated().and(other.negated()).negated()
    }
}
