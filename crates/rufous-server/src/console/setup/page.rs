//! The frame of the page, which `new.js` drives: the steps, and the job file beside them.

use std::sync::Arc;

use axum::extract::{Query, State};
use maud::{Markup, html};
use rufous_model::response::Engine;

use super::drafts::Source;
use crate::console::frame::{ConsolePage, PageResult};
use crate::console::job::actions::LONGEST_NOTE;
use crate::server::Server;

const USUAL_SAMPLE: usize = 200;

pub(super) async fn page(
    State(server): State<Arc<Server>>,
    Query(source): Query<Source>,
) -> PageResult {
    let title = match (&source.job, &source.resume) {
        (Some(name), _) => format!("Edit {name}"),
        (None, Some(id)) => format!("Resume {id}"),
        (None, None) => "New job".to_owned(),
    };
    let content = html! {
        div.row { h1.grows { (title) } (templates(&server.node.store().templates().await?)) }
        noscript { p.problem { "This page needs JavaScript." } }
        @if source.resume.is_some() {
            p.note { "The run goes on only with the job file and the files that it began with." }
        }
        div #setup .create inert {
            div { (request_step()) (tuning_step()) (files_step()) }
            (editor(source.resume.is_some()))
        }
        script type="module" src="/new.js" {}
    };
    Ok(ConsolePage::new(&title, content).with_pictures())
}

fn templates(saved: &[String]) -> Markup {
    html! {
        label {
            "Begin with "
            select #template {
                option value="" { "no template" }
                optgroup #saved-templates label="Saved here" { @for name in saved { option value=(name) { (name) } } }
                optgroup label="Built in" { @for name in Engine::NAMES { option { (name) } } }
            }
        }
        button #delete-template hidden { "Delete this template" }
        button #start-over { "Start over" }
    }
}

fn request_step() -> Markup {
    html! {
        section.stack {
            h2 { "1. The search request" }
            form #paste .stack {
                label {
                    "A URL or a curl command"
                    textarea #request rows="5" spellcheck="false" autocomplete="off" placeholder="http://localhost:9200/products/_search" {}
                    small { "Paste one search as your application sends it. Passwords and keys are kept out of the job file." }
                }
                div.row {
                    label.grows { "The words that it searches for " input #words autocomplete="off"; }
                    button { "Show the hits" }
                }
            }
            div #variables .stack {}
            div #hits aria-live="polite" tabindex="-1" {}
        }
    }
}

fn tuning_step() -> Markup {
    html! {
        section.stack {
            h2 { "2. What to tune" }
            div #numbers tabindex="-1" {}
            div #tuning-outcome role="alert" {}
        }
    }
}

fn files_step() -> Markup {
    html! {
        section.stack {
            h2 { "3. Queries and judgements" }
            label { "Paste queries, one a line" textarea #pasted-queries rows="3" {} }
            div.row {
                label.stacked { "Or choose a query log " input #logs type="file" multiple; }
                label.stacked { "Queries to draw from it " input #sample type="number" min="1" value=(USUAL_SAMPLE); }
            }
            label { "Or choose a query file" input type="file" data-field="queries"; }
            label {
                "Judgements, if you have some"
                input type="file" data-field="judgements";
                small { "A table of query, docid and rating, TREC qrels, or an export from Quepid or RRE. Without them, you judge the hits after the first run." }
            }
            label { "Other files that the job names" input type="file" multiple; }
            div #files-outcome role="status" {}
            ul #files aria-label="The job's files" {}
        }
    }
}

fn editor(is_resuming: bool) -> Markup {
    html! {
        section.stack.beside {
            h2 { "The job file" }
            div.editor {
                div #lines aria-hidden="true" {}
                textarea #job aria-label="The job" aria-describedby="check" wrap="off" spellcheck="false" autocapitalize="off" {}
            }
            div.row {
                label { "Name " input #name data-step=r#"{"kind":"name"}"#; }
                label.grows { "Note " input #note maxlength=(LONGEST_NOTE); }
            }
            div.row {
                button #start .primary { @if is_resuming { "Resume" } @else { "Start" } }
                button #probe { "Try one request" }
                button #save hidden[is_resuming] { "Save" }
            }
            div #check role="status" {}
            details {
                summary { "Keep it as a template" }
                form #save-template .row {
                    label { "Template name " input #template-name required; }
                    button { "Save as a template" }
                }
            }
        }
    }
}
