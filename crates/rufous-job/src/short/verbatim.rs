//! Reads `verbatim`: the members of a body whose braces are the service's own, as Mustache's are.

use rufous_formats::Field;
use rufous_model::InputError;
use serde_json::Value;

/// Returns the service's fields with those members escaped, if it names any.
pub(super) fn escaped(root: &Field) -> Result<Option<Value>, InputError> {
    let Some(field) = root.get("verbatim")? else { return Ok(None) };
    let names: Vec<_> = field.one_or_many().iter().map(Field::str).collect::<Result<_, _>>()?;
    let mut fields = root.value.clone();
    if let Some(body) = fields.get_mut("body") {
        escape_members(body, &names);
    }
    Ok(Some(fields))
}

fn escape_members(value: &mut Value, names: &[&str]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| escape_members(item, names)),
        Value::Object(members) => {
            for (name, member) in members {
                if names.contains(&name.as_str()) {
                    *member = escaped_value(member);
                } else {
                    escape_members(member, names);
                }
            }
        }
        _ => {}
    }
}

fn escaped_value(value: &Value) -> Value {
    match value {
        Value::String(text) => escaped_text(text).into(),
        Value::Array(items) => items.iter().map(escaped_value).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| (escaped_text(name), escaped_value(it))).collect()
        }
        other => other.clone(),
    }
}

fn escaped_text(text: &str) -> String {
    Vec::from_iter(text.split("${").map(|part| part.replace("{{", "{{{{"))).join("$${")
}
