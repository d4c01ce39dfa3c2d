//! Hands a store over from one coordinator to the next. A coordinator that owns its store resumes
//! the jobs that the previous one left open, and stops when a newer one claims the store.

use std::time::Duration;

use rufous_model::{Diagnostic, Secrets};

use rufous_store::{Claim, Run, Status, Store};
use tokio::sync::watch;

use crate::coordinator::CoordinatorMessage;
use crate::job_manager::{Launch, report_of_journal};
use crate::{Error, Node};

const CLAIM_CHECK: Duration = Duration::from_secs(1);

/// Launches the runs that the store marks as open, except those that ended without finishing.
pub(crate) async fn resume_open_jobs(node: &Node) -> Result<(), Error> {
    for run in Run::marked_open(&node.0.store).await? {
        let Ok(run) = run.inspect_err(|error| tracing::warn!(%error, "cannot take a job up again"))
        else {
            continue;
        };
        // A finished run is launched too: it sends nothing, and writes its summary.
        if run.history.ending.as_ref().is_some_and(|ending| !ending.status.is_finished()) {
            run.mark_closed().await?;
            continue;
        }
        let (mut secrets, mut report) = (Secrets::default(), report_of_journal(&run));
        for name in &run.plan.secrets {
            match (node.0.fresh.secrets)(name) {
                Some(value) => secrets.insert(name, &value),
                None => report.explain(Status::WaitingForSecrets, &secrets_lost()),
            }
        }
        if let Some(name) = run.plan.changed_variable(&secrets).filter(|_| !report.has_ended()) {
            report.explain(Status::WaitingForSecrets, &variable_changed(name));
        }
        tracing::info!(job = %report.id, status = %report.status, "taking a job up again");
        let launch = Launch {
            run: run.without_history(),
            secrets,
            retry_failed: false,
            judge_change: None,
            is_marked_open: true,
            report: watch::Sender::new(report),
        };
        node.cast(CoordinatorMessage::Launch(Box::new(launch), None))?;
    }
    Ok(())
}

/// Waits until a newer coordinator has claimed the store. Even before this notices, the journals
/// reject writes from the older coordinator.
pub(crate) async fn overtaken(store: Store, claim: Claim) {
    while !claim.is_overtaken(&store).await.unwrap_or(false) {
        tokio::time::sleep(CLAIM_CHECK).await;
    }
}

fn variable_changed(name: &str) -> Diagnostic {
    Diagnostic::new(format!("the coordinator was restarted with another value of {name}"))
        .fix("set the run's value, and run the job again with --server and --resume")
        .console_fix("fill in the run's value, and press Resume")
}

fn secrets_lost() -> Diagnostic {
    Diagnostic::new("the coordinator was restarted, and secrets are never stored")
        .fix("run the job again with --server and --resume")
        .console_fix("fill them in, and press Resume")
}
