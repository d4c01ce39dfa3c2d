//! Finds phrases and patterns in a text, and rewrites it.
//!
//! A [`Dictionary`] or a list of [`Patterns`] is an [`Annotator`]. A [`Chain`] runs annotators in
//! order, each in a [`Mode`], and turns their [`Match`]es into a [`Rewritten`] text.

mod automaton;
mod chain;
mod dictionary;
mod patterns;
mod rewrite;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

pub use chain::{Annotator, Chain, Mode};
pub use dictionary::{Added, Dictionary, DictionaryBuilder, DictionaryError};
pub use patterns::{Pattern, PatternError, Patterns};
pub use rewrite::{Rewritten, Segment, Term};
pub use tokens::Case;

/// A piece of a text that an annotator found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Match<'a> {
    /// Byte offsets into the original text.
    pub range: Range<usize>,
    /// The place in the chain of the annotator that found it.
    pub annotator: usize,
    /// What a transform puts in its place, in the dictionary's order and without repeats.
    pub values: Vec<Cow<'a, str>>,
    pub concept: Option<&'a str>,
}
