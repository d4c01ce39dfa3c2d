//! The pipelines, with each node's state.

use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};
use rufous_pipeline::{PipelineReport, StepReport};
use rufous_report::render::message;
use rufous_report::words::{duration, grouped};

use super::addresses;
use super::frame::{ConsolePage, PageResult};
use super::widgets::{badge, listing, run_link, time};
use crate::server::Server;

pub(super) async fn list(State(server): State<Arc<Server>>) -> PageResult {
    let reports = server.pipelines.latest().await?;
    let content = html! {
        h1 { "Pipelines" }
        div data-live {
            @for report in &reports { (card(report)) }
            @if reports.is_empty() {
                p.empty {
                    "No pipeline has run here yet. A pipeline is a file of jobs and the steps between them. "
                    "It is sent here from a terminal or through the API, and this page then follows it."
                }
            }
        }
    };
    Ok(ConsolePage::new("Pipelines", content))
}

pub(super) async fn one(State(server): State<Arc<Server>>, Path(id): Path<String>) -> PageResult {
    let (_, report) = server.pipelines.find(&id).await?;
    let content = html! {
        h1 { (report.name) }
        div data-live[!report.status.has_ended()] {
            (card(&report))
            @for node in report.nodes.iter().filter(|node| !node.printed.is_empty()) {
                section {
                    h2 { (node.component) }
                    p.note { (node.description.as_deref().unwrap_or_default()) }
                    pre { (node.printed) }
                }
            }
        }
    };
    Ok(ConsolePage::new(&id, content))
}

fn card(report: &PipelineReport) -> Markup {
    let id = &report.id;
    let mut rows = Vec::new();
    for (index, node) in report.nodes.iter().enumerate() {
        rows.push(vec![
            html! { (node.component) },
            html! { (node.type_name) },
            html! { (node.sources.join(", ")) },
            badge(node.state),
            html! { @if node.seconds > 0.0 { (duration(node.seconds)) } },
            result(id, index, node),
        ]);
    }
    html! {
        article.card data-key=(id) {
            div.row {
                h3 { a href=(addresses::pipeline(id)) { (id) } }
                (badge(report.status))
                (time(&report.started_at))
                @if report.status.has_ended() {
                    span.note { (duration(report.seconds)) }
                } @else {
                    button data-cancel=(id) data-of="pipelines" aria-label={ "Cancel " (id) } {
                        "Cancel"
                    }
                }
            }
            div.nodes { (listing(&["node", "type", "after", "state", "took", "result"], &rows)) }
        }
    }
}

/// Shows a node's job or first value, its file, and its messages, one to a line.
fn result(pipeline: &str, index: usize, node: &StepReport) -> Markup {
    html! {
        @if let Some(job) = &node.job {
            div { (run_link(&job.id)) ": " (grouped(job.done)) " of " (grouped(job.elements)) }
        } @else if let Some(value) = node.gives.first() {
            div { (value) }
        }
        @if let Some(file) = &node.file {
            div { a href=(addresses::pipeline_file(pipeline, index)) { (file) } }
        }
        @for line in node.message.iter().chain(&node.warnings) { div { (message(line)) } }
    }
}
