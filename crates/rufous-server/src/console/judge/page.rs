//! The parts of the Judge page that the owner and a rater share.

use maud::{Markup, html};
use rufous_model::Scale;
use rufous_report::{render, views};

use super::card::Card;
use super::chooser::Choice;
use super::desk::Desk;
use crate::console::widgets::listing;

/// There are only so many number keys, so a longer scale is offered in [`COARSE_STEPS`] steps.
const HIGHEST_KEY: u32 = 9;
const COARSE_STEPS: u32 = 5;

/// Writes the card and its buttons, which the script fills in. It sends its turns to `address`.
/// Without a `rater`, the page asks for a name. It begins with the `first` cards.
pub(super) fn cards(desk: &Desk, address: &str, rater: Option<&str>, first: &[Card]) -> Markup {
    let first = serde_json::to_string(first).expect("a card has text keys");
    html! {
        div #judge data-turn=(address) data-rater=[rater] data-first=(first) {
            @if rater.is_none() {
                form #who .row hidden {
                    label { "Your name " input name="rater" maxlength="100" autocomplete="name" required; }
                    button.primary { "Start judging" }
                }
            }
            p #trouble .problem role="alert" hidden {}
            p #enough .fine hidden { "There are enough labels for now, so you can stop." }
            p #no-card .empty hidden { "There is nothing left for you to judge." }
            article #card aria-live="polite" hidden {
                p.note { "How well does this document answer the query?" }
                h2 #query {}
                p #columns .note {}
                div.document {
                    img #picture alt="" referrerpolicy="no-referrer" hidden;
                    div.details {
                        h3 #title {}
                        p #text {}
                        dl #fields {}
                        a #link target="_blank" rel="noopener noreferrer" hidden { "Open the document" }
                    }
                }
            }
            div #keys hidden {
                div.grades {
                    @for (key, (grade, name)) in grades(&desk.scale).into_iter().enumerate() {
                        button data-grade=(grade) data-key=(key) { kbd { (key) } " " (name) }
                    }
                }
                div.row {
                    button #skip data-key="s" { kbd { "S" } " Skip" }
                    button #undo data-key="u" { kbd { "U" } " Undo" }
                    span #saved .note role="status" {}
                }
            }
            p #model .note hidden {}
            @if desk.plan().show.is_empty() {
                p.warning { "The job has no " code { "show" } ", so a card has only the document's id." }
            }
        }
        script type="module" src="/judge.js" {}
    }
}

/// Lists the grade and the name of each number key, from 0.
pub(crate) fn grades(scale: &Scale) -> Vec<(f64, String)> {
    let steps = if scale.top <= HIGHEST_KEY { scale.top } else { COARSE_STEPS };
    let of_key = |key: u32| {
        let grade = f64::from(key) * f64::from(scale.top) / f64::from(steps);
        let name = scale.names.get(grade as usize).filter(|_| grade.fract() == 0.0).cloned();
        (grade, name.unwrap_or_else(|| format!("grade {grade}")))
    };
    (0..=steps).map(of_key).collect()
}

/// Writes the set's counts, and the disputed pairs with a button to judge each again.
pub(super) fn agreement(desk: &Desk, choice: &Choice) -> Markup {
    let mut rows = Vec::new();
    for (pair, name) in choice.statistics.disputed.iter().zip(&choice.disputed) {
        let card = serde_json::to_string(&desk.card(name.clone())).expect("a card has text keys");
        let grades = pair.grades.iter().map(|(rater, grade)| format!("{rater} {grade}"));
        rows.push(vec![
            html! { (pair.query) },
            html! { (desk.title(&pair.docid).as_ref().unwrap_or(&pair.docid)) },
            html! { (Vec::from_iter(grades).join(", ")) },
            html! { button data-card=(card) { "Judge again" } },
        ]);
    }
    html! {
        section.raters {
            h2 { "Raters" }
            (render::html(&views::judgement_set::counts(&choice.statistics)))
            @if !rows.is_empty() {
                h3 { "Disputed pairs" }
                (listing(&["query", "document", "grades", ""], &rows))
            }
        }
    }
}
