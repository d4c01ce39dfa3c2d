//! The points of a grid: index arithmetic over its axes, never a list.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::rules::{Rules, derived_text};
use crate::expression::Operand;
use crate::{Edit, ValueKind};

/// The axes that a job varies. A point is one combination of their values, and a setting is a point
/// or an off-grid baseline. Both are identified by an index.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    /// No axis is empty, and the product of their sizes fits a `u64`. The last varies fastest.
    pub axes: Vec<Axis>,
    pub baseline: Option<Baseline>,
    #[serde(default, skip_serializing_if = "Rules::is_empty")]
    pub rules: Rules,
}

/// One parameter that a job varies, with the values to try.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    pub values: Vec<AxisValue>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AxisValue {
    /// What a placeholder inserts and what results show. Distinct within an axis.
    pub text: String,
    pub kind: ValueKind,
    /// What choosing this value does to the request, beyond filling placeholders.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

static NO_VALUE: AxisValue =
    AxisValue { text: String::new(), kind: ValueKind::Absent, edits: Vec::new() };

/// The setting that the others are compared with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Baseline {
    OnGrid(u64),
    /// One value for each axis. It is the setting after the grid's last.
    OffGrid(Vec<AxisValue>),
}

impl AxisValue {
    /// Returns the value as the job wrote it: a number as a number, and an object as an object.
    pub fn typed(&self) -> Value {
        match self.kind {
            ValueKind::Absent => Value::Null,
            ValueKind::Text => self.text.as_str().into(),
            ValueKind::Number | ValueKind::Json => {
                self.text.parse().unwrap_or_else(|_| self.text.as_str().into())
            }
        }
    }
}

impl Axis {
    /// Returns the values as numbers, or `None` unless all are numbers.
    pub fn numbers(&self) -> Option<Vec<f64>> {
        let number =
            |value: &AxisValue| value.text.parse().ok().filter(|_| value.kind == ValueKind::Number);
        self.values.iter().map(number).collect()
    }
}

impl Grid {
    /// Returns the number of combinations of the axes' values.
    pub fn points(&self) -> u64 {
        self.axes.iter().map(|axis| axis.values.len() as u64).product()
    }

    /// Returns what every setting's index is below: the points, plus one if the baseline is off the grid.
    pub fn index_bound(&self) -> u64 {
        self.points() + u64::from(matches!(self.baseline, Some(Baseline::OffGrid(_))))
    }

    pub fn baseline(&self) -> Option<u64> {
        self.baseline.as_ref().map(|baseline| match baseline {
            Baseline::OnGrid(setting) => *setting,
            Baseline::OffGrid(_) => self.points(),
        })
    }

    /// Returns the index of the baseline's value on an axis, if there is a baseline and the axis has
    /// its value.
    pub fn baseline_position(&self, axis: usize) -> Option<usize> {
        let own =
            Some(self.value(self.baseline()?, axis)).filter(|it| it.kind != ValueKind::Absent)?;
        self.axes[axis].values.iter().position(|value| value.text == own.text)
    }

    pub(crate) fn stride(&self, axis: usize) -> u64 {
        self.axes[axis + 1..].iter().map(|axis| axis.values.len() as u64).product()
    }

    /// Returns the index of the value that a point has on an axis.
    pub fn position(&self, point: u64, axis: usize) -> usize {
        (point / self.stride(axis) % self.axes[axis].values.len() as u64) as usize
    }

    /// Returns `point` with one axis changed to the value at `position`.
    pub fn moved(&self, point: u64, axis: usize, position: usize) -> u64 {
        let stride = self.stride(axis);
        point - self.position(point, axis) as u64 * stride + position as u64 * stride
    }

    pub fn point(&self, positions: impl IntoIterator<Item = usize>) -> u64 {
        self.axes
            .iter()
            .zip(positions)
            .fold(0, |point, (axis, at)| point * axis.values.len() as u64 + at as u64)
    }

    /// Returns a setting's value on an axis, which is absent where the rules say so.
    pub fn value(&self, setting: u64, axis: usize) -> &AxisValue {
        if self.is_active(setting, axis) { self.written_value(setting, axis) } else { &NO_VALUE }
    }

    /// Returns whether a setting has a value on an axis.
    pub fn is_active(&self, setting: u64, axis: usize) -> bool {
        !self.rules.is_conditional(axis) || self.variables(setting)[axis] != Operand::Absent
    }

    /// Computes the variables of the rules.
    pub(super) fn variables(&self, setting: u64) -> Vec<Operand<'_>> {
        let texts =
            (0..self.axes.len()).map(|axis| self.written_value(setting, axis).text.as_str());
        self.rules.variables(&Vec::from_iter(texts))
    }

    /// Returns the value of the derived number with this index.
    pub fn derived_value(&self, setting: u64, index: usize) -> AxisValue {
        match self.variables(setting)[self.axes.len() + index] {
            Operand::Number(number) => {
                AxisValue { text: derived_text(number), kind: ValueKind::Number, edits: Vec::new() }
            }
            _ => NO_VALUE.clone(),
        }
    }

    /// Returns the value that a setting's index gives an axis, whatever the rules say.
    pub fn written_value(&self, setting: u64, axis: usize) -> &AxisValue {
        match &self.baseline {
            Some(Baseline::OffGrid(values)) if setting == self.points() => &values[axis],
            _ => &self.axes[axis].values[self.position(setting, axis)],
        }
    }

    /// Iterates over an axis's values, followed by the baseline's, which may be off the grid.
    pub fn all_values(&self, axis: usize) -> impl Iterator<Item = &AxisValue> {
        self.axes[axis]
            .values
            .iter()
            .chain(self.baseline().map(|baseline| self.written_value(baseline, axis)))
    }

    /// Iterates over the names of the axes, and then of the derived numbers.
    pub fn param_names(&self) -> impl Iterator<Item = &str> {
        let derived = self.rules.derived.iter().map(|(name, _)| name.as_str());
        self.axes.iter().map(|axis| axis.name.as_str()).chain(derived)
    }

    /// Returns a setting's value for the name with this index in [`Self::param_names`].
    pub fn param(&self, setting: u64, index: usize) -> Cow<'_, AxisValue> {
        match index.checked_sub(self.axes.len()) {
            Some(derived) => Cow::Owned(self.derived_value(setting, derived)),
            None => Cow::Borrowed(self.value(setting, index)),
        }
    }

    /// Iterates over the names and values that a setting has.
    pub fn params(&self, setting: u64) -> impl Iterator<Item = (&str, String)> {
        self.param_names().enumerate().filter_map(move |(index, name)| {
            let value = self.param(setting, index);
            (value.kind != ValueKind::Absent).then(|| (name, value.text.clone()))
        })
    }

    /// Returns a setting's values by name, as results show them. One that it lacks is null.
    pub fn param_map(&self, setting: u64) -> Map<String, Value> {
        let mut map = Map::from_iter(self.param_names().map(|name| (name.to_owned(), Value::Null)));
        map.extend(self.params(setting).map(|(name, value)| (name.to_owned(), value.into())));
        map
    }

    /// Returns a setting's values by name, each with its type.
    pub fn value_map(&self, setting: u64) -> Map<String, Value> {
        let typed =
            |(index, name): (usize, &str)| (name.to_owned(), self.param(setting, index).typed());
        self.param_names().enumerate().map(typed).collect()
    }

    /// Describes a setting as `title=2 body=1`.
    pub fn describe(&self, setting: u64) -> String {
        self.params(setting)
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
