//! Reads `show` and `documents`.

use rufous_formats::Field;
use rufous_formats::readers::read_documents;
use rufous_model::response::parse_json_path;
use rufous_model::{Document, FieldSource, InputError, ShownField};

use crate::loader::Loader;

const MAX_FIELDS: usize = 32;

/// Reads what is shown of a document, and gives the loader those of the document file.
pub(super) fn read(root: &Field, loader: &mut Loader) -> Result<Vec<ShownField>, InputError> {
    let show = root.optional("show", shown_fields)?;
    loader.ask_for(show.as_deref().unwrap_or_default());
    let Some(file) = root.get("documents")? else { return Ok(show.unwrap_or_default()) };
    let show = show.unwrap_or_else(|| [Document::TITLE, Document::TEXT].map(plain_field).to_vec());
    let mut documents = Vec::new();
    let bytes = loader.read(&file)?;
    let warnings =
        read_documents(file.str()?, &bytes, root.value["idField"].as_str(), |id, record| {
            let value =
                |field: &ShownField| Some((field.name.clone(), field.read_record(&id, record)?));
            let document = Document(show.iter().filter_map(value).collect());
            if !document.0.is_empty() {
                documents.push((id, document));
            }
        })?;
    if documents.is_empty() {
        let names = Vec::from_iter(show.iter().flat_map(ShownField::needed_fields)).join(", ");
        let problem = format!("none of its documents has a field that is shown: {names}");
        return Err(file.error(problem).fix("name the file's fields in `show`"));
    }
    loader.warnings.extend(warnings);
    loader.documents = documents;
    Ok(show)
}

fn plain_field(name: &str) -> ShownField {
    ShownField { name: name.to_owned(), source: FieldSource::Field(name.to_owned()) }
}

fn shown_fields(show: &Field) -> Result<Vec<ShownField>, InputError> {
    let mut fields = Vec::new();
    if show.value.is_object() {
        for (name, value) in show.members()? {
            fields.push(ShownField { name: name.to_owned(), source: source(&value)? });
        }
    } else {
        for item in show.one_or_many() {
            let FieldSource::Field(name) = source(&item)? else {
                return Err(item.error("this needs a name").fix("write show: { title: ... }"));
            };
            if fields.iter().all(|other| other.name != name) {
                fields.push(plain_field(&name));
            }
        }
    }
    if fields.len() > MAX_FIELDS {
        let problem = format!("it has {} fields", fields.len());
        return Err(show.error(problem).fix(format!("show {MAX_FIELDS} at most")));
    }
    Ok(fields)
}

fn source(field: &Field) -> Result<FieldSource, InputError> {
    let text = field.str()?.trim();
    if text.contains("${") {
        let fix = "write the value itself, since what is shown is stored";
        return Err(field.error("a variable cannot stand here").fix(fix));
    }
    if text.contains("{{") {
        return pieces(field, text).map(FieldSource::Text);
    }
    if text.starts_with('$') {
        let fix = "write a JSONPath from the hit, such as \"$._source.images[0]\"";
        return parse_json_path(text).map(FieldSource::Path).map_err(|it| field.error(it).fix(fix));
    }
    if text.is_empty() {
        return Err(field.error("this names no field").fix("name one, or remove this"));
    }
    Ok(FieldSource::Field(text.to_owned()))
}

/// Splits a text into its literal parts and the names of its placeholders.
pub(super) fn pieces(field: &Field, mut text: &str) -> Result<Vec<String>, InputError> {
    let mut pieces = Vec::new();
    while let Some((literal, rest)) = text.split_once("{{") {
        let is_name = |name: &str| !name.trim().is_empty() && !name.contains(['{', '|']);
        let Some((name, after)) = rest.split_once("}}").filter(|(name, _)| is_name(name)) else {
            let fix = "write {{id}}, or a field's name as in {{brand}}, without a filter";
            return Err(field.error("a placeholder is not closed, or is no name").fix(fix));
        };
        pieces.extend([literal, name.trim()].map(str::to_owned));
        text = after;
    }
    pieces.push(text.to_owned());
    Ok(pieces)
}
