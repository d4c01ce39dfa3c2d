//! Checks, starts, shows and cancels jobs.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use rufous_actors::NodeReport;
use rufous_actors::messages::{Cancel, ListJobs, ListNodes, ShowJob};
use rufous_run::check::Checked;
use rufous_run::{Job, JobId, JobReport};
use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{ApiError, JsonResult};
use crate::intake::{Admission, MAX_SUBMISSION_BYTES};
use crate::openapi::{
    BadInput, Busy, CheckedSchema, Conflict, JobIdInPath, JobReportSchema, NodeReportSchema,
    NotJson, TooLarge, Unknown,
};
use crate::server::{Server, blocking};
use crate::submission::Submission;

/// Each of a probe's requests gets at most this long, whatever the job says.
const LONGEST_PROBE: Duration = Duration::from_secs(30);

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

/// Reads a submission from the request, and loads its job.
async fn load(
    server: &Arc<Server>,
    request: Request,
) -> Result<(Submission, Job, Admission), ApiError> {
    let (Json(mut submission), admission) =
        server.intake.read_body::<Json<Submission>>(request).await?;
    let server = server.clone();
    blocking(move || submission.load(&server.policy).map(|job| (submission, job, admission))).await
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
    let (submission, job, _admission) = load(&server, request).await?;
    let warnings = job.warnings.clone();
    let id = server.intake.start_job(submission.into_message(job), None).await?;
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
    let (submission, mut job, admission) = load(&server, request).await?;
    let mut checked = Checked::of(&job);
    if submission.probe {
        let _in_flight = server.intake.begin_probe()?;
        drop(admission);
        let plan = Arc::make_mut(&mut job.plan);
        let of_sources = plan.sources.iter_mut().filter_map(|source| source.timeout.as_mut());
        let of_judge = plan.judging.judge.iter_mut().map(|it| &mut it.limits.element_timeout);
        for timeout in of_sources.chain(of_judge).chain([&mut plan.limits.element_timeout]) {
            *timeout = LONGEST_PROBE.min(*timeout);
        }
        let refused = |problem| ApiError::diagnosed(StatusCode::BAD_REQUEST, &problem);
        let outbound = server.node.outbound();
        checked.probe(&job, outbound).await.map_err(refused)?;
        checked.warnings.extend(rufous_fresh::probe_version(&job, outbound).await);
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
