//! Finds and names the sides that a run's page is asked for.

use maud::{Markup, html};
use rufous_analysis::compare::shared_queries;
use rufous_model::Diagnostic;
use rufous_results::Results;
use rufous_run::JobId;
use rufous_store::ResultsError;

use super::frame::ConsolePage;
use super::shown_run::ShownRun;
use super::sides::{Sides, best, checked};
use super::widgets::run_link;
use crate::error::ApiError;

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
