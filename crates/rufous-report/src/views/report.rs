//! A run's report: the verdict, and all that bears it out.

use rufous_analysis::explanation::Explanation;
use rufous_analysis::{Leaderboard, Overview, QueryChange};
use rufous_model::Plan;
use rufous_store::Tally;

use super::explanation::{self, ExplanationLayout};
use super::grid_slices::GridSlices;
use super::phrases::{gain, query_score};
use super::timings::NOT_COMPARABLE;
use super::{deployment, grid_charts, job, labelling, latency, leaderboard, segments, verdict};
use crate::view::{Block, DataTable, Figure, Section, Text, View, quoted, text};
use crate::words::{count, score, signed};

/// A report lists this many of the best settings.
pub const SETTINGS_LISTED: usize = 10;
const QUERIES_LISTED: usize = 15;

/// Shows a run by the metric with the index `metric`. For a search, this fits its model.
pub fn findings(plan: &Plan, metric: usize, overview: &Overview, has_pictures: bool) -> View {
    let board = &overview.board;
    let lower_is_better = plan.metrics[metric].formula.lower_is_better();
    let slices = GridSlices::new(&plan.grid, overview, lower_is_better);
    let (recommendation, details) = verdict::recommendation(board);

    let mut view = View::default();
    view.extend(recommendation);
    view.extend(segments::tables(board));
    view.extend(deployment::changes(board));
    view.extend(
        board.without_judgements.iter().flat_map(|it| labelling::differences(it, SETTINGS_LISTED)),
    );
    view.extend(changed_queries(plan, &overview.changes, lower_is_better));
    let layout = ExplanationLayout {
        names: ["Baseline", "Best"],
        metric: Some(&board.metric),
        has_pictures,
        has_requests: false,
    };
    view.extend(examples("What gets better", &overview.gains, layout));
    view.extend(examples("What gets worse", &overview.losses, layout));
    view.extend(best_settings(board, details));
    view.extend(leaderboard::sources(board));
    view.extend(latency::table_and_plot(board));
    if let Some(slices) = &slices {
        view.extend(axes(slices, board));
    }
    view.push(failures(&overview.tally));
    view.extend(slices.as_ref().filter(|_| board.latency.is_none()).map(latency_under_load));
    view.extend(deployment::request(board));
    view
}

fn best_settings(board: &Leaderboard, details: Vec<Text>) -> Option<Section> {
    let table = leaderboard::standings(board, SETTINGS_LISTED)?;
    let mut section = Section::new("The best settings", table).with_note(leaderboard::scope(board));
    section.blocks.push(Block::Lines(details));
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
    let gain =
        |change: &QueryChange| gain(change.baseline.value, change.best.value, lower_is_better);
    let wins = Vec::from_iter(changes.iter().filter(|change| gain(change) > 0.0));
    let losses = Vec::from_iter(changes.iter().rev().filter(|change| gain(change) < 0.0));

    let mut figures = Vec::new();
    for (caption, listed) in [("Gain most", &wins), ("Lose most", &losses)] {
        if !listed.is_empty() {
            figures.push(Figure::new(caption, changes_table(plan, listed, lower_is_better)));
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

/// Shows the documents behind some queries. The first query's are in sight.
fn examples(title: &str, examples: &[Explanation], layout: ExplanationLayout) -> Option<Section> {
    let mut blocks = Vec::new();
    for example in examples {
        let scores = example.sides.iter().filter_map(|side| side.value).map(score);
        let caption = text![quoted(&example.query), ": from ", Vec::from_iter(scores).join(" to ")];
        let content = explanation::sides(example, layout);
        blocks.push(Block::Folded {
            figure: Box::new(Figure::new(caption, content)),
            is_open: blocks.is_empty(),
        });
    }
    (!blocks.is_empty()).then(|| Section { title: title.into(), note: None, blocks })
}

fn changes_table(plan: &Plan, changes: &[&QueryChange], lower_is_better: bool) -> DataTable {
    let is_weighted = changes.iter().any(|change| plan.queries[change.query].weight != 1.0);
    let mut header = vec!["query", "baseline", "best", "gain"];
    header.extend(is_weighted.then_some("weight"));
    let mut table = DataTable::new(header);
    for QueryChange { query, baseline, best } in changes.iter().take(QUERIES_LISTED) {
        let query = &plan.queries[*query];
        let mut row = vec![
            Text::query(&query.text, &query.id),
            query_score(baseline.value, baseline.has_failed).into(),
            query_score(best.value, best.has_failed).into(),
            signed(gain(baseline.value, best.value, lower_is_better)).into(),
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
