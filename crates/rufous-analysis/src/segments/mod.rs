//! Breaks a leaderboard's result down by concepts and by columns of the query file.

mod breakdown;
mod columns;
mod findings;
mod harm;

pub(crate) use self::breakdown::ShownSettings;
pub use self::findings::{ByConcept, BySegment, ConceptGain, ConceptStanding, SegmentStanding};
