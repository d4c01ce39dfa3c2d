//! Turns a job's guardrails into the constraints that steer its search. Latency never steers.

use std::collections::BTreeSet;

use rufous_model::Guardrail;
use rufous_model::guardrail::{Quantity, Reading};
use rufous_search::{Constraint, Constraints, Measure, Observation, Pair};

use crate::guardrails::{QuantityScope, Shortlist};
use crate::table::{MetricTables, QueryScores, ScoreTable, WeightedMean};

/// Returns the constraints, and the index of each one's guardrail. The strategy knows a query by its
/// position in `queries`.
pub(super) fn constraints(tables: &MetricTables, queries: &[u32]) -> (Vec<usize>, Constraints) {
    let guardrails = tables.target().plan().guardrails.iter().enumerate();
    let on_scores = guardrails.filter(|(_, guardrail)| !guardrail.is_about_latency());
    let made = on_scores.filter_map(|(index, it)| Some((index, constraint(it, tables, queries)?)));
    let (indexes, conditions): (Vec<_>, Vec<_>) = made.unzip();
    let mut broken = BTreeSet::new();
    if !conditions.is_empty() {
        broken.extend(Shortlist::of_scores(tables).excluded());
    }
    (indexes, Constraints { conditions, broken })
}

/// Returns `None` while a quantity has no query that counts.
fn constraint(guardrail: &Guardrail, tables: &MetricTables, queries: &[u32]) -> Option<Constraint> {
    let plan = tables.target().plan();
    let mut columns = Vec::new();
    for quantity in &guardrail.quantities {
        let scope = QuantityScope::of(plan, quantity)?;
        columns.push(Column::of(tables.of(scope.metric), &scope, queries)?);
    }
    let guardrail = guardrail.clone();
    if let ([column], true) = (&columns[..], guardrail.quantities[0].is_worst_drop()) {
        return Some(on_worst_drop(&guardrail, column));
    }

    // The model sees each score less the baseline's, which takes the queries' own levels out.
    let baselines = Vec::from_iter(columns.iter().map(Column::baseline_mean));
    let measures = columns.iter().map(|column| column.measure(|_, change| change)).collect();
    let shortfall = move |changes: &[f64]| {
        let read = |((quantity, baseline), change): ((&Quantity, &f64), &f64)| match quantity
            .is_worst_drop()
        {
            // Beside other figures, a worst drop is known only once the setting is complete.
            true => Reading { own: Some(0.0), baseline: Some(0.0) },
            false => Reading { own: Some(baseline + change), baseline: Some(*baseline) },
        };
        guardrail.shortfall(&Vec::from_iter(
            guardrail.quantities.iter().zip(&baselines).zip(changes).map(read),
        ))
    };
    Some(Constraint { measures, shortfall: Box::new(shortfall) })
}

/// A maximum is hard to model, so this asks that the share of queries that drop too far be 0.
fn on_worst_drop(guardrail: &Guardrail, column: &Column) -> Constraint {
    let drops_too_far = |query: &QueryScores, change: f64| {
        let reading =
            Reading { own: Some(query.direction.orient(-change).max(0.0)), baseline: Some(0.0) };
        f64::from(guardrail.is_met(&[reading]) != Some(true))
    };
    let mut measure = column.measure(drops_too_far);
    measure.weights.fill(1.0);
    Constraint { measures: vec![measure], shortfall: Box::new(|shares| shares[0].max(0.0)) }
}

/// The training queries that count for one quantity.
struct Column<'a> {
    table: &'a ScoreTable,
    /// Each one's position among the training queries, and its index in the plan.
    queries: Vec<(u32, u32)>,
}

impl<'a> Column<'a> {
    fn of(table: &'a ScoreTable, scope: &QuantityScope, training: &[u32]) -> Option<Self> {
        let counts = |query: u32| {
            scope.holds(query) && table.plan().counts_for(query as usize, scope.metric)
        };
        let queries =
            Vec::from_iter((0..).zip(training.iter().copied()).filter(|(_, query)| counts(*query)));
        (!queries.is_empty()).then_some(Self { table, queries })
    }

    /// Returns the baseline's score, or 0 without one.
    fn baseline_score(&self, query: u32) -> f64 {
        let score =
            self.table.plan().grid.baseline().and_then(|it| self.table.query(query)?.get(it));
        score.map_or(0.0, |score| score.value)
    }

    fn weights(&self) -> Vec<f64> {
        self.table.select(self.queries.iter().map(|(_, query)| *query)).relative_weights()
    }

    fn baseline_mean(&self) -> f64 {
        let mut mean = WeightedMean::default();
        for ((_, query), weight) in self.queries.iter().zip(self.weights()) {
            mean.add(self.baseline_score(*query), weight);
        }
        mean.value().unwrap_or_default()
    }

    /// Makes a measure of what `score` gives for each change from the baseline's score.
    fn measure(&self, score: impl Fn(&QueryScores, f64) -> f64) -> Measure {
        let (points, mut seen) = (self.table.plan().grid.points(), Vec::new());
        for (position, (_, query)) in (0..).zip(&self.queries) {
            let (Some(scores), before) = (self.table.query(*query), self.baseline_score(*query))
            else {
                continue;
            };
            for own in scores.scores().iter().filter(|own| own.setting < points) {
                let pair = Pair { query: position, setting: own.setting };
                seen.push(Observation { pair, score: score(scores, own.value - before) });
            }
        }
        Measure {
            queries: self.queries.iter().map(|(position, _)| *position).collect(),
            weights: self.weights(),
            seen,
        }
    }
}
