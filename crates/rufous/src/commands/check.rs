//! `rufous check`: validates a job, and can try one request.

use std::io::Write;

use rufous_analysis::{RowScorer, curl_command, result_row};
use rufous_client::{Connection, ResponseReader};
use rufous_job::{Element, Job, Strategy};
use rufous_store::Fetched;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::job_file::JobFile;
use crate::{Failure, view};

const REQUESTS_SHOWN: u64 = 3;
const HITS_SHOWN: usize = 20;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobFile,
    /// Send one request, and show the ids found and their grades
    #[arg(long)]
    probe: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Checked<'a> {
    job_name: &'a str,
    queries: usize,
    judged_queries: usize,
    judgements: usize,
    settings: u64,
    elements: u64,
    /// Before retries; equal requests in a batch are sent once.
    requests: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    search: Option<CheckedSearch>,
    metrics: Vec<&'a str>,
    first_requests: Vec<String>,
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    probe: Option<Probe>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CheckedSearch {
    strategy: Strategy,
    steering_queries: usize,
    held_out_queries: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Probe {
    query: String,
    ids: Vec<String>,
    grades: Vec<Option<f64>>,
    metrics: Map<String, Value>,
    judged_ids: Vec<String>,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let job = args.job.load()?;
    let (plan, settings) = (&job.plan, job.plan.grid.settings());
    let nth = |n: u64| Element { query: (n / settings) as u32, setting: n % settings };
    let (probe, outcome) = match args.probe {
        true => probe(&job)
            .await
            .map_or_else(|failure| (None, Err(failure)), |probe| (Some(probe), Ok(()))),
        false => (None, Ok(())),
    };
    let checked = Checked {
        job_name: &plan.name,
        queries: plan.queries.len(),
        judged_queries: plan.queries.iter().filter(|query| query.judged_as.is_some()).count(),
        judgements: job.judgements.len(),
        settings,
        elements: plan.elements(),
        requests: plan.elements() + plan.drift_repeats(),
        search: plan.search.as_ref().map(|search| CheckedSearch {
            strategy: search.strategy,
            steering_queries: search.steering.len(),
            held_out_queries: search.held_out.len(),
        }),
        metrics: plan.metrics.iter().map(|metric| metric.name.as_str()).collect(),
        first_requests: (0..plan.elements().min(REQUESTS_SHOWN))
            .map(|n| curl_command(plan, nth(n)))
            .collect(),
        warnings: &job.warnings,
        probe,
    };
    if args.json {
        view::print_json(&checked)?
    } else {
        print(&checked, &mut std::io::stdout().lock())?
    }
    outcome
}

async fn probe(job: &Job) -> Result<Probe, Failure> {
    let plan = &job.plan;
    let query = plan.queries.iter().position(|query| query.judged_as.is_some()).unwrap_or(0);
    let element = Element { query: query as u32, setting: plan.grid.baseline().unwrap_or(0) };
    let request = plan.request(element, Some(&job.secrets));
    let (replica, mut secrets) =
        (&plan.service.targets[request.target].replicas[0], job.secrets.clone());
    let connection = Connection::to_replica(plan, replica, &mut secrets).map_err(Failure::Usage)?;
    let ranking = connection
        .fetch(&request, &ResponseReader::new(&plan.service.response))
        .await
        .map_err(|error| {
            Failure::Failed(format!(
                "the probe of {} failed with {}: {}",
                replica.base(),
                error.failure.reason,
                secrets.redact(&error.failure.detail)
            ))
        })?;

    let scorer = RowScorer::new(plan.clone(), job.judgements.clone(), &Default::default())
        .map_err(Failure::Usage)?;
    let fetched =
        Fetched { request: Default::default(), at: 0, took_micros: 0, ranking, replica: 0 }.into();
    let row = result_row(plan, &scorer.row(element, &fetched, &mut Default::default()));
    let (ids, judged) = (
        row.ids.unwrap_or_default(),
        plan.queries[query].judged_as.as_ref().and_then(|name| job.judgements.query(name)),
    );
    Ok(Probe {
        query: row.query,
        grades: ids.iter().map(|id| job.judgements.grade(judged?, id)).collect(),
        ids,
        metrics: row.metrics,
        judged_ids: judged
            .iter()
            .flat_map(|query| job.judgements.judged(*query))
            .take(5)
            .map(|(id, _)| id.to_owned())
            .collect(),
    })
}

fn print(checked: &Checked, out: &mut impl Write) -> std::io::Result<()> {
    let (queries, settings) = (
        view::count(checked.queries as u64, "query", "queries"),
        view::count(checked.settings, "setting", "settings"),
    );
    let requests = view::count(checked.requests, "request", "requests");
    write!(out, "{} is valid: {queries} × {settings}", checked.job_name)?;
    match &checked.search {
        Some(search) => writeln!(
            out,
            ", searched with at most {requests} ({} of the grid's)\n{} of the queries steer, and {} are held out",
            view::percentage(
                checked.requests as f64 / checked.settings as f64 / checked.queries as f64
            ),
            search.steering_queries,
            search.held_out_queries
        )?,
        None if checked.requests > checked.elements => {
            writeln!(out, " and the drift check = {requests}")?
        }
        None => writeln!(out, " = {requests}")?,
    }
    let judgements = view::count(checked.judgements as u64, "judgement", "judgements");
    writeln!(
        out,
        "{judgements}, which cover {} of the queries; metrics: {}",
        checked.judged_queries,
        checked.metrics.join(", ")
    )?;
    checked.first_requests.iter().try_for_each(|request| writeln!(out, "\n{request}"))?;

    let Some(probe) = &checked.probe else { return Ok(()) };
    let judged = probe.grades.iter().flatten().count();
    writeln!(
        out,
        "\nProbe: {:?} has {}, {judged} judged\n",
        probe.query,
        view::count(probe.ids.len() as u64, "hit", "hits")
    )?;
    let mut rows = vec![["rank", "grade", "id"].map(str::to_owned).to_vec()];
    for (rank, (id, grade)) in (1..).zip(probe.ids.iter().zip(&probe.grades)).take(HITS_SHOWN) {
        rows.push(vec![
            format!("{rank}"),
            grade.map_or("-".to_owned(), |grade| grade.to_string()),
            id.clone(),
        ]);
    }
    view::table(&rows, out)?;
    let metrics = probe
        .metrics
        .iter()
        .filter_map(|(name, value)| Some(format!("{name} {:.4}", value.as_f64()?)));
    writeln!(out, "\n{}", metrics.collect::<Vec<_>>().join(", "))?;
    if judged == 0 {
        writeln!(
            out,
            "No hit is judged. The judgements of this query have ids such as {:?}",
            probe.judged_ids
        )?;
    }
    Ok(())
}
