//! The console's pages. The server writes them and their changing parts; the scripts only put those in
//! place, keep drafts, and drive the Judge page.

mod addresses;
mod assets;
mod cache;
mod chosen_sides;
mod compare;
mod frame;
mod job;
mod judge;
mod pipelines;
mod playground;
mod queries;
mod recent;
mod settings;
mod setup;
mod shown_run;
mod sides;
mod sign_in;
mod status;
mod verdict;
mod widgets;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Extension, Router, middleware};

use self::cache::ResultCache;
pub(crate) use self::frame::no_such_address;
use crate::access::Access;
use crate::server::Server;

/// The pages check access themselves, since a browser is better sent to sign in than refused.
pub(crate) fn routes(access: Access) -> Router<Arc<Server>> {
    Router::new()
        .route("/", get(status::page))
        .route("/pipelines", get(pipelines::list))
        .route("/pipelines/{id}", get(pipelines::one))
        .route("/compare", get(compare::of_runs))
        .route("/runs/{id}", get(verdict::page))
        .route("/runs/{id}/report.html", get(verdict::report))
        .route("/runs/{id}/settings", get(settings::page))
        .route("/runs/{id}/compare", get(compare::page))
        .route("/runs/{id}/queries", get(queries::list))
        .route("/runs/{id}/query", get(queries::one))
        .merge(setup::routes())
        .merge(job::routes())
        .merge(playground::routes())
        .merge(judge::owner_routes())
        .route_layer(middleware::from_fn_with_state(access.clone(), sign_in::require))
        .merge(judge::rater_routes())
        .route("/sign-in", get(sign_in::form).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route_layer(middleware::from_fn(frame::surround))
        .merge(assets::routes())
        .layer(Extension(Arc::new(judge::Desks::default())))
        .layer(Extension(Arc::new(ResultCache::default())))
        .layer(Extension(access))
}
