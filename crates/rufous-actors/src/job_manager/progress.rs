//! Tracks a job's progress: what its journal already counts, plus its running attempts.

use std::collections::BTreeMap;

use rufous_model::Row;
use rufous_run::JobReport;
use rufous_store::{Commit, FailureCount, History, RoundKind, Run, Usage};

use crate::protocol::{AttemptId, Counts};

#[derive(Default)]
pub(crate) struct Progress {
    pub attempts: BTreeMap<AttemptId, AttemptProgress>,
    /// The usage of the attempts that have ended.
    pub usage: Usage,
    pub restarts: u64,
    /// The failures of committed batches, by reason. Which of them a retry has fixed is known only
    /// at the end.
    pub failures: BTreeMap<String, FailureCount>,
    scored: u64,
    failed: u64,
}

#[derive(Default)]
pub(crate) struct AttemptProgress {
    pub counts: Counts,
    pub rows: Vec<Row>,
}

/// Returns the report of a run that nothing is running, with the progress that its journal has.
pub fn report_of_journal(run: &Run) -> JobReport {
    let (mut progress, mut report) = (Progress::default(), JobReport::new(run));
    progress.replay(&run.history);
    let Usage { requests, repeats, reused, running_millis, .. } = progress.usage;
    (report.scored, report.failed) = (progress.scored.min(report.elements), progress.failed);
    (report.requests, report.repeats, report.reused) = (requests, repeats, reused);
    report.failures = progress.failures;
    report.batches = run.history.commits.len() as u64;
    report.seconds = running_millis as f64 / 1000.0;
    report
}

impl Progress {
    /// Takes in what a journal already counts.
    pub fn replay(&mut self, history: &History) {
        self.usage = history.usage;
        for (number, round) in (0..).zip(&history.rounds) {
            self.begin_round(round.kind);
            for commit in history.commits.iter().filter(|commit| commit.round == number) {
                self.commit(round.kind, commit);
            }
        }
    }

    pub fn begin_round(&mut self, kind: RoundKind) {
        if kind == RoundKind::Contact {
            (self.scored, self.failed) = (0, 0);
            self.failures.clear();
        }
    }

    pub fn commit(&mut self, kind: RoundKind, commit: &Commit) {
        if kind.is_check() {
            return;
        }
        self.scored += commit.tally.scored;
        self.failed = match kind {
            RoundKind::Retry => self.failed.saturating_sub(commit.tally.scored),
            _ => self.failed + commit.tally.failed(),
        };
        if self.failed == 0 {
            self.failures.clear();
        } else if kind != RoundKind::Retry {
            for (reason, new) in &commit.tally.failures {
                let known = self.failures.entry(reason.clone());
                known.and_modify(|known| known.count += new.count).or_insert_with(|| new.clone());
            }
        }
    }

    /// Ends an attempt, and returns its rows. If they are not kept, all its requests count as
    /// repeats, since they must be sent again.
    pub fn end(&mut self, attempt: AttemptId, is_kept: bool) -> Vec<Row> {
        let AttemptProgress { counts, rows } = self.attempts.remove(&attempt).unwrap_or_default();
        self.usage.requests += counts.sent;
        self.usage.repeats += if is_kept { counts.repeats } else { counts.sent };
        self.usage.reused += if is_kept { counts.reused } else { 0 };
        self.usage.stages += counts.stages;
        self.restarts += counts.restarts;
        rows
    }

    fn sum_running(&self, count: fn(&Counts) -> u64) -> u64 {
        self.attempts.values().map(|attempt| count(&attempt.counts)).sum()
    }

    pub fn usage(&self) -> Usage {
        Usage {
            requests: self.usage.requests + self.sum_running(|counts| counts.sent),
            repeats: self.usage.repeats + self.sum_running(|counts| counts.repeats),
            ..self.usage
        }
    }

    /// Returns the usage to write to the journal. The running attempts' requests count as repeats,
    /// because a run that resumes from the journal sends them again.
    pub fn usage_if_resumed(&self) -> Usage {
        Usage {
            repeats: self.usage.repeats + self.sum_running(|counts| counts.sent),
            ..self.usage()
        }
    }

    /// Returns how many elements have been scored, and how many have failed, so far.
    pub fn elements(&self, kind: Option<RoundKind>) -> (u64, u64) {
        if kind.is_some_and(|kind| kind == RoundKind::Retry || kind.is_check()) {
            return (self.scored, self.failed);
        }
        (
            self.scored + self.sum_running(|counts| counts.done - counts.failed),
            self.failed + self.sum_running(|counts| counts.failed),
        )
    }
}
