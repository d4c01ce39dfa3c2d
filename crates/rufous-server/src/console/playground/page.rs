//! The playground's page: the query, a control for each axis, and the buttons that grade a hit.

use std::collections::BTreeSet;

use axum::extract::Query;
use maud::{Markup, html};
use rufous_analysis::file_judgements;
use rufous_model::{Grid, ValueKind};

use crate::console::addresses;
use crate::console::frame::PageResult;
use crate::console::job::variables;
use crate::console::judge::grades;
use crate::console::queries::{QueryName, find_query};
use crate::console::shown_run::{PLAYGROUND, ShownRun};
use crate::console::sides::Sides;
use crate::kept_jobs::KeptJob;

const QUERIES_OFFERED: usize = 200;
const MOST_DECIMALS: usize = 6;

pub(super) async fn page(
    run: ShownRun,
    Query(QueryName { query }): Query<QueryName>,
) -> PageResult {
    let (stored, plan) = (run.results.run(), run.plan());
    let Some(kept) = KeptJob::of_run(&run.server, stored).await? else {
        let content = html! {
            p.empty {
                "The playground needs the job's file, and the server has none: the job was run elsewhere, or holds a credential. "
                "Paste it into " a href="/new" { "New job" } ", and press Save."
            }
        };
        return Ok(run.page(PLAYGROUND, "", content));
    };
    let setting = Sides::of_one_run(&plan.grid, &*run.overview().await?, &run.choice)?.b;
    let scale =
        run.results.judgement_set().await?.scale_for(plan, &*file_judgements(stored).await?);
    let basis = format!("{} {}", stored.state(), kept.definition.version());
    let content = html! {
        form #trial .stack data-address={ (addresses::run(&run.id)) (PLAYGROUND) } data-basis=(basis) {
            div.row {
                label.grows {
                    "Query "
                    input #query type="search" list="queries" autocomplete="off" required
                        value=(plan.queries[find_query(plan, &query).unwrap_or(0)].text);
                }
                button.primary { "Search" }
                label { "Your name, for grading " input #rater maxlength="100" autocomplete="name"; }
            }
            datalist #queries { @for query in plan.queries.iter().take(QUERIES_OFFERED) { option value=(query.text) {} } }
            div.row {
                @for name in plan.requested_columns().into_iter().map(|column| &plan.columns[column]) { label { (name) " " input data-column=(name) placeholder="as in the query file"; } }
                (variables::fields(&run.server, &kept))
            }
            div.controls { @for axis in 0..plan.grid.axes.len() { (control(&plan.grid, axis, setting)) } }
        }
        p #trouble .problem role="alert" hidden {}
        div #rankings {}
        template #grades {
            span.grading role="group" aria-label="Grade this hit" {
                @for (grade, name) in grades(&scale) { button data-grade=(grade) title=(name) { (grade) } }
                button data-grade="" title="Take your grade back" { "×" }
            }
        }
        script type="module" src="/playground.js" {}
    };
    Ok(run.page(PLAYGROUND, "", content).with_pictures())
}

/// Writes a slider for an axis of numbers, and a menu for any other. Either begins at `setting`.
fn control(grid: &Grid, axis: usize, setting: u64) -> Markup {
    let (name, chosen) = (&grid.axes[axis].name, &grid.written_value(setting, axis).text);
    let mut values =
        Vec::from_iter(grid.all_values(axis).filter(|value| value.kind != ValueKind::Absent));
    let numbers: Option<Vec<f64>> = values
        .iter()
        .map(|it| it.text.parse().ok().filter(|_| it.kind == ValueKind::Number))
        .collect();
    let decimals = values
        .iter()
        .map(|it| it.text.split_once('.').map_or(0, |(_, it)| it.len()))
        .max()
        .unwrap_or(0);
    // A slider cannot stand at a number with many decimals, or with an exponent.
    let fits_steps =
        decimals <= MOST_DECIMALS && values.iter().all(|it| !it.text.contains(['e', 'E']));
    let mut seen = BTreeSet::new();
    values.retain(|value| seen.insert(&value.text));
    html! {
        label {
            span { (name) }
            @if let Some(numbers) = numbers.filter(|_| fits_steps) {
                input type="range" data-axis=(name) step={ "1e-" (decimals) } value=(chosen)
                    min=(numbers.iter().copied().fold(f64::INFINITY, f64::min))
                    max=(numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max));
                output aria-hidden="true" { (chosen) }
            } @else {
                select data-axis=(name) {
                    @for value in values { option value=(value.text) selected[value.text == *chosen] { (value.text) } }
                }
            }
        }
    }
}
