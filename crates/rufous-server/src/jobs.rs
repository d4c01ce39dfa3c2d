//! Checks, starts, shows and cancels jobs.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use rufous_actors::NodeReport;
use rufous_actors::messages::{Cancel, ListJobs, ListNodes, ShowJob};
use rufous_run::check::Checked;
use rufous_run::{JobId, JobReport};
use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{ApiError, JsonResult};
use crate::intake::{Admission, MAX_SUBMISSION_BYTES};
use crate::kept_jobs::LoadedJob;
use crate::openapi::{
    BadInput, Busy, CheckedSchema, Conflict, JobIdInPath, JobReportSchema, NodeReportSchema,
    NotJson, TooLarge, Unknown,
};
use crate::probe::probe;
use crate::sent_job::SentJob;
use crate::server::{Server, blocking};
use crate::submission::Submission;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/v1/jobs", get(list).post(submit))
        .route("/api/v1/check", post(check))
        .layer(DefaultBodyLimit::max(MAX_SUBMISSION_BYTES))
        .route("/api/v1/jobs/{id}", get(show))
        .route("/api/v1/jobs/{id}/cancel", post(cancel))
        .route("/api/v1/nodes", get(nodes))
}

#[derive(Serialize, ToSchema)]
#[schema(as = Started)]
pub(crate) struct StartedJob {
    /// The run's id, `<jobName>@<run>`.
    #[schema(value_type = String)]
    pub id: JobId,
    /// The job's name, on Kolibri's routes.
    #[serde(rename = "jobId", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub job_name: Option<String>,
    pub warnings: Vec<String>,
}

/// Reads a submission from the request, and takes its job out.
async fn receive(
    server: &Server,
    request: Request,
) -> Result<(Submission, SentJob, Admission), ApiError> {
    let (Json(mut submission), admission) =
        server.intake.read_body::<Json<Submission>>(request).await?;
    blocking(move || submission.take_job().map(|sent| (submission, sent, admission))).await
}

/// Starts a job.
#[utoipa::path(
    post, path = "/api/v1/jobs", operation_id = "submitJob", tag = "Jobs",
    request_body = Submission,
    responses(
        (status = 202, description = "Accepted", body = StartedJob),
        BadInput, Unknown, Conflict, TooLarge, NotJson, Busy,
    ),
)]
async fn submit(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<(StatusCode, Json<StartedJob>), ApiError> {
    let (submission, sent, admission) = receive(&server, request).await?;
    let mut loaded = LoadedJob::load(&server, sent, admission).await?;
    let is_new_run =
        !submission.resume && submission.resume_run.is_none() && !submission.retry_failed;
    let id = loaded.start(&server, |job| submission.into_message(job)).await?;
    loaded.leave();
    // A trial from somebody's laptop must not become what runs every night.
    if is_new_run && server.watches.of(&loaded.job.plan.name).await.schedule.is_none() {
        let _changing = server.kept.changing.lock().await;
        if let Err(error) = loaded.keep_as_job(&server).await {
            tracing::warn!(job = %id, %error, "the job file is not kept");
        }
    }
    let warnings = loaded.job.warnings;
    Ok((StatusCode::ACCEPTED, Json(StartedJob { id, job_name: None, warnings })))
}

/// Checks a job without starting it, and tries one request if asked.
#[utoipa::path(
    post, path = "/api/v1/check", operation_id = "checkJob", tag = "Jobs",
    request_body = Submission,
    responses(
        (status = 200, description = "Done", body = CheckedSchema),
        BadInput, TooLarge, NotJson, Busy,
    ),
)]
async fn check(State(server): State<Arc<Server>>, request: Request) -> JsonResult<Checked> {
    let (submission, sent, admission) = receive(&server, request).await?;
    let policy = server.policy.clone();
    let (job, admission) = blocking(move || Ok((sent.load(&policy)?, admission))).await?;
    let mut checked = Checked::of(&job);
    drop(admission);
    if submission.probe {
        probe(&server, job, &mut checked).await?;
    }
    Ok(Json(checked))
}

/// Lists the running jobs, and up to 200 that have ended since the server started.
#[utoipa::path(
    get, path = "/api/v1/jobs", operation_id = "listJobs", tag = "Jobs",
    responses((status = 200, description = "Done", body = Vec<JobReportSchema>)),
)]
async fn list(State(server): State<Arc<Server>>) -> JsonResult<Vec<JobReport>> {
    Ok(Json(server.node.ask(ListJobs).await?))
}

/// Returns one job's report.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}", operation_id = "showJob", tag = "Jobs",
    params(JobIdInPath),
    responses((status = 200, description = "Done", body = JobReportSchema), Unknown),
)]
async fn show(State(server): State<Arc<Server>>, Path(id): Path<JobId>) -> JsonResult<JobReport> {
    Ok(Json(server.node.ask(ShowJob(id)).await?))
}

/// Stops a job, and keeps what it has stored.
#[utoipa::path(
    post, path = "/api/v1/jobs/{id}/cancel", operation_id = "cancelJob", tag = "Jobs",
    params(JobIdInPath),
    responses((status = 200, description = "Done", body = JobReportSchema), Unknown),
)]
async fn cancel(State(server): State<Arc<Server>>, Path(id): Path<JobId>) -> JsonResult<JobReport> {
    Ok(Json(server.node.ask(Cancel(id)).await?))
}

/// Lists the workers.
#[utoipa::path(
    get, path = "/api/v1/nodes", operation_id = "listNodes", tag = "Jobs",
    responses((status = 200, description = "Done", body = Vec<NodeReportSchema>)),
)]
async fn nodes(State(server): State<Arc<Server>>) -> JsonResult<Vec<NodeReport>> {
    Ok(Json(server.node.ask(ListNodes).await?))
}
