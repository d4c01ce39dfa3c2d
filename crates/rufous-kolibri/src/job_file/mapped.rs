//! Reads the `MAPPED` provider: parameters, headers and bodies that are tied to keys.

use std::collections::HashMap;

use rufous_formats::Field;
use rufous_formats::readers::split_cells;
use rufous_job::Loader;
use rufous_model::{Axis, InputError, ValueKind};

use super::axes::{RequestPart, one_value_each};
use super::key_files::{file_keys, lines_of_key, stems};
use super::keyed_lists::{self, MappedKey};
use super::regexes::separator_regex;
use super::warnings::{warn, warn_of_unknown};

pub(super) const JSON: &str = "application/json";

struct MappedKeys {
    keys: Vec<MappedKey>,
    positions: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum MapperKind {
    Params,
    Headers,
}

#[derive(Clone, Copy)]
struct Mapper {
    kind: MapperKind,
    /// Whether its values take the place of earlier ones.
    replace: bool,
}

/// Returns the provider's axes, as [`keyed_lists::axes`] does.
pub(super) fn read(
    value: &Field,
    query_param: &str,
    loader: &mut Loader,
) -> Result<(Axis, Vec<Axis>), InputError> {
    warn_of_unknown(value, &["keys", "paramsMapper", "headerMapper", "bodyMapper"], loader)?;
    let names = value.require("keys")?;
    let mut keys = MappedKeys::new(strings(&names, loader)?);
    for (name, kind) in
        [("paramsMapper", MapperKind::Params), ("headerMapper", MapperKind::Headers)]
    {
        if let Some(field) = value.get(name)? {
            keys.map(&field, kind, loader)?;
        }
    }
    if let Some(field) = value.get("bodyMapper")? {
        for (key, bodies) in field.require("values")?.members()? {
            let Some(key) = keys.find(key) else { continue };
            let settings = one_value_each(strings(&bodies, loader)?);
            let part = RequestPart::Body { content_type: JSON };
            key.lists.push(part.axis(&bodies, settings, ValueKind::Text, loader)?);
        }
    }

    let (known, unknown): (Vec<_>, Vec<_>) =
        keys.keys.into_iter().partition(|key| !key.lists.is_empty());
    if known.is_empty() {
        let fix = "list keys that a mapper has values for";
        return Err(names.error("no mapper knows any of these keys").fix(fix));
    }
    if let Some(first) = unknown.first() {
        let (count, name) = (unknown.len(), &first.name);
        warn(
            loader,
            &names,
            format!("keys that no mapper knows are skipped: {count}, such as {name:?}"),
        );
    }
    keyed_lists::axes(value, known, query_param)
}

impl MappedKey {
    fn add_list(
        &mut self,
        mapper: Mapper,
        name: &str,
        field: &Field,
        settings: Vec<Vec<String>>,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        let part = match mapper.kind {
            MapperKind::Params => RequestPart::Param { name, replace: mapper.replace },
            MapperKind::Headers => RequestPart::Header(name),
        };
        self.drops_headers |= mapper.replace && mapper.kind == MapperKind::Headers;
        self.lists.push(part.axis(field, settings, ValueKind::Text, loader)?);
        Ok(())
    }
}

impl MappedKeys {
    fn new(names: Vec<String>) -> Self {
        let (mut keys, mut positions) = (Vec::new(), HashMap::new());
        for name in names {
            positions.entry(name.clone()).or_insert_with(|| {
                keys.push(MappedKey { name, ..MappedKey::default() });
                keys.len() - 1
            });
        }
        Self { keys, positions }
    }

    fn find(&mut self, name: &str) -> Option<&mut MappedKey> {
        Some(&mut self.keys[*self.positions.get(name)?])
    }

    /// Reads a `paramsMapper` or a `headerMapper`, and adds its lists to the keys.
    fn map(
        &mut self,
        field: &Field,
        kind: MapperKind,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        let mapper = Mapper { kind, replace: field.require("replace")?.bool()? };
        let mapping = field.require("values")?;
        let types = ["FROM_JSON_MAP", "FROM_DIRECTORY", "FROM_DIRECTORY_IDENTITY"];
        match mapping.require("type")?.word(&types)? {
            "FROM_JSON_MAP" => self.map_from_json(&mapping, mapper, loader),
            "FROM_DIRECTORY" => self.map_from_files(&mapping, mapper, loader),
            _ => self.map_from_file_names(&mapping, mapper, loader),
        }
    }

    fn map_from_json(
        &mut self,
        mapping: &Field,
        mapper: Mapper,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        for (key, lists) in mapping.require("value")?.members()? {
            let Some(key) = self.find(key) else { continue };
            for (name, list) in lists.members()? {
                let settings = match mapper.kind {
                    MapperKind::Params => multi_values(&list)?,
                    MapperKind::Headers => one_value_each(strings(&list, loader)?),
                };
                key.add_list(mapper, name, &list, settings, loader)?;
            }
        }
        Ok(())
    }

    /// Reads a folder for each name, with a file for each key and a setting on each line.
    fn map_from_files(
        &mut self,
        mapping: &Field,
        mapper: Mapper,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        let suffix = mapping.require("filesSuffix")?.str()?;
        let separator = match mapper.kind {
            MapperKind::Params => Some(separator_regex(&mapping.require("rowSeparator")?)?),
            MapperKind::Headers => None,
        };
        let split = |line: String| match &separator {
            Some(separator) => {
                split_cells(&line, separator).iter().map(|cell| cell.trim().into()).collect()
            }
            None => vec![line],
        };
        for (name, folder) in mapping.require("paramNamesToDirMap")?.members()? {
            for stem in stems(&folder, suffix, loader)? {
                let Some(key) = self.find(&stem) else { continue };
                let settings =
                    lines_of_key(&folder, &stem, suffix, loader)?.into_iter().map(split).collect();
                key.add_list(mapper, name, &folder, settings, loader)?;
            }
        }
        Ok(())
    }

    /// Gives each key that has a file its own name as its one value.
    fn map_from_file_names(
        &mut self,
        mapping: &Field,
        mapper: Mapper,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        let name = mapping.require("paramName")?.str()?;
        for stem in file_keys(mapping, loader)? {
            let Some(key) = self.find(&stem) else { continue };
            key.add_list(mapper, name, mapping, vec![vec![stem]], loader)?;
        }
        Ok(())
    }
}

fn strings(list: &Field, loader: &Loader) -> Result<Vec<String>, InputError> {
    match list.require("type")?.word(&["BY_VALUES_SEQ", "BY_FILENAME_KEYS"])? {
        "BY_VALUES_SEQ" => list.require("values")?.strings(),
        _ => file_keys(list, loader),
    }
}

fn multi_values(list: &Field) -> Result<Vec<Vec<String>>, InputError> {
    list.require("type")?.word(&["BY_VALUES_SEQ"])?;
    list.require("values")?.items()?.iter().map(Field::strings).collect()
}
