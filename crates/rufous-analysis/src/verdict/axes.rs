//! What the grid's means say about each axis.

use rufous_job::{Grid, ValueKind};

use super::AxisEffect;

/// `means` has one for each setting, and higher is better. The axis that matters most comes first.
pub(super) fn effects(grid: &Grid, means: &[f64], best: u64) -> Vec<AxisEffect> {
    let span = |values: &[f64]| {
        values.iter().copied().fold(f64::MIN, f64::max)
            - values.iter().copied().fold(f64::MAX, f64::min)
    };
    let effect = |axis: usize| {
        let count = grid.axes[axis].values.len();
        let mut by_value = vec![0.0; count];
        for point in 0..grid.points() {
            by_value[grid.position(point, axis)] +=
                means[point as usize] * count as f64 / grid.points() as f64;
        }
        let around_best: Option<Vec<_>> = (best < grid.points())
            .then(|| (0..count).map(|at| means[grid.moved(best, axis, at) as usize]).collect());
        AxisEffect {
            name: grid.axes[axis].name.clone(),
            overall: span(&by_value),
            at_best: around_best.as_deref().map(span),
        }
    };
    let mut effects: Vec<_> =
        (0..grid.axes.len()).filter(|axis| grid.axes[*axis].values.len() > 1).map(effect).collect();
    effects.sort_by(|a, b| b.overall.total_cmp(&a.overall));
    effects
}

/// A warning for each numeric axis on which the score still rises at the end of the range.
pub(super) fn edge_warnings(grid: &Grid, means: &[f64], best: u64) -> Vec<String> {
    let warning = |axis: usize| {
        let values = &grid.axes[axis].values;
        let number = |at: usize| {
            values[at].text.parse::<f64>().ok().filter(|_| values[at].kind == ValueKind::Number)
        };
        let mut order = (0..values.len())
            .map(|at| Some((number(at)?, at)))
            .collect::<Option<Vec<_>>>()
            .filter(|order| order.len() > 2)?;
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
        let at = grid.position(best, axis);
        let (side, inner) = match order[..] {
            // A weight of 0 turns a field off; there is nothing below it to try.
            [(lowest, first), (_, inner), ..] if first == at && lowest != 0.0 => ("lowest", inner),
            [.., (_, inner), (_, last)] if last == at => ("highest", inner),
            _ => return None,
        };
        (means[best as usize] > means[grid.moved(best, axis, inner) as usize]).then(|| {
            format!(
                "the best `{}` is the {side} that was tried, {}; a better value may lie beyond it",
                grid.axes[axis].name, values[at].text
            )
        })
    };
    (0..grid.axes.len()).filter(|_| best < grid.points()).filter_map(warning).collect()
}
