//! The actor that sends one job's requests from one worker. It supervises the request actors and
//! keeps them within the permits.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use rufous_client::{
    Dispatcher, Endpoint, FetchError, Health, OutagePolicy, QueuedRequest, Retry, Share,
    WorkingSearch,
};
use rufous_model::{Failure, FailureKind, Ranking, Request, most_requests};
use rufous_run::JobId;
use rufous_store::Stages;

use super::batch::{AnswerGroup, BatchMessage, RouterAnswer};
use super::context::JobContext;
use super::request::{RequestActor, RequestMessage};
use crate::protocol::{AttemptId, FromWorker};
use crate::scoped_task::ScopedTask;

/// Answers are sent to their batch in groups of this size, or at the next tick.
const ANSWERS_AT_ONCE: usize = 256;
const TICK: Duration = Duration::from_millis(100);
/// A request fails once it has made its actor panic this many times.
const MAX_PANICS: u32 = 3;
/// In a job with fewer requests, a single probe is more than 1% of them.
const SMALL_JOB_REQUESTS: u64 = 100;

pub(super) struct Router(pub Arc<JobContext>);

pub(super) enum RouterMessage {
    Fetch(FetchOrder),
    /// Drops an attempt's queued requests, and cancels those in flight.
    Forget(AttemptId),
    /// Sends the batch the answers that have arrived, and then acts like `Forget`.
    Recall(AttemptId),
    Grant {
        serial: u64,
        shares: Vec<Share>,
    },
    Answer {
        from: ActorId,
        answer: Result<Ranking, FetchError>,
        took: Duration,
        stages: Stages,
    },
    Wake,
    Tick,
}

impl ractor::Message for RouterMessage {}

/// The requests that a batch wants answered.
pub(super) struct FetchOrder {
    pub attempt: AttemptId,
    pub batch: ActorRef<BatchMessage>,
    /// The requests, each with the replica that it should go to, if that matters.
    pub requests: Vec<(Request, Option<usize>)>,
    pub waits_for_first_answer: bool,
    /// Whether each request waits until the one before it has been answered.
    pub is_one_at_a_time: bool,
    pub working: Vec<WorkingSearch>,
}

pub(super) struct RouterState {
    dispatcher: Dispatcher<AttemptId>,
    /// The idle request actors of each connection.
    idle: Vec<Vec<ActorRef<RequestMessage>>>,
    in_flight: HashMap<ActorId, InFlightRequest>,
    batches: HashMap<AttemptId, RoutedBatch>,
    /// The serial number of a grant to confirm as soon as the requests in flight fit within it.
    unconfirmed_grant: Option<u64>,
    reported_health: Health,
    wake: Option<(Instant, ScopedTask)>,
    _tick: ScopedTask,
}

struct InFlightRequest {
    actor: ActorRef<RequestMessage>,
    connection: usize,
    item: QueuedRequest<AttemptId>,
}

struct RoutedBatch {
    actor: ActorRef<BatchMessage>,
    /// The answers that have not been sent to the batch actor yet, and the running totals.
    pending: AnswerGroup,
    unanswered: usize,
    in_flight: usize,
    clock_read_at: Instant,
    /// For each request, how often it was sent and how often it made its actor panic.
    history: Vec<(u32, u32)>,
    /// The empty lists that the dispatcher has yet to confirm, by the index of their requests.
    held: HashMap<usize, RouterAnswer>,
    /// If its requests go one at a time, those that the dispatcher has yet to be given.
    withheld: VecDeque<QueuedRequest<AttemptId>>,
}

impl RoutedBatch {
    /// Brings the batch's busy time up to date. It grows only while a request is in flight.
    fn update_busy_time(&mut self, now: Instant) {
        if self.in_flight > 0 {
            self.pending.busy += now - self.clock_read_at;
        }
        self.clock_read_at = now;
    }

    /// Notes that a request has gone out. A probe does not make the batch busy, so that waiting for
    /// the service never times the batch out.
    fn note_sent(&mut self, item: &QueuedRequest<AttemptId>, now: Instant) {
        self.update_busy_time(now);
        self.in_flight += usize::from(!item.is_probe());
        self.count_sent(item, 1);
    }

    fn note_landed(&mut self, item: &QueuedRequest<AttemptId>, now: Instant) {
        self.update_busy_time(now);
        self.in_flight -= usize::from(!item.is_probe());
    }

    /// Adds `by` to the counts of sent and repeated requests. A request that could not reach the
    /// service is taken back with -1.
    fn count_sent(&mut self, item: &QueuedRequest<AttemptId>, by: i64) {
        let mut is_repeat = true;
        if let Some((times, _)) = item.index.map(|index| &mut self.history[index]) {
            let before = std::mem::replace(times, times.saturating_add_signed(by as i32));
            is_repeat = before.min(*times) > 0;
        }
        self.pending.sent = self.pending.sent.saturating_add_signed(by);
        self.pending.repeats =
            self.pending.repeats.saturating_add_signed(if is_repeat { by } else { 0 });
    }

    fn answer(&mut self, index: usize, answer: RouterAnswer) {
        self.pending.answers.push((index, answer));
        self.unanswered -= 1;
        if self.unanswered == 0 || self.pending.answers.len() >= ANSWERS_AT_ONCE {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let answers = std::mem::take(&mut self.pending.answers);
        _ = self.actor.cast(BatchMessage::AnswerGroup(AnswerGroup { answers, ..self.pending }));
    }
}

impl Actor for Router {
    type Msg = RouterMessage;
    type State = RouterState;
    type Arguments = ();

    async fn pre_start(
        &self,
        myself: ActorRef<RouterMessage>,
        (): (),
    ) -> Result<RouterState, ActorProcessingErr> {
        let plan = &self.0.run.plan;
        let routes = Endpoint::routes(&self.0.endpoints, &plan.origins());
        let mut dispatcher =
            Dispatcher::new(routes.into_iter(), plan.limits.retries, Instant::now());
        if plan.leaves_sources_out() {
            dispatcher.policy = OutagePolicy::LeaveOut;
        }
        dispatcher.is_small_job = most_requests(plan) < SMALL_JOB_REQUESTS;
        Ok(RouterState {
            dispatcher,
            idle: vec![Vec::new(); self.0.endpoints.len()],
            in_flight: HashMap::default(),
            batches: HashMap::default(),
            unconfirmed_grant: None,
            reported_health: Health::default(),
            wake: None,
            _tick: ScopedTask::send_every(TICK, &myself, || RouterMessage::Tick),
        })
    }

    async fn handle(
        &self,
        myself: ActorRef<RouterMessage>,
        message: RouterMessage,
        state: &mut RouterState,
    ) -> Result<(), ActorProcessingErr> {
        self.0.setup.call_fault_hook("router");
        let now = Instant::now();
        match message {
            RouterMessage::Fetch(order) => self.accept(order, state, now),
            RouterMessage::Forget(attempt) => state.forget(attempt),
            RouterMessage::Recall(attempt) => {
                if let Some(batch) = state.batches.get_mut(&attempt) {
                    batch.flush();
                    _ = batch.actor.cast(BatchMessage::Recalled);
                }
                state.forget(attempt);
            }
            RouterMessage::Grant { serial, shares } => {
                state.dispatcher.grant(&shares, now);
                state.unconfirmed_grant = Some(serial);
            }
            RouterMessage::Answer { from, answer, took, stages } => {
                state.finish_request(from, answer, took, stages, now)
            }
            RouterMessage::Wake => state.wake = None,
            RouterMessage::Tick => {
                for batch in state.batches.values_mut().filter(|batch| batch.unanswered > 0) {
                    batch.update_busy_time(now);
                    batch.flush();
                }
                let health = state.dispatcher.health(now);
                if health != state.reported_health {
                    state.reported_health = health.clone();
                    (self.0.report)(FromWorker::Health { job: self.0.key, health });
                }
            }
        }
        self.dispatch(&myself, state, now).await
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<RouterMessage>,
        event: SupervisionEvent,
        state: &mut RouterState,
    ) -> Result<(), ActorProcessingErr> {
        let SupervisionEvent::ActorFailed(actor, cause) = event else { return Ok(()) };
        let Some(InFlightRequest { connection, item, .. }) =
            state.in_flight.remove(&actor.get_id())
        else {
            return Ok(());
        };
        let cause = self.0.secrets.redact(&cause.to_string());
        tracing::warn!(job = %JobId::of(&self.0.run), %cause, "a request actor panicked; its request is sent again");
        state.dispatcher.abandon(connection, &item);
        if let Some(batch) = state.batches.get_mut(&item.batch) {
            batch.note_landed(&item, Instant::now());
            batch.pending.restarts += 1;
            if let Some(index) = item.index {
                batch.history[index].1 += 1;
                if batch.history[index].1 < MAX_PANICS {
                    state.dispatcher.push(item);
                } else {
                    batch.answer(
                        index,
                        Err(Failure {
                            kind: FailureKind::Panic,
                            detail: cause,
                            is_transient: false,
                        }),
                    );
                }
            }
        }
        self.dispatch(&myself, state, Instant::now()).await
    }
}

impl Router {
    fn accept(&self, order: FetchOrder, state: &mut RouterState, now: Instant) {
        let FetchOrder {
            attempt,
            batch: actor,
            requests,
            waits_for_first_answer,
            is_one_at_a_time,
            working,
        } = order;
        let plan = &self.0.run.plan;
        for search in working {
            let request = search.request(plan, &self.0.secrets);
            state.dispatcher.remember_working(&request, search.has_hits);
        }
        let mut batch = RoutedBatch {
            actor,
            pending: AnswerGroup::default(),
            unanswered: requests.len(),
            in_flight: 0,
            clock_read_at: now,
            history: vec![(0, 0); requests.len()],
            held: HashMap::default(),
            withheld: VecDeque::new(),
        };
        let is_patient = waits_for_first_answer && state.dispatcher.policy == OutagePolicy::Wait;
        for (index, (request, replica)) in requests.into_iter().enumerate() {
            let mut item = QueuedRequest::new(attempt, index, Arc::new(request));
            item.waits_for_first_answer = is_patient;
            item.replica = replica;
            if is_one_at_a_time {
                batch.withheld.push_back(item)
            } else {
                state.dispatcher.push(item)
            }
        }
        state.batches.insert(attempt, batch);
    }

    /// Confirms a grant, passes load signals on, sends every request that may go now, passes on
    /// the settled answers, and sets the next wake-up.
    async fn dispatch(
        &self,
        myself: &ActorRef<RouterMessage>,
        state: &mut RouterState,
        now: Instant,
    ) -> Result<(), ActorProcessingErr> {
        if let Some(serial) =
            state.unconfirmed_grant.take_if(|_| state.dispatcher.is_within_grant())
        {
            (self.0.report)(FromWorker::Holds { job: self.0.key, serial });
        }
        while let Some((origin, signal)) = state.dispatcher.take_signal() {
            (self.0.report)(FromWorker::LoadSignal { job: self.0.key, origin, signal });
        }
        state.release_withheld();
        while let Some((connection, item)) = state.dispatcher.next(now) {
            let actor = match state.idle[connection].pop() {
                Some(actor) => actor,
                None => {
                    let actor =
                        RequestActor { job: self.0.clone(), connection, router: myself.clone() };
                    Actor::spawn_linked(None, actor, (), myself.get_cell()).await?.0
                }
            };
            if let Some(batch) = state.batches.get_mut(&item.batch) {
                batch.note_sent(&item, now);
            }
            actor
                .cast(RequestMessage(item.request.clone()))
                .map_err(|_| "an idle request actor has gone")?;
            state.in_flight.insert(actor.get_id(), InFlightRequest { actor, connection, item });
        }
        state.pass_on_settled();
        if let Some(at) = state
            .dispatcher
            .wake_at()
            .filter(|at| state.wake.as_ref().is_none_or(|(set, _)| at < set))
        {
            state.wake = Some((
                at,
                ScopedTask::send_after(
                    at.saturating_duration_since(Instant::now()),
                    myself,
                    RouterMessage::Wake,
                ),
            ));
        }
        Ok(())
    }
}

impl RouterState {
    fn finish_request(
        &mut self,
        from: ActorId,
        answer: Result<Ranking, FetchError>,
        took: Duration,
        stages: Stages,
        now: Instant,
    ) {
        let Some(InFlightRequest { actor, connection, item }) = self.in_flight.remove(&from) else {
            return;
        };
        self.idle[connection].push(actor);
        let Some(batch) = self.batches.get_mut(&item.batch) else {
            return self.dispatcher.abandon(connection, &item);
        };
        batch.note_landed(&item, now);
        batch.pending.stages += stages;
        let ranking = match answer {
            Ok(ranking) => ranking,
            Err(error) => {
                if matches!(error.retry, Retry::Unreachable) {
                    batch.count_sent(&item, -1);
                }
                return self.dispatcher.fail(connection, item, &error, now);
            }
        };
        self.dispatcher.time(connection, &item, took, now);
        let has_hits = !ranking.is_empty();
        let answer = Ok((ranking, took, connection));
        if self.dispatcher.doubts(&item, has_hits) {
            if let Some(index) = item.index {
                batch.held.insert(index, answer);
            }
            return self.dispatcher.hold_empty(connection, item, now);
        }
        self.dispatcher.succeed(connection, &item, has_hits);
        if let Some(index) = item.index {
            batch.answer(index, answer);
        }
    }

    /// Gives the dispatcher the next request of each batch that goes one at a time and is idle. It
    /// does not wait for an answer to be settled, since that may take the next request's.
    fn release_withheld(&mut self) {
        for (attempt, batch) in &mut self.batches {
            if !batch.withheld.is_empty()
                && batch.in_flight == 0
                && !self.dispatcher.has_queued(*attempt)
                && let Some(item) = batch.withheld.pop_front()
            {
                self.dispatcher.push(item);
            }
        }
    }

    /// Gives each batch its final failures, and its empty lists that are no longer in doubt.
    fn pass_on_settled(&mut self) {
        while let Some((item, failure)) = self.dispatcher.take_settled() {
            let (Some(batch), Some(index)) = (self.batches.get_mut(&item.batch), item.index) else {
                continue;
            };
            let held = batch.held.remove(&index);
            if let Some(answer) = failure.map(Err).or(held) {
                batch.answer(index, answer);
            }
        }
    }

    fn forget(&mut self, attempt: AttemptId) {
        self.batches.remove(&attempt);
        self.dispatcher.forget(attempt);
        for (_, sent) in self.in_flight.extract_if(|_, sent| sent.item.batch == attempt) {
            sent.actor.kill();
            self.dispatcher.abandon(sent.connection, &sent.item);
        }
    }
}
