//! `rufous run`: runs a job and prints its answer.

use rufous::messages::{Cancel, Submit, Watch};
use rufous::{JobId, JobReport, Node, Status};
use rufous_report::views;

use super::run_args::RunArgs;
use super::run_remote;
use crate::progress_bar::ProgressBar;
use crate::{Failure, output};

pub async fn run(args: &RunArgs) -> Result<(), Failure> {
    let report = match &args.server {
        Some(server) => run_remote::run(args, server).await?,
        None => run_here(args).await?,
    };
    conclude(&report, args.json)
}

async fn run_here(args: &RunArgs) -> Result<JobReport, Failure> {
    let mut submit = Submit::new(args.job.load()?);
    if args.retry_failed {
        submit = submit.retry_failed();
    } else if args.resume {
        submit = submit.resume();
    }
    if let Some(note) = &args.note {
        submit = submit.note(note);
    }
    let node = Node::builder(&args.out).start().await?;
    let id = submit.start(&node).await??;
    tokio::spawn(cancel_on_ctrl_c(node.clone(), id.clone()));

    let (mut watcher, mut bar) = (node.ask(Watch(id)).await?, ProgressBar::new());
    while let Some(report) = watcher.next().await {
        bar.show(&report);
        if report.has_ended() {
            return Ok(report);
        }
    }
    Err(rufous::Error::Stopped.into())
}

async fn cancel_on_ctrl_c(node: Node, id: JobId) {
    if tokio::signal::ctrl_c().await.is_ok() {
        tokio::select! {
            _ = node.ask(Cancel(id)) => {}
            // A second Ctrl-C does not wait. The journal is whole at every moment.
            _ = tokio::signal::ctrl_c() => std::process::exit(1),
        }
    }
}

/// Prints an ended job's report, and turns its status into the command's outcome.
pub(super) fn conclude(report: &JobReport, as_json: bool) -> Result<(), Failure> {
    // Where a job failed before it had an answer, its cause is all there is to say.
    let has_only_a_cause = report.status == Status::Failed && report.leaderboard.is_none();
    let printed = if has_only_a_cause && !as_json {
        Ok(())
    } else {
        output::print(report, as_json, views::job::outcome)
    };
    match report.status {
        Status::Done => Ok(printed?),
        Status::DoneWithFailures => Err(Failure::ElementsLost(report.failed)),
        other => Err(Failure::Failed(report.message.clone().unwrap_or_else(|| other.to_string()))),
    }
}
