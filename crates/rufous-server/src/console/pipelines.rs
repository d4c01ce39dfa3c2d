//! The pipelines, with each node's state.

use std::sync::Arc;

use axum::extract::{Path, State};
use indicatif::HumanCount;
use rufous_pipeline::{PipelineReport, StepReport};
use rufous_report::html::{link, markup_table, section, text, texts};

use super::frame::{Page, Shown};
use super::progress::{address, badge, duration, encoded, time};
use crate::server::Server;

pub(super) async fn list(State(server): State<Arc<Server>>) -> Shown {
    let reports = server.pipelines.latest().await?;
    let cards = match reports.is_empty() {
        true => "<p class=empty>No pipeline has run here yet. Send one with \
                 <code>rufous pipeline FILE --server URL</code>.</p>"
            .to_owned(),
        false => reports.iter().map(card).collect(),
    };
    Ok(Page::new("Pipelines", format!("<h1>Pipelines</h1><div data-live>{cards}</div>")))
}

pub(super) async fn one(State(server): State<Arc<Server>>, Path(id): Path<String>) -> Shown {
    let (_, report) = server.pipelines.find(&id).await?;
    let printing = report.nodes.iter().filter(|node| !node.printed.is_empty());
    let printed = printing.map(|node| {
        let note = node.description.as_deref().unwrap_or_default();
        section(&node.component, note, &format!("<pre class=scroll>{}</pre>", text(&node.printed)))
    });
    let live = if report.status.has_ended() { "" } else { " data-live" };
    let (card, printed) = (card(&report), String::from_iter(printed));
    Ok(Page::new(&id, format!("<h1>{}</h1><div{live}>{card}{printed}</div>", text(&report.name))))
}

fn card(report: &PipelineReport) -> String {
    let id = text(&report.id);
    let end = match report.status.has_ended() {
        true => format!("<span class=note>{}</span>", duration(report.seconds)),
        false => format!(
            "<button data-cancel='{id}' data-of=pipelines aria-label='Cancel {id}'>Cancel</button>"
        ),
    };
    let header = texts(&["node", "type", "after", "state", "took", "result"]);
    let rows = report.nodes.iter().enumerate().map(|(place, node)| {
        let took = Some(node.seconds).filter(|seconds| *seconds > 0.0).map(duration);
        let mut row = texts(&[&node.component, &node.type_name, &node.sources.join(", ")]);
        row.extend([badge(node.state), took.unwrap_or_default(), result(report, place, node)]);
        row
    });
    format!(
        "<article class=card data-key='{id}'><div class=row><h3>{}</h3>{}{}{end}</div>\
         <div class='listing nodes'>{}</div></article>\n",
        link(&format!("/pipelines/{}", encoded(&report.id)), &report.id),
        badge(report.status),
        time(&report.started_at),
        markup_table(&header, rows),
    )
}

fn result(report: &PipelineReport, place: usize, node: &StepReport) -> String {
    let mut lines = Vec::new();
    if let Some(job) = &node.job {
        let (done, elements) = (HumanCount(job.done), HumanCount(job.elements));
        lines.push(format!(
            "{}: {done} of {elements}",
            link(&address(&job.id), &job.id.to_string())
        ));
    } else {
        lines.extend(node.gives.first().map(|value| text(value)));
    }
    let route = format!("/api/v1/pipelines/{}/files/{place}", encoded(&report.id));
    lines.extend(node.file.as_ref().map(|file| link(&route, file)));
    lines.extend(node.message.iter().chain(&node.warnings).map(|line| text(line)));
    lines.join("<br>")
}
