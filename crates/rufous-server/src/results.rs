//! Lists the stored runs, and serves what can be read from one.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use rufous_formats::export::ResultRow;
use rufous_fresh::{FreshRead, Freshener};
use rufous_results::{Best, JobHistory, Results, Rows};
use rufous_run::{JobId, JobReport};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::error::{ApiError, JsonResult};
use crate::extract::{FreshReadParams, Params, ParamsWithFreshRead};
use crate::fresh_read::{freshen, freshness_headers, open_results};
use crate::openapi::{
    BadInput, Busy, Conflict, FreshenerSchema, HistorySchema, JobIdInPath, LeaderboardSchema,
    ResultRowSchema, TimingsSchema, Unknown,
};
use crate::run_list::RunPage;
use crate::server::{Server, spawn_store_read};

const DEFAULT_RUNS: usize = 50;
const MAX_RUNS: usize = 1000;
const DEFAULT_SETTINGS: usize = 10;
const MAX_SETTINGS: usize = 100_000;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/v1/runs", get(runs))
        .route("/api/v1/jobs/{id}/best", get(best))
        .route("/api/v1/jobs/{id}/timings", get(timings))
        .route("/api/v1/jobs/{id}/history", get(history))
        .route("/api/v1/jobs/{id}/rows", get(rows))
        .route("/api/v1/jobs/{id}/fresheners", get(fresheners))
}

fn check_limit(field: &str, count: usize, limit: usize) -> Result<usize, ApiError> {
    if count <= limit {
        return Ok(count);
    }
    Err(ApiError::new(StatusCode::BAD_REQUEST, format!("`{field}` is above its limit"))
        .field(field)
        .fix(format!("ask for {limit} or fewer")))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RunsParams {
    #[param(default = 0)]
    offset: Option<usize>,
    #[param(default = 50, maximum = 1000)]
    limit: Option<usize>,
    job_name: Option<String>,
}

/// Lists the running jobs and the stored runs, newest first.
#[utoipa::path(
    get, path = "/api/v1/runs", operation_id = "listRuns", tag = "Results",
    params(RunsParams),
    responses((status = 200, description = "Done", body = inline(RunPage)), BadInput),
)]
async fn runs(
    State(server): State<Arc<Server>>,
    Params(params): Params<RunsParams>,
) -> JsonResult<RunPage> {
    let limit = check_limit("limit", params.limit.unwrap_or(DEFAULT_RUNS), MAX_RUNS)?;
    let is_wanted =
        |run: &JobReport| params.job_name.as_ref().is_none_or(|name| *name == run.job_name);
    Ok(Json(server.runs.page(params.offset.unwrap_or(0), limit, is_wanted).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct BestParams {
    /// The metric to rank by. The default is the job's first.
    metric: Option<String>,
    /// How many settings to list.
    #[param(default = 10, maximum = 100000)]
    top: Option<usize>,
    /// A guardrail in place of the job's. Join several with `and`, or leave it empty for none.
    require: Option<String>,
    /// A column of the query file to show results by, in place of the job's `segments`.
    by: Option<String>,
}

/// Returns a run's best settings, and the verdict.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/best", operation_id = "bestSettings", tag = "Results",
    params(FreshReadParams, JobIdInPath, BestParams),
    responses(
        (status = 200, description = "Done", body = LeaderboardSchema), BadInput, Unknown, Busy,
    ),
)]
async fn best(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
    ParamsWithFreshRead(params, fresh): ParamsWithFreshRead<BestParams>,
) -> Result<impl IntoResponse, ApiError> {
    let top = check_limit("top", params.top.unwrap_or(DEFAULT_SETTINGS), MAX_SETTINGS)?;
    let results = open_results(&server, &id, fresh).await?;
    let admission = server.intake.wait_for_admission().await?;
    let mut options = Best::new().top(top);
    if let Some(name) = &params.metric {
        // `best` would refuse an unknown metric too, but cannot name the parameter.
        results.metric_index(Some(name)).map_err(|error| ApiError::from(error).field("metric"))?;
        options = options.metric(name);
    }
    options = match params.require.as_deref().map(str::trim) {
        Some("") => options.without_guardrails(),
        Some(condition) => options.require(condition),
        None => options,
    };
    if let Some(column) = &params.by {
        options = options.by(column);
    }
    let headers = freshness_headers(&results);
    let leaderboard =
        spawn_store_read(admission, async move || Ok(results.best(options).await?)).await?;
    Ok((headers, Json(leaderboard)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct TimingsParams {
    /// How many of the slowest settings to list.
    #[param(default = 10, maximum = 100000)]
    top: Option<usize>,
}

/// Says where a run's time went.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/timings", operation_id = "timings", tag = "Results",
    params(FreshReadParams, JobIdInPath, TimingsParams),
    responses((status = 200, description = "Done", body = TimingsSchema), BadInput, Unknown, Busy),
)]
async fn timings(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
    ParamsWithFreshRead(params, fresh): ParamsWithFreshRead<TimingsParams>,
) -> Result<impl IntoResponse, ApiError> {
    let top = check_limit("top", params.top.unwrap_or(DEFAULT_SETTINGS), MAX_SETTINGS)?;
    let results = open_results(&server, &id, fresh).await?;
    let admission = server.intake.wait_for_admission().await?;
    let headers = freshness_headers(&results);
    let timings =
        spawn_store_read(admission, async move || Ok(results.timings(top).await?)).await?;
    Ok((headers, Json(timings)))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct RowsParams {
    /// The query's id or its text.
    query: String,
}

#[derive(Serialize, ToSchema)]
struct QueryRows {
    /// The run that holds the rows.
    #[schema(value_type = String)]
    id: JobId,
    #[schema(value_type = usize)]
    recomputed: u64,
    warnings: Vec<String>,
    #[schema(value_type = Vec<ResultRowSchema>)]
    rows: Vec<ResultRow>,
}

/// Returns one query's rows with their ranked ids. A fresh read recomputes only these.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/rows", operation_id = "queryRows", tag = "Results",
    params(FreshReadParams, JobIdInPath, RowsParams),
    responses(
        (status = 200, description = "Done", body = inline(QueryRows)), BadInput, Unknown, Conflict,
    ),
)]
async fn rows(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
    ParamsWithFreshRead(RowsParams { query }, fresh): ParamsWithFreshRead<RowsParams>,
) -> JsonResult<QueryRows> {
    let stored = Results::of_run(server.open_run(&id).await?);
    if let Err(unknown) = stored.run().plan.query_index(&query) {
        return Err(ApiError::diagnosed(StatusCode::NOT_FOUND, &unknown).field("query"));
    }
    let freshened = freshen(&server, &stored, fresh, FreshRead::new().query(&query)).await?;
    let (results, recomputed, warnings) = match freshened {
        Some(fresh) => (Results::of_run(fresh.run), fresh.recomputed, fresh.warnings),
        None => (stored, 0, Vec::new()),
    };
    let _admission = server.intake.wait_for_admission().await?;
    let mut reader = results.rows(Rows::new().query(&query).with_ids()).await?;
    let rows = reader.next().await?.unwrap_or_default();
    Ok(Json(QueryRows { id: results.id(), recomputed, warnings, rows }))
}

/// Lists all runs of a run's job, the oldest first.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/history", operation_id = "jobHistory", tag = "Results",
    params(JobIdInPath),
    responses((status = 200, description = "Done", body = inline(HistorySchema)), Unknown, Busy),
)]
async fn history(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
) -> JsonResult<JobHistory> {
    let results = Results::of_run(server.open_run(&id).await?);
    let admission = server.intake.wait_for_admission().await?;
    Ok(Json(spawn_store_read(admission, async move || Ok(results.history().await?)).await?))
}

/// Lists the fresheners of a run's job.
#[utoipa::path(
    get, path = "/api/v1/jobs/{id}/fresheners", operation_id = "listFresheners", tag = "Results",
    params(JobIdInPath),
    responses((status = 200, description = "Done", body = inline(Vec<FreshenerSchema>)), Unknown),
)]
async fn fresheners(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
) -> JsonResult<Vec<Freshener>> {
    let run = server.open_run(&id).await?;
    Ok(Json(server.node.fresheners(&run.plan.name).list().await?))
}
