//! Plots and heat maps as data.

use super::text::Text;

/// Lines and dots over two axes. A medium without graphics lists the dots' labels.
#[derive(Debug, Clone, PartialEq)]
pub struct Plot {
    /// Says what is plotted, for a reader who cannot see it.
    pub(crate) description: String,
    pub(crate) x_range: ValueRange,
    pub(crate) y_range: ValueRange,
    pub(crate) x_ticks: Vec<Tick>,
    pub(crate) y_ticks: Vec<Tick>,
    pub(crate) lines: Vec<PlotLine>,
    pub(crate) dots: Vec<Dot>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Tick {
    pub at: f64,
    pub label: String,
}

/// What a line or a dot stands for, which decides how it is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Series {
    Settings,
    Best,
    Baseline,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PlotLine {
    pub series: Series,
    pub points: Vec<(f64, f64)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Dot {
    pub series: Series,
    pub point: (f64, f64),
    pub label: Text,
}

/// A gain with its interval, on a line that has 0 on it.
#[derive(Debug, Clone, PartialEq)]
pub struct GainBar {
    /// Says what is drawn, for a reader who cannot see it.
    pub(crate) description: String,
    pub(crate) range: ValueRange,
    pub(crate) low: Tick,
    pub(crate) value: Tick,
    pub(crate) high: Tick,
    /// What the left and the right of 0 stand for.
    pub(crate) sides: [&'static str; 2],
}

/// Scores over two axes, shaded by how good they are.
#[derive(Debug, Clone, PartialEq)]
pub struct HeatMap {
    pub(crate) columns: Vec<Text>,
    /// Each row's heading, and its cells.
    pub(crate) rows: Vec<(Text, Vec<HeatCell>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct HeatCell {
    pub label: Text,
    /// From 0 for the worst cell to 1 for the best.
    pub shade: f64,
    pub is_best: bool,
}

/// The least and the greatest of some values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct ValueRange {
    pub least: f64,
    pub greatest: f64,
}

impl ValueRange {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut range = Self { least: f64::MAX, greatest: f64::MIN };
        for value in values {
            range.least = range.least.min(value);
            range.greatest = range.greatest.max(value);
        }
        range
    }

    /// Returns where a value lies, from 0 to 1. Where all values are equal, that is the middle.
    pub fn share(self, value: f64) -> f64 {
        let Self { least, greatest } = self;
        if greatest > least { (value - least) / (greatest - least) } else { 0.5 }
    }

    /// Labels both ends and the middle.
    pub fn ticks(self, label: impl Fn(f64) -> String) -> Vec<Tick> {
        let values = [self.least, self.least.midpoint(self.greatest), self.greatest];
        values.map(|at| Tick { at, label: label(at) }).into()
    }
}
