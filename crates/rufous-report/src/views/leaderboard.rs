//! A run's best settings as tables: over all queries, and for each source.

use rufous_analysis::{Leaderboard, SourceStanding, Standing};
use serde_json::Value;

use super::answer::{Advice, is_estimated};
use super::phrases::{LOWER_IS_BETTER, failed_as_worst, gain, setting};
use super::{deployment, guardrails, labelling, latency, segments, verdict};
use crate::view::{Block, DataTable, Section, Text, View, quoted, text};
use crate::words::{NO_VALUE, count, queries, score, signed};

/// Below the leaders stand this many of the settings that a guardrail keeps from the top.
const RULED_OUT_LISTED: usize = 3;

/// Shows the tables and then the verdict, which so stays in sight at the end of a terminal.
pub fn leaderboard(board: &Leaderboard) -> View {
    let mut view = View::default();
    if let Some(table) = standings(board, usize::MAX) {
        view.push(Section::new(scope(board), table));
    }
    view.extend(
        board.without_judgements.iter().flat_map(|it| labelling::differences(it, usize::MAX)),
    );
    view.extend(sources(board));
    view.extend(segments::tables(board));
    view.extend(latency::table(board));
    view.extend(
        deployment::changes(board).filter(|_| Advice::of_leaderboard(board) == Advice::UseBest),
    );
    view.push(verdict::summary(board));
    if let Some(request) = &board.request {
        if Advice::of_leaderboard(board) != Advice::UseBest && board.best != board.baseline {
            view.push(Block::Note("A request of the setting with the best mean:".into()));
        }
        view.push(Block::code(request));
    }
    view
}

/// Says what was ranked, as in `27 settings by mean nDCG@10 over 120 queries`.
pub fn scope(board: &Leaderboard) -> Text {
    let settings = count(board.settings, "setting", "settings");
    let queries = if board.search.is_some() {
        count(board.queries, "training query", "training queries")
    } else {
        queries(board.queries)
    };
    let mean = if board.weighted { " by weighted mean " } else { " by mean " };
    let is_estimated =
        board.verdict.as_ref().is_some_and(|it| it.labelling.is_some() || is_estimated(it));
    text![
        settings,
        mean,
        if is_estimated { "estimated " } else { "" },
        quoted(&board.metric),
        " over ",
        queries,
        if board.lower_is_better { LOWER_IS_BETTER } else { "" }
    ]
}

/// Lists the first `most` settings, those with better means that a guardrail rules out, and the
/// baseline. Returns `None` if no setting is ranked.
pub(super) fn standings(board: &Leaderboard, most: usize) -> Option<DataTable> {
    let any = board.top.first().or(board.best.as_ref())?;
    let mut table = DataTable::new(standing_header(board, any));
    let leaders = &board.top[..board.top.len().min(most)];
    let mut others =
        Vec::from_iter(board.ruled_out.iter().take(RULED_OUT_LISTED).chain(&board.baseline));
    others.retain(|standing| standing.rank > leaders.len() as u64);
    others.sort_by_key(|standing| standing.rank);
    others.dedup_by_key(|standing| standing.rank);
    for standing in leaders.iter().chain(others) {
        table.add_row(standing_cells(board, standing));
    }
    Some(table)
}

/// Names the columns: the rank, each axis, each metric, the gain if there is a baseline, and notes.
pub fn standing_header(board: &Leaderboard, any: &Standing) -> Vec<Text> {
    let mut header = vec![Text::from("rank")];
    header.extend(any.params.keys().chain(any.metrics.keys()).map(|name| quoted(name)));
    if board.baseline.is_some() {
        header.push(if board.lower_is_better { "gain" } else { "vs baseline" }.into());
    }
    header.push(Text::default());
    header
}

/// Fills one setting's row below [`standing_header`].
pub fn standing_cells(board: &Leaderboard, standing: &Standing) -> Vec<Text> {
    let rank =
        if standing.breaks.is_empty() { standing.rank.to_string() } else { NO_VALUE.to_owned() };
    let mut row = vec![Text::from(rank)];
    row.extend(standing.params.values().map(|value| quoted(value.as_str().unwrap_or_default())));
    row.extend(standing.metrics.values().map(mean));
    match &board.baseline {
        Some(baseline) if baseline == standing => row.push("baseline".into()),
        Some(baseline) => {
            row.push(signed(gain(baseline.value, standing.value, board.lower_is_better)).into())
        }
        None => {}
    }
    let mut notes = Vec::new();
    if board.verdict.as_ref().is_some_and(|verdict| verdict.tied.contains(&standing.params)) {
        notes.push("≈ best".into());
    }
    notes.extend(guardrails::notes(standing));
    notes.extend(failed_as_worst(standing.failed));
    row.push(Text::join(notes, "; "));
    row
}

fn mean(mean: &Value) -> Text {
    mean.as_f64().map_or(NO_VALUE.to_owned(), score).into()
}

/// Shows each source of a federated job by itself.
pub(super) fn sources(board: &Leaderboard) -> Option<Section> {
    if board.without_judgements.is_some() {
        return None;
    }
    let mut header = vec![Text::from("source"), Text::from("queries")];
    header.extend(board.sources.first()?.metrics.keys().map(|name| quoted(name)));
    header.push(Text::default());
    let mut table = DataTable::new(header);
    for source in &board.sources {
        table.add_row(source_cells(source));
    }
    Some(Section::new("Each source alone", table).with_note("On the queries that it was asked."))
}

fn source_cells(source: &SourceStanding) -> Vec<Text> {
    let mut notes = Vec::new();
    if !source.params.is_empty() {
        notes.push(text!["at its best, ", setting(&source.params)]);
    }
    for (reason, elements) in &source.failures {
        let elements = count(*elements, "element", "elements");
        notes.push(text!["failed with ", quoted(reason), " in ", elements]);
    }
    let mut row = vec![quoted(&source.name), source.queries.to_string().into()];
    row.extend(source.metrics.values().map(mean));
    row.push(Text::join(notes, "; "));
    row
}
