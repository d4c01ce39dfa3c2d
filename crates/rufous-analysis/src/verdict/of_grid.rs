//! The verdict on a whole grid. It takes two passes, since the tests need to know the best setting.

use rufous_metrics::statistics::PairedSums;
use rufous_model::{Grid, Plan};

use super::axes::{edge_warnings, measured_effects};
use super::cross_validation::{Eligibility, FoldGains, FoldSums};
use super::findings::Verdict;
use super::ties::{nearest_to_baseline, tied_with_best};
use crate::guardrails::{Among, GuardrailTable, Shortlist};
use crate::table::{Direction, QueryScores, WeightedMean};

/// The first pass, which fills the folds of the cross-validation.
pub(crate) struct GridFolds<'a> {
    plan: &'a Plan,
    /// Weights are divided by this, so that their squares neither overflow nor vanish.
    heaviest_weight: f64,
    sums: FoldSums,
}

impl<'a> GridFolds<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let heaviest_weight = plan.queries.iter().map(|query| query.weight).fold(0.0, f64::max);
        Self { plan, heaviest_weight, sums: FoldSums::default() }
    }

    /// Returns the fold that the next query falls into.
    pub fn next_fold(&self) -> usize {
        self.sums.next_fold()
    }

    pub fn add(&mut self, query: &QueryScores) {
        if query.counts() && query.scores().len() as u64 == self.plan.grid.setting_count() {
            self.sums.add(query.weight / self.heaviest_weight, &query.oriented_values());
        }
    }

    /// Starts the second pass. Returns `None` unless the grid has several settings and all are ranked.
    pub fn into_tests(
        self,
        shortlist: &Shortlist,
        guardrails: &GuardrailTable,
    ) -> Option<GridTests> {
        let (grid, ranking) = (&self.plan.grid, shortlist.ranking());
        let settings = ranking.len();
        if settings < 2 || settings as u64 != grid.setting_count() {
            return None;
        }
        Some(GridTests {
            best: ranking[0],
            place_of_best: grid.place_of(ranking[0]),
            heaviest_weight: self.heaviest_weight,
            folds: shortlist.best().and(grid.baseline()).map(|baseline| {
                self.sums.choose_winners(
                    grid.place_of(baseline),
                    &Guarded { grid, guardrails, shortlist },
                )
            }),
            against_best: vec![PairedSums::default(); settings],
            means: vec![WeightedMean::default(); settings],
        })
    }
}

struct Guarded<'a> {
    grid: &'a Grid,
    guardrails: &'a GuardrailTable,
    shortlist: &'a Shortlist,
}

impl Eligibility for Guarded<'_> {
    fn rules_any_out(&self) -> bool {
        !self.shortlist.excluded().is_empty()
    }

    fn may_win(&self, place: usize) -> bool {
        self.guardrails.unmet(self.grid.nth_setting(place as u64)).next().is_none()
    }

    /// A latency that was not measured rules nothing out here, since all queries chose the finalists.
    fn may_win_without(&self, fold: usize, place: usize) -> bool {
        !self.guardrails.is_broken(self.grid.nth_setting(place as u64), Among::OtherFolds(fold))
    }
}

/// The second pass, which tests every setting against the best, and the folds' winners against the
/// baseline. Its scores are oriented so that higher is better.
pub(crate) struct GridTests {
    best: u64,
    place_of_best: usize,
    heaviest_weight: f64,
    /// Absent without a baseline, and if no setting meets the guardrails.
    folds: Option<FoldGains>,
    against_best: Vec<PairedSums>,
    means: Vec<WeightedMean>,
}

impl GridTests {
    pub fn add(&mut self, query: &QueryScores) {
        if !query.counts() {
            return;
        }
        let weight = query.weight / self.heaviest_weight;
        let scores = query.oriented_values();
        if let Some(folds) = &mut self.folds {
            folds.add(weight, &scores);
        }
        let best_score = scores[self.place_of_best];
        for (setting, score) in scores.into_iter().enumerate() {
            self.against_best[setting].add(score - best_score, weight);
            self.means[setting].add(score, weight);
        }
    }

    /// Gives the verdict, which lists up to `top` tied settings.
    pub fn verdict(
        self,
        grid: &Grid,
        shortlist: &Shortlist,
        direction: Direction,
        top: usize,
    ) -> Verdict {
        let best = self.best;
        let means: Vec<_> =
            self.means.into_iter().map(|mean| mean.value().unwrap_or(f64::NAN)).collect();

        let mean = |setting| means[grid.place_of(setting)];

        let mut others = Vec::from_iter(shortlist.eligible().iter().copied().skip(1));
        others.sort_by(|a, b| mean(*b).total_cmp(&mean(*a)).then(a.cmp(b)));
        let tied = tied_with_best(&others, |other| self.against_best[grid.place_of(other)].test());

        let warnings =
            shortlist.best().map(|best| edge_warnings(grid, best, mean)).unwrap_or_default();
        let gain = self.folds.and_then(|folds| folds.gain());
        Verdict {
            beats_baseline: gain.as_ref().is_some_and(|gain| gain.low > 0.0)
                && Some(best) != grid.baseline(),
            cut_short: false,
            gain,
            ties: tied.len() as u64,
            tied: tied.iter().take(top).map(|setting| grid.param_map(*setting)).collect(),
            nearest: nearest_to_baseline(grid, best, &tied, direction, mean),
            axes: measured_effects(grid, mean, best),
            warnings,
            ..Verdict::default()
        }
    }
}

#[cfg(test)]
mod tests;
