//! Drives a dispatcher from a task, for callers that await single requests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use rufous_model::{Failure, FailureKind, Limits, Request};
use tokio::sync::{mpsc, oneshot};

use crate::{
    Dispatcher, FetchError, OutagePolicy, PermitGrant, PermitHolder, PermitSource, Permits,
    QueuedRequest, Share,
};

/// The most requests in flight, unless the job sets a limit. Only a running job adapts its
/// concurrency to the service.
const DEFAULT_CONCURRENCY: u32 = 8;

/// Makes one attempt at a request, on the connection with this index.
pub(crate) type Attempt<T> =
    Box<dyn Fn(usize, Arc<Request>) -> BoxFuture<'static, Result<T, FetchError>> + Send>;

pub(crate) struct QueueSetup<T> {
    /// Each connection's address, target, and index in `origins`.
    pub routes: Vec<(String, usize, usize)>,
    pub origins: Vec<String>,
    pub limits: Limits,
    /// A `Retry-After` that is longer than this fails the requests.
    pub longest_pause: Duration,
    pub permits: Option<Arc<dyn PermitSource>>,
    pub attempt: Attempt<T>,
    /// Requests that have had hits. An empty answer stands only while these still have some.
    pub requests_with_hits: Vec<Arc<Request>>,
    pub has_hits: fn(&T) -> bool,
}

/// A successful attempt.
pub(crate) struct Response<T> {
    pub value: T,
    pub took: Duration,
    pub connection: usize,
}

/// A caller that is waiting for a request's result.
struct Caller<T> {
    reply: oneshot::Sender<Result<Response<T>, Failure>>,
    /// Why the latest attempt failed. It is returned if the time limit ends before the next attempt
    /// does.
    latest_failure: Arc<Mutex<Option<Failure>>>,
    /// An empty answer that the dispatcher has yet to confirm.
    held: Option<Response<T>>,
}

/// Sends requests within their origins' permits. Dropping it abandons those in flight.
pub(crate) struct RequestQueue<T>(mpsc::UnboundedSender<(Request, Caller<T>)>);

impl<T: Send + 'static> RequestQueue<T> {
    pub fn start(setup: QueueSetup<T>) -> Self {
        let (queue, requests) = mpsc::unbounded_channel();
        tokio::spawn(drive(setup, requests));
        Self(queue)
    }

    /// Sends a request, with retries. `time_limit` bounds them and the wait for a permit together.
    pub async fn send(
        &self,
        request: Request,
        time_limit: Option<Duration>,
    ) -> Result<Response<T>, Failure> {
        let (reply, answer) = oneshot::channel();
        let latest_failure = Arc::new(Mutex::new(None));
        let caller = Caller { reply, latest_failure: latest_failure.clone(), held: None };
        _ = self.0.send((request, caller));
        let time_limit = time_limit.unwrap_or(Duration::MAX);
        match tokio::time::timeout(time_limit, answer).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(Failure::permanent(FailureKind::Panic, "the sender has stopped")),
            Err(_) => {
                let detail = format!("no complete answer within {time_limit:?}");
                let latest = latest_failure.lock().expect("no holder panics").take();
                Err(latest.unwrap_or_else(|| Failure::transient(FailureKind::Timeout, detail)))
            }
        }
    }
}

struct FinishedAttempt<T> {
    connection: usize,
    item: QueuedRequest<()>,
    took: Duration,
    result: Result<T, FetchError>,
}

struct Driver<T> {
    dispatcher: Dispatcher<()>,
    attempt: Attempt<T>,
    has_hits: fn(&T) -> bool,
    in_flight: FuturesUnordered<BoxFuture<'static, FinishedAttempt<T>>>,
    /// The waiting callers, by the index of their requests.
    callers: HashMap<usize, Caller<T>>,
    next_index: usize,
    /// The most that this queue sends to an origin, whatever it is granted.
    own_limit: Permits,
    origin_count: usize,
    longest_pause: Duration,
    has_had_grant: bool,
    unconfirmed_grant: Option<u64>,
    /// Declared after `in_flight`, so that the permits go back after the requests are dropped.
    holder: Option<Box<dyn PermitHolder>>,
}

async fn drive<T: Send + 'static>(
    setup: QueueSetup<T>,
    mut requests: mpsc::UnboundedReceiver<(Request, Caller<T>)>,
) {
    // No permit is asked for until there is something to send.
    let Some((request, caller)) = requests.recv().await else { return };
    let (grant_sender, mut grants) = mpsc::unbounded_channel();
    let mut driver = Driver::new(setup, grant_sender);
    driver.accept(request, caller);
    let mut has_permit_source = true;
    loop {
        driver.dispatch(Instant::now());
        let wake_at = driver.dispatcher.wake_at();
        let wake = tokio::time::sleep_until(wake_at.unwrap_or_else(Instant::now).into());
        tokio::select! {
            next = requests.recv() => match next {
                Some((request, caller)) => driver.accept(request, caller),
                None => return,
            },
            grant = grants.recv(), if has_permit_source => match grant {
                Some(grant) => driver.apply_grant(grant),
                None => {
                    has_permit_source = false;
                    driver.apply_own_limit();
                }
            },
            Some(finished) = driver.in_flight.next() => driver.finish(finished),
            () = wake, if wake_at.is_some() => {}
        }
    }
}

impl<T: Send + 'static> Driver<T> {
    fn new(setup: QueueSetup<T>, grants: mpsc::UnboundedSender<PermitGrant>) -> Self {
        let QueueSetup {
            routes,
            origins,
            limits,
            longest_pause,
            permits,
            attempt,
            requests_with_hits,
            has_hits,
        } = setup;
        let mut dispatcher = Dispatcher::new(routes.into_iter(), limits.retries, Instant::now());
        dispatcher.policy = OutagePolicy::Fail;
        for request in &requests_with_hits {
            dispatcher.remember_working(request, true);
        }
        let origin_limit = Permits::allowed_by(&limits);
        let at_once = limits.concurrency.unwrap_or(DEFAULT_CONCURRENCY);
        Self {
            dispatcher,
            attempt,
            has_hits,
            in_flight: FuturesUnordered::new(),
            callers: HashMap::new(),
            next_index: 0,
            own_limit: Permits { in_flight: at_once.into(), ..origin_limit },
            origin_count: origins.len(),
            longest_pause,
            has_had_grant: false,
            unconfirmed_grant: None,
            holder: permits.map(|source| source.join(origins, origin_limit, grants)),
        }
    }

    fn accept(&mut self, request: Request, caller: Caller<T>) {
        self.callers.insert(self.next_index, caller);
        self.dispatcher.push(QueuedRequest::new((), self.next_index, Arc::new(request)));
        self.next_index += 1;
    }

    fn apply_grant(&mut self, mut grant: PermitGrant) {
        let now = Instant::now();
        for share in &mut grant.shares {
            share.permits.in_flight = share.permits.in_flight.min(self.own_limit.in_flight);
            share.survey = None;
        }
        self.dispatcher.grant(&grant.shares, now);
        self.unconfirmed_grant = Some(grant.serial);
        // Many short-lived senders would exceed the rate limit if each sent its first request at
        // once.
        if !std::mem::replace(&mut self.has_had_grant, true) {
            for (origin, idle_for) in grant.idle_for.into_iter().enumerate() {
                if let Some(last_used) = idle_for.and_then(|idle_for| now.checked_sub(idle_for)) {
                    self.dispatcher.follow_request_at(origin, last_used);
                }
            }
        }
    }

    fn apply_own_limit(&mut self) {
        let share = Share { permits: self.own_limit, ..Share::default() };
        self.dispatcher.grant(&vec![share; self.origin_count], Instant::now());
    }

    /// Tells the permit source what it needs to know, starts every request that may start, and
    /// answers the callers whose requests are settled.
    fn dispatch(&mut self, now: Instant) {
        while let Some((origin, signal)) = self.dispatcher.take_signal() {
            self.holder.iter().for_each(|holder| holder.report(origin, signal));
        }
        if let Some(serial) = self.unconfirmed_grant.take_if(|_| self.dispatcher.is_within_grant())
        {
            self.holder.iter().for_each(|holder| holder.confirm(serial));
        }
        self.fail_long_paused(now);
        while let Some((connection, item)) = self.dispatcher.next(now) {
            let is_awaited = self.caller_of(&item).is_some_and(|caller| !caller.reply.is_closed());
            if !is_awaited && !item.is_probe() {
                self.dispatcher.abandon(connection, &item);
                self.take_caller(&item);
                continue;
            }
            let attempt = (self.attempt)(connection, item.request.clone());
            let timed_attempt = async move {
                let began = Instant::now();
                let result = attempt.await;
                FinishedAttempt { connection, item, took: began.elapsed(), result }
            };
            self.in_flight.push(timed_attempt.boxed());
        }
        while let Some((item, failure)) = self.dispatcher.take_settled() {
            let Some(caller) = self.take_caller(&item) else { continue };
            if let Some(result) = failure.map(Err).or(caller.held.map(Ok)) {
                _ = caller.reply.send(result);
            }
        }
    }

    fn fail_long_paused(&mut self, now: Instant) {
        let pauses = self.dispatcher.paused_until().map(|end| end.saturating_duration_since(now));
        let long_pauses: Vec<_> =
            pauses.enumerate().filter(|(_, pause)| *pause > self.longest_pause).collect();
        for (target, left) in long_pauses {
            self.fail_paused(target, left);
        }
    }

    fn fail_paused(&mut self, target: usize, left: Duration) {
        for item in self.dispatcher.remove_requests_to(target) {
            let Some(caller) = self.take_caller(&item) else { continue };
            let seconds = left.as_secs_f64().ceil();
            let pause = format!(
                "the service asked with Retry-After for a pause, of which {seconds} s are left"
            );
            let failure = match caller.latest_failure.lock().expect("no holder panics").take() {
                Some(own) => Failure { detail: format!("{}; {pause}", own.detail), ..own },
                None => Failure::transient(FailureKind::Http(429), pause),
            };
            _ = caller.reply.send(Err(failure));
        }
    }

    fn finish(&mut self, finished: FinishedAttempt<T>) {
        let FinishedAttempt { connection, item, took, result } = finished;
        let value = match result {
            Ok(value) => value,
            Err(error) => {
                let failure = self.dispatcher.failure_of(connection, &error);
                if let Some(caller) = self.caller_of(&item) {
                    *caller.latest_failure.lock().expect("no holder panics") = Some(failure);
                }
                return self.dispatcher.fail(connection, item, &error, Instant::now());
            }
        };
        let has_hits = (self.has_hits)(&value);
        let response = Response { value, took, connection };
        if self.dispatcher.doubts(&item, has_hits) {
            if let Some(caller) = self.caller_of(&item) {
                caller.held = Some(response);
            }
            return self.dispatcher.hold_empty(connection, item, Instant::now());
        }
        self.dispatcher.succeed(connection, &item, has_hits);
        if let Some(caller) = self.take_caller(&item) {
            _ = caller.reply.send(Ok(response));
        }
    }

    fn caller_of(&mut self, item: &QueuedRequest<()>) -> Option<&mut Caller<T>> {
        self.callers.get_mut(&item.index?)
    }

    fn take_caller(&mut self, item: &QueuedRequest<()>) -> Option<Caller<T>> {
        self.callers.remove(&item.index?)
    }
}
