//! What a run's journal can record.

use std::collections::BTreeSet;
use std::sync::Arc;

use rufous_model::{AppliedSet, Element, Judge, JudgementSource};
use serde::{Deserialize, Serialize};

use crate::status::StoredStatus;
use crate::summary::{StoredAgreement, StoredConfirmation, StoredJudgeUsage, StoredLabelling};
use crate::{PartRef, Status, Tally, Work};

/// One event in a run's journal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Record {
    /// A process started or resumed the run.
    Opened,
    Reuse(Reuse),
    Refreshed(Refreshed),
    /// The rows that a fresh read could not recompute.
    Stale(Arc<BTreeSet<Element>>),
    /// The next round, written before any of it runs.
    Round(Round),
    Commit(Commit),
    /// The part of this name is damaged. It no longer counts, and its batch has to run again.
    Lost(String),
    /// The index is known or likely to have changed while the run was going on.
    IndexChanged,
    /// The run was resumed with another judge.
    JudgeChanged(Box<JudgeChange>),
    /// The job's judge has had a turn.
    Judged(Box<Judged>),
    /// The same rows with estimated scores, in place of the part of the same round and batch.
    Estimated(Commit),
    /// What the labels show of all rows committed so far.
    Assessed(Box<Assessed>),
    Warning(String),
    Ended(Ending),
}

/// A set of elements that run together. The next round is planned once all are committed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub kind: RoundKind,
    pub work: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RoundKind {
    /// A handful of elements that show whether the service answers.
    Contact,
    /// Elements spread over queries and settings, which show whether the selector, judgements and
    /// axes work.
    Sample,
    /// The grid, or one step of a search.
    Main,
    /// Elements that failed before.
    Retry,
    /// A search's winner and baseline on the held-out queries. It ends the search, even if it is empty.
    HoldOut,
    /// Repeats the drift check's sample, each element on the replica that was asked the first time.
    Recheck,
    /// Repeats the drift check's sample, each element on the next replica.
    CrossCheck,
    /// One pass of the finalists and the baseline over the same queries, to measure their latency.
    Latency,
}

impl RoundKind {
    pub fn is_preflight(self) -> bool {
        matches!(self, Self::Contact | Self::Sample)
    }

    /// Whether its rows stay out of results, since they only serve the drift check or measure latency.
    pub fn is_check(self) -> bool {
        self.is_drift_check() || self == Self::Latency
    }

    pub fn is_drift_check(self) -> bool {
        matches!(self, Self::Recheck | Self::CrossCheck)
    }
}

/// What a run reuses from earlier ones, decided once before its first round.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reuse {
    /// Parts without rows, which hold the rankings that were still fresh. A finished run has none.
    pub parts: Vec<PartRef>,
    /// The index's version when the run began, if it was asked for.
    pub index_version: Option<String>,
}

/// Marks a run as a new version that a fresh read wrote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refreshed {
    /// The id of the run's first version.
    pub origin: String,
    /// When that run began, in milliseconds since 1970.
    pub began: u64,
    /// When a fresh read last changed its judgements, or 0.
    pub rejudged: u64,
    /// Whether all its rankings are those of a rescore, which may be older than an earlier run's.
    pub is_rescore: bool,
}

/// Makes one attempt's part the result of its batch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub round: u32,
    pub batch: u64,
    pub part: PartRef,
    pub tally: Tally,
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    #[serde(with = "StoredStatus")]
    pub status: Status,
    pub message: Option<String>,
}

/// What a run's labels show about its first metric, worked out once when the run ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assessed {
    /// For each metric, how many of the pairs that it looks at are unjudged.
    pub unjudged_pairs: Vec<u64>,
    pub labelling: Option<StoredLabelling>,
    /// The setting that the latest complete draw was about, and its gain.
    pub confirmation: Option<(u64, StoredConfirmation)>,
    /// How many of the pooled pairs have only a model's grade, or that of clicks.
    #[serde(default)]
    pub machine_pairs: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<StoredAgreement>,
}

/// The moments at which a run asks its judge, in their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum JudgeTurn {
    /// After the preflight. One grade shows that the judge works.
    Preflight,
    /// Once a search has spent this many tenths of its budget.
    Steering(u64),
    /// Before a search picks the setting for its hold-out.
    Finalists,
    /// After the last round.
    Last,
}

/// What stands in for the stored plan's judge, with the names of all the secrets that the job now has.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JudgeChange {
    pub judge: Box<Judge>,
    pub secrets: Vec<String>,
}

/// The end of a judge's turn. From here on, the run has the set as it then stood.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Judged {
    pub turn: JudgeTurn,
    /// What the run has asked of the judge in all its turns.
    pub usage: StoredJudgeUsage,
    /// These two stand in for those of the stored plan.
    pub judgements: JudgementSource,
    pub applied_set: Option<AppliedSet>,
    /// The queries that have judgements, in order.
    pub judged_queries: Vec<u32>,
}
