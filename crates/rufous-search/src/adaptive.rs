//! Plans the rounds of adaptive search.
//!
//! There are three stages. The *initial design* samples the whole space. The rounds after it tell
//! the likely winners apart. The last round completes the leader: it tries it on every query.

use crate::acquisition::{Goal, select_pairs};
use crate::candidates::Candidates;
use crate::observation::{Observation, Pair, is_unobserved};
use crate::problem::Problem;
use crate::random;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// Fewer scores of a query say little about how much it varies.
const MIN_INITIAL_SCORES_PER_QUERY: u64 = 4;
const INITIAL_SETTINGS: usize = 250;
const INITIAL_BUDGET_SHARE: f64 = 0.15;
const TARGET_ROUNDS: u64 = 24;
const MIN_ROUND_SIZE: u64 = 16;
/// A round with this many pairs for each query counts as full.
pub(crate) const FULL_ROUND_PAIRS_PER_QUERY: usize = 8;
/// Factors on the posterior's standard deviation. If the model is too sure of the winner to fill a
/// round, the next one is tried before the rest of the budget is given up.
pub(crate) const UNCERTAINTY_INFLATIONS: [f64; 3] = [1.3, 2.6, 5.2];

/// Chooses the next round's pairs. Returns none once the search is over.
pub(crate) fn next_round(problem: &Problem, seen: &[Observation]) -> Vec<Pair> {
    if let Some(pairs) = round_without_model(problem, seen) {
        return pairs;
    }
    let remaining = problem.remaining_budget(seen) as usize;
    let mut rng = Rng::new(problem.seed, seen.len() as u64);
    let surrogate = Surrogate::fit(problem, seen, &mut rng);
    let candidates = Candidates::find(&surrogate, &problem.space, seen, &mut rng);
    // The most observed setting can always be completed, since every round leaves room for that.
    let mut completions =
        candidates.visited.iter().map(|setting| problem.missing_pairs(*setting, seen));
    let Some(completion) = completions.find(|pairs| pairs.len() <= remaining) else {
        return Vec::new();
    };
    let Some(size) = round_size(problem, remaining, completion.len()) else {
        return completion;
    };

    let covariance = candidates.posterior_covariance(&surrogate.posterior);
    // The candidates cannot fill a large round of few queries, however much is left to learn.
    let full_size = size.min(FULL_ROUND_PAIRS_PER_QUERY * problem.query_count());
    let mut pairs = Vec::new();
    for inflation in UNCERTAINTY_INFLATIONS {
        let probabilities = candidates.win_probabilities(&covariance, inflation, &mut rng);
        let queries = &surrogate.posterior.queries;
        pairs = select_pairs(
            queries,
            &candidates,
            &probabilities,
            Goal::Differences,
            size,
            seen,
            &mut rng,
        );
        if pairs.len() >= full_size {
            break;
        }
    }
    if 2 * pairs.len() < full_size { completion } else { pairs }
}

/// Returns the next round if it takes no model: the initial design, or none once the budget is spent.
pub(crate) fn round_without_model(problem: &Problem, seen: &[Observation]) -> Option<Vec<Pair>> {
    let remaining = problem.remaining_budget(seen) as usize;
    if remaining == 0 {
        return Some(Vec::new());
    }
    let mut initial = initial_design(problem);
    initial.retain(|pair| is_unobserved(seen, pair));
    if !initial.is_empty() && initial.len() + problem.query_count() <= remaining {
        return Some(initial);
    }
    seen.is_empty().then(|| random::next_round(problem, seen))
}

pub(crate) fn usual_round_size(problem: &Problem) -> usize {
    (problem.budget / TARGET_ROUNDS).max(MIN_ROUND_SIZE) as usize
}

/// Returns how many pairs the next round may have, or `None` if it is time to complete the leader.
fn round_size(problem: &Problem, remaining: usize, completion_size: usize) -> Option<usize> {
    let usual = usual_round_size(problem);
    // Until the last rounds there is room to try a new setting on every query, so any can still win.
    let unreserved = remaining.saturating_sub(problem.query_count());
    if unreserved >= usual / 2 {
        return Some(unreserved.min(usual));
    }
    let spare = remaining - completion_size;
    if spare >= (usual / 4).max(problem.query_count() / 8) {
        return Some((spare / 2).max(usual / 4).min(usual));
    }
    None
}

/// Samples settings from all over the space, and deals them out to the queries.
fn initial_design(problem: &Problem) -> Vec<Pair> {
    let mut rng = Rng::new(problem.seed, 0);
    let mut queries: Vec<_> = (0..problem.query_count() as u32).collect();
    rng.shuffle(&mut queries);
    let unreserved = problem.budget.saturating_sub(queries.len() as u64);
    let requests = (unreserved as f64 * INITIAL_BUDGET_SHARE) as u64;
    let per_query = (requests / queries.len() as u64).max(MIN_INITIAL_SCORES_PER_QUERY);
    queries.truncate(requests.div_ceil(per_query) as usize);

    let setting_count = INITIAL_SETTINGS.max(per_query as usize);
    let mut settings = problem.space.latin_hypercube(setting_count, &mut rng);
    let per_query = settings.len().min(per_query as usize);
    let mut dealt = 0;
    let mut pairs = Vec::new();
    for query in queries {
        if dealt + per_query > settings.len() {
            rng.shuffle(&mut settings);
            dealt = 0;
        }
        for &setting in &settings[dealt..][..per_query] {
            pairs.push(Pair { query, setting });
        }
        dealt += per_query;
    }
    pairs
}
