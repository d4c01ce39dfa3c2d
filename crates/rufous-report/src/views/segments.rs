//! One setting's results for each concept, and for each value of a column of the query file.

use rufous_analysis::{ByConcept, BySegment, ConceptGain, Leaderboard};
use serde_json::{Map, Value};

use super::phrases::setting;
use crate::view::{DataTable, Section, Text, quoted, text};
use crate::words::{NO_VALUE, count, interval, score, signed};

const GROUPS_LISTED: usize = 30;

pub(super) fn tables(board: &Leaderboard) -> Vec<Section> {
    let concepts = board.by_concept.iter().filter_map(|by_concept| concepts(board, by_concept));
    concepts.chain(board.segments.iter().filter_map(|it| segments(board, it))).collect()
}

fn concepts(board: &Leaderboard, by_concept: &ByConcept) -> Option<Section> {
    let (named, unnamed): (Vec<_>, Vec<_>) =
        by_concept.concepts.iter().partition(|it| it.concept.is_some());
    let mut table = table(board, by_concept.concepts.first()?.baseline.is_some(), "concept".into());
    for standing in named.iter().take(GROUPS_LISTED).chain(&unnamed) {
        let name = standing.concept.as_deref().map_or("(no concept)".into(), quoted);
        table.add_row(cells(standing.queries, standing.value, &standing.baseline, name));
    }
    let mut note = Text::from("A query counts for each of its concepts.");
    if named.len() > GROUPS_LISTED {
        note.push(text![" ", only_largest(count(named.len() as u64, "concept", "concepts"))]);
    }
    Some(Section::new(title(board, "concept".into(), &by_concept.params), table).with_note(note))
}

fn segments(board: &Leaderboard, by_segment: &BySegment) -> Option<Section> {
    let (all, column) = (&by_segment.segments, quoted(&by_segment.column));
    let mut table = table(board, all.first()?.baseline.is_some(), column.clone());
    for standing in all.iter().take(GROUPS_LISTED) {
        let mut name =
            if standing.segment.is_empty() { "(none)".into() } else { quoted(&standing.segment) };
        name.push(if standing.hurt { " (significantly worse)" } else { "" });
        table.add_row(cells(standing.queries, standing.value, &standing.baseline, name));
    }
    let mut notes = Vec::new();
    if board.search.as_ref().is_some_and(|search| search.held_out_best.is_some()) {
        notes.push("The held-out queries count too.".into());
    }
    notes.extend(
        (all.len() > GROUPS_LISTED)
            .then(|| only_largest(count(all.len() as u64, "segment", "segments"))),
    );
    let section = Section::new(title(board, column, &by_segment.params), table);
    Some(if notes.is_empty() { section } else { section.with_note(Text::join(notes, " ")) })
}

fn only_largest(all: String) -> Text {
    text![
        format!("These are the {GROUPS_LISTED} largest of {all}"),
        Text::advice("; `rufous best --json` has all.", ".")
    ]
}

fn title(board: &Leaderboard, grouping: Text, params: &Map<String, Value>) -> Text {
    let mut title = text![quoted(&board.metric), " by ", grouping];
    if !params.is_empty() {
        title.push(text![", under ", setting(params)]);
    }
    title
}

fn table(board: &Leaderboard, has_baseline: bool, grouping: Text) -> DataTable {
    let mut header = vec![Text::from("queries"), quoted(&board.metric)];
    if has_baseline {
        header.extend(["baseline", "gain", "95% interval", "better", "worse"].map(Text::from));
    }
    DataTable::new(header.into_iter().chain([grouping]))
}

fn cells(queries: u64, value: f64, baseline: &Option<ConceptGain>, name: Text) -> Vec<Text> {
    let mut numbers = vec![queries.to_string(), score(value)];
    if let Some(baseline) = baseline {
        numbers.extend([
            score(baseline.value),
            signed(baseline.gain),
            baseline.interval.map_or(NO_VALUE.to_owned(), interval),
            baseline.wins.to_string(),
            baseline.losses.to_string(),
        ]);
    }
    numbers.into_iter().map(Text::from).chain([name]).collect()
}
