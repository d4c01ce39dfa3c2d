//! Writes Kolibri's result files after a run, and aggregates and analyses them.

mod aggregate;
mod analyze;
mod cell;
mod format;
mod outcome;
mod reader;
mod run_tables;
mod table;

use rufous_model::kolibri::Execution;
use rufous_store::{Origin, ResultFolder, ResultsError, Run, Store};
use serde_json::{Value, json};

pub(crate) use self::cell::four_decimals;
pub use self::outcome::WrapUp;
use self::reader::ResultFileReader;
use self::run_tables::{RunTables, file_layout};

/// Writes a run's result files in place of earlier runs', then runs its wrap-up.
pub async fn wrap_up(run: &Run) -> Result<WrapUp, ResultsError> {
    let mut outcome = WrapUp::default();
    let has_files = run.plan.result_files.is_some() || run.plan.return_rows;
    if !has_files && run.plan.wrap_up.is_none() {
        return Ok(outcome);
    }
    let lease = ResultFolder::take_lease(&run.store, &run.plan.name).await?;
    let written = async {
        if has_files {
            outcome.files = write_files(run).await?;
        }
        for step in run.plan.wrap_up.iter().flat_map(Execution::steps) {
            perform(&mut ResultFileReader::new(&run.store, Some(run)), step, &mut outcome).await?;
        }
        Ok(())
    }
    .await;
    lease.end().await;
    written.map(|()| outcome)
}

/// Writes a run's result files, and returns their keys. The rows are read twice, since all titles
/// have to be known first, and all tables may not fit in memory.
async fn write_files(run: &Run) -> Result<Vec<String>, ResultsError> {
    let layout = file_layout(run);
    let (mut tables, mut titles) = (RunTables::new(run, &layout), Vec::new());
    while let Some((title, _)) = tables.next().await? {
        titles.push(title);
    }
    let mut folder = ResultFolder::open(&run.store, &run.plan.name).await?;
    folder.begin_replacing(&run.id, &titles).await?;
    let (mut tables, mut keys) = (RunTables::new(run, &layout), Vec::new());
    while let Some((title, table)) = tables.next().await? {
        let content = format::write(&table).into();
        let name = folder.write(&title, content, Origin::Parts(&run.id)).await?;
        keys.push(folder.key(&name));
    }
    folder.finish_replacing().await?;
    Ok(keys)
}

/// Runs an aggregation or an analysis, and says as JSON what came of it.
pub async fn execute(store: &Store, execution: &Execution) -> Result<Value, ResultsError> {
    let mut outcome = WrapUp::default();
    for step in execution.steps() {
        perform(&mut ResultFileReader::new(store, None), step, &mut outcome).await?;
    }
    let aggregated = || json!({"written": outcome.files, "filesUsed": outcome.files_aggregated});
    let mut answer = outcome.analysis.unwrap_or_else(aggregated);
    answer["warnings"] = outcome.warnings.into();
    Ok(answer)
}

/// Runs one of an execution's steps.
async fn perform(
    reader: &mut ResultFileReader<'_>,
    execution: &Execution,
    outcome: &mut WrapUp,
) -> Result<(), ResultsError> {
    match execution {
        Execution::DoNothing | Execution::Sequence(_) => {}
        Execution::Aggregate { files, weights, write_folder, title } => {
            let files = reader.select(files).await?;
            aggregate::write(reader, vec![(title, files)], weights, write_folder, outcome).await?;
        }
        Execution::AggregateGroups { read_folder, groups, weights, write_folder } => {
            let groups = reader.groups(read_folder, groups, &mut outcome.warnings).await?;
            aggregate::write(reader, groups, weights, write_folder, outcome).await?;
        }
        Execution::BestWorst { analysis, current, compared, best, worst } => {
            let warnings = &mut outcome.warnings;
            let answer = analyze::best_and_worst(
                reader, analysis, current, compared, *best, *worst, warnings,
            );
            outcome.analysis = Some(answer.await?);
        }
        Execution::Variance(analysis) => {
            outcome.analysis =
                Some(analyze::variances(reader, analysis, &mut outcome.warnings).await?)
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_execution_runs_on_any_thread() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path().to_str().unwrap()).unwrap();
        let task = tokio::spawn(async move { execute(&store, &Execution::DoNothing).await });
        let answer = task.await.unwrap().unwrap();
        assert_eq!(answer, json!({"written": [], "filesUsed": 0, "warnings": []}));
    }
}
