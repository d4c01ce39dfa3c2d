//! Converts between a setting and a row that has a cell for each axis.

use rufous_model::{Plan, ValueKind};

use crate::data::{Cell, Dataset};
use crate::error::TaskError;

/// Returns a setting's value on each axis, and its derived numbers.
/// Numbers are doubles even if whole, so that SQL's `title / 2` keeps its half.
pub(super) fn axis_cells(plan: &Plan, setting: u64) -> Vec<Cell> {
    let mut cells = Vec::new();
    for param in 0..plan.grid.param_names().count() {
        let value = plan.grid.param(setting, param);
        cells.push(match value.text.parse() {
            Ok(number) if value.kind == ValueKind::Number => Cell::Double(number),
            _ if value.kind == ValueKind::Absent => Cell::Null,
            _ => Cell::from(value.text.as_str()),
        });
    }
    cells
}

/// Lists the axes and values of a dataset that stands for one setting. Nulls are left out.
pub(super) fn single_setting<'a>(
    dataset: &'a Dataset,
    tag: &str,
) -> Result<Vec<(&'a String, &'a Cell)>, TaskError> {
    let [row] = dataset.rows() else {
        let rows = dataset.rows().len();
        let problem = format!("the input tagged `{tag}` has {rows} rows, and a setting is one");
        return Err(problem.into());
    };
    Ok(dataset.columns().iter().zip(row).filter(|(_, cell)| **cell != Cell::Null).collect())
}
