//! Starting, watching and cancelling pipelines.

mod host;
mod register;
mod submission;

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use rufous_pipeline::PipelineReport;
use rufous_store::StoredPipelines;

use self::host::ServerHost;
pub(crate) use self::register::Register;
pub use self::submission::PipelineSubmission;
use crate::error::{Answer, ApiError};
use crate::export::download;
use crate::intake::MAX_SUBMISSION_BYTES;
use crate::server::{Server, blocking};

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/v1/pipelines", get(list).post(submit))
        .layer(DefaultBodyLimit::max(MAX_SUBMISSION_BYTES))
        .route("/api/v1/pipelines/{id}", get(show))
        .route("/api/v1/pipelines/{id}/cancel", post(cancel))
        .route("/api/v1/pipelines/{id}/files/{node}", get(file))
}

async fn submit(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<(StatusCode, Json<PipelineReport>), ApiError> {
    let (Json(submission), turn) = server.intake.read::<Json<PipelineSubmission>>(request).await?;
    let own = server.clone();
    let (pipeline, turn) = blocking(move || Ok((submission.load(&own.policy)?, turn))).await?;
    // In a task of its own, so that a caller who hangs up leaves no pipeline that is half started.
    let started = tokio::spawn(async move {
        let _turn = turn;
        let host = |number| ServerHost { server: server.clone(), number };
        server.pipelines.clone().start(pipeline, host).await
    });
    Ok((StatusCode::ACCEPTED, Json(started.await??)))
}

async fn list(State(server): State<Arc<Server>>) -> Answer<Vec<PipelineReport>> {
    Ok(Json(server.pipelines.latest().await?))
}

async fn show(State(server): State<Arc<Server>>, Path(id): Path<String>) -> Answer<PipelineReport> {
    Ok(Json(server.pipelines.find(&id).await?.1))
}

async fn cancel(
    State(server): State<Arc<Server>>,
    Path(id): Path<String>,
) -> Answer<PipelineReport> {
    Ok(Json(server.pipelines.cancel(&id).await?))
}

async fn file(
    State(server): State<Arc<Server>>,
    Path((id, node)): Path<(String, String)>,
) -> Result<Response, ApiError> {
    let (number, report) = server.pipelines.find(&id).await?;
    let written = |place: usize| Some((place, report.nodes.get(place)?.file.as_deref()?));
    let (place, path) = node.parse().ok().and_then(written).ok_or_else(|| {
        ApiError::new(StatusCode::NOT_FOUND, format!("node {node} of {id} has written no file"))
            .fix("give the node's place in `nodes`, counted from 0")
    })?;
    let _turn = server.intake.turn().await?;
    let content = StoredPipelines(server.node.store()).file(number, place).await?;
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    Ok(download(name, "application/octet-stream", content.into()))
}
