//! Turns lists of values that are tied to keys into axes.

use rufous_formats::Field;
use rufous_model::{Axis, AxisValue, Edit, InputError, ValueKind};

use super::axes::{VALUE_BYTES, check_bytes, make_distinct};
use super::queries::adds_param;

/// One key, with the lists whose values are sent with it in every combination.
#[derive(Default)]
pub(super) struct MappedKey {
    pub name: String,
    pub drops_headers: bool,
    pub lists: Vec<Axis>,
}

/// Returns the axis of all keys. Where it holds the query, the lists that all keys share come as
/// further axes. There must be a key.
pub(super) fn axes(
    field: &Field,
    mut keys: Vec<MappedKey>,
    query_param: &str,
) -> Result<(Axis, Vec<Axis>), InputError> {
    let shared = extract_shared_axes(&mut keys, query_param);
    Ok((combinations(field, &keys)?, shared))
}

/// Takes out the lists that are the same for every query, so that their values can be compared as
/// settings.
fn extract_shared_axes(keys: &mut [MappedKey], query_param: &str) -> Vec<Axis> {
    let sets_query =
        |list: &Axis| list.values.iter().any(|value| adds_param(&value.edits, query_param));
    if !keys.iter().flat_map(|key| &key.lists).any(sets_query) {
        return Vec::new();
    }
    let is_shared = |list: &&Axis| {
        list.values.len() > 1
            && !sets_query(list)
            && keys.iter().all(|key| key.lists.contains(list))
    };
    let shared: Vec<_> = keys[0].lists.iter().filter(is_shared).cloned().collect();
    for key in keys {
        key.lists.retain(|list| !shared.contains(list));
    }
    shared
}

/// Lists every combination of each key's lists, key by key. The first list varies fastest.
fn combinations(field: &Field, keys: &[MappedKey]) -> Result<Axis, InputError> {
    check_bytes(field, keys.iter().map(estimated_bytes).sum())?;

    let mut values = Vec::new();
    for key in keys {
        for mut rest in 0..key.lists.iter().map(|list| list.values.len()).product() {
            let mut text = key.name.clone();
            let mut edits = Vec::from_iter(key.drops_headers.then_some(Edit::DropHeaders));
            for list in &key.lists {
                let value = &list.values[rest % list.values.len()];
                rest /= list.values.len();
                edits.extend_from_slice(&value.edits);
                if list.values.len() > 1 {
                    text.extend([" ", &list.name, "=", &value.text]);
                }
            }
            values.push(AxisValue { text, kind: ValueKind::Text, edits });
        }
    }
    make_distinct(values.iter_mut().map(|value| &mut value.text));
    Ok(Axis { name: "mapped".to_owned(), values })
}

/// Estimates the memory that a key's combinations take.
fn estimated_bytes(key: &MappedKey) -> f64 {
    let count: f64 = key.lists.iter().map(|list| list.values.len() as f64).product();
    count * (key.name.len() as f64 + key.lists.iter().map(mean_value_bytes).sum::<f64>())
}

fn mean_value_bytes(list: &Axis) -> f64 {
    let bytes = |value: &AxisValue| {
        2 * value.text.len() + (value.edits.len() + 1) * (list.name.len() + VALUE_BYTES)
    };
    list.values.iter().map(bytes).sum::<usize>() as f64 / list.values.len() as f64
}
