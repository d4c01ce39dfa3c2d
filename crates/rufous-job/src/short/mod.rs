//! Lowers a job in the short format. Each module reads one field, or a group of them.

mod annotate;
mod annotators;
mod axes;
mod axis_templates;
mod baseline;
mod body_file;
mod credentials;
mod deeper_page;
mod engine_api;
mod fields;
mod freshness;
mod grid;
mod guardrails;
mod hit_depth;
mod json_template;
mod judge;
mod judgements;
mod latency;
mod members;
mod merge;
mod one_search;
mod page_size;
mod placeholders;
mod queries;
mod request;
mod response;
mod returned_fields;
mod rules;
mod scoring;
mod search;
mod service;
mod services;
mod show;
mod sources;
mod targets;
mod uses;
mod verbatim;

use rufous_formats::Field;
use rufous_model::guardrail::add_guarded_metrics;
use rufous_model::kolibri::ResultFiles;
use rufous_model::{Batching, Grid, InputError, Plan, Service};

pub use self::annotators::read_pattern;
use self::fields::FIELDS;
use self::hit_depth::HitDepth;
pub use self::merge::fit_merge_to_metrics;
pub use self::one_search::{OneSearch, one_search};
use self::placeholders::Placeholders;
use self::services::services;
use crate::layers::Layer;
use crate::limits::short_job_limits;
use crate::loader::Loader;

/// Queries with few settings share a batch, since each batch costs two writes to the store.
const MIN_BATCH_SIZE: u64 = 100;
/// More queries share one in a large job, as long as this many batches are left to spread.
const ENOUGH_BATCHES: u64 = 100;

/// Lowers a short job to a plan.
pub fn lower(root: &Field, loader: &mut Loader) -> Result<(Plan, Layer), InputError> {
    root.only(&[FIELDS, &service::FIELDS].concat())?;
    let name = root.require("jobName")?.str()?.to_owned();
    let mut metrics = scoring::metrics(&root.require("metrics")?)?;
    let guardrails = guardrails::read(root, &metrics)?;
    add_guarded_metrics(&mut metrics, &guardrails);
    let mut grid = grid::read(root)?;
    let show = show::read(root, loader)?;
    let (judged, mut queries, mut columns) = judgements::with_queries(root, &show, loader)?;

    let mut placeholders = Placeholders::new(root, &grid, &queries, &columns)?;
    annotate::queries(root, &mut placeholders, loader)?;
    let scoring = scoring::options(root, judged.source.exists())?;
    let depth = HitDepth::of(&metrics).with_spare_hit(&scoring);
    let (sources, merge) = services(root, depth.clone(), &mut placeholders, loader)?;
    let deeper = deeper_page::request(root, &depth, &mut placeholders, loader);
    let (annotations, uses) = (placeholders.annotations, placeholders.uses);
    loader.warnings.extend(grid::complete(root, &mut grid, uses, &annotations)?);
    if !annotations.rewrites.is_empty() && !sources.iter().any(Service::holds_rewritten_query) {
        return Err(root
            .require("annotators")?
            .error("they rewrite the query, but no request holds it")
            .fix("put {{query}} into the request, or write mode: \"tag\""));
    }
    annotate::add_concept_column(&annotations, &mut queries, &mut columns);

    let flag = |name| root.optional(name, Field::bool);
    let batching = batching(root, queries.len(), &grid)?;
    let mut plan = Plan {
        name,
        sources,
        merge,
        freshness: None,
        queries,
        columns,
        unloaded_columns: Default::default(),
        annotations,
        grid,
        search: None,
        drift_check: None,
        judgements: judged.source.clone(),
        judging: judgements::judging(root)?,
        applied_set: None,
        show,
        metrics,
        guardrails,
        latency: None,
        segments: None,
        scoring,
        batching,
        limits: short_job_limits(root)?,
        preflight: flag("preflight")?.unwrap_or(true),
        return_rows: flag("expectResultsFromBatchCalculations")?.unwrap_or(false),
        result_files: flag("resultFiles")?.unwrap_or(false).then(ResultFiles::by_query),
        wrap_up: None,
        secrets: Vec::new(),
        variables: Default::default(),
        inputs: Default::default(),
    };
    plan.judging.judge = root.optional("judge", |field| judge::read(field, &plan, loader))?;
    plan.freshness = root.optional("freshness", |field| freshness::read(field, &plan))?;
    latency::read(root, &mut plan)?;
    root.optional("search", |field| search::read(field, &mut plan, &mut loader.warnings))?;
    deeper_page::adopt(&mut plan, deeper);
    guardrails::check(root, &plan, loader.is_outline)?;
    plan.segments = root.optional("segments", |field| guardrails::segments(field, &plan))?;
    Ok((plan, judged))
}

/// Reads `batchSize`, and works out how small a batch may be.
fn batching(root: &Field, queries: usize, grid: &Grid) -> Result<Batching, InputError> {
    let batch_size = root.optional("batchSize", |field| field.whole(1, 10_000))?;
    let most = batch_size.unwrap_or(Batching::default().most);
    let elements = grid.allowed_points().saturating_mul(queries as u64);
    let least = (elements / ENOUGH_BATCHES).max(MIN_BATCH_SIZE).min(most);
    Ok(Batching { by_axis: None, least, most })
}
