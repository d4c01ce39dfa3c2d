//! Sends one query to a federated job's sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Request, State};

use axum::routing::post;
use axum::{Json, Router};
use rufous_job::OneSearch;
use rufous_run::{FanOut, fan_out};
use serde::Deserialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;
use utoipa::openapi::Object;

use crate::error::JsonResult;
use crate::extract::JsonBody;
use crate::openapi::{
    BadInput, Busy, FanOutSchema, NotJson, TooLarge, base64_files, text_or_object,
};
use crate::server::{Server, blocking};
use crate::submission::Submission;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new().route("/api/v1/search", post(search))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Search)]
struct SearchBody {
    query: String,
    /// What a query file's other columns would hold.
    #[serde(default)]
    columns: BTreeMap<String, String>,
    /// Values of axes. The other axes take the baseline's value, or their first.
    #[serde(default)]
    #[schema(value_type = Object)]
    params: Map<String, Value>,
    #[schema(schema_with = job_field_schema)]
    job: Value,
    #[serde(default)]
    #[schema(schema_with = base64_files)]
    files: BTreeMap<String, String>,
    /// The values of the job's ${VARIABLES}.
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// URLs that replace the job's hosts.
    #[serde(default)]
    connections: Vec<String>,
}

fn job_field_schema() -> Object {
    text_or_object("The job, as in a submission. Only its `sources` are needed.")
}

/// Sends one query to a federated job's sources, and merges their lists.
#[utoipa::path(
    post, path = "/api/v1/search", operation_id = "search", tag = "Jobs",
    request_body = SearchBody,
    responses(
        (status = 200, description = "Done", body = FanOutSchema),
        BadInput, TooLarge, NotJson, Busy,
    ),
)]
async fn search(State(server): State<Arc<Server>>, request: Request) -> JsonResult<FanOut> {
    let (JsonBody(body), admission) = server.intake.read_body::<JsonBody<_>>(request).await?;
    let _in_progress = server.intake.begin_search()?;
    let SearchBody { query, columns, params, job, files, variables, connections } = body;
    let mut submission = Submission { job, files, variables, connections, ..Submission::default() };
    let policy = server.policy.clone();
    let (plan, secrets) = blocking(move || {
        let _admission = admission;
        let search = OneSearch { query, columns, params, show: Vec::new(), is_federated: true };
        submission.take_job()?.plan_search(search, &policy)
    })
    .await?;
    let answer = fan_out(Arc::new(plan), secrets, server.node.outbound()).await;
    Ok(Json(answer?))
}
