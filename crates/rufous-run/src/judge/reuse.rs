//! Brings a judge's earlier grades up to date without asking it, as far as that can be done.

use std::collections::{BTreeSet, HashMap};

use rufous_judging::JudgementSet;
use rufous_judging::judge::{Prompt, ScoreMap};
use rufous_model::{LabelKind, QueryKey};
use rufous_store::{Asked, Label};

/// What it takes for a set to hold only grades of today's model, prompt and documents.
#[derive(Default)]
pub(super) struct Review {
    /// Earlier replies that hold again, and scores under a map that has changed.
    pub restored: Vec<Label>,
    /// Labels that would take back each grade that was given for something else.
    pub outdated: Vec<Label>,
}

/// Finds how this prompt's scores are mapped, from all that the set has of them.
pub(super) fn score_map(set: &JudgementSet, prompt: &Prompt) -> ScoreMap {
    let asked = set.labels().iter().filter_map(|label| label.asked.as_deref());
    ScoreMap::new(
        &prompt.judge,
        asked.filter(|it| it.prompt == prompt.hash).filter_map(|it| it.score),
    )
}

/// Reviews the set's pairs for which `document_hash` gives the hash of what the judge would see.
pub(super) fn review(
    set: &JudgementSet,
    prompt: &Prompt,
    document_hash: impl Fn(&QueryKey, &str) -> Option<String>,
) -> Review {
    let (mut pairs, mut replies) = (BTreeSet::new(), HashMap::new());
    for label in set.labels().iter().filter(|label| label.grade.is_some()) {
        let Some(asked) = label.asked.as_deref() else { continue };
        pairs.insert((&label.query, &label.id));
        if asked.prompt == prompt.hash {
            replies.insert((&label.query, &label.id, asked.document.as_str()), (label, asked));
        }
    }
    let (map, mut review) = (score_map(set, prompt), Review::default());
    for (query, id) in pairs {
        let Some(document) = document_hash(query, id) else { continue };
        let mut labels = set.pair(query, id).into_iter().flat_map(|pair| pair.labels());
        let standing = labels.find_map(|(label, _)| Some((label, label.asked.as_deref()?)));
        let Some((reply, asked)) = replies.get(&(query, id, document.as_str())) else {
            review.outdated.extend(standing.map(|(label, asked)| without_cost(label, asked, None)));
            continue;
        };
        let grade = asked.score.map(|score| map.grade(score, &prompt.scale)).or(reply.grade);
        let is_current = |(label, own): (&Label, &Asked)| {
            (&own.prompt, &own.document, label.grade) == (&prompt.hash, &document, grade)
        };
        if !standing.is_some_and(is_current) {
            review.restored.push(without_cost(reply, asked, grade));
        }
    }
    review
}

/// Repeats a label with another grade, or takes it back.
fn without_cost(label: &Label, asked: &Asked, grade: Option<f64>) -> Label {
    Label {
        reason: label.reason.clone().filter(|_| grade.is_some()),
        asked: Some(Box::new(Asked { cost: None, ..asked.clone() })),
        ..Label::now(&label.query, &label.id, grade, LabelKind::Model, &label.by)
    }
}
