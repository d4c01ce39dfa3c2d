//! Where a full job and a short one keep their parts.

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::kolibri::{Execution, FileSelection, FileWeights};
use rufous_model::response::ResponseSpec;
use rufous_model::{InputError, Limits};

use super::calculations::Calculations;
use super::resources::Resources;
use crate::job_file::tagging::{Taggers, Tagging};
use crate::job_file::warnings::warn_of_unknown;
use crate::job_file::{evaluation, execution, selectors};

pub(super) const COMMON_FIELDS: &[&str] =
    &["jobName", "requestParameters", "resourceDirectives", "batchByIndex", "limits"];
const REQUEST_FIELDS: &[&str] = &[
    "connections",
    "contextPath",
    "fixedParams",
    "httpMethod",
    "excludeParamColumns",
    "requestTasks",
    "allowedTimePerElementInMillis",
    "allowedTimePerBatchInSeconds",
    "allowedTimeForJobInSeconds",
];
const FULL_FIELDS: &[&str] = &[
    "parsingConfig",
    "taggingConfiguration",
    "requestTemplateStorageKey",
    "calculations",
    "metricNameToAggregationTypeMapping",
    "expectResultsFromBatchCalculations",
    "wrapUpFunction",
];
const SHORT_FIELDS: &[&str] = &[
    "queryParameter",
    "productIdSelector",
    "judgementFilePath",
    "otherSelectors",
    "otherCalculations",
    "otherMetricNameToAggregationTypeMapping",
];

/// What the three kinds of job each keep in a place of their own.
pub(super) struct Layout<'a> {
    /// The object that holds the connections, the path and the fixed parameters.
    pub request: Field<'a>,
    pub calculations: Calculations<'a>,
    pub response: ResponseSpec,
    pub tagging: Tagging<'a>,
    pub limits: Limits,
    pub return_rows: bool,
    pub wrap_up: Option<Execution>,
}

pub(super) fn full_job<'a>(
    job: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<Layout<'a>, InputError> {
    warn_of_unknown(job, &[COMMON_FIELDS, REQUEST_FIELDS, FULL_FIELDS].concat(), loader)?;
    let (calculations, ids_key) =
        Calculations::of_lists(&[job.require("calculations")?], resources)?;
    let selected = selectors::by_path(&job.require("parsingConfig")?.require("selectors")?)?;
    let taggers = job.optional("taggingConfiguration", Taggers::of_configuration)?;
    let excluded = job.require("excludeParamColumns")?;
    Ok(Layout {
        request: job.clone(),
        calculations,
        response: selectors::response(selected, &ids_key)?,
        tagging: Tagging::new(taggers, &excluded, &excluded)?,
        limits: evaluation::limits(job)?,
        return_rows: evaluation::returns_rows(job)?,
        wrap_up: job.optional("wrapUpFunction", |field| execution::read(field, loader))?,
    })
}

/// A short job has a fixed list of judged metrics, a file for each query, and their mean in `(ALL)`.
pub(super) fn short_job<'a>(
    job: &Field<'a>,
    loader: &mut Loader,
) -> Result<Layout<'a>, InputError> {
    warn_of_unknown(job, &[COMMON_FIELDS, REQUEST_FIELDS, SHORT_FIELDS].concat(), loader)?;
    let calculations = Calculations::of_short_job(job)?;
    let ids = selectors::path_steps(&job.require("productIdSelector")?)?;
    let others = job.optional("otherSelectors", selectors::by_path)?.unwrap_or_default();
    let (folder, excluded) = (job.require("jobName")?.str()?, job.require("excludeParamColumns")?);
    let regex = format!("[(]{}=.*[)]", regex::escape(calculations.query_param.str()?));
    let mean = Execution::Aggregate {
        files: FileSelection::Matching { folder: folder.to_owned(), regex },
        weights: FileWeights { default: 1.0, ..FileWeights::default() },
        write_folder: folder.to_owned(),
        title: "(ALL)".to_owned(),
    };
    Ok(Layout {
        request: job.clone(),
        calculations,
        response: selectors::with_ids("productIds".to_owned(), ids, others),
        tagging: Tagging::new(None, &excluded, &excluded)?,
        limits: evaluation::limits(job)?,
        return_rows: false,
        wrap_up: Some(mean),
    })
}
