//! Shares each origin's capacity among the jobs and workers that call it.
//!
//! A share counts as held until its worker confirms a smaller one or is lost, and only what
//! nobody holds is given out. So the sum in use never passes the limit, however late messages are.

use std::collections::{BTreeMap, BTreeSet};

use super::Command;
use crate::protocol::{JobKey, Permits, WorkerId};

/// Among more holders than this, shares of a rate are rounded down by up to 3%.
const MOST_EXACT_HOLDERS: usize = 16;

pub(super) type Holder = (JobKey, WorkerId);

#[derive(Default)]
pub(super) struct Ledger {
    jobs: BTreeMap<JobKey, Demand>,
    grants: BTreeMap<Holder, Grant>,
    serial: u64,
    has_changed: bool,
    /// Holders that were asked to give something back, and how many have done so since.
    awaited: usize,
    returned: usize,
}

struct Demand {
    origins: Vec<String>,
    limit: Permits,
    is_removed: bool,
}

struct Grant {
    is_wanted: bool,
    serial: u64,
    granted: Vec<Permits>,
    held: Vec<Permits>,
}

impl Ledger {
    pub fn add_job(&mut self, job: JobKey, origins: Vec<String>, limit: Permits) {
        self.jobs.insert(job, Demand { origins, limit, is_removed: false });
        // Its limit may be the strictest.
        self.has_changed = true;
    }

    /// Its permits come back as its workers confirm.
    pub fn remove_job(&mut self, job: JobKey) {
        self.jobs.entry(job).and_modify(|demand| demand.is_removed = true);
        self.has_changed = true;
    }

    pub fn set_wanted(&mut self, holder: Holder, is_wanted: bool) {
        let none = vec![Permits::default(); self.jobs[&holder.0].origins.len()];
        self.grants
            .entry(holder)
            .or_insert(Grant { is_wanted, serial: 0, granted: none.clone(), held: none })
            .is_wanted = is_wanted;
        self.has_changed = true;
    }

    pub fn confirm(&mut self, holder: Holder, serial: u64) {
        if let Some(grant) = self
            .grants
            .get_mut(&holder)
            .filter(|grant| grant.serial == serial && grant.held != grant.granted)
        {
            grant.held.clone_from(&grant.granted);
            self.returned += 1;
            // Dealing visits every holder, so it is not done for each of a crowd's answers.
            self.has_changed |= self.returned * 2 >= self.awaited;
        }
    }

    /// Deals out what has come back, without waiting for slower holders.
    pub fn collect_returns(&mut self) {
        self.has_changed |= self.returned > 0;
    }

    pub fn lose_worker(&mut self, worker: WorkerId) {
        self.grants.retain(|holder, _| holder.1 != worker);
        self.has_changed = true;
    }

    #[cfg(test)]
    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty() && self.grants.is_empty()
    }

    pub fn shares_origin(&self, a: JobKey, b: JobKey) -> bool {
        self.jobs[&a].origins.iter().any(|origin| self.jobs[&b].origins.contains(origin))
    }

    /// The strictest limit among the jobs that call an origin.
    fn limit(&self, origin: &String) -> Permits {
        let callers = self
            .jobs
            .values()
            .filter(|demand| !demand.is_removed && demand.origins.contains(origin));
        let strictest = |a: Permits, b: Permits| Permits {
            in_flight: a.in_flight.min(b.in_flight),
            rate: a.rate.min(b.rate),
        };
        callers.map(|demand| demand.limit).reduce(strictest).unwrap_or_default()
    }

    /// Whether one more holder of this job could have a permit at each of its origins.
    pub fn has_room(&self, job: JobKey, holders_of: impl Fn(JobKey) -> usize) -> bool {
        self.jobs[&job].origins.iter().all(|origin| {
            let callers = self.jobs.iter().filter(|(_, demand)| demand.origins.contains(origin));
            (callers.map(|(job, _)| holders_of(*job)).sum::<usize>() as u64)
                < self.limit(origin).in_flight
        })
    }

    pub fn is_rate_limited(&self, job: JobKey) -> bool {
        self.jobs[&job].origins.iter().any(|origin| self.limit(origin).rate != Permits::UNLIMITED)
    }

    /// Moves every grant as far towards its fair share as is safe now.
    pub fn rebalance(&mut self, commands: &mut Vec<Command>) {
        if !std::mem::take(&mut self.has_changed) {
            return;
        }
        let origins: BTreeSet<&String> =
            self.jobs.values().flat_map(|demand| &demand.origins).collect();
        let mut changed = BTreeSet::new();
        for origin in origins {
            let limit = self.limit(origin);
            let index_of =
                |job: JobKey| self.jobs[&job].origins.iter().position(|other| other == origin);
            let mut holders: Vec<_> = self
                .grants
                .iter_mut()
                .filter_map(|(holder, grant)| Some((*holder, index_of(holder.0)?, grant)))
                .collect();
            let wanting: Vec<_> = holders
                .iter()
                .filter(|(.., grant)| grant.is_wanted)
                .map(|(holder, ..)| holder.0)
                .collect();
            let mut in_flight = Pool::new(
                limit.in_flight,
                &wanting,
                holders.iter().map(|(_, at, grant)| grant.held[*at].in_flight),
            );
            let mut rate = Pool::new(
                limit.rate,
                &wanting,
                holders.iter().map(|(_, at, grant)| grant.held[*at].rate),
            );
            if wanting.len() > MOST_EXACT_HOLDERS {
                rate.round_down();
            }
            for (holder, at, grant) in &mut holders {
                let held = &mut grant.held[*at];
                let share = match grant.is_wanted {
                    true => Permits {
                        in_flight: in_flight.next(&mut held.in_flight),
                        rate: rate.next(&mut held.rate),
                    },
                    false => Permits::default(),
                };
                if std::mem::replace(&mut grant.granted[*at], share) != share {
                    changed.insert(*holder);
                }
            }
        }
        for holder in changed {
            self.serial += 1;
            let grant = self.grants.get_mut(&holder).expect("it was just changed");
            grant.serial = self.serial;
            commands.push(Command::Grant {
                worker: holder.1,
                job: holder.0,
                serial: self.serial,
                shares: grant.granted.clone(),
            });
        }
        self.grants.retain(|_, grant| {
            grant.is_wanted || grant.held.iter().any(|held| *held != Permits::default())
        });
        self.awaited = self.grants.values().filter(|grant| grant.held != grant.granted).count();
        self.returned = 0;
        self.jobs.retain(|job, demand| {
            !demand.is_removed
                || self.grants.range((*job, 0)..=(*job, WorkerId::MAX)).next().is_some()
        });
    }
}

/// One quantity of one origin, dealt out to the holders in turn.
struct Pool {
    fair: std::vec::IntoIter<u64>,
    /// None where there is no limit.
    free: Option<u64>,
}

impl Pool {
    /// `wanting` has each holder's job, sorted. Jobs get equal shares, as far as every holder still gets one.
    fn new(limit: u64, wanting: &[JobKey], held: impl Iterator<Item = u64>) -> Self {
        let jobs: Vec<_> =
            wanting.chunk_by(|a, b| a == b).map(|holders| holders.len() as u64).collect();
        let split = |total: u64, ways: u64| {
            (0..ways).map(move |way| total / ways + u64::from(way < total % ways))
        };
        let of_jobs: Vec<_> = split(limit, jobs.len() as u64).zip(jobs).collect();
        let fair: Vec<_> = if of_jobs.iter().all(|(share, holders)| share >= holders) {
            of_jobs.into_iter().flat_map(|(share, holders)| split(share, holders)).collect()
        } else {
            split(limit, wanting.len() as u64).collect()
        };
        let free = (limit != Permits::UNLIMITED)
            .then(|| limit.saturating_sub(held.fold(0, u64::saturating_add)));
        Self { fair: fair.into_iter(), free }
    }

    /// Keeps six binary digits, so that one holder more or fewer seldom changes everyone's share.
    fn round_down(&mut self) {
        for share in self.fair.as_mut_slice() {
            let dropped = share.checked_ilog2().unwrap_or(0).saturating_sub(5);
            *share = *share >> dropped << dropped;
        }
    }

    fn next(&mut self, held: &mut u64) -> u64 {
        let fair = self.fair.next().unwrap_or(0);
        let share =
            self.free.map_or(Permits::UNLIMITED, |free| fair.min(held.saturating_add(free)));
        self.free = self.free.map(|free| free - share.saturating_sub(*held));
        *held = share.max(*held);
        share
    }
}
