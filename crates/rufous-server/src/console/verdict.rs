//! A run's own page: its progress while it runs, and then its verdict.

use axum::response::Response;
use maud::{Markup, html};
use rufous_actors::Error;
use rufous_actors::messages::ShowJob;
use rufous_report::views;
use rufous_results::Results;
use rufous_run::JobReport;

use super::addresses;
use super::frame::{ConsolePage, PageResult};
use super::job::{actions, card};
use super::shown_run::{JUDGE, PLAYGROUND, QUERIES, ShownRun, VERDICT};
use super::sides::Choice;
use super::widgets::{badge, time};
use crate::download::download;
use crate::server::blocking;

pub(super) async fn page(mut run: ShownRun) -> PageResult {
    // The verdict is about the baseline and the best setting, and so are its links.
    run.choice = Choice::default();
    let report = match run.server.node.ask(ShowJob(run.id.clone())).await {
        Ok(report) if !report.has_ended() => return Ok(running(&run, &report)),
        Ok(report) => Some(report),
        // Another process runs it, or was killed while it did.
        Err(Error::UnknownJob(_)) => None,
        Err(error) => return Err(error.into()),
    };
    if report.as_ref().is_some_and(|it| it.status.is_finished()) && !run.results.is_finished() {
        // It has ended since its journal was read.
        run.results = Results::of_run(run.server.open_run(&run.id).await?);
    }
    let (overview, plan, metric) = (run.overview().await?, run.plan().clone(), run.metric);
    // A search's curves take a fit of its model.
    let findings =
        blocking(move || Ok(views::report::findings(&plan, metric, &overview, true))).await?;
    let content = html! {
        @if let Some(report) = &report {
            p.note { (badge(report.status)) " " (time(&report.started_at)) " · " (views::job::totals(report)) }
            (card::notices(report))
        }
        (next_step(&run, report.as_ref()).await?)
        (run.render(findings))
        (ending(&run).await?)
    };
    Ok(run.page(VERDICT, "", content).with_pictures())
}

/// Offers what the run lacks: its end, its failed requests, or labels.
async fn next_step(run: &ShownRun, report: Option<&JobReport>) -> Result<Markup, ConsolePage> {
    let (stored, failed) = (run.results.run(), report.map_or(0, |report| report.failed));
    Ok(html! {
        @if !run.results.is_finished() {
            div.empty {
                p { "This run has not come to its end, so what follows rests on a part of it." }
                (actions::resume_form(&run.server, stored, false).await?)
            }
        } @else {
            @if failed > 0 { (actions::resume_form(&run.server, stored, true).await?) }
            @if let Some(notice) = run.newer_labels_notice().await {
                (notice)
            } @else if run.plan().lacks_judgements() {
                p { a.primary href=(run.address(JUDGE)) { "Judge the hits" } }
            }
        }
    })
}

pub(super) async fn report(run: ShownRun) -> Result<Response, ConsolePage> {
    let overview = run.cache.overview(&run.results, run.metric).await?;
    let stored = run.results.run();
    let day = stored.started_at.split('T').next().unwrap_or_default();
    let name = format!("{}-{}-{day}.html", stored.plan.name, stored.id);
    let page =
        blocking(move || Ok(rufous_report::page(&run.results, run.metric, &overview))).await?;
    Ok(download(&name, "text/html; charset=utf-8", page.into_string().into()))
}

fn running(run: &ShownRun, report: &JobReport) -> ConsolePage {
    let content = html! {
        (run.heading())
        div data-live {
            (card::running(report, run.cache.interim_leader(&run.server, report)))
            p.note { "The results will appear here when it has ended." }
        }
    };
    ConsolePage::new(&run.id.to_string(), content)
}

async fn ending(run: &ShownRun) -> Result<Markup, ConsolePage> {
    let note = run.results.run().note().await?;
    Ok(html! {
        section {
            h2 { "What next" }
            p.row {
                a href=(run.address(JUDGE)) { "Judge more hits" }a href=(run.address(QUERIES)) { "Look through all queries" }
                a href=(run.address(PLAYGROUND)) { "Try queries of your own" }
                a href=(addresses::editor(&run.plan().name)) { "Edit the job" }
                a href=(addresses::job(&run.plan().name)) { "Run it again, or on a schedule" }
            }
            form.row method="post" action={ (addresses::run(&run.id)) "/note" } {
                label { "A note on this run " input name="note" maxlength=(actions::LONGEST_NOTE) value=[note]; }
                button { "Save the note" }
            }
        }
        section {
            h2 { "Downloads" }
            p.row {
                a href=(run.address("/report.html")) { "This report, as one HTML file" }
                a href=(addresses::export(&run.id, "csv")) { "Every score as CSV" }
                a href=(addresses::export(&run.id, "jsonl")) { "as JSON lines" }
                a href=(addresses::export(&run.id, "parquet")) { "as Parquet" }
            }
        }
    })
}
