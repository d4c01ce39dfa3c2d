//! All of a run's settings, a page at a time, in the order of any column.

use std::cmp::Ordering;

use axum::extract::Query;
use indicatif::HumanCount;
use rufous_analysis::Standing;
use rufous_report::html::{link, markup_table, text, texts};
use rufous_report::words::{params, standing_cells, standing_header};
use serde::Deserialize;
use serde_json::Value;

use super::frame::Shown;
use super::results::Subject;

const ROWS_ON_A_PAGE: usize = 100;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Order {
    /// The rank, then each axis, then each metric.
    column: usize,
    descending: bool,
    page: usize,
}

/// Numbers come first, by their values, and then texts.
fn by_value(a: &Value, b: &Value) -> Ordering {
    let number = |value: &Value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(f64::INFINITY)
    };
    number(a).total_cmp(&number(b)).then_with(|| a.as_str().cmp(&b.as_str()))
}

fn sorted<'a>(standings: &'a [Standing], order: &Order) -> Vec<&'a Standing> {
    let cell = |standing: &'a Standing| {
        standing.params.values().chain(standing.metrics.values()).nth(order.column.checked_sub(1)?)
    };
    let mut sorted: Vec<_> = standings.iter().collect();
    sorted.sort_by(|a, b| {
        let ordering = cell(a).zip(cell(b)).map_or(a.rank.cmp(&b.rank), |(a, b)| by_value(a, b));
        if order.descending { ordering.reverse() } else { ordering }
    });
    sorted
}

pub(super) async fn page(subject: Subject, Query(order): Query<Order>) -> Shown {
    let overview = subject.overview().await?;
    let board = &overview.board;
    let Some(best) = &board.best else {
        let markup = "<p class=empty>No setting has been tried on every query. Resume the job to complete it.</p>";
        return Ok(subject.page("/settings", "", markup));
    };
    let address = |column: usize, descending: bool, page: usize| {
        format!(
            "{}&column={column}&descending={descending}&page={page}",
            subject.address("/settings")
        )
    };
    let (axes, metrics) = (best.params.len(), best.metrics.len());
    let headings =
        standing_header(board, best).into_iter().enumerate().map(|(column, name)| match column {
            _ if column > axes + metrics => text(&name),
            _ if column == order.column => {
                let arrow = if order.descending { '▼' } else { '▲' };
                link(&address(column, !order.descending, 0), &format!("{name} {arrow}"))
            }
            _ => link(&address(column, column > axes, 0), &name),
        });

    let all = sorted(&board.top, &order);
    let last_page = (all.len() - 1) / ROWS_ON_A_PAGE;
    let page = order.page.min(last_page);
    let mut shown =
        all[page * ROWS_ON_A_PAGE..].iter().copied().take(ROWS_ON_A_PAGE).collect::<Vec<_>>();
    let (first, listed) = (page * ROWS_ON_A_PAGE + 1, shown.len());
    // The two that one most often compares with are on every page.
    for always in [best].into_iter().chain(&board.baseline) {
        if shown.iter().all(|standing| standing.setting != always.setting) {
            shown.push(always);
        }
    }
    let before =
        board.baseline.iter().chain(&board.top).find(|other| other.setting != best.setting);
    let chosen = [("a", before.filter(|before| shown.contains(before))), ("b", Some(best))];
    let row = |standing: &&Standing| {
        let choices = chosen.map(|(side, chosen)| {
            let checked = if chosen.is_some_and(|chosen| chosen.setting == standing.setting) {
                " checked"
            } else {
                ""
            };
            let label = text(&format!("{} as {}", params(&standing.params), side.to_uppercase()));
            format!(
                "<input type=radio name={side} value={} aria-label='{label}'{checked}>",
                standing.setting
            )
        });
        choices.into_iter().chain(texts(&standing_cells(board, standing))).collect()
    };
    let table = markup_table(
        &Vec::from_iter(texts(&["A", "B"]).into_iter().chain(headings)),
        shown.iter().map(row),
    );

    let turn = |to: Option<usize>, label| {
        to.map(|to| link(&address(order.column, order.descending, to), label)).unwrap_or_default()
    };
    let of = match all.len() as u64 {
        count if count < board.settings => {
            format!("the best {} of {}", HumanCount(count), HumanCount(board.settings))
        }
        count => HumanCount(count).to_string(),
    };
    let markup = format!(
        "<form action=compare><input type=hidden name=metric value='{}'><div class='row sticky'>\
         <button class=primary>Compare A with B</button><span class=note>{first} to {} of {of} settings{}</span>{}{}</div>{table}</form>",
        text(subject.metric_name()),
        first + listed - 1,
        if shown.len() > listed { ", and then the best or the baseline" } else { "" },
        turn(page.checked_sub(1), "← Previous"),
        turn((page < last_page).then_some(page + 1), "Next →"),
    );
    Ok(subject.page("/settings", "", &markup))
}
