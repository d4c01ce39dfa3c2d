//! Cuts through the grid at its best point, along one axis or two.

use std::collections::{BTreeMap, BTreeSet};

use rufous_analysis::{Measured, Overview};
use rufous_model::Grid;

const CURVE_POINTS: usize = 200;
const HEAT_MAP_AXES: usize = 5;
const HEAT_MAP_SIDE: usize = 12;

/// The settings that curves and heat maps show, and their scores.
pub(super) struct GridSlices<'a> {
    pub grid: &'a Grid,
    pub overview: &'a Overview,
    pub lower_is_better: bool,
    /// The best point of the grid, through which every slice goes.
    pub centre: u64,
    /// The axes with several values, the one that matters most first.
    pub axes: Vec<usize>,
    /// For a search, the estimate at each point of the slices.
    estimates: BTreeMap<u64, f64>,
}

/// A slice over two axes.
pub(super) struct Plane {
    /// The positions on the axis that runs down.
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    /// Row by row. A cell is empty where the rules leave its setting out, or one of the two axes.
    pub settings: Vec<Vec<Option<u64>>>,
}

impl<'a> GridSlices<'a> {
    /// Returns `None` if the run has only one setting, or no measured point on the grid.
    pub fn new(grid: &'a Grid, overview: &'a Overview, lower_is_better: bool) -> Option<Self> {
        if grid.setting_count() == 1 || overview.measured.is_empty() {
            return None;
        }
        let mut axes = Vec::new();
        for effect in &overview.board.verdict.as_ref()?.axes {
            axes.extend(grid.axes.iter().position(|axis| axis.name == effect.name));
        }
        let centre = best_on_grid(grid, overview, lower_is_better)?;
        let mut slices =
            Self { grid, overview, lower_is_better, centre, axes, estimates: BTreeMap::new() };
        slices.axes =
            slices.axes.iter().copied().filter(|it| slices.along(*it).len() > 1).collect();
        if let Some(estimates) = &overview.estimates {
            let points = Vec::from_iter(slices.all_points());
            slices.estimates = points.iter().copied().zip(estimates.at(&points)).collect();
        }
        Some(slices)
    }

    fn all_points(&self) -> BTreeSet<u64> {
        let mut points = BTreeSet::new();
        for axis in &self.axes {
            points.extend(self.along(*axis));
        }
        for (down, across) in self.axis_pairs() {
            points.extend(self.plane(down, across).settings.into_iter().flatten().flatten());
        }
        points
    }

    pub fn measured(&self, setting: u64) -> Option<&Measured> {
        let all = &self.overview.measured;
        let index = all.binary_search_by_key(&setting, |measured| measured.setting).ok()?;
        Some(&all[index])
    }

    /// Returns the score at a point of a slice: a search's estimate, or else the measured mean.
    pub fn score(&self, point: u64) -> f64 {
        let measured = || self.measured(point).map(|measured| measured.mean);
        self.estimates.get(&point).copied().or_else(measured).unwrap_or(f64::NAN)
    }

    /// Lists the allowed settings along one axis.
    pub fn along(&self, axis: usize) -> Vec<u64> {
        let positions = self.positions(axis, CURVE_POINTS).into_iter();
        positions.filter_map(|position| self.grid.step(self.centre, axis, position)).collect()
    }

    pub fn plane(&self, down: usize, across: usize) -> Plane {
        let [rows, columns] = [down, across].map(|axis| self.positions(axis, HEAT_MAP_SIDE));
        let cell = |row: usize, column: usize| {
            let setting = self.grid.step(self.grid.moved(self.centre, down, row), across, column);
            setting.filter(|setting| self.grid.is_active(*setting, down))
        };
        let of_row = |row: &usize| columns.iter().map(|column| cell(*row, *column)).collect();
        let settings = rows.iter().map(of_row).collect();
        Plane { rows, columns, settings }
    }

    /// Lists each pair of the axes that matter most.
    pub fn axis_pairs(&self) -> Vec<(usize, usize)> {
        let axes = &self.axes[..self.axes.len().min(HEAT_MAP_AXES)];
        let mut pairs = Vec::new();
        for (index, down) in axes.iter().enumerate() {
            pairs.extend(axes[index + 1..].iter().map(|across| (*down, *across)));
        }
        pairs
    }

    /// Returns an axis's values as numbers, if all of them are numbers.
    pub fn numbers(&self, axis: usize) -> Option<Vec<f64>> {
        self.grid.axes[axis].values.iter().map(|value| value.text.parse().ok()).collect()
    }

    /// Lists an axis's positions, in numeric order if its values are numbers.
    /// They are thinned out to `most`, and the centre's is always kept.
    fn positions(&self, axis: usize, most: usize) -> Vec<usize> {
        let mut positions = Vec::from_iter(0..self.grid.axes[axis].values.len());
        if let Some(numbers) = self.numbers(axis) {
            positions.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
        }
        let centre = self.grid.position(self.centre, axis);
        let kept = Vec::from_iter(evenly_spread(positions.len(), most));
        let is_kept =
            |(index, position): &(usize, usize)| kept.contains(index) || *position == centre;
        positions.into_iter().enumerate().filter(is_kept).map(|(_, position)| position).collect()
    }
}

/// The best setting may be a baseline that lies off the grid.
fn best_on_grid(grid: &Grid, overview: &Overview, lower_is_better: bool) -> Option<u64> {
    if let Some(best) = overview.best.filter(|best| *best < grid.points()) {
        return Some(best);
    }
    let sign = if lower_is_better { -1.0 } else { 1.0 };
    let on_grid = overview.measured.iter().filter(|point| point.setting < grid.points());
    Some(on_grid.max_by(|a, b| (sign * a.mean).total_cmp(&(sign * b.mean)))?.setting)
}

/// Picks at most `most` of `0..count`, evenly spread and with both ends.
pub(super) fn evenly_spread(count: usize, most: usize) -> impl Iterator<Item = usize> {
    let picked = count.min(most);
    (0..picked).map(move |index| index * (count - 1) / (picked - 1).max(1))
}
