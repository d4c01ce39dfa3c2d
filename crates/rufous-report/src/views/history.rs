//! A job's runs over time.

use rufous_results::{JobHistory, PastRun};
use rufous_store::Status;
use serde_json::Value;

use super::grid_slices::evenly_spread;
use super::phrases::setting;
use crate::view::{
    Block, DataTable, Dot, Figure, Plot, PlotLine, Section, Series, Text, Tick, ValueRange, View,
    quoted, text,
};
use crate::words::{NO_VALUE, score};

const RUN_TICKS: usize = 6;

pub fn history(history: &JobHistory) -> View {
    let mut header = Vec::from(["run", "began (UTC)", "kind"].map(Text::from));
    let columns = ResultColumns::of(history);
    header.extend(columns.header());
    let mut table = DataTable::new(header);
    for run in &history.runs {
        let minute = run.time.get(.."2000-01-01T00:00".len()).unwrap_or_default().replace('T', " ");
        table.add_row(
            [run.id.clone(), minute, kind(run)]
                .map(Text::from)
                .into_iter()
                .chain(columns.cells(run)),
        );
    }
    let mut view = View::default();
    view.push(table);
    view.push(Block::Note(whose_means()));
    view
}

/// Says how to read the [`ResultColumns`].
pub fn whose_means() -> Text {
    text![
        "The means are the baseline's, or the best setting's where there is none. They cannot be compared across a change; ",
        Text::advice(
            "`rufous compare --against previous` can.",
            "a comparison of two runs allows for new judgements and queries."
        )
    ]
}

/// The columns that say what came of each run.
pub struct ResultColumns<'a> {
    metrics: Vec<&'a String>,
}

impl<'a> ResultColumns<'a> {
    pub fn of(history: &'a JobHistory) -> Self {
        Self { metrics: metric_names(history) }
    }

    pub fn header(&self) -> Vec<Text> {
        self.metrics
            .iter()
            .map(|name| quoted(name))
            .chain(["changed", "best mean", "note"].map(Text::from))
            .collect()
    }

    pub fn cells(&self, run: &PastRun) -> Vec<Text> {
        let mean = |name: &&String| run.metrics.get(*name).and_then(Value::as_f64);
        let mut row = Vec::from_iter(
            self.metrics.iter().map(|it| Text::from(mean(it).map_or(NO_VALUE.to_owned(), score))),
        );
        let best = run.best.as_ref().filter(|best| !best.params.is_empty());
        row.extend([
            run.changed.join(", ").into(),
            best.map(|it| text![score(it.value), " with ", setting(&it.params)])
                .unwrap_or_default(),
            quoted(run.note.as_deref().unwrap_or_default()),
        ]);
        row
    }
}

/// Names a run's kind, with whatever qualifies its means.
fn kind(run: &PastRun) -> String {
    let status = match run.status {
        Some(Status::Done) => None,
        Some(other) => Some(other.to_string()),
        None => Some("unended".to_owned()),
    };
    let words = [Some(run.kind), status.as_deref(), run.estimated.then_some("estimated")];
    Vec::from_iter(words.into_iter().flatten()).join(", ")
}

/// Plots each metric over the runs. A line ends where the judgements, the queries or the job change.
pub fn charts(history: &JobHistory) -> View {
    let figures =
        Vec::from_iter(metric_names(history).into_iter().filter_map(|name| chart(history, name)));
    if figures.is_empty() {
        return View::default();
    }
    let note = "Each dot is a run's mean under the baseline, or without one under its best setting. \
                A line ends where the judgements, the queries or the job change, since the means then cannot be compared.";
    Section::new("Over time", Block::Figures(figures)).with_note(note).into()
}

fn chart(history: &JobHistory, metric: &str) -> Option<Figure> {
    let (mut lines, mut dots, mut ticks) = (Vec::<PlotLine>::new(), Vec::new(), Vec::new());
    let mut is_comparable = false;
    for run in &history.runs {
        is_comparable &= run.changed.is_empty();
        let Some(mean) = run.metrics.get(metric).and_then(Value::as_f64) else { continue };
        let point = (dots.len() as f64, mean);
        match lines.last_mut().filter(|_| is_comparable) {
            Some(line) => line.points.push(point),
            None => lines.push(PlotLine { series: Series::Settings, points: vec![point] }),
        }
        is_comparable = true;
        let day = run.time.get(.."2000-01-01".len()).unwrap_or_default();
        dots.push(Dot {
            series: Series::Settings,
            point,
            label: format!("{}, {day}: {}", run.id, score(mean)).into(),
        });
        ticks.push(Tick { at: point.0, label: run.id.clone() });
    }
    dots.last_mut()?.series = Series::Best;
    let y_range = ValueRange::of(dots.iter().map(|dot| dot.point.1));
    let plot = Plot {
        description: format!("{metric} over the runs"),
        x_range: ValueRange::of(dots.iter().map(|dot| dot.point.0)),
        y_range,
        x_ticks: evenly_spread(ticks.len(), RUN_TICKS).map(|index| ticks[index].clone()).collect(),
        y_ticks: y_range.ticks(|mean| format!("{mean:.3}")),
        lines,
        dots,
    };
    Some(Figure::new(quoted(metric), Block::Plot(plot)))
}

fn metric_names(history: &JobHistory) -> Vec<&String> {
    let mut names = Vec::new();
    for name in history.runs.iter().flat_map(|run| run.metrics.keys()) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}
