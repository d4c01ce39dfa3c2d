//! `aggregate`, `best` and `report`: the nodes that rank a run's settings by a metric.

use std::sync::Arc;

use rufous_formats::{Field, export};
use rufous_model::{InputError, Plan};
use rufous_report::{SETTINGS_LISTED, render, views};
use rufous_results::{Best, Results};

use super::file_output::announce_file;
use super::setting_cells::axis_cells;
use crate::blocking::block_on;
use crate::data::{Cell, Dataset, Kind};
use crate::error::TaskError;
use crate::node_api::{Context, Input, Setup, Task};

/// Holds an input that is a run, and the metric to rank its settings by.
struct RunToRank {
    input: Input,
    /// This is the plan as it is known at load: its axes may have placeholders for values.
    plan: Arc<Plan>,
    /// Without one, the job's first metric ranks the settings.
    metric: Option<String>,
}

impl RunToRank {
    /// Claims the run, and checks that its job computes the `metric` of `settings`.
    fn read(setup: &mut Setup, settings: &Field) -> Result<Self, InputError> {
        let input = setup.input(&[Kind::Run])?;
        let plan = setup.plan(&input)?;
        let metric = settings.optional("metric", |field| {
            let name = field.str()?;
            plan.metric_index(name).map_err(|problem| field.refuse(problem))?;
            Ok(name.to_owned())
        })?;
        Ok(Self { input, plan, metric })
    }

    fn open(&self, context: &Context) -> Result<Results, TaskError> {
        context.open_results(context.job_id(&self.input))
    }

    /// Returns the options that list the `top` best settings.
    fn options(&self, top: usize) -> Best {
        let options = Best::new().top(top);
        match &self.metric {
            Some(name) => options.metric(name),
            None => options,
        }
    }
}

/// Gives each setting's weighted means over the queries, the best setting first.
pub(super) fn aggregate(setup: &mut Setup) -> Result<Task, InputError> {
    let settings = setup.known_settings(&["metric"])?;
    let run = RunToRank::read(setup, &settings)?;
    // An export has the query and its id before the axes and metrics, and the failure after them.
    let export_columns = export::column_names(&run.plan);
    let columns = export_columns[2..export_columns.len() - 1].to_vec();
    let output = setup.gives_dataset("rows", &columns)?;
    Ok(Task::new(move |context| {
        let results = run.open(context)?;
        let leaderboard = block_on(results.best(run.options(usize::MAX)))?;
        let mut dataset = Dataset::new(columns);
        for standing in &leaderboard.top {
            let mut row = axis_cells(&results.run().plan, standing.setting);
            row.extend(standing.metrics.values().map(|mean| Cell::from(mean.as_f64())));
            dataset.push(row)?;
        }
        context.give_dataset(output, dataset);
        Ok(())
    }))
}

/// Gives the best setting and its value, and prints the verdict.
pub(super) fn best(setup: &mut Setup) -> Result<Task, InputError> {
    let settings = setup.known_settings(&["metric"])?;
    let run = RunToRank::read(setup, &settings)?;
    let axes: Vec<_> = run.plan.grid.param_names().map(str::to_owned).collect();
    let setting_output =
        if axes.is_empty() { None } else { Some(setup.gives_dataset("setting", &axes)?) };
    let value_output = setup.gives_number("value");
    Ok(Task::new(move |context| {
        let results = run.open(context)?;
        let leaderboard = block_on(results.best(run.options(SETTINGS_LISTED)))?;
        let Some(best) = &leaderboard.best else {
            return Err(views::verdict::why_none_is_best(&leaderboard).into());
        };
        let summary = views::verdict::summary(&leaderboard);
        context.print(render::terminal(&summary.into()).trim_end());
        context.set_data(&leaderboard);
        if let Some(output) = setting_output {
            let mut dataset = Dataset::new(axes);
            dataset.push(axis_cells(&results.run().plan, best.setting))?;
            context.give_dataset(output, dataset);
        }
        context.give_number(value_output, best.value)
    }))
}

/// Writes the page that `rufous report` writes.
pub(super) fn report(setup: &mut Setup) -> Result<Task, InputError> {
    let settings = setup.known_settings(&["file_path", "metric"])?;
    let path = announce_file(setup, &settings)?;
    let run = RunToRank::read(setup, &settings)?;
    Ok(Task::new(move |context| {
        let results = run.open(context)?;
        let overview = block_on(results.overview(run.options(SETTINGS_LISTED)))?;
        let metric_index = results.metric_index(run.metric.as_deref())?;
        let page = rufous_report::page(&results, metric_index, &overview).into_string();
        context.write_file(&path, page.into())
    }))
}
