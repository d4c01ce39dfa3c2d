//! A job's page: what to do next, its runs, its metrics over time, its schedule and its file.

use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use maud::{Markup, html};
use rufous_report::{render, views};
use rufous_results::{JobHistory, Results};
use rufous_run::{JobId, JobReport};
use rufous_store::{DefinitionPlace, Run, Status};

use super::name::JobName;
use super::{actions, card, runs, watch};
use crate::console::addresses;
use crate::console::cache::ResultCache;
use crate::console::frame::{ConsolePage, PageResult};
use crate::console::shown_run::{JUDGE, PLAYGROUND};
use crate::console::widgets::warnings;
use crate::error::ApiError;
use crate::kept_jobs::KeptJob;
use crate::server::Server;

pub(super) async fn page(
    State(server): State<Arc<Server>>,
    Extension(cache): Extension<Arc<ResultCache>>,
    JobName(name): JobName,
) -> PageResult {
    let reports = server.runs.page(0, usize::MAX, |run| run.job_name == name).await?.runs;
    let (history, kept) =
        (history(&server, &cache, &name, &reports).await?, KeptJob::of_job(&server, &name).await?);
    if history.runs.is_empty() && history.warnings.is_empty() && kept.is_none() {
        return Err(ConsolePage::not_found("there is no such job"));
    }
    let own_watch = server.watches.of(&name).await;
    let latest = history.runs.last().map(|run| JobId::new(&name, &run.id));
    let finished = reports.iter().find(|run| run.status.is_finished());
    let content = html! {
        h1 { (name) }
        p.row {
            @if kept.is_some() { a href=(addresses::editor(&name)) { "Edit" } }
            @if let Some(run) = finished {
                a href=(addresses::run(&run.id)) { "The latest verdict" }
                a href={ (addresses::run(&run.id)) (JUDGE) } { "Judge" }
                a href={ (addresses::run(&run.id)) (PLAYGROUND) } { "Playground" }
            }
        }
        @if let Some(kept) = &kept {
            @if let Some(id) = &latest && has_other_file(&server, id, kept).await {
                p.note { "The job file below is not the one that " (id) " was started with." }
            }
            (actions::run_form(&server, &name, kept, latest))
        } @else {
            p.empty {
                "The server has no file of this job: it was run elsewhere, or holds a credential. To run it from here, paste it into "
                a href="/new" { "New job" } "."
            }
        }
        div data-live {
            div { (watch::alerts(&name, &own_watch, reports.first())) (warnings(&history.warnings)) }
            div {
                @for report in reports.iter().filter(|it| matches!(it.status, Status::Running | Status::WaitingForSecrets)) {
                    (card::running(report, cache.interim_leader(&server, report)))
                }
            }
            div { (runs::section(&name, &history, &reports, &own_watch)) }
            div { (render::html(&views::history::charts(&history))) }
        }
        (watch::form(&server, &name, &own_watch, kept.as_ref()))
        @if let Some(kept) = &kept { (job_file(&name, kept)) }
    };
    Ok(ConsolePage::new(&name, content))
}

/// Reads the job's history anew whenever a run is added, or its status changes.
async fn history(
    server: &Server,
    cache: &ResultCache,
    name: &str,
    reports: &[JobReport],
) -> Result<Arc<JobHistory>, ApiError> {
    let store = server.node.store();
    let state = |run: &JobReport| {
        (run.started_at.clone(), run.status, run.has_ended().then_some(run.requests))
    };
    let key = format!(
        "{name} {:?} {:?}",
        Run::ids(store, name).await?,
        Vec::from_iter(reports.iter().map(state))
    );
    cache.histories.get(key, async { Ok(Results::history_of(store, name).await?) }).await
}

/// Returns whether a run is known to have been started with another text or other files.
async fn has_other_file(server: &Server, id: &JobId, kept: &KeptJob) -> bool {
    let (name, number) = id.parts().unwrap_or_default();
    let own = DefinitionPlace::of_run_named(server.node.store(), name, number).get().await;
    own.is_ok_and(|own| own.is_some_and(|own| own.version() != kept.definition.version()))
}

fn job_file(name: &str, kept: &KeptJob) -> Markup {
    let definition = &kept.definition;
    html! {
        section {
            h2 { "The job file" }
            pre tabindex="0" { (definition.job) }
            @for url in &definition.connections { p { "Its requests go to " code { (url) } " instead." } }
            @if !definition.files.is_empty() {
                p { "Its files: " (Vec::from_iter(definition.files.keys().map(String::as_str)).join(", ")) }
            }
            form method="post" action={ (addresses::job(name)) "/forget" }
                data-confirm={ "Delete the file of " (name) ", with its schedule and gates? Its runs and judgements stay." } {
                button { "Delete the job file" }
            }
        }
    }
}
