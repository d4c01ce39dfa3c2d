//! A run's journal: numbered objects, each created once.
//!
//! Whoever creates the next number owns the run. A former owner learns of it when its own next
//! number is taken, so two processes can never both commit.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use rufous_job::Element;
use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::{PartRef, Run, StoreError, Tally, Usage, Work};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Record {
    /// A process took the run up.
    Opened,
    Reuse(Reuse),
    Refreshed(Refreshed),
    /// The rows that a fresh read could not recompute.
    Stale(Arc<BTreeSet<Element>>),
    /// The next round, written before any of it runs.
    Round(Round),
    Commit(Commit),
    Warning(String),
    Ended(Ending),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Round {
    pub kind: RoundKind,
    pub work: Work,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RoundKind {
    /// A handful of elements: does the service answer?
    Contact,
    /// Elements spread over queries and settings: do selector, judgements and axes work?
    Sample,
    /// The grid, or one step of a search.
    Main,
    /// Elements that failed before.
    Retry,
    /// A search's winner and baseline on the held-out queries. It ends the search, even if it is empty.
    HoldOut,
    /// The drift check's sample again, each element from the replica that was asked at first.
    Recheck,
    /// The same once more, each element from the next replica.
    CrossCheck,
}

impl RoundKind {
    pub fn is_preflight(self) -> bool {
        matches!(self, Self::Contact | Self::Sample)
    }

    /// Whether its rows only serve the drift check, and stay out of results.
    pub fn is_check(self) -> bool {
        matches!(self, Self::Recheck | Self::CrossCheck)
    }
}

/// What a run has taken over from earlier ones, decided once before its first round.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reuse {
    /// Parts without rows, which hold the rankings that were still fresh.
    pub parts: Vec<PartRef>,
    /// What the index reported when the run began, if it was asked.
    pub index_version: Option<String>,
}

/// Marks a run as a new version that a fresh read wrote.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Refreshed {
    /// The run that is its first version.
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ending {
    pub status: Status,
    pub message: Option<String>,
}

/// Where a job stands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    #[default]
    Running,
    /// Every element was scored.
    Done,
    /// It ran to its end, but some elements were lost to errors.
    DoneWithFailures,
    Failed,
    TimedOut,
    Cancelled,
    /// Its coordinator was restarted, and needs the job's secrets to go on.
    WaitingForSecrets,
}

impl Status {
    /// Whether the job ran to its end.
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Done | Self::DoneWithFailures)
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    epoch: u32,
    /// Tells two processes' entries apart where all else is equal.
    writer: u64,
    usage: Usage,
    records: Vec<Record>,
}

/// What a journal says.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub epoch: u32,
    pub reuse: Option<Reuse>,
    pub refreshed: Option<Refreshed>,
    /// Scans mark these rows.
    pub stale: Arc<BTreeSet<Element>>,
    pub rounds: Vec<Round>,
    pub commits: Vec<Commit>,
    pub warnings: Vec<String>,
    /// Absent while the run is going on, and after a crash.
    pub ending: Option<Ending>,
    pub usage: Usage,
    /// The running time at the last ending; a run that is resumed after one gets its time anew.
    pub millis_at_last_ending: u64,
    pub has_ever_ended: bool,
    entries: u64,
}

impl History {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Opened => self.ending = None,
            Record::Reuse(reuse) => self.reuse = Some(reuse),
            Record::Refreshed(refreshed) => self.refreshed = Some(refreshed),
            Record::Stale(stale) => self.stale = stale,
            Record::Round(round) => self.rounds.push(round),
            Record::Commit(commit) => self.commits.push(commit),
            Record::Warning(warning) => self.warnings.push(warning),
            Record::Ended(ending) => {
                (self.ending, self.has_ever_ended) = (Some(ending), true);
                self.millis_at_last_ending = self.usage.running_millis;
            }
        }
    }

    pub fn is_finished(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.status.is_finished())
    }

    /// What the index reported when the run began, if it was asked.
    pub fn index_version(&self) -> Option<&str> {
        self.reuse.as_ref()?.index_version.as_deref()
    }

    pub fn kind_of(&self, commit: &Commit) -> RoundKind {
        self.rounds[commit.round as usize].kind
    }

    pub fn has_round(&self, kind: RoundKind) -> bool {
        self.rounds.iter().any(|round| round.kind == kind)
    }

    /// The commits that results are made of.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.commits.iter().filter(|commit| !self.kind_of(commit).is_check())
    }

    fn apply_entry(&mut self, entry: Entry) {
        (self.epoch, self.usage) = (entry.epoch, entry.usage);
        entry.records.into_iter().for_each(|record| self.apply(record));
        self.entries += 1;
    }

    pub(crate) async fn read(run: &Run) -> Result<Self, StoreError> {
        let count = run
            .store
            .list(&run.key("journal"))
            .await?
            .iter()
            .filter(|name| {
                name.strip_suffix(".json").is_some_and(|number| number.parse::<u64>().is_ok())
            })
            .count() as u64;
        let mut entries = stream::iter(0..count)
            .map(|number| async move { run.store.get_json(&entry_key(run, number)).await })
            .buffered(16);
        let mut history = Self::default();
        while let Some(entry) = entries.try_next().await? {
            history.apply_entry(entry);
        }
        Ok(history)
    }
}

fn entry_key(run: &Run, number: u64) -> String {
    run.key(&format!("journal/{number:08}.json"))
}

/// The right to write a run's journal.
pub struct Journal {
    run: Run,
    epoch: u32,
    writer: u64,
    next: u64,
}

impl Journal {
    /// Takes the run over from whoever had it, and brings `run.history` up to date.
    pub async fn take_over(run: &mut Run) -> Result<Self, StoreError> {
        let writer = RandomState::new().hash_one(std::process::id());
        loop {
            let (epoch, next) = (run.history.epoch + 1, run.history.entries);
            let entry =
                Entry { epoch, writer, usage: run.history.usage, records: vec![Record::Opened] };
            let key = entry_key(run, next);
            let is_ours = run.store.put_new(&key, versioned_json(&entry)).await?;
            run.history.apply_entry(if is_ours { entry } else { run.store.get_json(&key).await? });
            if is_ours {
                return Ok(Self { run: run.without_history(), epoch, writer, next: next + 1 });
            }
        }
    }

    /// Writes records as one entry. A failed write must be the last: it may have happened.
    pub async fn append(
        &mut self,
        usage: Usage,
        records: Vec<Record>,
    ) -> Result<Vec<Record>, StoreError> {
        let entry = Entry { epoch: self.epoch, writer: self.writer, usage, records };
        let bytes: Bytes = versioned_json(&entry);
        if !self.run.store.put_new(&entry_key(&self.run, self.next), bytes).await? {
            return Err(StoreError::Fenced { key: self.run.location() });
        }
        self.next += 1;
        Ok(entry.records)
    }
}
