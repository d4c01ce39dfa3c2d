//! How much each axis matters, and whether the best value may lie beyond its range.

use std::collections::{BTreeMap, BTreeSet};

use rufous_model::Grid;
use rufous_search::{Restriction, Rng};

use super::findings::AxisEffect;
use crate::search::SearchModel;

const SAMPLED_SETTINGS: usize = 2000;
const SAMPLED_VALUES: usize = 12;

/// Computes each axis's effect from every setting's mean, where higher is better. The largest comes first.
pub(super) fn measured_effects(
    grid: &Grid,
    mean: impl Fn(u64) -> f64,
    best: u64,
) -> Vec<AxisEffect> {
    let best_point = Some(best).filter(|best| *best < grid.points());
    let mut effects = Vec::new();
    for axis in varying_axes(grid) {
        let along = AxisValues { axis, positions: (0..grid.axes[axis].values.len()).collect() };
        let points = grid.settings().filter(|setting| *setting < grid.points());
        let line_starts = BTreeSet::from_iter(points.map(|point| grid.moved(point, axis, 0)));
        effects.extend(along.effect(grid, &mean, line_starts).map(|overall| AxisEffect {
            name: grid.axes[axis].name.clone(),
            overall,
            at_best: along.effect(grid, &mean, best_point),
            estimated: false,
        }));
    }
    effects.sort_by(|a, b| b.overall.total_cmp(&a.overall));
    effects
}

/// Computes a search's effects and edge warnings, from its model's estimates for a sample of the grid.
pub(super) fn estimated_effects(
    grid: &Grid,
    model: &SearchModel,
    best: u64,
) -> (Vec<AxisEffect>, Vec<String>) {
    let best_point = Some(best).filter(|best| *best < grid.points());
    let axes: Vec<_> =
        varying_axes(grid).map(|axis| AxisValues::sampled(grid, axis, best_point)).collect();

    // Each value meets the same other values, so that chance in those moves all alike.
    let settings_per_point: usize = axes.iter().map(|axis| axis.positions.len()).sum();
    let point_count = (SAMPLED_SETTINGS / settings_per_point.max(1)).max(1);
    let mut rng = Rng::new(model.seed(), u64::MAX - 1);
    let random_points: Vec<_> = (0..point_count).map(|_| grid.draw(&mut rng)).collect();

    let mut settings = BTreeSet::from_iter(best_point);
    settings.extend(edges(grid, best).iter().map(|edge| edge.inner_neighbour));
    for point in random_points.iter().copied().chain(best_point) {
        for AxisValues { axis, positions } in &axes {
            settings.extend(positions.iter().filter_map(|at| grid.step(point, *axis, *at)));
        }
    }
    let settings = Vec::from_iter(settings);
    let means: BTreeMap<_, _> = settings.iter().copied().zip(model.estimate(&settings)).collect();

    let mean = |setting| means[&setting];
    let mut effects = Vec::new();
    for along in &axes {
        let overall = along.effect(grid, mean, random_points.iter().copied());
        effects.extend(overall.map(|overall| AxisEffect {
            name: grid.axes[along.axis].name.clone(),
            overall,
            at_best: along.effect(grid, mean, best_point),
            estimated: true,
        }));
    }
    effects.sort_by(|a, b| b.overall.total_cmp(&a.overall));
    (effects, edge_warnings(grid, best, mean))
}

/// The values of an axis over which its effect is measured.
struct AxisValues {
    axis: usize,
    positions: BTreeSet<usize>,
}

impl AxisValues {
    /// Takes some values from end to end, and the best setting's own.
    fn sampled(grid: &Grid, axis: usize, best_point: Option<u64>) -> Self {
        let count = grid.axes[axis].values.len();
        let order: Vec<_> = match numeric_order(grid, axis) {
            Some(order) => order.into_iter().map(|(_, position)| position).collect(),
            None => (0..count).collect(),
        };
        let spread = (0..SAMPLED_VALUES).map(|at| order[at * (count - 1) / (SAMPLED_VALUES - 1)]);
        let of_best = best_point.map(|best| grid.position(best, axis));
        Self { axis, positions: spread.chain(of_best).collect() }
    }

    /// Moves the `points` along the axis together, and returns the span of their mean. Returns `None`
    /// if the rules let none of them move.
    fn effect(
        &self,
        grid: &Grid,
        mean: impl Fn(u64) -> f64,
        points: impl IntoIterator<Item = u64>,
    ) -> Option<f64> {
        let mut sums = vec![(0.0, 0.0); self.positions.len()];
        let mut line = Vec::new();
        for point in points {
            let steps = self.positions.iter().map(|at| grid.step(point, self.axis, *at));
            line.clear();
            line.extend(steps.enumerate().filter_map(|(index, it)| Some((index, mean(it?)))));
            if line.len() < 2 {
                continue;
            }
            // Under rules, values meet different points, whose own levels must not pass for their effect.
            let total: f64 = line.iter().map(|(_, score)| score).sum();
            let level = if grid.rules.is_empty() { 0.0 } else { total / line.len() as f64 };
            for (index, score) in &line {
                sums[*index].0 += score - level;
                sums[*index].1 += 1.0;
            }
        }
        sums.retain(|(_, count)| *count > 0.0);
        (!sums.is_empty()).then(|| span(sums.iter().map(|(sum, count)| sum / count)))
    }
}

fn varying_axes(grid: &Grid) -> impl Iterator<Item = usize> {
    (0..grid.axes.len()).filter(|axis| grid.axes[*axis].values.len() > 1)
}

/// Returns the highest value less the lowest.
pub(super) fn span(values: impl IntoIterator<Item = f64>) -> f64 {
    let (mut lowest, mut highest) = (f64::MAX, f64::MIN);
    for value in values {
        lowest = lowest.min(value);
        highest = highest.max(value);
    }
    highest - lowest
}

/// Returns an axis's numbers with their positions, the lowest first, if all its values are numbers.
fn numeric_order(grid: &Grid, axis: usize) -> Option<Vec<(f64, usize)>> {
    let numbers = grid.axes[axis].numbers()?;
    let mut order: Vec<_> = numbers.into_iter().zip(0..).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(order)
}

/// A numeric axis at whose end the best setting lies.
struct Edge {
    axis: usize,
    side: &'static str,
    /// The best setting, moved one step inward.
    inner_neighbour: u64,
}

fn edges(grid: &Grid, best: u64) -> Vec<Edge> {
    if best >= grid.points() {
        return Vec::new();
    }
    (0..grid.axes.len()).filter_map(|axis| edge(grid, best, axis)).collect()
}

fn edge(grid: &Grid, best: u64, axis: usize) -> Option<Edge> {
    let order = numeric_order(grid, axis).filter(|order| order.len() > 2)?;
    let at = grid.position(best, axis);
    let (side, inner) = match order[..] {
        // A weight of 0 turns a field off; there is nothing below it to try.
        [(lowest, first), (_, inner), ..] if first == at && lowest != 0.0 => ("lowest", inner),
        [.., (_, inner), (_, last)] if last == at => ("highest", inner),
        _ => return None,
    };
    Some(Edge { axis, side, inner_neighbour: grid.step(best, axis, inner)? })
}

/// Warns of each numeric axis on which the score still rises at the end of the range.
pub(super) fn edge_warnings(grid: &Grid, best: u64, mean: impl Fn(u64) -> f64) -> Vec<String> {
    let mut warnings = Vec::new();
    for Edge { axis, side, inner_neighbour } in edges(grid, best) {
        if mean(best) > mean(inner_neighbour) {
            warnings.push(format!(
                "the best `{}` is the {side} that was tried, {}; a better value may lie beyond it",
                grid.axes[axis].name,
                grid.value(best, axis).text
            ));
        }
    }
    warnings
}
