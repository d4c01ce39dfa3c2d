//! `rufous run`: runs a job and prints its answer.

use rufous::messages::{Cancel, Submit, Watch};
use rufous::{JobReport, Node, Status};

use crate::job_file::{DEFAULT_OUT, JobFile};
use crate::progress_bar::ProgressBar;
use crate::{Failure, view};

#[derive(Debug, Default, clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub job: JobFile,
    /// Where results go: a folder, or an s3://, gs:// or az:// URL
    #[arg(long, value_name = "DIR_OR_URL", default_value = DEFAULT_OUT)]
    pub out: String,
    /// Go on with the job's latest run instead of starting a new one
    #[arg(long)]
    pub resume: bool,
    /// Resume, and ask again for the elements that failed
    #[arg(long)]
    pub retry_failed: bool,
    /// Run it on the coordinator whose API this is. Its token is read from RUFOUS_API_TOKEN
    #[arg(long, value_name = "URL", conflicts_with = "out")]
    pub server: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let report = match &args.server {
        Some(server) => super::run_remote::run(args, server).await?,
        None => run_here(args).await?,
    };
    conclude(&report, args.json)
}

async fn run_here(args: &Args) -> Result<JobReport, Failure> {
    let submit = Submit::new(args.job.load()?);
    let submit = match (args.retry_failed, args.resume) {
        (true, _) => submit.retry_failed(),
        (_, true) => submit.resume(),
        _ => submit,
    };
    let node = Node::builder(&args.out).start().await?;
    let id = node.ask(submit).await?;
    tokio::spawn({
        let (node, id) = (node.clone(), id.clone());
        async move {
            if tokio::signal::ctrl_c().await.is_ok() {
                tokio::select! {
                    _ = node.ask(Cancel(id)) => {}
                    // A second Ctrl-C does not wait. The journal is whole at every moment.
                    _ = tokio::signal::ctrl_c() => std::process::exit(1),
                }
            }
        }
    });

    let (mut watcher, mut bar) = (node.ask(Watch(id)).await?, ProgressBar::new());
    while let Some(report) = watcher.next().await {
        bar.show(&report);
        if report.has_ended() {
            return Ok(report);
        }
    }
    Err(rufous::Error::Stopped.into())
}

pub(super) fn conclude(report: &JobReport, json: bool) -> Result<(), Failure> {
    let printed = match json {
        true => view::print_json(report),
        // Where a job failed before it had an answer, its cause is all there is to say.
        false if report.status == Status::Failed && report.leaderboard.is_none() => Ok(()),
        false => view::job_report(report, &mut std::io::stdout().lock()),
    };
    match report.status {
        Status::Done => Ok(printed?),
        Status::DoneWithFailures => Err(Failure::ElementsLost(report.failed)),
        other => Err(Failure::Failed(report.message.clone().unwrap_or_else(|| other.to_string()))),
    }
}
