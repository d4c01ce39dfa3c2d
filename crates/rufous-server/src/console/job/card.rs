//! A running job's progress, and what any job has to tell its reader.

use maud::{Markup, html};
use rufous_model::Audience;
use rufous_report::{Block, Text, views};
use rufous_run::JobReport;

use crate::console::addresses;
use crate::console::widgets::{badge, problem, run_link, warnings};

/// Shows a job that runs, or that waits for its variables.
pub(crate) fn running(report: &JobReport, leader: Option<Text>) -> Markup {
    let id = &report.id;
    html! {
        article.card data-key=(id) {
            div.row {
                h3 { (run_link(id)) }
                (badge(report.status))
                @if report.has_ended() {
                    a.primary href=(addresses::run(id)) { "Fill in its variables" }
                } @else {
                    button data-cancel=(id) aria-label={ "Cancel " (id) } { "Cancel" }
                }
            }
            progress max=(report.elements) value=(report.scored + report.failed)
                aria-label={ "Progress of " (id) } {}
            p.note { (views::job::totals(report)) }
            @if !report.has_ended() { p { b { "Best so far:" } " " (leader.unwrap_or("none yet".into())) } }
            div {
                (notices(report))
                @if !report.failures.is_empty() {
                    div.listing { (Block::from(views::job::failures_table(&report.failures))) }
                }
            }
        }
    }
}

/// Shows why the job stopped or waits, and its warnings.
pub(crate) fn notices(report: &JobReport) -> Markup {
    html! {
        @if let Some(message) = report.message_for(Audience::Console) { (problem(message)) }
        (warnings(&report.warnings))
    }
}
