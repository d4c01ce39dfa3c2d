//! The table of a job's runs, from which two are chosen to compare.

use maud::{Markup, Render, html};
use rufous_report::Text;
use rufous_report::render::markup_table;
use rufous_report::views::history::{ResultColumns, whose_means};
use rufous_results::{JobHistory, PastRun};
use rufous_run::{JobId, JobReport};
use rufous_store::{GateCheck, JobWatch, Status};

use super::actions::resume_button;
use crate::console::addresses;
use crate::console::widgets::{badge, time};

const RUNS_LISTED: usize = 400;

pub(super) fn section(
    name: &str,
    history: &JobHistory,
    reports: &[JobReport],
    watch: &JobWatch,
) -> Markup {
    let Some(latest) = history.runs.last() else {
        return html! { p.empty { "The job has not run yet." } };
    };
    let mut finished =
        history.runs.iter().rev().filter(|run| run.status.is_some_and(Status::is_finished));
    let [after, before] = [finished.next(), finished.next()].map(|run| run.map(|run| &run.id));
    let columns = ResultColumns::of(history);
    let mut header = Vec::from(["A", "B", "run", "began", "state"].map(Text::from));
    header.extend(columns.header());
    let mut rows = Vec::new();
    for run in history.runs.iter().rev().take(RUNS_LISTED) {
        let id = JobId::new(name, &run.id);
        let radio_button = |side: &str, field: &str, chosen: Option<&String>| {
            html! {
                input type="radio" form="two-runs" name=(field) value=(id) checked[chosen == Some(&run.id)] required
                    aria-label={ "Run " (run.id) " as " (side) };
            }
        };
        let status = reports
            .iter()
            .find(|report| report.id == id)
            .map(|report| report.status)
            .or(run.status);
        let mut row = vec![
            radio_button("A", "before", before),
            radio_button("B", "after", after),
            html! { a href=(addresses::run(&id)) { (run.id) } },
            time(&run.time),
            state(&id, run, status, watch.checks.iter().find(|check| check.run == run.id)),
        ];
        row.extend(columns.cells(run).iter().map(Render::render));
        rows.push(row);
    }
    html! {
        section data-key=(latest.id) {
            h2 { "Runs" }
            p.note {
                (whose_means())
                @if history.runs.len() > RUNS_LISTED { " These are the latest " (RUNS_LISTED) " runs." }
            }
            div.listing.runs { (markup_table(&header, &rows)) }
            form #two-runs action="/compare" { @if history.runs.len() > 1 { p { button { "Compare A with B" } } } }
        }
    }
}

fn state(id: &JobId, run: &PastRun, status: Option<Status>, check: Option<&GateCheck>) -> Markup {
    html! {
        div.row {
            @if let Some(status) = status { (badge(status)) } @else { (badge("unended")) }
            @if run.kind != "run" { (badge(run.kind)) }
            @if run.estimated { (badge("estimated")) }
            @match check.filter(|check| check.against.is_some()) {
                Some(check) if check.failures.is_empty() => (badge("gate-passed")),
                Some(check) if check.is_accepted => (badge("gate-overruled")),
                Some(_) => (badge("gate-failed")),
                None => {}
            }
            @match status {
                Some(Status::Running | Status::Done) => {}
                other => (resume_button(id, other == Some(Status::DoneWithFailures), &Markup::default())),
            }
        }
    }
}
