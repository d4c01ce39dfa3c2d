//! The playground: any query, live, under the baseline and under a setting that sliders move.

mod bench;
mod page;

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use rufous_model::QueryKey;
use rufous_report::render;
use rufous_report::views::explanation::{ExplanationLayout, explanation};
use rufous_run::JobId;
use serde::Serialize;

use self::bench::{Bench, Grade, Trial};
use super::recent::Recent;
use crate::error::{ApiError, JsonResult};
use crate::server::Server;

const BENCHES_KEPT: usize = 4;

type Benches = Arc<Recent<Bench>>;

pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/runs/{id}/playground", get(page::page))
        .route("/runs/{id}/playground/search", post(search))
        .route("/runs/{id}/playground/grade", post(grade))
        .layer(Extension(Benches::new(Recent::new(BENCHES_KEPT))))
}

/// `basis` is what the page was given to tell its run and job file from later ones with that id.
async fn bench(
    server: &Server,
    benches: &Benches,
    id: &JobId,
    basis: &str,
) -> Result<Arc<Bench>, ApiError> {
    benches.get(format!("{id} {basis}"), Bench::open(server, id)).await
}

#[derive(Serialize)]
struct Shown {
    html: String,
    /// What a grade for one of the hits is stored under.
    query: QueryKey,
}

async fn search(
    State(server): State<Arc<Server>>,
    Extension(benches): Extension<Benches>,
    Path(id): Path<JobId>,
    Json(trial): Json<Trial>,
) -> JsonResult<Shown> {
    let _in_flight = server.intake.begin_search()?;
    let (found, query) =
        bench(&server, &benches, &id, &trial.basis).await?.search(&server, trial).await?;
    let names = if found.sides.len() > 1 { ["Baseline", "Yours"] } else { ["The ranking", ""] };
    let layout = ExplanationLayout { names, metric: None, has_pictures: true, has_requests: true };
    Ok(Json(Shown { html: render::html(&explanation(&found, layout)).into_string(), query }))
}

async fn grade(
    State(server): State<Arc<Server>>,
    Extension(benches): Extension<Benches>,
    Path(id): Path<JobId>,
    Json(grade): Json<Grade>,
) -> JsonResult<()> {
    Ok(Json(bench(&server, &benches, &id, &grade.basis).await?.grade(grade).await?))
}
