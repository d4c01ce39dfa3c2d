//! Finds a job's parts in a sequence of tasks.

use rufous_formats::Field;
use rufous_job::{Loader, load_limits};
use rufous_model::InputError;
use rufous_model::kolibri::Execution;

use super::calculations::Calculations;
use super::layout::{COMMON_FIELDS, Layout};
use super::resources::Resources;
use crate::job_file::tagging::{Taggers, Tagging};
use crate::job_file::warnings::warn_of_unknown;
use crate::job_file::{execution, selectors};

const SEQUENCE_FIELDS: &[&str] = &["taskSequence", "metricRowResultKey", "wrapUpActions"];

/// With one task that sends requests, the keys by which tasks pass their results on say nothing.
pub(super) fn task_sequence<'a>(
    job: &Field<'a>,
    resources: &Resources<'a>,
    loader: &mut Loader,
) -> Result<Layout<'a>, InputError> {
    warn_of_unknown(job, &[COMMON_FIELDS, SEQUENCE_FIELDS].concat(), loader)?;
    let (request, metric_tasks) = tasks(&job.require("taskSequence")?)?;
    let lists = metric_tasks.iter().map(|task| task.require("calculations"));
    let (calculations, ids_key) =
        Calculations::of_lists(&lists.collect::<Result<Vec<_>, _>>()?, resources)?;
    let selected = selectors::by_path(&request.require("parsingConfig")?.require("selectors")?)?;
    let taggers = request.optional("taggingConfig", |config| {
        Ok(Taggers {
            of_request: config.require("requestTagger")?,
            of_response: config.require("parsingResultTagger")?,
        })
    })?;
    let excluded = metric_tasks[0].require("excludeParamsFromMetricRow")?;
    Ok(Layout {
        request,
        calculations,
        response: selectors::response(selected, &ids_key)?,
        tagging: Tagging::new(taggers, &excluded, &excluded)?,
        limits: load_limits(job)?,
        return_rows: false,
        wrap_up: job.optional("wrapUpActions", |list| wrap_up_actions(list, loader))?,
    })
}

/// Finds the task that sends the requests, and those that compute metrics, of which there is at least one.
fn tasks<'a>(sequence: &Field<'a>) -> Result<(Field<'a>, Vec<Field<'a>>), InputError> {
    const FOR_TWO_SYSTEMS: &str = "write a short job with an axis that chooses the system, and use `rufous compare`, which gives the overlap too";
    let cannot_lower = |field: &Field, what: &str| {
        field.error(format!("Rufous cannot run {what}")).fix(FOR_TWO_SYSTEMS).console_fix(
            "write a short job with an axis that chooses the system, and compare its settings",
        )
    };
    let (mut request, mut metric_tasks) = (None, Vec::new());
    for task in sequence.items()? {
        let kinds = ["REQUEST_PARSE", "METRIC_CALCULATION", "MERGE_METRIC_ROWS", "MAP_COMPARISON"];
        match task.require("type")?.word(&kinds)? {
            "REQUEST_PARSE" if request.is_some() => {
                return Err(cannot_lower(&task, "a second `REQUEST_PARSE` task"));
            }
            "REQUEST_PARSE" => {
                let mode = task.require("requestMode")?;
                if mode.word(&["DISTRIBUTE_LOAD", "REQUEST_ALL_CONNECTIONS"])? != "DISTRIBUTE_LOAD"
                {
                    return Err(cannot_lower(&mode, "`REQUEST_ALL_CONNECTIONS`"));
                }
                request = Some(task);
            }
            "METRIC_CALCULATION" => metric_tasks.push(task),
            // All metrics go into one row anyway.
            "MERGE_METRIC_ROWS" => {}
            _ => return Err(cannot_lower(&task, "a `MAP_COMPARISON` task")),
        }
    }
    let lacking = |kind: &str| sequence.error(format!("there is no `{kind}` task")).fix("add one");
    if metric_tasks.is_empty() {
        return Err(lacking("METRIC_CALCULATION"));
    }
    Ok((request.ok_or_else(|| lacking("REQUEST_PARSE"))?, metric_tasks))
}

fn wrap_up_actions(list: &Field, loader: &mut Loader) -> Result<Execution, InputError> {
    let (mut steps, mut has_analysis) = (Vec::new(), false);
    for action in list.items()? {
        let step = execution::read(&action, loader)?;
        let is_analysis = matches!(step, Execution::BestWorst { .. } | Execution::Variance(_));
        if is_analysis && std::mem::replace(&mut has_analysis, true) {
            let error = action.error("a run's summary holds only one analysis");
            return Err(error
                .fix("give this one to `rufous exec` afterwards")
                .console_fix("remove this one"));
        }
        steps.push(step);
    }
    Ok(Execution::Sequence(steps))
}
