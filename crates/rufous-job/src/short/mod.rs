//! The short job file.

mod axes;
mod placeholders;
mod queries;
mod request;
mod scoring;
mod search;
mod targets;

use std::time::Duration;

use self::placeholders::Names;
use crate::field::Field;
use crate::loader::{LoadedJudgements, Loader};
use crate::response::{Engine, ResponseSpec};
use crate::{Batching, InputError, Limits, Plan, ResultFiles, Service, decode, suggest};

const FIELDS: &[&str] = &[
    "jobName",
    "url",
    "method",
    "engine",
    "idField",
    "ids",
    "scores",
    "partial",
    "auth",
    "caFile",
    "queries",
    "judgements",
    "params",
    "headers",
    "body",
    "form",
    "grid",
    "baseline",
    "search",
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
    root.only(FIELDS)?;
    let name = root.require("jobName")?.str()?.to_owned();
    let metrics = scoring::metrics(&root.require("metrics")?)?;
    let grid = axes::grid(root)?;
    let (engine, response) = response(root)?;
    let judged = scoring::judgements(&root.require("judgements")?, loader)?;
    let (queries, columns) = queries::read(root, &judged, loader)?;

    let mut names = Names::new(root, &grid, &queries, &columns)?;
    let address = targets::read(root, &mut names, loader)?;
    let mut request = request::read(root, address.path, &mut names, loader)?;
    names.check_all_used(root)?;
    if let Some(engine) = engine {
        request::ask_for_hits(root, &mut request, engine, &metrics, &mut names, loader)?;
    }
    let ca_pem = root.optional("caFile", |field| certificates(field, loader))?;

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
        service: Service {
            targets: address.targets,
            target_axes: address.axes,
            request,
            response,
            ca_pem,
        },
        queries,
        columns,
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
    request::check_text_body(root, &plan)?;
    root.optional("search", |field| search::read(field, &mut plan, &mut loader.warnings))?;
    Ok((plan, judged))
}

fn response(root: &Field) -> Result<(Option<Engine>, ResponseSpec), InputError> {
    let engine = root.optional("engine", |field| {
        let name = field.str()?;
        name.parse::<Engine>().map_err(|_| {
            field
                .error(format!("`{name}` is not an engine with a preset"))
                .fix(suggest(name, Engine::NAMES))
        })
    })?;
    let mut spec = match (root.get("ids")?, engine) {
        (Some(ids), _) => {
            if let Some(field) = root.get("idField")? {
                return Err(field
                    .error("`ids` already says where the ids are")
                    .fix("remove one of the two"));
            }
            let spec =
                ResponseSpec::from_json_paths(ids.str()?, root.optional("scores", Field::str)?)
                    .map_err(|problem| {
                        ids.error(problem).fix("write a JSONPath such as \"$.hits[*].sku\"")
                    })?;
            engine.into_iter().fold(spec, ResponseSpec::with_partial_signs_of)
        }
        (None, Some(engine)) => {
            if let Some(field) = root.get("scores")? {
                return Err(field
                    .error("the preset already says where the scores are")
                    .fix("remove `scores`, or add `ids`"));
            }
            ResponseSpec::for_engine(engine, root.optional("idField", Field::str)?)
        }
        (None, None) => {
            let fix = format!(
                "add `engine` ({}), or a JSONPath: ids: \"$.hits[*].sku\"",
                Engine::NAMES.join(", ")
            );
            return Err(root.error("nothing says where a response has its ids").fix(fix));
        }
    };
    for flag in root.get("partial")?.iter().flat_map(Field::one_or_many) {
        spec = spec.with_partial_flag(flag.str()?).map_err(|problem| {
            flag.error(problem).fix("write a JSONPath such as \"$.timedOut\"")
        })?;
    }
    Ok((engine, spec))
}

fn certificates(field: &Field, loader: &mut Loader) -> Result<String, InputError> {
    const END: &str = "-----END CERTIFICATE-----";
    let bytes = loader.read(field)?;
    let text = decode(field.str()?, &bytes)?;
    // A PEM file may hold a private key too, which must not reach the stored plan.
    let blocks = text.split_inclusive(END).filter(|block| block.ends_with(END));
    let blocks: Vec<_> = blocks
        .filter_map(|block| Some(&block[block.rfind("-----BEGIN CERTIFICATE-----")?..]))
        .collect();
    if blocks.is_empty() {
        return Err(field
            .error("the file holds no certificate")
            .fix("name a PEM file with BEGIN CERTIFICATE in it"));
    }
    Ok(blocks.join("\n") + "\n")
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
