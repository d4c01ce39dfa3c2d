//! Turns a pasted request into a job's fields, with `{{query}}` for its words and variables for its secrets.

use std::collections::BTreeMap;

use rufous_formats::EditableText;
use rufous_model::response::Engine;
use rufous_model::{Diagnostic, is_credential};
use serde_json::{Map, Value, json};

use super::curl::{self, RawRequest};
use super::hits::{ANY_FIELD, ANY_IDS};

const QUERY: &str = "{{query}}";
const QUEPIDS_QUERY: &str = "#$query##";
/// What a new request replaces, since it would not fit that request.
const REPLACED_FIELDS: [&str; 18] = [
    "url", "engine", "method", "auth", "headers", "params", "form", "body", "bodyFile", "ids",
    "scores", "idField", "show", "grid", "baseline", "where", "derive", "search",
];
/// The names under which requests have the words that they search for.
const QUERY_KEYS: [&str; 7] = ["q", "query", "text", "search", "keywords", "keyword", "term"];
/// Headers that a browser or curl adds by itself.
const IDLE_HEADERS: [&str; 11] = [
    "accept-encoding",
    "accept-language",
    "cache-control",
    "connection",
    "content-length",
    "host",
    "origin",
    "pragma",
    "priority",
    "referer",
    "user-agent",
];

/// What a pasted request held besides the job's fields.
#[derive(Default)]
pub struct PastedRequest {
    /// The words that it searched for.
    pub words: String,
    /// The secrets that were taken out of it, by the variable that stands for each.
    pub variables: BTreeMap<String, String>,
}

/// Writes a request into the job. `words` are what it searches for, and are guessed if empty.
pub fn paste_request(
    job: &mut EditableText,
    pasted: &str,
    words: &str,
) -> Result<PastedRequest, Diagnostic> {
    let mut fields = request_fields(curl::parse(&pasted.replace(QUEPIDS_QUERY, QUERY))?)?;
    let mut found = PastedRequest { words: words.trim().to_owned(), ..PastedRequest::default() };
    hide_secrets("", &mut fields, &mut found.variables);

    let engine = guess_engine(&fields);
    match engine {
        Some(engine) => fields["engine"] = engine.name().into(),
        None => fields["ids"] = ANY_IDS.into(),
    }
    let own_words = ["params", "form", "body"].iter().find_map(|name| guess_words(&fields[name]));
    if !fields.to_string().contains("{{query") {
        let has_given = put_query(&mut fields, &found.words, engine);
        if !has_given && !own_words.as_ref().is_some_and(|own| put_query(&mut fields, own, engine))
        {
            add_query(&mut fields, engine)?;
        }
    }
    if found.words.is_empty() {
        found.words = own_words.filter(|own| !own.contains("{{")).unwrap_or_default();
    }
    for name in REPLACED_FIELDS {
        job.set(name, &fields[name]);
    }
    Ok(found)
}

fn request_fields(request: RawRequest) -> Result<Value, Diagnostic> {
    let RawRequest { url, method, headers, login, body } = request;
    let url = if url.contains("://") { url } else { format!("http://{url}") };
    let url = url.split('#').next().unwrap_or_default();
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let (scheme, rest) = address.split_once("://").unwrap_or_default();
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (own_login, host) =
        host.rsplit_once('@').map_or((None, host), |(login, host)| (Some(decoded(login)), host));
    let mut fields = json!({ "url": format!("{scheme}://{host}{path}"), "params": pairs(query) });
    if let Some(login) = login.or(own_login) {
        let (username, password) = login.split_once(':').unwrap_or((&login, ""));
        fields["auth"] = json!({ "username": username, "password": password });
    }

    let has_body = body.is_some();
    match body {
        Some(body) if body.trim_start().starts_with('{') => {
            fields["body"] = body.parse().map_err(|error| {
                Diagnostic::new(format!("the body is not JSON: {error}"))
                    .fix("mend it, and keep {{query}} between quotes")
            })?;
        }
        Some(form) => fields["form"] = pairs(&form).into(),
        None => {}
    }
    match method.as_deref() {
        Some("POST") if !has_body => fields["method"] = "POST".into(),
        Some("GET") if has_body => fields["method"] = "GET".into(),
        None | Some("GET" | "POST") => {}
        Some(other) => {
            return Err(
                Diagnostic::new(format!("{other} is no search")).fix("paste a GET or a POST")
            );
        }
    }
    for (name, value) in headers {
        let lower = name.to_lowercase();
        let is_implied = lower == "content-type"
            && (value.contains("application/json") || value.contains("urlencoded"));
        if !is_implied && !IDLE_HEADERS.contains(&&*lower) && !lower.starts_with("sec-") {
            fields["headers"][name] = value.into();
        }
    }
    Ok(fields)
}

/// Undoes a login's percent signs. Its plus signs and separators stay.
fn decoded(login: &str) -> String {
    let guarded = login.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(guarded.as_bytes()).map(|(name, _)| name).collect()
}

/// Reads URL-encoded pairs. A name that is repeated gets a list.
fn pairs(encoded: &str) -> Map<String, Value> {
    let mut pairs = Map::new();
    for (name, value) in
        form_urlencoded::parse(encoded.as_bytes()).filter(|(name, _)| name != "pretty")
    {
        match pairs.entry(name).or_insert(Value::Null) {
            first @ Value::Null => *first = value.into(),
            Value::Array(earlier) => earlier.push(value.into()),
            one => *one = json!([one.take(), value]),
        }
    }
    pairs
}

/// Puts a variable in place of each credential. One that the shell would have filled in stays empty.
fn hide_secrets(name: &str, value: &mut Value, variables: &mut BTreeMap<String, String>) {
    match value {
        Value::String(secret) if is_credential(name) => {
            let mut variable = format!(
                "SEARCH_{}",
                name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
            );
            while variables.contains_key(&variable) {
                variable.push('_');
            }
            let is_shells = secret.starts_with('$') || secret.contains(" $");
            let own = std::mem::replace(secret, format!("${{{variable}}}"));
            variables.insert(variable, if is_shells { String::new() } else { own });
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_secrets(name, item, variables))
        }
        Value::Object(members) => {
            members.iter_mut().for_each(|(name, it)| hide_secrets(name, it, variables))
        }
        _ => {}
    }
}

fn guess_engine(fields: &Value) -> Option<Engine> {
    let url = fields["url"].as_str()?.trim_end_matches('/');
    let has_yql = ["params", "body"].iter().any(|name| fields[name].get("yql").is_some());
    Some(match url.rsplit('/').next()? {
        // Elasticsearch has the same preset.
        "_search" => Engine::OpenSearch,
        "select" | "query" if url.contains("/solr/") => Engine::Solr,
        "search" if url.contains("/indexes/") => Engine::Meilisearch,
        "search" if url.contains("/collections/") => Engine::Typesense,
        _ if has_yql => Engine::Vespa,
        _ => return None,
    })
}

/// Finds the first text that stands under a usual name, or in a `match` clause.
fn guess_words(value: &Value) -> Option<String> {
    match value {
        Value::Array(items) => items.iter().find_map(guess_words),
        Value::Object(members) => {
            let of_match =
                members.get("match").and_then(Value::as_object).into_iter().flat_map(Map::values);
            let mut own = QUERY_KEYS.iter().filter_map(|key| members.get(*key)).chain(of_match);
            let text = own.find_map(Value::as_str).filter(|text| !text.trim().is_empty());
            text.map(str::to_owned).or_else(|| members.values().find_map(guess_words))
        }
        _ => None,
    }
}

/// Puts the placeholder where the request has the words: as whole values, or else within values.
/// Returns whether it has them.
fn put_query(fields: &mut Value, words: &str, engine: Option<Engine>) -> bool {
    let is_lucene =
        engine == Some(Engine::Solr) || fields["body"].to_string().contains("\"query_string\"");
    let placeholder = if is_lucene { "{{query|lucene}}" } else { QUERY };
    let mut texts = Vec::new();
    for (name, value) in fields.as_object_mut().into_iter().flatten() {
        if matches!(name.as_str(), "params" | "form" | "body") {
            add_texts(value, &mut texts);
        }
    }
    let has_whole = texts.iter().any(|text| *text == words);
    texts.retain(|text| {
        !words.is_empty() && if has_whole { *text == words } else { holds_words(text, words) }
    });
    texts.iter_mut().for_each(|text| **text = text.replace(words, placeholder));
    !texts.is_empty()
}

fn holds_words(text: &str, words: &str) -> bool {
    let is_apart = |(at, _): (usize, &str)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + words.len()..].starts_with(char::is_alphanumeric)
    };
    text.contains(words) && text.match_indices(words).all(is_apart)
}

pub(super) fn add_texts<'a>(value: &'a mut Value, texts: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter_mut().for_each(|item| add_texts(item, texts)),
        Value::Object(members) => members.values_mut().for_each(|member| add_texts(member, texts)),
        _ => {}
    }
}

/// Gives a request that searches for nothing its engine's plainest search.
fn add_query(fields: &mut Value, engine: Option<Engine>) -> Result<(), Diagnostic> {
    match engine.filter(|_| fields["body"].is_null() && fields["form"].is_null()) {
        Some(Engine::OpenSearch) => {
            fields["body"] = json!({ "query": { "multi_match": { "query": QUERY, "fields": [ANY_FIELD], "tie_breaker": 0 } } });
        }
        Some(Engine::Solr) => fields["params"]["q"] = "{{query|lucene}}".into(),
        Some(Engine::Meilisearch | Engine::Typesense) => fields["params"]["q"] = QUERY.into(),
        _ => {
            return Err(Diagnostic::new("it is not clear which part of the request is the query")
                .fix("type the words that it searches for, or write {{query}} in their place"));
        }
    }
    Ok(())
}
