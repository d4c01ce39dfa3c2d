//! A job as a lasting thing: its page, and what can be done with it and its runs.

pub(super) mod actions;
pub(super) mod card;
mod page;
mod runs;
pub(super) mod variables;
pub(super) mod watch;

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::routing::{get, post};
use rufous_model::can_name_folder;

use super::frame::ConsolePage;
use crate::server::Server;

pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/jobs/{name}", get(page::page))
        .route("/jobs/{name}/run", post(actions::run_again))
        .route("/jobs/{name}/forget", post(actions::forget))
        .route("/jobs/{name}/watch", post(watch::save))
        .route("/jobs/{name}/accept", post(watch::accept))
        .route("/runs/{id}/resume", post(actions::resume))
        .route("/runs/{id}/note", post(actions::save_note))
}

/// The name in a path, which is safe to look for in the store.
pub(super) struct JobName(pub String);

impl<S: Send + Sync> FromRequestParts<S> for JobName {
    type Rejection = ConsolePage;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ConsolePage> {
        match Path::<String>::from_request_parts(parts, state).await {
            Ok(Path(name)) if can_name_folder(&name) => Ok(Self(name)),
            _ => Err(ConsolePage::not_found("this address names no job")),
        }
    }
}
