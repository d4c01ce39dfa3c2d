//! A template as it is parsed: literal text and placeholders.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::escape::Escape;
use super::filter::Filter;
use crate::ValueKind;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Value {
        slot: Slot,
        filters: Vec<Filter>,
        escape: Escape,
    },
    /// A member or an item of JSON, which is left out unless each of these slots has a value.
    Omissible {
        needs: Vec<Slot>,
        content: Template,
    },
    /// A comma in JSON, unless all before it in its object or list was left out.
    Comma,
}

/// What a placeholder is filled with.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Slot {
    /// The query's text after the annotators have rewritten it.
    Query,
    OriginalQuery,
    QueryId,
    Column(usize),
    Axis(usize),
    Secret(String),
    /// An axis with values that hold placeholders themselves.
    Nested {
        axis: Box<Slot>,
        /// Those values' templates, by the text as the job writes it.
        templates: BTreeMap<String, Template>,
    },
    /// A member of an axis's objects.
    Member {
        axis: Box<Slot>,
        /// The member of each object that has it, by the object's text.
        values: BTreeMap<String, (String, ValueKind)>,
    },
    /// A derived number, with the axes that it is computed from.
    Derived {
        index: usize,
        axes: Vec<Slot>,
    },
    /// Has no value where the inner slot is `null` or empty.
    Optional(Box<Slot>),
}

impl Slot {
    /// Lists the query's parts, the axes and the secrets that it is made of.
    pub fn parts(&self) -> Vec<&Self> {
        match self {
            Self::Nested { axis, templates } => {
                let inner = templates.values().flat_map(Template::slots);
                axis.parts().into_iter().chain(inner).collect()
            }
            Self::Member { axis: inner, .. } | Self::Optional(inner) => inner.parts(),
            Self::Derived { axes, .. } => axes.iter().collect(),
            plain => vec![plain],
        }
    }
}

impl Template {
    pub fn literal(text: impl Into<String>) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    pub fn secret(name: String, escape: Escape) -> Self {
        Self(vec![Piece::Value { slot: Slot::Secret(name), filters: Vec::new(), escape }])
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    /// Returns whether its literal text holds `token`.
    pub fn holds_text(&self, token: &str) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains(token)))
    }

    /// Returns it with `value` in place of each `token` in its literal text.
    pub fn replacing(&self, token: &str, value: &Self) -> Self {
        let mut replaced = Self::default();
        for piece in &self.0 {
            let Piece::Text(text) = piece else {
                replaced.0.push(piece.clone());
                continue;
            };
            for (index, between) in text.split(token).enumerate() {
                if index > 0 {
                    replaced.append(value.clone());
                }
                replaced.push_text(between);
            }
        }
        replaced
    }

    pub fn append(&mut self, other: Self) {
        for piece in other.0 {
            match piece {
                Piece::Text(text) => self.push_text(&text),
                other => self.0.push(other),
            }
        }
    }

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.slots().filter_map(|it| if let Slot::Secret(name) = it { Some(&**name) } else { None })
    }

    /// Lists what its placeholders are filled with, and what those in its axes' values are.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        let mut slots = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(_) | Piece::Comma => {}
                Piece::Value { slot, .. } => slots.extend(slot.parts()),
                Piece::Omissible { content, .. } => slots.extend(content.slots()),
            }
        }
        slots.into_iter()
    }

    /// Lists the templates that an axis chooses among, if it is only that axis. Otherwise it lists itself.
    pub fn choices(&self) -> Vec<&Self> {
        match &self.0[..] {
            [Piece::Value { slot: Slot::Nested { templates, .. }, .. }] => {
                templates.values().collect()
            }
            _ => vec![self],
        }
    }
}

/// Writes what [`Piece::Comma`] stands for.
pub(crate) fn push_comma(json: &mut String) {
    if !json.ends_with(['{', '[']) {
        json.push(',');
    }
}
