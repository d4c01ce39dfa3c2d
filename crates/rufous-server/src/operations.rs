//! Probes and metrics. They need no token: they hold only counts, and a scraper should not be able to run jobs.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use rufous_actors::messages::{ListJobs, ListNodes};
use rufous_actors::{Meter, Totals};
use rufous_store::Status;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::error::{Answer, ApiError};
use crate::prometheus::Page;
use crate::server::Server;

const ENDINGS: [Status; 5] =
    [Status::Done, Status::DoneWithFailures, Status::Failed, Status::TimedOut, Status::Cancelled];

/// A coordinator serves nothing before it has its store and stops when it loses it, so it is ready while it is alive.
pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/health", get(coordinator_answers))
        .route("/livez", get(coordinator_answers))
        .route("/readyz", get(coordinator_answers))
        .route("/metrics", get(coordinator_metrics))
}

/// All that a worker serves.
pub async fn serve_worker(meter: Meter, listener: TcpListener) -> io::Result<()> {
    let no_such_route = async || {
        ApiError::new(StatusCode::NOT_FOUND, "a worker has only /livez, /readyz and /metrics")
            .fix("call its coordinator")
    };
    let routes = Router::new()
        .route("/livez", get(async || ok()))
        .route("/readyz", get(worker_is_ready))
        .route("/metrics", get(worker_metrics))
        .fallback(no_such_route);
    axum::serve(listener, routes.with_state(meter)).await
}

fn ok() -> Json<Value> {
    Json(json!({ "status": "ok" }))
}

async fn coordinator_answers(State(server): State<Arc<Server>>) -> Answer<Value> {
    server.node.ask(ListNodes).await?;
    Ok(ok())
}

async fn worker_is_ready(State(meter): State<Meter>) -> Answer<Value> {
    meter.read().offered_slots.map(|_| ok()).ok_or_else(|| {
        ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "this worker has not joined, or is draining")
    })
}

async fn coordinator_metrics(State(server): State<Arc<Server>>) -> Result<Page, ApiError> {
    let (jobs, workers) = (server.node.ask(ListJobs).await?, server.node.ask(ListNodes).await?);
    let totals = server.node.meter().read();
    let zeros = |statuses: &[Status]| -> BTreeMap<String, u64> {
        statuses.iter().map(|status| (status.to_string(), 0)).collect()
    };
    let (mut listed, mut ended) =
        (zeros(&[Status::Running, Status::WaitingForSecrets]), zeros(&ENDINGS));
    listed.extend(ended.clone());
    jobs.iter().for_each(|job| *listed.entry(job.status.to_string()).or_default() += 1);
    ended.extend(totals.jobs_ended.clone());
    let taking = || workers.iter().filter(|worker| !worker.draining);

    let mut page = Page::new("rufous");
    page.by("jobs", "Running jobs, and the latest that have ended.", "status", listed);
    page.by("jobs_ended_total", "Jobs that have ended.", "status", ended);
    let states = [("ready", taking().count()), ("draining", workers.len() - taking().count())];
    page.by("workers", "Workers that have joined, the local one included.", "state", states);
    add_work(&mut page, &totals, taking().map(|worker| worker.slots).sum());
    Ok(page)
}

async fn worker_metrics(State(meter): State<Meter>) -> Page {
    // A prefix of their own, or a sum over all nodes would count everything twice.
    let (totals, mut page) = (meter.read(), Page::new("rufous_worker"));
    let is_ready = u8::from(totals.offered_slots.is_some());
    page.one("ready", "Whether it has joined and is not draining.", is_ready);
    add_work(&mut page, &totals, totals.offered_slots.unwrap_or(0));
    page
}

fn add_work(page: &mut Page, totals: &Totals, slots: usize) {
    page.one("slots", "Batches that can run at once.", slots);
    page.one("slots_in_use", "Batches that are running.", totals.running_batches);
    page.one("requests_total", "Requests sent to search services.", totals.requests);
    page.one(
        "repeats_total",
        "Requests that were retries, or whose answers were lost.",
        totals.repeats,
    );
    page.one("elements_scored_total", "Elements that got their ranking.", totals.scored);
    page.by("failures_total", "Elements that a batch gave up on.", "reason", &totals.failures);
    page.by("batches_total", "Attempts at batches that have ended.", "outcome", totals.batches());
    page.one("restarts_total", "Actors and attempts that crashed or were lost.", totals.restarts);
    page.by(
        "stage_seconds_total",
        "Time in each stage, summed over requests.",
        "stage",
        totals.stage_seconds(),
    );
}
