//! Reads a stored run: its leaderboard, verdict, comparisons and timings. It changes nothing.
//!
//! Scores are averaged by the rules of a [`table::ScoreTable`]. [`overview()`] takes a run from its
//! rows to its verdict.

pub mod compare;
mod deployment;
mod drift;
mod evaluate;
pub mod explanation;
mod guardrails;
mod interim_leader;
mod judgements;
pub mod labelling;
mod latency;
mod leaderboard;
mod leaders;
mod overview;
mod pass;
mod per_source;
mod ranking;
mod rescoring;
mod search;
mod segments;
mod stored;
mod stored_overview;
pub mod table;
mod timings;
mod unjudged;
mod verdict;
mod without_judgements;

pub use deployment::{Deployment, RequestChange};
pub use drift::drift_warnings;
pub use evaluate::{decide, overview, whole_overview};
pub use guardrails::{Breach, GuardrailOutcome, Shortlist};
pub use interim_leader::{InterimLeader, interim_leader};
pub use judgements::{file_judgements, stored_judgements};
pub use latency::{LatencyComparison, MeasuredLatency, next_finalists};
pub use leaderboard::{Leaderboard, SearchSummary, Standing};
pub use leaders::shortlist;
pub use overview::{Estimates, Measured, Overview, QueryChange};
pub use pass::in_background;
pub use per_source::SourceStanding;
pub use search::{LabelWorth, ObservedScores, SearchModel};
pub use segments::{ByConcept, BySegment, ConceptGain, ConceptStanding, SegmentStanding};
pub use stored_overview::keeps_overviews;
pub use timings::{ConnectionLatency, Percentiles, SettingLatency, Timings, timings};
pub use unjudged::{UnjudgedList, UnjudgedPair, unjudged_pairs, write_unjudged};
pub use verdict::{
    Agreement, AxisEffect, CONFIRMED, Confirmation, Gain, Labelling, LabellingStatus,
    NearestSetting, UNJUDGED_ADVICE, Verdict, machine_warnings, page_size,
};
pub use without_judgements::{ChangedQuery, SettingChange, WithoutJudgements};
