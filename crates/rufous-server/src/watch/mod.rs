//! Looks after jobs while nobody is there: starts them on their schedules, holds their runs against
//! their gates, and prepares the pages of large runs.

mod gates;
mod schedule;

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;

use std::time::{Duration, Instant};

use rufous_actors::messages::ListJobs;
use rufous_analysis::{keeps_overviews, whole_overview};
use rufous_run::JobId;

pub(crate) use self::gates::{check_gates, open_failure};
pub(crate) use self::schedule::{DAY, HOUR, WEEK, next_time};
use crate::error::ApiError;
use crate::server::{Server, spawn_store_read};

const TICK: Duration = Duration::from_secs(1);
/// A run that another process has written meets the gates within this time.
const GATE_ROUND: Duration = Duration::from_secs(300);

pub(crate) async fn keep_watch(server: Arc<Server>) -> Infallible {
    let (mut ended, mut gates_checked_at) = (HashSet::new(), Instant::now());
    loop {
        schedule::start_due_jobs(&server).await;
        let jobs = server.node.ask(ListJobs).await.unwrap_or_default();
        let finished = jobs.into_iter().filter(|job| job.status.is_finished());
        // A retry ends a run once more, with other counts.
        let now_ended: HashSet<_> =
            finished.map(|job| (job.id, job.started_at, job.requests)).collect();
        for (id, ..) in now_ended.difference(&ended) {
            server.watches.call_for_gates();
            tokio::spawn(prepare_overviews(server.clone(), id.clone()));
        }
        ended = now_ended;
        if server.watches.take_call_for_gates() || gates_checked_at.elapsed() > GATE_ROUND {
            gates::check_latest_runs(&server).await;
            gates_checked_at = Instant::now();
        }
        tokio::time::sleep(TICK).await;
    }
}

/// Stores a large run's overviews by its other metrics. Its end has stored that by the first.
async fn prepare_overviews(server: Arc<Server>, id: JobId) -> Result<(), ApiError> {
    let run = server.open_run(&id).await?;
    for metric in (1..run.plan.metrics.len()).filter(|_| keeps_overviews(&run)) {
        let (run, admission) = (run.clone(), server.intake.wait_for_admission().await?);
        spawn_store_read(admission, async move || Ok(whole_overview(&run, metric).await?)).await?;
    }
    Ok(())
}
