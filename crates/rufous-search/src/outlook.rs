//! Simulates which candidates meet the constraints, and which of those is the best.

use std::collections::BTreeMap;

use crate::candidates::{Candidates, MONTE_CARLO_DRAWS};
use crate::constraint::{Constraint, Measure, MeasureModel};
use crate::matrix::Cholesky;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// One surrogate's posterior at the candidates.
pub(crate) struct Belief<'a> {
    pub surrogate: &'a Surrogate<'a>,
    pub candidates: Candidates,
    covariance: Cholesky,
    /// The mean of each candidate that has a score on every query.
    exact: Vec<Option<f64>>,
}

impl<'a> Belief<'a> {
    pub fn new(
        surrogate: &'a Surrogate<'a>,
        candidates: Candidates,
        exact: &BTreeMap<u64, f64>,
    ) -> Self {
        let covariance = candidates.posterior_covariance(&surrogate.posterior);
        let exact = candidates.settings.iter().map(|setting| exact.get(setting).copied()).collect();
        Self { surrogate, candidates, covariance, exact }
    }

    fn draw(&self, inflation: f64, rng: &mut Rng) -> Vec<f64> {
        let drawn = self.candidates.draw(&self.covariance, inflation, rng);
        drawn.into_iter().zip(&self.exact).map(|(drawn, exact)| exact.unwrap_or(drawn)).collect()
    }
}

/// One constraint, with a belief about each of its measures that is not constant.
pub(crate) struct ConstraintBelief<'a> {
    constraint: &'a Constraint,
    tolerance: f64,
    /// Each measure's value if it is constant, and else 0.
    constants: Vec<f64>,
    beliefs: Vec<Option<Belief<'a>>>,
}

impl<'a> ConstraintBelief<'a> {
    pub fn new(
        constraint: &'a Constraint,
        models: &'a [MeasureModel<'a>],
        settings: &[u64],
    ) -> Self {
        let believe = |(measure, model): (&Measure, &'a MeasureModel<'a>)| match model {
            MeasureModel::Constant(value) => (*value, None),
            MeasureModel::Fitted(surrogate) => {
                let candidates = Candidates::at(surrogate, settings.to_vec());
                (0.0, Some(Belief::new(surrogate, candidates, &measure.exact_means())))
            }
        };
        let (constants, beliefs) = constraint.measures.iter().zip(models).map(believe).unzip();
        Self { constraint, tolerance: constraint.tolerance(), constants, beliefs }
    }

    /// Iterates over the measures that there is something to learn about.
    pub fn uncertain_measures(&self) -> impl Iterator<Item = (&Measure, &Belief<'a>)> {
        let measures = self.constraint.measures.iter().zip(&self.beliefs);
        measures.filter_map(|(measure, belief)| Some((measure, belief.as_ref()?)))
    }

    /// Draws how far each of `count` candidates is from meeting the constraint.
    fn draw_shortfalls(&self, count: usize, inflation: f64, rng: &mut Rng) -> Vec<f64> {
        let drawn = Vec::from_iter(
            self.beliefs.iter().map(|it| it.as_ref().map(|it| it.draw(inflation, rng))),
        );
        let mut values = self.constants.clone();
        let shortfall = |candidate: usize| {
            for (value, drawn) in values.iter_mut().zip(&drawn) {
                *value = drawn.as_ref().map_or(*value, |drawn| drawn[candidate]);
            }
            ((self.constraint.shortfall)(&values) - self.tolerance).max(0.0)
        };
        (0..count).map(shortfall).collect()
    }
}

/// What the simulations show of each candidate.
pub(crate) struct Outlook {
    /// Its chance of being the best that meets all constraints or, if none does, the nearest to that.
    pub winning: Vec<f64>,
    /// For each constraint, the chance that doubt about it alone decides whether the candidate wins.
    pub doubts: Vec<Vec<f64>>,
    /// What it is expected to gain over the best so far, where breaking a constraint gains nothing.
    pub improvement: Vec<f64>,
}

impl Outlook {
    /// `known` says of each candidate whether it meets all constraints, if that is known.
    /// `incumbent` is the best mean of those settings that do.
    pub fn simulate(
        objective: &Belief,
        constraints: &[ConstraintBelief],
        known: &[Option<bool>],
        incumbent: Option<f64>,
        inflation: f64,
        rng: &mut Rng,
    ) -> Self {
        let (count, chance) = (known.len(), 1.0 / MONTE_CARLO_DRAWS as f64);
        let means = &objective.candidates.posterior_means;
        let to_beat = incumbent.unwrap_or_else(|| lower_than_all(means));
        let (mut winning, mut improvement, mut contending) =
            (vec![0.0; count], vec![0.0; count], vec![0.0; count]);
        let mut meeting = vec![vec![0.0; count]; constraints.len()];
        for _ in 0..MONTE_CARLO_DRAWS {
            let scores = objective.draw(inflation, rng);
            let mut shortfalls = Vec::from_iter(
                known.iter().map(|it| if *it == Some(false) { f64::MAX } else { 0.0 }),
            );
            for (constraint, meeting) in constraints.iter().zip(&mut meeting) {
                let own = constraint.draw_shortfalls(count, inflation, rng);
                for at in (0..count).filter(|at| known[*at].is_none()) {
                    shortfalls[at] += own[at];
                    meeting[at] += if own[at] == 0.0 { chance } else { 0.0 };
                }
            }
            let is_better = |a: &usize, b: &usize| {
                shortfalls[*b].total_cmp(&shortfalls[*a]).then(scores[*a].total_cmp(&scores[*b]))
            };
            let winner = (0..count).max_by(is_better).unwrap_or_default();
            winning[winner] += chance;
            for at in 0..count {
                contending[at] += if scores[at] >= scores[winner] { chance } else { 0.0 };
                if shortfalls[at] == 0.0 {
                    improvement[at] += chance * (scores[at] - to_beat).max(0.0);
                }
            }
        }
        let doubts = (0..constraints.len())
            .map(|constraint| doubts(&meeting, constraint, &contending))
            .collect();
        Self { winning, doubts, improvement }
    }
}

/// Returns a score that every candidate is likely to beat.
fn lower_than_all(means: &[f64]) -> f64 {
    let lowest = means.iter().copied().fold(f64::MAX, f64::min);
    let highest = means.iter().copied().fold(f64::MIN, f64::max);
    lowest - (highest - lowest).max(f64::MIN_POSITIVE)
}

/// Rates each candidate by the chance that it scores well enough to win, meets the other
/// constraints, and lies on the other side of this one than it seems to.
fn doubts(meeting: &[Vec<f64>], constraint: usize, contending: &[f64]) -> Vec<f64> {
    let doubt = |(at, contending): (usize, &f64)| {
        let others = meeting.iter().enumerate().filter(|(other, _)| *other != constraint);
        let own = meeting[constraint][at];
        contending
            * others.map(|(_, chances)| chances[at]).product::<f64>()
            * own.min(1.0 - own).max(0.0)
    };
    contending.iter().enumerate().map(doubt).collect()
}
