//! Documents as cards, in the order of a ranking.

use rufous_model::DocumentParts;

use super::text::Text;

/// One ranking, or any other list of documents.
#[derive(Debug, Clone, PartialEq)]
pub struct CardList {
    pub(crate) caption: Text,
    /// What is said of the list as a whole.
    pub(crate) remarks: Vec<Text>,
    pub(crate) cards: Vec<Card>,
    /// The request that gave the list.
    pub(crate) request: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Card {
    pub rank: Option<usize>,
    pub id: String,
    pub document: DocumentParts,
    pub grade: Text,
    pub movement: Option<(Movement, Text)>,
    /// Where it stands in other lists, or in its sources.
    pub remarks: Vec<Text>,
}

/// How a hit's rank differs from that on the other side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Movement {
    Up,
    Down,
}
