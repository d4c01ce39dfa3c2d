//! The messages that you can send to a [`Node`]. Each has its own type of reply.

use std::sync::Arc;

use rufous_judging::JudgementSet;
use rufous_model::{Diagnostic, Plan};
use rufous_run::{Job, JobId, JobReport, Judged};
use rufous_store::{JudgeChange, ResultsError, Run, Store, StoreError, with_long_columns_unloaded};
use tokio::sync::watch;

use self::sealed::Deliver;
use crate::coordinator::CoordinatorMessage;
use crate::job_manager::Launch;
use crate::report::plugin_names;
use crate::{Error, Node, NodeReport};

/// A message that [`Node::ask`] accepts. The trait is sealed: only this module's types implement
/// it.
pub trait Message: Deliver<Self::Reply> {
    /// The type that [`Node::ask`] returns for this message.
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

const MAX_NOTE_CHARACTERS: usize = 10_000;

/// Starts a job, and replies with its id.
pub struct Submit {
    job: Job,
    resume: bool,
    run: Option<JobId>,
    retry_failed: bool,
    judge_change: Option<JudgeChange>,
    note: Option<String>,
}

impl Submit {
    /// Submits the job as a new run. Earlier runs of the job stay as they are.
    pub fn new(job: Job) -> Self {
        Self { job, resume: false, run: None, retry_failed: false, judge_change: None, note: None }
    }

    /// Continues the job's latest run instead of starting a new one. If that run is still running,
    /// the reply is just its id. The submission is refused if the job or its inputs have changed,
    /// but for the `judge` of a run that has not come to its end.
    pub fn resume(self) -> Self {
        Self { resume: true, ..self }
    }

    /// Resumes the given run, which need not be the latest. See [`resume`](Self::resume).
    pub fn resume_run(self, id: JobId) -> Self {
        Self { resume: true, run: Some(id), ..self }
    }

    /// Resumes the run, and retries the elements that failed.
    pub fn retry_failed(self) -> Self {
        Self { resume: true, retry_failed: true, ..self }
    }

    /// Gives the run a note, which its job's history shows. It replaces that of a resumed run.
    pub fn note(self, note: &str) -> Self {
        Self { note: Some(note.to_owned()), ..self }
    }

    async fn write_note(&self, run: &Run) -> Result<(), Error> {
        if let Some(note) = &self.note {
            run.write_note(note).await?;
        }
        Ok(())
    }

    /// Starts the job. The inner error is a refusal, which [`Node::ask`] turns into text.
    #[doc(hidden)]
    pub async fn start(mut self, node: &Node) -> Result<Result<JobId, Diagnostic>, Error> {
        if self.note.as_ref().is_some_and(|note| note.chars().count() > MAX_NOTE_CHARACTERS) {
            let problem = format!("the note has more than {MAX_NOTE_CHARACTERS} characters");
            return Ok(Err(Diagnostic::new(problem).fix("shorten it")));
        }
        let _submitting = node.0.submitting.lock().await;
        let workers = node.ask(ListNodes).await?;
        if let Err(refusal) = self.check_custom_parts(node, &workers) {
            return Ok(Err(refusal));
        }
        if !self.resume {
            let set = JudgementSet::latest(&node.0.store, &self.job.plan).await;
            let judged = match self.take_set(set)? {
                Ok(judged) => judged,
                Err(refusal) => return Ok(Err(refusal)),
            };
            self.job.store_documents(&node.0.store).await?;
            let run = Run::create(&node.0.store, &self.job.plan, &judged.files()).await?;
            self.write_note(&run).await?;
            return self.launch(node, run).await.map(Ok);
        }

        let run = match self.run_to_resume(node).await? {
            Ok(run) => run,
            Err(refusal) => return Ok(Err(refusal)),
        };
        self.write_note(&run).await?;
        let id = JobId::of(&run);
        let report = node.ask(ShowJob(id.clone())).await;
        if !report.is_ok_and(|report| !report.has_ended()) {
            return self.launch(node, run).await.map(Ok);
        }
        if self.retry_failed {
            let problem = format!("{id} is still running; retry its failures when it has ended");
            return Ok(Err(Diagnostic::new(problem)));
        }
        Ok(Ok(id))
    }

    /// Lays the set over the job's judgements. The inner error is a refusal.
    fn take_set(
        &mut self,
        set: Result<JudgementSet, ResultsError>,
    ) -> Result<Result<Judged, Diagnostic>, Error> {
        match set.and_then(|set| self.job.under_set(&set)) {
            Ok((plan, judged)) => {
                (self.job.plan, self.job.judgements) = (plan, judged.judgements.clone());
                Ok(Ok(judged))
            }
            Err(ResultsError::Store(error)) => Err(error.into()),
            Err(ResultsError::Refused(refusal)) => Ok(Err(refusal)),
            Err(other) => Ok(Err(Diagnostic::new(other.to_string()))),
        }
    }

    /// Refuses a job whose custom metrics, clients or policies this cluster lacks.
    fn check_custom_parts(&self, node: &Node, workers: &[NodeReport]) -> Result<(), Diagnostic> {
        let plan = &self.job.plan;
        let needed = plugin_names(plan.custom_metrics(), plan.clients());
        let has_all = |worker: &NodeReport| needed.iter().all(|it| worker.plugins().contains(it));
        if !needed.is_empty() && !workers.iter().any(has_all) {
            let problem = format!("no worker can {}", needed.join(" and "));
            return Err(Diagnostic::new(problem).fix("start one that registers it"));
        }
        let is_unknown = |name: &&str| !node.0.fresh.custom_metrics.contains_key(*name);
        if let Some(name) =
            plan.custom_metrics().find(is_unknown).filter(|_| plan.judge().is_some())
        {
            let problem = format!(
                "the coordinator computes custom:{name} once the judge has graded the hits"
            );
            return Err(Diagnostic::new(problem).fix("register it there too"));
        }
        match &plan.freshness {
            Some(freshness) => node.0.fresh.catalogue.check_policies(&freshness.policies),
            None => Ok(()),
        }
    }

    async fn run_to_resume(&mut self, node: &Node) -> Result<Result<Run, Diagnostic>, Error> {
        let (store, name) = (&node.0.store, &self.job.plan.name);
        let found = match &self.run {
            Some(id) => {
                let mut run = stored_run(store, id).await?;
                run.reload_history().await?;
                Some(run)
            }
            None => Run::latest(store, name).await?,
        };
        let Some(run) = found else {
            let refusal = Diagnostic::new(format!("{} has no run to resume", store.describe(name)));
            return Ok(Err(refusal
                .fix("run the job without --resume")
                .console_fix("start a new run")));
        };
        // A run keeps the labels that it began with.
        let judged = match self.take_set(JudgementSet::as_applied(store, &run.plan).await)? {
            Ok(judged) => judged,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut stored = run.plan.with_paths_hidden_as_in(&self.job.plan);
        // A judge that has failed may have to be mended or replaced, and the rankings stay valid.
        if let (Some(old), Some(new)) = (&mut stored.judging.judge, &self.job.plan.judging.judge)
            && old != new
            && !run.history.is_finished()
        {
            old.clone_from(new);
            stored.secrets.clone_from(&self.job.plan.secrets);
            self.judge_change =
                Some(JudgeChange { judge: new.clone(), secrets: stored.secrets.clone() });
        }
        // A search goes on in the way that it began with, which may be an earlier release's.
        if let (Some(old), Some(new)) =
            (&stored.search, &mut Arc::make_mut(&mut self.job.plan).search)
            && !old.learns_rankings
        {
            (new.learns_rankings, new.deeper_request) = (false, None);
        }
        let submitted = match stored.unloaded_columns.is_empty() {
            true => self.job.plan.clone(),
            false => with_long_columns_unloaded(&self.job.plan),
        };
        if let Some(change) = describe_change(&stored, &submitted) {
            let problem = format!("cannot resume {}: {change} has changed", run.location());
            let refusal = Diagnostic::new(problem).fix("undo the change, or start a new run");
            return Ok(Err(refusal.console_fix("undo the change, or start a new run of the job")));
        }
        run.store_inputs(&self.job.plan, &judged.files()).await?;
        Ok(Ok(run.without_history()))
    }

    async fn launch(self, node: &Node, run: Run) -> Result<JobId, Error> {
        let id = JobId::of(&run);
        let is_marked_open = node.0.owns_store;
        if is_marked_open {
            run.mark_open().await?;
        }
        let launch = Launch {
            report: watch::Sender::new(JobReport::new(&run)),
            run,
            secrets: self.job.secrets,
            retry_failed: self.retry_failed,
            judge_change: self.judge_change,
            is_marked_open,
        };
        node.cast(CoordinatorMessage::Launch(Box::new(launch), Some(self.job.judgements)))?;
        Ok(id)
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

/// Names the first input file, variable or part of the job that differs between two plans. Returns
/// `None` if they are equal.
fn describe_change(old: &Plan, new: &Plan) -> Option<String> {
    for (name, hash) in &old.inputs {
        if new.inputs.get(name).is_some_and(|other| other != hash) {
            return Some(name.clone());
        }
    }
    for (name, hash) in &old.variables {
        if new.variables.get(name).is_some_and(|other| other != hash) {
            return Some(format!("the variable {name}"));
        }
    }
    // A run of release 0.1.0 has no hashes of its variables.
    let new = &Plan { variables: old.variables.clone(), ..new.clone() };
    let parts = [
        (!old.targets().eq(new.targets()), "the job's address"),
        (old.grid != new.grid, "the job's grid"),
        (old.search != new.search || old.drift_check != new.drift_check, "the job's search"),
        (old.guardrails != new.guardrails, "the job's `require`"),
        (old.latency != new.latency, "the job's `latency`"),
        (old.metrics != new.metrics, "the job's list of metrics"),
        (old.judge() != new.judge(), "the job's judge"),
        (old != new, "the job"),
    ];
    let (_, part) = parts.into_iter().find(|(differs, _)| *differs)?;
    Some(part.to_owned())
}

impl Message for Submit {
    type Reply = JobId;
}

impl Deliver<JobId> for Submit {
    async fn deliver(self, node: &Node) -> Result<JobId, Error> {
        self.start(node).await?.map_err(|refusal| Error::Refused(refusal.to_string()))
    }
}

/// Replies with a [`Watcher`] of a job.
pub struct Watch(pub JobId);

/// Yields a job's reports as they change. A slow reader misses some, but never the last one.
pub struct Watcher {
    reports: watch::Receiver<JobReport>,
    is_over: bool,
}

impl Watcher {
    /// Waits for the next report. Returns `None` after the job's final report, or after the last
    /// one before the node stopped.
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
            Some(reports) => match later_summary(&node.0.store, &reports).await {
                Some(summary) => watch::channel(summary).1,
                None => reports,
            },
            // The job ended before this node started, or so long ago that only the store has it.
            None => {
                let summary = stored_run(&node.0.store, &self.0).await?.summary().await;
                let summary = summary.map_err(|error| unknown_if_absent(error, &self.0))?;
                watch::channel(JobReport::from(summary)).1
            }
        };
        reports.mark_changed();
        Ok(Watcher { reports, is_over: false })
    }
}

/// Returns the summary of another run that has the id of an ended one, whose folder was deleted.
async fn later_summary(store: &Store, reports: &watch::Receiver<JobReport>) -> Option<JobReport> {
    let (id, started_at) = {
        let report = reports.borrow();
        report.has_ended().then(|| (report.id.clone(), report.started_at.clone()))?
    };
    let (name, run) = id.parts()?;
    let summary = Run::summary_of(store, name, run).await.ok()?;
    (summary.started_at != started_at).then(|| summary.into())
}

/// Replies with a job's current report.
pub struct ShowJob(pub JobId);

impl Message for ShowJob {
    type Reply = JobReport;
}

impl Deliver<JobReport> for ShowJob {
    async fn deliver(self, node: &Node) -> Result<JobReport, Error> {
        node.ask(Watch(self.0)).await?.next().await.ok_or(Error::Stopped)
    }
}

/// Replies with a job's report once the job has ended, successfully or not.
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
            .map(|report| report.borrow().without_rows())
            .collect())
    }
}

/// Replies with a report on each connected worker.
pub struct ListNodes;

impl Message for ListNodes {
    type Reply = Vec<NodeReport>;
}

impl Deliver<Vec<NodeReport>> for ListNodes {
    async fn deliver(self, node: &Node) -> Result<Vec<NodeReport>, Error> {
        node.call(CoordinatorMessage::Nodes).await
    }
}

impl Node {
    /// Sends one of the [`messages`](crate::messages) and waits for its reply.
    pub async fn ask<M: Message>(&self, message: M) -> Result<M::Reply, Error> {
        message.deliver(self).await
    }
}
