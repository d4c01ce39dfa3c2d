//! Reads a file of documents: JSON records, or a table with a column of ids.

use rufous_model::InputError;
use serde_json::Value;

use super::column_names::DOCUMENT_ID;
use super::formula_guard::unguard_formula;
use super::input::{self, Input};
use super::json::{exact_text, find_member, for_each_document, is_json};
use super::lines::refuse_nul;
use super::table::{HeadedTable, column_key};

const NAME_THE_ID: &str = "call it `id`, or give its name in the job's `idField`";

/// Hands each document's id and record to `take`, and returns the warnings. `id_field` is the
/// first choice among the names of ids.
pub fn read_documents(
    file: &str,
    bytes: &[u8],
    id_field: Option<&str>,
    mut take: impl FnMut(String, &Value),
) -> Result<Vec<String>, InputError> {
    let own_key = id_field.map(column_key);
    let usual_keys = ["id"].iter().chain(DOCUMENT_ID).copied();
    let id_keys = Vec::from_iter(own_key.as_deref().into_iter().chain(usual_keys));
    let has_header = |sheet: &str| find_table(sheet, &id_keys).is_some();
    let Input { text, mut warnings, .. } = input::open(file, bytes, &has_header)?;
    refuse_nul(file, &text)?;
    let mut count = 0;
    let mut counted = |id, record: &Value| {
        count += 1;
        take(id, record);
    };
    if is_json(&text) {
        for_each_document(file, &text, |record, _| {
            let members = record.members()?;
            let missing = || record.error("this document has no id").fix(NAME_THE_ID);
            let position = find_member(&members, &id_keys).ok_or_else(missing)?;
            counted(exact_text(&members[position].1)?, record.value);
            Ok(())
        })?;
    } else if !text.trim().is_empty() {
        warnings.extend(read_table(file, &text, &id_keys, &mut counted)?);
    }
    if count == 0 {
        return Err(
            InputError::new(file, "the file holds no document").fix("check that it was saved")
        );
    }
    Ok(warnings)
}

fn find_table<'a>(text: &'a str, id_keys: &[&str]) -> Option<HeadedTable<'a>> {
    HeadedTable::find(text, |row, _, _| {
        usize::from(row.cells.len() > 1 && row.column(id_keys).is_some())
    })
}

fn read_table(
    file: &str,
    text: &str,
    id_keys: &[&str],
    take: &mut impl FnMut(String, &Value),
) -> Result<Option<String>, InputError> {
    let table = find_table(text, id_keys).ok_or_else(|| {
        InputError::new(file, "no column holds the documents' ids").fix(NAME_THE_ID)
    })?;
    let id_column = table.header.column(id_keys).expect("the header was found by it");
    for row in table.rows() {
        row.check_width(file, table.header.cells.len())?;
        if row.get(id_column).is_empty() {
            let error = InputError::new(file, "this document has no id").at_line(row.line);
            return Err(error.fix("fill it in, or remove the row"));
        }
        let cells = table.header.texts().zip(row.texts().map(unguard_formula));
        take(unguard_formula(row.get(id_column)).to_owned(), &Value::from_iter(cells));
    }
    Ok(table.warning(file))
}
