//! All of a run's settings, a page at a time, in the order of any column.

use std::cmp::Ordering;

use axum::extract::Query;
use maud::{Markup, Render, html};
use rufous_analysis::{Leaderboard, Standing};
use rufous_report::Text;
use rufous_report::render::sortable_table;
use rufous_report::views::leaderboard::{scope, standing_cells, standing_header};
use rufous_report::words::{grouped, params};
use serde::Deserialize;
use serde_json::Value;

use super::frame::PageResult;
use super::shown_run::{SETTINGS, ShownRun};
use super::sides::{Choice, Sides};
use super::widgets::{Paging, page_links};

/// How the table is sorted, and which page of it is shown.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Sorting {
    /// Counts the rank, then each axis, then each metric.
    column: usize,
    descending: bool,
    page: usize,
}

impl Sorting {
    fn address(self, run: &ShownRun) -> String {
        let Self { column, descending, page } = self;
        format!("{}&column={column}&descending={descending}&page={page}", run.address(SETTINGS))
    }
}

pub(super) async fn page(mut run: ShownRun, Query(sorting): Query<Sorting>) -> PageResult {
    if !run.choice.against.is_empty() {
        run.choice = Choice::default();
    }
    let overview = run.overview().await?;
    let sides = Sides::of_one_run(&run.plan().grid, &overview, &run.choice)?;
    let content = match overview.board.top.first() {
        Some(best) => form(&run, &overview.board, best, &sides, sorting),
        None => html! {
            p.empty { "No setting has been tried on every query. Resume the job to complete it." }
        },
    };
    Ok(run.page(SETTINGS, "", content))
}

fn form(
    run: &ShownRun,
    board: &Leaderboard,
    best: &Standing,
    sides: &Sides,
    sorting: Sorting,
) -> Markup {
    let all = sorted(&board.top, sorting);
    let paging = Paging::new(all.len(), sorting.page);
    let mut shown = all[paging.rows.clone()].to_vec();
    // The chosen ones, and the two that one most often compares with, are on every page.
    let chosen = board.top.iter().filter(|it| Some(it.setting) == sides.a || it.setting == sides.b);
    for always in chosen.chain([best]).chain(&board.baseline) {
        if shown.iter().all(|standing| standing.setting != always.setting) {
            shown.push(always);
        }
    }
    let names = ["A", "B"].map(Text::from).into_iter().chain(standing_header(board, best));
    let rows = shown.iter().map(|standing| row(board, sides, standing));
    html! {
        p.note { (scope(board)) }
        form #settings action="compare" {
            input type="hidden" name="metric" value=(run.metric_name());
            p.row {
                button.primary { "Compare A with B" }
                span.note {
                    (paging.rows.start + 1) " to " (paging.rows.end) " of "
                    @if (all.len() as u64) < board.settings { "the best " (grouped(all.len() as u64)) " of " }
                    (grouped(board.settings)) " settings"
                    @if shown.len() > paging.rows.len() { ", and then A, B, the best or the baseline" }
                }
                (page_links(&paging, |page| Sorting { page, ..sorting }.address(run)))
            }
            (sortable_table(&Vec::from_iter(names), &header(run, board, best, sorting), &Vec::from_iter(rows)))
        }
        script type="module" src="/settings.js" {}
    }
}

/// Makes a link of each heading that the table can be sorted by.
fn header(run: &ShownRun, board: &Leaderboard, best: &Standing, sorting: Sorting) -> Vec<Markup> {
    let last_axis = best.params.len();
    let last_metric = last_axis + best.metrics.len();
    let mut header = vec![html! { "A" }, html! { "B" }];
    for (column, name) in standing_header(board, best).into_iter().enumerate() {
        let address = |descending: bool| Sorting { column, descending, page: 0 }.address(run);
        let is_metric = column > last_axis;
        header.push(html! {
            @if column > last_metric {
                (name)
            } @else if column == sorting.column {
                a href=(address(!sorting.descending)) {
                    (name) @if sorting.descending { " ▼" } @else { " ▲" }
                }
            } @else {
                a href=(address(is_metric)) { (name) }
            }
        });
    }
    header
}

fn row(board: &Leaderboard, sides: &Sides, standing: &Standing) -> Vec<Markup> {
    let mut row = vec![
        radio_button("a", standing, sides.a == Some(standing.setting)),
        radio_button("b", standing, sides.b == standing.setting),
    ];
    row.extend(standing_cells(board, standing).iter().map(Render::render));
    row
}

fn radio_button(side: &str, standing: &Standing, is_chosen: bool) -> Markup {
    html! {
        input type="radio" name=(side) value=(standing.setting) checked[is_chosen]
            aria-label={ (params(&standing.params)) " as " (side.to_uppercase()) };
    }
}

fn sorted(standings: &[Standing], sorting: Sorting) -> Vec<&Standing> {
    let mut sorted = Vec::from_iter(standings);
    sorted.sort_by(|a, b| {
        let ordering = match (cell(a, sorting.column), cell(b, sorting.column)) {
            (Some(a), Some(b)) => by_value(a, b),
            _ => a.rank.cmp(&b.rank),
        };
        if sorting.descending { ordering.reverse() } else { ordering }
    });
    sorted
}

/// Returns an axis's value or a metric's mean, and `None` for any other column.
fn cell(standing: &Standing, column: usize) -> Option<&Value> {
    standing.params.values().chain(standing.metrics.values()).nth(column.checked_sub(1)?)
}

/// Puts numbers first, by their values, and then texts.
fn by_value(a: &Value, b: &Value) -> Ordering {
    let number = |value: &Value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(f64::INFINITY)
    };
    number(a).total_cmp(&number(b)).then_with(|| a.as_str().cmp(&b.as_str()))
}
