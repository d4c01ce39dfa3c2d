//! The score over the grid: a curve for each axis, a heat map for each pair, and latency against it.

use rufous_analysis::Overview;
use rufous_job::Grid;

use crate::html::{figure, text};
use crate::plot::{Plot, Span, spread};

const CURVE_POINTS: usize = 200;
const HEAT_MAP_AXES: usize = 5;
const HEAT_MAP_SIDE: usize = 12;
const SCATTER_POINTS: usize = 1500;

pub(crate) struct GridViews<'a> {
    grid: &'a Grid,
    overview: &'a Overview,
    lower_is_better: bool,
    /// The best point of the grid, through which the views cut.
    centre: u64,
    /// Those with several values, the one that matters most first.
    axes: Vec<usize>,
}

impl<'a> GridViews<'a> {
    pub fn new(grid: &'a Grid, overview: &'a Overview, lower_is_better: bool) -> Option<Self> {
        let effects = &overview.board.verdict.as_ref()?.axes;
        let axes = effects
            .iter()
            .filter_map(|effect| grid.axes.iter().position(|axis| axis.name == effect.name))
            .collect();
        let merit = |point: &u64| {
            overview.means[*point as usize] * if lower_is_better { -1.0 } else { 1.0 }
        };
        let on_grid = overview.best.filter(|best| *best < grid.points());
        let centre =
            on_grid.or_else(|| (0..grid.points()).max_by(|a, b| merit(a).total_cmp(&merit(b))))?;
        Some(Self { grid, overview, lower_is_better, centre, axes })
    }

    fn mean(&self, setting: u64) -> f64 {
        self.overview.means[setting as usize]
    }

    /// An axis's positions: in numeric order if its values are numbers, and thinned out to `most`.
    fn positions(&self, axis: usize, most: usize) -> Vec<usize> {
        let values = &self.grid.axes[axis].values;
        let mut order: Vec<_> = (0..values.len()).collect();
        if let Some(numbers) =
            values.iter().map(|value| value.text.parse().ok()).collect::<Option<Vec<f64>>>()
        {
            order.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
        }
        let centre = self.grid.position(self.centre, axis);
        let kept: Vec<_> = spread(order.len(), most).collect();
        order
            .into_iter()
            .enumerate()
            .filter(|(at, position)| kept.contains(at) || *position == centre)
            .map(|(_, position)| position)
            .collect()
    }

    pub fn curves(&self) -> String {
        let along = |axis: usize| {
            self.positions(axis, CURVE_POINTS)
                .into_iter()
                .map(move |at| self.grid.moved(self.centre, axis, at))
        };
        // One scale for all, so that a flat axis looks flat.
        let scores = Span::of(
            self.axes
                .iter()
                .flat_map(|axis| along(*axis))
                .chain(self.grid.baseline())
                .map(|setting| self.mean(setting)),
        );
        let curve = |axis: &usize| {
            let (name, settings) = (&self.grid.axes[*axis].name, along(*axis).collect::<Vec<_>>());
            let (last, point) =
                ((settings.len() - 1) as f64, |at: usize| (at as f64, self.mean(settings[at])));
            let mut plot = Plot::new(Span(0.0, last), scores);
            if let Some(baseline) = self.grid.baseline() {
                plot.line("baseline", [0.0, last].into_iter().map(|x| (x, self.mean(baseline))));
            }
            plot.line("curve", (0..settings.len()).map(point));
            spread(settings.len(), 6)
                .for_each(|at| plot.tick(at as f64, &self.grid.value(settings[at], *axis).text));
            for (at, setting) in settings
                .iter()
                .enumerate()
                .filter(|(_, setting)| settings.len() <= 25 || **setting == self.centre)
            {
                plot.dot(
                    if *setting == self.centre { "best" } else { "dot" },
                    point(at),
                    &self.tip(*setting),
                );
            }
            figure(name, &plot.finish(&format!("The score over {name}")))
        };
        self.axes.iter().map(curve).collect()
    }

    fn tip(&self, setting: u64) -> String {
        format!("{}: {:.4}", self.grid.describe(setting), self.mean(setting))
    }

    pub fn heat_maps(&self) -> String {
        let axes = &self.axes[..self.axes.len().min(HEAT_MAP_AXES)];
        let pairs = axes
            .iter()
            .enumerate()
            .flat_map(|(at, down)| axes[at + 1..].iter().map(move |across| (*down, *across)));
        pairs.map(|(down, across)| self.heat_map(down, across)).collect()
    }

    fn heat_map(&self, down: usize, across: usize) -> String {
        let (rows, columns) =
            (self.positions(down, HEAT_MAP_SIDE), self.positions(across, HEAT_MAP_SIDE));
        let setting = |row: usize, column: usize| {
            self.grid.moved(self.grid.moved(self.centre, down, row), across, column)
        };
        let scores =
            Span::of(rows.iter().flat_map(|row| {
                columns.iter().map(move |column| self.mean(setting(*row, *column)))
            }));
        let heading = |axis: usize, at: usize| {
            format!("<th>{}</th>", text(&self.grid.axes[axis].values[at].text))
        };
        let mut table = format!(
            "<div class=scroll><table class=heat><tr><td></td>{}</tr>",
            columns.iter().map(|at| heading(across, *at)).collect::<String>()
        );
        for row in &rows {
            table += &format!("<tr>{}", heading(down, *row));
            for setting in columns.iter().map(|column| setting(*row, *column)) {
                let (mean, class) =
                    (self.mean(setting), if setting == self.centre { " class=best" } else { "" });
                let merit = if self.lower_is_better {
                    1.0 - scores.share(mean)
                } else {
                    scores.share(mean)
                };
                table += &format!("<td{class} style='--merit:{merit:.2}'>{mean:.3}</td>");
            }
            table += "</tr>\n";
        }
        figure(
            &format!(
                "{} (down) and {} (across)",
                self.grid.axes[down].name, self.grid.axes[across].name
            ),
            &(table + "</table></div>"),
        )
    }

    pub fn latency(&self) -> String {
        let millis = |setting: u64| self.overview.millis[setting as usize];
        let marked = self
            .grid
            .baseline()
            .map(|baseline| (baseline, "base"))
            .into_iter()
            .chain(self.overview.best.map(|best| (best, "best")));
        let all = spread(self.overview.means.len(), SCATTER_POINTS)
            .map(|setting| (setting as u64, "dot"))
            .chain(marked);
        let dots: Vec<_> = all.filter(|(setting, _)| millis(*setting).is_finite()).collect();
        let times = Span::of(dots.iter().map(|(setting, _)| millis(*setting)));
        let mut plot =
            Plot::new(times, Span::of(dots.iter().map(|(setting, _)| self.mean(*setting))));
        [times.0, times.0.midpoint(times.1), times.1]
            .into_iter()
            .for_each(|at| plot.tick(at, &format!("{at:.1} ms")));
        for (setting, class) in dots {
            plot.dot(
                class,
                (millis(setting), self.mean(setting)),
                &format!("{}, {:.1} ms", self.tip(setting), millis(setting)),
            );
        }
        figure("Mean latency and mean score", &plot.finish("Each setting's score over its latency"))
    }
}
