//! Describes what a job would do, and probes its service with one request.

use std::collections::{HashMap, HashSet};

use rufous_client::Outbound;
use rufous_formats::export::result_row;
use rufous_model::{Diagnostic, Document, Element, Row, Strategy, curl_command, most_requests};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::judge::CheckedJudge;
use crate::{Job, fetch_row};

const REQUESTS_SHOWN: usize = 3;
/// Settings may share their requests, so more elements are looked at than are shown.
const ELEMENTS_TRIED: u64 = 1000;
const JUDGED_IDS_SHOWN: usize = 5;

/// What `rufous check` reports about a job.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Checked {
    pub name: String,
    pub queries: usize,
    pub judged_queries: usize,
    pub judgements: usize,
    /// The job's judgement set, if it has no judgement file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judgement_set: Option<String>,
    pub settings: u64,
    pub elements: u64,
    /// The most requests needed, before retries. Equal requests are sent once.
    pub requests: u64,
    #[serde(skip)]
    pub shares_requests: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<CheckedSearch>,
    pub metrics: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guardrails: Vec<String>,
    #[serde(skip)]
    pub measures_latency: bool,
    pub first_requests: Vec<String>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe: Option<Probe>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<CheckedJudge>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckedSearch {
    pub strategy: Strategy,
    pub steering_queries: usize,
    pub held_out_queries: usize,
}

/// One trial request and its outcome.
#[derive(Serialize)]
pub struct Probe {
    pub request: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Answered(ProbeAnswer),
    Failed { error: String },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProbeAnswer {
    pub query: String,
    pub millis: f64,
    pub hits: Vec<ProbeHit>,
    pub metrics: Map<String, Value>,
    /// A few of the query's judged ids, to compare with the hits.
    pub judged_ids: Vec<String>,
    /// The names in `show` for which no hit has a value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_fields: Vec<String>,
}

#[derive(Serialize)]
pub struct ProbeHit {
    pub id: String,
    pub grade: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

impl Checked {
    pub fn of(job: &Job) -> Self {
        let (plan, settings) = (&job.plan, job.plan.grid.setting_count());
        // The allowed settings of a search may be too many to list.
        let is_listed = plan.search.is_none() || plan.grid.rules.is_empty();
        let sample = if is_listed { Vec::new() } else { plan.grid.sample(REQUESTS_SHOWN as u64) };
        let nth = |n: u64| match is_listed {
            true => Element {
                query: (n / settings) as u32,
                setting: plan.grid.nth_setting(n % settings),
            },
            false => Element { query: 0, setting: sample[n as usize % sample.len()] },
        };
        let mut seen = HashSet::new();
        let first_requests =
            (0..plan.elements().min(ELEMENTS_TRIED)).map(|n| curl_command(plan, nth(n)));
        let first_requests = first_requests.filter(|request| seen.insert(request.clone()));
        Self {
            name: plan.name.clone(),
            queries: plan.queries.len(),
            judged_queries: plan.queries.iter().filter(|query| query.judged_as.is_some()).count(),
            judgements: job.judgements.len(),
            judgement_set: (!plan.has_judgements()).then(|| plan.set_name().to_owned()),
            settings,
            elements: plan.elements(),
            requests: most_requests(plan),
            shares_requests: plan.shares_requests(),
            search: plan.search.as_ref().map(|search| CheckedSearch {
                strategy: search.strategy,
                steering_queries: search.training.len(),
                held_out_queries: search.held_out.len(),
            }),
            metrics: plan.metrics.iter().map(|metric| metric.name.clone()).collect(),
            guardrails: plan.guardrails.iter().map(|it| it.text().to_owned()).collect(),
            measures_latency: plan.latency.is_some(),
            first_requests: Vec::from_iter(first_requests.take(REQUESTS_SHOWN)),
            warnings: job.warnings.clone(),
            probe: None,
            judge: CheckedJudge::of(job),
        }
    }

    /// Sends the search for the first judged query under the baseline, and asks the judge about its
    /// first hit. An error is the job's fault, not a service's.
    pub async fn probe(&mut self, job: &Job, outbound: &Outbound) -> Result<(), Diagnostic> {
        let plan = &job.plan;
        let query = plan.queries.iter().position(|query| query.judged_as.is_some()).unwrap_or(0);
        let element = Element { query: query as u32, setting: plan.grid.usual_setting() };
        let (row, returned) =
            fetch_row(plan, job.secrets.clone(), job.judgements.clone(), element, outbound).await?;
        let hits = hit_documents(job, &row, returned);
        let outcome = match row.failures().next() {
            None => Outcome::Answered(answer(job, &row, &hits)),
            Some(failure) => Outcome::Failed {
                error: format!("the probe failed with {}: {}", failure.kind, failure.detail),
            },
        };
        self.probe = Some(Probe { request: curl_command(plan, element), outcome });
        match &mut self.judge {
            Some(judge) => judge.probe(job, query, &hits, outbound).await,
            None => Ok(()),
        }
    }

    /// Returns why the probe has failed, if it has.
    pub fn probe_error(&self) -> Option<&str> {
        match &self.probe.as_ref()?.outcome {
            Outcome::Failed { error } => Some(error),
            Outcome::Answered(_) => self.judge.as_ref()?.probe.as_ref()?.error.as_deref(),
        }
    }
}

/// Lists a row's hits, each with what the job's file and the response have of its document.
fn hit_documents(
    job: &Job,
    row: &Row,
    returned: Vec<(String, Document)>,
) -> Vec<(String, Document)> {
    let ids = result_row(&job.plan, row).ids.unwrap_or_default();
    let mut documents: HashMap<&str, Document> =
        ids.iter().map(|id| (&**id, Document::default())).collect();
    for (id, Document(values)) in job.documents.iter().chain(&returned) {
        if let Some(document) = documents.get_mut(&**id) {
            document.0.extend(values.clone());
        }
    }
    ids.iter().map(|id| (id.clone(), documents[&**id].clone())).collect()
}

fn answer(job: &Job, row: &Row, hits: &[(String, Document)]) -> ProbeAnswer {
    let millis = row.latency.map_or(0.0, |latency| f64::from(latency.micros) / 1000.0);
    let (plan, element, row) = (&job.plan, row.element, result_row(&job.plan, row));
    let judged = plan.queries[element.query as usize].judged_as.as_ref();
    let judged = judged.and_then(|name| job.judgements.query(name));
    let mut missing_fields = plan.shown_names();
    missing_fields.retain(|name| hits.iter().all(|(_, document)| document.get(name).is_none()));
    let hit = |(id, document): &(String, Document)| ProbeHit {
        title: document.title(&plan.show),
        grade: judged.and_then(|query| job.judgements.given_grade(query, id)),
        id: id.clone(),
    };
    ProbeAnswer {
        missing_fields,
        query: row.query,
        millis,
        hits: hits.iter().map(hit).collect(),
        metrics: row.metrics,
        judged_ids: judged
            .iter()
            .flat_map(|query| job.judgements.judged(*query))
            .take(JUDGED_IDS_SHOWN)
            .map(|(id, _)| id.to_owned())
            .collect(),
    }
}
