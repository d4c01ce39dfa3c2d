//! Adaptive search's three stages: look around, sharpen the likely winners, measure the winner.

use crate::model::Model;
use crate::shortlist::Shortlist;
use crate::space::Space;
use crate::worth::best_pairs;
use crate::{Observation, Pair, Rng, Search, is_new};

/// Fewer scores of a query say little about how much it varies.
const LEAST_OPENING_SCORES: u64 = 4;
const OPENING_SETTINGS: usize = 250;
const OPENING_SHARE: f64 = 0.15;
const ROUNDS: u64 = 24;
const LEAST_ROUND: u64 = 16;
const FULL_ROUND_OF_A_QUERY: usize = 8;

pub(crate) fn next(search: &Search, space: &Space, seen: &[Observation]) -> Vec<Pair> {
    let left = search.budget.saturating_sub(seen.len() as u64) as usize;
    let queries = search.weights.len();
    let mut opening = opening(search, space);
    opening.retain(|pair| is_new(seen, pair));
    if left == 0 || (!opening.is_empty() && opening.len() + queries <= left) {
        opening.truncate(left);
        return opening;
    }
    if seen.is_empty() {
        return crate::random::next(search, space, seen);
    }

    let mut rng = Rng::new(search.seed, seen.len() as u64);
    let model = Model::fit(space, &search.weights, seen, &mut rng);
    let shortlist = Shortlist::new(&model, space, seen, &mut rng);
    let missing = |setting: &u64| -> Vec<Pair> {
        let pairs = (0..queries as u32).map(|query| Pair { query, setting: *setting });
        pairs.filter(|pair| is_new(seen, pair)).collect()
    };
    // The most asked setting can always be completed: every round leaves room for one.
    let mut completions = shortlist.considered.iter().map(missing);
    let Some(completion) = completions.find(|pairs| pairs.len() <= left) else { return Vec::new() };

    // Until the last rounds, any setting can still become the winner.
    let round = (search.budget / ROUNDS).max(LEAST_ROUND) as usize;
    let spare = left - completion.len();
    let count = match left.checked_sub(queries) {
        Some(free) if free >= round / 2 => free.min(round),
        _ if spare >= (round / 4).max(queries / 8) => (spare / 2).max(round / 4).min(round),
        _ => return completion,
    };
    let doubt = shortlist.doubt(&model);
    // The shortlist cannot fill a large round of few queries, however much is left to learn.
    let enough = count.min(FULL_ROUND_OF_A_QUERY * queries);
    let mut pairs = Vec::new();
    // A model that has no question left is doubted more, before the rest of the budget is let go.
    for boldness in [1.3, 2.6, 5.2] {
        let chances = shortlist.chances(&doubt, boldness, &mut rng);
        pairs =
            best_pairs(&model, &shortlist, &chances, count, |pair| is_new(seen, pair), &mut rng);
        if pairs.len() >= enough {
            break;
        }
    }
    if 2 * pairs.len() < enough { completion } else { pairs }
}

/// Settings from all over the space, dealt out to the queries.
fn opening(search: &Search, space: &Space) -> Vec<Pair> {
    let mut rng = Rng::new(search.seed, 0);
    let mut queries: Vec<_> = (0..search.weights.len() as u32).collect();
    rng.shuffle(&mut queries);
    let requests =
        (search.budget.saturating_sub(queries.len() as u64) as f64 * OPENING_SHARE) as u64;
    let each = (requests / queries.len() as u64).max(LEAST_OPENING_SCORES);
    queries.truncate(requests.div_ceil(each) as usize);
    let mut settings = space.spread(OPENING_SETTINGS.max(each as usize), &mut rng);
    let (each, mut dealt, mut pairs) = (settings.len().min(each as usize), 0, Vec::new());
    for query in queries {
        if dealt + each > settings.len() {
            rng.shuffle(&mut settings);
            dealt = 0;
        }
        pairs.extend(
            settings[dealt..][..each].iter().map(|setting| Pair { query, setting: *setting }),
        );
        dealt += each;
    }
    pairs
}
