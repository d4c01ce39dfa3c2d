//! What you can ask of a [`Node`]. Each message has its own type of reply.

use rufous_job::{Job, Plan};
use rufous_store::{Run, Store, StoreError};
use tokio::sync::watch;

use self::sealed::Deliver;
use crate::coordinator::CoordinatorMessage;
use crate::job_manager::Launch;
use crate::report::plugin_names;
use crate::{Error, JobId, JobReport, Node, NodeReport};

/// Something that [`Node::ask`] takes. Only this module's types are.
pub trait Message: Deliver<Self::Reply> {
    /// What comes back.
    type Reply;
}

mod sealed {
    pub trait Deliver<Reply> {
        fn deliver(
            self,
            node: &crate::Node,
        ) -> impl Future<Output = Result<Reply, crate::Error>> + Send;
    }
}

/// Starts a job, and replies with its id.
pub struct Submit {
    job: Job,
    resume: bool,
    run: Option<JobId>,
    retry_failed: bool,
}

impl Submit {
    /// A new run. Earlier runs of the job stay as they are.
    pub fn new(job: Job) -> Self {
        Self { job, resume: false, run: None, retry_failed: false }
    }

    /// Goes on with the job's latest run instead, or just names it if it is running.
    /// Refused if the job or its inputs have changed.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Like [`resume`](Self::resume), for a run that need not be the latest.
    pub fn resume_run(self, id: JobId) -> Self {
        Self { resume: true, run: Some(id), ..self }
    }

    /// Resumes, and asks again for the elements that failed.
    pub fn retry_failed(self) -> Self {
        Self { resume: true, retry_failed: true, ..self }
    }

    async fn run_to_resume(&self, node: &Node) -> Result<Run, Error> {
        let (store, name) = (&node.0.store, &self.job.plan.name);
        let none = || {
            Error::Refused(format!(
                "{} has no run to resume\n  fix: run the job without --resume",
                store.describe(name)
            ))
        };
        let run = match &self.run {
            Some(id) => stored_run(store, id).await?,
            None => Run::latest(store, name).await?.ok_or_else(none)?,
        };
        if let Some(change) = change(&run.plan, &self.job.plan) {
            return Err(Error::Refused(format!(
                "cannot resume {}: {change} has changed\n  fix: undo the change, or start a new run",
                run.location()
            )));
        }
        run.store_inputs(&self.job).await?;
        Ok(run.without_history())
    }
}

async fn stored_run(store: &Store, id: &JobId) -> Result<Run, Error> {
    let (name, run) = id.parts().ok_or_else(|| Error::UnknownJob(id.clone()))?;
    Run::open_plan(store, name, run).await.map_err(|error| unknown_if_absent(error, id))
}

fn unknown_if_absent(error: StoreError, id: &JobId) -> Error {
    match error {
        StoreError::NotFound { .. } => Error::UnknownJob(id.clone()),
        other => other.into(),
    }
}

fn change(old: &Plan, new: &Plan) -> Option<String> {
    let file = old
        .inputs
        .iter()
        .find(|(name, hash)| new.inputs.get(*name).is_some_and(|other| other != *hash));
    let parts = [
        (!old.targets().eq(new.targets()), "the job's address"),
        (old.grid != new.grid, "the job's grid"),
        (old.search != new.search || old.drift_check != new.drift_check, "the job's search"),
        (old.metrics != new.metrics, "the job's list of metrics"),
        (old != new, "the job"),
    ];
    file.map(|(name, _)| name.as_str())
        .or(parts.into_iter().find(|(differs, _)| *differs).map(|(_, part)| part))
        .map(str::to_owned)
}

impl Message for Submit {
    type Reply = JobId;
}

impl Deliver<JobId> for Submit {
    async fn deliver(self, node: &Node) -> Result<JobId, Error> {
        let _submitting = node.0.submitting.lock().await;
        let plugins = plugin_names(self.job.plan.plugins(), self.job.plan.clients());
        let workers = node.ask(ListNodes).await?;
        if !plugins.is_empty()
            && !workers
                .iter()
                .any(|worker| plugins.iter().all(|plugin| worker.plugins().contains(plugin)))
        {
            return Err(Error::Refused(format!(
                "no worker can {}\n  fix: start one that registers it",
                plugins.join(" and ")
            )));
        }
        if let Some(freshness) = &self.job.plan.freshness {
            node.0.fresh.catalogue.check_policies(&freshness.policies).map_err(Error::Refused)?;
        }
        let run = if self.resume {
            self.run_to_resume(node).await?
        } else {
            Run::create(&node.0.store, &self.job).await?
        };
        let id = JobId::of(&run);
        if self.resume
            && node.ask(ShowJob(id.clone())).await.is_ok_and(|report| !report.has_ended())
        {
            let early = || {
                Error::Refused(format!(
                    "{id} is still running; retry its failures when it has ended"
                ))
            };
            return if self.retry_failed { Err(early()) } else { Ok(id) };
        }
        let is_marked_open = node.0.owns_store;
        if is_marked_open {
            run.mark_open().await?;
        }
        let report = watch::Sender::new(JobReport::new(&run));
        let launch = Launch {
            run,
            secrets: self.job.secrets,
            retry_failed: self.retry_failed,
            is_marked_open,
            report,
        };
        node.cast(CoordinatorMessage::Launch(Box::new(launch), Some(self.job.judgements)))?;
        Ok(id)
    }
}

/// Replies with a [`Watcher`] of a job.
pub struct Watch(pub JobId);

/// Follows a job. It skips reports that you were too slow for, but never the last.
pub struct Watcher {
    reports: watch::Receiver<JobReport>,
    is_over: bool,
}

impl Watcher {
    /// The next report, or `None` after the one in which the job has ended or the node has stopped.
    pub async fn next(&mut self) -> Option<JobReport> {
        if self.is_over {
            return None;
        }
        self.is_over = self.reports.changed().await.is_err();
        let report = self.reports.borrow_and_update().clone();
        self.is_over |= report.has_ended();
        Some(report)
    }
}

impl Message for Watch {
    type Reply = Watcher;
}

impl Deliver<Watcher> for Watch {
    async fn deliver(self, node: &Node) -> Result<Watcher, Error> {
        let jobs = node.call(CoordinatorMessage::Jobs).await?;
        let mut reports = match jobs.into_iter().find(|report| report.borrow().id == self.0) {
            Some(reports) => reports,
            // It ended before this node started, or long ago.
            None => {
                let summary = stored_run(&node.0.store, &self.0).await?.summary().await;
                watch::channel(summary.map_err(|error| unknown_if_absent(error, &self.0))?).1
            }
        };
        reports.mark_changed();
        Ok(Watcher { reports, is_over: false })
    }
}

/// Replies with a job's report as it stands.
pub struct ShowJob(pub JobId);

impl Message for ShowJob {
    type Reply = JobReport;
}

impl Deliver<JobReport> for ShowJob {
    async fn deliver(self, node: &Node) -> Result<JobReport, Error> {
        node.ask(Watch(self.0)).await?.next().await.ok_or(Error::Stopped)
    }
}

/// Replies with a job's report once it has ended, well or not.
pub struct Await(pub JobId);

impl Message for Await {
    type Reply = JobReport;
}

impl Deliver<JobReport> for Await {
    async fn deliver(self, node: &Node) -> Result<JobReport, Error> {
        let mut reports = node.ask(Watch(self.0)).await?.reports;
        reports
            .wait_for(JobReport::has_ended)
            .await
            .map(|report| report.clone())
            .map_err(|_| Error::Stopped)
    }
}

/// Stops a job, keeps what it has committed, and replies with its last report.
pub struct Cancel(pub JobId);

impl Message for Cancel {
    type Reply = JobReport;
}

impl Deliver<JobReport> for Cancel {
    async fn deliver(self, node: &Node) -> Result<JobReport, Error> {
        node.cast(CoordinatorMessage::Cancel(self.0.clone()))?;
        node.ask(Await(self.0)).await
    }
}

/// Replies with the running jobs and the latest ended ones, oldest first, without their rows.
pub struct ListJobs;

impl Message for ListJobs {
    type Reply = Vec<JobReport>;
}

impl Deliver<Vec<JobReport>> for ListJobs {
    async fn deliver(self, node: &Node) -> Result<Vec<JobReport>, Error> {
        Ok(node
            .call(CoordinatorMessage::Jobs)
            .await?
            .iter()
            .map(|report| JobReport { rows: None, ..report.borrow().clone() })
            .collect())
    }
}

/// Replies with the workers.
pub struct ListNodes;

impl Message for ListNodes {
    type Reply = Vec<NodeReport>;
}

impl Deliver<Vec<NodeReport>> for ListNodes {
    async fn deliver(self, node: &Node) -> Result<Vec<NodeReport>, Error> {
        node.call(CoordinatorMessage::Nodes).await
    }
}
