//! Two settings compared: the verdict first, then the evidence.

use rufous_analysis::compare::{
    Comparison, GateOutcome, MetricComparison, QueryComparison, ServedRanking,
};

pub use super::comparison_summary::headline;
use super::comparison_summary::{facts, is_overruled};
use super::phrases::{query_score, warning};
use super::rankings::{self, GRADES_NOTE, SideNames};
use crate::view::{Block, DataTable, Figure, Section, Text, View, quoted, text};
use crate::words::{NO_VALUE, interval, score, signed};

/// What depends on where a comparison is shown.
#[derive(Clone, Copy)]
pub struct ComparisonLayout {
    pub side_names: SideNames,
    pub rankings: RankingsShown,
    /// Is off where the reader gets the warnings another way, as a terminal does on stderr.
    pub with_warnings: bool,
}

/// Where the rankings of the queries that gain and lose most are shown.
#[derive(Clone, Copy)]
pub enum RankingsShown {
    /// Below each query.
    Inline,
    /// On a page of their own, to which [`View::link_queries`] leads.
    Linked,
}

pub fn comparison(comparison: &Comparison, layout: ComparisonLayout) -> View {
    let names = layout.side_names;
    let mut view = View::default();
    view.push(summary(comparison, layout));
    if let Some(query) = &comparison.query {
        let figures = Block::Figures(vec![query_figure(query, names)]);
        let title = text![quoted(&comparison.metric), " of one query"];
        view.push(Section::new(title, figures).with_note(GRADES_NOTE));
        return view;
    }
    if !comparison.metrics.is_empty() {
        let rows = comparison.metrics.iter().map(|row| {
            (row, if is_overruled(comparison, row) { "not confirmed" } else { remark(row) })
        });
        let table = tests_table("metric".into(), rows, comparison.alpha, names);
        let title = "Metrics, with p-values corrected by Holm's method";
        let mut note = text![format!(
            "A difference is significant if the larger of its two p-values is at most {}.",
            comparison.alpha
        )];
        if !comparison.lower_is_better.is_empty() {
            let names = quoted(&comparison.lower_is_better.join(", "));
            note.push(text![" For ", names, ", lower is better, so a gain is a fall."]);
        }
        view.push(Section::new(title, table).with_note(note));
    }
    for segments in &comparison.tags {
        let column = quoted(&segments.column);
        let title = text![quoted(&comparison.metric), " by ", column.clone()];
        let rows = segments.values.iter().map(|row| (row, remark(row)));
        let table = tests_table(column, rows, comparison.alpha, names);
        view.push(Section::new(title, table));
    }
    match layout.rankings {
        RankingsShown::Inline => view.extend(queries_with_rankings(comparison, names)),
        RankingsShown::Linked => view.push(queries_with_links(comparison, names)),
    }
    view
}

/// Gives the answer in a few lines, with the gates' outcomes.
fn summary(comparison: &Comparison, layout: ComparisonLayout) -> Block {
    let mut facts = facts(comparison, layout.side_names);
    for gate in &comparison.gates {
        let outcome = if gate.passed { "Gate passed: " } else { "Gate FAILED: " };
        facts.push(text![outcome, gate_with_reason(gate)]);
    }
    if layout.with_warnings {
        // These warnings hold none of the user's text.
        facts.extend(comparison.warnings.iter().map(|it| warning(it, |words| words.into())));
    }
    Block::Summary { headline: headline(comparison), facts }
}

/// Names the gates that failed, with their reasons. Returns `None` if all passed.
pub fn failed_gates(comparison: &Comparison) -> Option<Text> {
    let failed = comparison.gates.iter().filter(|gate| !gate.passed);
    let failed = Vec::from_iter(failed.map(gate_with_reason));
    (!failed.is_empty()).then(|| text!["gate failed: ", Text::join(failed, "; ")])
}

/// Names a gate on one metric, as in `nDCG@10 drop > 2%`.
pub(crate) fn gate_name(gate: &GateOutcome) -> String {
    if gate.required {
        format!("require {}", gate.condition)
    } else {
        format!("{} {}", gate.metric, gate.condition)
    }
}

/// Names a gate, with the figures that decided it.
pub fn gate_with_reason(gate: &GateOutcome) -> Text {
    text![quoted(&gate_name(gate)), format!(" ({})", gate.reason)]
}

/// Lists the means and the paired tests of each metric, or of each segment of the queries. Each row
/// comes with its remark.
fn tests_table<'a>(
    subject: Text,
    rows: impl Iterator<Item = (&'a MetricComparison, &'static str)>,
    alpha: f64,
    names: SideNames,
) -> DataTable {
    let [first, second] = names.headings();
    let interval = format!("{}% interval", (100.0 * (1.0 - alpha)) as f32);
    let headings = [first, second, "gain", &interval, "p (t)", "p (rand.)", "win/tie/loss", ""];
    let mut table = DataTable::new([subject].into_iter().chain(headings.map(Text::from)));
    for (row, remark) in rows {
        let name = if row.name.is_empty() { "(none)".into() } else { quoted(&row.name) };
        let cells = test_cells(row).into_iter().map(Text::from);
        table.add_row([name].into_iter().chain(cells).chain([remark.into()]));
    }
    table
}

fn test_cells(row: &MetricComparison) -> Vec<String> {
    let mut cells = vec![score(row.before), score(row.after), signed(row.gain)];
    cells.extend(match &row.tests {
        Some(tests) => [
            interval(tests.interval),
            p_value(tests.t_test.holm),
            p_value(tests.randomisation.holm),
        ],
        None => [NO_VALUE; 3].map(str::to_owned),
    });
    cells.push(format!("{}/{}/{}", row.wins, row.ties, row.losses));
    cells
}

fn remark(row: &MetricComparison) -> &'static str {
    match &row.tests {
        Some(tests) if tests.significant && row.gain > 0.0 => "better",
        Some(tests) if tests.significant => "worse",
        _ => "",
    }
}

fn served_score(ranking: &ServedRanking) -> String {
    query_score(ranking.value, ranking.failure.is_some())
}

fn p_value(p: f64) -> String {
    if p < 0.0001 { "<0.0001".to_owned() } else { format!("{p:.4}") }
}

/// Gives the largest gains and the largest losses, each with its title.
fn largest_changes(comparison: &Comparison) -> [(Text, &[QueryComparison]); 2] {
    let title = |of: &str| text!["Largest ", of, " in ", quoted(&comparison.metric)];
    [(title("gains"), &comparison.gains), (title("losses"), &comparison.losses)]
}

fn queries_with_rankings(comparison: &Comparison, names: SideNames) -> Vec<Section> {
    let mut sections = Vec::new();
    for (title, changes) in largest_changes(comparison) {
        if !changes.is_empty() {
            let figures = changes.iter().map(|change| query_figure(change, names)).collect();
            sections.push(Section::new(title, Block::Figures(figures)).with_note(GRADES_NOTE));
        }
    }
    sections
}

fn query_figure(change: &QueryComparison, names: SideNames) -> Figure {
    let QueryComparison { query, gain, weight, before, after, .. } = change;
    let scores =
        format!("{}, from {} to {}", signed(*gain), served_score(before), served_score(after));
    let mut caption = text!["Query ", quoted(query), ": ", scores];
    if *weight != 1.0 {
        caption.push(format!(", weight {weight}"));
    }
    let grades = before.hits.iter().chain(&after.hits).filter_map(|hit| hit.grade);
    let top_grade = grades.fold(0.0, f64::max);
    Figure::new(caption, rankings::table([Some(before), Some(after)], top_grade, names))
}

fn queries_with_links(comparison: &Comparison, names: SideNames) -> Section {
    let mut figures = Vec::new();
    for (title, changes) in largest_changes(comparison) {
        if changes.is_empty() {
            figures.push(Figure::new(title, Block::Note("None.".into())));
        } else {
            figures.push(Figure::new(title, links_table(changes, names)));
        }
    }
    Section::new("Queries", Block::Figures(figures))
        .with_note("Open a query to see its two rankings.")
}

fn links_table(changes: &[QueryComparison], names: SideNames) -> DataTable {
    let [first, second] = names.headings();
    let is_weighted = changes.iter().any(|change| change.weight != 1.0);
    let mut header = vec!["query", first, second, "gain"];
    header.extend(is_weighted.then_some("weight"));
    let mut table = DataTable::new(header);
    for change in changes {
        let mut row = vec![
            Text::query(&change.query, &change.query_id),
            served_score(&change.before).into(),
            served_score(&change.after).into(),
            signed(change.gain).into(),
        ];
        row.extend(is_weighted.then(|| change.weight.to_string().into()));
        table.add_row(row);
    }
    table
}
