//! A run's queries: the list of all, and one query with its documents.

use std::sync::Arc;

use axum::extract::Query;
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use rufous_analysis::explanation::Explanation;
use rufous_model::{Plan, normal_query};
use rufous_report::views::explanation::{ExplanationLayout, explanation};
use rufous_report::views::phrases::LOWER_IS_BETTER;
use rufous_report::views::query_list::{QueryList, QueryOrder};
use rufous_report::words::count;
use serde::Deserialize;

use super::addresses::encoded;
use super::frame::{ConsolePage, PageResult};
use super::shown_run::{JUDGE, PLAYGROUND, QUERIES, ShownRun};
use super::sides::Sides;
use super::widgets::{Paging, page_links};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Listing {
    find: String,
    segment: String,
    sort: String,
    page: usize,
}

pub(super) async fn list(run: ShownRun, Query(listing): Query<Listing>) -> PageResult {
    let sides = Sides::of(&run).await?;
    let comparison = run.comparison(&sides).await?;
    let mut queries = QueryList::new(run.plan(), &comparison, sides.a.is_some());
    let orders = QueryOrder::choices(sides.a.is_some());
    let order = orders.iter().find(|(_, name, _)| *name == listing.sort).unwrap_or(&orders[0]).0;
    queries.filter(&listing.find, &listing.segment);
    queries.sort(order);
    let Listing { find, segment, sort, page } = &listing;
    let parameters =
        format!("&find={}&segment={}&sort={}", encoded(find), encoded(segment), encoded(sort));
    let (paging, segments) = (Paging::new(queries.count(), *page), queries.segments());
    let content = html! {
        (sides.legend(&run))
        form.row action="queries"  {
            (run.hidden_fields())
            label { "Find " input type="search" name="find" value=(find); }
            @if !segments.is_empty() {
                label {
                    "Segment "
                    select name="segment" {
                        option value="" { "all" }
                        @for name in &segments { option value=(name) selected[name == segment] { (name) } }
                    }
                }
            }
            label {
                "Sort by "
                select name="sort" {
                    @for (own, name, label) in orders { option value=(name) selected[*own == order] { (label) } }
                }
            }
            button { "Show" }
        }
        p.note #summary {
            (queries.summary()) " The scores are " (run.metric_name())
            @if run.plan().metrics[run.metric].formula.lower_is_better() { (LOWER_IS_BETTER) } "."
        }
        @if queries.count() > 0 { div.wide { (run.render(queries.table(paging.rows.start, paging.rows.len()))) } }
        p.row { (page_links(&paging, |page| format!("{}{parameters}&page={page}", run.address(QUERIES)))) }
    };
    Ok(run.page(QUERIES, &parameters, content))
}

/// Names a query by its id, or by its text as someone would type it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct QueryName {
    pub query: String,
}

pub(super) fn find_query(plan: &Plan, name: &str) -> Option<usize> {
    let by_id_or_text = plan.query_index(name).ok().map(|index| index as usize);
    let wanted = normal_query(name);
    by_id_or_text
        .or_else(|| plan.queries.iter().position(|query| normal_query(&query.text) == wanted))
}

pub(super) async fn explain(
    run: &ShownRun,
    sides: &Sides,
    query: usize,
) -> Result<Explanation, ConsolePage> {
    Ok(run.results.explain(query as u32, run.metric, sides.b, sides.before(&run.results)).await?)
}

pub(super) async fn one(
    run: ShownRun,
    Query(QueryName { query: name }): Query<QueryName>,
) -> Result<Response, ConsolePage> {
    let Some(index) = find_query(run.plan(), &name) else {
        let words = normal_query(&name);
        if run.plan().queries.iter().any(|query| normal_query(&query.text).contains(&words)) {
            return Ok(Redirect::to(&format!("{}&find={}", run.address(QUERIES), encoded(&name)))
                .into_response());
        }
        return Err(ConsolePage::not_found(&format!("the run has no query {name:?}")));
    };
    let sides = Sides::of(&run).await?;
    let (found, query) = (explain(&run, &sides, index).await?, &run.plan().queries[index]);
    let names = if sides.a.is_some() { ["A", "B"] } else { ["The ranking", ""] };
    let layout = ExplanationLayout {
        names,
        metric: Some(run.metric_name()),
        has_pictures: true,
        has_requests: true,
    };
    let (parameter, unjudged) = (format!("&query={}", encoded(&query.id)), found.unjudged().len());
    let content = html! {
        h2 { (query.text) }
        (columns(run.plan(), index))
        p.row {
            a href=(run.address(QUERIES)) { "← All queries" }
            a href={ (run.address(PLAYGROUND)) (parameter) } { "Try it in the playground" }
            @if unjudged > 0 && run.results.is_finished() {
                a href={ (run.address(JUDGE)) (parameter) } {
                    "Grade the " (count(unjudged as u64, "unjudged hit", "unjudged hits"))
                }
            }
        }
        (run.newer_labels_notice().await.unwrap_or_default())
        @if sides.earlier.is_some() { (sides.legend(&run)) }
        @if run.plan().estimates_for(run.metric) && unjudged > 0 {
            p.note { "The scores count each unjudged hit by an estimate of its grade." }
        }
        (run.render(explanation(&found, layout)))
    };
    Ok(run.page(QUERIES, &parameter, content).with_pictures().into_response())
}

/// Shows a query's id and its short values in the query file.
fn columns(plan: &Plan, index: usize) -> Markup {
    let query = &plan.queries[index];
    let is_short = |(name, value): &(&String, &Arc<str>)| {
        !value.is_empty() && plan.segment_column(name).is_ok()
    };
    html! {
        p.facts {
            @if query.id != query.text { span { "id " (query.id) } }
            @for (name, value) in plan.columns.iter().zip(&query.columns).filter(is_short) { span { (name) ": " (value) } }
        }
    }
}
