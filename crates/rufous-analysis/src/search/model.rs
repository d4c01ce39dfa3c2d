//! A search's strategy, with the scores that it may see.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rufous_model::{Element, Plan, Search, SearchBudget, Strategy};
use rufous_search::{Axis, Constraints, Observation, Pair};
use rufous_store::{ResultsError, Run};

use super::constraints::constraints;

use super::rankings::read_rankings;
use crate::pass::in_background;
use crate::table::{MetricTables, ScoreTable};

/// A strategy with the training queries' scores on the grid, oriented so that higher is better.
pub struct SearchModel {
    strategy: rufous_search::Search,
    /// The strategy knows a query by its position here.
    queries: Vec<u32>,
    observations: Vec<Observation>,
    constraints: Constraints,
    /// The index of each constraint's guardrail.
    guardrails: Vec<usize>,
    /// The id of each document in each query's rankings.
    ids: Vec<Vec<String>>,
}

impl SearchModel {
    /// Takes the scores of these training `queries` from tables that keep all scores.
    pub fn new(tables: &MetricTables, search: &Search, queries: &[u32]) -> Self {
        let table = tables.target();
        let plan = table.plan();
        let points = plan.grid.points();
        let mut observations = Vec::new();
        for (position, query) in (0..).zip(queries) {
            let Some(query) = table.query(*query) else { continue };
            for score in query.scores().iter().filter(|score| score.setting < points) {
                observations.push(Observation {
                    pair: Pair { query: position, setting: score.setting },
                    score: query.direction.orient(score.value),
                });
            }
        }
        let strategy = rufous_search::Search {
            strategy: match plan.strategy(search) {
                Strategy::Random => rufous_search::Strategy::Random,
                Strategy::Adaptive => rufous_search::Strategy::Adaptive,
            },
            axes: plan.grid.axes.iter().map(strategy_axis).collect(),
            restriction: (!plan.grid.rules.is_empty()).then(|| Arc::new(plan.grid.clone()) as _),
            weights: table.select(queries.iter().copied()).relative_weights(),
            budget: SearchBudget::of(plan, search).training,
            seed: search.seed,
            rankings: None,
            min_gain: search
                .stops_by_itself
                .then(|| plan.min_gain(reference_value(table, &observations))),
        };
        let (guardrails, constraints) = constraints(tables, queries);
        Self {
            strategy,
            queries: queries.to_vec(),
            observations,
            constraints,
            guardrails,
            ids: Vec::new(),
        }
    }

    /// Adds the rankings behind the scores, if the search learns from those. The tables must be of the first metric.
    pub async fn with_rankings(mut self, run: &Run) -> Result<Self, ResultsError> {
        if learns_from_rankings(&run.plan)
            && self.strategy.wants_rankings(&self.observations)
            && let Some(read) = read_rankings(run, &self.queries).await?
        {
            (self.strategy.rankings, self.ids) = (Some(read.rankings), read.ids);
        }
        Ok(self)
    }

    /// Estimates by how much the best of all settings is better than this one, which is complete.
    pub(crate) async fn expected_regret(self, setting: u64) -> f64 {
        in_background(move || self.strategy.expected_regret(&self.observations, setting)).await
    }

    /// Rates documents, by their query and id, for how much their grades bear on which setting wins.
    pub(super) async fn worth_of_labels(self) -> HashMap<(usize, String), f64> {
        let rate = move || {
            let rated = self.strategy.worth_of_labels(&self.observations).into_iter();
            let name = |query: usize, document: u32| {
                (self.queries[query] as usize, self.ids[query][document as usize].clone())
            };
            rated.map(|(query, document, worth)| (name(query, document), worth)).collect()
        };
        in_background(rate).await
    }

    /// Chooses the elements to try next, or none once the search is over.
    pub async fn next_elements(self) -> Vec<Element> {
        let model = Arc::new(self);
        let pairs = model
            .in_background(|model| {
                model.strategy.next_within(&model.observations, &model.constraints)
            })
            .await;
        let element = |pair: Pair| Element {
            query: model.queries[pair.query as usize],
            setting: pair.setting,
        };
        pairs.into_iter().map(element).collect()
    }

    /// Estimates the oriented mean of each of `settings`. It may take seconds.
    pub(crate) fn estimate(&self, settings: &[u64]) -> Vec<f64> {
        self.strategy.estimate(&self.observations, settings)
    }

    /// Estimates what guardrails cost, from the settings that were tried on some query. Each item is
    /// a guardrail's index, the best setting that only it rules out, and that one's lead over `best`.
    pub(crate) fn estimated_costs(&self, best: u64) -> Vec<(usize, u64, f64)> {
        let tried = BTreeSet::from_iter(self.observations.iter().map(|seen| seen.pair.setting));
        let settings = Vec::from_iter(tried);
        let Ok(place_of_best) = settings.binary_search(&best) else { return Vec::new() };
        let means = self.estimate(&settings);
        let conditions = self.constraints.conditions.iter();
        let meeting =
            Vec::from_iter(conditions.map(|it| self.strategy.estimate_meeting(it, &settings)));
        let cost = |(own, guardrail): (usize, &usize)| {
            let breaks_only_this = |at: &usize| {
                meeting.iter().enumerate().all(|(other, meets)| meets[*at] == (other != own))
            };
            let leader = (0..settings.len())
                .filter(breaks_only_this)
                .max_by(|a, b| means[*a].total_cmp(&means[*b]))?;
            Some((*guardrail, settings[leader], means[leader] - means[place_of_best]))
        };
        self.guardrails.iter().enumerate().filter_map(cost).collect()
    }

    pub(crate) fn seed(&self) -> u64 {
        self.strategy.seed
    }

    /// Runs a long computation with the model, off the threads that carry heartbeats.
    pub(crate) async fn in_background<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let model = self.clone();
        in_background(move || work(&model)).await
    }
}

pub(super) fn learns_from_rankings(plan: &Plan) -> bool {
    plan.search
        .as_ref()
        .is_some_and(|it| it.learns_rankings && plan.strategy(it) == Strategy::Adaptive)
}

/// Returns the baseline's mean, or without one the mean of all scores so far.
fn reference_value(table: &ScoreTable, observations: &[Observation]) -> f64 {
    let of_baseline =
        table.plan().grid.baseline().and_then(|baseline| table.training().mean(baseline));
    of_baseline.unwrap_or_else(|| {
        observations.iter().map(|it| it.score).sum::<f64>() / observations.len().max(1) as f64
    })
}

fn strategy_axis(axis: &rufous_model::Axis) -> Axis {
    axis.numbers().map_or(Axis::Categories(axis.values.len()), Axis::Numbers)
}
