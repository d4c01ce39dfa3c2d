//! `rufous run --server`: sends a job with its files to a coordinator, and follows it.

use rufous::{JobId, JobReport, Status};
use rufous_formats::{Recorder, decode};
use rufous_model::{Diagnostic, InputError, Missing};
use rufous_run::Job;
use rufous_server::Submission;
use serde::Deserialize;

use super::run_args::RunArgs;
use crate::Failure;
use crate::api_client::{ApiClient, CallError, POLL};
use crate::progress_bar::ProgressBar;

/// What the API calls the posted job in an error's `file`.
const POSTED_JOB: &str = "the job";

#[derive(Deserialize)]
struct Accepted {
    id: JobId,
    warnings: Vec<String>,
}

pub async fn run(args: &RunArgs, server: &str) -> Result<JobReport, Failure> {
    let api = ApiClient::new(server)?;
    let name = args.job.path.to_string_lossy();
    let bytes = args.job.read()?;
    let options = args.job.options();
    let files = args.job.paths.beside(&args.job.path);
    let recorder = Recorder::new(&files);
    // What is missing here may be on the server, so an error counts only if the server refuses too.
    let local_error = Job::load(&name, &bytes, &recorder, &options).err();
    let submission = Submission::new(&decode(&name, &bytes)?, recorder.into_bundle(), options);
    let submission = Submission {
        resume: args.resume,
        retry_failed: args.retry_failed,
        note: args.note.clone(),
        ..submission
    };

    let Accepted { id, warnings } = match (api.post(&["jobs"], &submission).await, local_error) {
        (Ok(accepted), _) => accepted,
        (Err(error), None) => return Err(error.into()),
        (Err(theirs), Some(ours)) if is_same_mistake(&ours, &theirs, &name) => {
            return Err(ours.into());
        }
        (Err(theirs), Some(ours)) => {
            return Err(Diagnostic::new(format!("{ours}\n{theirs}")).into());
        }
    };
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    eprintln!("Submitted {id}");
    tokio::select! {
        report = follow(&api, &id, Submission { resume_run: Some(id.clone()), ..submission }) => report,
        _ = tokio::signal::ctrl_c() => Err(Failure::Failed(format!("stopped following; the job goes on\n  `rufous jobs cancel {id}` stops it"))),
    }
}

/// Returns whether the server's error lies where ours does, so that it says nothing new.
fn is_same_mistake(ours: &InputError, theirs: &CallError, job_file: &str) -> bool {
    let CallError::Answered { error: theirs, .. } = theirs else { return false };
    // Each side looked for a missing file in folders of its own, and has its own fix.
    if matches!(ours.missing(), Some(Missing::File(_))) {
        return false;
    }
    let our_file = if ours.file == job_file { POSTED_JOB } else { &ours.file };
    // The server adds the line of a field, so lines are compared only where we have one.
    theirs.file.as_deref() == Some(our_file)
        && theirs.field.as_deref() == ours.field()
        && ours.line().is_none_or(|line| theirs.line == Some(line))
}

/// Outlasts a restart of the coordinator, and gives the new one the job's secrets with `resumption`.
async fn follow(api: &ApiClient, id: &JobId, resumption: Submission) -> Result<JobReport, Failure> {
    let mut bar = ProgressBar::new();
    let mut is_reachable = true;
    loop {
        match poll(api, id, &resumption, &mut bar).await {
            Ok(Some(report)) => return Ok(report),
            Ok(None) => is_reachable = true,
            Err(error) if error.is_transient() => {
                if is_reachable {
                    eprintln!("{error}; waiting for it");
                }
                is_reachable = false;
            }
            Err(refused) => return Err(Failure::Failed(refused.to_string())),
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Asks about the job once. Returns its report if it has ended.
async fn poll(
    api: &ApiClient,
    id: &JobId,
    resumption: &Submission,
    bar: &mut ProgressBar,
) -> Result<Option<JobReport>, CallError> {
    let report: JobReport = api.get(&["jobs", &id.to_string()]).await?;
    if report.status == Status::WaitingForSecrets {
        api.post::<Accepted>(&["jobs"], resumption).await?;
        return Ok(None);
    }
    bar.show(&report);
    Ok(report.has_ended().then_some(report))
}
