//! The page that sets a job up, and edits it.
//!
//! The browser holds a draft: the job's text and its files. Each step sends the draft, and gets the
//! changed text back with the parts of the page that show it. So the page knows nothing of the format.

mod drafts;
mod page;
mod parts;
mod sample;
mod saving;
mod steps;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use crate::intake::MAX_SUBMISSION_BYTES;
use crate::server::Server;

pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/new/step", post(steps::take))
        .route("/new/save", post(saving::save_job))
        .route("/new/template", post(saving::save_template))
        .layer(DefaultBodyLimit::max(MAX_SUBMISSION_BYTES))
        .route("/new", get(page::page))
        .route("/new/draft", post(drafts::draft))
}
