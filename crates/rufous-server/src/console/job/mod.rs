//! A job as a lasting thing: its page, and what can be done with it and its runs.

pub(super) mod actions;
pub(super) mod card;
mod name;
mod page;
mod runs;
pub(super) mod variables;
pub(super) mod watch;

use std::sync::Arc;

use axum::Router;

use axum::routing::{get, post};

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
