//! The batches of a job's current round: which wait, which run where, and how often each has failed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::time::Duration;

use crate::protocol::WorkerId;

/// A batch is given up after this many attempts that got nowhere.
pub(crate) const MAX_FAILURES: u32 = 5;
/// From this many on, a batch may be what takes workers down, and is kept apart from others like it.
const SUSPECT_FAILURES: u32 = 2;

#[derive(Default)]
pub(super) struct Round {
    pub number: u32,
    /// Batches from here to `count` have not been started, unless `committed` has them.
    next: u64,
    count: u64,
    committed: BTreeSet<u64>,
    again: VecDeque<u64>,
    pub open: BTreeMap<u64, OpenBatch>,
    /// How long the latest finished attempts took.
    durations: VecDeque<Duration>,
}

#[derive(Default)]
pub(super) struct OpenBatch {
    pub attempts: u32,
    pub failures: u32,
    pub was_copied: bool,
    pub running: Vec<Running>,
}

pub(super) struct Running {
    pub number: u32,
    pub worker: WorkerId,
    pub since: Duration,
    pub is_suspect: bool,
}

impl OpenBatch {
    pub fn is_suspect(&self) -> bool {
        self.failures >= SUSPECT_FAILURES
    }
}

impl Round {
    pub fn new(number: u32, count: u64, committed: BTreeSet<u64>) -> Self {
        let mut round = Self { number, count, committed, ..Self::default() };
        round.skip_committed();
        round
    }

    fn skip_committed(&mut self) {
        while self.committed.remove(&self.next) {
            self.next += 1;
        }
    }

    pub fn has_waiting(&self) -> bool {
        self.next < self.count || !self.again.is_empty()
    }

    /// The next batch to start; those that were tried before go first.
    pub fn take(&mut self, may_be_suspect: bool) -> Option<u64> {
        if let Some(at) =
            self.again.iter().position(|batch| may_be_suspect || !self.open[batch].is_suspect())
        {
            return self.again.remove(at);
        }
        let batch = (self.next < self.count).then_some(self.next)?;
        self.next += 1;
        self.skip_committed();
        Some(batch)
    }

    pub fn put_back(&mut self, batch: u64) {
        self.again.push_back(batch);
    }

    pub fn note_duration(&mut self, duration: Duration) {
        self.durations.truncate(31);
        self.durations.push_front(duration);
    }

    /// The attempts that have run far longer than is usual, and have no second attempt yet.
    pub fn stragglers(&self, now: Duration) -> Vec<u64> {
        let mut durations = Vec::from(self.durations.clone());
        durations.sort();
        let Some(median) = durations.get(durations.len() / 2) else { return Vec::new() };
        let patience = (*median * 4).max(Duration::from_secs(3));
        let is_slow = |open: &OpenBatch| matches!(&open.running[..], [only] if now.saturating_sub(only.since) > patience);
        self.open
            .iter()
            .filter(|(_, open)| !open.was_copied && open.failures == 0 && is_slow(open))
            .map(|(batch, _)| *batch)
            .collect()
    }
}
