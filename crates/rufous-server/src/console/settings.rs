//! All of a run's settings, a page at a time, in the order of any column.

use std::cmp::Ordering;

use axum::extract::Query;
use maud::{Markup, Render, html};
use rufous_analysis::{Leaderboard, Standing};
use rufous_report::render::markup_table;
use rufous_report::views::leaderboard::{standing_cells, standing_header};
use rufous_report::words::{grouped, params};
use serde::Deserialize;
use serde_json::Value;

use super::frame::PageResult;
use super::shown_run::{SETTINGS, ShownRun};

const ROWS_ON_A_PAGE: usize = 100;

/// How the table is sorted, and which page of it is shown.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Paging {
    /// Counts the rank, then each axis, then each metric.
    column: usize,
    descending: bool,
    page: usize,
}

impl Paging {
    fn address(self, run: &ShownRun) -> String {
        let Self { column, descending, page } = self;
        format!("{}&column={column}&descending={descending}&page={page}", run.address(SETTINGS))
    }
}

pub(super) async fn page(run: ShownRun, Query(paging): Query<Paging>) -> PageResult {
    let overview = run.overview().await?;
    let content = match overview.board.top.first() {
        Some(best) => form(&run, &overview.board, best, paging),
        None => html! {
            p.empty { "No setting has been tried on every query. Resume the job to complete it." }
        },
    };
    Ok(run.page(SETTINGS, "", content))
}

fn form(run: &ShownRun, board: &Leaderboard, best: &Standing, paging: Paging) -> Markup {
    let all = sorted(&board.top, paging);
    let last_page = (all.len() - 1) / ROWS_ON_A_PAGE;
    let page = paging.page.min(last_page);
    let start = page * ROWS_ON_A_PAGE;
    let end = all.len().min(start + ROWS_ON_A_PAGE);

    let mut shown = all[start..end].to_vec();
    // The two that one most often compares with are on every page.
    for always in [best].into_iter().chain(&board.baseline) {
        if shown.iter().all(|standing| standing.setting != always.setting) {
            shown.push(always);
        }
    }
    let page_address = |page: usize| Paging { page, ..paging }.address(run);
    html! {
        form action="compare" {
            input type="hidden" name="metric" value=(run.metric_name());
            div.row.sticky {
                button.primary { "Compare A with B" }
                span.note {
                    (start + 1) " to " (end) " of "
                    @if (all.len() as u64) < board.settings {
                        "the best " (grouped(all.len() as u64)) " of "
                    }
                    (grouped(board.settings)) " settings"
                    @if shown.len() > end - start { ", and then the best or the baseline" }
                }
                @if page > 0 { a href=(page_address(page - 1)) { "← Previous" } }
                @if page < last_page { a href=(page_address(page + 1)) { "Next →" } }
            }
            (markup_table(&header(run, board, best, paging), &rows(board, best, &shown)))
        }
    }
}

/// Makes a link of each heading that the table can be sorted by.
fn header(run: &ShownRun, board: &Leaderboard, best: &Standing, paging: Paging) -> Vec<Markup> {
    let last_axis = best.params.len();
    let last_metric = last_axis + best.metrics.len();
    let mut header = vec![html! { "A" }, html! { "B" }];
    for (column, name) in standing_header(board, best).into_iter().enumerate() {
        let address = |descending: bool| Paging { column, descending, page: 0 }.address(run);
        let is_metric = column > last_axis;
        header.push(html! {
            @if column > last_metric {
                (name)
            } @else if column == paging.column {
                a href=(address(!paging.descending)) {
                    (name) @if paging.descending { " ▼" } @else { " ▲" }
                }
            } @else {
                a href=(address(is_metric)) { (name) }
            }
        });
    }
    header
}

/// Chooses the best as B, and the baseline or else the runner-up as A.
fn rows(board: &Leaderboard, best: &Standing, shown: &[&Standing]) -> Vec<Vec<Markup>> {
    let mut others = board.baseline.iter().chain(&board.top).map(|standing| standing.setting);
    let chosen_as_a = others.find(|setting| *setting != best.setting);
    let mut rows = Vec::new();
    for standing in shown {
        let mut row = vec![
            radio_button("a", standing, chosen_as_a == Some(standing.setting)),
            radio_button("b", standing, best.setting == standing.setting),
        ];
        row.extend(standing_cells(board, standing).iter().map(Render::render));
        rows.push(row);
    }
    rows
}

fn radio_button(side: &str, standing: &Standing, is_chosen: bool) -> Markup {
    html! {
        input type="radio" name=(side) value=(standing.setting) checked[is_chosen]
            aria-label={ (params(&standing.params)) " as " (side.to_uppercase()) };
    }
}

fn sorted(standings: &[Standing], paging: Paging) -> Vec<&Standing> {
    let mut sorted = Vec::from_iter(standings);
    sorted.sort_by(|a, b| {
        let ordering = match (cell(a, paging.column), cell(b, paging.column)) {
            (Some(a), Some(b)) => by_value(a, b),
            _ => a.rank.cmp(&b.rank),
        };
        if paging.descending { ordering.reverse() } else { ordering }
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
