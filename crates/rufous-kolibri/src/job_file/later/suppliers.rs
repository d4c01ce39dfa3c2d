//! Reads the suppliers of a list of values, and of a list for each key.

use std::collections::HashMap;

use rufous_formats::readers::{read_lines, split_cells};
use rufous_formats::{Field, parse_document};
use rufous_job::{Loader, range};
use rufous_model::{InputError, ValueKind};

use super::resources::Resources;
use crate::job_file::key_files::{file_keys, lines_of_key, stems};
use crate::job_file::regexes::separator_regex;
use crate::results::four_decimals;

pub(super) type ListsByKey = HashMap<String, Vec<String>>;

pub(super) fn list<'a>(
    supplier: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<(Vec<String>, ValueKind), InputError> {
    let supplier = resources.resolve(supplier, "STRING_VALUES")?;
    let kind =
        supplier.require("type")?.word(&["PARAMETER_VALUES_TYPE", "FROM_ORDERED_VALUES_TYPE"])?;
    let source = supplier.require("values")?;
    if kind == "PARAMETER_VALUES_TYPE" {
        return Ok((source.strings()?, ValueKind::Text));
    }
    let kinds =
        ["FROM_VALUES_TYPE", "FROM_FILES_LINES_TYPE", "FROM_FILENAME_KEYS_TYPE", "FROM_RANGE_TYPE"];
    Ok(match source.require("type")?.word(&kinds)? {
        "FROM_VALUES_TYPE" => (source.require("values")?.strings()?, ValueKind::Text),
        "FROM_FILES_LINES_TYPE" => (lines(&source.require("file")?, loader)?, ValueKind::Text),
        "FROM_FILENAME_KEYS_TYPE" => (file_keys(&source, loader)?, ValueKind::Text),
        _ => (range::linear(&source)?.into_iter().map(four_decimals).collect(), ValueKind::Number),
    })
}

pub(super) fn lists_by_key<'a>(
    supplier: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<ListsByKey, InputError> {
    let supplier = resources.resolve(supplier, "MAP_STRING_TO_STRING_VALUES")?;
    let kind = supplier.require("type")?.word(&[
        "JSON_VALUES_MAPPING_TYPE",
        "JSON_VALUES_FILES_MAPPING_TYPE",
        "JSON_SINGLE_MAPPINGS_TYPE",
        "JSON_ARRAY_MAPPINGS_TYPE",
        "CSV_MAPPING_TYPE",
        "FILE_PREFIX_TO_FILE_LINES_TYPE",
    ])?;
    let mut lists = ListsByKey::new();
    match kind {
        "JSON_VALUES_MAPPING_TYPE" => return from_json(&supplier.require("values")?),
        "CSV_MAPPING_TYPE" => return from_table(&supplier, loader),
        "JSON_SINGLE_MAPPINGS_TYPE" | "JSON_ARRAY_MAPPINGS_TYPE" => {
            let file = supplier.require("values")?;
            let document = parse_document(file.str()?, &loader.read(&file)?)?;
            return from_json(&Field::root(file.str()?, &document));
        }
        "JSON_VALUES_FILES_MAPPING_TYPE" => {
            for (key, file) in supplier.require("values")?.members()? {
                lists.insert(key.to_owned(), lines(&file, loader)?);
            }
        }
        _ => {
            let (folder, suffix) =
                (supplier.require("directory")?, supplier.require("files_suffix")?.str()?);
            for key in stems(&folder, suffix, loader)? {
                let values = lines_of_key(&folder, &key, suffix, loader)?;
                lists.insert(key, values);
            }
        }
    }
    Ok(lists)
}

fn lines(file: &Field, loader: &mut Loader) -> Result<Vec<String>, InputError> {
    read_lines(file.str()?, &loader.read(file)?)
}

/// Reads an object with one value or a list for each key. What is not a string is taken as its JSON.
fn from_json(object: &Field) -> Result<ListsByKey, InputError> {
    let text =
        |item: &Field| item.value.as_str().map_or_else(|| item.value.to_string(), str::to_owned);
    let list = |(key, values): &(&str, Field)| {
        ((*key).to_owned(), values.one_or_many().iter().map(text).collect())
    };
    Ok(object.members()?.iter().map(list).collect())
}

/// Reads a file without a header, each of whose lines gives a key one more value.
fn from_table(supplier: &Field, loader: &mut Loader) -> Result<ListsByKey, InputError> {
    let (file, delimiter) = (supplier.require("values")?, supplier.require("column_delimiter")?);
    let column =
        |name| Ok::<_, InputError>(supplier.require(name)?.whole(0, u32::MAX.into())? as usize);
    let (key_column, value_column) = (column("key_column_index")?, column("value_column_index")?);
    let (separator, mut lists) = (separator_regex(&delimiter)?, ListsByKey::new());
    for line in lines(&file, loader)? {
        let cells = split_cells(&line, &separator);
        let Some((key, value)) = cells.get(key_column).zip(cells.get(value_column)) else {
            let problem = format!("the line {line:?} of {} has too few columns", file.str()?);
            return Err(delimiter
                .error(problem)
                .fix("give the file's own separator, or mend the line"));
        };
        lists.entry(key.trim().to_owned()).or_default().push(value.trim().to_owned());
    }
    Ok(lists)
}
