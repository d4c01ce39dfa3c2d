//! Annotators in order, each in a mode.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{Dictionary, Match, Patterns, Rewritten, rewrite};

/// What becomes of an annotator's matches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The annotator does not run.
    Off,
    /// They stay as they are, and later annotators leave them alone.
    Tag,
    /// They are kept together as phrases.
    Preserve,
    /// They are replaced by their values.
    Transform,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Off, Self::Tag, Self::Preserve, Self::Transform];

    pub fn name(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Tag => "tag",
            Self::Preserve => "preserve",
            Self::Transform => "transform",
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mode = Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name));
        mode.ok_or("use one of: off, tag, preserve, transform")
    }
}

/// Something that finds matches. A clone shares its contents.
#[derive(Debug, Clone)]
pub enum Annotator {
    Dictionary(Dictionary),
    Patterns(Patterns),
}

impl From<Dictionary> for Annotator {
    fn from(dictionary: Dictionary) -> Self {
        Self::Dictionary(dictionary)
    }
}

impl From<Patterns> for Annotator {
    fn from(patterns: Patterns) -> Self {
        Self::Patterns(patterns)
    }
}

/// Annotators in order. Each sees the original text, and matches only between the earlier matches.
#[derive(Debug, Clone, Default)]
pub struct Chain(Vec<(Annotator, Mode)>);

impl Chain {
    pub fn new(links: impl IntoIterator<Item = (Annotator, Mode)>) -> Self {
        Self(links.into_iter().collect())
    }

    /// The matches, in the order of the text. Adds each annotator's time to its place in `times`,
    /// if it has one.
    pub fn find(&self, text: &str, times: &mut [Duration]) -> Vec<Match<'_>> {
        let mut found = Vec::new();
        for (index, (annotator, mode)) in self.0.iter().enumerate() {
            if *mode == Mode::Off {
                continue;
            }
            let started = Instant::now();
            let (gaps, earlier) = (gaps(&found, text.len()), found.len());
            match annotator {
                Annotator::Dictionary(dictionary) => dictionary.find(text, &gaps, &mut found),
                Annotator::Patterns(patterns) => patterns.find(text, &gaps, &mut found),
            }
            found[earlier..].iter_mut().for_each(|new| new.annotator = index);
            // Two sorted runs, which this sort merges in linear time.
            found.sort_by_key(|each| each.range.start);
            if let Some(time) = times.get_mut(index) {
                *time += started.elapsed();
            }
        }
        found
    }

    /// Applies the modes to `matches`, which must be what `find` gave for this text.
    pub fn rewrite(&self, text: &str, matches: &[Match]) -> Rewritten {
        rewrite::rewrite(text, matches.iter().map(|each| (each, self.0[each.annotator].1)))
    }
}

fn gaps(matches: &[Match], length: usize) -> Vec<Range<usize>> {
    let starts = [0].into_iter().chain(matches.iter().map(|each| each.range.end));
    let ends = matches.iter().map(|each| each.range.start).chain([length]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
}
