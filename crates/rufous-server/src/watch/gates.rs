//! Holds a job's latest run against the last one that passed its gates.
//!
//! A run that has failed is no yardstick, or a lasting drop would pass from the second night on.

use std::sync::Arc;

use rufous_analysis::compare::{Gate, requirement};
use rufous_model::{Diagnostic, Plan};
use rufous_report::views::comparison::gate_with_reason;
use rufous_results::{Compare, Results};
use rufous_run::{JobId, JobReport};
use rufous_store::{GateCheck, JobWatch, ResultsError};

use crate::error::ApiError;
use crate::server::{Server, spawn_store_read};

const CHECKS_KEPT: usize = 100;
const MOST_GATES: usize = 20;

/// Refuses a gate that is neither a drop nor a guardrail on the plan's metrics.
pub(crate) fn check_gates(gates: &[String], plan: &Plan) -> Result<(), Diagnostic> {
    if gates.len() > MOST_GATES {
        return Err(
            Diagnostic::new(format!("there are more than {MOST_GATES} gates")).fix("remove some")
        );
    }
    for text in gates {
        let checked = match text.parse::<Gate>() {
            Ok(gate) => gate.metrics([plan; 2], [0; 2]).map(drop),
            Err(_) if text.contains("drop") => Err(Diagnostic::new("this is no condition")
                .fix("write `drop > 0.01`, `drop > 2%` or `significant drop`")),
            Err(_) => requirement(text, [plan; 2]).map(drop),
        };
        checked.map_err(|problem| problem.context(format!("the gate `{text}`")))?;
    }
    Ok(())
}

/// Returns the latest check if it has failed, and nobody has accepted that.
pub(crate) fn open_failure(watch: &JobWatch) -> Option<&GateCheck> {
    watch.checks.last().filter(|check| has_failed(check) && !watch.gates.is_empty())
}

fn has_failed(check: &GateCheck) -> bool {
    !check.failures.is_empty() && !check.is_accepted
}

pub(super) async fn check_latest_runs(server: &Arc<Server>) {
    for (name, watch) in
        server.watches.all().await.into_iter().filter(|(_, it)| !it.gates.is_empty())
    {
        if let Err(error) = check_latest_run(server, &name, watch).await {
            tracing::warn!(job = name, error = error.body.error, "the gates will be checked later");
        }
    }
}

async fn check_latest_run(
    server: &Arc<Server>,
    name: &str,
    watch: JobWatch,
) -> Result<(), ApiError> {
    let is_wanted = |run: &JobReport| run.job_name == name && run.status.is_finished();
    let Some(latest) = server.runs.page(0, 1, is_wanted).await?.runs.pop() else { return Ok(()) };
    let after = Results::of_run(server.open_run(&latest.id).await?);
    let (run, run_state) = (after.run().id.clone(), after.run().state());
    if watch
        .checks
        .last()
        .is_some_and(|it| (&it.run, &it.run_state, &it.gates) == (&run, &run_state, &watch.gates))
    {
        return Ok(());
    }
    let before = yardstick(server, &after, &watch).await?;
    let against = before.as_ref().map(|before| before.run().id.clone());
    let mut check =
        GateCheck { run, run_state, gates: watch.gates.clone(), against, ..GateCheck::default() };
    if let Some(before) = before {
        let compare = async move || match failures(&before, &after, &watch.gates).await {
            Err(ResultsError::Store(error)) => Err(error.into()),
            // No change passes by not being measured.
            Err(refusal) => Ok(vec![format!(
                "the runs cannot be compared: {}",
                ApiError::from(refusal).for_console()
            )]),
            Ok(failures) => Ok(failures),
        };
        check.failures =
            spawn_store_read(server.intake.wait_for_admission().await?, compare).await?;
    }
    let record = |watch: &mut JobWatch| {
        watch.checks.retain(|earlier| earlier.run != check.run);
        watch.checks.push(check);
        watch.checks.drain(..watch.checks.len().saturating_sub(CHECKS_KEPT));
    };
    Ok(server.watches.change(name, record).await?)
}

/// Opens the run that `after` is held against. A job's first run has none.
async fn yardstick(
    server: &Server,
    after: &Results,
    watch: &JobWatch,
) -> Result<Option<Results>, ApiError> {
    let earlier_check = watch.checks.iter().rfind(|check| check.run != after.run().id);
    if let Some(number) =
        earlier_check.filter(|check| has_failed(check)).and_then(|check| check.against.as_ref())
        && let Ok(run) = server.open_run(&JobId::new(&after.run().plan.name, number)).await
    {
        return Ok(Some(Results::of_run(run)));
    }
    match after.previous().await {
        Err(ResultsError::Refused(_)) => Ok(None),
        previous => Ok(Some(previous?)),
    }
}

async fn failures(
    before: &Results,
    after: &Results,
    gates: &[String],
) -> Result<Vec<String>, ResultsError> {
    let add = |options: Compare, text: &String| match text.parse::<Gate>() {
        Ok(_) => options.fail_if(text),
        Err(_) => options.require(text),
    };
    let options = gates.iter().fold(Compare::new().same_judgements().depth(0).top(0), add);
    let outcomes = before.compare_with(after, options).await?.gates;
    Ok(outcomes
        .iter()
        .filter(|gate| !gate.passed)
        .map(|gate| gate_with_reason(gate).to_string())
        .collect())
}
