//! Reads a `MAPPING`: keys, and values that are looked up by a key or by another such value.

use std::collections::HashSet;

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::{Axis, AxisValue, InputError, ValueKind};

use super::resources::Resources;
use super::suppliers::{self, ListsByKey};
use super::value_type::request_part;
use crate::job_file::axes::{RequestPart, VALUE_BYTES, check_bytes};
use crate::job_file::keyed_lists::MappedKey;
use crate::job_file::warnings::warn;

/// One entry of `mapped_values`.
struct MappedEntry<'a> {
    field: Field<'a>,
    part: RequestPart<'a>,
    lists: ListsByKey,
    /// The index of the earlier entry whose value it is looked up by. Without one, it goes by the key.
    parent: Option<usize>,
}

/// Returns the keys that every entry has values for, of which there is at least one.
pub(super) fn read<'a>(
    mapping: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<Vec<MappedKey>, InputError> {
    let key_field = mapping.require("key_values")?;
    let (mut names, kind) = suppliers::list(&key_field.require("values")?, resources, loader)?;
    let mut seen = HashSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let entries = entries(mapping, resources, loader)?;
    let (mut keys, mut skipped) = (Vec::new(), Vec::new());
    for name in names {
        let mut lists = vec![request_part(&key_field)?.axis(
            &key_field,
            vec![vec![name.clone()]],
            kind,
            loader,
        )?];
        lists.extend(lists_below(&entries, None, &name, loader)?);
        match lists.iter().all(|list| !list.values.is_empty()) {
            true => keys.push(MappedKey { name, drops_headers: false, lists }),
            false => skipped.push(name),
        }
    }
    if keys.is_empty() {
        let error = key_field.error("no key has a value in each of `mapped_values`");
        return Err(error.fix("write the keys alike in all of them"));
    }
    if let Some(first) = skipped.first() {
        let count = skipped.len();
        warn(
            loader,
            &key_field,
            format!("keys that lack a mapped value are skipped: {count}, such as {first:?}"),
        );
    }
    Ok(keys)
}

fn entries<'a>(
    mapping: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<Vec<MappedEntry<'a>>, InputError> {
    const MOST_ENTRIES: usize = 100;
    let (list, mut entries) = (mapping.require("mapped_values")?, Vec::new());
    if list.items()?.len() > MOST_ENTRIES {
        return Err(list
            .error(format!("there are more than {MOST_ENTRIES} entries"))
            .fix("split the mapping"));
    }
    for field in list.items()? {
        let lists = suppliers::lists_by_key(&field.require("values")?, resources, loader)?;
        entries.push(MappedEntry { part: request_part(&field)?, lists, parent: None, field });
    }
    for pair in mapping.optional("key_mapping_assignments", Field::items)?.unwrap_or_default() {
        let [from, to] = &pair.items()?[..] else {
            return Err(pair.expected("two numbers: [from, to]"));
        };
        // The key is number 0, and so the entries count from 1.
        let to = to.whole(1, entries.len() as u64)?;
        entries[to as usize - 1].parent = (from.whole(0, to - 1)? as usize).checked_sub(1);
    }
    Ok(entries)
}

/// Returns a list for each entry that is looked up by `parent`, whose value is `key`. A list is empty if the
/// entry lacks that key. Each of its values comes with those that are looked up by it in turn.
fn lists_below(
    entries: &[MappedEntry],
    parent: Option<usize>,
    key: &str,
    loader: &mut Loader,
) -> Result<Vec<Axis>, InputError> {
    let mut lists = Vec::new();
    for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.parent == parent) {
        let (mut list, mut seen) =
            (Axis { name: String::new(), values: Vec::new() }, HashSet::new());
        for text in entry.lists.get(key).into_iter().flatten().filter(|text| seen.insert(*text)) {
            let own =
                entry.part.axis(&entry.field, vec![vec![text.clone()]], ValueKind::Text, loader)?;
            let mut values = own.values;
            for below in lists_below(entries, Some(index), text, loader)? {
                let count = (list.values.len() + values.len() * below.values.len()) as f64;
                check_bytes(&entry.field, count * (entries.len() * VALUE_BYTES) as f64)?;
                values = values
                    .iter()
                    .flat_map(|value| below.values.iter().map(|it| joined(value, &below.name, it)))
                    .collect();
            }
            list.name = own.name;
            list.values.extend(values);
        }
        lists.push(list);
    }
    Ok(lists)
}

fn joined(value: &AxisValue, name: &str, other: &AxisValue) -> AxisValue {
    AxisValue {
        text: format!("{} {name}={}", value.text, other.text),
        kind: ValueKind::Text,
        edits: [&value.edits[..], &other.edits].concat(),
    }
}
