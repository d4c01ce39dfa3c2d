//! What a job of any of Kolibri's dialects asks for, and the plan that this makes.

use std::time::Duration;

use rufous_formats::Field;
use rufous_job::layers::Layer;
use rufous_job::{Loader, load_limits};
use rufous_metrics::Scoring;
use rufous_model::kolibri::Execution;
use rufous_model::response::ResponseSpec;
use rufous_model::template::Template;
use rufous_model::{
    Axis, Batching, Grid, InputError, JudgementOptions, Limits, Method, Plan, PlannedMetric,
    Replica, RequestTemplate, ResponseFormat, Service, Target,
};

use super::tagging::Tagging;
use super::{connections, queries};

/// Beyond about this many batches small groups share one, since each costs writes to the store.
const MANY_BATCHES: u64 = 5000;

pub(super) struct Evaluation<'a> {
    pub name: String,
    pub request: RequestParts,
    /// The axes, in the order in which they change the request. The queries are still among them.
    pub axes: Vec<Axis>,
    pub batch_axis: Option<usize>,
    /// The field that names the parameter which holds the query.
    pub query_param: Field<'a>,
    pub judgements: Layer,
    pub response: ResponseSpec,
    pub metrics: Vec<PlannedMetric>,
    pub scoring: Scoring,
    pub tagging: Tagging<'a>,
    pub limits: Limits,
    pub return_rows: bool,
    pub wrap_up: Option<Execution>,
}

/// What all of a job's requests have in common.
pub(super) struct RequestParts {
    replicas: Vec<Replica>,
    method: Method,
    path: String,
    params: Vec<(String, Template)>,
}

impl RequestParts {
    /// Reads an object's `connections`, `contextPath` and `fixedParams`.
    pub fn read(object: &Field, method: Method, loader: &mut Loader) -> Result<Self, InputError> {
        let (replicas, path) = connections::read(object, loader)?;
        let mut params = Vec::new();
        for (name, values) in object.require("fixedParams")?.members()? {
            for value in values.strings()? {
                params.push((name.to_owned(), loader.literal(&values, name, &value)?));
            }
        }
        Ok(Self { replicas, method, path, params })
    }
}

impl Evaluation<'_> {
    pub fn into_plan(self, loader: &mut Loader) -> Result<(Plan, Layer), InputError> {
        let (RequestParts { replicas, method, path, params }, judgements) =
            (self.request, self.judgements);
        let split = queries::split(self.axes, &params, &self.query_param, &judgements.judgements)?;
        let request = RequestTemplate {
            method,
            path: Template::literal(path),
            params,
            headers: Vec::new(),
            body: None,
            query_edits_at: split.query_axis.unwrap_or(0),
        };
        let targets = vec![Target { chosen_by: Vec::new(), replicas }];
        let by_axis = self.batch_axis.and_then(|axis| split.in_grid(axis));
        let mut plan = Plan {
            guardrails: Vec::new(),
            latency: None,
            segments: None,
            name: self.name,
            sources: vec![Service {
                engine_time: None,
                name: String::new(),
                targets,
                target_axes: Vec::new(),
                request,
                response: ResponseFormat::Selectors(self.response.into()),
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
            metrics: self.metrics,
            scoring: self.scoring,
            batching: Batching { by_axis, ..Batching::default() },
            limits: self.limits,
            preflight: true,
            return_rows: self.return_rows,
            result_files: None,
            wrap_up: self.wrap_up,
            secrets: Vec::new(),
            variables: Default::default(),
            inputs: Default::default(),
        };
        plan.batching.least = plan.elements().div_ceil(MANY_BATCHES).min(plan.batching.most);
        plan.result_files =
            Some(self.tagging.result_files(self.query_param.str()?, &plan, loader)?);
        Ok((plan, judgements))
    }
}

/// Reads the judgement file that a field names, in the layout of Kolibri's variables.
pub(super) fn judgements(file: &Field, loader: &mut Loader) -> Result<Layer, InputError> {
    let layout = loader.options.kolibri_layout.clone();
    loader.judgements(file, JudgementOptions { layout, ..JudgementOptions::default() })
}

pub(super) fn returns_rows(job: &Field) -> Result<bool, InputError> {
    Ok(job.optional("expectResultsFromBatchCalculations", Field::bool)?.unwrap_or(true))
}

pub(super) fn limits(root: &Field) -> Result<Limits, InputError> {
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
