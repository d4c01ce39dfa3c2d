//! Two settings compared, of one run or of two.

use axum::extract::Query;
use axum::response::Redirect;
use maud::{Markup, html};
use rufous_report::views;
use rufous_report::views::comparison::{ComparisonLayout, RankingsShown};
use rufous_report::views::rankings::SideNames;
use rufous_run::{JobId, JobReport};
use serde::Deserialize;

use super::addresses;
use super::frame::{ConsolePage, PageResult};
use super::shown_run::{COMPARE, QUERIES, SETTINGS, ShownRun};
use super::sides::Sides;

const RUNS_OFFERED: usize = 200;

pub(super) async fn page(run: ShownRun) -> PageResult {
    let sides = Sides::of(&run).await?;
    let findings = if sides.a.is_some() {
        let layout = ComparisonLayout {
            side_names: SideNames::AAndB,
            rankings: RankingsShown::Linked,
            with_warnings: true,
        };
        html! {
            (run.render(views::comparison::comparison(&*run.comparison(&sides).await?, layout)))
            p { a href=(run.address(QUERIES)) { "All queries" } }
        }
    } else {
        html! {
            p.empty {
                "There is nothing to compare this with yet. "
                a href=(addresses::job(&run.plan().name)) { "Run the job again" } ", or "
                a href=(addresses::editor(&run.plan().name)) { "pick numbers to tune" } "."
            }
        }
    };
    Ok(run.page(COMPARE, "", html! { (chooser(&run, &sides).await?) (findings) }))
}

/// Offers the job's other runs, and then those of other jobs.
async fn chooser(run: &ShownRun, sides: &Sides) -> Result<Markup, ConsolePage> {
    let mut others = Vec::new();
    for is_own in [true, false] {
        let is_wanted = |it: &JobReport| {
            (it.job_name == run.plan().name) == is_own && it.id != run.id && it.has_ended()
        };
        others.extend(
            run.server
                .runs
                .page(0, RUNS_OFFERED, is_wanted)
                .await?
                .runs
                .into_iter()
                .map(|it| it.id),
        );
    }
    let chosen = sides.earlier.as_ref().map(|earlier| earlier.id());
    others.extend(chosen.clone().filter(|id| !others.contains(id)));
    let has_grid = run.plan().grid.setting_count() > 1;
    Ok(html! {
        form.row action="compare" {
            input type="hidden" name="metric" value=(run.metric_name());
            @if !others.is_empty() {
                label {
                    "Compare with "
                    select name="against" {
                        @if has_grid { option value="" { "a setting of this run" } }
                        @for id in &others { option value=(id) selected[chosen.as_ref() == Some(id)] { (id) } }
                    }
                }
                button { "Compare" }
            }
            @if has_grid { a href=(run.address(SETTINGS)) { "Choose other settings" } }
        }
    })
}

#[derive(Deserialize)]
pub(super) struct TwoRuns {
    before: JobId,
    after: JobId,
}

/// Leads from a job's list of runs to their comparison.
pub(super) async fn of_runs(Query(TwoRuns { before, after }): Query<TwoRuns>) -> Redirect {
    Redirect::to(&addresses::comparison(&before, &after))
}
