//! Lowers Kolibri's job JSON, in the spelling of its manual and of its 0.1.0 release candidates.

mod axes;
mod connections;
mod dialect;
mod execution;
mod mapped;
mod metrics;
mod permutation;
mod queries;
mod regexes;
mod selectors;
mod tagging;
mod warnings;

use std::time::Duration;

use rufous_formats::Field;
use rufous_job::layers::Layer;
use rufous_job::{Loader, load_limits};
use rufous_model::template::Template;
use rufous_model::{
    Batching, Grid, InputError, JudgementOptions, Limits, Method, Plan, RequestTemplate,
    ResponseFormat, Service, Target,
};

pub use self::dialect::recognises;
use self::dialect::refuse_later_dialect;
pub use self::execution::load_execution;
use self::warnings::warn_of_unknown;

const FIELDS: &[&str] = &[
    "jobName",
    "requestTasks",
    "fixedParams",
    "contextPath",
    "connections",
    "requestPermutation",
    "batchByIndex",
    "parsingConfig",
    "excludeParamsFromMetricRow",
    "taggingConfiguration",
    "requestTemplateStorageKey",
    "mapFutureMetricRowCalculation",
    "singleMapCalculations",
    "allowedTimePerElementInMillis",
    "allowedTimePerBatchInSeconds",
    "allowedTimeForJobInSeconds",
    "expectResultsFromBatchCalculations",
    "wrapUpFunction",
    "limits",
];

/// Beyond about this many batches small groups share one, since each costs writes to the store.
const MANY_BATCHES: u64 = 5000;

/// Lowers a job in Kolibri's format to a plan.
pub fn lower(root: &Field, loader: &mut Loader) -> Result<(Plan, Layer), InputError> {
    refuse_later_dialect(root)?;
    dialect::refuse_execution(root)?;
    if let Some(search) = root.get("search")? {
        return Err(search
            .error("a job in Kolibri's format always runs its whole grid")
            .fix("remove `search`, or write a short job (`rufous init` starts one)")
            .console_fix("remove `search`, or write a short job (a template starts one)"));
    }
    warn_of_unknown(root, FIELDS, loader)?;
    let name = root.require("jobName")?.str()?.to_owned();
    let calculation = root.require("mapFutureMetricRowCalculation")?;
    let ids_key = calculation.require("productIdsKey")?;
    let response = selectors::read_response(&root.require("parsingConfig")?, &ids_key)?;
    let (metrics, scoring) = metrics::read(root, &calculation, &response, loader)?;
    let (replicas, path) = connections::read(root, loader)?;
    let params = fixed_params(&root.require("fixedParams")?, loader)?;

    let query_param = calculation.require("queryParamName")?;
    let permutation =
        permutation::read(&root.require("requestPermutation")?, query_param.str()?, loader)?;
    let batch_axis = permutation.axis_at(&root.require("batchByIndex")?)?;

    let provider = calculation.require("judgementProvider")?;
    provider.require("type")?.word(&["FILE_BASED"])?;
    let layout = loader.options.kolibri_layout.clone();
    let options = JudgementOptions { layout, ..JudgementOptions::default() };
    let judgements = loader.judgements(&provider.require("filename")?, options)?;
    let split = queries::split(permutation.axes, &params, &query_param, &judgements.judgements)?;

    let request = RequestTemplate {
        method: Method::Get,
        path: Template::literal(path),
        params,
        headers: Vec::new(),
        body: None,
        query_edits_at: split.query_axis.unwrap_or(0),
    };
    let targets = vec![Target { chosen_by: Vec::new(), replicas }];
    let by_axis = batch_axis.and_then(|axis| split.in_grid(axis));
    let mut plan = Plan {
        guardrails: Vec::new(),
        latency: None,
        segments: None,
        name,
        sources: vec![Service {
            engine_time: None,
            name: String::new(),
            targets,
            target_axes: Vec::new(),
            request,
            response: ResponseFormat::Selectors(response.into()),
            transport: Default::default(),
            timeout: None,
        }],
        merge: None,
        freshness: None,
        queries: split.queries,
        columns: Vec::new(),
        unloaded_columns: Default::default(),
        annotations: Default::default(),
        grid: Grid { axes: split.axes, ..Grid::default() },
        search: None,
        drift_check: None,
        judgements: judgements.source.clone(),
        judging: Default::default(),
        applied_set: None,
        show: Vec::new(),
        metrics,
        scoring,
        batching: Batching { by_axis, ..Batching::default() },
        limits: limits(root)?,
        preflight: true,
        return_rows: root
            .optional("expectResultsFromBatchCalculations", Field::bool)?
            .unwrap_or(true),
        result_files: None,
        wrap_up: root.optional("wrapUpFunction", |field| execution::read(field, loader))?,
        secrets: Vec::new(),
        variables: Default::default(),
        inputs: Default::default(),
    };
    plan.batching.least = plan.elements().div_ceil(MANY_BATCHES).min(plan.batching.most);
    plan.result_files = Some(tagging::read(root, &calculation, &plan, loader)?);
    Ok((plan, judgements))
}

fn fixed_params(field: &Field, loader: &mut Loader) -> Result<Vec<(String, Template)>, InputError> {
    let mut params = Vec::new();
    for (name, values) in field.members()? {
        for value in values.strings()? {
            params.push((name.to_owned(), loader.literal(&values, name, &value)?));
        }
    }
    Ok(params)
}

fn limits(root: &Field) -> Result<Limits, InputError> {
    let time = |name, unit: fn(u64) -> Duration, default| {
        let count = root.optional(name, |field| field.whole(1, u64::MAX))?;
        Ok(unit(count.unwrap_or(default)).min(Limits::LONGEST))
    };
    let tasks = root.optional("requestTasks", |field| field.whole(1, u32::MAX.into()))?;
    Ok(Limits {
        batches_at_once: tasks.map(|tasks| tasks as u32),
        element_timeout: time("allowedTimePerElementInMillis", Duration::from_millis, 1000)?,
        batch_timeout: time("allowedTimePerBatchInSeconds", Duration::from_secs, 600)?,
        job_timeout: time("allowedTimeForJobInSeconds", Duration::from_secs, 7200)?,
        ..load_limits(root)?
    })
}
