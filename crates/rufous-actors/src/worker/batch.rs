//! The actor for one attempt at one batch: it hands the requests to the router, scores the answers
//! and writes the part.

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use ractor::{Actor, ActorProcessingErr, ActorRef};
use rufous_model::{Element, Failure, Fetched, Ranking, Request, RequestHash, Row};
use rufous_run::JobId;
use rufous_store::{Detail, PartRef, RoundKind, Stages, StoreError, Tally, Work};

use super::batch_requests::{BatchRequests, failed_requests};
use super::context::JobContext;
use super::context::nanos;
use super::router::{FetchOrder, RouterMessage};
use crate::meter::AttemptEnd;
use crate::protocol::{Assignment, AttemptReport, Counts, FromWorker, Outcome, StoredParts};

const ROWS_IN_A_MESSAGE: usize = 250;
const PROGRESS_EVERY: Duration = Duration::from_millis(250);
const WRITE_TRIES: u32 = 4;

pub(super) struct BatchActor {
    pub job: Arc<JobContext>,
    pub router: ActorRef<RouterMessage>,
    pub assignment: Assignment,
}

pub(super) enum BatchMessage {
    Begin,
    AnswerGroup(AnswerGroup),
    /// The worker is shutting down: store the finished rows, and hand the batch back.
    HandBack,
    /// The router has sent its last answers.
    Recalled,
}

impl ractor::Message for BatchMessage {}

/// The result of one request: its ranking, latency and connection, or its failure.
pub(super) type RouterAnswer = Result<(Ranking, Duration, usize), Failure>;

/// The answers since the previous group, with counts and times that are totals since the attempt
/// began.
#[derive(Default)]
pub(super) struct AnswerGroup {
    pub answers: Vec<(usize, RouterAnswer)>,
    pub sent: u64,
    pub repeats: u64,
    pub restarts: u64,
    /// How long the batch has had a request in flight. The batch timeout applies to this.
    pub busy: Duration,
    /// The time spent waiting, reading and parsing.
    pub stages: Stages,
}

pub(super) struct BatchState {
    distinct: BatchRequests,
    /// The indices in `distinct` of the requests that were given to the router.
    routed: Vec<usize>,
    answered: usize,
    rows: Vec<Row>,
    /// How many of `rows` came from an earlier attempt.
    salvaged: usize,
    counts: Counts,
    reported: (Instant, Counts),
}

impl Actor for BatchActor {
    type Msg = BatchMessage;
    type State = BatchState;
    type Arguments = ();

    async fn pre_start(
        &self,
        myself: ActorRef<BatchMessage>,
        (): (),
    ) -> Result<BatchState, ActorProcessingErr> {
        // The work starts in a handler, so that it does not block the worker and its panics are
        // supervised.
        _ = myself.cast(BatchMessage::Begin);
        let counts = Counts::default();
        Ok(BatchState {
            distinct: BatchRequests::default(),
            routed: Vec::new(),
            answered: 0,
            rows: Vec::new(),
            salvaged: 0,
            counts,
            reported: (Instant::now(), counts),
        })
    }

    async fn handle(
        &self,
        myself: ActorRef<BatchMessage>,
        message: BatchMessage,
        state: &mut BatchState,
    ) -> Result<(), ActorProcessingErr> {
        self.job.setup.call_fault_hook("batch");
        let outcome = self
            .step(&myself, message, state)
            .await
            .unwrap_or_else(|error| Some(Outcome::Fatal(error.to_string())));
        if let Some(outcome) = outcome {
            if self.job.setup.logs_batches {
                self.log_end(&state.counts, &outcome);
            }
            self.report(AttemptReport::Ended(state.counts, outcome));
            myself.stop(None);
        } else if self.is_progress_due(state) {
            state.reported = (Instant::now(), state.counts);
            self.report(AttemptReport::Progress(state.counts));
        }
        Ok(())
    }
}

impl BatchActor {
    /// Handles one message. Returns the attempt's outcome, or `None` if it goes on.
    async fn step(
        &self,
        myself: &ActorRef<BatchMessage>,
        message: BatchMessage,
        state: &mut BatchState,
    ) -> Result<Option<Outcome>, StoreError> {
        let mut busy = Duration::ZERO;
        match message {
            BatchMessage::Begin => self.begin(myself, state).await?,
            BatchMessage::AnswerGroup(group) => {
                busy = group.busy;
                self.score(group, state);
            }
            BatchMessage::HandBack => {
                _ = self.router.cast(RouterMessage::Recall(self.assignment.attempt))
            }
            BatchMessage::Recalled => {
                return Ok(Some(Outcome::Returned(self.stop_early(state).await?)));
            }
        }
        if state.answered == state.routed.len() {
            let part = self.write(state).await?;
            if self.job.run.plan.return_rows {
                state.rows.chunks(ROWS_IN_A_MESSAGE).for_each(|rows| {
                    self.report(AttemptReport::Rows(
                        rows.iter().map(Row::without_rankings).collect(),
                    ))
                });
            }
            return Ok(Some(Outcome::Finished { part, tally: Tally::of(&state.rows) }));
        }
        if busy >= self.job.run.plan.limits.batch_timeout {
            return Ok(Some(Outcome::TimedOut(self.stop_early(state).await?)));
        }
        Ok(None)
    }

    fn is_progress_due(&self, state: &BatchState) -> bool {
        let (at, reported) = state.reported;
        let step = (state.routed.len() as u64).div_ceil(self.job.setup.progress_steps);
        state.counts.done - reported.done >= step && at.elapsed() >= PROGRESS_EVERY
    }

    fn log_end(&self, counts: &Counts, outcome: &Outcome) {
        tracing::info!(
            job = %JobId::of(&self.job.run),
            round = self.assignment.attempt.round,
            batch = self.assignment.attempt.batch,
            outcome = AttemptEnd::of(outcome).name(),
            requests = counts.sent,
            failed = counts.failed,
            "a batch has ended"
        );
    }

    fn report(&self, report: AttemptReport) {
        (self.job.report)(FromWorker::Attempt(self.assignment.attempt, report));
    }

    /// Builds the batch's requests, answers those that it can from the store, and gives the rest to
    /// the router.
    async fn begin(
        &self,
        myself: &ActorRef<BatchMessage>,
        state: &mut BatchState,
    ) -> Result<(), StoreError> {
        let (plan, Assignment { attempt, kind, work, salvage, working, .. }) =
            (&self.job.run.plan, &self.assignment);
        if let Some(part) = salvage {
            state.rows = self.job.run.read_part(part, Detail::Rankings).await?;
            state.salvaged = state.rows.len();
            state.counts.done = state.rows.len() as u64;
        }
        let start = Instant::now();
        let done: HashSet<Element> = state.rows.iter().map(|row| row.element).collect();
        let elements = work.elements(plan, attempt.batch).into_iter();
        let (batch_requests, built) =
            BatchRequests::of(plan, elements.filter(|element| !done.contains(element)));
        state.distinct = batch_requests;
        state.counts.stages.build = nanos(start.elapsed());
        state.distinct.score_without_sources(&self.job.scorer, &mut state.rows);
        let mut built: Vec<_> = built.into_iter().map(Some).collect();
        self.answer_from_store(&mut built, state).await?;

        let mut requests = Vec::new();
        for (index, request) in built.into_iter().enumerate() {
            let (Some(request), distinct_request) = (request, &state.distinct.requests[index])
            else {
                continue;
            };
            let request = match plan.secrets.is_empty() {
                true => request,
                false => plan.request(
                    distinct_request.element,
                    distinct_request.source,
                    Some(&self.job.secrets),
                ),
            };
            requests.push((request, self.pinned_replica(distinct_request.element)));
            state.routed.push(index);
        }
        let waits_for_first_answer = !kind.is_preflight();
        _ = self.router.cast(RouterMessage::Fetch(FetchOrder {
            attempt: *attempt,
            batch: myself.clone(),
            requests,
            waits_for_first_answer,
            is_one_at_a_time: matches!(work, Work::InTurns(_)),
            working: working.clone(),
        }));
        Ok(())
    }

    /// Returns the replica that an element should go to, if that matters.
    fn pinned_replica(&self, element: Element) -> Option<usize> {
        let kind = self.assignment.kind;
        if kind == RoundKind::Latency {
            // The settings of one turn are compared with each other, so one replica answers them all.
            return Some(element.query as usize);
        }
        let place = self.job.run.plan.drift_check.as_ref()?.place(element)?;
        Some(place + usize::from(kind == RoundKind::CrossCheck))
    }

    /// Scores the requests whose answers the run already has, and takes them out of `built`.
    async fn answer_from_store(
        &self,
        built: &mut [Option<Request>],
        state: &mut BatchState,
    ) -> Result<(), StoreError> {
        let StoredParts { own, failed, reusable } = &self.assignment.stored;
        let salvage = self.assignment.salvage.iter().filter(|_| !self.assignment.kind.is_check());
        let parts = salvage.chain(own).map(|part| (part, false));
        let parts: Vec<_> = parts.chain(reusable.iter().map(|part| (part, true))).collect();
        let hashes = state
            .distinct
            .requests
            .iter()
            .map(|distinct_request| distinct_request.hash)
            .filter(|_| !parts.is_empty());
        let mut unanswered: HashMap<RequestHash, usize> = hashes.zip(0..).collect();
        for (part, is_reuse) in parts {
            if unanswered.is_empty() {
                break;
            }
            for fetched in self.job.run.read_answers(part).await? {
                let Some(index) = unanswered.remove(&fetched.request) else { continue };
                let start = Instant::now();
                built[index] = None;
                state.distinct.score(index, &Ok(fetched), &self.job.scorer, &mut state.rows);
                state.counts.reused += u64::from(is_reuse);
                state.counts.stages.score += nanos(start.elapsed());
            }
        }
        for part in failed {
            let rows = self.job.run.read_part(part, Detail::Scores).await?;
            for (hash, failure) in failed_requests(&self.job.run.plan, &rows) {
                let Some(index) = unanswered.remove(&hash) else { continue };
                built[index] = None;
                state.distinct.score(
                    index,
                    &Err(failure.clone()),
                    &self.job.scorer,
                    &mut state.rows,
                );
            }
        }
        let new_failures = state.rows[state.salvaged..].iter().filter(|row| row.failure.is_some());
        state.counts.failed += new_failures.count() as u64;
        state.counts.done = state.rows.len() as u64;
        Ok(())
    }

    fn score(&self, group: AnswerGroup, state: &mut BatchState) {
        let (start, before) = (Instant::now(), state.rows.len());
        state.answered += group.answers.len();
        for (place, answer) in group.answers {
            let index = state.routed[place];
            let hash = state.distinct.requests[index].hash;
            let answer = answer
                .map(|(ranking, took, replica)| Fetched::now(hash, ranking, took, replica).into());
            state.distinct.score(index, &answer, &self.job.scorer, &mut state.rows);
        }
        let failed = state.rows[before..].iter().filter(|row| row.failure.is_some());
        state.counts.failed += failed.count() as u64;
        let repeats =
            if self.assignment.kind == RoundKind::Retry { group.sent } else { group.repeats };
        let Stages { build, score, .. } = state.counts.stages;
        state.counts = Counts {
            stages: Stages { build, score: score + nanos(start.elapsed()), ..group.stages },
            done: state.rows.len() as u64,
            sent: group.sent,
            repeats,
            restarts: group.restarts,
            ..state.counts
        };
    }

    /// Cancels the outstanding requests, and stores the rows for the next attempt if there are new
    /// ones.
    async fn stop_early(&self, state: &mut BatchState) -> Result<Option<PartRef>, StoreError> {
        _ = self.router.cast(RouterMessage::Forget(self.assignment.attempt));
        // Requests that went unanswered will be sent again.
        state.counts.repeats =
            state.counts.repeats.max(state.counts.sent.saturating_sub(state.answered as u64));
        if state.rows.len() == state.salvaged {
            Ok(None)
        } else {
            self.write(state).await.map(Some)
        }
    }

    async fn write(&self, state: &mut BatchState) -> Result<PartRef, StoreError> {
        let start = Instant::now();
        state.rows.sort_by_key(|row| row.element);
        let name = self.assignment.attempt.part_name(self.job.epoch);
        let rows = &state.rows;
        let write = || async {
            self.job.store_documents().await?;
            self.job.run.write_part(&name, rows).await
        };
        let mut written = write().await;
        // Losing the rows would waste their requests, so a failed write is retried a few times.
        for tries in 1..WRITE_TRIES {
            if written.is_err() {
                tokio::time::sleep(Duration::from_millis(250) * tries).await;
                written = write().await;
            }
        }
        state.counts.stages.write = nanos(start.elapsed());
        let has_new_answers = state.answered + state.salvaged > 0 || state.counts.reused > 0;
        written.map(|part| PartRef { is_derived: !has_new_answers, ..part })
    }
}
