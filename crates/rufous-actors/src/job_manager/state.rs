//! A JobManager's state: what it writes to the journal, and what it tells watchers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rufous_client::Health;
use rufous_formats::export::result_row;
use rufous_metrics::Judgements;
use rufous_model::{Element, Failure, Row};
use rufous_run::judge::JudgeUsage;
use rufous_run::{JobReport, Observed, RunEnd, RunWriter};
use rufous_store::{
    Commit, Detail, PartRef, Record, ResultsError, RoundKind, Run, StoreError, Usage,
};
use tokio::sync::watch;

use super::progress::Progress;
use crate::protocol::{AttemptId, StoredParts, WorkerId};
use crate::scoped_task::ScopedTask;

const IDLE_NOTICE_AFTER: Duration = Duration::from_secs(2);

/// Starts the name of a part that was written for a batch that was given up. Its failures are those
/// of the batch, and say nothing about the individual requests.
pub(super) const GIVEN_UP_PREFIX: &str = "given-up-";

pub(crate) struct JobManagerState {
    pub(super) writer: RunWriter,
    /// The judgements, which are kept only until the preflight is over.
    pub(super) judgements: Option<Arc<Judgements>>,
    pub(super) observed: Observed,
    pub(super) retry_failed: bool,
    /// Present while the judge has a turn.
    pub(super) judge_turn: Option<ScopedTask>,
    pub(super) judge_usage: watch::Sender<Option<JudgeUsage>>,
    /// How many batches of the current round have not been committed yet.
    pub(super) uncommitted: u64,
    pub(super) progress: Progress,
    /// The rows to return to the caller, if the job asks for them.
    pub(super) rows: BTreeMap<Element, Row>,
    pub(super) health: BTreeMap<WorkerId, Health>,
    /// The replicas that a warning has named as down.
    pub(super) reported_down: BTreeSet<String>,
    /// The replicas that a warning has named as having lost their hits.
    pub(super) reported_emptied: BTreeSet<String>,
    pub(super) ticked_at: Instant,
    pub(super) running: Duration,
    /// How long the job has had no batch on any worker.
    pub(super) idle: Duration,
    pub(super) _tick: ScopedTask,
}

impl JobManagerState {
    pub(super) fn run(&self) -> &Run {
        self.writer.run()
    }

    pub(super) fn round_kind(&self) -> Option<RoundKind> {
        self.run().history.current_round().map(|(_, round)| round.kind)
    }

    /// Records a batch's result. Commits are written to the journal together, at the next tick or
    /// at the end of the round.
    pub(super) fn commit(&mut self, commit: Commit, rows: Vec<Row>) {
        let kind = self.run().history.kind_of(&commit);
        self.progress.commit(kind, &commit);
        self.uncommitted -= 1;
        self.writer.record(Record::Commit(commit));
        if self.run().plan.return_rows && !kind.is_check() {
            self.rows.extend(rows.into_iter().map(|row| (row.element, row.without_rankings())));
        }
    }

    fn usage_to_journal(&mut self) -> Usage {
        self.progress.usage.running_millis = self.running.as_millis() as u64;
        self.progress.usage_if_resumed()
    }

    /// Journals the pending records. Returns whether there were any.
    pub(super) async fn flush_journal(&mut self) -> Result<bool, StoreError> {
        let usage = self.usage_to_journal();
        self.writer.flush(usage).await
    }

    /// Ends the run, and completes its last report. If that fails, the run ends as a failure.
    pub(super) async fn end(&mut self, end: RunEnd, report: &mut JobReport, is_marked_open: bool) {
        self.running += self.ticked_at.elapsed();
        self.judge_turn = None;
        if let Err(error) = self.finish(&end, report, is_marked_open).await {
            // If the run had already failed, report that earlier cause.
            let failure = if end.is_failure() { end } else { RunEnd::of_error(error) };
            let usage = self.usage_to_journal();
            let closed = self.writer.close(&failure, usage, report).await;
            if is_marked_open && closed.is_ok_and(|is_ours| is_ours) {
                _ = self.run().mark_closed().await;
            }
        }
        let plan = &self.run().plan;
        if plan.return_rows {
            let rows = self.rows.values().map(|row| result_row(plan, row));
            report.rows = Some(Arc::new(rows.collect()));
        }
    }

    async fn finish(
        &mut self,
        end: &RunEnd,
        report: &mut JobReport,
        is_marked_open: bool,
    ) -> Result<(), ResultsError> {
        let written = self.flush_journal().await;
        self.update_report(report);
        written?;
        let usage = self.usage_to_journal();
        let is_ours = self.writer.finish(end, usage, report).await?;
        if is_ours && is_marked_open {
            self.run().mark_closed().await?;
        }
        // The rows that the workers sent were scored before anything was estimated or judged.
        if self.run().plan.estimates() || self.run().history.judged.is_some() {
            self.read_rows_to_return().await?;
        }
        Ok(())
    }

    /// Reads the committed rows, if the job returns its rows.
    pub(super) async fn read_rows_to_return(&mut self) -> Result<(), StoreError> {
        let mut scan = self.writer.run().scan(Detail::Scores);
        while self.writer.run().plan.return_rows
            && let Some(rows) = scan.next().await?
        {
            self.rows.extend(rows.into_iter().map(|row| (row.element, row)));
        }
        Ok(())
    }

    /// Builds the rows of a batch that is given up: those that its attempts finished, and a failure
    /// for every other element.
    pub(super) async fn failed_rows(
        &self,
        attempt: AttemptId,
        salvage: Option<PartRef>,
        failure: Failure,
    ) -> Result<Vec<Row>, ResultsError> {
        let plan = &self.run().plan;
        let mut rows = match salvage {
            Some(part) => self.run().read_part(&part, Detail::Rankings).await?,
            None => Vec::new(),
        };
        let done: BTreeSet<_> = rows.iter().map(|row| row.element).collect();
        let elements = self.run().history.rounds[attempt.round as usize]
            .work
            .of_batch(plan, attempt.batch)
            .elements(plan, attempt.batch);
        let missing = elements.into_iter().filter(|element| !done.contains(element));
        rows.extend(
            missing.map(|element| Row::failed(element, plan.metrics.len(), failure.clone())),
        );
        Ok(rows)
    }

    /// Returns the parts in which the current round's batches look for answers. A check gets
    /// none, since it needs new answers.
    pub(super) fn stored_parts(&self) -> StoredParts {
        let history = &self.run().history;
        if self.round_kind().is_some_and(RoundKind::is_check) {
            return StoredParts::default();
        }
        // Skip the rounds before the latest preflight: it was restarted because their answers were
        // bad.
        let current = history.current_round().map_or(0, |(number, _)| number as usize);
        let start = history.rounds.iter().rposition(|round| round.kind == RoundKind::Contact);
        let earlier = start.unwrap_or(0)..current;
        let own = history.results().filter(|commit| {
            self.run().plan.shares_requests()
                && earlier.contains(&(commit.round as usize))
                && !commit.part.is_derived
        });
        let own = Vec::from_iter(own);
        let failed = own.iter().filter(|commit| {
            self.round_kind() != Some(RoundKind::Retry)
                && commit.tally.failed() + commit.tally.incomplete > 0
                && !commit.part.name.starts_with(GIVEN_UP_PREFIX)
        });
        StoredParts {
            own: own.iter().map(|commit| commit.part.clone()).collect(),
            failed: failed.map(|commit| commit.part.clone()).collect(),
            reusable: history.reuse.iter().flat_map(|reuse| reuse.parts.clone()).collect(),
        }
    }

    /// Warns once of each replica that went down while others carried on, and of each that lost its
    /// hits.
    pub(super) fn note_health(&mut self, worker: WorkerId, health: Health) {
        for (address, why) in health.down.iter().filter(|_| !health.is_stalled) {
            if self.reported_down.insert(address.clone()) {
                self.warn(format!("{address} went down, and the job carried on without it: {why}"));
            }
        }
        for address in &health.emptied {
            if self.reported_emptied.insert(address.clone()) {
                self.writer.record(Record::IndexChanged);
                self.warn(format!(
                    "{address} had no hits for a request that had some, so its empty lists of that time were discarded; if its index was rebuilt, the run may mix the rankings of two indexes"
                ));
            }
        }
        self.health.insert(worker, health);
    }

    /// Records a warning, unless the run had it before it was resumed.
    fn warn(&mut self, warning: String) {
        if !self.run().history.warnings.contains(&warning) {
            self.writer.record(Record::Warning(warning));
        }
    }

    /// Returns a message that says what the job is waiting for, if anything.
    pub(super) fn waiting_message(&self) -> Option<String> {
        if self.idle >= IDLE_NOTICE_AFTER {
            return Some("waiting for a worker that has room for the job".to_owned());
        }
        let stalled = self
            .health
            .values()
            .find(|health| health.is_stalled)
            .and_then(|health| health.down.first());
        stalled.map(|(address, why)| format!("waiting for {address}: {why}"))
    }

    pub(super) fn update_report(&self, report: &mut JobReport) {
        let (usage, (scored, failed)) =
            (self.progress.usage(), self.progress.elements(self.round_kind()));
        (report.scored, report.failed) = (scored.min(report.elements), failed);
        (report.requests, report.repeats, report.reused) =
            (usage.requests, usage.repeats, usage.reused);
        report.failures.clone_from(&self.progress.failures);
        report.judge.clone_from(&self.judge_usage.borrow());
        report.batches = self.run().history.commits.len() as u64;
        report.restarts = self.progress.restarts;
        report.seconds = self.running.as_secs_f64();
        report.message = self.waiting_message();
        report.warnings.clone_from(&self.run().history.warnings);
    }
}
