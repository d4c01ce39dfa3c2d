//! The actor that runs one job: it plans the rounds, commits batches to the journal, and ends the
//! run.

mod progress;
mod state;

pub use self::progress::report_of_journal;

use std::collections::{BTreeMap, BTreeSet};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use rufous_client::{Health, Outbound};
use rufous_metrics::Judgements;
use rufous_model::{Diagnostic, Failure, Row, Secrets};
use rufous_run::judge::{JudgeAccess, JudgeError, take_turn};
use rufous_run::{CustomMetrics, JobReport, Next, Observed, RunEnd, RunWriter, describe_metrics};
use rufous_store::{
    Commit, JudgeChange, JudgeTurn, PartRef, Record, ResultsError, Run, Status, Tally,
};
use tokio::sync::watch;

use self::progress::Progress;
use self::state::{GIVEN_UP_PREFIX, JobManagerState};
use crate::coordinator::{CoordinatorMessage, RoundOffer};
use crate::protocol::{AttemptId, Counts, JobKey, WorkerId};
use crate::scoped_task::ScopedTask;
use crate::worker::FaultHook;

const TICK: Duration = Duration::from_millis(100);
/// Everything that is needed to start a JobManager, or to restart it.
#[derive(Clone)]
pub(crate) struct Launch {
    pub run: Run,
    pub secrets: Secrets,
    pub retry_failed: bool,
    /// Present if the run is resumed with another judge.
    pub judge_change: Option<JudgeChange>,
    /// Whether the run is marked as open in the store, so that the next coordinator resumes it.
    pub is_marked_open: bool,
    pub report: watch::Sender<JobReport>,
}

pub(crate) struct JobManager {
    pub key: JobKey,
    pub launch: Launch,
    pub coordinator: ActorRef<CoordinatorMessage>,
    pub catalogue: rufous_fresh::Catalogue,
    pub outbound: Outbound,
    pub custom_metrics: CustomMetrics,
    pub fault_hook: Option<FaultHook>,
}

pub(crate) enum JobManagerMessage {
    Begin,
    Started(AttemptId),
    Progress(AttemptId, Counts),
    Rows(AttemptId, Vec<Row>),
    /// An attempt has ended without being committed. `is_kept` says whether its rows are kept for
    /// the next attempt.
    Dropped {
        attempt: AttemptId,
        is_kept: bool,
        has_crashed: bool,
    },
    Commit {
        attempt: AttemptId,
        part: PartRef,
        tally: Tally,
    },
    GiveUp {
        attempt: AttemptId,
        salvage: Option<PartRef>,
        failure: Failure,
    },
    Health(WorkerId, Health),
    Concurrency(BTreeMap<String, u64>),
    /// The judge's turn is over.
    Judged(Result<Vec<Record>, JudgeError>),
    Flush,
    Tick,
    Stop(RunEnd),
}

impl ractor::Message for JobManagerMessage {}

impl Actor for JobManager {
    type Msg = JobManagerMessage;
    type State = JobManagerState;
    type Arguments = Option<Arc<Judgements>>;

    async fn pre_start(
        &self,
        myself: ActorRef<JobManagerMessage>,
        judgements: Self::Arguments,
    ) -> Result<JobManagerState, ActorProcessingErr> {
        _ = myself.cast(JobManagerMessage::Begin);
        Ok(JobManagerState {
            writer: RunWriter::new(self.launch.run.clone())
                .with_custom_metrics(self.custom_metrics.clone()),
            judge_turn: None,
            judge_usage: watch::Sender::new(None),
            judgements,
            observed: Observed::default(),
            retry_failed: self.launch.retry_failed,
            uncommitted: 0,
            reported_down: BTreeSet::new(),
            reported_emptied: BTreeSet::new(),
            progress: Progress::default(),
            rows: BTreeMap::new(),
            health: BTreeMap::new(),
            ticked_at: Instant::now(),
            running: Duration::ZERO,
            idle: Duration::ZERO,
            _tick: ScopedTask::send_every(TICK, &myself, || JobManagerMessage::Tick),
        })
    }

    async fn handle(
        &self,
        myself: ActorRef<JobManagerMessage>,
        message: JobManagerMessage,
        state: &mut JobManagerState,
    ) -> Result<(), ActorProcessingErr> {
        if let Some(hook) = &self.fault_hook {
            hook("job manager");
        }
        let ending = self
            .step(&myself, message, state)
            .await
            .unwrap_or_else(|error| Some(RunEnd::of_error(error)));
        if let Some(ending) = ending {
            _ = self.coordinator.cast(CoordinatorMessage::Release(self.key));
            let mut report = self.launch.report.borrow().clone();
            state.end(ending, &mut report, self.launch.is_marked_open).await;
            self.launch.report.send_replace(report);
            myself.stop(None);
        }
        Ok(())
    }
}

impl JobManager {
    /// Handles one message. Returns how the job ends, or `None` if it goes on.
    async fn step(
        &self,
        myself: &ActorRef<JobManagerMessage>,
        message: JobManagerMessage,
        state: &mut JobManagerState,
    ) -> Result<Option<RunEnd>, ResultsError> {
        match message {
            JobManagerMessage::Begin => return self.begin(myself, state).await,
            JobManagerMessage::Started(attempt) => {
                _ = state.progress.attempts.insert(attempt, Default::default())
            }
            JobManagerMessage::Progress(attempt, counts) => {
                _ = state
                    .progress
                    .attempts
                    .entry(attempt)
                    .and_modify(|attempt| attempt.counts = counts)
            }
            JobManagerMessage::Rows(attempt, rows) => {
                _ = state
                    .progress
                    .attempts
                    .entry(attempt)
                    .and_modify(|attempt| attempt.rows.extend(rows))
            }
            JobManagerMessage::Dropped { attempt, is_kept, has_crashed } => {
                state.progress.end(attempt, is_kept);
                state.progress.restarts += u64::from(has_crashed);
            }
            JobManagerMessage::Commit { attempt, part, tally } => {
                // The requests of a batch whose part was lost are repeats.
                let lost = &state.writer.run().history.lost;
                let is_first = !lost.contains(&(attempt.round, attempt.batch));
                let rows = state.progress.end(attempt, is_first);
                commit(myself, state, attempt, part, tally, rows);
            }
            JobManagerMessage::GiveUp { attempt, salvage, failure } => {
                let rows = state.failed_rows(attempt, salvage, failure).await?;
                let name = format!(
                    "{GIVEN_UP_PREFIX}{}",
                    attempt.part_name(state.writer.run().history.epoch)
                );
                let part = state.writer.run().write_part(&name, &rows).await?;
                commit(myself, state, attempt, part, Tally::of(&rows), rows);
            }
            JobManagerMessage::Health(_, Health { halt: Some(halt), .. }) => {
                return Ok(Some(RunEnd::halted(&halt)));
            }
            JobManagerMessage::Health(worker, health) => state.note_health(worker, health),
            JobManagerMessage::Concurrency(loads) => {
                // Watchers see it with the next tick.
                self.launch.report.send_if_modified(|report| {
                    report.concurrency.extend(loads);
                    false
                });
            }
            JobManagerMessage::Judged(Err(error)) => return Ok(Some(RunEnd::of_judge(error))),
            JobManagerMessage::Judged(Ok(records)) => {
                state.judge_turn = None;
                records.into_iter().for_each(|record| state.writer.record(record));
                state.flush_journal().await?;
                state.judgements = None;
                self.describe_metrics(state).await?;
                return self.advance(myself, state, None).await;
            }
            JobManagerMessage::Flush => {
                let is_round_over = state.flush_journal().await? && state.uncommitted == 0;
                // After a round that had lost a part, a later one may still have work.
                if is_round_over && !self.offer_round(state).await? {
                    return self.advance(myself, state, None).await;
                }
            }
            JobManagerMessage::Tick => return self.tick(state).await,
            JobManagerMessage::Stop(ending) => return Ok(Some(ending)),
        }
        Ok(None)
    }

    /// Journals pending commits, updates the clocks and the report, and checks the job's timeout.
    async fn tick(&self, state: &mut JobManagerState) -> Result<Option<RunEnd>, ResultsError> {
        if state.uncommitted > 0 {
            state.flush_journal().await?;
        }
        let passed = std::mem::replace(&mut state.ticked_at, Instant::now()).elapsed();
        if state.progress.attempts.is_empty() && state.judge_turn.is_none() {
            state.idle += passed.min(TICK);
        } else {
            state.running += passed;
            state.idle = Duration::ZERO;
        }
        self.launch.report.send_modify(|report| state.update_report(report));

        let limit = state.run().plan.limits.job_timeout;
        let at_last_ending = Duration::from_millis(state.run().history.millis_at_last_ending);
        if state.running >= limit + at_last_ending {
            return Ok(Some(RunEnd::timed_out(limit, state.waiting_message())));
        }
        Ok(None)
    }

    /// Takes over the run's journal, restores the progress from it, and starts or continues a
    /// round.
    async fn begin(
        &self,
        myself: &ActorRef<JobManagerMessage>,
        state: &mut JobManagerState,
    ) -> Result<Option<RunEnd>, ResultsError> {
        let earlier_ending = state.writer.take_over().await?;
        let earlier_status = earlier_ending.map(|ending| ending.status);
        if let Some(change) = &self.launch.judge_change {
            state.writer.record(Record::JudgeChanged(Box::new(change.clone())));
        }
        let has_failed = earlier_status == Some(Status::Failed);
        if let Some(judged) = &state.writer.run().history.judged {
            state.judge_usage.send_replace(Some(judged.usage.clone().into()));
            state.judgements = None;
        }
        self.describe_metrics(state).await?;

        let history = &state.writer.run().history;
        state.progress.replay(history);
        state.running = Duration::from_millis(history.usage.running_millis);
        state.read_rows_to_return().await?;

        let (run, secrets) = (state.writer.run(), &self.launch.secrets);
        let may_send_more = state.retry_failed
            || !run.history.lost.is_empty()
            || !earlier_status.is_some_and(Status::is_finished);
        let reuse =
            rufous_fresh::reuse(run, may_send_more, &self.catalogue, secrets, &self.outbound);
        for record in reuse.await? {
            state.writer.record(record);
        }
        state.flush_journal().await?;
        // Whatever failed the preflight may have been fixed, so the preflight is run again.
        let latest = state.run().history.rounds.last();
        if has_failed && latest.is_some_and(|round| round.kind.is_preflight()) {
            state.progress.usage.repeats = state.progress.usage.requests;
            return self
                .advance(myself, state, Some(rufous_run::first_round(state.writer.run())))
                .await;
        }
        if self.offer_round(state).await? {
            Ok(None)
        } else {
            self.advance(myself, state, None).await
        }
    }

    /// Puts the metrics into the report, as they are under the run's judgements.
    async fn describe_metrics(&self, state: &mut JobManagerState) -> Result<(), ResultsError> {
        let judgements = match state.judgements.take() {
            Some(judgements) => judgements,
            None => rufous_analysis::stored_judgements(state.writer.run()).await?,
        };
        state.judgements = Some(judgements.clone());
        let plan = &state.writer.run().plan;
        self.launch.report.send_modify(|report| describe_metrics(plan, judgements, report));
        Ok(())
    }

    /// Lets the judge have its turn in a task, so that the job can be watched and cancelled meanwhile.
    fn start_judge(
        &self,
        myself: &ActorRef<JobManagerMessage>,
        state: &mut JobManagerState,
        turn: JudgeTurn,
    ) {
        let access = JudgeAccess {
            secrets: self.launch.secrets.clone(),
            outbound: self.outbound.clone(),
            usage: state.judge_usage.clone(),
        };
        let run = state.run().clone();
        let judged = async move {
            let turn = AssertUnwindSafe(take_turn(&run, turn, access)).catch_unwind().await;
            let panicked = |_| Err(Diagnostic::new("asking the judge has panicked").into());
            JobManagerMessage::Judged(turn.unwrap_or_else(panicked))
        };
        state.judge_turn = Some(ScopedTask::send_when(myself, judged));
    }

    /// Journals rounds until one has work to do, or the job is over.
    async fn advance(
        &self,
        myself: &ActorRef<JobManagerMessage>,
        state: &mut JobManagerState,
        mut decided: Option<Next>,
    ) -> Result<Option<RunEnd>, ResultsError> {
        loop {
            let is_past_main = state.round_kind().is_some_and(|kind| !kind.is_preflight());
            let next = match decided.take() {
                Some(next) => next,
                None if is_past_main && std::mem::take(&mut state.retry_failed) => {
                    decided = rufous_run::retry_failed(state.writer.run()).await?;
                    continue;
                }
                None => {
                    let judgements = state.judgements.clone();
                    rufous_run::next_round(state.writer.run(), judgements, &mut state.observed)
                        .await?
                }
            };
            // Choosing a search's next round counts as running time, not as waiting for a worker.
            state.running += std::mem::replace(&mut state.ticked_at, Instant::now()).elapsed();
            state.idle = Duration::ZERO;
            let (round, warnings) = match next {
                Next::Round { round, warnings } => (round, warnings),
                Next::Judge(turn) => {
                    self.start_judge(myself, state, turn);
                    return Ok(None);
                }
                Next::Stop(reason) => return Ok(Some(RunEnd::failed(reason))),
                Next::Finish => return Ok(Some(RunEnd::Finished)),
            };
            state.progress.begin_round(round.kind);
            for warning in warnings {
                state.writer.record(Record::Warning(warning));
            }
            state.writer.record(Record::Round(round));
            state.flush_journal().await?;
            if self.offer_round(state).await? {
                return Ok(None);
            }
        }
    }

    /// Hands the current round's uncommitted batches to the scheduler. Returns whether there were
    /// any.
    async fn offer_round(&self, state: &mut JobManagerState) -> Result<bool, ResultsError> {
        let history = &state.writer.run().history;
        let Some((number, round)) = history.current_round() else { return Ok(false) };
        let committed: BTreeSet<_> = history
            .commits
            .iter()
            .filter(|commit| commit.round == number)
            .map(|commit| commit.batch)
            .collect();
        state.uncommitted =
            round.work.batch_count(&state.writer.run().plan).saturating_sub(committed.len() as u64);
        if !round.kind.is_preflight() {
            state.judgements = None;
        }
        if state.uncommitted > 0 {
            let working = rufous_run::working_searches(state.writer.run()).await?;
            let offer = RoundOffer {
                epoch: history.epoch,
                number,
                round: round.clone(),
                working,
                stored: state.stored_parts(),
            };
            _ = self.coordinator.cast(CoordinatorMessage::Round(self.key, offer, committed));
        }
        Ok(state.uncommitted > 0)
    }
}

/// Commits an attempt's part, and has the journal written at once if the round is then complete.
fn commit(
    myself: &ActorRef<JobManagerMessage>,
    state: &mut JobManagerState,
    attempt: AttemptId,
    part: PartRef,
    tally: Tally,
    rows: Vec<Row>,
) {
    state.commit(Commit { round: attempt.round, batch: attempt.batch, part, tally }, rows);
    if state.uncommitted == 0 {
        _ = myself.cast(JobManagerMessage::Flush);
    }
}
