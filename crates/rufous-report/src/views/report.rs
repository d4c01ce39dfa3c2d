//! A run's report: the verdict, and all that bears it out.

use rufous_analysis::{Leaderboard, Overview, QueryChange};
use rufous_model::Plan;
use rufous_store::Tally;

use super::grid_slices::GridSlices;
use super::phrases::query_score;
use super::rankings::{GRADES_NOTE, SideNames};
use super::timings::NOT_COMPARABLE;
use super::{
    deployment, grid_charts, job, labelling, latency, leaderboard, rankings, segments, verdict,
};
use crate::view::{Block, DataTable, Figure, Section, View, quoted, text};
use crate::words::{count, signed};

/// A report lists this many of the best settings.
pub const SETTINGS_LISTED: usize = 10;
const QUERIES_LISTED: usize = 15;

/// Shows a run by the metric with the index `metric`. For a search, this fits its model.
pub fn findings(plan: &Plan, metric: usize, overview: &Overview) -> View {
    let board = &overview.board;
    let lower_is_better = plan.metrics[metric].formula.lower_is_better();
    let slices = GridSlices::new(&plan.grid, overview, lower_is_better);

    let mut view = View::default();
    if board.settings > 0 {
        view.push(Block::Note(leaderboard::scope(board)));
    }
    view.push(verdict::summary(board));
    view.extend(board.without_judgements.iter().flat_map(labelling::differences));
    view.extend(best_settings(board));
    view.extend(leaderboard::sources(board));
    view.extend(segments::tables(board));
    view.extend(latency::table_and_plot(board));
    view.extend(deployment::changes(board));
    if let Some(slices) = &slices {
        view.extend(axes(slices, board));
    }
    view.extend(changed_queries(plan, &overview.changes, lower_is_better));
    view.extend(largest_losses(plan, overview));
    view.push(failures(&overview.tally));
    view.extend(slices.as_ref().filter(|_| board.latency.is_none()).map(latency_under_load));
    view.extend(deployment::request(board));
    view
}

fn best_settings(board: &Leaderboard) -> Option<Section> {
    let table = leaderboard::standings(board, SETTINGS_LISTED)?;
    let section = Section::new("The best settings", table);
    let Some(request) = &board.request else { return Some(section) };
    let mut section = section.with_note("Below them stands the best one's request for one query.");
    section.blocks.push(Block::code(request));
    Some(section)
}

/// Shows a curve for each axis, and a heat map for each pair of axes.
fn axes(slices: &GridSlices, board: &Leaderboard) -> Vec<Section> {
    let (estimated, caveat) = if board.search.is_some() {
        let caveat = " These are the search's estimates: most of these settings were not measured.";
        (" (estimated)", caveat)
    } else {
        ("", "")
    };
    let mut sections = Vec::new();
    let curves = grid_charts::curves(slices);
    if !curves.is_empty() {
        let how = " with the other axes at their best values. A dashed line is the baseline.";
        let section = Section::new(text!["Each axis", estimated], Block::Figures(curves));
        sections.push(section.with_note(text![quoted(&board.metric), how, caveat]));
    }
    let heat_maps = grid_charts::heat_maps(slices);
    if !heat_maps.is_empty() {
        let how = "The stronger the colour, the better. Long axes are thinned out.";
        let section = Section::new(text!["Pairs of axes", estimated], Block::Figures(heat_maps));
        sections.push(section.with_note(text![how, caveat]));
    }
    sections
}

/// Lists the queries that the best setting changes most. `changes` is in the order of weighted gain.
fn changed_queries(plan: &Plan, changes: &[QueryChange], lower_is_better: bool) -> Option<Section> {
    let sign = if lower_is_better { -1.0 } else { 1.0 };
    let gain = |change: &QueryChange| sign * (change.best.value - change.baseline.value);
    let wins = Vec::from_iter(changes.iter().filter(|change| gain(change) > 0.0));
    let losses = Vec::from_iter(changes.iter().rev().filter(|change| gain(change) < 0.0));

    let mut figures = Vec::new();
    for (caption, listed) in [("Gain most", &wins), ("Lose most", &losses)] {
        if !listed.is_empty() {
            figures.push(Figure::new(caption, changes_table(plan, listed)));
        }
    }
    if figures.is_empty() {
        return None;
    }
    let scope = if plan.search.is_some() { ", on all queries that both were run on" } else { "" };
    let (better, worse) = (wins.len(), losses.len());
    let same = changes.len() - better - worse;
    let note = format!(
        "The best setting against the baseline{scope}: {better} better, {same} the same, {worse} worse."
    );
    Some(Section::new("Queries", Block::Figures(figures)).with_note(note))
}

/// Shows the documents behind the queries that lose most.
fn largest_losses(plan: &Plan, overview: &Overview) -> Option<Section> {
    let mut figures = Vec::new();
    for (query, sides) in &overview.losses {
        let grades = sides.iter().flatten().flat_map(|side| &side.hits).filter_map(|hit| hit.grade);
        let rankings = sides.each_ref().map(Option::as_ref);
        let table =
            rankings::table(rankings, grades.fold(0.0, f64::max), SideNames::BeforeAndAfter);
        figures.push(Figure::new(quoted(&plan.queries[*query].text), table));
    }
    let note = text!["Before is the baseline, and after the best setting. ", GRADES_NOTE];
    (!figures.is_empty())
        .then(|| Section::new("What gets worse", Block::Figures(figures)).with_note(note))
}

fn changes_table(plan: &Plan, changes: &[&QueryChange]) -> DataTable {
    let is_weighted = changes.iter().any(|change| plan.queries[change.query].weight != 1.0);
    let mut header = vec!["query", "baseline", "best", "change"];
    header.extend(is_weighted.then_some("weight"));
    let mut table = DataTable::new(header);
    for QueryChange { query, baseline, best } in changes.iter().take(QUERIES_LISTED) {
        let query = &plan.queries[*query];
        let mut row = vec![
            quoted(&query.text),
            query_score(baseline.value, baseline.has_failed).into(),
            query_score(best.value, best.has_failed).into(),
            signed(best.value - baseline.value).into(),
        ];
        row.extend(is_weighted.then(|| query.weight.to_string().into()));
        table.add_row(row);
    }
    table
}

fn failures(tally: &Tally) -> Section {
    let elements = count(tally.incomplete, "element was", "elements were");
    let incomplete = format!("{elements} scored without a source that failed.");
    if tally.failed() == 0 {
        let line = if tally.incomplete == 0 { "No element failed." } else { &incomplete };
        return Section::new("Failures", Block::Lines(vec![line.into()]));
    }
    let mut section = Section::new("Failures", job::failures_table(&tally.failures))
        .with_note("Each counts as the worst score.");
    if tally.incomplete > 0 {
        section.blocks.push(Block::Lines(vec![incomplete.into()]));
    }
    section
}

/// Shows the latencies of a run that has not measured them in turns.
fn latency_under_load(slices: &GridSlices) -> Section {
    if !slices.overview.has_comparable_latencies {
        return Section::new("Latency", Block::Note(NOT_COMPARABLE.into()));
    }
    let note = "Each dot is a setting, under this run's load. \
                The best is orange, and the baseline is hollow.";
    let figures = Block::Figures(vec![grid_charts::latency(slices)]);
    Section::new("Latency against quality", figures).with_note(note)
}
