//! A text with its matches kept together or replaced.

use std::fmt::{self, Write};
use std::iter;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::tokens::{has_several_words, is_word_part};
use crate::{Match, Mode};

/// A text in pieces, none of them quoted or escaped, for the caller to write in a query language.
///
/// It displays with phrases in double quotes and with spaces between alternatives.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Rewritten {
    /// No `Text` is empty or follows another.
    pub segments: Vec<Segment>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Segment {
    /// The user's text, or the one value that replaces a match.
    Text(String),
    /// Words to keep together.
    Phrase(String),
    /// Two or more values, any of which will do.
    Alternatives(Vec<Term>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Term {
    Word(String),
    Phrase(String),
}

impl Term {
    fn new(value: &str) -> Self {
        if has_several_words(value) { Self::Phrase(value.into()) } else { Self::Word(value.into()) }
    }
}

impl Rewritten {
    /// The whole text, if it has neither phrases nor alternatives.
    pub fn as_text(&self) -> Option<&str> {
        match &self.segments[..] {
            [] => Some(""),
            [Segment::Text(text)] => Some(text),
            _ => None,
        }
    }

    fn push(&mut self, segment: Segment) {
        match (self.segments.last_mut(), segment) {
            (Some(Segment::Text(last)), Segment::Text(text)) => last.push_str(&text),
            (_, segment) => self.segments.push(segment),
        }
    }

    /// Whether the segment would run into the last one and form a word with it.
    fn would_join(&self, next: &Segment) -> bool {
        let is_open = |segment: &Segment, is_open_text: fn(&str) -> bool| match segment {
            Segment::Text(text) => is_open_text(text),
            Segment::Phrase(_) => false,
            Segment::Alternatives(_) => true,
        };
        self.segments.last().is_some_and(|last| is_open(last, |text| text.ends_with(is_word_part)))
            && is_open(next, |text| text.starts_with(is_word_part))
    }
}

pub(crate) fn rewrite<'a>(
    text: &str,
    matches: impl Iterator<Item = (&'a Match<'a>, Mode)>,
) -> Rewritten {
    let mut quotes = quoted_ranges(text).peekable();
    let mut rewritten = Rewritten::default();
    let mut follows_deletion = false;
    let mut put = |start: usize, segment: Segment, is_value: bool| {
        if matches!(&segment, Segment::Text(text) if text.is_empty()) {
            follows_deletion |= is_value;
            return;
        }
        // Words that were apart stay so, or 東京大阪 would become `tokyoosaka`. Only a pattern that
        // deletes what lies between them, as in `wi-fi`, means to join them.
        let were_one =
            text[..start].ends_with(is_word_part) && text[start..].starts_with(is_word_part);
        if !were_one && !follows_deletion && rewritten.would_join(&segment) {
            rewritten.push(Segment::Text(" ".into()));
        }
        rewritten.push(segment);
        follows_deletion = false;
    };
    let mut done = 0;
    for (found, mode) in matches {
        let Range { start, end } = found.range;
        while quotes.next_if(|quote| quote.end <= start).is_some() {}
        let quote = quotes.peek().filter(|quote| quote.start < end);
        let holds_quote_mark = quote.is_some_and(|quote| start <= quote.start || quote.end <= end);
        let segment = match (mode, &found.values[..], quote) {
            (Mode::Preserve, _, None) if has_several_words(&text[start..end]) => {
                Segment::Phrase(text[start..end].into())
            }
            (Mode::Transform, [value], _) if !holds_quote_mark => Segment::Text(value.to_string()),
            (Mode::Transform, values @ [_, _, ..], None) => {
                Segment::Alternatives(values.iter().map(|value| Term::new(value)).collect())
            }
            _ => continue,
        };
        put(done, Segment::Text(text[done..start].into()), false);
        put(start, segment, true);
        done = end;
    }
    put(done, Segment::Text(text[done..].into()), false);
    rewritten
}

/// The user's own phrases, with their quotes. The inch sign of `27"` opens none.
fn quoted_ranges(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut marks = text.match_indices('"').map(|(at, _)| at);
    iter::from_fn(move || {
        let start = marks.find(|&at| !text[..at].ends_with(|c: char| c.is_ascii_digit()))?;
        Some(start..marks.next()? + 1)
    })
}

impl fmt::Display for Rewritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for segment in &self.segments {
            match segment {
                Segment::Text(text) => f.write_str(text)?,
                Segment::Phrase(phrase) => write_quoted(phrase, f)?,
                Segment::Alternatives(terms) => {
                    for (index, term) in terms.iter().enumerate() {
                        f.write_str(if index == 0 { "" } else { " " })?;
                        match term {
                            Term::Word(word) => f.write_str(word)?,
                            Term::Phrase(phrase) => write_quoted(phrase, f)?,
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn write_quoted(phrase: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.write_char('"')?;
    for c in phrase.chars() {
        if matches!(c, '"' | '\\') {
            f.write_char('\\')?;
        }
        f.write_char(c)?;
    }
    f.write_char('"')
}
