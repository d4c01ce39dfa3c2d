//! Reads a job in the spelling of Kolibri's manual and of its 0.1.0 release candidates.

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::{InputError, Method};

use super::evaluation::{self, Evaluation, RequestParts};
use super::metrics::MetricList;
use super::tagging::{Taggers, Tagging};
use super::warnings::{warn, warn_of_unknown};
use super::{execution, metrics, permutation, selectors};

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

pub(super) fn read<'a>(
    root: &Field<'a>,
    loader: &mut Loader,
) -> Result<Evaluation<'a>, InputError> {
    warn_of_unknown(root, FIELDS, loader)?;
    let name = root.require("jobName")?.str()?.to_owned();
    let calculation = root.require("mapFutureMetricRowCalculation")?;
    let ids_key = calculation.require("productIdsKey")?;
    let response =
        selectors::response(selectors::typed(&root.require("parsingConfig")?)?, &ids_key)?;

    calculation.require("functionType")?.word(&["IR_METRICS"])?;
    let template_key = calculation.require("requestTemplateKey")?;
    if template_key.str()? != root.require("requestTemplateStorageKey")?.str()? {
        let problem = "this differs from `requestTemplateStorageKey`";
        return Err(template_key.error(problem).fix("give both the same text"));
    }
    let (judged, mut list) = (calculation.require("metricsCalculation")?, MetricList::default());
    list.add_judged(&judged.require("metrics")?, &["DCG", "NDCG", "PRECISION", "ERR"])?;
    for entry in root.require("singleMapCalculations")?.items()? {
        list.add_selected(&entry, &entry.require("functionType")?, &response, loader)?;
    }
    let metrics = list.finish(&judged.require("metrics")?)?;
    let scoring = metrics::scoring(&judged.require("judgementHandling")?)?;

    let request = RequestParts::read(root, Method::Get, loader)?;
    let query_param = calculation.require("queryParamName")?;
    let permutation =
        permutation::read(&root.require("requestPermutation")?, query_param.str()?, loader)?;
    let batch_axis = permutation.axis_at(&root.require("batchByIndex")?)?;
    let provider = calculation.require("judgementProvider")?;
    provider.require("type")?.word(&["FILE_BASED"])?;
    let judgements = evaluation::judgements(&provider.require("filename")?, loader)?;

    let excluded = calculation.require("excludeParams")?;
    let taggers = root.optional("taggingConfiguration", Taggers::of_configuration)?;
    let tagging = Tagging::new(taggers, &excluded, &root.require("excludeParamsFromMetricRow")?)?;
    if !tagging.excludes_alike() {
        let text = "this differs from `excludeParamsFromMetricRow`, so failed requests get rows of their own";
        warn(loader, &excluded, text);
    }
    Ok(Evaluation {
        name,
        request,
        axes: permutation.axes,
        batch_axis,
        query_param,
        judgements,
        response,
        metrics,
        scoring,
        tagging,
        limits: evaluation::limits(root)?,
        return_rows: evaluation::returns_rows(root)?,
        wrap_up: root.optional("wrapUpFunction", |field| execution::read(field, loader))?,
    })
}
