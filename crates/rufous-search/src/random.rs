//! Random search, which tries as many settings on every query as the budget allows.

use std::collections::BTreeSet;

use crate::observation::{Observation, Pair};
use crate::problem::Problem;
use crate::rng::Rng;

/// After this many draws without a new setting, a restricted space is taken to have no more.
const MOST_REPEATS: usize = 1000;

/// Draws settings until the next one no longer fits the budget, and returns their missing pairs.
pub(crate) fn next_round(problem: &Problem, seen: &[Observation]) -> Vec<Pair> {
    let remaining = problem.remaining_budget(seen);
    let mut rng = Rng::new(problem.seed, 0);
    let mut drawn = BTreeSet::new();
    let mut pairs = Vec::new();
    let mut repeats = 0;
    while (drawn.len() as u64) < problem.space.setting_count && repeats < MOST_REPEATS {
        let setting = problem.space.draw(&mut rng);
        if !drawn.insert(setting) {
            repeats += usize::from(problem.space.restriction.is_some());
            continue;
        }
        repeats = 0;
        let missing = problem.missing_pairs(setting, seen);
        if (pairs.len() + missing.len()) as u64 > remaining {
            break;
        }
        pairs.extend(missing);
    }
    pairs
}
