//! The score over the grid: a curve for each axis, a heat map for each pair, and latency against it.

use rufous_analysis::Measured;

use super::grid_slices::{GridSlices, evenly_spread};
use crate::view::{
    Block, Dot, Figure, HeatCell, HeatMap, Plot, PlotLine, Series, Text, Tick, ValueRange, quoted,
    text,
};
use crate::words::{NO_VALUE, score};

const CURVE_TICKS: usize = 6;
/// A longer curve has a dot at its best point only.
const CURVE_DOTS: usize = 25;
const SCATTER_DOTS: usize = 1500;

pub(super) fn curves(slices: &GridSlices) -> Vec<Figure> {
    let baseline = slices.grid.baseline().and_then(|setting| slices.measured(setting));
    let baseline = baseline.map(|measured| measured.mean);
    // All curves share one scale, so that a flat axis looks flat.
    let settings = slices.axes.iter().flat_map(|axis| slices.along(*axis));
    let scores = ValueRange::of(settings.map(|setting| slices.score(setting)).chain(baseline));
    slices.axes.iter().map(|axis| curve(slices, *axis, scores, baseline)).collect()
}

fn curve(slices: &GridSlices, axis: usize, scores: ValueRange, baseline: Option<f64>) -> Figure {
    let settings = slices.along(axis);
    let last = (settings.len() - 1) as f64;
    let point = |index: usize| (index as f64, slices.score(settings[index]));

    let mut lines = Vec::new();
    if let Some(baseline) = baseline {
        let points = vec![(0.0, baseline), (last, baseline)];
        lines.push(PlotLine { series: Series::Baseline, points });
    }
    // Nothing lies between two categories, so only numbers are joined by a line.
    let is_numeric = slices.numbers(axis).is_some();
    if is_numeric {
        let points = (0..settings.len()).map(point).collect();
        lines.push(PlotLine { series: Series::Settings, points });
    }

    let mut dots = Vec::new();
    for (index, setting) in settings.iter().copied().enumerate() {
        let series = if setting == slices.centre { Series::Best } else { Series::Settings };
        if series == Series::Best || !is_numeric || settings.len() <= CURVE_DOTS {
            let mut label = scored_setting(slices, setting, slices.score(setting));
            if slices.overview.estimates.is_some() {
                label.push(", estimated");
            }
            dots.push(Dot { series, point: point(index), label });
        }
    }

    let tick = |index: usize| {
        let label = slices.grid.value(settings[index], axis).text.clone();
        Tick { at: index as f64, label }
    };
    let name = &slices.grid.axes[axis].name;
    let plot = Plot {
        description: format!("The score over {name}"),
        x_range: ValueRange::of([0.0, last]),
        y_range: scores,
        x_ticks: evenly_spread(settings.len(), CURVE_TICKS).map(tick).collect(),
        y_ticks: scores.ticks(short_score),
        lines,
        dots,
    };
    Figure::new(quoted(name), Block::Plot(plot))
}

fn scored_setting(slices: &GridSlices, setting: u64, value: f64) -> Text {
    text![quoted(&slices.grid.describe(setting)), ": ", score(value)]
}

/// A chart has room for three decimals.
fn short_score(value: f64) -> String {
    format!("{value:.3}")
}

pub(super) fn heat_maps(slices: &GridSlices) -> Vec<Figure> {
    let pairs = slices.axis_pairs();
    pairs.into_iter().map(|(down, across)| heat_map(slices, down, across)).collect()
}

fn heat_map(slices: &GridSlices, down: usize, across: usize) -> Figure {
    let plane = slices.plane(down, across);
    let settings = plane.settings.iter().flatten().flatten();
    let scores = ValueRange::of(settings.map(|setting| slices.score(*setting)));
    let heading = |at: &usize, axis: usize| quoted(&slices.grid.axes[axis].values[*at].text);
    let cell = |setting: &Option<u64>| {
        let Some(setting) = setting else {
            return HeatCell { label: NO_VALUE.into(), shade: 0.0, is_best: false };
        };
        let value = slices.score(*setting);
        let share = scores.share(value);
        HeatCell {
            label: short_score(value).into(),
            shade: if slices.lower_is_better { 1.0 - share } else { share },
            is_best: *setting == slices.centre,
        }
    };
    let columns = plane.columns.iter().map(|position| heading(position, across)).collect();
    let mut rows = Vec::new();
    for (position, row) in plane.rows.iter().zip(&plane.settings) {
        rows.push((heading(position, down), row.iter().map(cell).collect()));
    }
    let name = |axis: usize| quoted(&slices.grid.axes[axis].name);
    let caption = text![name(down), " (down) and ", name(across), " (across)"];
    Figure::new(caption, Block::HeatMap(HeatMap { columns, rows }))
}

pub(super) fn latency(slices: &GridSlices) -> Figure {
    let dot = |&Measured { setting, mean, millis }: &Measured, series: Series| {
        let label = text![scored_setting(slices, setting, mean), format!(", {millis:.1} ms")];
        Dot { series, point: (millis, mean), label }
    };
    let measured = &slices.overview.measured;
    let mut dots = Vec::new();
    for index in evenly_spread(measured.len(), SCATTER_DOTS) {
        dots.push(dot(&measured[index], Series::Settings));
    }
    // These come last, and so are drawn over the others.
    let marked = [(slices.grid.baseline(), Series::Baseline), (slices.overview.best, Series::Best)];
    for (setting, series) in marked {
        if let Some(own) = setting.and_then(|setting| slices.measured(setting)) {
            dots.push(dot(own, series));
        }
    }
    // A setting that was never answered has no latency.
    dots.retain(|dot| dot.point.0.is_finite());
    Figure::new("Mean latency and mean score", latency_plot(dots))
}

/// Plots dots of milliseconds and score.
pub(super) fn latency_plot(dots: Vec<Dot>) -> Block {
    let times = ValueRange::of(dots.iter().map(|dot| dot.point.0));
    let scores = ValueRange::of(dots.iter().map(|dot| dot.point.1));
    let decimals = if times.greatest - times.least < 0.5 { 3 } else { 1 };
    let plot = Plot {
        description: "Each setting's score over its latency".to_owned(),
        x_range: times,
        y_range: scores,
        x_ticks: times.ticks(|millis| format!("{millis:.decimals$} ms")),
        y_ticks: scores.ticks(short_score),
        lines: Vec::new(),
        dots,
    };
    Block::Plot(plot)
}
