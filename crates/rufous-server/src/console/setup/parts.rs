//! The parts of the page that follow the draft. A control's `data-step` is the step that it takes.

use maud::{Markup, html};
use rufous_analysis::explanation::{Explanation, ShownHit, ShownRanking};
use rufous_formats::EditableText;
use rufous_job::setup::{Role, Sample, tunable_numbers, tuned_axes};
use rufous_report::render::{self, message};
use rufous_report::views;
use rufous_report::views::explanation::{ExplanationLayout, explanation};
use rufous_run::check::Checked;
use serde_json::json;

use crate::console::widgets::{listing, problem, refusal, warnings};
use crate::error::ApiError;

const HITS_SHOWN: usize = 3;
const EXAMPLE_CHARACTERS: usize = 70;

/// Shows the first hits as cards, and their fields with a button for each role.
pub(super) fn hits(words: &str, sample: &Sample) -> Markup {
    if sample.hits.is_empty() {
        return problem(
            "The service has answered, with no hit.\nFix: search for other words, or check the request",
        );
    }
    let hits =
        sample.documents().map(|(id, document)| ShownHit { id, document, ..ShownHit::default() });
    let sides = vec![ShownRanking { hits: hits.collect(), ..ShownRanking::default() }];
    let found = Explanation {
        query: words.to_owned(),
        sides,
        depth: HITS_SHOWN,
        missed: Vec::new(),
        missed_count: 0,
        top_grade: 0.0,
    };
    let layout = ExplanationLayout {
        names: ["The first hits", ""],
        metric: None,
        has_pictures: true,
        has_requests: false,
    };
    let mut rows = Vec::new();
    for field in &sample.fields {
        let buttons = html! {
            div.roles {
                @for role in Role::ALL {
                    button data-step=(json!({ "kind": "pick", "role": role.name(), "field": field.name }))
                        aria-pressed=(field.roles.contains(&role)) aria-label={ "Use " (field.name) " as the " (role.name()) } {
                        (role.name())
                    }
                }
            }
        };
        let example = String::from_iter(field.example.chars().take(EXAMPLE_CHARACTERS));
        rows.push(vec![html! { code { (field.name) } div.facts { span { (example) } } }, buttons]);
    }
    html! {
        (render::html(&explanation(&found, layout)))
        p { "Click on what each field is. Judgements are kept under the id, so it must stay the same when the index is rebuilt." }
        (listing(&["field", "use it as"], &rows))
    }
}

/// Lists the axes with their values, and the numbers that could become one.
pub(super) fn numbers(job: &EditableText) -> Markup {
    let (axes, numbers) = (tuned_axes(job), tunable_numbers(job));
    html! {
        @for axis in &axes {
            div.row.axis {
                @if let Some(values) = &axis.values {
                    label.grows {
                        "Values of " code { (axis.name) } " "
                        input value=(values) data-step=(json!({ "kind": "values", "axis": axis.name }));
                    }
                } @else {
                    span.grows { code { (axis.name) } " has its values in the job file." }
                }
                @if let Some(value) = &axis.baseline {
                    span.note { "today " (value) }
                    button data-step=(json!({ "kind": "untune", "axis": axis.name })) aria-label={ "Stop tuning " (axis.name) } { "Stop tuning" }
                }
            }
        }
        @for number in &numbers {
            div.row.axis {
                button data-step=(json!({ "kind": "tune", "place": number.place })) { "Tune " (number.name) }
                code.grows { (number.context) }
            }
        }
        @if axes.is_empty() && numbers.is_empty() {
            p.note { "The request's boosts and other numbers are listed here. Without any, the job measures the request as it is." }
        }
        @if !axes.is_empty() {
            label {
                "At most this many requests"
                input inputmode="numeric" value=[job.document()["search"]["budget"].as_u64()] data-step=(json!({ "kind": "budget" }));
                small { "Leave it empty to try every combination on every query." }
            }
        }
    }
}

/// Names the next step of a draft that is incomplete, and so has no mistake to point out yet.
pub(super) fn next_step(job: &EditableText) -> Option<Markup> {
    let has = |names: &[&str]| names.iter().any(|name| !job.document()[name].is_null());
    let is_begun = job.document().as_object().is_some_and(|all| {
        all.keys().any(|it| !["jobName", "metrics", "queries", "judgements"].contains(&&**it))
    });
    let advice = match (is_begun, has(&["url", "sources"]), has(&["queries", "judgements"])) {
        (false, ..) => "Next, paste a search request in step 1, or write the job here.",
        (true, true, false) => "Next, add queries or judgements in step 3.",
        _ => return None,
    };
    Some(html! { p.empty { (advice) } })
}

pub(super) fn unchecked() -> Markup {
    html! { p.empty { "The files are large, so the job is checked when you try or start it." } }
}

pub(super) fn mistake(error: &ApiError, line: Option<usize>) -> Markup {
    html! {
        (refusal(error))
        @if let Some(line) = line { p { button data-line=(line) { "Go to line " (line) } } }
        @if let Some(path) = &error.body.missing_file {
            label { "Upload " (path) " " input type="file" data-path=(path); }
        }
    }
}

/// Says what the job would do, or how its trial request went. `unstorable` is why it cannot be kept.
pub(super) fn outlook(checked: &Checked, unstorable: Option<ApiError>) -> Markup {
    html! {
        @if let Some(error) = checked.probe_error() {
            (problem(error))
        } @else {
            div.fine { (render::html(&views::check::scope(checked))) }
        }
        div.listing { (render::html(&views::check::probe_answers(checked))) }
        (warnings(&checked.warnings))
        @if let Some(error) = unstorable {
            p.warning { "The job can run, but the server will not keep its file: " (message(&error.for_console())) }
        }
        @if let Some(probe) = &checked.probe { pre tabindex="0" { (probe.request) } }
    }
}
