//! Finds the members of an axis's objects, for placeholders such as `{{w.title}}`.

use std::collections::{BTreeMap, BTreeSet};

use rufous_model::template::Slot;
use rufous_model::{AxisValue, Diagnostic, Grid, ValueKind, suggest};
use serde_json::Value;

use super::axes;

fn object(value: &AxisValue) -> Option<Value> {
    let parsed = serde_json::from_str(&value.text).ok().filter(|_| value.kind == ValueKind::Json);
    parsed.filter(Value::is_object)
}

/// Lists the members of a value at every depth, each by its path.
pub(super) fn all(value: &AxisValue) -> Vec<(String, AxisValue)> {
    let mut found = Vec::new();
    let mut waiting = Vec::from_iter(object(value).map(|it| (String::new(), it)));
    while let Some((prefix, Value::Object(members))) = waiting.pop() {
        for (name, member) in members {
            found.push((format!("{prefix}{name}"), axes::value(&member)));
            waiting.extend(member.is_object().then(|| (format!("{prefix}{name}."), member)));
        }
    }
    found
}

/// Makes the slot for the member at `path`. Unless it is optional, every value must have it.
pub(super) fn slot(
    grid: &Grid,
    axis: usize,
    path: &str,
    is_optional: bool,
) -> Result<Slot, Diagnostic> {
    let (mut values, mut known, mut lacking) = (BTreeMap::new(), BTreeSet::new(), None);
    for value in grid.all_values(axis) {
        for (own_path, member) in all(value) {
            if own_path == path {
                values.insert(value.text.clone(), (member.text, member.kind));
            }
            known.insert(own_path);
        }
        lacking = lacking.or((!values.contains_key(&value.text)).then_some(&value.text));
    }
    let name = &grid.axes[axis].name;
    match lacking {
        _ if values.is_empty() => {
            let problem = format!("no value of `{name}` is an object with a member `{path}`");
            Err(Diagnostic::new(problem).fix(suggest(path, &Vec::from_iter(known))))
        }
        Some(text) if !is_optional => {
            let problem = format!("the value {text} of `{name}` has no member `{path}`");
            Err(Diagnostic::new(problem)
                .fix(format!("add it, or write {{{{{name}.{path}|optional}}}}")))
        }
        _ => Ok(Slot::Member { axis: Slot::Axis(axis).into(), values }),
    }
}
