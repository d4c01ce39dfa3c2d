//! Reads `baseline`, and finds its place in the grid.

use rufous_formats::Field;
use rufous_model::{Axis, AxisValue, Baseline, Grid, InputError};

use super::{axes, rules};

/// Reads the baseline as it is written. An axis that it leaves out has its first value for now.
pub(super) fn read(field: &Field, grid: &Grid) -> Result<Baseline, InputError> {
    field.only(&Vec::from_iter(grid.axes.iter().map(|axis| axis.name.as_str())))?;
    let value = |axis: &Axis| {
        field.value.get(&axis.name).map_or_else(|| axis.values[0].clone(), axes::value)
    };
    Ok(Baseline::OffGrid(grid.axes.iter().map(value).collect()))
}

/// Moves the baseline onto the grid, if its values are those of an allowed point.
pub(super) fn place(grid: &mut Grid) {
    let Some(baseline) = grid.baseline() else { return };
    let value = |axis: usize| match grid.is_active(baseline, axis) {
        true => grid.written_value(baseline, axis).clone(),
        false => grid.axes[axis].values[0].clone(),
    };
    let values = Vec::from_iter((0..grid.axes.len()).map(value));
    let position = |(axis, value): (&Axis, &AxisValue)| {
        axis.values.iter().position(|other| other.text == value.text)
    };
    let positions: Option<Vec<_>> = grid.axes.iter().zip(&values).map(position).collect();
    let point = positions.and_then(|positions| grid.resolved(grid.point(positions)));
    grid.baseline = Some(point.map_or(Baseline::OffGrid(values), Baseline::OnGrid));
}

/// Refuses a baseline that lacks a value which it needs. Returns a warning if it breaks `where`.
pub(super) fn check(root: &Field, grid: &Grid) -> Result<Option<String>, InputError> {
    let Some((field, baseline)) = root.get("baseline")?.zip(grid.baseline()) else {
        return Ok(None);
    };
    for (index, Axis { name, values }) in grid.axes.iter().enumerate() {
        if values.len() > 1 && field.value.get(name).is_none() && grid.is_active(baseline, index) {
            return Err(field
                .error(format!("it has no value for `{name}`"))
                .fix("give one for every axis of the grid"));
        }
    }
    rules::check_computable(root, grid, baseline)?;
    Ok(grid.broken_constraint(baseline).map(|constraint| {
        format!("the baseline breaks `{}`, and is sent all the same", constraint.text)
    }))
}
