//! Cross-validates the gain of choosing the best setting over keeping the baseline.
//!
//! Queries take turns in the folds. Each fold scores the setting that is best on the other folds,
//! among those that meet the guardrails there.

use rufous_metrics::statistics::{PairedSums, PairedT};

use super::findings::{CONFIDENCE, Gain};
use crate::guardrails::FOLDS;

/// Where guardrails rule settings out, the queries have had yet another say in the winner. In
/// simulations, this much more keeps false claims as rare as they are without guardrails.
const GUARDED_WIDENING: f64 = 1.25;

/// The first pass, which sums up each setting's weighted scores in each fold.
#[derive(Default)]
pub(super) struct FoldSums {
    by_fold: [Vec<f64>; FOLDS],
    queries: usize,
}

impl FoldSums {
    /// Adds the next query's score under every setting. Higher is better.
    pub fn add(&mut self, weight: f64, scores: &[f64]) {
        for sums in &mut self.by_fold {
            sums.resize(scores.len(), 0.0);
        }
        for (sum, score) in self.by_fold[self.queries % FOLDS].iter_mut().zip(scores) {
            *sum += weight * score;
        }
        self.queries += 1;
    }

    /// Returns the fold that the next query falls into.
    pub fn next_fold(&self) -> usize {
        self.queries % FOLDS
    }

    /// Chooses the setting that each fold is to score, and starts the second pass.
    pub fn choose_winners(&self, baseline: usize, eligibility: &dyn Eligibility) -> FoldGains {
        FoldGains {
            winners: std::array::from_fn(|fold| self.winner(fold, baseline, eligibility)),
            baseline,
            is_guarded: eligibility.rules_any_out(),
            gains: PairedSums::default(),
            queries: 0,
        }
    }

    fn winner(&self, fold: usize, baseline: usize, eligibility: &dyn Eligibility) -> usize {
        let pick =
            self.best_without(fold, baseline, |setting| eligibility.may_win_without(fold, setting));
        if eligibility.may_win(pick) {
            return pick;
        }
        // The fold's pick cannot be the run's, whose gain must not borrow from it. Knowing which
        // settings may win takes this fold's own queries, so that may only ever lower the gain.
        let stand_in = self.best_without(fold, baseline, |setting| eligibility.may_win(setting));
        if self.by_fold[fold][stand_in] < self.by_fold[fold][pick] { stand_in } else { pick }
    }

    /// Finds the best allowed setting on the other folds, or the baseline if none is allowed. Among
    /// equals the baseline wins, and then the first.
    fn best_without(
        &self,
        test_fold: usize,
        baseline: usize,
        is_allowed: impl Fn(usize) -> bool,
    ) -> usize {
        let training_sum = |setting: usize| -> f64 {
            let training_folds = (0..FOLDS).filter(|fold| *fold != test_fold);
            training_folds.map(|fold| self.by_fold[fold][setting]).sum()
        };
        let mut best = Some(baseline).filter(|baseline| is_allowed(*baseline));
        for setting in 0..self.by_fold[0].len() {
            if best.is_none_or(|best| training_sum(setting) > training_sum(best))
                && is_allowed(setting)
            {
                best = Some(setting);
            }
        }
        best.unwrap_or(baseline)
    }
}

/// Says which settings the guardrails allow, by their places in a query's scores.
pub(super) trait Eligibility {
    fn rules_any_out(&self) -> bool;

    /// Returns whether a setting meets them on all queries.
    fn may_win(&self, setting: usize) -> bool;

    /// Returns whether nothing rules it out but the queries of this fold.
    fn may_win_without(&self, fold: usize, setting: usize) -> bool;
}

/// Allows every setting.
struct Unguarded;

impl Eligibility for Unguarded {
    fn rules_any_out(&self) -> bool {
        false
    }

    fn may_win(&self, _: usize) -> bool {
        true
    }

    fn may_win_without(&self, _: usize, _: usize) -> bool {
        true
    }
}

/// The second pass, which takes the same queries in the same order.
pub(super) struct FoldGains {
    winners: [usize; FOLDS],
    baseline: usize,
    is_guarded: bool,
    gains: PairedSums,
    queries: usize,
}

impl FoldGains {
    pub fn add(&mut self, weight: f64, scores: &[f64]) {
        let winner = self.winners[self.queries % FOLDS];
        self.gains.add(scores[winner] - scores[self.baseline], weight);
        self.queries += 1;
    }

    /// Returns the gain, or `None` if there are too few queries.
    pub fn gain(&self) -> Option<Gain> {
        let test = self.gains.test().filter(|_| self.queries >= FOLDS)?;
        // Where the winner depends on the queries, the folds' results move together, and so vary
        // more than they seem to.
        let folds_agree = self.winners.iter().all(|winner| *winner == self.winners[0]);
        let widening = if folds_agree { 1.0 } else { std::f64::consts::SQRT_2 };
        let widening = if self.is_guarded { widening * GUARDED_WIDENING } else { widening };
        let widened = PairedT { standard_error: test.standard_error * widening, ..test };
        let (low, high) = widened.interval(CONFIDENCE);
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

/// Cross-validates the choice of the best column, and returns its gain over the baseline's column.
/// Each row is a query's weight and its scores.
pub(crate) fn cross_validated_gain(rows: &[(f64, Vec<f64>)], baseline: usize) -> Option<f64> {
    let heaviest = rows.iter().map(|(weight, _)| *weight).fold(0.0, f64::max);
    let mut sums = FoldSums::default();
    rows.iter().for_each(|(weight, scores)| sums.add(weight / heaviest, scores));
    let mut gains = sums.choose_winners(baseline, &Unguarded);
    rows.iter().for_each(|(weight, scores)| gains.add(weight / heaviest, scores));
    Some(gains.gain()?.value)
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
        let mut sums = FoldSums::default();
        scores.iter().for_each(|values| sums.add(1.0, values));
        let mut gains = sums.choose_winners(0, &Unguarded);
        scores.iter().for_each(|values| gains.add(1.0, values));
        gains.gain().unwrap()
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
