//! The short job file.

mod annotate;
mod annotators;
mod axes;
mod merge;
mod one_search;
mod placeholders;
mod queries;
mod request;
mod scoring;
mod search;
mod service;
mod sources;
mod targets;

use std::time::Duration;

pub use self::one_search::{OneSearch, one_search};
use self::placeholders::Names;
use self::request::Depth;
use crate::field::Field;
use crate::loader::{LoadedJudgements, Loader};
use crate::{Batching, Freshness, InputError, Limits, Merge, Plan, ResultFiles, Service};

const FIELDS: &[&str] = &[
    "jobName",
    "sources",
    "merge",
    "queries",
    "annotators",
    "judgements",
    "grid",
    "baseline",
    "search",
    "freshness",
    "metrics",
    "scoring",
    "limits",
    "timeouts",
    "retries",
    "batchSize",
    "preflight",
    "expectResultsFromBatchCalculations",
    "resultFiles",
];

/// Queries with few settings share a batch, since each batch costs two writes to the store.
const LEAST_BATCH: u64 = 100;
/// More queries share one in a large job, as long as this many batches are left to spread.
const ENOUGH_BATCHES: u64 = 100;

pub(crate) fn lower(
    root: &Field,
    loader: &mut Loader,
) -> Result<(Plan, LoadedJudgements), InputError> {
    root.only(&[FIELDS, &service::FIELDS].concat())?;
    let name = root.require("jobName")?.str()?.to_owned();
    let metrics = scoring::metrics(&root.require("metrics")?)?;
    let grid = axes::grid(root)?;
    let judged = scoring::judgements(&root.require("judgements")?, loader)?;
    let (mut queries, mut columns) = queries::read(root, &judged, loader)?;

    let mut names = Names::new(root, &grid, &queries, &columns)?;
    annotate::queries(root, &mut names, loader)?;
    let (sources, merge) = services(root, Depth::of(&metrics), &mut names, loader)?;
    names.check_all_used(root)?;
    let annotations = names.annotations;
    if !annotations.rewrites.is_empty() && !sources.iter().any(Service::holds_rewritten_query) {
        return Err(root
            .require("annotators")?
            .error("they rewrite the query, but no request holds it")
            .fix("put {{query}} into the request, or write mode: \"tag\""));
    }
    annotate::add_concept_column(&annotations, &mut queries, &mut columns);

    let flag = |name| root.optional(name, Field::bool);
    let most = root
        .optional("batchSize", |field| field.whole(1, 10_000))?
        .unwrap_or(Batching::default().most);
    let elements = grid.axes.iter().fold(queries.len() as u64, |product, axis| {
        product.saturating_mul(axis.values.len() as u64)
    });
    let least = (elements / ENOUGH_BATCHES).max(LEAST_BATCH).min(most);
    let mut plan = Plan {
        name,
        sources,
        merge,
        freshness: None,
        queries,
        columns,
        annotations,
        grid,
        search: None,
        drift_check: None,
        judgements: judged.source.clone(),
        metrics,
        scoring: root.optional("scoring", scoring::options)?.unwrap_or_default(),
        batching: Batching { by_axis: None, least, most },
        limits: limits(root)?,
        preflight: flag("preflight")?.unwrap_or(true),
        return_rows: flag("expectResultsFromBatchCalculations")?.unwrap_or(false),
        result_files: flag("resultFiles")?.unwrap_or(false).then(ResultFiles::by_query),
        wrap_up: None,
        secrets: Vec::new(),
        inputs: Default::default(),
    };
    plan.freshness = root.optional("freshness", |field| Freshness::read(field, &plan))?;
    root.optional("search", |field| search::read(field, &mut plan, &mut loader.warnings))?;
    Ok((plan, judged))
}

/// The job's one service, or its sources and their merge.
fn services(
    root: &Field,
    depth: Depth,
    names: &mut Names,
    loader: &mut Loader,
) -> Result<(Vec<Service>, Option<Merge>), InputError> {
    let Some(listed) = root.get("sources")? else {
        if let Some(field) = root.get("merge")? {
            return Err(field
                .error("there is nothing to merge")
                .fix("add `sources`, or remove it"));
        }
        let options = loader.options;
        return Ok((vec![service::read(root, &options.connections, depth, names, loader)?], None));
    };
    if let Some(field) = root.get("resultFiles")?.filter(|field| field.value == true) {
        return Err(field
            .error(
                "Kolibri's result files list one request's parameters, and here there are several",
            )
            .fix("remove it, and use `rufous export`"));
    }
    let defaults = serde_json::json!({});
    let field = root.get("merge")?.unwrap_or_else(|| root.with_value(&defaults));
    let of_sources = depth.asking_for(merge::depth(&field, depth.needed)?);
    let sources = sources::read(root, &listed, of_sources, names, loader)?;
    let source_names: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
    let merge = merge::read(&field, &source_names, depth.needed, names)?;
    if merge.may_ask_none() {
        let warning =
            "some values of `merge.sources` name no source in common; such elements have no hits";
        loader.warnings.push(warning.to_owned());
    }
    Ok((sources, Some(merge)))
}

/// The defaults with `limits`, which a job in Kolibri's format may have too.
pub(crate) fn load_limits(root: &Field) -> Result<Limits, InputError> {
    let mut limits = Limits::default();
    if let Some(field) = root.get("limits")? {
        field.only(&["concurrency", "adaptive", "requestsPerSecond"])?;
        limits.concurrency =
            field.optional("concurrency", |field| Ok(field.whole(1, 10_000)? as u32))?;
        limits.is_fixed = field.optional("adaptive", Field::bool)? == Some(false);
        limits.requests_per_second =
            field.optional("requestsPerSecond", |field| match field.number()? {
                rate if (0.001..=1e9).contains(&rate) => Ok(rate),
                rate => Err(field
                    .error(format!("{rate} is out of range"))
                    .fix("write 0.001 or more, or remove it for no limit")),
            })?;
    }
    Ok(limits)
}

fn limits(root: &Field) -> Result<Limits, InputError> {
    let mut limits = load_limits(root)?;
    if let Some(retries) = root.get("retries")? {
        limits.retries = retries.whole(0, 100)? as u32;
    }
    if let Some(field) = root.get("timeouts")? {
        field.only(&["element", "batch", "job"])?;
        for (name, timeout) in [
            ("element", &mut limits.element_timeout),
            ("batch", &mut limits.batch_timeout),
            ("job", &mut limits.job_timeout),
        ] {
            *timeout = field.optional(name, duration)?.unwrap_or(*timeout);
        }
    }
    Ok(limits)
}

fn duration(field: &Field) -> Result<Duration, InputError> {
    let duration = field.value.as_str().and_then(|text| humantime::parse_duration(text).ok());
    let duration = duration
        .filter(|duration| !duration.is_zero())
        .map(|duration| duration.min(Limits::LONGEST));
    duration.ok_or_else(|| {
        field
            .error("this is not a length of time")
            .fix("write it with a unit, in quotes: \"500ms\", \"10s\", \"2h\"")
    })
}
