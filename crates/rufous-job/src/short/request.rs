//! Reads a request's `params`, `headers`, `body`, `form` and `method`.

use rufous_formats::Field;
use rufous_model::template::{Escape, Template, Values};
use rufous_model::{Body, InputError, Method, RequestTemplate, is_credential};
use serde_json::Value;

use super::axes::plain_text;
use super::json_template::json_template;
use super::placeholders::Placeholders;
use crate::header::check_header;
use crate::loader::Loader;

pub(super) fn read(
    root: &Field,
    path: Template,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<RequestTemplate, InputError> {
    let params = root
        .optional("params", |field| pairs(field, Escape::None, placeholders, loader))?
        .unwrap_or_default();
    let (headers, content_type) = (headers(root, placeholders, loader)?, content_type(root)?);
    let body = match (root.get("body")?, root.get("form")?) {
        (Some(_), Some(form)) => {
            return Err(form.error("a request has a body or a form, not both").fix("remove one"));
        }
        (None, Some(form)) => Some(Body::Form(pairs(&form, Escape::None, placeholders, loader)?)),
        (Some(body), None) => Some(Body::Text {
            text: body_text(&body, &content_type, placeholders, loader)?,
            content_type,
        }),
        (None, None) => None,
    };
    let method =
        match root.optional("method", |field| field.word(&["GET", "POST", "get", "post"]))? {
            Some("GET" | "get") => Method::Get,
            None if body.is_none() => Method::Get,
            _ => Method::Post,
        };
    Ok(RequestTemplate { method, path, params, headers, body, query_edits_at: 0 })
}

/// Reads `headers` and `auth.bearer`.
pub(super) fn headers(
    root: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Vec<(String, Template)>, InputError> {
    let mut headers = Vec::new();
    if let Some(field) = root.get("headers")? {
        for (name, values) in field.members()? {
            for value in values.one_or_many() {
                check_header(&value, name, &plain_text(value.value))?;
            }
        }
        headers = pairs(&field, Escape::Header, placeholders, loader)?;
    }
    if let Some(auth) = root.get("auth")?
        && let Some(token) = auth.get("bearer")?
    {
        let mut header = Template::literal("Bearer ");
        header.0.extend(placeholders.credential(&token, Escape::Header, loader)?.0);
        headers.push(("Authorization".to_owned(), header));
    }
    Ok(headers)
}

/// Returns the body's content type, in lower case.
pub(super) fn content_type(root: &Field) -> Result<String, InputError> {
    let headers = root.optional("headers", Field::members)?.unwrap_or_default();
    let named = headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("content-type"));
    let last = named.flat_map(|(_, values)| values.one_or_many()).next_back();
    Ok(last.map_or("application/json".to_owned(), |it| plain_text(it.value).to_lowercase()))
}

/// Reads names with their values. A list of values repeats the name.
fn pairs(
    field: &Field,
    escape: Escape,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Vec<(String, Template)>, InputError> {
    let mut pairs = Vec::new();
    for (name, values) in field.members()? {
        for value in values.one_or_many() {
            let template = match value.value {
                Value::Null => return Err(value.expected("a value, or remove it")),
                Value::Object(_) | Value::Array(_) => json_template(&value, placeholders, loader)?,
                _ if is_credential(name) => placeholders.credential(&value, escape, loader)?,
                plain => placeholders.parse(&value, &plain_text(plain), escape, loader)?,
            };
            pairs.push((name.to_owned(), template));
        }
    }
    Ok(pairs)
}

fn body_text(
    body: &Field,
    content_type: &str,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Template, InputError> {
    let Some(text) = body.value.as_str() else { return json_template(body, placeholders, loader) };
    let escape = if content_type.contains("json") {
        Escape::JsonString
    } else if content_type.contains("xml") {
        Escape::Xml
    } else if content_type.contains("urlencoded") {
        Escape::Form
    } else {
        Escape::None
    };
    let is_one_placeholder =
        text.starts_with("{{") && text.find("}}").is_some_and(|end| end + 2 == text.len());
    if escape == Escape::JsonString && is_one_placeholder {
        return json_template(body, placeholders, loader);
    }
    placeholders.parse(body, text, escape, loader)
}

/// Checks that a body written as text is JSON, once the first query and setting are filled in.
pub(super) fn check_text_body(
    root: &Field,
    request: &RequestTemplate,
    placeholders: &Placeholders,
) -> Result<(), InputError> {
    let (Some(body), Some(Body::Text { content_type, text })) = (root.get("body")?, &request.body)
    else {
        return Ok(());
    };
    let first_body = text.fill(&Values {
        query: &placeholders.queries[0],
        rewritten: None,
        grid: placeholders.grid,
        setting: placeholders.grid.resolved(0).or(placeholders.grid.baseline()).unwrap_or(0),
        secrets: None,
    });
    match serde_json::from_str::<serde::de::IgnoredAny>(&first_body) {
        Err(error) if content_type.split(';').next() == Some("application/json") => Err(body
            .error(format!("filled in, it is not JSON: {error}"))
            .fix("write it as an object, put text placeholders in quotes, or set another Content-Type in `headers`")),
        _ => Ok(()),
    }
}
