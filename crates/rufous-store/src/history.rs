//! Reads a run's journal.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use rufous_model::Element;
use serde::{Deserialize, Serialize};

use crate::{
    Assessed, Commit, Ending, JudgeChange, JudgeTurn, Judged, Record, Refreshed, Reuse, Round,
    RoundKind, Store, StoreError, Usage,
};

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    /// Its place in the journal, which format 1 did not record.
    #[serde(default)]
    pub number: Option<u64>,
    pub epoch: u32,
    /// Tells two processes' entries apart where all else is equal.
    pub writer: u64,
    pub usage: Usage,
    pub records: Vec<Record>,
}

/// What a journal says, with all of its records applied in order.
#[derive(Debug, Clone, Default)]
pub struct History {
    pub epoch: u32,
    pub reuse: Option<Reuse>,
    pub refreshed: Option<Refreshed>,
    /// The rows that scans mark as stale.
    pub stale: Arc<BTreeSet<Element>>,
    pub rounds: Vec<Round>,
    /// The commits in the order of their rounds, without those whose part was lost.
    pub commits: Vec<Commit>,
    /// The round and number of each batch whose part was lost, until it is committed again.
    pub lost: BTreeSet<(u32, u64)>,
    pub warnings: Vec<String>,
    /// Whether some of the rankings may come from another state of the index than others.
    pub may_mix_indexes: bool,
    pub judge_change: Option<JudgeChange>,
    /// The judge's latest turn. The last one is due again whenever rows have been committed since.
    pub judged: Option<Judged>,
    /// Absent for a run that needs none, and whenever rows have been committed since.
    pub assessed: Option<Assessed>,
    /// Absent while the run is going on, and after a crash.
    pub ending: Option<Ending>,
    pub usage: Usage,
    /// The running time when the run last ended. A run that is resumed after that gets its full
    /// timeout again.
    pub millis_at_last_ending: u64,
    pub has_ever_ended: bool,
    pub(crate) entries: u64,
}

impl History {
    pub fn apply(&mut self, record: Record) {
        match record {
            Record::Opened => self.ending = None,
            Record::Reuse(reuse) => self.reuse = Some(reuse),
            Record::Refreshed(refreshed) => self.refreshed = Some(refreshed),
            Record::Stale(stale) => self.stale = stale,
            Record::Round(round) => self.rounds.push(round),
            Record::Commit(commit) => self.add_commit(commit),
            Record::Lost(name) => self.drop_part(&name),
            Record::IndexChanged => self.may_mix_indexes = true,
            Record::JudgeChanged(change) => self.judge_change = Some(*change),
            Record::Judged(judged) => (self.judged, self.assessed) = (Some(*judged), None),
            Record::Estimated(commit) => self.replace_commit(commit),
            Record::Assessed(assessed) => self.assessed = Some(*assessed),
            Record::Warning(warning) => self.warnings.push(warning),
            Record::Ended(ending) => {
                (self.ending, self.has_ever_ended) = (Some(ending), true);
                self.millis_at_last_ending = self.usage.running_millis;
            }
        }
    }

    fn add_commit(&mut self, commit: Commit) {
        // Measuring latency adds no ranking that would need a grade.
        if self.kind_of(&commit) != RoundKind::Latency {
            self.assessed = None;
            if let Some(judged) = &mut self.judged {
                judged.turn = judged.turn.min(JudgeTurn::Finalists);
            }
        }
        self.lost.remove(&(commit.round, commit.batch));
        let place = self.commits.partition_point(|other| other.round <= commit.round);
        self.commits.insert(place, commit);
    }

    fn replace_commit(&mut self, commit: Commit) {
        let start = self.commits.partition_point(|other| other.round < commit.round);
        let is_same = |old: &&mut Commit| (old.round, old.batch) == (commit.round, commit.batch);
        if let Some(old) = self.commits[start..].iter_mut().find(is_same) {
            *old = commit;
        }
    }

    fn drop_part(&mut self, name: &str) {
        for commit in self.commits.extract_if(.., |commit| commit.part.name == name) {
            self.lost.insert((commit.round, commit.batch));
        }
        if let Some(reuse) = &mut self.reuse {
            reuse.parts.retain(|part| part.name != name);
        }
    }

    /// Returns the round to run, with its number: the first that has lost a part, or else the
    /// latest.
    pub fn current_round(&self) -> Option<(u32, &Round)> {
        let latest = (self.rounds.len() as u32).checked_sub(1)?;
        let number = self.lost.first().map_or(latest, |(round, _)| *round);
        Some((number, &self.rounds[number as usize]))
    }

    pub fn is_finished(&self) -> bool {
        self.ending.as_ref().is_some_and(|ending| ending.status.is_finished())
    }

    /// Returns the index's version when the run began, if it was asked for.
    pub fn index_version(&self) -> Option<&str> {
        self.reuse.as_ref()?.index_version.as_deref()
    }

    pub fn kind_of(&self, commit: &Commit) -> RoundKind {
        self.rounds[commit.round as usize].kind
    }

    pub fn has_round(&self, kind: RoundKind) -> bool {
        self.rounds.iter().any(|round| round.kind == kind)
    }

    /// Iterates over the commits that count towards results, which leaves out those of the checks.
    pub fn results(&self) -> impl DoubleEndedIterator<Item = &Commit> {
        self.commits.iter().filter(|commit| !self.kind_of(commit).is_check())
    }

    /// Applies the next entry of the journal in `folder`, unless it does not follow from the others.
    pub(crate) fn apply_entry(
        &mut self,
        entry: Entry,
        store: &Store,
        folder: &str,
    ) -> Result<(), StoreError> {
        let key = entry_key(folder, self.entries);
        if entry.number.is_some_and(|number| number != self.entries) {
            return Err(store.damaged(&key, "it holds another entry of the journal"));
        }
        (self.epoch, self.usage) = (entry.epoch, entry.usage);
        for record in entry.records {
            if matches!(&record, Record::Commit(it) if it.round as usize >= self.rounds.len()) {
                return Err(store.damaged(&key, "it names a round that the journal lacks"));
            }
            self.apply(record);
        }
        self.entries += 1;
        Ok(())
    }

    /// Reads the journal in `folder`.
    pub(crate) async fn read(store: &Store, folder: &str) -> Result<Self, StoreError> {
        let mut entries = read_entries(store, folder).await?;
        let mut history = Self::default();
        while let Some(entry) = entries.try_next().await? {
            history.apply_entry(entry, store, folder)?;
        }
        Ok(history)
    }
}

/// Reads the entries of the journal in `folder`, in their order.
pub(crate) async fn read_entries<'a>(
    store: &'a Store,
    folder: &'a str,
) -> Result<impl Stream<Item = Result<Entry, StoreError>> + 'a, StoreError> {
    let is_entry = |name: &&String| {
        name.strip_suffix(".json").is_some_and(|number| number.parse::<u64>().is_ok())
    };
    let count = store.list(folder).await?.iter().filter(is_entry).count() as u64;
    Ok(stream::iter(0..count).map(move |number| read_entry(store, folder, number)).buffered(16))
}

async fn read_entry(store: &Store, folder: &str, number: u64) -> Result<Entry, StoreError> {
    let key = entry_key(folder, number);
    store.get_optional_json(&key).await?.ok_or_else(|| store.damaged(&key, "it is missing"))
}

pub(crate) fn entry_key(folder: &str, number: u64) -> String {
    format!("{folder}/{number:08}.json")
}
