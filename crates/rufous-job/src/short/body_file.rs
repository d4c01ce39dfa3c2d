//! Reads `bodyFile`: a request's body from a file of its own, which an axis may choose.

use std::collections::BTreeSet;

use rufous_formats::{Field, decode, parse_document};
use rufous_model::template::{Escape, Piece, Slot, Template};
use rufous_model::{Body, InputError, Service};
use serde_json::Value;

use super::placeholders::Placeholders;
use super::request;
use crate::loader::Loader;

const MAX_FILES: usize = 1000;
/// These mark the quotes that are added to a file. Unicode keeps them for such inner use.
const OPENING: &str = "\u{FDD0}";
const CLOSING: &str = "\u{FDD1}";

/// Reads a service whose `body` stands in its fields.
pub(super) type ReadService<'a> =
    &'a dyn Fn(&Field, &mut Placeholders, &mut Loader) -> Result<Service, InputError>;

/// Reads the service at `root` once with each file as its body, and makes one service of those.
pub(super) fn read(
    root: &Field,
    field: &Field,
    read_service: ReadService,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Service, InputError> {
    if let Some(other) = root.get("body")?.or(root.get("form")?) {
        return Err(other.error("`bodyFile` already gives the body").fix("remove one of the two"));
    }
    let name = placeholders.parse(field, field.str()?, Escape::None, loader)?;
    let path_for = |value: &str| {
        String::from_iter(name.0.iter().map(|piece| match piece {
            Piece::Text(text) => text,
            _ => value,
        }))
    };
    let Some(axis) = choosing_axis(field, &name, placeholders)? else {
        return with_file(root, field, &path_for(""), read_service, placeholders, loader);
    };

    let grid = placeholders.grid;
    let (mut shared, mut templates) = (None, Vec::new());
    for value in BTreeSet::from_iter(grid.all_values(axis).map(|value| &value.text)) {
        placeholders.uses.within = Some((axis, value.clone()));
        let path = path_for(value);
        let mut service = with_file(root, field, &path, read_service, placeholders, loader)?;
        templates.push((value.clone(), std::mem::take(body_of(&mut service))));
        if *shared.get_or_insert_with(|| service.clone()) != service {
            return Err(field
                .error(format!(
                    "{path} needs other parameters, or gets other responses, than the other files"
                ))
                .fix(
                    "set the page size in all of them or in none, and let all call the same API",
                ));
        }
    }
    placeholders.uses.within = None;
    let mut service = shared.expect("an axis has a value");
    let slot =
        Slot::Nested { axis: Slot::Axis(axis).into(), templates: templates.into_iter().collect() };
    body_of(&mut service).0.push(Piece::Value { slot, filters: Vec::new(), escape: Escape::None });
    Ok(service)
}

fn body_of(service: &mut Service) -> &mut Template {
    match &mut service.request.body {
        Some(Body::Text { text, .. }) => text,
        _ => unreachable!("the file has become its body"),
    }
}

/// Returns the axis that the file's name holds, if it holds one.
fn choosing_axis(
    field: &Field,
    name: &Template,
    placeholders: &Placeholders,
) -> Result<Option<usize>, InputError> {
    let mut chooser = None;
    for piece in name.0.iter().filter(|piece| !matches!(piece, Piece::Text(_))) {
        match piece {
            Piece::Value { slot: Slot::Axis(axis), filters, .. }
                if filters.is_empty()
                    && *chooser.get_or_insert(*axis) == *axis
                    && !placeholders.grid.rules.is_conditional(*axis)
                    && placeholders.grid.axes[*axis].values.len() <= MAX_FILES => {}
            _ => {
                let problem = format!(
                    "only one axis can choose the file, with no filter, no `when` and at most {MAX_FILES} values"
                );
                return Err(field.error(problem).fix("write it like \"{{template}}.json\""));
            }
        }
    }
    Ok(chooser)
}

/// Reads the service with one file as its body. A fault in the body is placed in that file.
fn with_file(
    root: &Field,
    field: &Field,
    path: &str,
    read_service: ReadService,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Service, InputError> {
    let bytes = loader.read_path(field, path)?;
    let text = decode(path, &bytes)?;
    let content_type = request::content_type(root)?;
    let media_type = content_type.split(';').next().unwrap_or_default().trim();
    let mut fields = root.value.clone();
    fields["body"] = if media_type == "application/json" || media_type.ends_with("+json") {
        parse_with_bare_placeholders(path, &text)?
    } else {
        Value::from(&*text)
    };
    if fields["body"].is_null() {
        return Err(InputError::new(path, "it holds no body").fix("write an object: { ... }"));
    }

    let body_field = root.member("body", &Value::Null);
    let place_in_file = |mut error: InputError| {
        let inner = error.field().and_then(|it| it.strip_prefix(body_field.path()));
        let Some(inner) = inner.map(|it| it.trim_start_matches('.').to_owned()) else {
            return error;
        };
        error.file = path.to_owned();
        if inner.is_empty() { error.at_part("the body") } else { error.at_field(&inner) }
    };
    let earlier = placeholders.uses.embedded_count();
    let service = read_service(&root.with_value(&fields), placeholders, loader);
    placeholders.uses.replace_errors(earlier, place_in_file);
    service.map_err(|error| match error.field().unwrap_or_default() == root.path() {
        true => with_context(error, path),
        false => place_in_file(error),
    })
}

fn with_context(mut error: InputError, path: &str) -> InputError {
    error.problem = format!("with {path}, {}", error.problem);
    error
}

/// Parses JSON or HJSON in which a placeholder may stand for a whole value, as in `"boost": {{title}}`.
fn parse_with_bare_placeholders(path: &str, text: &str) -> Result<Value, InputError> {
    let parsed = parse_document(path, quote_bare_placeholders(text).as_bytes())?;
    // Within one of HJSON's strings that have no double quotes, the added ones have become text.
    let mut json = parsed.to_string();
    for added in [&format!("\\\"{OPENING}"), &format!("{CLOSING}\\\""), OPENING, CLOSING] {
        json = json.replace(added, "");
    }
    Ok(json.parse().expect("only characters within strings were removed"))
}

/// Puts marked quotes around each placeholder that stands outside double quotes.
fn quote_bare_placeholders(mut json: &str) -> String {
    let (mut quoted, mut is_in_string) = (String::with_capacity(json.len()), false);
    while let Some(next) = json.chars().next() {
        let mut length = next.len_utf8();
        match next {
            '"' => is_in_string = !is_in_string,
            // No string goes on over a line's end, but a comment may hold a lone quote.
            '\n' => is_in_string = false,
            '\\' => length += json[1..].chars().next().map_or(0, char::len_utf8),
            '{' if !is_in_string && json.starts_with("{{") && !json.starts_with("{{{") => {
                let name_length = json[2..].find(['{', '}', '"', '\n']).unwrap_or(0);
                if json[2 + name_length..].starts_with("}}") {
                    let (placeholder, rest) = json.split_at(name_length + 4);
                    quoted.extend(["\"", OPENING, placeholder, CLOSING, "\""]);
                    json = rest;
                    continue;
                }
            }
            _ => {}
        }
        quoted.push_str(&json[..length]);
        json = &json[length..];
    }
    quoted
}
