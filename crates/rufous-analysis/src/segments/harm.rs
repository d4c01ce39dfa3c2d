//! Finds the groups of queries that a setting makes significantly worse.

use rufous_metrics::statistics::{holm, randomisation_test};

use crate::table::PairedScores;

const SIGNIFICANCE: f64 = 0.05;
const RANDOMISATION_ROUNDS: u32 = 20_000;
/// From this many changed queries on, the t-test can be trusted by itself.
const MANY_CHANGES: usize = 200;

/// Returns for each group whether its loss is significant, after Holm's correction over all groups.
pub(super) fn are_hurt(groups: &[&PairedScores]) -> Vec<bool> {
    let tests = Vec::from_iter(groups.iter().map(|scores| test(scores)));
    let corrected = holm(&Vec::from_iter(tests.iter().map(|(p, _)| *p)));
    tests.iter().zip(corrected).map(|((_, is_loss), p)| *is_loss && p <= SIGNIFICANCE).collect()
}

/// Returns the p-value of a group's gain, and whether that is a loss.
fn test(scores: &PairedScores) -> (f64, bool) {
    let Some(test) = scores.t_test() else { return (1.0, false) };
    let is_loss = test.mean < 0.0;
    if !is_loss || test.p > SIGNIFICANCE || scores.wins() + scores.losses() >= MANY_CHANGES {
        return (test.p, is_loss);
    }
    // The t-test alone is certain of any two queries that move by the same step.
    let changed = scores.pairs().iter().filter(|pair| pair.gain != 0.0);
    let (gains, weights): (Vec<_>, Vec<_>) = changed.map(|pair| (pair.gain, pair.weight)).unzip();
    (test.p.max(randomisation_test(&gains, &weights, RANDOMISATION_ROUNDS, 1).p), is_loss)
}
