//! Starts jobs and runs executions.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use rufous_actors::messages::Submit;
use rufous_kolibri::load_execution;
use serde::Deserialize;
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::body::read_json_text;
use crate::error::{ApiError, JsonResult};
use crate::extract::Params;
use crate::jobs::StartedJob;
use crate::openapi::{
    BadInput, Busy, Conflict, ExecutionResultSchema, ExecutionSchema, KolibriJobSchema, NotJson,
    TooLarge,
};
use crate::server::{Server, blocking, spawn_store_read};
use crate::submission::Submission;

/// The `file` of an error in the posted execution itself.
const THE_EXECUTION: &str = "the execution";

type StartResult = Result<(StatusCode, Json<StartedJob>), ApiError>;

pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/search_eval_no_ser", post(start_with_wrap_up))
        .route("/search_eval", post(start_without_wrap_up))
        .route("/execute_job", post(start_by_type))
        .route("/execution", post(execute))
}

/// Starts a job, unless one of its name is running.
#[utoipa::path(
    post, path = "/search_eval_no_ser", operation_id = "searchEvalNoSer", tag = "Kolibri",
    request_body = KolibriJobSchema,
    responses(
        (status = 202, description = "Accepted", body = StartedJob),
        BadInput, Conflict, TooLarge, NotJson, Busy,
    ),
)]
async fn start_with_wrap_up(State(server): State<Arc<Server>>, request: Request) -> StartResult {
    start(server, request, WrapUpChoice::Keep).await
}

/// Starts a job without its wrap-up, unless one of its name is running.
#[utoipa::path(
    post, path = "/search_eval", operation_id = "searchEval", tag = "Kolibri",
    request_body = KolibriJobSchema,
    responses(
        (status = 202, description = "Accepted", body = StartedJob),
        BadInput, Conflict, TooLarge, NotJson, Busy,
    ),
)]
async fn start_without_wrap_up(State(server): State<Arc<Server>>, request: Request) -> StartResult {
    start(server, request, WrapUpChoice::Skip).await
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct JobTypeParams {
    #[param(inline)]
    r#type: RequestedJobType,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum RequestedJobType {
    SearchEvaluation,
}

/// Starts a job, as /search_eval_no_ser does.
#[utoipa::path(
    post, path = "/execute_job", operation_id = "executeJob", tag = "Kolibri",
    params(JobTypeParams),
    request_body = KolibriJobSchema,
    responses(
        (status = 202, description = "Accepted", body = StartedJob),
        BadInput, Conflict, TooLarge, NotJson, Busy,
    ),
)]
async fn start_by_type(
    State(server): State<Arc<Server>>,
    params: Result<Params<JobTypeParams>, ApiError>,
    request: Request,
) -> StartResult {
    let Params(params) = params.map_err(|error| error.field("type"))?;
    match params.r#type {
        RequestedJobType::SearchEvaluation => start(server, request, WrapUpChoice::Keep).await,
    }
}

enum WrapUpChoice {
    Keep,
    Skip,
}

async fn start(server: Arc<Server>, request: Request, wrap_up: WrapUpChoice) -> StartResult {
    let (text, admission) = read_json_text(&server, request).await?;
    let mut submission = Submission { job: text.into(), ..Submission::default() };
    let policy = server.policy.clone();
    let (mut job, _admission) =
        blocking(move || Ok((submission.take_job()?.load(&policy)?, admission))).await?;
    if let WrapUpChoice::Skip = wrap_up {
        Arc::make_mut(&mut job.plan).wrap_up = None;
    }
    let name = job.plan.name.clone();
    let warnings = job.warnings.clone();
    let id = server.intake.start_job(Submit::new(job), Some(&name)).await?;
    Ok((StatusCode::ACCEPTED, Json(StartedJob { id, job_name: Some(name), warnings })))
}

/// Runs an aggregation or an analysis.
#[utoipa::path(
    post, path = "/execution", operation_id = "execution", tag = "Kolibri",
    request_body = inline(ExecutionSchema),
    responses(
        (status = 200, description = "Done", body = inline(ExecutionResultSchema)),
        BadInput, TooLarge, NotJson, Busy,
    ),
)]
async fn execute(State(server): State<Arc<Server>>, request: Request) -> JsonResult<Value> {
    let (text, admission) = read_json_text(&server, request).await?;
    let policy = server.policy.clone();
    let ((execution, mut warnings), admission) = blocking(move || {
        let loaded = load_execution(THE_EXECUTION, text.as_bytes(), &policy.files())
            .map_err(|error| ApiError::in_file(error, THE_EXECUTION, &text))?;
        Ok((loaded, admission))
    })
    .await?;
    spawn_store_read(admission, async move || {
        let _executing = server.executing.lock().await;
        let mut answer = rufous_kolibri::execute(server.node.store(), &execution).await?;
        let later_warnings = answer["warnings"].as_array().into_iter().flatten();
        warnings.extend(later_warnings.filter_map(Value::as_str).map(str::to_owned));
        answer["warnings"] = warnings.into();
        Ok(Json(answer))
    })
    .await
}
