//! Starting, restarting and releasing jobs.

use std::collections::BTreeSet;
use std::collections::HashMap;
use std::sync::Arc;

use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef};
use rufous_client::Permits;
use rufous_metrics::Judgements;
use rufous_model::{Batches, Diagnostic, Plan, most_requests};
use rufous_run::{JobId, JobReport};
use rufous_store::Status;
use tokio::sync::watch;

use super::permit_source::outbound_of;
use super::{Coordinator, CoordinatorMessage, CoordinatorState, RunningJob, job_log};
use crate::job_manager::{JobManager, Launch};
use crate::protocol::{JobKey, ToWorker, new_job_key};
use crate::report::plugin_names;
use crate::scheduler::{Event, JobNeeds};

const MAX_MANAGER_RESTARTS: u32 = 3;
/// How many jobs' reports are kept in memory. Older jobs are only in the store.
const REMEMBERED_JOBS: usize = 200;
/// How many of the latest ended jobs keep the rows that they return. Rows take memory, so older
/// jobs drop theirs.
const JOBS_WITH_ROWS: usize = 8;
/// The factor by which a job with several origins keeps more elements open. A slow replica holds
/// batches open after a fast one has done its share of them, so the fast one needs more batches.
const SLOW_REPLICA_SLACK: u64 = 8;

/// Works out what the scheduler must know about a job.
fn job_needs(plan: &Plan) -> JobNeeds {
    let (origins, in_flight) = (plan.origins(), u64::from(plan.limits.in_flight()));
    // Of a batch's elements, only a few may need a request of their own.
    let per_element = most_requests(plan) as f64 / plan.elements() as f64;
    let batch_size =
        (Batches::of(plan).usual_size() as f64 * per_element.min(1.0)).ceil().max(1.0) as u64;
    let slack = if origins.len() > 1 { SLOW_REPLICA_SLACK } else { 1 };
    let open_elements = in_flight * origins.len() as u64 * slack;
    JobNeeds {
        limit: Permits::allowed_by(&plan.limits),
        is_adaptive: !plan.limits.is_fixed,
        plugins: plugin_names(plan.custom_metrics(), plan.clients()),
        // Enough batches to use every permit, and one more to keep them in use while a part is
        // written.
        batches_per_worker: open_elements.div_ceil(batch_size) as usize + 1,
        batches_at_once: plan.limits.batches_at_once.map_or(usize::MAX, |most| most as usize),
        origins,
    }
}

impl Coordinator {
    pub(super) async fn launch(
        &self,
        myself: &ActorRef<CoordinatorMessage>,
        launch: Launch,
        judgements: Option<Arc<Judgements>>,
        restarts: u32,
        state: &mut CoordinatorState,
    ) -> Result<(), ActorProcessingErr> {
        let key = new_job_key();
        let manager = JobManager {
            key,
            launch: launch.clone(),
            coordinator: myself.clone(),
            catalogue: self.catalogue.clone(),
            outbound: outbound_of(myself, self.setup.clients.clone()),
            custom_metrics: self.setup.custom_metrics.clone(),
            fault_hook: self.setup.fault_hook.clone(),
        };
        let (manager, _) =
            Actor::spawn_linked(None, manager, judgements, myself.get_cell()).await?;
        state.schedule(Event::JobAdded(key, job_needs(&launch.run.plan)));
        let job = RunningJob {
            launch,
            manager,
            restarts,
            offer: None,
            opened_on: BTreeSet::new(),
            earlier_attempts: HashMap::new(),
        };
        state.running.insert(key, job);
        Ok(())
    }

    /// Releases a job whose manager has stopped. A manager that panicked is restarted from its
    /// journal, as after a crash of the process.
    pub(super) async fn manager_ended(
        &self,
        myself: &ActorRef<CoordinatorMessage>,
        manager: ActorId,
        cause: Option<String>,
        state: &mut CoordinatorState,
    ) -> Result<(), ActorProcessingErr> {
        let Some(key) = state
            .running
            .iter()
            .find(|(_, job)| job.manager.get_id() == manager)
            .map(|(key, _)| *key)
        else {
            return Ok(());
        };
        state.release(key);
        let Some(job) = state.running.remove(&key) else { return Ok(()) };
        if let Some(cause) = cause.map(|cause| job.launch.secrets.redact(&cause)) {
            tracing::warn!(job = %JobId::of(&job.launch.run), cause, "a job manager panicked");
            if job.restarts < MAX_MANAGER_RESTARTS {
                self.meter.count_restart();
                return self.launch(myself, job.launch, None, job.restarts + 1, state).await;
            }
            let reason = Diagnostic::new(format!("the job's manager keeps panicking: {cause}"));
            job.launch.report.send_modify(|report| report.explain(Status::Failed, &reason));
        }
        let report = job.launch.report.borrow();
        self.meter.count_job(report.status);
        job_log::job_ended(&report);
        Ok(())
    }
}

impl CoordinatorState {
    /// Keeps a job's report for later queries, and trims the older reports.
    pub(super) fn remember_report(&mut self, report: watch::Receiver<JobReport>) {
        let id = report.borrow().id.clone();
        self.reports.retain(|other| other.borrow().id != id);
        self.reports.push(report);
        let with_rows =
            self.reports.iter_mut().rev().filter(|report| report.borrow().rows.is_some());
        for report in with_rows.skip(JOBS_WITH_ROWS) {
            let without_rows = report.borrow().without_rows();
            *report = watch::channel(without_rows).1;
        }
        if self.reports.len() > REMEMBERED_JOBS
            && let Some(oldest) = self.reports.iter().position(|report| report.borrow().has_ended())
        {
            self.reports.remove(oldest);
        }
    }

    /// Removes a job from the scheduler, and closes it on every worker that opened it.
    pub(super) fn release(&mut self, key: JobKey) {
        self.schedule(Event::JobRemoved(key));
        let Some(job) = self.running.get_mut(&key) else { return };
        let opened_on = std::mem::take(&mut job.opened_on);
        for worker in opened_on {
            self.send(worker, ToWorker::Close(key));
        }
    }
}
