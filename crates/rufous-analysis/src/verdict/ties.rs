//! The settings that cannot be told apart from the best, and the one of those nearest the baseline.

use rufous_metrics::statistics::{PairedT, holm};
use rufous_model::{Grid, ValueKind};

use super::findings::NearestSetting;
use crate::table::{Direction, TIE};

const SIGNIFICANCE: f64 = 0.05;

/// Returns those of the `others` whose test against the best is not significant after Holm's correction.
pub(super) fn tied_with_best(others: &[u64], test: impl Fn(u64) -> Option<PairedT>) -> Vec<u64> {
    let p_values: Vec<_> =
        others.iter().map(|other| test(*other).map_or(1.0, |test| test.p)).collect();
    let corrected = others.iter().zip(holm(&p_values));
    corrected.filter(|(_, p)| *p >= SIGNIFICANCE).map(|(other, _)| *other).collect()
}

/// Finds the tied setting that changes the least, among those with a better mean than the baseline's.
/// Returns `None` unless it changes less than the best. `mean` is oriented, and `tied` the best first.
pub(super) fn nearest_to_baseline(
    grid: &Grid,
    best: u64,
    tied: &[u64],
    direction: Direction,
    mean: impl Fn(u64) -> f64,
) -> Option<NearestSetting> {
    let baseline = grid.baseline()?;
    let spans = Vec::from_iter((0..grid.axes.len()).map(|axis| numeric_span(grid, axis)));
    let steps = |setting: u64| {
        let spans = spans.iter().enumerate();
        spans.map(move |(axis, span)| step(grid, axis, *span, [baseline, setting]))
    };
    let gaining = tied.iter().copied().filter(|setting| mean(*setting) > mean(baseline) + TIE);
    let distances =
        [best].into_iter().chain(gaining).map(|setting| (setting, steps(setting).sum::<f64>()));
    let (nearest, _) = distances.reduce(|a, b| if b.1 < a.1 - TIE { b } else { a })?;
    (nearest != best).then(|| NearestSetting {
        params: grid.param_map(nearest),
        value: direction.orient(mean(nearest)),
        changed_axes: steps(nearest).filter(|step| *step > 0.0).count() as u64,
    })
}

/// Returns the width of an axis's range, with the baseline's value, if all of its values are numbers.
fn numeric_span(grid: &Grid, axis: usize) -> Option<f64> {
    let mut numbers = grid.axes[axis].numbers()?;
    numbers.extend(grid.written_value(grid.baseline()?, axis).text.parse::<f64>().ok());
    Some(super::axes::span(numbers)).filter(|span| *span > 0.0)
}

/// Measures how far two settings differ on an axis, from 0 to 1. Unequal values that are no numbers differ by 1.
fn step(grid: &Grid, axis: usize, span: Option<f64>, settings: [u64; 2]) -> f64 {
    let [one, other] = settings.map(|setting| grid.value(setting, axis));
    match (span, one.text.parse::<f64>(), other.text.parse::<f64>()) {
        (Some(span), Ok(one), Ok(other)) => (one - other).abs() / span,
        _ => f64::from(
            one.text != other.text
                || (one.kind == ValueKind::Absent) != (other.kind == ValueKind::Absent),
        ),
    }
}
