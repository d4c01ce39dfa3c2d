//! Finds the variables that a job names.

use serde_json::Value;

use crate::loader::is_variable_name;

/// Lists the name in each `${NAME}` of a parsed job, once and in order.
pub fn variable_names(document: &Value) -> Vec<String> {
    let mut names = Vec::new();
    add_names(document, &mut names);
    names
}

fn add_names(value: &Value, names: &mut Vec<String>) {
    match value {
        Value::String(text) => {
            for rest in text.replace("$${", "").split("${").skip(1) {
                let name =
                    rest.split_once('}').map(|(name, _)| name).filter(|it| is_variable_name(it));
                let new = name.filter(|name| names.iter().all(|known| known != name));
                names.extend(new.map(str::to_owned));
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add_names(item, names)),
        Value::Object(members) => members.values().for_each(|member| add_names(member, names)),
        _ => {}
    }
}
