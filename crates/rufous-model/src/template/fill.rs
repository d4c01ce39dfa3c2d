//! Fills a template's placeholders for one element.

use std::borrow::Cow;

use rufous_annotate::Rewritten;

use super::escape::Escape;
use super::filter::{Filter, filtered};
use super::pieces::{Piece, Slot, Template, push_comma};
use super::rewritten;
use crate::{Grid, Query, Secrets, ValueKind};

const NO_VALUE: (Cow<str>, ValueKind) = (Cow::Borrowed(""), ValueKind::Absent);

/// What placeholders are filled from.
pub struct Values<'a> {
    pub query: &'a Query,
    /// Absent where the setting leaves the query as it is.
    pub rewritten: Option<&'a Rewritten>,
    pub grid: &'a Grid,
    pub setting: u64,
    /// Without them, a secret shows as `${NAME}`.
    pub secrets: Option<&'a Secrets>,
}

impl<'a> Values<'a> {
    /// Returns the query's text after any rewriting, with the filters applied.
    pub fn query_text(&self, filters: &[Filter]) -> Cow<'a, str> {
        match self.rewritten {
            Some(rewritten) => rewritten::write(rewritten, filters).into(),
            None => filtered(&self.query.text, filters),
        }
    }

    /// Returns whether the slot has no value for this element.
    pub fn lacks(&self, slot: &'a Slot) -> bool {
        match slot {
            Slot::Nested { axis, .. } => self.lacks(axis),
            _ => self.get(slot).1 == ValueKind::Absent,
        }
    }

    fn get(&self, slot: &'a Slot) -> (Cow<'a, str>, ValueKind) {
        let text: &str = match slot {
            Slot::Query | Slot::OriginalQuery => &self.query.text,
            Slot::QueryId => &self.query.id,
            Slot::Column(column) => &self.query.columns[*column],
            Slot::Secret(name) => {
                self.secrets.and_then(|secrets| secrets.get(name)).unwrap_or_default()
            }
            Slot::Axis(axis) => {
                let value = self.grid.value(self.setting, *axis);
                return (value.text.as_str().into(), value.kind);
            }
            Slot::Nested { axis, templates } => {
                let (text, kind) = self.get(axis);
                let filled = templates.get(&*text).map(|template| template.fill(self));
                return (filled.map_or(text, Cow::Owned), kind);
            }
            Slot::Member { axis, values } => {
                let member = values.get(&*self.get(axis).0);
                return member.map_or(NO_VALUE, |(text, kind)| (text.as_str().into(), *kind));
            }
            Slot::Derived { index, .. } => {
                let value = self.grid.derived_value(self.setting, *index);
                return (value.text.into(), value.kind);
            }
            Slot::Optional(inner) => {
                let (text, kind) = self.get(inner);
                let is_null = text.is_empty() || (kind == ValueKind::Json && text == "null");
                return if is_null { NO_VALUE } else { (text, kind) };
            }
        };
        (text.into(), ValueKind::Text)
    }
}

impl Template {
    /// Returns whether the template is only a placeholder that has no value for this element.
    pub fn is_left_out(&self, values: &Values) -> bool {
        matches!(&self.0[..], [Piece::Value { slot, .. }] if values.lacks(slot))
    }

    /// Returns the items of an axis's list value, if the template is only that placeholder. A JSON
    /// `null` gives no items, and neither does a placeholder without a value.
    pub fn list(&self, values: &Values) -> Option<Vec<String>> {
        let [Piece::Value { slot, filters, .. }] = &self.0[..] else { return None };
        let text = match values.get(slot) {
            (text, ValueKind::Json) => text,
            (_, kind) => return (kind == ValueKind::Absent).then(Vec::new),
        };
        let items: Option<Vec<serde_json::Value>> =
            serde_json::from_str(&text).ok().filter(|_| filters.is_empty())?;
        Some(
            items
                .iter()
                .flatten()
                .map(|item| item.as_str().map_or_else(|| item.to_string(), str::to_owned))
                .collect(),
        )
    }

    pub fn fill(&self, values: &Values) -> String {
        let mut text = String::new();
        self.fill_into(values, &mut text);
        text
    }

    pub fn fill_into(&self, values: &Values, out: &mut String) {
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => out.push_str(text),
                Piece::Comma => push_comma(out),
                Piece::Omissible { needs, content } => {
                    if !needs.iter().any(|slot| values.lacks(slot)) {
                        content.fill_into(values, out);
                    }
                }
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
                    let text = filtered(&text, filters);
                    let is_json = kind != ValueKind::Text && filters.is_empty();
                    if *escape == Escape::JsonValue && kind == ValueKind::Absent {
                        out.push_str("null")
                    } else if *escape == Escape::JsonValue && is_json {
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
