//! Turns a template into one that shows the query's placeholders, instead of filling them.

use super::escape::Escape;
use super::filter::Filter;
use super::pieces::{Piece, Slot, Template};

impl Template {
    /// Returns a copy in which each placeholder of the query is text, such as `{{query|lucene}}`.
    /// `columns` names the query file's columns. With `is_json`, what is filled stays JSON.
    pub(crate) fn showing_query_placeholders(&self, columns: &[String], is_json: bool) -> Self {
        let convert = |piece: &Piece| match piece {
            Piece::Value { slot, filters, escape } => match (name_in_query(slot, columns), slot) {
                (Some(name), _) => Piece::Text(placeholder(name, filters, *escape, is_json)),
                (None, Slot::Nested { axis, templates }) => {
                    let shown = |(text, template): (&String, &Self)| {
                        let is_json =
                            is_json && *escape == Escape::JsonValue && is_json_container(text);
                        (text.clone(), template.showing_query_placeholders(columns, is_json))
                    };
                    let slot = Slot::Nested {
                        axis: axis.clone(),
                        templates: templates.iter().map(shown).collect(),
                    };
                    Piece::Value { slot, filters: filters.clone(), escape: *escape }
                }
                (None, _) => piece.clone(),
            },
            Piece::Omissible { needs, content } => Piece::Omissible {
                needs: needs
                    .iter()
                    .filter(|slot| name_in_query(slot, columns).is_none())
                    .cloned()
                    .collect(),
                content: content.showing_query_placeholders(columns, is_json),
            },
            Piece::Text(_) | Piece::Comma => piece.clone(),
        };
        Self(self.0.iter().map(convert).collect())
    }
}

fn is_json_container(text: &str) -> bool {
    text.parse().is_ok_and(|value: serde_json::Value| value.is_object() || value.is_array())
}

/// Names a slot as a job does, if the query fills it.
fn name_in_query(slot: &Slot, columns: &[String]) -> Option<String> {
    match slot {
        Slot::Query => Some("query".to_owned()),
        Slot::OriginalQuery => Some("originalQuery".to_owned()),
        Slot::QueryId => Some("queryId".to_owned()),
        Slot::Column(column) => Some(columns[*column].clone()),
        Slot::Optional(inner) => Some(name_in_query(inner, columns)? + "|optional"),
        _ => None,
    }
}

fn placeholder(mut inner: String, filters: &[Filter], escape: Escape, is_json: bool) -> String {
    for filter in filters {
        inner += &match filter {
            Filter::Lucene => "|lucene".to_owned(),
            Filter::Lower => "|lower".to_owned(),
            Filter::Words(separator) if separator == " " => "|words".to_owned(),
            Filter::Words(separator) => format!("|words:{separator}"),
        };
    }
    let (filter, escape) = match escape {
        Escape::None if is_json => ("|json", Escape::JsonValue),
        Escape::JsonString | Escape::JsonValue => ("", escape),
        _ => ("", Escape::None),
    };
    let mut text = String::new();
    escape.write(&format!("{{{{{inner}{filter}}}}}"), &mut text);
    text
}
