//! The figures that a run's guardrails name, for each setting.

use std::sync::Arc;

use rufous_model::guardrail::{Measure, Quantity, Reading};
use rufous_model::{Guardrail, Plan, Row};

use super::findings::Breach;
use super::totals::{Among, QuantityTotals};
use crate::latency::LatencyTurns;
use crate::table::{MetricTables, QueryScores};

/// Takes a run's scores query by query, and then says which settings meet which guardrails.
///
/// A guardrail on latency binds only once latency has been measured. From then on, a setting that
/// was not measured cannot win.
pub(crate) struct GuardrailTable {
    plan: Arc<Plan>,
    /// For each guardrail and each of its quantities. A latency has none.
    totals: Vec<Vec<Option<QuantityTotals>>>,
    latency: Arc<LatencyTurns>,
}

impl GuardrailTable {
    pub fn new(plan: &Arc<Plan>, latency: Arc<LatencyTurns>) -> Self {
        let totals = |guardrail: &Guardrail| {
            Vec::from_iter(guardrail.quantities.iter().map(|it| QuantityTotals::new(plan, it)))
        };
        Self { plan: plan.clone(), totals: plan.guardrails.iter().map(totals).collect(), latency }
    }

    /// Fills a table from ones that keep all scores.
    pub fn of_tables(tables: &MetricTables, latency: Arc<LatencyTurns>) -> Self {
        let mut this = Self::new(tables.target().plan(), latency);
        for table in tables.all() {
            table.queries().for_each(|query| this.add(table.metric(), query, 0));
        }
        this
    }

    /// Adds a query's scores under one metric. `fold` matters only to a cross-validation.
    pub fn add(&mut self, metric: usize, query: &QueryScores, fold: usize) {
        let all = self.totals.iter_mut().flatten().flatten();
        all.filter(|totals| totals.scope.metric == metric)
            .for_each(|totals| totals.add(query, fold));
    }

    /// Adds a query's rows, as a scan gives them.
    pub fn add_rows(&mut self, rows: &[Row]) {
        for metric in self.plan.guarded_metrics() {
            self.add(metric, &QueryScores::of_rows(&self.plan, metric, rows), 0);
        }
    }

    pub fn guardrails(&self) -> &[Guardrail] {
        &self.plan.guardrails
    }

    /// Returns whether a guardrail waits for a latency measurement, and rules nothing out until then.
    pub fn is_pending(&self, guardrail: usize) -> bool {
        self.latency.is_empty() && self.guardrails()[guardrail].is_about_latency()
    }

    /// Reads each quantity of a guardrail, for a setting and for the baseline.
    pub fn readings(&self, guardrail: usize, setting: u64, among: Among) -> Vec<Reading> {
        let read = |(quantity, totals): (&Quantity, &Option<QuantityTotals>)| {
            let value = |of: u64| match (&quantity.measure, totals) {
                (Measure::Latency(statistic), _) => self.latency.statistic(*statistic, of, setting),
                (_, totals) => totals.as_ref()?.value(of, among),
            };
            Reading { own: value(setting), baseline: self.plan.grid.baseline().and_then(value) }
        };
        self.guardrails()[guardrail]
            .quantities
            .iter()
            .zip(&self.totals[guardrail])
            .map(read)
            .collect()
    }

    /// Decides one guardrail. Returns `None` if that takes a figure that is not known.
    pub fn is_met(&self, guardrail: usize, setting: u64, among: Among) -> Option<bool> {
        self.guardrails()[guardrail].is_met(&self.readings(guardrail, setting, among))
    }

    /// Iterates over the guardrails that keep a setting from winning.
    pub fn unmet(&self, setting: u64) -> impl Iterator<Item = usize> {
        let binding = (0..self.totals.len()).filter(|guardrail| !self.is_pending(*guardrail));
        binding.filter(move |guardrail| {
            self.is_met(*guardrail, setting, Among::Training) != Some(true)
        })
    }

    /// Returns whether these queries, or the latency, show that a setting breaks a guardrail.
    pub fn is_broken(&self, setting: u64, among: Among) -> bool {
        (0..self.totals.len())
            .any(|guardrail| self.is_met(guardrail, setting, among) == Some(false))
    }

    /// Says why a setting cannot win.
    pub fn breaches(&self, setting: u64) -> Vec<Breach> {
        let breach = |index: usize| {
            let (guardrail, readings) =
                (&self.guardrails()[index], self.readings(index, setting, Among::Training));
            Breach {
                condition: guardrail.text().to_owned(),
                measured: guardrail.is_met(&readings).is_some(),
                reason: guardrail.describe(&readings),
            }
        };
        self.unmet(setting).map(breach).collect()
    }
}
