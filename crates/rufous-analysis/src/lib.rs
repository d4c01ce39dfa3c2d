//! Reads a stored run: its leaderboard, verdict, comparisons and timings. It changes nothing.
//!
//! Scores are averaged by the rules of a [`table::ScoreTable`]. [`overview()`] takes a run from its
//! rows to its verdict.

pub mod compare;
mod concepts;
mod drift;
mod evaluate;
mod interim_leader;
mod judgements;
pub mod labelling;
mod leaderboard;
mod leaders;
mod overview;
mod pass;
mod per_source;
mod ranking;
mod search;
mod stored;
pub mod table;
mod timings;
mod unjudged;
mod verdict;
mod without_judgements;

pub use concepts::{ByConcept, ConceptGain, ConceptStanding};
pub use drift::drift_warnings;
pub use evaluate::{decide, overview};
pub use interim_leader::{InterimLeader, interim_leader};
pub use judgements::{file_judgements, stored_judgements};
pub use leaderboard::{Leaderboard, SearchSummary, Standing};
pub use leaders::leaders;
pub use overview::{Estimates, Measured, Overview, QueryChange};
pub use pass::in_background;
pub use per_source::SourceStanding;
pub use search::{ObservedScores, SearchModel};
pub use timings::{ConnectionLatency, Percentiles, SettingLatency, Timings, timings};
pub use unjudged::{UnjudgedList, UnjudgedPair, unjudged_pairs, write_unjudged};
pub use verdict::{
    Agreement, AxisEffect, CONFIRMED, Confirmation, Gain, Labelling, LabellingStatus, Verdict,
    machine_warnings, page_size,
};
pub use without_judgements::{ChangedQuery, SettingChange, WithoutJudgements};
