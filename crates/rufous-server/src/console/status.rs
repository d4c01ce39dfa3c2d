//! The first page: what needs attention, the running jobs, all jobs, the latest runs and the workers.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Query, State};
use maud::{Markup, html};
use rufous_actors::NodeReport;
use rufous_actors::messages::{ListJobs, ListNodes};
use rufous_report::views;
use rufous_report::words::{duration, grouped};
use rufous_run::JobReport;
use rufous_store::{JobWatch, Status};
use serde::Deserialize;

use super::addresses;
use super::cache::ResultCache;
use super::frame::{ConsolePage, PageResult};
use super::job::{card, watch};
use super::widgets::{badge, listing, run_link, time};
use crate::server::Server;

const DEFAULT_HISTORY: usize = 20;
const LONGEST_HISTORY: usize = 1000;

#[derive(Deserialize)]
pub(super) struct HistoryLength {
    history: Option<usize>,
}

pub(super) async fn page(
    State(server): State<Arc<Server>>,
    Extension(cache): Extension<Arc<ResultCache>>,
    Query(length): Query<HistoryLength>,
) -> PageResult {
    let most = length.history.unwrap_or(DEFAULT_HISTORY).min(LONGEST_HISTORY);
    let is_open =
        |job: &JobReport| matches!(job.status, Status::Running | Status::WaitingForSecrets);
    let running =
        Vec::from_iter(server.node.ask(ListJobs).await?.into_iter().rev().filter(is_open));
    // One more than is listed tells whether there are older ones.
    let ended = server
        .runs
        .page(0, most + 1, |job| running.iter().all(|other| other.id != job.id))
        .await?
        .runs;
    let (latest, watches) = (server.runs.latest_of_each_job().await?, server.watches.all().await);
    let names = server.runs.job_names().await?;
    let nodes = server.node.ask(ListNodes).await?;
    let content = html! {
        h1 { "Jobs" }
        div data-live {
            div { @for (name, own) in &watches { (watch::alerts(name, own, latest.get(name))) } }
            div {
                @if names.is_empty() {
                    p.empty {
                        "No job has run here yet. " a href="/new" { "Create your first job" }
                        ": it needs one search request and some queries."
                    }
                } @else {
                    (jobs(&names, &latest, &watches))
                }
            }
            section hidden[running.is_empty()] {
                h2 { "Running" }
                @for job in &running { (card::running(job, cache.interim_leader(&server, job))) }
            }
            section hidden[ended.is_empty()] { h2 { "History" } (history(&ended, most)) }
            section { h2 { "Workers" } (workers(&nodes)) }
        }
    };
    Ok(ConsolePage::new("Jobs", content))
}

fn jobs(
    names: &[String],
    latest: &BTreeMap<String, JobReport>,
    watches: &BTreeMap<String, JobWatch>,
) -> Markup {
    let row = |name: &String| {
        vec![
            html! { a href=(addresses::job(name)) { (name) } },
            html! { @if let Some(run) = latest.get(name) { (time(&run.started_at)) " " (badge(run.status)) } @else { "none" } },
            watches.get(name).and_then(watch::next_run).unwrap_or_default(),
        ]
    };
    listing(&["job", "latest run", "next run"], &Vec::from_iter(names.iter().map(row)))
}

fn workers(nodes: &[NodeReport]) -> Markup {
    if nodes.is_empty() {
        return html! {
            p.empty { "No worker has joined, so jobs wait. Ask the server's operator to start one." }
        };
    }
    listing(&["worker", "state", "batches"], &Vec::from_iter(nodes.iter().map(worker_cells)))
}

fn worker_cells(node: &NodeReport) -> Vec<Markup> {
    let state = if node.draining {
        "leaving"
    } else if node.batches == 0 {
        "idle"
    } else {
        "working"
    };
    let load = html! {
        progress max=(node.slots) value=(node.batches) aria-label={ "Load of " (node.name) } {}
        " " (node.batches) " of " (node.slots)
    };
    vec![html! { (node.name) }, html! { (state) }, load]
}

fn history(jobs: &[JobReport], most: usize) -> Markup {
    let header = ["run", "status", "started", "took", "requests", "best setting", "its score"];
    let rows = Vec::from_iter(jobs.iter().take(most).map(history_cells));
    html! {
        (listing(&header, &rows))
        @if jobs.len() > most && most < LONGEST_HISTORY {
            p { a href={ "/?history=" (5 * most.max(1)) } { "Show older runs" } }
        }
    }
}

fn history_cells(job: &JobReport) -> Vec<Markup> {
    let best = job.leaderboard.as_ref().and_then(views::job::best_and_score);
    let [setting, score] = best.unwrap_or_default();
    vec![
        run_link(&job.id),
        badge(job.status),
        time(&job.started_at),
        html! { (duration(job.seconds)) },
        html! { (grouped(job.requests)) },
        html! { (setting) },
        html! { (score) },
    ]
}
