//! Starts the jobs whose time has come.

use std::sync::Arc;

use axum::http::StatusCode;
use rufous_actors::messages::{ListJobs, Submit};
use rufous_store::Schedule;

use crate::error::ApiError;
use crate::kept_jobs::KeptJob;
use crate::server::Server;
use crate::sessions::now;

pub(crate) const HOUR: u64 = 3600;
pub(crate) const DAY: u64 = 24 * HOUR;
pub(crate) const WEEK: u64 = 7 * DAY;

/// Returns the schedule's first time after `time`.
pub(crate) fn next_time(schedule: Schedule, time: u64) -> u64 {
    let period = schedule.period.clamp(HOUR, WEEK);
    let since_last = (time % period + period - schedule.offset % period) % period;
    time.saturating_add(period - since_last)
}

/// Starts each job that is due. However many of its times have passed, it starts once.
pub(super) async fn start_due_jobs(server: &Arc<Server>) {
    for (name, watch) in server.watches.all().await {
        if watch.schedule.is_none_or(|it| next_time(it, watch.scheduled_at) > now()) {
            continue;
        }
        // This is stored first, so that a store that cannot be written starts no run every second.
        if server.watches.change(&name, |watch| watch.scheduled_at = now()).await.is_err() {
            continue;
        }
        let trouble = start(server, &name).await.err();
        let trouble = trouble
            .map(|error| format!("Its scheduled run did not start: {}", error.for_console()));
        if let Err(error) = server.watches.change(&name, |watch| watch.trouble = trouble).await {
            tracing::warn!(job = name, %error, "how a scheduled start went is not stored");
        }
    }
}

async fn start(server: &Arc<Server>, name: &str) -> Result<(), ApiError> {
    let refusal = |problem: String| ApiError::new(StatusCode::CONFLICT, problem);
    let jobs = server.node.ask(ListJobs).await?;
    if let Some(running) = jobs.iter().find(|job| job.job_name == name && !job.has_ended()) {
        return Err(refusal(format!("{} was still running", running.id))
            .fix("run it less often, or make it smaller"));
    }
    let kept = KeptJob::of_job(server, name).await?;
    let kept = kept.ok_or_else(|| refusal("the server has no job file for it".to_owned()))?;
    kept.load(server).await?.start(server, |job| Submit::new(job).note("scheduled")).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_time_lies_after_the_given_one() {
        let nightly = Schedule { period: DAY, offset: 2 * HOUR };
        let next = |time| next_time(nightly, time);
        assert_eq!([0, 2 * HOUR - 1].map(next), [2 * HOUR; 2]);
        assert_eq!([2 * HOUR, DAY, DAY + HOUR].map(next), [DAY + 2 * HOUR; 3]);
        assert_eq!(next_time(Schedule { period: 0, offset: u64::MAX }, u64::MAX), u64::MAX);
    }
}
