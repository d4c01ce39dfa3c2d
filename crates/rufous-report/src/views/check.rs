//! What a job would do, and what its service said to one request.

use rufous_run::check::{Checked, Outcome, Probe, ProbeAnswer};

use super::judges;
use crate::view::{Block, DataTable, Text, View, quoted, text};
use crate::words::{NO_VALUE, count, percentage, queries, score};

const HITS_SHOWN: usize = 20;

pub fn check(checked: &Checked) -> View {
    let mut view = scope(checked);
    view.extend(checked.first_requests.iter().map(|request| Block::code(request)));
    view.extend(probe_answers(checked).blocks);
    view
}

fn size(checked: &Checked) -> Vec<Text> {
    let queries = queries(checked.queries as u64);
    let settings = count(checked.settings, "setting", "settings");
    let grid = format!(" is valid: {queries} × {settings}");
    let mut lines = vec![text![quoted(&checked.name), grid, requests(checked)]];
    if let Some(search) = &checked.search {
        let training = count(search.steering_queries as u64, "training query", "training queries");
        lines.push(format!("{training}, and {} held out", search.held_out_queries).into());
    }
    let judgements = count(checked.judgements as u64, "judgement", "judgements");
    let covered = checked.judged_queries;
    let judged = match &checked.judgement_set {
        Some(set) => {
            text!["No judgement file, so a run takes its labels from the set ", quoted(set)]
        }
        None => format!("{judgements}, which cover {covered} of the queries").into(),
    };
    lines.push(text![
        judged,
        "; metrics: ",
        Text::join(checked.metrics.iter().map(|name| quoted(name)), ", "),
    ]);
    if !checked.guardrails.is_empty() {
        lines.push(text![
            "Guardrails: ",
            Text::join(checked.guardrails.iter().map(|it| quoted(it)), "; ")
        ]);
    }
    lines.extend(checked.judge.as_ref().map(judges::outlook));
    lines
}

/// Ends the sentence on the grid's size with the requests that it takes.
fn requests(checked: &Checked) -> String {
    let requests = count(checked.requests, "request", "requests");
    if checked.shares_requests {
        format!(", with at most {requests}")
    } else if checked.search.is_some() {
        let share = checked.requests as f64 / checked.settings as f64 / checked.queries as f64;
        format!(", searched with at most {requests} ({} of the grid's)", percentage(share))
    } else if checked.requests > checked.elements {
        let checks = if checked.measures_latency {
            "the latency rounds = at most"
        } else {
            "the drift check ="
        };
        format!(" and {checks} {requests}")
    } else {
        format!(" = {requests}")
    }
}

/// Says how large a job is.
pub fn scope(checked: &Checked) -> View {
    Block::Lines(size(checked)).into()
}

/// Shows what the service and the judge have answered to a probe.
pub fn probe_answers(checked: &Checked) -> View {
    let mut view = View::default();
    if let Some(Probe { outcome: Outcome::Answered(answer), .. }) = &checked.probe {
        view.extend(probe(answer));
    }
    view.extend(checked.judge.iter().flat_map(|judge| &judge.probe).flat_map(judges::probe));
    view
}

fn probe(answer: &ProbeAnswer) -> [Block; 3] {
    let hits = count(answer.hits.len() as u64, "hit", "hits");
    let judged = answer.hits.iter().filter(|hit| hit.grade.is_some()).count();
    let query = quoted(&format!("{:?}", answer.query));
    let found = text!["Probe: ", query, format!(" has {hits}, {judged} judged")];

    let has_titles = answer.hits.iter().any(|hit| hit.title.is_some());
    let mut table =
        DataTable::new(["rank", "grade", "id"].into_iter().chain(has_titles.then_some("title")));
    for (index, hit) in answer.hits.iter().take(HITS_SHOWN).enumerate() {
        let grade = hit.grade.map_or(NO_VALUE.to_owned(), |grade| grade.to_string());
        let title = has_titles.then(|| quoted(hit.title.as_deref().unwrap_or_default()));
        table.add_row(
            [(index + 1).to_string().into(), grade.into(), quoted(&hit.id)]
                .into_iter()
                .chain(title),
        );
    }

    let mut scores = Vec::new();
    for (name, value) in &answer.metrics {
        scores.extend(value.as_f64().map(|value| text![quoted(name), " ", score(value)]));
    }
    let mut remarks = Vec::from_iter((!scores.is_empty()).then(|| Text::join(scores, ", ")));
    if !answer.missing_fields.is_empty() && !answer.hits.is_empty() {
        let names = quoted(&answer.missing_fields.join(", "));
        remarks.push(Text::warning(text!["no hit has a value for these in `show`: ", names]));
    }
    if judged == 0 && !answer.judged_ids.is_empty() {
        let ids = quoted(&format!("{:?}", answer.judged_ids));
        let mut remark =
            text!["No hit is judged. The judgements of this query have ids such as ", ids];
        if let Some(first) = answer.hits.first() {
            remark.push(text![", and the hits such as ", quoted(&format!("{:?}", first.id))]);
        }
        remarks.push(remark);
    }
    [Block::Lines(vec![found]), table.into(), Block::Lines(remarks)]
}
