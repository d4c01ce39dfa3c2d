//! Plans the rounds of an adaptive search whose winner must meet constraints.
//!
//! The best such setting usually lies at a constraint's edge, so the rounds are shared between
//! telling the likely winners apart and finding out on which side each lies. Only scores on every
//! query can settle that, so the end of the budget is kept for completing several candidates in turn.

use std::collections::{BTreeMap, BTreeSet};

use crate::acquisition::{Goal, select_pairs};
use crate::adaptive::{
    self, FULL_ROUND_PAIRS_PER_QUERY, UNCERTAINTY_INFLATIONS, round_without_model, usual_round_size,
};
use crate::candidates::{Candidates, Predictors};
use crate::constraint::{Constraint, Constraints, MeasureModel, exact_means};
use crate::observation::{Observation, Pair};
use crate::outlook::{Belief, ConstraintBelief, Outlook};
use crate::problem::Problem;
use crate::rng::Rng;
use crate::surrogate::Surrogate;

/// This first share of the budget looks for the best setting of all. That shows what the constraints
/// cost, and in simulations leaves the winner as good as steering by them from the start.
const UNCONSTRAINED_SHARE: f64 = 0.4;
/// One completion is kept in reserve for each time that the budget covers this many.
const COMPLETIONS_PER_RESERVED: usize = 4;
const MOST_RESERVED_COMPLETIONS: usize = 3;
/// At most this share of a round goes to the constraints.
const MOST_CONSTRAINT_SHARE: f64 = 0.6;
/// Multiplies a shortfall, so that any setting that meets the constraints outranks all that do not.
const PENALTY: f64 = 1e100;

/// What the models believe at the start of a round.
struct Round<'a> {
    problem: &'a Problem<'a>,
    seen: &'a [Observation],
    objective: Belief<'a>,
    constraints: Vec<ConstraintBelief<'a>>,
    /// Whether each candidate meets all constraints, if that is known.
    known: Vec<Option<bool>>,
    /// The best mean of the settings that are known to.
    incumbent: Option<f64>,
    has_complete_setting: bool,
}

/// Chooses the next round's pairs. Returns none once the search is over.
pub(crate) fn next_round(
    problem: &Problem,
    seen: &[Observation],
    constraints: &Constraints,
) -> Vec<Pair> {
    if let Some(pairs) = round_without_model(problem, seen) {
        return pairs;
    }
    if (seen.len() as f64) < UNCONSTRAINED_SHARE * problem.budget as f64
        && let pairs = adaptive::next_round(problem, seen)
        && !pairs.is_empty()
    {
        return pairs;
    }
    let mut rng = Rng::new(problem.seed, seen.len() as u64);
    let surrogate = Surrogate::fit(problem, seen, &mut rng);
    let mut fit_all = |constraint: &Constraint| {
        Vec::from_iter(
            constraint.measures.iter().map(|it| MeasureModel::fit(problem, it, &mut rng)),
        )
    };
    let models = Vec::from_iter(constraints.conditions.iter().map(&mut fit_all));
    let complete = exact_means(problem.weights, seen);
    let known = |setting: &u64| match constraints.broken.contains(setting) {
        true => Some(false),
        false => complete.contains_key(setting).then_some(true),
    };

    let predictors = Predictors::sample(&surrogate, &mut rng);
    let mut sample =
        |(constraint, models)| ConstraintPredictors::sample(constraint, models, &mut rng);
    let limits = Vec::from_iter(
        constraints.conditions.iter().zip(models.iter().map(Vec::as_slice)).map(&mut sample),
    );
    let rate = |setting: u64| match known(&setting) {
        Some(true) => predictors.predict(setting),
        Some(false) => vec![f64::MIN; Predictors::COUNT],
        None => penalised(predictors.predict(setting), &limits, setting),
    };
    let candidates = Candidates::find_by(&surrogate, &problem.space, seen, rate, &mut rng);

    let round = Round {
        problem,
        seen,
        constraints: (constraints.conditions.iter().zip(&models))
            .map(|(constraint, models)| {
                ConstraintBelief::new(constraint, models, &candidates.settings)
            })
            .collect(),
        known: candidates.settings.iter().map(known).collect(),
        incumbent: best_mean(&complete, &constraints.broken),
        has_complete_setting: !complete.is_empty(),
        objective: Belief::new(&surrogate, candidates, &complete),
    };
    round.learning(&mut rng).unwrap_or_else(|| round.completion(&mut rng))
}

fn best_mean(means: &BTreeMap<u64, f64>, broken: &BTreeSet<u64>) -> Option<f64> {
    let meeting = means.iter().filter(|(setting, _)| !broken.contains(setting));
    meeting.map(|(_, mean)| *mean).reduce(f64::max)
}

/// Predicts a constraint's shortfall, once for each of the objective's [`Predictors`].
struct ConstraintPredictors<'a> {
    constraint: &'a Constraint,
    tolerance: f64,
    /// A constant measure has its value in place of predictors.
    measures: Vec<Result<Predictors<'a>, f64>>,
}

impl<'a> ConstraintPredictors<'a> {
    fn sample(constraint: &'a Constraint, models: &'a [MeasureModel<'a>], rng: &mut Rng) -> Self {
        let sample = |model: &'a MeasureModel<'a>| match model {
            MeasureModel::Fitted(surrogate) => Ok(Predictors::sample(surrogate, rng)),
            MeasureModel::Constant(value) => Err(*value),
        };
        Self {
            constraint,
            tolerance: constraint.tolerance(),
            measures: models.iter().map(sample).collect(),
        }
    }

    fn shortfalls(&self, setting: u64) -> impl Iterator<Item = f64> {
        let predict = |measure: &Result<Predictors, f64>| match measure {
            Ok(predictors) => predictors.predict(setting),
            Err(constant) => vec![*constant; Predictors::COUNT],
        };
        let by_measure = Vec::from_iter(self.measures.iter().map(predict));
        (0..Predictors::COUNT).map(move |predictor| {
            let values = Vec::from_iter(by_measure.iter().map(|values| values[predictor]));
            ((self.constraint.shortfall)(&values) - self.tolerance).max(0.0)
        })
    }
}

fn penalised(mut scores: Vec<f64>, constraints: &[ConstraintPredictors], setting: u64) -> Vec<f64> {
    for constraint in constraints {
        for (score, shortfall) in scores.iter_mut().zip(constraint.shortfalls(setting)) {
            *score -= PENALTY * shortfall;
        }
    }
    scores
}

impl Round<'_> {
    fn remaining(&self) -> usize {
        self.problem.remaining_budget(self.seen) as usize
    }

    fn outlook(&self, inflation: f64, rng: &mut Rng) -> Outlook {
        Outlook::simulate(
            &self.objective,
            &self.constraints,
            &self.known,
            self.incumbent,
            inflation,
            rng,
        )
    }

    /// Chooses the pairs that teach the most. Returns `None` if it is time to complete candidates.
    fn learning(&self, rng: &mut Rng) -> Option<Vec<Pair>> {
        let (queries, usual) = (self.problem.query_count(), usual_round_size(self.problem));
        let affordable = self.problem.budget as usize / queries / COMPLETIONS_PER_RESERVED;
        let unreserved = self
            .remaining()
            .saturating_sub(queries * affordable.clamp(1, MOST_RESERVED_COMPLETIONS));
        if unreserved < usual / 2 {
            return None;
        }
        let size = unreserved.min(usual);
        let full_size = size.min(FULL_ROUND_PAIRS_PER_QUERY * queries);
        let mut pairs = Vec::new();
        for inflation in UNCERTAINTY_INFLATIONS {
            pairs = self.most_useful(&self.outlook(inflation, rng), size, rng);
            if pairs.len() >= full_size {
                break;
            }
        }
        (2 * pairs.len() >= full_size).then_some(pairs)
    }

    /// Shares a round between the constraints and the objective, by how much doubt each leaves.
    fn most_useful(&self, outlook: &Outlook, size: usize, rng: &mut Rng) -> Vec<Pair> {
        let of_objective = 1.0 - outlook.winning.iter().map(|chance| chance * chance).sum::<f64>();
        let totals = Vec::from_iter(outlook.doubts.iter().map(|doubts| doubts.iter().sum::<f64>()));
        let of_constraints: f64 = totals.iter().sum();
        let share = (of_constraints / (of_constraints + of_objective).max(f64::MIN_POSITIVE))
            .min(MOST_CONSTRAINT_SHARE);

        let mut pairs = BTreeSet::new();
        for ((constraint, doubts), total) in
            self.constraints.iter().zip(&outlook.doubts).zip(totals)
        {
            let measures = constraint.uncertain_measures().count();
            for (measure, belief) in constraint.uncertain_measures().filter(|_| total > 0.0) {
                let count = (size as f64 * share * total / of_constraints) as usize / measures;
                let (queries, candidates) =
                    (&belief.surrogate.posterior.queries, &belief.candidates);
                let own = select_pairs(
                    queries,
                    candidates,
                    doubts,
                    Goal::Levels,
                    count,
                    &measure.seen,
                    rng,
                );
                pairs.extend(own.into_iter().map(|pair| measure.in_search(pair)));
            }
        }
        let (queries, candidates) =
            (&self.objective.surrogate.posterior.queries, &self.objective.candidates);
        for pair in select_pairs(
            queries,
            candidates,
            &outlook.winning,
            Goal::Differences,
            size,
            self.seen,
            rng,
        ) {
            if pairs.len() < size {
                pairs.insert(pair);
            }
        }
        pairs.into_iter().collect()
    }

    /// Completes the candidate that is expected to improve most on the best so far.
    fn completion(&self, rng: &mut Rng) -> Vec<Pair> {
        let outlook = self.outlook(1.0, rng);
        let candidates = &self.objective.candidates;
        let missing = |setting: u64| {
            Some(self.problem.missing_pairs(setting, self.seen))
                .filter(|pairs| (1..=self.remaining()).contains(&pairs.len()))
        };
        let mut promising =
            Vec::from_iter((0..self.known.len()).filter(|at| outlook.improvement[*at] > 0.0));
        promising.sort_by(|a, b| outlook.improvement[*b].total_cmp(&outlook.improvement[*a]));
        match promising.into_iter().find_map(|at| Some((at, missing(candidates.settings[at])?))) {
            Some((at, pairs)) if self.has_complete_setting => {
                self.deciding_part(at, pairs, &outlook)
            }
            Some((_, pairs)) => pairs,
            // While nothing meets the constraints, the nearest setting shows how far off they are.
            None if self.incumbent.is_none() => {
                candidates.visited.iter().find_map(|it| missing(*it)).unwrap_or_default()
            }
            None => Vec::new(),
        }
    }

    /// Narrows a completion to the queries of a constraint in doubt, since those may rule the
    /// candidate out for a fraction of the requests.
    fn deciding_part(&self, candidate: usize, missing: Vec<Pair>, outlook: &Outlook) -> Vec<Pair> {
        let doubted = self
            .constraints
            .iter()
            .zip(&outlook.doubts)
            .filter(|(_, doubts)| doubts[candidate] > 0.0);
        let parts = doubted.flat_map(|(constraint, _)| constraint.uncertain_measures()).map(
            |(measure, _)| {
                Vec::from_iter(
                    missing
                        .iter()
                        .copied()
                        .filter(|pair| measure.queries.binary_search(&pair.query).is_ok()),
                )
            },
        );
        parts.filter(|part| !part.is_empty()).min_by_key(Vec::len).unwrap_or(missing)
    }
}
