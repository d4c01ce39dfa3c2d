//! Student's t distribution, for any positive degrees of freedom.

use std::f64::consts::TAU;

/// The chance of a value at least as far from 0 as `t`.
pub(super) fn two_sided_tail(t: f64, degrees_of_freedom: f64) -> f64 {
    let ratio = t * t / degrees_of_freedom;
    // Both are computed, as `1 - x` would lose the digits of a small `t`.
    let (x, rest) = (1.0 / (1.0 + ratio), 1.0 / (1.0 + 1.0 / ratio));
    incomplete_beta(degrees_of_freedom / 2.0, 0.5, x, rest).clamp(0.0, 1.0)
}

/// The `t` whose two-sided tail is `tail`.
pub(super) fn critical_value(tail: f64, degrees_of_freedom: f64) -> f64 {
    let is_too_small = |t| two_sided_tail(t, degrees_of_freedom) > tail;
    let (mut low, mut high) = (0.0, 1.0);
    while is_too_small(high) {
        if high > 1e100 {
            return f64::INFINITY;
        }
        (low, high) = (high, high * 2.0);
    }
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = f64::midpoint(low, high);
        if is_too_small(middle) {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

/// The regularised incomplete beta function at `x`, with `rest = 1 - x`.
fn incomplete_beta(a: f64, b: f64, x: f64, rest: f64) -> f64 {
    let front = (ln_gamma(a + b) - ln_gamma(a) - ln_gamma(b) + a * x.ln() + b * rest.ln()).exp();
    // The fraction converges fast only on one side of the mean.
    if x < (a + 1.0) / (a + b + 2.0) {
        front / (a * continued_fraction(a, b, x))
    } else {
        1.0 - front / (b * continued_fraction(b, a, rest))
    }
}

/// `1 + d1 / (1 + d2 / ...)` of the incomplete beta function, by Lentz's method.
fn continued_fraction(a: f64, b: f64, x: f64) -> f64 {
    let off_zero = |value: f64| if value.abs() < 1e-300 { 1e-300 } else { value };
    let (mut value, mut upper, mut lower) = (1.0, 1.0, 0.0);
    for index in 1..10_000_u32 {
        let (n, m) = (f64::from(index), f64::from(index / 2));
        let numerator = if index % 2 == 0 { m * (b - m) } else { -(a + m) * (a + b + m) };
        let term = numerator * x / ((a + (n - 1.0)) * (a + n));
        lower = 1.0 / off_zero(1.0 + term * lower);
        upper = off_zero(1.0 + term / upper);
        value *= upper * lower;
        if index % 2 == 1 && (upper * lower - 1.0).abs() < 1e-15 {
            break;
        }
    }
    value
}

/// Stirling's series, after stepping up to where it is exact to the last digits.
fn ln_gamma(mut x: f64) -> f64 {
    let mut stepped_over = 1.0;
    while x < 20.0 {
        stepped_over *= x;
        x += 1.0;
    }
    let coefficients = [1.0 / 1188.0, -1.0 / 1680.0, 1.0 / 1260.0, -1.0 / 360.0, 1.0 / 12.0];
    let series = coefficients.iter().fold(0.0, |sum, next| sum / (x * x) + next) / x;
    (x - 0.5) * x.ln() - x + TAU.ln() / 2.0 + series - stepped_over.ln()
}
