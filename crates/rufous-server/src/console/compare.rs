//! Two of a run's settings compared, down to one query's two rankings.

use axum::extract::Query;
use maud::html;
use rufous_analysis::compare::served;
use rufous_analysis::{Overview, stored_judgements};
use rufous_model::{Grid, Plan};
use rufous_report::views::comparison::{ComparisonLayout, RankingsShown};
use rufous_report::views::rankings::{QueryRankings, SideNames};
use rufous_report::{render, views};
use rufous_results::Compare;
use serde::Deserialize;

use super::addresses::encoded;
use super::frame::{ConsolePage, PageResult};
use super::shown_run::{COMPARE, SETTINGS, ShownRun};

const QUERIES_LISTED: usize = 25;
const HITS_SHOWN: usize = 100;

/// What the reader chose: two settings by their indexes, and a query by its id or text.
#[derive(Deserialize)]
pub(super) struct CompareParams {
    a: Option<u64>,
    b: Option<u64>,
    query: Option<String>,
}

pub(super) async fn settings(run: ShownRun, Query(params): Query<CompareParams>) -> PageResult {
    let overview = run.overview().await?;
    let grid = &run.plan().grid;
    let Some([a, b]) = sides(grid, &overview, &params)? else {
        let content = html! {
            p.empty {
                "It takes two settings to compare. Give the job a " code { "grid" }
                ", and let it run to its end."
            }
        };
        return Ok(run.page(COMPARE, "", content));
    };
    // Reading no ranking is far quicker, and each query's page reads its own.
    let options = Compare::new()
        .before(&setting_name(grid, &overview, a))
        .after(&setting_name(grid, &overview, b))
        .metric(run.metric_name())
        .top(QUERIES_LISTED)
        .depth(0);
    let comparison = {
        let _permit = run.cache.read_permits.acquire().await;
        run.results.compare(options).await?
    };

    let chosen = format!("&a={a}&b={b}");
    let address_of = |id: &str| format!("{}{chosen}&query={}", run.address("/query"), encoded(id));
    let layout = ComparisonLayout {
        side_names: SideNames::AAndB,
        rankings: RankingsShown::Linked(&address_of),
        with_warnings: true,
    };
    let content = html! {
        p { a href=(run.address(SETTINGS)) { "Choose other settings" } }
        (render::html(&views::comparison::comparison(&comparison, layout)))
        form.row action="query" {
            input type="hidden" name="metric" value=(run.metric_name());
            input type="hidden" name="a" value=(a);
            input type="hidden" name="b" value=(b);
            label { "Any other query, by its text or id " input name="query" required; }
            button { "Show its rankings" }
        }
    };
    Ok(run.page(COMPARE, &chosen, content))
}

pub(super) async fn query(run: ShownRun, Query(params): Query<CompareParams>) -> PageResult {
    let overview = run.overview().await?;
    let plan = run.plan();
    let Some([a, b]) = sides(&plan.grid, &overview, &params)? else {
        return Err(ConsolePage::not_found("it takes two settings to compare"));
    };
    let wanted = params.query.as_deref().unwrap_or_default();
    let Some(query) = find_query(plan, wanted) else {
        return Err(ConsolePage::not_found(&format!("the run has no query {wanted:?}")));
    };

    let stored = run.results.run();
    let judgements = stored_judgements(stored).await?;
    let rankings =
        served(stored, &judgements, query as u32, [a, b], run.metric, HITS_SHOWN).await?;
    let found = QueryRankings {
        query: &plan.queries[query].text,
        metric: run.metric_name(),
        settings: [a, b].map(|setting| plan.grid.describe(setting)),
        rankings: rankings.each_ref().map(Option::as_ref),
        top_grade: judgements.top_grade(),
    };
    let chosen = format!("&a={a}&b={b}");
    let content = html! {
        p { a href={ (run.address(COMPARE)) (chosen) } { "← All queries" } }
        div.rankings { (render::html(&views::rankings::query(&found, SideNames::AAndB))) }
    };
    Ok(run.page(COMPARE, &format!("{chosen}&query={}", encoded(wanted)), content))
}

/// Returns the chosen settings. B is the best unless chosen, and A the baseline or the runner-up.
fn sides(
    grid: &Grid,
    overview: &Overview,
    params: &CompareParams,
) -> Result<Option<[u64; 2]>, ConsolePage> {
    let b = params.b.or(overview.board.top.first().map(|standing| standing.setting));
    let ranked = overview.board.top.iter().map(|standing| standing.setting);
    let mut others = grid.baseline().into_iter().chain(ranked);
    let a = params.a.or_else(|| others.find(|other| Some(*other) != b));
    if a.max(b).is_some_and(|setting| setting >= grid.index_bound()) {
        return Err(ConsolePage::not_found("the run has no such setting"));
    }
    Ok(a.zip(b).map(<[u64; 2]>::from))
}

/// Names a setting as [`Compare`] takes it. The best goes by that name, which brings its warning.
fn setting_name(grid: &Grid, overview: &Overview, setting: u64) -> String {
    if overview.best == Some(setting) || grid.setting_count() == 1 {
        return "best".to_owned();
    }
    let values = grid.params(setting).map(|(name, value)| format!("{name}={value}"));
    Vec::from_iter(values).join(",")
}

/// Finds a query by its id, or else by its text as someone would type it.
fn find_query(plan: &Plan, wanted: &str) -> Option<usize> {
    let by_id = plan.queries.iter().position(|query| query.id == wanted);
    by_id.or_else(|| {
        plan.queries.iter().position(|query| query.text.eq_ignore_ascii_case(wanted.trim()))
    })
}
