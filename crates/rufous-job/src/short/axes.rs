//! Reads the axes of `grid`.

use std::collections::HashSet;

use rufous_formats::Field;
use rufous_model::{Axis, AxisValue, Grid, InputError, ValueKind};
use serde_json::Value;

use crate::range;

/// Returns a grid that has neither a baseline nor rules yet.
pub(super) fn read(root: &Field) -> Result<Grid, InputError> {
    let mut grid = Grid::default();
    let mut settings: u64 = 1;
    for (name, field) in root.optional("grid", Field::members)?.unwrap_or_default() {
        let mut values = values(&field)?;
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.text.clone()));
        if values.is_empty() {
            return Err(field
                .error("this axis has no values")
                .fix("give it one at least, or remove it"));
        }
        settings = settings.saturating_mul(values.len() as u64);
        if settings == u64::MAX {
            return Err(field
                .error("the grid has too many settings to count: 2^64, about 1.8e19, is the limit")
                .fix("give the axes fewer values"));
        }
        grid.axes.push(Axis { name: name.to_owned(), values });
    }
    Ok(grid)
}

fn values(field: &Field) -> Result<Vec<AxisValue>, InputError> {
    let listed = |list: &Field| list.one_or_many().iter().map(|item| value(item.value)).collect();
    if !field.value.is_object() {
        return Ok(listed(field));
    }
    if let Some(list) = field.get("values")? {
        field.only(&["values", "when"])?;
        return Ok(listed(&list));
    }
    let is_logarithmic =
        field.optional("scale", |scale| scale.word(&["linear", "log"]))? == Some("log");
    let numbers = if is_logarithmic {
        field.only(&["start", "end", "steps", "scale", "when"])?;
        range::logarithmic(field)?
    } else {
        field.only(&["start", "end", "stepSize", "scale", "when"])?;
        range::linear(field)?
    };
    Ok(numbers.into_iter().map(|number| value(&number.into())).collect())
}

pub(super) fn value(value: &Value) -> AxisValue {
    let kind = match value {
        Value::String(_) => ValueKind::Text,
        Value::Number(_) => ValueKind::Number,
        _ => ValueKind::Json,
    };
    AxisValue { text: plain_text(value), kind, edits: Vec::new() }
}

/// Returns a string as it is, a number in its shortest form, and anything else as JSON.
pub(super) fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        // Adding zero turns -0 into 0.
        Value::Number(number) if number.is_f64() => {
            (number.as_f64().unwrap_or_default() + 0.0).to_string()
        }
        other => other.to_string(),
    }
}
