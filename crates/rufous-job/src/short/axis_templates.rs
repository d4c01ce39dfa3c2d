//! Parses the placeholders that stand inside the values of axes.

use std::collections::BTreeMap;

use rufous_formats::Field;
use rufous_model::template::{Escape, Slot, Template};
use rufous_model::{AxisValue, InputError, ValueKind};
use serde_json::Value;

use super::json_template::json_template;
use super::members;
use super::placeholders::Placeholders;
use crate::loader::Loader;

/// Tells `placeholders` the template of each value that holds a placeholder or an escape.
pub(super) fn read(
    root: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<(), InputError> {
    let Some(field) = root.get("grid")? else { return Ok(()) };
    let grid = placeholders.grid;
    let mut by_axis: BTreeMap<usize, BTreeMap<String, Template>> = BTreeMap::new();
    for (index, axis) in grid.axes.iter().enumerate() {
        for value in grid.all_values(index) {
            if !has_placeholder(value) {
                continue;
            }
            placeholders.uses.within = Some((index, value.text.clone()));
            // A placeholder may take one member of an object alone.
            let members = members::all(value).into_iter().map(|(_, member)| member);
            for value in [value.clone()].into_iter().chain(members.filter(has_placeholder)) {
                let template =
                    parse(&field, &value, placeholders, loader).map_err(|mut error| {
                        error.problem = format!("in a value of `{}`, {}", axis.name, error.problem);
                        error
                    })?;
                by_axis.entry(index).or_default().insert(value.text, template);
            }
        }
    }
    placeholders.uses.within = None;

    for (outer, templates) in &by_axis {
        for slot in templates.values().flat_map(Template::slots) {
            if let Slot::Axis(inner) = slot
                && by_axis.contains_key(inner)
            {
                let [outer, inner] = [outer, inner].map(|axis| &grid.axes[*axis].name);
                let problem = format!(
                    "a value of `{outer}` names `{inner}`, whose values hold placeholders too"
                );
                return Err(field.error(problem).fix("write those values out, in one axis"));
            }
        }
    }
    placeholders.axis_templates = by_axis;
    Ok(())
}

fn has_placeholder(value: &AxisValue) -> bool {
    value.text.contains("{{") || value.text.contains("${")
}

/// Parses one value. Text is escaped later, as a whole, for the place where the axis stands.
fn parse(
    field: &Field,
    value: &AxisValue,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Template, InputError> {
    // A value may come from a pipeline's data or a caller, and must not read the environment.
    if value.text.replace("$${", "").replace("${{", "").contains("${") {
        return Err(field
            .error("a ${VARIABLE} cannot be used")
            .fix("put it into the request, beside the axis, or write $${ for a literal ${"));
    }
    match serde_json::from_str::<Value>(&value.text) {
        Ok(json) if value.kind == ValueKind::Json => {
            json_template(&field.with_value(&json), placeholders, loader)
        }
        _ => placeholders.parse(field, &value.text, Escape::None, loader),
    }
}
