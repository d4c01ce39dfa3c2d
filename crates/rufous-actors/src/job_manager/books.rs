//! A JobManager's bookkeeping: what it writes to the journal, and what it tells watchers.

use std::collections::BTreeSet;
use std::time::Duration;

use ractor::ActorRef;
use rufous_analysis::AnalysisError;
use rufous_store::{Commit, Detail, Failed, PartRef, Record, RoundKind, Row};

use super::{GIVEN_UP, JobMessage, State};
use crate::protocol::{AttemptId, Health, Stored, WorkerId};
use crate::report::JobReport;

const IDLE_NOTICE: Duration = Duration::from_secs(2);

impl State {
    pub(super) fn kind(&self) -> Option<RoundKind> {
        self.run.history.rounds.last().map(|round| round.kind)
    }

    /// Commits share a write to the journal: the next tick's, or that at the round's end.
    pub(super) fn commit(&mut self, myself: &ActorRef<JobMessage>, commit: Commit, rows: Vec<Row>) {
        let kind = self.run.history.kind_of(&commit);
        self.progress.commit(kind, &commit);
        self.uncommitted -= 1;
        self.unwritten.push(Record::Commit(commit));
        if self.run.plan.return_rows && !kind.is_check() {
            self.rows.extend(rows.into_iter().map(|row| (row.element, row.without_rankings())));
        }
        if self.uncommitted == 0 {
            _ = myself.cast(JobMessage::Flush);
        }
    }

    /// Says whether there was anything to write.
    pub(super) async fn write(&mut self) -> Result<bool, AnalysisError> {
        let Some(mut journal) = self.journal.take_if(|_| !self.unwritten.is_empty()) else {
            return Ok(false);
        };
        self.progress.usage.running_millis = self.running.as_millis() as u64;
        let usage = self.progress.usage_if_resumed();
        let records = journal.append(usage, std::mem::take(&mut self.unwritten)).await?;
        self.run.history.usage = usage;
        records.into_iter().for_each(|record| self.run.history.apply(record));
        self.journal = Some(journal);
        Ok(true)
    }

    /// The rows of a batch that is given up: what its attempts had finished, and failures for the rest.
    pub(super) async fn failed_rows(
        &self,
        attempt: AttemptId,
        salvage: Option<PartRef>,
        failure: Failed,
    ) -> Result<Vec<Row>, AnalysisError> {
        let plan = &self.run.plan;
        let mut rows = match salvage {
            Some(part) => self.run.read_part(&part, Detail::Rankings).await?,
            None => Vec::new(),
        };
        let done: BTreeSet<_> = rows.iter().map(|row| row.element).collect();
        let elements = self.run.history.rounds[attempt.round as usize]
            .work
            .of_batch(plan, attempt.batch)
            .elements(plan, attempt.batch);
        let missing = elements.into_iter().filter(|element| !done.contains(element));
        rows.extend(
            missing.map(|element| Row::failed(element, plan.metrics.len(), failure.clone())),
        );
        Ok(rows)
    }

    /// Where the latest round's batches look for answers. The drift check wants new ones.
    pub(super) fn stored(&self) -> Stored {
        let history = &self.run.history;
        if self.kind().is_some_and(RoundKind::is_check) {
            return Stored::default();
        }
        // A preflight that starts again does so because the answers before it were no good.
        let start = history.rounds.iter().rposition(|round| round.kind == RoundKind::Contact);
        let earlier = start.unwrap_or(0)..history.rounds.len() - 1;
        let own = history.results().filter(|commit| {
            self.run.plan.shares_requests()
                && earlier.contains(&(commit.round as usize))
                && !commit.part.is_derived
        });
        let own = Vec::from_iter(own);
        let failed = own.iter().filter(|commit| {
            self.kind() != Some(RoundKind::Retry)
                && commit.tally.failed() + commit.tally.incomplete > 0
                && !commit.part.name.starts_with(GIVEN_UP)
        });
        Stored {
            own: own.iter().map(|commit| commit.part.clone()).collect(),
            failed: failed.map(|commit| commit.part.clone()).collect(),
            reusable: history.reuse.iter().flat_map(|reuse| reuse.parts.clone()).collect(),
        }
    }

    pub(super) fn note_health(&mut self, worker: WorkerId, health: Health) {
        for (address, why) in health.down.iter().filter(|_| !health.is_stalled) {
            let start = format!("{address} went down");
            let unwritten = self.unwritten.iter().filter_map(|record| {
                if let Record::Warning(warning) = record { Some(warning) } else { None }
            });
            if !self
                .run
                .history
                .warnings
                .iter()
                .chain(unwritten)
                .any(|warning| warning.starts_with(&start))
            {
                self.unwritten.push(Record::Warning(format!(
                    "{start}, and the job carried on without it: {why}"
                )));
            }
        }
        self.health.insert(worker, health);
    }

    pub(super) fn waits_for(&self) -> Option<String> {
        if self.idle >= IDLE_NOTICE {
            return Some("waiting for a worker that has room for the job".to_owned());
        }
        let stalled = self
            .health
            .values()
            .find(|health| health.is_stalled)
            .and_then(|health| health.down.first());
        stalled.map(|(address, why)| format!("waiting for {address}: {why}"))
    }

    pub(super) fn describe(&self, report: &mut JobReport) {
        let (usage, (scored, failed)) =
            (self.progress.usage(), self.progress.elements(self.kind()));
        (report.scored, report.failed) = (scored.min(report.elements), failed);
        (report.requests, report.repeats, report.reused) =
            (usage.requests, usage.repeats, usage.reused);
        report.failures.clone_from(&self.progress.failures);
        report.batches = self.run.history.commits.len() as u64;
        report.restarts = self.progress.restarts;
        report.seconds = self.running.as_secs_f64();
        report.message = self.waits_for();
        report.warnings.clone_from(&self.run.history.warnings);
    }
}
