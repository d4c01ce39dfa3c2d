//! The pass over the rows that every run gets. It ranks the settings.

use std::sync::Arc;

use rufous_model::{Element, Plan, Row};
use rufous_store::Tally;
use serde_json::Map;

use crate::guardrails::{self, GuardrailTable, Shortlist};
use crate::latency::LatencyTurns;
use crate::leaderboard::{Leaderboard, Standing};
use crate::overview::{Measured, Overview};
use crate::per_source::{PerSource, QueryWeighting};
use crate::table::{MetricTables, PerSetting, QueryScores, ScoreTable, WeightedMean};
use crate::verdict::FailureCounts;

/// A leaderboard lists at most this many of the settings that a guardrail keeps from the top.
const RULED_OUT_LISTED: usize = 10;

/// Takes a run's rows query by query, and sums up all that does not depend on the winner.
pub(super) struct FirstPass<'a> {
    plan: &'a Plan,
    /// The index of the metric that ranks.
    target: usize,
    /// A table for each metric. Each has its own rule for which queries count.
    tables: Vec<ScoreTable>,
    guardrails: GuardrailTable,
    latency: Arc<LatencyTurns>,
    sources: PerSource<'a>,
    latencies: PerSetting<WeightedMean>,
    tally: Tally,
    failures: FailureCounts,
}

impl<'a> FirstPass<'a> {
    /// `new_table` makes the tables of the metric that ranks, and of those that guardrails name.
    pub fn new(
        plan: &'a Arc<Plan>,
        target: usize,
        new_table: fn(&Arc<Plan>, usize) -> ScoreTable,
        latency: Arc<LatencyTurns>,
    ) -> Self {
        let guarded = plan.guarded_metrics();
        let table = |metric| {
            if metric == target || guarded.contains(&metric) {
                new_table(plan, metric)
            } else {
                ScoreTable::of_means(plan, metric)
            }
        };
        let tables = (0..plan.metrics.len()).map(table).collect();
        Self {
            plan,
            target,
            tables,
            guardrails: GuardrailTable::new(plan, latency.clone()),
            latency,
            sources: PerSource::new(plan),
            latencies: PerSetting::default(),
            tally: Tally::default(),
            failures: FailureCounts::default(),
        }
    }

    /// Adds the next query's rows to a fold, and returns its scores by the metric that ranks.
    pub fn add(&mut self, rows: &[Row], fold: usize) -> QueryScores {
        self.tally.add(rows);
        self.sources.count_failures(rows);
        let query = self.tables[self.target].add_rows(rows);
        self.failures.add(self.plan, rows, &query);
        let mut weightings = Vec::new();
        for (metric, table) in self.tables.iter_mut().enumerate() {
            let of_other = (metric != self.target).then(|| table.add_rows(rows));
            let scores = of_other.as_ref().unwrap_or(&query);
            weightings.push(QueryWeighting::from(scores));
            self.guardrails.add(metric, scores, fold);
        }
        self.sources.add(rows, &weightings, self.target);
        if query.counts() {
            self.latencies.add(rows, |row| row.element.setting, add_latency);
        }
        query
    }

    /// Returns the table of the metric that ranks.
    pub fn table(&self) -> &ScoreTable {
        &self.tables[self.target]
    }

    pub fn guardrails(&self) -> &GuardrailTable {
        &self.guardrails
    }

    pub fn shortlist(&self) -> Shortlist {
        Shortlist::new(self.table(), &self.guardrails)
    }

    /// Ends the pass, given its `shortlist` and the settings to show as measured with their means.
    /// Returns the overview, so far without a verdict or a request, and the tables.
    pub fn finish(
        self,
        shortlist: &Shortlist,
        top: usize,
        means: Vec<(u64, f64)>,
    ) -> (Overview, MetricTables) {
        let mut measured = Vec::with_capacity(means.len());
        for (setting, mean) in means {
            let millis = self.latencies.get(setting).and_then(|latency| latency.value());
            measured.push(Measured { setting, mean, millis: millis.unwrap_or(f64::NAN) });
        }
        let first_query = self.table().training().with_weight().queries().first().copied();
        let overview = Overview {
            example: first_query.zip(shortlist.best()).map(Element::from),
            board: self.leaderboard(shortlist, top),
            guardrails: guardrails::outcomes(&self.guardrails, self.table(), shortlist),
            segment_warnings: Vec::new(),
            tally: self.tally,
            failures: self.failures,
            best: shortlist.best(),
            measured,
            has_comparable_latencies: false,
            estimates: None,
            changes: Vec::new(),
            gains: Vec::new(),
            losses: Vec::new(),
        };
        (overview, MetricTables::new(self.target, self.tables))
    }

    fn leaderboard(&self, shortlist: &Shortlist, top: usize) -> Leaderboard {
        let (table, ranking) = (self.table(), shortlist.ranking());
        let excluded = shortlist.eligible().len()..;
        let training = table.training().with_weight();
        let standing = |place: usize| self.standing(ranking[place], place as u64 + 1);
        let baseline = self.plan.grid.baseline();
        Leaderboard {
            metric: self.plan.metrics[self.target].name.clone(),
            best: shortlist.best().map(|_| standing(0)),
            baseline: ranking.iter().position(|setting| Some(*setting) == baseline).map(standing),
            top: (0..ranking.len().min(top)).map(standing).collect(),
            ruled_out: excluded
                .take(shortlist.outranking().len().min(RULED_OUT_LISTED))
                .map(standing)
                .collect(),
            settings: ranking.len() as u64,
            queries: training.queries().len() as u64,
            weighted: training.has_unequal_weights(),
            lower_is_better: self.plan.metrics[self.target].formula.lower_is_better(),
            weightless_queries: (table.training().queries().len() - training.queries().len())
                as u64,
            unjudged_queries: table.unjudged_queries(),
            failed_queries: table.failed_queries(),
            request: None,
            deployment: None,
            latency: self.latency.comparison(table),
            verdict: None,
            search: None,
            sources: self.sources.standings(self.target),
            stale: table.stale_rows(),
            by_concept: None,
            segments: Vec::new(),
            without_judgements: None,
        }
    }

    fn standing(&self, setting: u64, rank: u64) -> Standing {
        let mut metrics = Map::new();
        for (metric, table) in self.plan.metrics.iter().zip(&self.tables) {
            metrics.insert(metric.name.clone(), table.mean(setting).into());
        }
        Standing {
            rank,
            params: self.plan.grid.param_map(setting),
            values: self.plan.grid.value_map(setting),
            breaks: self.guardrails.breaches(setting),
            value: self.table().mean(setting).expect("a ranked setting has a mean"),
            metrics,
            failed: self.table().failures(setting).expect("a ranked setting has every query"),
            setting,
        }
    }
}

/// Adds a row's latency in milliseconds, if it was answered. Query weights do not apply.
fn add_latency(mean: &mut WeightedMean, row: &Row) {
    if let Some(latency) = row.latency {
        mean.add(f64::from(latency.micros) / 1000.0, 1.0);
    }
}
