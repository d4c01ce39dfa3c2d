//! The paired t-test, with query weights.

use super::student::{critical_value, two_sided_tail};

/// A weighted mean difference, and how sure it is.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PairedT {
    pub mean: f64,
    pub standard_error: f64,
    /// The effective number of queries, less one.
    pub degrees_of_freedom: f64,
    /// Infinite if every query differs by the same amount, and 0 if that amount is 0.
    pub t: f64,
    /// Two-sided.
    pub p: f64,
}

impl PairedT {
    /// The two-sided interval of the mean, for a `confidence` such as 0.95.
    pub fn interval(&self, confidence: f64) -> (f64, f64) {
        if self.standard_error == 0.0 {
            return (self.mean, self.mean);
        }
        let reach = self.standard_error * critical_value(1.0 - confidence, self.degrees_of_freedom);
        (self.mean - reach, self.mean + reach)
    }
}

/// Tests whether the weighted mean of `differences` is 0. `None` if fewer than two have weight.
///
/// A weight says how much a query matters, not how often it was observed. So the variance is the
/// linearised one of a weighted mean, and the sample size is Kish's effective one. With equal
/// weights this is the ordinary paired t-test.
pub fn paired_t(differences: &[f64], weights: &[f64]) -> Option<PairedT> {
    // Scaled to at most 1, so that squares neither overflow nor vanish.
    let heaviest = weights.iter().copied().fold(0.0, f64::max);
    let pairs = differences
        .iter()
        .zip(weights)
        .filter(|(_, weight)| **weight > 0.0)
        .map(|(difference, weight)| (*difference, weight / heaviest));
    // Measured from one of the values, so that equal values have no variance at all.
    let (origin, _) = pairs.clone().nth(1)?;
    let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
        pairs.clone().map(|(difference, weight)| term(difference, weight)).sum()
    };

    let total = sum(&|_, weight| weight);
    let mean = origin + sum(&|difference, weight| weight * (difference - origin)) / total;
    let effective_size = total * total / sum(&|_, weight| weight * weight);
    let degrees_of_freedom = (effective_size - 1.0).max(f64::EPSILON);
    let spread = sum(&|difference, weight| (weight * (difference - mean)).powi(2));
    let standard_error = (spread * effective_size / degrees_of_freedom).sqrt() / total;
    let t = if mean == 0.0 { 0.0 } else { mean / standard_error };
    let p = two_sided_tail(t, degrees_of_freedom);
    Some(PairedT { mean, standard_error, degrees_of_freedom, t, p })
}
