//! A search's gain over the baseline, from the two settings' scores on the same queries.

use rufous_metrics::statistics::{PairedT, paired_t};

use super::{CONFIDENCE, Gain};

const LEAST_QUERIES: usize = 3;

/// Tests `scores` against `others`, query by query.
pub(super) fn test(scores: &[f64], others: &[f64], weights: &[f64]) -> Option<PairedT> {
    let differences: Vec<_> = scores.iter().zip(others).map(|(a, b)| a - b).collect();
    paired_t(&differences, weights)
}

/// Higher scores are better. Unless the queries were held out, they picked the best and flatter it.
pub(super) fn gain(
    best: &[f64],
    baseline: &[f64],
    weights: &[f64],
    is_held_out: bool,
) -> Option<Gain> {
    let test = test(best, baseline, weights).filter(|_| weights.len() >= LEAST_QUERIES)?;
    let (low, high) = test.interval(CONFIDENCE);
    Some(Gain {
        value: test.mean,
        low,
        high,
        confidence: CONFIDENCE,
        method: if is_held_out { "hold-out" } else { "steering queries" }.to_owned(),
        optimistic: !is_held_out,
    })
}

#[cfg(test)]
mod tests {
    use rufous_search::Rng;

    use super::*;
    use crate::verdict::calibration;

    const STEERING: usize = 150;
    const HELD_OUT: usize = 50;

    /// Scores with a variance of 1/2, so that the differences of two settings have a deviation of 1.
    fn job(seed: u64, settings: usize, true_gain: f64) -> Gain {
        let mut rng = Rng::new(seed, 0);
        let mut scores = |setting: usize| -> Vec<f64> {
            let lift = if setting == 1 { true_gain } else { 0.0 };
            (0..STEERING + HELD_OUT).map(|_| rng.unit() * 6f64.sqrt() + lift).collect()
        };
        let table: Vec<_> = (0..settings).map(&mut scores).collect();
        let steered = |scores: &[f64]| scores[..STEERING].iter().sum::<f64>();
        let best = table.iter().max_by(|a, b| steered(a).total_cmp(&steered(b))).unwrap();
        gain(&best[STEERING..], &table[0][STEERING..], &[1.0; HELD_OUT], true).unwrap()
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
