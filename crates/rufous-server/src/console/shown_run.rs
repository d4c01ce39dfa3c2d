//! The run that a page is about, and the tabs that all of its pages share.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{FromRequestParts, Path, Query};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::{Extension, RequestPartsExt};
use maud::{Markup, html};
use rufous_analysis::Overview;
use rufous_analysis::compare::Comparison;
use rufous_model::Plan;
use rufous_report::{View, render};
use rufous_results::Results;
use rufous_run::JobId;
use serde::Deserialize;

use super::addresses::{self, encoded};
use super::cache::ResultCache;
use super::frame::{ConsolePage, tab, unreadable};
use super::sides::{Choice, Sides};
use crate::error::ApiError;
use crate::server::Server;

pub(super) const VERDICT: &str = "";
pub(super) const SETTINGS: &str = "/settings";
pub(super) const COMPARE: &str = "/compare";
pub(super) const QUERIES: &str = "/queries";
pub(super) const QUERY: &str = "/query";
pub(super) const PLAYGROUND: &str = "/playground";
pub(super) const JUDGE: &str = "/judge";

const TABS: [(&str, &str); 6] = [
    (VERDICT, "Verdict"),
    (SETTINGS, "Settings"),
    (COMPARE, "Compare"),
    (QUERIES, "Queries"),
    (PLAYGROUND, "Playground"),
    (JUDGE, "Judge"),
];

const LARGE_RUN_ELEMENTS: u64 = 100_000;
/// A page of a large run waits only so long, and then says that it is being read.
const PATIENCE: Duration = Duration::from_millis(1500);

/// Returns whether reading all of a run may take longer than a page should.
pub(super) fn is_large(plan: &Plan) -> bool {
    plan.elements() >= LARGE_RUN_ELEMENTS
}

/// The run that a path names, seen by the metric and the sides that the query string names.
pub(super) struct ShownRun {
    pub id: JobId,
    pub results: Results,
    /// The metric's index in the plan.
    pub metric: usize,
    pub choice: Choice,
    pub cache: Arc<ResultCache>,
    pub server: Arc<Server>,
}

#[derive(Deserialize)]
struct MetricChoice {
    metric: Option<String>,
}

impl FromRequestParts<Arc<Server>> for ShownRun {
    type Rejection = ConsolePage;

    async fn from_request_parts(
        parts: &mut Parts,
        server: &Arc<Server>,
    ) -> Result<Self, ConsolePage> {
        type Given = (Path<JobId>, Extension<Arc<ResultCache>>);
        let Ok((Path(id), Extension(cache))) = parts.extract::<Given>().await else {
            return Err(ConsolePage::not_found("this address names no run"));
        };
        let Ok((Query(MetricChoice { metric }), Query(choice))) = parts.extract().await else {
            return Err(unreadable(StatusCode::BAD_REQUEST));
        };
        let results = Results::of_run(server.open_run(&id).await?);
        let Ok(metric) = results.metric_index(metric.as_deref()) else {
            return Err(ConsolePage::not_found("the run has no such metric"));
        };
        Ok(Self { id, results, metric, choice, cache, server: server.clone() })
    }
}

impl ShownRun {
    pub fn plan(&self) -> &Arc<Plan> {
        &self.results.run().plan
    }

    pub fn metric_name(&self) -> &str {
        &self.plan().metrics[self.metric].name
    }

    /// Addresses one of the run's pages by this metric and these sides. More parameters may follow,
    /// each after `&`.
    pub fn address(&self, page: &str) -> String {
        self.address_without_sides(page) + &self.choice.query_string()
    }

    pub fn address_without_sides(&self, page: &str) -> String {
        format!("{}{page}?metric={}", addresses::run(&self.id), encoded(self.metric_name()))
    }

    /// Writes the metric and the sides into a form.
    pub fn hidden_fields(&self) -> Markup {
        html! {
            input type="hidden" name="metric" value=(self.metric_name());
            @for (name, value) in self.choice.parameters() { input type="hidden" name=(name) value=(value); }
        }
    }

    /// Renders a view, in which each query leads to its page.
    pub fn render(&self, view: View) -> Markup {
        render::html(
            &view.link_queries(&|key| format!("{}&query={}", self.address(QUERY), encoded(key))),
        )
    }

    pub async fn overview(&self) -> Result<Arc<Overview>, ConsolePage> {
        let (cache, results, metric) = (self.cache.clone(), self.results.clone(), self.metric);
        self.in_time(async move { cache.overview(&results, metric).await }).await
    }

    pub async fn comparison(&self, sides: &Sides) -> Result<Arc<Comparison>, ConsolePage> {
        let (cache, results, metric, sides) =
            (self.cache.clone(), self.results.clone(), self.metric, sides.clone());
        self.in_time(async move { cache.comparison(&results, metric, &sides).await }).await
    }

    /// Awaits work whose result is kept. If a large run makes it slow, the work goes on, and the
    /// error is a page that asks again.
    pub async fn in_time<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, ApiError>> + Send + 'static,
    ) -> Result<T, ConsolePage> {
        let patience = if is_large(self.plan()) { PATIENCE } else { Duration::MAX };
        let Ok(outcome) = tokio::time::timeout(patience, tokio::spawn(work)).await else {
            let content = html! {
                div data-live="reading" {
                    p.empty role="status" { "This run is large, and is being read. The page will appear by itself." }
                }
            };
            return Err(self.frame(None, None, content));
        };
        Ok(outcome??)
    }

    /// Puts `content` below the run's tabs. Choosing another metric keeps `parameters`.
    pub fn page(&self, current_tab: &str, parameters: &str, content: Markup) -> ConsolePage {
        let has_scores = ![JUDGE, PLAYGROUND].contains(&current_tab);
        self.frame(Some(current_tab), has_scores.then_some(parameters), content)
    }

    fn frame(
        &self,
        current_tab: Option<&str>,
        metric_parameters: Option<&str>,
        content: Markup,
    ) -> ConsolePage {
        let content = html! {
            (self.heading())
            div.tabs {
                nav aria-label="Results" {
                    @for (page, label) in TABS {
                        @let address = if page == VERDICT { self.address_without_sides(page) } else { self.address(page) };
                        (tab(&address, label, Some(page) == current_tab))
                    }
                }
                @if let Some(parameters) = metric_parameters {
                    nav.metrics aria-label="Metric" {
                        "Rank by "
                        @for (index, name) in self.results.metrics().enumerate() {
                            @let address = format!("?metric={}{}{parameters}", encoded(name), self.choice.query_string());
                            (tab(&address, name, index == self.metric))
                        }
                    }
                }
            }
            (content)
        };
        ConsolePage::new(&self.id.to_string(), content)
    }

    /// Writes the run's id, in which the job's name leads to the job.
    pub fn heading(&self) -> Markup {
        let (name, number) = self.id.parts().unwrap_or_default();
        html! { h1 { a href=(addresses::job(name)) { (name) } "@" (number) } }
    }

    /// Says so if the judgement set has grown since the run.
    pub async fn newer_labels_notice(&self) -> Option<Markup> {
        let notice = html! {
            p.warning {
                "The judgement set has grown since this run. The "
                a href=(self.address_without_sides(JUDGE)) { "Judge page" }
                " shows what the new labels say, and saves that as a run."
            }
        };
        self.results.has_newer_labels().await.then_some(notice)
    }
}
