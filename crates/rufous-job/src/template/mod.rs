//! Text with placeholders, parsed once and filled for every request.

mod rewritten;

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use rufous_annotate::Rewritten;
use serde::{Deserialize, Serialize};

use crate::{Grid, Query, Secrets, ValueKind};

pub(crate) const PATH_SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b',').remove(b'*');

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub(crate) Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Piece {
    Text(String),
    Value { slot: Slot, filters: Vec<Filter>, escape: Escape },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Slot {
    /// As the annotators leave it.
    Query,
    OriginalQuery,
    QueryId,
    Column(usize),
    Axis(usize),
    Secret(String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Filter {
    Lucene,
    Words(String),
    Lower,
}

/// How a value is made safe for the place where it stands.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Escape {
    None,
    Path,
    Form,
    Header,
    Xml,
    /// Between the quotes of a JSON string.
    JsonString,
    /// As a whole JSON value: text is quoted, an axis's number or structure is not.
    JsonValue,
}

/// What placeholders are filled from.
pub(crate) struct Values<'a> {
    pub query: &'a Query,
    /// Absent where the setting leaves the query as it is.
    pub rewritten: Option<&'a Rewritten>,
    pub grid: &'a Grid,
    pub setting: u64,
    /// Without them, a secret shows as `${NAME}`.
    pub secrets: Option<&'a Secrets>,
}

impl<'a> Values<'a> {
    /// The query as it is searched for.
    pub fn query_text(&self, filters: &[Filter]) -> Cow<'a, str> {
        match self.rewritten {
            Some(rewritten) => rewritten::write(rewritten, filters).into(),
            None => filtered(&self.query.text, filters),
        }
    }

    fn get(&self, slot: &'a Slot) -> (&'a str, ValueKind) {
        let text = match slot {
            Slot::Query | Slot::OriginalQuery => &self.query.text,
            Slot::QueryId => &self.query.id,
            Slot::Column(column) => &self.query.columns[*column],
            Slot::Secret(name) => {
                self.secrets.and_then(|secrets| secrets.get(name)).unwrap_or_default()
            }
            Slot::Axis(axis) => {
                let value = self.grid.value(self.setting, *axis);
                return (&value.text, value.kind);
            }
        };
        (text, ValueKind::Text)
    }
}

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub(crate) fn secret(name: String, escape: Escape) -> Self {
        Self(vec![Piece::Value { slot: Slot::Secret(name), filters: Vec::new(), escape }])
    }

    pub(crate) fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Value { slot, .. } => Some(slot),
        })
    }

    /// The items of an axis's list, where that list is all the template holds. Null has none.
    pub(crate) fn list(&self, values: &Values) -> Option<Vec<String>> {
        let [Piece::Value { slot: slot @ Slot::Axis(_), filters, .. }] = &self.0[..] else {
            return None;
        };
        let (text, ValueKind::Json) = values.get(slot) else { return None };
        let items: Option<Vec<serde_json::Value>> =
            serde_json::from_str(text).ok().filter(|_| filters.is_empty())?;
        Some(
            items
                .iter()
                .flatten()
                .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
                .collect(),
        )
    }

    pub(crate) fn fill(&self, values: &Values) -> String {
        let mut text = String::new();
        self.fill_into(values, &mut text);
        text
    }

    pub(crate) fn fill_into(&self, values: &Values, out: &mut String) {
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Value { slot: Slot::Secret(name), escape, .. }
                    if values.secrets.is_none() =>
                {
                    let quote = if *escape == Escape::JsonValue { "\"" } else { "" };
                    out.extend([quote, "${", name, "}", quote]);
                }
                Piece::Value { slot: Slot::Query, filters, escape } => {
                    escape.write(&values.query_text(filters), out)
                }
                Piece::Value { slot, filters, escape } => {
                    let (text, kind) = values.get(slot);
                    let text = filtered(text, filters);
                    let is_json = kind != ValueKind::Text && filters.is_empty();
                    if *escape == Escape::JsonValue && is_json {
                        out.push_str(&text)
                    } else {
                        escape.write(&text, out)
                    }
                }
            }
        }
    }

    /// Fills a template that holds nothing but text and secrets. Without them, each shows as `${NAME}`.
    pub fn fill_secrets(&self, secrets: Option<&Secrets>) -> String {
        let (query, grid) = (&Query::default(), &Grid::default());
        self.fill(&Values { query, rewritten: None, grid, setting: 0, secrets })
    }
}

fn filtered<'a>(text: &'a str, filters: &[Filter]) -> Cow<'a, str> {
    filters.iter().fold(Cow::Borrowed(text), |text, filter| filter.apply(&text).into())
}

impl Filter {
    fn apply(&self, text: &str) -> String {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\w+").expect("a valid pattern"));
        match self {
            Self::Lucene => escape_lucene(text),
            Self::Words(joint) => {
                WORD.find_iter(text).map(|word| word.as_str()).collect::<Vec<_>>().join(joint)
            }
            Self::Lower => text.to_lowercase(),
        }
    }
}

fn escape_lucene(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 8);
    // Elasticsearch reads < and > as ranges even when they are escaped.
    for word in text.replace(['<', '>'], " ").split_inclusive(char::is_whitespace) {
        if matches!(word.trim_end(), "AND" | "OR" | "NOT") {
            out.push('\\');
        }
        for c in word.chars() {
            if r#"+-=&|!(){}[]^"~*?:\/"#.contains(c) {
                out.push('\\');
            }
            out.push(c);
        }
    }
    out
}

impl Escape {
    pub(crate) fn write(self, text: &str, out: &mut String) {
        match self {
            Self::None => out.push_str(text),
            Self::Path => out.extend(utf8_percent_encode(text, PATH_SEGMENT)),
            Self::Form => out.extend(form_urlencoded::byte_serialize(text.as_bytes())),
            Self::Header => out.extend(text.chars().map(|c| if c.is_control() { ' ' } else { c })),
            Self::Xml => text.chars().for_each(|c| match c {
                '<' | '>' | '&' | '"' | '\'' => out.push_str(&format!("&#{};", u32::from(c))),
                _ => out.push(c),
            }),
            Self::JsonString | Self::JsonValue => {
                let quoted = serde_json::to_string(text).expect("text always serialises");
                out.push_str(if self == Self::JsonValue {
                    &quoted
                } else {
                    &quoted[1..quoted.len() - 1]
                });
            }
        }
    }
}
