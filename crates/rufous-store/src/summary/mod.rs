//! A run's `summary.json`: how it ended, and what came of it.
//!
//! These structs are the file's format, and not the API, whose documents explain the fields. Every
//! summary that a release has written must stay readable, so a new field needs a default, and a
//! key is never renamed.

mod access;
mod deployment;
mod failures;
mod guardrails;
mod labelling;
mod leaderboard;
mod report;
mod segments;
mod timings;

pub use self::deployment::{StoredDeployment, StoredNearestSetting, StoredRequestChange};
pub use self::failures::StoredFailureCount;
pub use self::guardrails::{StoredBreach, StoredGuardrailOutcome};
pub use self::labelling::{
    StoredAgreement, StoredChangedQuery, StoredConfirmation, StoredJudgeUsage, StoredLabelling,
    StoredSettingChange, StoredWithoutJudgements,
};
pub use self::leaderboard::{
    StoredAxisEffect, StoredGain, StoredLeaderboard, StoredSearchSummary, StoredSourceStanding,
    StoredStanding, StoredVerdict,
};
pub use self::report::{StoredMetricReport, StoredResultRow, StoredSourceResult, StoredSummary};
pub use self::segments::{
    StoredByConcept, StoredBySegment, StoredConceptGain, StoredConceptStanding,
    StoredSegmentStanding,
};
pub use self::timings::{
    StoredConnectionLatency, StoredLatencyComparison, StoredMeasuredLatency, StoredPercentiles,
    StoredSettingLatency, StoredTimings,
};
