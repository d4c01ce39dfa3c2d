//! A run's Judge page as its owner sees it: the cards, the leader and the doubt, and raters' links.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::HeaderMap;
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Extension, Form, Json, Router};
use maud::{Markup, html};
use rufous_report::{render, views};
use rufous_results::Rescore;
use rufous_results::judgements::check_rater;
use rufous_run::JobId;
use rufous_store::ResultsError;
use serde::Deserialize;
use tokio::runtime::Handle;

use super::chooser::Choice;
use super::desk::{Dealt, Turn};
use super::desks::Desks;
use super::{links, page};
use crate::access::Access;
use crate::console::addresses;
use crate::console::frame::{ConsolePage, PageResult};
use crate::console::queries::{QueryName, explain, find_query};
use crate::console::shown_run::{JUDGE, ShownRun};
use crate::console::sides::Sides;
use crate::console::widgets;
use crate::error::JsonResult;
use crate::server::{Server, blocking};

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/runs/{id}/judge", get(judge))
        .route("/runs/{id}/judge/turn", post(turn))
        .route("/runs/{id}/judge/draw", post(draw))
        .route("/runs/{id}/judge/rescore", post(rescore))
        .route("/runs/{id}/judge/links", post(add_link))
        .route("/runs/{id}/judge/withdraw", post(withdraw_link))
}

async fn judge(
    State(server): State<Arc<Server>>,
    Extension(desks): Extension<Arc<Desks>>,
    Extension(access): Extension<Access>,
    Query(QueryName { query }): Query<QueryName>,
    run: ShownRun,
) -> PageResult {
    let stored = run.results.run().clone();
    let desk = run.in_time(async move { Ok(desks.of_run(stored, false).await?) }).await?;
    desk.refresh().await?;
    let mut first = Vec::new();
    if let Some(query) = find_query(run.plan(), &query) {
        first = desk
            .ungraded_cards(query, &explain(&run, &Sides::of(&run).await?, query).await?.unjudged())
            .await;
    }

    let links =
        links::section(server.node.store(), run.plan(), access.needs_token(), |it| run.address(it));

    let content = html! {
        div.judging {
            (page::cards(&desk, &run.address("/judge/turn"), None, &first))
            div data-live {
                @if let Some(problem) = desk.problem() { (widgets::problem(&problem)) }
                @match desk.choice() {
                    Some(choice) => { (standing(&run, &choice)) (page::agreement(&desk, &choice)) }
                    None => p.empty role="status" {
                        "This run is large, and is being read. You can begin: until it is known who leads, \
                         the cards are the most disputed hits of its heaviest queries."
                    }
                }
            }
        }
        (links.await?)
    };
    Ok(run.page(JUDGE, "", content).with_pictures())
}

/// Writes who leads and how sure that is, with what can be done about it.
fn standing(run: &ShownRun, choice: &Choice) -> Markup {
    html! {
        (render::html(&views::labelling::standing(run.plan(), &choice.assessment)))
        @if choice.assessment.labelling.judged > 0 {
            div.row.actions {
                form method="post" action=(run.address("/judge/rescore")) {
                    button.primary { "Save as a run, and see the verdict" }
                }
                @if choice.assessment.can_draw() {
                    form method="post" action=(run.address("/judge/draw")) { button { "Confirm the leader now" } }
                }
            }
        }
    }
}

async fn turn(
    State(server): State<Arc<Server>>,
    Extension(desks): Extension<Arc<Desks>>,
    Path(id): Path<JobId>,
    Json(turn): Json<Turn>,
) -> JsonResult<Dealt> {
    let (job, number) = id.parts().unwrap_or_default();
    let desk = match desks.already_open(job, Some(number)).await {
        Some(desk) => desk,
        None => desks.of_run(server.open_run(&id).await?, false).await?,
    };
    let rater = check_rater(&turn.rater).map_err(ResultsError::from)?;
    Ok(Json(desk.take_turn(&rater, turn).await?))
}

async fn draw(
    Extension(desks): Extension<Arc<Desks>>,
    run: ShownRun,
) -> Result<Redirect, ConsolePage> {
    desks.of_run(run.results.run().clone(), false).await?.draw_now().await?;
    Ok(Redirect::to(&run.address(JUDGE)))
}

async fn rescore(run: ShownRun) -> Result<Redirect, ConsolePage> {
    let _permit = run.cache.read_permits.acquire().await;
    let results = run.results.clone();
    let report =
        blocking(move || Ok(Handle::current().block_on(results.rescore(Rescore::new()))?)).await?;
    run.server.runs.expire().await;
    run.server.watches.call_for_gates();
    Ok(Redirect::to(&addresses::run(&report.id)))
}

#[derive(Deserialize)]
struct NewLink {
    rater: String,
}

async fn add_link(
    State(server): State<Arc<Server>>,
    run: ShownRun,
    headers: HeaderMap,
    Form(NewLink { rater }): Form<NewLink>,
) -> PageResult {
    let content = html! {
        (links::create(server.node.store(), run.plan(), &rater, &headers).await?)
        p { a href=(run.address(JUDGE)) { "Back to judging" } }
    };
    Ok(ConsolePage::new("A link for a rater", html! { h1 { "A link for a rater" } (content) }))
}

#[derive(Deserialize)]
struct OldLink {
    id: String,
}

async fn withdraw_link(
    State(server): State<Arc<Server>>,
    run: ShownRun,
    Form(OldLink { id }): Form<OldLink>,
) -> Result<Redirect, ConsolePage> {
    links::withdraw(server.node.store(), run.plan(), &id).await?;
    Ok(Redirect::to(&run.address(JUDGE)))
}
