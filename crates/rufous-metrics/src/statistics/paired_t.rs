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
    let mut sums = PairedSums::default();
    for (difference, weight) in differences.iter().zip(weights) {
        sums.add(*difference, weight / heaviest);
    }
    sums.test()
}

/// [`paired_t`] for differences that come one at a time, with weights of at most 1.
#[derive(Debug, Clone, Copy, Default)]
pub struct PairedSums {
    count: u64,
    /// Differences are measured from the first, so that equal ones have no variance at all.
    origin: f64,
    weight: f64,
    weighted: f64,
    /// Of the squared weight, times the difference to the powers 0, 1 and 2.
    squared: [f64; 3],
}

impl PairedSums {
    pub fn add(&mut self, difference: f64, weight: f64) {
        if weight > 0.0 {
            self.origin = if self.count == 0 { difference } else { self.origin };
            let weighted = weight * (difference - self.origin);
            self.count += 1;
            self.weight += weight;
            self.weighted += weighted;
            self.squared[0] += weight * weight;
            self.squared[1] += weight * weighted;
            self.squared[2] += weighted * weighted;
        }
    }

    pub fn test(&self) -> Option<PairedT> {
        (self.count > 1).then_some(())?;
        let (shift, [zeroth, first, second]) = (self.weighted / self.weight, self.squared);
        let mean = self.origin + shift;
        let effective_size = self.weight * self.weight / zeroth;
        let degrees_of_freedom = (effective_size - 1.0).max(f64::EPSILON);
        let spread = (second - 2.0 * shift * first + shift * shift * zeroth).max(0.0);
        let standard_error = (spread * effective_size / degrees_of_freedom).sqrt() / self.weight;
        let t = if mean == 0.0 { 0.0 } else { mean / standard_error };
        let p = two_sided_tail(t, degrees_of_freedom);
        Some(PairedT { mean, standard_error, degrees_of_freedom, t, p })
    }
}
