//! The gain of "pick the best setting" over the baseline, measured on queries that had no say in the pick.

use rufous_metrics::statistics::{PairedSums, PairedT};

use super::{CONFIDENCE, Gain};

/// More folds share more of their picking queries, and then claim a gain too often where there is none.
const FOLDS: usize = 3;

/// The first pass: each fold's sum for each setting. Queries take turns, and higher values are better.
pub(super) struct Picking {
    sums: [Vec<f64>; FOLDS],
    queries: usize,
}

impl Picking {
    pub fn new(settings: usize) -> Self {
        Self { sums: std::array::from_fn(|_| vec![0.0; settings]), queries: 0 }
    }

    pub fn add(&mut self, weight: f64, values: &[f64]) {
        self.sums[self.queries % FOLDS]
            .iter_mut()
            .zip(values)
            .for_each(|(sum, value)| *sum += weight * value);
        self.queries += 1;
    }

    pub fn finish(&self, baseline: usize) -> Testing {
        let pick = |held_out: usize| {
            let sum = |setting: usize| {
                (0..FOLDS)
                    .filter(|fold| *fold != held_out)
                    .map(|fold| self.sums[fold][setting])
                    .sum::<f64>()
            };
            (0..self.sums[0].len()).fold(baseline, |best, setting| {
                if sum(setting) > sum(best) { setting } else { best }
            })
        };
        Testing {
            picks: std::array::from_fn(pick),
            baseline,
            gains: PairedSums::default(),
            queries: 0,
        }
    }
}

/// The second pass, over the same queries in the same order.
pub(super) struct Testing {
    picks: [usize; FOLDS],
    baseline: usize,
    gains: PairedSums,
    queries: usize,
}

impl Testing {
    pub fn add(&mut self, weight: f64, values: &[f64]) {
        self.gains.add(values[self.picks[self.queries % FOLDS]] - values[self.baseline], weight);
        self.queries += 1;
    }

    pub fn finish(&self) -> Option<Gain> {
        let test = self.gains.test().filter(|_| self.queries >= FOLDS)?;
        // Where the pick depends on the queries, the folds' results move together and vary more than they seem to.
        let widening = if self.picks.iter().all(|pick| *pick == self.picks[0]) {
            1.0
        } else {
            std::f64::consts::SQRT_2
        };
        let (low, high) =
            PairedT { standard_error: test.standard_error * widening, ..test }.interval(CONFIDENCE);
        Some(Gain {
            value: test.mean,
            low,
            high,
            confidence: CONFIDENCE,
            method: "cross-validation".to_owned(),
            optimistic: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verdict::calibration;

    const QUERIES: usize = 200;

    /// Scores with a variance of 1/2, so that the differences of two settings have a deviation of 1.
    fn job(seed: u64, settings: usize, true_gain: f64) -> Gain {
        let mut random = rufous_metrics::SplitMix64(seed << 32);
        let mut noise = || random.unit() * 6f64.sqrt();
        let mut query = || {
            (0..settings)
                .map(|setting| noise() + if setting == 1 { true_gain } else { 0.0 })
                .collect::<Vec<_>>()
        };
        let scores: Vec<_> = (0..QUERIES).map(|_| query()).collect();
        let mut picking = Picking::new(settings);
        scores.iter().for_each(|values| picking.add(1.0, values));
        let mut testing = picking.finish(0);
        scores.iter().for_each(|values| testing.add(1.0, values));
        testing.finish().unwrap()
    }

    #[test]
    fn noise_is_seldom_taken_for_a_gain() {
        calibration::assert_noise_is_seldom_taken_for_a_gain(job);
    }

    #[test]
    fn a_real_gain_is_found_and_covered() {
        calibration::assert_a_real_gain_is_found_and_covered(job);
    }
}
