//! Plans the rounds of adaptive search.
//!
//! There are three stages. The *initial design* samples the whole space. The rounds after it tell
//! the likely winners apart. The last round completes the leader: it tries it on every query.

use crate::acquisition::{Goal, QueryDoubts, select_pairs};
use crate::candidates::{Candidates, MONTE_CARLO_DRAWS};
use crate::constraint::exact_means;

use crate::matrix::Cholesky;
use crate::observation::{Observation, Pair, is_unobserved};
use crate::problem::Problem;
use crate::random;
use crate::rankings::RankingBelief;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// Fewer scores of a query say little about how much it varies.
const MIN_INITIAL_SCORES_PER_QUERY: u64 = 4;
const INITIAL_SETTINGS: usize = 250;
const INITIAL_BUDGET_SHARE: f64 = 0.15;
const TARGET_ROUNDS: u64 = 24;
const MIN_ROUND_SIZE: u64 = 16;
/// From this many scores a query on, the scores say as much as the rankings, and cost less to model.
const MOST_RANKINGS_PER_QUERY: usize = 48;
const MOST_RANKINGS_OF_FEW_QUERIES: usize = 1000;
/// A search without a budget stops once its leader has this chance of being within the least gain of the best.
const CONFIDENCE_TO_STOP: f64 = 0.9;
/// With rankings, the initial design may take this share of the budget, and this many responses a query.
const INITIAL_RANKINGS_SHARE: f64 = 0.25;
const INITIAL_RANKINGS_PER_QUERY: u64 = 3;
/// A round with this many pairs for each query counts as full.
pub(crate) const FULL_ROUND_PAIRS_PER_QUERY: usize = 8;
/// Factors on the posterior's standard deviation. If the model is too sure of the winner to fill a
/// round, the next one is tried before the rest of the budget is given up.
pub(crate) const UNCERTAINTY_INFLATIONS: [f64; 3] = [1.3, 2.6, 5.2];

/// What a round goes by: the surrogate, and the rankings where there are some.
struct Belief<'a> {
    surrogate: Surrogate<'a>,
    rankings: Option<RankingBelief<'a>>,
    candidates: Candidates,
}

impl<'a> Belief<'a> {
    fn find(problem: &'a Problem, seen: &'a [Observation], rng: &mut Rng) -> Self {
        let surrogate = Surrogate::fit(problem, seen, rng);
        let rankings = problem.rankings.filter(|_| wants_rankings(problem.query_count(), seen));
        match rankings.and_then(|it| RankingBelief::find(problem, seen, it, &surrogate, rng)) {
            Some((rankings, candidates)) => {
                Self { surrogate, rankings: Some(rankings), candidates }
            }
            None => Self {
                candidates: Candidates::find(&surrogate, &problem.space, seen, rng),
                surrogate,
                rankings: None,
            },
        }
    }

    fn covariance(&self) -> Cholesky {
        match &self.rankings {
            Some(rankings) => rankings.covariance(),
            None => self.candidates.posterior_covariance(&self.surrogate.posterior),
        }
    }

    /// The rankings' model is checked on single responses, which hides errors that queries share.
    fn caution(&self) -> f64 {
        if self.rankings.is_some() { UNCERTAINTY_INFLATIONS[0] } else { 1.0 }
    }

    fn select_pairs(
        &self,
        probabilities: &[f64],
        count: usize,
        seen: &[Observation],
        rng: &mut Rng,
    ) -> Vec<Pair> {
        let doubts: &dyn QueryDoubts = match &self.rankings {
            Some(rankings) => rankings,
            None => &self.surrogate.posterior.queries,
        };
        select_pairs(doubts, &self.candidates, probabilities, Goal::Differences, count, seen, rng)
    }

    /// Returns whether the leader is very likely within `min_gain` of the best.
    fn is_settled(&self, covariance: &Cholesky, min_gain: f64, rng: &mut Rng) -> bool {
        let Candidates { settings, visited, .. } = &self.candidates;
        let leader = settings.iter().position(|setting| *setting == visited[0]).unwrap_or(0);
        let regrets = self.candidates.regrets(leader, covariance, UNCERTAINTY_INFLATIONS[0], rng);
        regrets[(CONFIDENCE_TO_STOP * regrets.len() as f64) as usize] <= min_gain
    }
}

pub(crate) fn wants_rankings(queries: usize, seen: &[Observation]) -> bool {
    seen.len() < (MOST_RANKINGS_PER_QUERY * queries).max(MOST_RANKINGS_OF_FEW_QUERIES)
}

/// Rates documents by how much their values bear on which candidate wins.
pub(crate) fn worth_of_labels(problem: &Problem, seen: &[Observation]) -> Vec<(usize, u32, f64)> {
    let mut rng = Rng::new(problem.seed, seen.len() as u64);
    let Belief { rankings: Some(rankings), candidates, .. } = Belief::find(problem, seen, &mut rng)
    else {
        return Vec::new();
    };
    // The labels to come may upset the present order, so the contenders are drawn widely.
    rankings.worth_of_labels(&candidates.win_probabilities(
        &rankings.covariance(),
        UNCERTAINTY_INFLATIONS[2],
        &mut rng,
    ))
}

/// Chooses the next round's pairs. Returns none once the search is over.
pub(crate) fn next_round(problem: &Problem, seen: &[Observation]) -> Vec<Pair> {
    if let Some(pairs) = round_without_model(problem, seen) {
        return pairs;
    }
    let remaining = problem.remaining_budget(seen) as usize;
    let mut rng = Rng::new(problem.seed, seen.len() as u64);
    let belief = Belief::find(problem, seen, &mut rng);

    // The most observed setting can always be completed, since every round leaves room for that.
    let mut completions =
        belief.candidates.visited.iter().map(|setting| problem.missing_pairs(*setting, seen));
    let Some(completion) = completions.find(|pairs| pairs.len() <= remaining) else {
        return Vec::new();
    };
    let Some(size) = round_size(problem, seen, completion.len()) else {
        return completion;
    };
    let covariance = belief.covariance();
    if problem.min_gain.is_some_and(|least| belief.is_settled(&covariance, least, &mut rng)) {
        return completion;
    }
    // The candidates cannot fill a large round of few queries, however much is left to learn.
    let full_size = size.min(FULL_ROUND_PAIRS_PER_QUERY * problem.query_count());
    let mut pairs = Vec::new();
    for inflation in UNCERTAINTY_INFLATIONS {
        let probabilities = belief.candidates.win_probabilities(
            &covariance,
            inflation * belief.caution(),
            &mut rng,
        );
        pairs = belief.select_pairs(&probabilities, size, seen, &mut rng);
        if pairs.len() >= full_size {
            break;
        }
    }
    if 2 * pairs.len() < full_size { completion } else { pairs }
}

/// Estimates by how much the best setting is better than one that has a score on every query.
pub(crate) fn expected_regret(problem: &Problem, seen: &[Observation], setting: u64) -> f64 {
    let mut rng = Rng::new(problem.seed, seen.len() as u64);
    let belief = Belief::find(problem, seen, &mut rng);
    let (covariance, own) =
        (belief.covariance(), exact_means(problem.weights, seen).get(&setting).copied());
    let best = |_| {
        belief
            .candidates
            .draw(&covariance, UNCERTAINTY_INFLATIONS[0], &mut rng)
            .into_iter()
            .fold(f64::MIN, f64::max)
    };
    let regrets =
        (0..MONTE_CARLO_DRAWS).map(best).map(|best| (best - own.unwrap_or(best)).max(0.0));
    regrets.sum::<f64>() / MONTE_CARLO_DRAWS as f64
}

/// Returns the next round if it takes no model: the initial design, or none once the budget is spent.
pub(crate) fn round_without_model(problem: &Problem, seen: &[Observation]) -> Option<Vec<Pair>> {
    let remaining = problem.remaining_budget(seen) as usize;
    if remaining == 0 {
        return Some(Vec::new());
    }
    let mut initial = initial_design(problem);
    // Earlier runs may have supplied more than it would.
    let is_supplied =
        problem.min_gain.is_some() && seen.len() > 2 * initial.len() + problem.query_count();
    initial.retain(|pair| is_unobserved(seen, pair) && !is_supplied);
    if !initial.is_empty() && initial.len() + problem.query_count() <= remaining {
        return Some(initial);
    }
    seen.is_empty().then(|| random::next_round(problem, seen))
}

pub(crate) fn usual_round_size(problem: &Problem) -> usize {
    (problem.budget / TARGET_ROUNDS).max(MIN_ROUND_SIZE) as usize
}

/// Returns how many pairs the next round may have, or `None` if it is time to complete the leader.
fn round_size(problem: &Problem, seen: &[Observation], completion_size: usize) -> Option<usize> {
    let remaining = problem.remaining_budget(seen) as usize;
    let usual = match problem.min_gain {
        Some(_) => (seen.len() / 6).max(problem.query_count() / 2).max(MIN_ROUND_SIZE as usize),
        None => usual_round_size(problem),
    };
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

/// Returns how many pairs the initial design has, in all and for each of its queries.
fn initial_size(problem: &Problem) -> (u64, u64) {
    let queries = problem.query_count() as u64;
    let unreserved = problem.budget.saturating_sub(queries);
    let share = (unreserved as f64 * INITIAL_BUDGET_SHARE) as u64;
    let (requests, least_per_query) = match (problem.min_gain, problem.rankings) {
        (Some(_), Some(_)) => ((2 * queries).max(INITIAL_SETTINGS as u64).min(unreserved / 3), 1),
        (Some(_), None) => (
            (MIN_INITIAL_SCORES_PER_QUERY * queries)
                .max(INITIAL_SETTINGS as u64)
                .min(unreserved / 3),
            MIN_INITIAL_SCORES_PER_QUERY,
        ),
        // One response already says much about a query.
        (None, Some(_)) => (
            share.max(
                ((unreserved as f64 * INITIAL_RANKINGS_SHARE) as u64)
                    .min(INITIAL_RANKINGS_PER_QUERY * queries),
            ),
            1,
        ),
        (None, None) => (share, MIN_INITIAL_SCORES_PER_QUERY),
    };
    (requests, (requests / queries).max(least_per_query))
}

/// Samples settings from all over the space, and deals them out to the queries.
fn initial_design(problem: &Problem) -> Vec<Pair> {
    let mut rng = Rng::new(problem.seed, 0);
    let mut queries: Vec<_> = (0..problem.query_count() as u32).collect();
    rng.shuffle(&mut queries);
    let (requests, per_query) = initial_size(problem);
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
