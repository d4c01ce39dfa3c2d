//! Decides which request goes to which replica next, and what follows from its answer. No I/O and no clock.
//!
//! Every request that Rufous sends passes through a [`Dispatcher`]: a job's through its router's,
//! and all others through a [`Sender`](crate::Sender)'s.
//!
//! A failure or an empty list may be the request's fault or the service's. So it is held until a
//! request that was sent after it gets hits from the same replica. Usually that is the next one in
//! the queue. Otherwise a probe repeats a request that has worked. If the probe fails, the held
//! answers are discarded and asked for again.

mod answers;
mod load;
mod origin;
#[cfg(test)]
mod outage_tests;
mod replica;
mod request;
mod status;
#[cfg(test)]
mod tests;
mod working;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use rufous_model::{Failure, Request};

use self::origin::Origin;
use self::replica::Replica;
pub use self::request::QueuedRequest;
pub use self::working::WORKING_REQUESTS_KEPT;
use self::working::WorkingRequests;
use crate::{LoadSignal, OutagePolicy, Share};

/// Applies permits, retries, `Retry-After` and the choice of replica to a queue of requests.
pub struct Dispatcher<B> {
    pub policy: OutagePolicy,
    /// Whether the last few answers in doubt stand without a probe, which would be a notable share
    /// of all requests.
    pub is_small_job: bool,
    targets: Vec<Target<B>>,
    replicas: Vec<Replica<B>>,
    origins: Vec<Origin>,
    delayed: BTreeMap<(Instant, u64), QueuedRequest<B>>,
    settled: VecDeque<(QueuedRequest<B>, Option<Failure>)>,
    signals: VecDeque<(usize, LoadSignal)>,
    retries: u32,
    /// Grows with every request that is sent, and so orders requests and answers.
    turn: u64,
    /// The time of the latest call of `next`.
    now: Instant,
}

struct Target<B> {
    queue: VecDeque<QueuedRequest<B>>,
    replicas: Vec<usize>,
    working: WorkingRequests,
    /// Whether it stayed unreachable through all retries. Further requests are then tried only
    /// once.
    is_given_up: bool,
}

impl<B> Default for Target<B> {
    fn default() -> Self {
        Self {
            queue: VecDeque::new(),
            replicas: Vec::new(),
            working: WorkingRequests::default(),
            is_given_up: false,
        }
    }
}

impl<B: Copy + PartialEq> Dispatcher<B> {
    /// Makes a dispatcher with no permits yet. `replicas` gives each one's address, target and origin.
    pub fn new(
        replicas: impl Iterator<Item = (String, usize, usize)>,
        retries: u32,
        now: Instant,
    ) -> Self {
        let mut this = Self {
            policy: OutagePolicy::Wait,
            is_small_job: false,
            targets: Vec::new(),
            replicas: Vec::new(),
            origins: Vec::new(),
            delayed: BTreeMap::new(),
            settled: VecDeque::new(),
            signals: VecDeque::new(),
            retries,
            turn: 0,
            now,
        };
        for (index, (address, target, origin)) in replicas.enumerate() {
            this.targets.resize_with(this.targets.len().max(target + 1), Target::default);
            this.targets[target].replicas.push(index);
            this.origins.resize_with(this.origins.len().max(origin + 1), || Origin::new(now));
            this.replicas.push(Replica::new(address, origin));
        }
        this
    }

    /// Applies a new share of each origin.
    pub fn grant(&mut self, shares: &[Share], now: Instant) {
        for (origin, share) in self.origins.iter_mut().zip(shares) {
            origin.permits = share.permits;
            origin.paused_until = origin.paused_until.max(now + share.pause);
            origin.gauge.follow(share.survey, now);
        }
    }

    pub fn is_within_grant(&self) -> bool {
        self.origins.iter().all(|origin| origin.in_flight <= origin.permits.in_flight)
    }

    /// Records that a request went to an origin at `at`, so that the next one keeps to the rate
    /// limit.
    pub fn follow_request_at(&mut self, origin: usize, at: Instant) {
        self.origins[origin].last_due = Some(at);
    }

    /// Returns, for each target, when the first of its replicas' `Retry-After` pauses ends.
    pub fn paused_until(&self) -> impl Iterator<Item = Instant> {
        self.targets.iter().map(|target| {
            let origins = target.replicas.iter().map(|index| self.replicas[*index].origin);
            origins.map(|origin| self.origins[origin].paused_until).min().expect("it has a replica")
        })
    }

    pub fn push(&mut self, item: QueuedRequest<B>) {
        self.targets[item.request.target].queue.push_back(item);
    }

    /// Returns whether a request of the batch is due, and waits only for a permit or a replica.
    pub fn has_queued(&self, batch: B) -> bool {
        self.targets.iter().flat_map(|target| &target.queue).any(|item| item.batch == batch)
    }

    /// Keeps a request that worked earlier, to use as a probe of its target.
    pub fn remember_working(&mut self, request: &Arc<Request>, has_hits: bool) {
        self.targets[request.target].working.add_earlier(request, has_hits);
    }

    /// Drops a batch's requests, except those in flight.
    pub fn forget(&mut self, batch: B) {
        for target in &mut self.targets {
            target.queue.retain(|item| item.batch != batch);
        }
        for replica in &mut self.replicas {
            replica.held.retain(|held| held.item.batch != batch);
        }
        self.delayed.retain(|_, item| item.batch != batch);
    }

    /// Removes and returns a target's requests, except those in flight.
    pub fn remove_requests_to(&mut self, target: usize) -> Vec<QueuedRequest<B>> {
        let delayed = self.delayed.extract_if(.., |_, item| item.request.target == target);
        let mut removed: Vec<_> = delayed.map(|(_, item)| item).collect();
        let target = &mut self.targets[target];
        removed.extend(target.queue.drain(..));
        for index in &target.replicas {
            removed.extend(self.replicas[*index].held.drain(..).map(|held| held.item));
        }
        removed
    }

    /// Returns the next request to send, and its replica. `succeed`, `hold_empty`, `fail` or `abandon`
    /// must follow. Like those, it may settle requests.
    pub fn next(&mut self, now: Instant) -> Option<(usize, QueuedRequest<B>)> {
        self.now = now;
        while let Some(due) = self.delayed.first_entry().filter(|entry| entry.key().0 <= now) {
            let item = due.remove();
            self.targets[item.request.target].queue.push_front(item);
        }
        for target in 0..self.targets.len() {
            self.review_held(target);
        }
        let mut targets = 0..self.targets.len();
        let (target, index) = targets.find_map(|at| Some((at, self.choose_replica(at)?)))?;

        let mut item = if self.probe_due(target, index).is_some_and(|due| due <= now) {
            self.begin_probe(target, index)?
        } else {
            self.targets[target].queue.pop_front()?
        };
        self.turn += 1;
        let replica = &mut self.replicas[index];
        replica.last_turn = self.turn;
        replica.in_flight += 1;
        let origin = &mut self.origins[replica.origin];
        origin.take_permit(now);
        item.survey = origin.gauge.survey_number();
        (item.turn, item.sent_at) = (self.turn, Some(now));
        Some((index, item))
    }

    /// Returns the earliest time at which `next` may have something to do.
    pub fn wake_at(&self) -> Option<Instant> {
        let mut earliest = self.delayed.keys().next().map(|(at, _)| *at);
        for (at, target) in self.targets.iter().enumerate() {
            for index in target.replicas.iter().copied() {
                let times = [earliest, self.ready_at(at, index), self.release_due(at, index)];
                earliest = times.into_iter().flatten().min();
            }
        }
        earliest
    }

    /// Returns whether a target's requests wait out an outage while probes look for its end.
    fn waits_for(&self, target: usize) -> bool {
        self.policy == OutagePolicy::Wait && !self.targets[target].working.is_empty()
    }

    /// Deals with the held answers that are not to wait for their replica any longer.
    fn review_held(&mut self, target: usize) {
        for position in 0..self.targets[target].replicas.len() {
            let index = self.targets[target].replicas[position];
            let held = self.replicas[index].held.len();
            if held == 0 {
                continue;
            }
            if self.is_paused_alone(target, index, self.now) {
                self.requeue_held(index);
            } else if self.release_due(target, index).is_some_and(|due| due <= self.now) {
                self.release(index, held);
            }
        }
    }

    /// Returns the best of a target's replicas that can take a request now.
    fn choose_replica(&self, target: usize) -> Option<usize> {
        let Target { queue, replicas, .. } = &self.targets[target];
        let failed_on = queue.front().and_then(|item| item.failed_on);
        let is_ready =
            |index: &usize| self.ready_at(target, *index).is_some_and(|at| at <= self.now);
        replicas.iter().copied().filter(is_ready).max_by_key(|index| {
            let replica = &self.replicas[*index];
            (
                Some(*index) != failed_on,
                self.origins[replica.origin].free_permits(),
                std::cmp::Reverse(replica.last_turn),
            )
        })
    }

    /// Returns when a replica could take a request, or `None` if it has no room or there is none.
    fn ready_at(&self, target: usize, index: usize) -> Option<Instant> {
        let replica = &self.replicas[index];
        let origin = &self.origins[replica.origin];
        if origin.free_permits() == 0 || replica.awaits_probe() {
            return None;
        }
        let may_take_next = !self.targets[target].queue.is_empty()
            && self.pinned_replica(&self.targets[target]).is_none_or(|pinned| pinned == index);
        let wanted_at = if may_take_next { self.now } else { self.probe_due(target, index)? };
        let rest_until = replica.outage.as_ref().map(|outage| outage.rest_until);
        [Some(wanted_at), Some(origin.paused_until), origin.next_by_rate(), rest_until]
            .into_iter()
            .max()?
    }

    /// Returns the replica that a target's next request is pinned to. Returns `None` if any may be
    /// used, as when the pinned one has failed, is paused or has no permits.
    fn pinned_replica(&self, target: &Target<B>) -> Option<usize> {
        let item = target.queue.front().filter(|item| item.failed_on.is_none())?;
        let index = target.replicas[item.replica? % target.replicas.len()];
        let replica = &self.replicas[index];
        let permits = self.origins[replica.origin].permits;
        let is_usable = !replica.is_suspect() && !self.is_paused(index, self.now);
        (is_usable && permits.in_flight > 0 && permits.rate > 0).then_some(index)
    }

    /// Returns from when on a replica should be probed, if it should.
    fn probe_due(&self, target: usize, index: usize) -> Option<Instant> {
        let replica = &self.replicas[index];
        let has_queue = !self.targets[target].queue.is_empty();
        if replica.is_probing || (!has_queue && replica.held.is_empty()) {
            return None;
        }
        if replica.is_probe_earned() || (replica.outage.is_some() && self.waits_for(target)) {
            return Some(self.now);
        }
        if has_queue || self.spares_probe(replica) { None } else { replica.holds_until() }
    }

    /// Returns when a replica's held answers will stand without a probe, if they will.
    fn release_due(&self, target: usize, index: usize) -> Option<Instant> {
        let replica = &self.replicas[index];
        let is_last_work = self.targets[target].queue.is_empty() && !replica.is_probing;
        replica.holds_until().filter(|_| is_last_work && self.spares_probe(replica))
    }

    fn spares_probe(&self, replica: &Replica<B>) -> bool {
        replica.has_slight_doubts(self.is_small_job)
    }

    /// Makes a probe, which counts towards a batch that waits for it.
    fn begin_probe(&mut self, target: usize, index: usize) -> Option<QueuedRequest<B>> {
        let (target, replica) = (&self.targets[target], &mut self.replicas[index]);
        let waiting = replica.held.front().map(|held| &held.item).or(target.queue.front())?;
        let probe = QueuedRequest::probe(waiting.batch, target.working.next_probe()?);
        replica.begin_probe();
        Some(probe)
    }
}
