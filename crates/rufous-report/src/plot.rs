//! Small SVG plots.

use crate::html::text;

const LEFT: f64 = 52.0;
const RIGHT: f64 = 320.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 172.0;

/// The least and the greatest of some values.
#[derive(Clone, Copy)]
pub(crate) struct Span(pub f64, pub f64);

impl Span {
    pub fn of(values: impl Iterator<Item = f64>) -> Self {
        values.fold(Self(f64::MAX, f64::MIN), |span, value| {
            Self(span.0.min(value), span.1.max(value))
        })
    }

    /// From 0 to 1; the middle where all values are equal.
    pub fn share(self, value: f64) -> f64 {
        if self.1 > self.0 { (value - self.0) / (self.1 - self.0) } else { 0.5 }
    }
}

pub(crate) struct Plot {
    x: Span,
    y: Span,
    marks: String,
}

impl Plot {
    pub fn new(x: Span, y: Span) -> Self {
        let mut plot = Self { x, y, marks: String::new() };
        for value in [y.0, y.0.midpoint(y.1), y.1] {
            let at = plot.place((x.0, value)).1;
            plot.marks += &format!(
                "<path class=rule d='M{LEFT} {at:.1}H{RIGHT}'/><text x=44 y={:.1} text-anchor=end>{value:.3}</text>",
                at + 4.0
            );
        }
        plot
    }

    fn place(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (LEFT + (RIGHT - LEFT) * self.x.share(x), BOTTOM + (TOP - BOTTOM) * self.y.share(y))
    }

    /// `ticks` is how many share the axis. Two or three have room for longer labels, which then point inward.
    pub fn tick(&mut self, x: f64, label: &str, ticks: usize) {
        let room = [20, 20, 20, 12].get(ticks).copied().unwrap_or(8);
        let short = match label.chars().nth(room) {
            Some(_) => label.chars().take(room - 1).chain(['…']).collect(),
            None => label.to_owned(),
        };
        let anchor = match (short.chars().count() > 8, self.x.share(x)) {
            (true, 0.0) => "start",
            (true, 1.0) => "end",
            _ => "middle",
        };
        self.marks += &format!(
            "<text x={:.1} y=194 text-anchor={anchor}>{}</text>",
            self.place((x, 0.0)).0,
            text(&short)
        );
    }

    pub fn line(&mut self, class: &str, points: impl Iterator<Item = (f64, f64)>) {
        let points: String =
            points.map(|point| self.place(point)).map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        self.marks += &format!("<polyline class={class} points='{points}'/>");
    }

    pub fn dot(&mut self, class: &str, point: (f64, f64), tip: &str) {
        let (x, y) = self.place(point);
        self.marks += &format!(
            "<circle class={class} cx={x:.1} cy={y:.1} r=4><title>{}</title></circle>",
            text(tip)
        );
    }

    pub fn finish(&self, label: &str) -> String {
        format!(
            "<svg viewBox='0 0 350 202' role=img aria-label='{}'>{}</svg>",
            text(label),
            self.marks
        )
    }
}

/// At most `most` of `0..count`, evenly spread, with both ends.
pub(crate) fn spread(count: usize, most: usize) -> impl Iterator<Item = usize> + Clone {
    let shown = count.min(most);
    (0..shown).map(move |at| at * (count - 1) / (shown - 1).max(1))
}
