//! Reads `requestPermutation`, and flattens its providers into axes.

use rufous_formats::Field;
use rufous_formats::readers::read_lines;
use rufous_job::{Loader, MAX_ELEMENTS, range};
use rufous_model::{Axis, InputError, ValueKind};

use super::axes::{RequestPart, java_number, one_value_each};
use super::mapped;
use super::warnings::{warn, warn_of_unknown};

#[derive(Default)]
pub(super) struct Permutation {
    /// The axes, in the order in which they change the request. The queries are still among them.
    pub axes: Vec<Axis>,
    /// The axes that `batchByIndex` counts: all but the lists that keys share.
    counted: Vec<usize>,
}

pub(super) fn read(
    field: &Field,
    query_param: &str,
    loader: &mut Loader,
) -> Result<Permutation, InputError> {
    let mut permutation = Permutation::default();
    for provider in field.items()? {
        let kind = provider.require("type")?.word(&["ALL", "MAPPED"])?;
        let value = provider.require("value")?;
        if kind == "ALL" {
            permutation.add_all(&value, loader)?;
        } else {
            permutation.add_keyed(&value, mapped::read(&value, query_param, loader)?)?;
        }
    }
    Ok(permutation)
}

impl Permutation {
    /// Returns the axis that `batchByIndex` names, or `None` if the job has no axis.
    pub fn axis_at(&self, index: &Field) -> Result<Option<usize>, InputError> {
        let last = self.counted.len().saturating_sub(1);
        Ok(self.counted.get(index.whole(0, last as u64)? as usize).copied())
    }

    /// Adds the axis of some keys, and those of the lists that all of them share.
    pub fn add_keyed(
        &mut self,
        field: &Field,
        (axis, shared): (Axis, Vec<Axis>),
    ) -> Result<(), InputError> {
        self.add(field, axis)?;
        self.axes.extend(shared);
        self.check_size(field)
    }

    pub fn add(&mut self, field: &Field, axis: Axis) -> Result<(), InputError> {
        let multiplies = axis.values.len() > 1;
        self.counted.push(self.axes.len());
        self.axes.push(axis);
        if multiplies { self.check_size(field) } else { Ok(()) }
    }

    /// Refuses too large a grid. It is called as the axes come, before all of them take memory.
    fn check_size(&self, field: &Field) -> Result<(), InputError> {
        let size: f64 = self.axes.iter().map(|axis| axis.values.len() as f64).product();
        if size > MAX_ELEMENTS as f64 {
            let problem = format!("with this axis the job has more than {MAX_ELEMENTS} requests");
            return Err(field.error(problem).fix("give the axes fewer values"));
        }
        Ok(())
    }

    /// Adds the axes of an `ALL` provider.
    fn add_all(&mut self, value: &Field, loader: &mut Loader) -> Result<(), InputError> {
        const KEYS: [&str; 4] = ["params", "headers", "bodies", "bodyContentType"];
        warn_of_unknown(value, &KEYS, loader)?;
        if let Some(source) = value.get("params")? {
            self.add_source(&source, |name| RequestPart::Param { name, replace: false }, loader)?;
        }
        if let Some(source) = value.get("headers")? {
            self.add_source(&source, RequestPart::Header, loader)?;
        }
        let content_type = content_type(value, loader)?;
        if let Some(field) = value.get("bodies")? {
            let bodies = one_value_each(field.strings()?);
            if !bodies.is_empty() {
                let axis = RequestPart::Body { content_type }.axis(
                    &field,
                    bodies,
                    ValueKind::Text,
                    loader,
                )?;
                self.add(&field, axis)?;
            }
        }
        Ok(())
    }

    fn add_source<'a>(
        &mut self,
        source: &Field<'a>,
        part: impl Fn(&'a str) -> RequestPart<'a>,
        loader: &mut Loader,
    ) -> Result<(), InputError> {
        let kinds = ["GRID_FROM_VALUES_SEQ", "FROM_FILES_LINES", "GRID_BATCH_FROM_VALUES_SEQ"];
        let entries = match source.require("type")?.word(&kinds)? {
            "GRID_FROM_VALUES_SEQ" => source.require("values")?,
            "GRID_BATCH_FROM_VALUES_SEQ" => source.require("multiValues")?.require("values")?,
            _ => {
                let mut files = source.require("values")?.members()?;
                files.sort_by_key(|(name, _)| *name);
                for (name, file) in files {
                    let lines = one_value_each(read_lines(file.str()?, &loader.read(&file)?)?);
                    self.add(&file, part(name).axis(&file, lines, ValueKind::Text, loader)?)?;
                }
                return Ok(());
            }
        };
        for entry in entries.items()? {
            let name = entry.require("name")?.str()?;
            let (values, kind) = entry_values(&entry)?;
            self.add(&entry, part(name).axis(&entry, one_value_each(values), kind, loader)?)?;
        }
        Ok(())
    }
}

fn entry_values(entry: &Field) -> Result<(Vec<String>, ValueKind), InputError> {
    let numbers = match entry.get("values")? {
        None => range::linear(entry)?,
        Some(list) if list.items()?.iter().any(|item| item.value.is_number()) => {
            list.items()?.iter().map(Field::number).collect::<Result<_, _>>()?
        }
        Some(list) => return Ok((list.strings()?, ValueKind::Text)),
    };
    Ok((numbers.into_iter().map(java_number).collect(), ValueKind::Number))
}

fn content_type(value: &Field, loader: &mut Loader) -> Result<&'static str, InputError> {
    let Some(field) = value.get("bodyContentType")? else { return Ok(mapped::JSON) };
    Ok(match field.str()? {
        "json" => mapped::JSON,
        "plain_utf8" => "text/plain; charset=UTF-8",
        "csv" => "text/csv; charset=UTF-8",
        "xml" => "text/xml; charset=UTF-8",
        "html" => "text/html; charset=UTF-8",
        other => {
            let known = "json, plain_utf8, csv, xml, html";
            warn(loader, &field, format!("`{other}` is none of {known}, and counts as json"));
            mapped::JSON
        }
    })
}
