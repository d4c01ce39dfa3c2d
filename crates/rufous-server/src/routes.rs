//! The routes. Each is one message to the node.

use std::io;
use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, FromRequest, Path, Request, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use rufous_actors::messages::{Cancel, ListJobs, ListNodes, ShowJob};
use rufous_actors::{Error, JobId, JobReport, Node, NodeReport};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::access::{self, Access};
use crate::error::ApiError;
use crate::{Policy, Submission};

const MAX_BODY_BYTES: usize = 512 << 20;
const MAX_RUNNING_JOBS: usize = 100;
const SUBMISSIONS_AT_ONCE: usize = 4;

struct Server {
    node: Node,
    policy: Policy,
    /// Bounds the memory that bodies take; further submissions wait.
    reading: Semaphore,
}

type Answer<T> = Result<Json<T>, ApiError>;

/// Without a `token`, whoever reaches the listener may use the API.
pub async fn serve(
    node: Node,
    listener: TcpListener,
    token: Option<&str>,
    policy: Policy,
) -> io::Result<()> {
    let access = match token {
        Some(token) => Access::Token(blake3::hash(token.trim().as_bytes())),
        None if listener.local_addr()?.ip().is_loopback() => Access::ThisMachine,
        None => Access::Anyone,
    };
    let routes = Router::new()
        .route("/api/v1/jobs", get(jobs).post(submit))
        .route("/api/v1/jobs/{id}", get(job))
        .route("/api/v1/jobs/{id}/cancel", post(cancel))
        .route("/api/v1/nodes", get(nodes))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(access, access::check))
        .route("/health", get(health))
        .fallback(async || ApiError(StatusCode::NOT_FOUND, "there is no such route".to_owned()))
        .with_state(Arc::new(Server {
            node,
            policy,
            reading: Semaphore::new(SUBMISSIONS_AT_ONCE),
        }));
    axum::serve(listener, routes).await
}

async fn submit(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<(StatusCode, Json<Value>), ApiError> {
    let _reading = server.reading.acquire().await;
    let Json(submission) = Json::<Submission>::from_request(request, &()).await?;
    if server.node.ask(ListJobs).await?.iter().filter(|job| !job.has_ended()).count()
        >= MAX_RUNNING_JOBS
    {
        return Err(ApiError(
            StatusCode::TOO_MANY_REQUESTS,
            format!("{MAX_RUNNING_JOBS} jobs are running; submit this one when one has ended"),
        ));
    }
    let (node, policy) = (server.node.clone(), server.policy.clone());
    let (message, warnings) = tokio::task::spawn_blocking(move || submission.read(&policy))
        .await
        .map_err(|_| Error::Stopped)??;
    // In a task of its own, so that a caller who hangs up leaves no run that is half started.
    let id = tokio::spawn(async move { node.ask(message).await })
        .await
        .map_err(|_| Error::Stopped)??;
    Ok((StatusCode::ACCEPTED, Json(json!({ "id": id, "warnings": warnings }))))
}

async fn jobs(State(server): State<Arc<Server>>) -> Answer<Vec<JobReport>> {
    Ok(Json(server.node.ask(ListJobs).await?))
}

async fn job(State(server): State<Arc<Server>>, Path(id): Path<JobId>) -> Answer<JobReport> {
    Ok(Json(server.node.ask(ShowJob(id)).await?))
}

async fn cancel(
    State(server): State<Arc<Server>>,
    Path(id): Path<JobId>,
    request: Request,
) -> Answer<JobReport> {
    // Any web page can make a browser send a POST without a body, and the browser then names the page.
    if request.headers().contains_key(axum::http::header::ORIGIN) {
        return Err(ApiError(StatusCode::FORBIDDEN, "web pages cannot cancel jobs".to_owned()));
    }
    Ok(Json(server.node.ask(Cancel(id)).await?))
}

async fn nodes(State(server): State<Arc<Server>>) -> Answer<Vec<NodeReport>> {
    Ok(Json(server.node.ask(ListNodes).await?))
}

async fn health(State(server): State<Arc<Server>>) -> Answer<Value> {
    server.node.ask(ListNodes).await?;
    Ok(Json(json!({ "status": "ok" })))
}
