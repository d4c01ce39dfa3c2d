//! A run's `summary.json`: how it ended, and what came of it.
//!
//! These structs are the file's format, and not the API, whose documents explain the fields. Every
//! summary that a release has written must stay readable, so a new field needs a default, and a
//! key is never renamed.

mod access;
mod failures;
mod labelling;
mod leaderboard;
mod report;
mod timings;

pub use self::failures::StoredFailureCount;
pub use self::labelling::{
    StoredAgreement, StoredChangedQuery, StoredConfirmation, StoredJudgeUsage, StoredLabelling,
    StoredSettingChange, StoredWithoutJudgements,
};
pub use self::leaderboard::{
    StoredAxisEffect, StoredByConcept, StoredConceptGain, StoredConceptStanding, StoredGain,
    StoredLeaderboard, StoredSearchSummary, StoredSourceStanding, StoredStanding, StoredVerdict,
};
pub use self::report::{StoredMetricReport, StoredResultRow, StoredSourceResult, StoredSummary};
pub use self::timings::{
    StoredConnectionLatency, StoredPercentiles, StoredSettingLatency, StoredTimings,
};
