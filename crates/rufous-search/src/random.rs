//! Random search: as many settings as the budget can try on every query.

use std::collections::BTreeSet;

use crate::space::Space;
use crate::{Observation, Pair, Rng, Search, is_new};

pub(crate) fn next(search: &Search, space: &Space, seen: &[Observation]) -> Vec<Pair> {
    let left = search.budget.saturating_sub(seen.len() as u64);
    let (mut rng, mut drawn, mut pairs) = (Rng::new(search.seed, 0), BTreeSet::new(), Vec::new());
    while (drawn.len() as u64) < space.settings {
        let setting = rng.below(space.settings);
        if !drawn.insert(setting) {
            continue;
        }
        let queries = 0..search.weights.len() as u32;
        let missing: Vec<_> = queries
            .map(|query| Pair { query, setting })
            .filter(|pair| is_new(seen, pair))
            .collect();
        if (pairs.len() + missing.len()) as u64 > left {
            break;
        }
        pairs.extend(missing);
    }
    pairs
}
