//! Finds the numbers in a job's request, and turns the ones that a user picks into axes.

use std::ops::Range;

use rufous_formats::EditableText;
use rufous_model::Diagnostic;
use serde_json::{Map, Value, json};

use super::request::add_texts;

const REQUEST_FIELDS: [&str; 3] = ["params", "form", "body"];
/// These say how much is returned, and not how it is ranked.
const UNRANKED: [&str; 14] = [
    "size",
    "from",
    "rows",
    "start",
    "limit",
    "offset",
    "hits",
    "page",
    "per_page",
    "hitsPerPage",
    "timeout",
    "timeAllowed",
    "track_total_hits",
    "fl",
];
/// A field in one of these lists has the boost 1, unless it says another.
const FIELD_LISTS: [&str; 5] = ["fields", "qf", "pf", "pf2", "pf3"];
/// A longer list of numbers is taken for a vector.
const LONGEST_LIST: usize = 8;
const LONGEST_TEXT: usize = 2000;
const MOST_NUMBERS: usize = 60;
const CONTEXT_CHARACTERS: usize = 30;

/// A number in the request that is no axis yet.
#[derive(Debug)]
pub struct TunableNumber {
    /// Names it for [`tune`].
    pub place: String,
    /// What its axis would be called.
    pub name: String,
    pub value: f64,
    /// The key that it stands under, with the text around it.
    pub context: String,
    pointer: String,
    /// Its bytes within a text, which are none for a boost that is implied.
    span: Option<Range<usize>>,
    kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Boost,
    Fraction,
    Percentage,
    Whole,
}

/// An axis of the job's grid.
pub struct TunedAxis {
    pub name: String,
    /// Its numbers with commas between them. Absent unless it is a list of numbers.
    pub values: Option<String>,
    pub baseline: Option<String>,
}

pub fn tunable_numbers(job: &EditableText) -> Vec<TunableNumber> {
    let mut found = Vec::new();
    for name in REQUEST_FIELDS {
        add_numbers(&job.document()[name], &format!("/{name}"), [name, name], &mut found);
    }
    found.truncate(MOST_NUMBERS);
    found
}

/// `keys` are the one that the value stands under, and the one above that.
fn add_numbers(value: &Value, pointer: &str, keys: [&str; 2], found: &mut Vec<TunableNumber>) {
    let [key, parent] = keys;
    let name = if key == "boost" { format!("{parent}_boost") } else { key.to_owned() };
    match value {
        Value::Object(members) => {
            for (own, member) in members.iter().filter(|(own, _)| !UNRANKED.contains(&own.as_str()))
            {
                let escaped = own.replace('~', "~0").replace('/', "~1");
                add_numbers(member, &format!("{pointer}/{escaped}"), [own, key], found);
            }
        }
        Value::Array(items) if items.len() <= LONGEST_LIST || !items[0].is_number() => {
            for (index, item) in items.iter().enumerate() {
                add_numbers(item, &format!("{pointer}/{index}"), keys, found);
            }
        }
        Value::Number(number) => {
            let (written, context) = (number.to_string(), format!("{parent}.{key}: {number}"));
            found.extend(TunableNumber::new(
                pointer,
                None,
                &name,
                &written,
                kind_of(key, &written),
                context,
            ));
        }
        Value::String(text) if text.len() <= LONGEST_TEXT => {
            // A body's own `fields` are those that it returns.
            if FIELD_LISTS.contains(&key) && parent != "body" {
                add_implied_boosts(text, pointer, key, found);
            }
            for span in number_spans(text) {
                let (before, written, after) =
                    (&text[..span.start], &text[span.clone()], &text[span.end..]);
                let boosted = before
                    .strip_suffix('^')
                    .map(|it| it.rsplit([' ', '(', ',']).next().unwrap_or(it));
                let kind = match boosted {
                    Some(_) => Kind::Boost,
                    None if after.starts_with('%') => Kind::Percentage,
                    None => kind_of(key, written),
                };
                let start = text.floor_char_boundary(span.start.saturating_sub(CONTEXT_CHARACTERS));
                let context = format!(
                    "{key}: {}",
                    &text[start..text.floor_char_boundary(span.end + CONTEXT_CHARACTERS)]
                );
                let name = boosted.filter(|it| !it.contains('}')).unwrap_or(&name);
                found.extend(TunableNumber::new(pointer, Some(span), name, written, kind, context));
            }
        }
        _ => {}
    }
}

fn add_implied_boosts(text: &str, pointer: &str, key: &str, found: &mut Vec<TunableNumber>) {
    let mut end = 0;
    for word in text.split_inclusive(' ') {
        let (field, start) = (word.trim_end(), end);
        end += word.len();
        if !field.is_empty() && !field.contains(['^', '{', '}', '*', '~']) {
            let (at, context) = (start + field.len(), format!("{key}: {field}, whose boost is 1"));
            found.extend(TunableNumber::new(
                pointer,
                Some(at..at),
                field,
                "1",
                Kind::Boost,
                context,
            ));
        }
    }
}

/// Finds the numbers of a text that are no part of a word or a placeholder.
fn number_spans(text: &str) -> Vec<Range<usize>> {
    let is_in_word = |c: char| c.is_alphanumeric() || "._".contains(c);
    let (mut spans, mut start) = (Vec::new(), 0);
    for piece in text.split_inclusive(|c| !is_in_word(c)) {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        let is_number = word.starts_with(|c: char| c.is_ascii_digit())
            && word.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        if is_number && text[..start].rfind("{{") <= text[..start].rfind("}}") {
            spans.push(start..start + word.len());
        }
        start += piece.len();
    }
    spans
}

fn kind_of(key: &str, written: &str) -> Kind {
    match key {
        "tie" | "tie_breaker" | "b" | "alpha" | "semanticRatio" | "decay" => Kind::Fraction,
        "boost" | "weight" | "factor" => Kind::Boost,
        _ if written.contains('.') => Kind::Boost,
        _ => Kind::Whole,
    }
}

impl TunableNumber {
    fn new(
        pointer: &str,
        span: Option<Range<usize>>,
        name: &str,
        written: &str,
        kind: Kind,
        context: String,
    ) -> Option<Self> {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = if name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name
        } else {
            format!("x{name}")
        };
        let place = format!("{pointer} {}", span.as_ref().map_or(0, |span| span.start));
        let value = written.parse().ok().filter(|value: &f64| value.is_finite())?;
        Some(Self { place, name, value, context, pointer: pointer.to_owned(), span, kind })
    }

    /// Suggests values around the request's own, which is among them.
    fn suggested_values(&self) -> Vec<f64> {
        let own = self.value;
        let mut values = match self.kind {
            Kind::Fraction if own <= 1.0 => vec![0.0, 0.3, 0.6, 1.0],
            Kind::Percentage => vec![25.0, 50.0, 75.0, 100.0],
            Kind::Whole => vec![(own / 2.0).floor(), own + 1.0, own * 2.0],
            _ if own == 0.0 => vec![0.5, 1.0, 2.0],
            _ => vec![own / 2.0, own * 2.0, own * 4.0],
        };
        values.push(own);
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }
}

/// Writes a whole number without a point.
fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 1e15 { json!(value as i64) } else { json!(value) }
}

/// Sets or removes one member of a top-level object.
fn set_member(job: &mut EditableText, field: &str, name: &str, value: Option<Value>) {
    let mut members = job.document()[field].as_object().cloned().unwrap_or_default();
    match value {
        Some(value) => members.insert(name.to_owned(), value),
        None => members.shift_remove(name),
    };
    job.set(field, &members.into());
}

fn set_request(job: &mut EditableText, edited: &Value) {
    REQUEST_FIELDS
        .iter()
        .filter(|name| !edited[name].is_null())
        .for_each(|name| job.set(name, &edited[name]));
}

/// Makes an axis of the number at this place, with the number as its baseline.
pub fn tune(job: &mut EditableText, place: &str) -> Result<(), Diagnostic> {
    let Some(found) = tunable_numbers(job).into_iter().find(|it| it.place == place) else {
        return Err(Diagnostic::new("the request no longer has that number")
            .fix("pick one from the list as it is now"));
    };
    let mut edited = job.document().clone();
    // A query file's own columns go by these names too.
    let is_free = |name: &String| {
        edited["grid"].get(name).is_none()
            && !["query", "queryId", "weight", "tier"].contains(&&**name)
    };
    let mut names =
        [found.name.clone()].into_iter().chain((2..).map(|count| format!("{}{count}", found.name)));
    let name = names.find(is_free).expect("the numbers do not run out");
    let placeholder = format!("{{{{{name}}}}}");
    match (edited.pointer_mut(&found.pointer), found.span.clone()) {
        (Some(Value::String(text)), Some(span)) if span.is_empty() => {
            text.insert_str(span.start, &format!("^{placeholder}"))
        }
        (Some(Value::String(text)), Some(span)) => text.replace_range(span, &placeholder),
        (Some(whole), _) => *whole = placeholder.into(),
        (None, _) => {}
    }
    set_request(job, &edited);
    set_member(
        job,
        "grid",
        &name,
        Some(found.suggested_values().into_iter().map(number).collect()),
    );
    set_member(job, "baseline", &name, Some(number(found.value)));
    Ok(())
}

/// Removes an axis, and writes the baseline's value where it stood.
pub fn untune(job: &mut EditableText, name: &str) -> Result<(), Diagnostic> {
    let mut edited = job.document().clone();
    let Some(value) = Some(edited["baseline"][name].clone()).filter(Value::is_number) else {
        return Err(Diagnostic::new(format!("the baseline has no number for `{name}`"))
            .fix("remove the axis in the job file"));
    };
    let placeholder = format!("{{{{{name}}}}}");
    for field in REQUEST_FIELDS {
        put_value(&mut edited[field], &placeholder, &value);
        let mut texts = Vec::new();
        add_texts(&mut edited[field], &mut texts);
        texts.into_iter().for_each(|text| *text = text.replace(&placeholder, &value.to_string()));
    }
    set_request(job, &edited);
    set_member(job, "grid", name, None);
    set_member(job, "baseline", name, None);
    Ok(())
}

/// Replaces each value that is the placeholder and nothing else.
fn put_value(node: &mut Value, placeholder: &str, value: &Value) {
    match node {
        Value::String(text) if text == placeholder => node.clone_from(value),
        Value::Array(items) => {
            items.iter_mut().for_each(|item| put_value(item, placeholder, value))
        }
        Value::Object(members) => {
            members.values_mut().for_each(|member| put_value(member, placeholder, value))
        }
        _ => {}
    }
}

/// Gives an axis the numbers in a text such as `0.5, 1, 2`.
pub fn set_values(job: &mut EditableText, name: &str, typed: &str) -> Result<(), Diagnostic> {
    let refusal = || {
        Diagnostic::new(format!("the values of `{name}` are no list of numbers"))
            .fix("write them like 0.5, 1, 2")
    };
    // In `0,5 1,5` the commas would be decimal marks.
    let has_spaced_pairs = typed.split_whitespace().count() > 1
        && typed.split([' ', ';']).any(|word| word.trim_matches(',').contains(','));
    let words = typed.split([',', ';', ' ']).filter(|word| !word.is_empty());
    let values: Option<Vec<_>> =
        words.map(|word| word.parse().ok().filter(|it: &f64| it.is_finite()).map(number)).collect();
    let values =
        values.filter(|values| !values.is_empty() && !has_spaced_pairs).ok_or_else(refusal)?;
    set_member(job, "grid", name, Some(values.into()));
    Ok(())
}

pub fn tuned_axes(job: &EditableText) -> Vec<TunedAxis> {
    let axis = |(name, values): (&String, &Value)| {
        let numbers = values.as_array().filter(|values| values.iter().all(Value::is_number));
        TunedAxis {
            name: name.clone(),
            values: numbers
                .map(|numbers| Vec::from_iter(numbers.iter().map(Value::to_string)).join(", ")),
            baseline: job.document()["baseline"].get(name).map(Value::to_string),
        }
    };
    job.document()["grid"].as_object().into_iter().flat_map(Map::iter).map(axis).collect()
}
