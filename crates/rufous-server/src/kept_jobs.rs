//! Keeps each job's text and files with the job and with its runs, so that it can run again.

use std::sync::Arc;

use axum::http::StatusCode;
use rufous_actors::messages::Submit;
use rufous_run::{Job, JobId};
use rufous_store::{Definition, DefinitionPlace, Run, StoreError};

use crate::error::ApiError;
use crate::intake::Admission;
use crate::sent_job::SentJob;
use crate::server::{Server, blocking};

/// A stored job, and where its files lie.
pub(crate) struct KeptJob {
    pub definition: Definition,
    name: String,
    /// Absent if the definition is the job's present one, and not that of a run.
    run: Option<Run>,
}

impl KeptJob {
    pub async fn of_job(server: &Server, name: &str) -> Result<Option<Self>, StoreError> {
        let definition = DefinitionPlace::of_job(server.node.store(), name).get().await?;
        Ok(definition.map(|definition| Self { definition, name: name.to_owned(), run: None }))
    }

    /// Finds what a run was started with, or what the run was that it is a rescore of. A run that
    /// has kept neither gets the job as it is now.
    pub async fn of_run(server: &Server, run: &Run) -> Result<Option<Self>, StoreError> {
        let (name, mut run) = (run.plan.name.clone(), run.without_history());
        loop {
            if let Some(definition) = DefinitionPlace::of_run(&run).get().await? {
                return Ok(Some(Self { definition, name, run: Some(run) }));
            }
            let number = |id: &str| id.parse::<u64>().ok();
            let origin =
                run.rescored_from.as_ref().filter(|origin| number(origin) < number(&run.id));
            let Some(origin) = origin else { return Self::of_job(server, &name).await };
            run = match Run::open_plan(server.node.store(), &name, origin).await {
                Err(StoreError::NotFound { .. }) => return Self::of_job(server, &name).await,
                opened => opened?,
            };
        }
    }

    /// Lists the variables that the server has no value for.
    pub fn missing_variables(&self, server: &Server) -> Vec<&str> {
        let remembered = server.kept.remembered(&self.definition);
        let is_known =
            |name: &str| remembered.contains_key(name) || server.policy.variable(name).is_some();
        self.definition
            .variables
            .iter()
            .map(String::as_str)
            .filter(|name| !is_known(name))
            .collect()
    }

    /// Reads the job's files. It has no variables yet.
    pub async fn read(&self, server: &Server) -> Result<SentJob, StoreError> {
        let place = match &self.run {
            Some(run) => DefinitionPlace::of_run(run),
            None => DefinitionPlace::of_job(server.node.store(), &self.name),
        };
        SentJob::of_stored(&place, &self.definition).await
    }

    /// Loads the job with the variables that the server has.
    pub async fn load(&self, server: &Arc<Server>) -> Result<LoadedJob, ApiError> {
        if let Some(name) = self.missing_variables(server).first() {
            let problem = format!("the server has no value for {name}, since it never stores one");
            return Err(ApiError::new(StatusCode::CONFLICT, problem)
                .fix("fill it in on the job's page, and run the job once"));
        }
        let admission = server.intake.wait_for_admission().await?;
        let mut sent = self.read(server).await?;
        sent.bundle.variables = server.kept.remembered(&self.definition);
        LoadedJob::load(server, sent, admission).await
    }
}

/// A job that is ready to start.
pub(crate) struct LoadedJob {
    pub job: Job,
    pub sent: SentJob,
    /// What is stored of it, or else why nothing may be.
    pub definition: Result<Definition, ApiError>,
    admission: Option<Admission>,
}

impl LoadedJob {
    pub async fn load(
        server: &Arc<Server>,
        sent: SentJob,
        admission: Admission,
    ) -> Result<Self, ApiError> {
        let server = server.clone();
        blocking(move || {
            let job = sent.load(&server.policy)?;
            let definition = sent.check_storable(Some(&job.plan)).map(|()| sent.definition());
            Ok(Self { job, sent, definition, admission: Some(admission) })
        })
        .await
    }

    /// Gives its admission back. Do so before waiting for `changing`, whose holder may be waiting for one.
    pub fn leave(&mut self) {
        self.admission = None;
    }

    /// Starts or resumes a run, which keeps the definition.
    pub async fn start(
        &self,
        server: &Server,
        message: impl FnOnce(Job) -> Submit,
    ) -> Result<JobId, ApiError> {
        let id = server.intake.start_job(message(self.job.clone()), None).await?;
        // The run is under way, so its caller must learn its id whatever the store does.
        if let Err(error) = self.keep_with_run(server, &id).await {
            tracing::warn!(job = %id, %error, "the job file is not kept with the run");
        }
        Ok(id)
    }

    async fn keep_with_run(&self, server: &Server, id: &JobId) -> Result<(), StoreError> {
        let (Ok(definition), Some((name, number))) = (&self.definition, id.parts()) else {
            return Ok(());
        };
        let run = Run::open_plan(server.node.store(), name, number).await?;
        DefinitionPlace::of_run(&run).put(definition, &self.sent.bundle.files).await
    }

    /// Makes this the job's present definition, unless it may not be stored. Hold `changing` meanwhile.
    pub async fn keep_as_job(&self, server: &Server) -> Result<(), StoreError> {
        let Ok(definition) = &self.definition else { return Ok(()) };
        let place = DefinitionPlace::of_job(server.node.store(), &self.job.plan.name);
        // One that cannot be read is replaced too.
        match place.get().await.ok().flatten() {
            Some(earlier) if earlier == *definition => return Ok(()),
            Some(earlier) if earlier.version() != definition.version() => {
                server.kept.forget(&earlier)
            }
            _ => {}
        }
        place.put(definition, &self.sent.bundle.files).await
    }
}
