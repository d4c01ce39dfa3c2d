//! The two sides that a page compares: B is a setting of its run, and A one of that run or of another.

use maud::{Markup, html};
use rufous_analysis::Overview;
use rufous_analysis::compare::shared_queries;
use rufous_model::{Diagnostic, Grid};
use rufous_results::Results;
use rufous_run::JobId;
use rufous_store::ResultsError;
use serde::Deserialize;

use super::addresses::encoded;
use super::frame::ConsolePage;
use super::shown_run::ShownRun;
use super::widgets::run_link;
use crate::error::ApiError;

/// What the reader has chosen, which the run's pages hand on to each other.
#[derive(Clone, Default, Deserialize)]
pub(super) struct Choice {
    pub a: Option<u64>,
    pub b: Option<u64>,
    /// The id of A's run, if that is another. It may be empty.
    #[serde(default)]
    pub against: String,
}

impl Choice {
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, String)> {
        let against = Some(self.against.clone()).filter(|id| !id.is_empty());
        let all = [
            ("a", self.a.map(|it| it.to_string())),
            ("b", self.b.map(|it| it.to_string())),
            ("against", against),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    /// Writes the parameters, each after a `&`.
    pub fn query_string(&self) -> String {
        self.parameters().map(|(name, value)| format!("&{name}={}", encoded(&value))).collect()
    }
}

#[derive(Clone)]
pub(super) struct Sides {
    /// A's run, if that is another.
    pub earlier: Option<Results>,
    /// Absent if there is nothing to compare with.
    pub a: Option<u64>,
    pub b: u64,
}

impl Sides {
    /// Finds the chosen sides. Unless they are chosen, one run has its baseline against its best
    /// setting, and two runs have their baselines. A job with one setting is held against its run before.
    pub async fn of(run: &ShownRun) -> Result<Self, ConsolePage> {
        let (choice, grid) = (&run.choice, &run.plan().grid);
        let earlier = match choice.against.as_str() {
            "" if grid.setting_count() == 1 => previous(&run.results).await?,
            "" => None,
            id => Some(Results::of_run(run.server.open_run(&JobId::from(id)).await?)),
        };
        let Some(earlier) = earlier.filter(|it| it.id() != run.id) else {
            return Self::of_one_run(grid, &*run.overview().await?, choice);
        };
        if !shares_queries(&earlier, &run.results) {
            let refusal = Diagnostic::new("the runs share no query, by id or by text");
            return Err(refusal.fix("choose another run, or run both on the same queries").into());
        }
        let earlier_grid = &earlier.run().plan.grid;
        let a = match choice.a.or(earlier_grid.baseline()) {
            Some(setting) => checked(earlier_grid, setting)?,
            None => {
                let metric = earlier.metric_index(Some(run.metric_name()))?;
                best(earlier_grid, &*run.cache.overview(&earlier, metric).await?)
            }
        };
        let b = match choice.b.or(grid.baseline()) {
            Some(setting) => checked(grid, setting)?,
            None => best(grid, &*run.overview().await?),
        };
        Ok(Self { earlier: Some(earlier), a: Some(a), b })
    }

    /// Finds two settings of one run. What was chosen of another run does not count.
    pub fn of_one_run(
        grid: &Grid,
        overview: &Overview,
        choice: &Choice,
    ) -> Result<Self, ConsolePage> {
        let b = checked(grid, choice.b.unwrap_or_else(|| best(grid, overview)))?;
        let ranked = overview.board.top.iter().map(|standing| standing.setting);
        let usual = grid.baseline().into_iter().chain(ranked).find(|other| *other != b);
        let a = choice.a.filter(|_| choice.against.is_empty()).or(usual);
        Ok(Self { earlier: None, a: a.map(|a| checked(grid, a)).transpose()?, b })
    }

    /// Returns A as [`Results::explain`] takes it.
    pub fn before<'a>(&'a self, own: &'a Results) -> Option<(&'a Results, u64)> {
        Some((self.earlier.as_ref().unwrap_or(own), self.a?))
    }

    /// Says what A and B are.
    pub fn legend(&self, run: &ShownRun) -> Markup {
        let side = |name: &str, results: &Results, setting: u64| {
            let grid = &results.run().plan.grid;
            html! {
                span {
                    b { (name) } " " (grid.describe(setting))
                    @if grid.baseline() == Some(setting) { " (the baseline)" }
                    @if self.earlier.is_some() { " in " (run_link(&results.id())) }
                }
            }
        };
        html! {
            @if let Some((earlier, a)) = self.before(&run.results) {
                p.legend { (side("A", earlier, a)) (side("B", &run.results, self.b)) }
            }
        }
    }
}

async fn previous(results: &Results) -> Result<Option<Results>, ApiError> {
    match results.previous().await {
        Err(ResultsError::Refused(_)) => Ok(None),
        previous => Ok(Some(previous?).filter(|it| shares_queries(it, results))),
    }
}

fn shares_queries(one: &Results, other: &Results) -> bool {
    !shared_queries([&one.run().plan, &other.run().plan]).is_empty()
}

fn best(grid: &Grid, overview: &Overview) -> u64 {
    let first = overview.board.top.first().map(|standing| standing.setting);
    overview.best.or(first).unwrap_or_else(|| grid.usual_setting())
}

fn checked(grid: &Grid, setting: u64) -> Result<u64, ConsolePage> {
    match setting < grid.index_bound() {
        true => Ok(setting),
        false => Err(ConsolePage::not_found("the run has no such setting")),
    }
}
