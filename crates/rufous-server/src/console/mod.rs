//! The pages. They are written here; their script only refreshes them and drives the editor.

mod comparing;
mod frame;
mod memory;
mod pipelines;
mod progress;
mod results;
mod settings;
mod sign_in;
mod status;

use std::sync::Arc;

use axum::http::{HeaderName, header};
use axum::routing::{get, post};
use axum::{Extension, Router, middleware};

use self::frame::Page;
use self::memory::Memory;
use crate::access::Access;
use crate::server::Server;

/// They check access themselves, since a browser is better sent to the sign-in page than refused.
pub(crate) fn routes(access: Access) -> Router<Arc<Server>> {
    let style = [rufous_report::STYLE, include_str!("console.css")].concat();
    Router::new()
        .route("/", get(status::page))
        .route("/new", get(async || Page::new("New job", include_str!("new.html").to_owned())))
        .route("/pipelines", get(pipelines::list))
        .route("/pipelines/{id}", get(pipelines::one))
        .route("/runs/{id}", get(results::page))
        .route("/runs/{id}/report.html", get(results::report))
        .route("/runs/{id}/settings", get(settings::page))
        .route("/runs/{id}/compare", get(comparing::settings))
        .route("/runs/{id}/query", get(comparing::query))
        .route_layer(middleware::from_fn_with_state(access.clone(), sign_in::require))
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::leave))
        .route_layer(middleware::from_fn(frame::surround))
        .route("/console.css", get(asset("text/css; charset=utf-8", style)))
        .route("/console.js", get(asset(SCRIPT, include_str!("console.js").to_owned())))
        .route("/new.js", get(asset(SCRIPT, include_str!("new.js").to_owned())))
        .layer(Extension(Arc::new(Memory::default())))
        .layer(Extension(access))
}

const SCRIPT: &str = "text/javascript; charset=utf-8";

fn asset(kind: &'static str, content: String) -> ([(HeaderName, &'static str); 2], String) {
    ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], content)
}
