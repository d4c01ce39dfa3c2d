//! Small pieces of markup that several pages share.

use std::fmt::Display;
use std::ops::Range;

use maud::{Markup, html};
use rufous_report::render::{markup_table, message};
use rufous_run::JobId;

use super::addresses;
use crate::error::ApiError;

const ROWS_ON_A_PAGE: usize = 100;

pub(super) fn run_link(id: &JobId) -> Markup {
    html! { a href=(addresses::run(id)) { (id) } }
}

/// Shows the status of a job, a pipeline or a node, which is also the class that colours it.
pub(super) fn badge(status: impl Display) -> Markup {
    let status = status.to_string();
    html! { span.badge.(status) { (status.replace('-', " ")) } }
}

/// Shows a time, which the script puts in the reader's own zone.
pub(super) fn time(rfc3339: &str) -> Markup {
    html! { time datetime=(rfc3339) { (rfc3339) } }
}

/// Writes a table whose columns are aligned to the left.
pub(super) fn listing(header: &[&str], rows: &[Vec<Markup>]) -> Markup {
    html! { div.listing { (markup_table(header, rows)) } }
}

pub(super) fn problem(text: &str) -> Markup {
    html! { p.problem { (message(text)) } }
}

pub(super) fn refusal(error: &ApiError) -> Markup {
    problem(&error.for_console())
}

pub(super) fn warnings(all: &[String]) -> Markup {
    html! { @for warning in all { p.warning { (message(warning)) } } }
}

/// One page of a long table.
pub(super) struct Paging {
    pub rows: Range<usize>,
    page: usize,
    last_page: usize,
}

impl Paging {
    /// A page past the end is the last.
    pub fn new(rows: usize, page: usize) -> Self {
        let last_page = rows.saturating_sub(1) / ROWS_ON_A_PAGE;
        let page = page.min(last_page);
        Self { rows: page * ROWS_ON_A_PAGE..rows.min((page + 1) * ROWS_ON_A_PAGE), page, last_page }
    }
}

pub(super) fn page_links(paging: &Paging, address_of: impl Fn(usize) -> String) -> Markup {
    let Paging { page, last_page, .. } = *paging;
    html! {
        @if page > 0 { a href=(address_of(page - 1)) { "← Previous" } }
        @if page < last_page { a href=(address_of(page + 1)) { "Next →" } }
    }
}
