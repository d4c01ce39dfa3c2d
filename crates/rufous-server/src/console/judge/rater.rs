//! The page that a rater's link opens. The link's secret is its only key, and opens nothing else.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use maud::html;
use rufous_store::{RaterLink, RaterLinks, Run};

use super::desk::{Dealt, Desk, Turn};
use super::desks::Desks;
use super::page;
use crate::access::refuse_other_sites;
use crate::console::addresses::encoded;
use crate::console::frame::{ConsolePage, PageResult};
use crate::error::{ApiError, JsonResult};
use crate::server::Server;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new().route("/judge/{secret}", get(judge)).route("/judge/{secret}/turn", post(turn))
}

/// Looks a link up for every request, so that withdrawing it takes effect at once.
async fn find_link(server: &Server, secret: &str) -> Result<RaterLink, ApiError> {
    RaterLinks(server.node.store()).find(secret).await?.ok_or_else(|| {
        ApiError::new(StatusCode::NOT_FOUND, "this link has been withdrawn, or is not whole")
            .fix("ask for a new one")
    })
}

/// Opens the desk of the job's latest finished run that uses the link's set.
async fn open_desk(
    server: &Server,
    desks: &Desks,
    link: &RaterLink,
) -> Result<Arc<Desk>, ApiError> {
    let store = server.node.store();
    for id in Run::ids(store, &link.job).await?.iter().rev() {
        let is_usable = |run: &Run| run.history.is_finished() && run.plan.set_name() == link.set;
        if let Some(run) = Run::open_if_made(store, &link.job, id).await?.filter(is_usable) {
            return Ok(desks.of_run(run, true).await?);
        }
    }
    Err(ApiError::new(StatusCode::NOT_FOUND, "there is nothing to judge with this link")
        .fix("ask for a new one"))
}

async fn judge(
    State(server): State<Arc<Server>>,
    Extension(desks): Extension<Arc<Desks>>,
    Path(secret): Path<String>,
) -> PageResult {
    let link = find_link(&server, &secret).await?;
    let desk = open_desk(&server, &desks, &link).await?;
    desk.refresh().await?;
    let content = html! {
        p.note { "You are judging " b { (link.set) } " as " b { (link.rater) } "." }
        (page::cards(&desk, &format!("/judge/{}/turn", encoded(&secret)), Some(&link.rater), &[]))
        div data-live { @if let Some(choice) = desk.choice() { (page::agreement(&desk, &choice)) } }
    };
    Ok(ConsolePage::new("Judge", content).with_pictures())
}

async fn turn(
    State(server): State<Arc<Server>>,
    Extension(desks): Extension<Arc<Desks>>,
    Path(secret): Path<String>,
    headers: HeaderMap,
    Json(turn): Json<Turn>,
) -> JsonResult<Dealt> {
    refuse_other_sites(&Method::POST, &headers)?;
    let link = find_link(&server, &secret).await?;
    let open = desks.already_open(&link.job, None).await;
    let desk = match open.filter(|desk| desk.plan().set_name() == link.set) {
        Some(desk) => desk,
        None => open_desk(&server, &desks, &link).await?,
    };
    Ok(Json(desk.take_turn(&link.rater, turn).await?))
}
