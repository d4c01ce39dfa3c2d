//! One for each running job: it plans the rounds, commits batches to the journal, and wraps up.

mod books;
mod ending;
mod progress;
mod rescored;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ractor::{Actor, ActorProcessingErr, ActorRef};
use rufous_analysis::{AnalysisError, Next, Observed};
use rufous_job::{Element, Secrets};
use rufous_metrics::Judgements;
use rufous_store::{
    Commit, Detail, Ending, Failed, Journal, PartRef, Record, RoundKind, Row, Run, Status, Tally,
};
use tokio::sync::watch;

use self::progress::Progress;
pub use self::rescored::end_rescored;
use crate::coordinator::{CoordinatorMessage, RoundOffer};
use crate::protocol::{AttemptId, Counts, Health, JobKey, WorkerId};
use crate::report::JobReport;
use crate::timer::Timer;
use crate::worker::FaultHook;

const TICK: Duration = Duration::from_millis(100);
/// Starts the name of a part whose failures are its batch's, and say nothing of its requests.
const GIVEN_UP: &str = "given-up-";

/// All that it takes to start a JobManager, and to start it again.
#[derive(Clone)]
pub(crate) struct Launch {
    pub run: Run,
    pub secrets: Secrets,
    pub retry_failed: bool,
    /// Whether the store lists the run for its next coordinator.
    pub is_marked_open: bool,
    pub report: watch::Sender<JobReport>,
}

pub(crate) struct JobManager {
    pub key: JobKey,
    pub launch: Launch,
    pub coordinator: ActorRef<CoordinatorMessage>,
    pub catalogue: rufous_fresh::Catalogue,
    pub fault_hook: Option<FaultHook>,
}

pub(crate) enum JobMessage {
    Begin,
    Started(AttemptId),
    Progress(AttemptId, Counts),
    Rows(AttemptId, Vec<Row>),
    /// An attempt that will not be committed, though its rows may be kept for the next.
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
        failure: Failed,
    },
    Health(WorkerId, Health),
    Concurrency(BTreeMap<String, u64>),
    Flush,
    Tick,
    Stop(Ending),
}

impl ractor::Message for JobMessage {}

pub(crate) struct State {
    run: Run,
    /// Absent before it is taken over and after a write has failed.
    journal: Option<Journal>,
    /// Needed for the preflight only.
    judgements: Option<Arc<Judgements>>,
    observed: Observed,
    retry_failed: bool,
    uncommitted: u64,
    unwritten: Vec<Record>,
    progress: Progress,
    /// The rows that go back to the caller, where the job asks for that.
    rows: BTreeMap<Element, Row>,
    health: BTreeMap<WorkerId, Health>,
    ticked_at: Instant,
    running: Duration,
    /// How long it has had no batch on any worker.
    idle: Duration,
    _tick: Timer,
}

impl Actor for JobManager {
    type Msg = JobMessage;
    type State = State;
    type Arguments = Option<Arc<Judgements>>;

    async fn pre_start(
        &self,
        myself: ActorRef<JobMessage>,
        judgements: Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        _ = myself.cast(JobMessage::Begin);
        Ok(State {
            run: self.launch.run.clone(),
            journal: None,
            judgements,
            observed: Observed::default(),
            retry_failed: self.launch.retry_failed,
            uncommitted: 0,
            unwritten: Vec::new(),
            progress: Progress::default(),
            rows: BTreeMap::new(),
            health: BTreeMap::new(),
            ticked_at: Instant::now(),
            running: Duration::ZERO,
            idle: Duration::ZERO,
            _tick: Timer::every(TICK, &myself, || JobMessage::Tick),
        })
    }

    async fn handle(
        &self,
        myself: ActorRef<JobMessage>,
        message: JobMessage,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        if let Some(hook) = &self.fault_hook {
            hook("job manager");
        }
        let ending = self
            .step(&myself, message, state)
            .await
            .unwrap_or_else(|error| Some(ending::of_error(&error)));
        if let Some(ending) = ending {
            _ = self.coordinator.cast(CoordinatorMessage::Release(self.key));
            let report = self.launch.report.borrow().clone();
            self.launch
                .report
                .send_replace(state.end(ending, report, self.launch.is_marked_open).await);
            myself.stop(None);
        }
        Ok(())
    }
}

impl JobManager {
    /// Returns how the job ends, once it does.
    async fn step(
        &self,
        myself: &ActorRef<JobMessage>,
        message: JobMessage,
        state: &mut State,
    ) -> Result<Option<Ending>, AnalysisError> {
        match message {
            JobMessage::Begin => return self.begin(state).await,
            JobMessage::Started(attempt) => {
                _ = state.progress.attempts.insert(attempt, Default::default())
            }
            JobMessage::Progress(attempt, counts) => {
                _ = state
                    .progress
                    .attempts
                    .entry(attempt)
                    .and_modify(|attempt| attempt.counts = counts)
            }
            JobMessage::Rows(attempt, rows) => {
                _ = state
                    .progress
                    .attempts
                    .entry(attempt)
                    .and_modify(|attempt| attempt.rows.extend(rows))
            }
            JobMessage::Dropped { attempt, is_kept, has_crashed } => {
                state.progress.end(attempt, is_kept);
                state.progress.restarts += u64::from(has_crashed);
            }
            JobMessage::Commit { attempt, part, tally } => {
                let rows = state.progress.end(attempt, true);
                state.commit(
                    myself,
                    Commit { round: attempt.round, batch: attempt.batch, part, tally },
                    rows,
                );
            }
            JobMessage::GiveUp { attempt, salvage, failure } => {
                let rows = state.failed_rows(attempt, salvage, failure).await?;
                let part = state
                    .run
                    .write_part(
                        &format!("{GIVEN_UP}{}", attempt.part_name(state.run.history.epoch)),
                        &rows,
                    )
                    .await?;
                state.commit(
                    myself,
                    Commit {
                        round: attempt.round,
                        batch: attempt.batch,
                        part,
                        tally: Tally::of(&rows),
                    },
                    rows,
                );
            }
            JobMessage::Health(worker, health) => state.note_health(worker, health),
            JobMessage::Concurrency(loads) => {
                // Watchers see it with the next tick.
                self.launch.report.send_if_modified(|report| {
                    report.concurrency.extend(loads);
                    false
                });
            }
            JobMessage::Flush => {
                if state.write().await? && state.uncommitted == 0 {
                    return self.advance(state, None).await;
                }
            }
            JobMessage::Tick => {
                if state.uncommitted > 0 {
                    state.write().await?;
                }
                let passed = std::mem::replace(&mut state.ticked_at, Instant::now()).elapsed();
                if state.progress.attempts.is_empty() {
                    state.idle += passed.min(TICK);
                } else {
                    (state.running, state.idle) = (state.running + passed, Duration::ZERO);
                }
                self.launch.report.send_modify(|report| state.describe(report));
                let limit = state.run.plan.limits.job_timeout;
                if state.running
                    >= limit + Duration::from_millis(state.run.history.millis_at_last_ending)
                {
                    return Ok(Some(ending::timed_out(limit, state.waits_for())));
                }
            }
            JobMessage::Stop(ending) => return Ok(Some(ending)),
        }
        Ok(None)
    }

    async fn begin(&self, state: &mut State) -> Result<Option<Ending>, AnalysisError> {
        state.run = Run::open(&state.run.store, &state.run.plan.name, &state.run.id).await?;
        let has_failed =
            state.run.history.ending.as_ref().is_some_and(|ending| ending.status == Status::Failed);
        state.journal = Some(Journal::take_over(&mut state.run).await?);
        let judgements = match state.judgements.take() {
            Some(judgements) => judgements,
            None => rufous_analysis::stored_judgements(&state.run).await?,
        };
        state.judgements = Some(judgements.clone());
        self.launch
            .report
            .send_modify(|report| ending::describe_metrics(&state.run.plan, judgements, report));

        let history = &state.run.history;
        state.progress.usage = history.usage;
        state.running = Duration::from_millis(history.usage.running_millis);
        for (number, round) in (0..).zip(&history.rounds) {
            state.progress.begin_round(round.kind);
            history
                .commits
                .iter()
                .filter(|commit| commit.round == number)
                .for_each(|commit| state.progress.commit(round.kind, commit));
        }
        if state.run.plan.return_rows {
            let mut scan = state.run.scan(Detail::Scores);
            while let Some(rows) = scan.next().await? {
                state.rows.extend(rows.into_iter().map(|row| (row.element, row)));
            }
        }

        state
            .unwritten
            .extend(rufous_fresh::reuse(&state.run, &self.catalogue, &self.launch.secrets).await?);
        state.write().await?;
        // What stopped the preflight may have been mended, so its answers are asked for again.
        if has_failed && state.kind().is_some_and(RoundKind::is_preflight) {
            state.progress.usage.repeats = state.progress.usage.requests;
            return self.advance(state, Some(rufous_analysis::first_round(&state.run))).await;
        }
        if self.offer(state).await? { Ok(None) } else { self.advance(state, None).await }
    }

    /// Journals rounds until one has work to do, or the job is over.
    async fn advance(
        &self,
        state: &mut State,
        mut decided: Option<Next>,
    ) -> Result<Option<Ending>, AnalysisError> {
        loop {
            let is_past_main = state.kind().is_some_and(|kind| !kind.is_preflight());
            let next = match decided.take() {
                Some(next) => next,
                None if is_past_main && std::mem::take(&mut state.retry_failed) => {
                    decided = rufous_analysis::retry_failed(&state.run).await?;
                    continue;
                }
                None => {
                    let judgements = state.judgements.clone();
                    rufous_analysis::next_round(&state.run, judgements, &mut state.observed).await?
                }
            };
            // Choosing a search's next round takes time, and is no waiting for a worker.
            state.running += std::mem::replace(&mut state.ticked_at, Instant::now()).elapsed();
            state.idle = Duration::ZERO;
            let (round, warnings) = match next {
                Next::Round { round, warnings } => (round, warnings),
                Next::Stop(reason) => {
                    return Ok(Some(Ending { status: Status::Failed, message: Some(reason) }));
                }
                Next::Finish => return Ok(Some(Ending { status: Status::Done, message: None })),
            };
            state.progress.begin_round(round.kind);
            state
                .unwritten
                .extend(warnings.into_iter().map(Record::Warning).chain([Record::Round(round)]));
            state.write().await?;
            if self.offer(state).await? {
                return Ok(None);
            }
        }
    }

    /// Hands what is left of the latest round to the scheduler, and says whether anything is.
    async fn offer(&self, state: &mut State) -> Result<bool, AnalysisError> {
        let history = &state.run.history;
        let Some(round) = history.rounds.last() else { return Ok(false) };
        let number = history.rounds.len() as u32 - 1;
        let committed: BTreeSet<_> = history
            .commits
            .iter()
            .filter(|commit| commit.round == number)
            .map(|commit| commit.batch)
            .collect();
        state.uncommitted =
            round.work.batch_count(&state.run.plan).saturating_sub(committed.len() as u64);
        if !round.kind.is_preflight() {
            state.judgements = None;
        }
        if state.uncommitted > 0 {
            let known_good = rufous_analysis::known_good(&state.run).await?;
            let offer = RoundOffer {
                epoch: history.epoch,
                number,
                round: round.clone(),
                known_good,
                stored: state.stored(),
            };
            _ = self.coordinator.cast(CoordinatorMessage::Round(self.key, offer, committed));
        }
        Ok(state.uncommitted > 0)
    }
}
