//! A template as it is parsed: literal text and placeholders.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::escape::Escape;
use super::filter::Filter;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Template(pub Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    Text(String),
    Value { slot: Slot, filters: Vec<Filter>, escape: Escape },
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

    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.slots().filter_map(|it| if let Slot::Secret(name) = it { Some(&**name) } else { None })
    }

    /// Lists what its placeholders are filled with, and what those in its axes' values are.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        let mut slots = Vec::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(_) => {}
                Piece::Value { slot: Slot::Nested { axis, templates }, .. } => {
                    slots.push(&**axis);
                    slots.extend(templates.values().flat_map(Self::slots));
                }
                Piece::Value { slot, .. } => slots.push(slot),
            }
        }
        slots.into_iter()
    }
}
