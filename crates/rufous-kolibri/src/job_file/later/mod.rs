//! Reads the jobs of Kolibri v0.1.5 and v0.2.4: the full one, the short one, and a sequence of tasks.

mod calculations;
mod layout;
mod mapping;
mod parameters;
mod resources;
mod suppliers;
mod task_sequence;
mod value_type;

use rufous_formats::Field;
use rufous_job::Loader;
use rufous_model::kolibri::Execution;
use rufous_model::{InputError, Method};

use self::layout::{Layout, full_job, short_job};
use self::resources::Resources;
use self::task_sequence::task_sequence;
use super::evaluation::{self, Evaluation, RequestParts};
use super::warnings::warn_of_unknown;

pub(super) fn read<'a>(
    root: &Field<'a>,
    loader: &mut Loader,
) -> Result<Evaluation<'a>, InputError> {
    let kinds = [
        "SEARCH_EVALUATION",
        "QUERY_BASED_SEARCH_EVALUATION",
        "REQUESTING_TASK_SEQUENCE",
        "JUST_WAIT",
    ];
    let (job, kind) = match root.get("def")? {
        Some(job) => {
            warn_of_unknown(root, &["type", "def"], loader)?;
            (job, root.require("type")?.word(&kinds)?)
        }
        None if root.get("productIdSelector")?.is_some() => {
            (root.clone(), "QUERY_BASED_SEARCH_EVALUATION")
        }
        None => (root.clone(), "SEARCH_EVALUATION"),
    };
    let resources = Resources::of(&job)?;
    let layout = match kind {
        "SEARCH_EVALUATION" => full_job(&job, &resources, loader)?,
        "QUERY_BASED_SEARCH_EVALUATION" => short_job(&job, loader)?,
        "REQUESTING_TASK_SEQUENCE" => task_sequence(&job, &resources, loader)?,
        _ => {
            let problem = "a `JUST_WAIT` job sends no request, so there is nothing to run";
            return Err(root
                .require("type")?
                .error(problem)
                .fix("give Rufous a job that evaluates a search"));
        }
    };
    let Layout { request, calculations, response, tagging, limits, return_rows, mut wrap_up } =
        layout;
    let name = job.require("jobName")?.str()?.to_owned();
    for folder in wrap_up.iter_mut().flat_map(Execution::folders_mut) {
        drop_start_time(folder, &name);
    }
    let method = match request.optional("httpMethod", |it| it.word(&["GET", "POST"]))? {
        Some("POST") => Method::Post,
        _ => Method::Get,
    };
    let request = RequestParts::read(&request, method, loader)?;
    let query_param = calculations.query_param.clone();
    let permutation = parameters::read(
        &job.require("requestParameters")?,
        query_param.str()?,
        &resources,
        loader,
    )?;
    let batch_axis = job.optional("batchByIndex", |index| permutation.axis_at(index))?;
    Ok(Evaluation {
        name,
        request,
        batch_axis: batch_axis.unwrap_or((!permutation.axes.is_empty()).then_some(0)),
        axes: permutation.axes,
        query_param,
        judgements: evaluation::judgements(&calculations.judgement_file, loader)?,
        scoring: calculations.scoring.clone(),
        metrics: calculations.metrics(&response, loader)?,
        response,
        tagging,
        limits,
        return_rows,
        wrap_up,
    })
}

/// v0.2.4 adds the time to the name of a job's folder, and Rufous does not.
fn drop_start_time(folder: &mut String, job_name: &str) {
    if let Some((start, time)) = folder.rsplit_once('_')
        && start.rsplit('/').next() == Some(job_name)
        && time.parse::<u64>().is_ok()
    {
        folder.truncate(start.len());
    }
}
