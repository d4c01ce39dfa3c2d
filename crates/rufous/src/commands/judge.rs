//! `rufous judge`: asks a job's model about a stored run's hits.

use std::path::PathBuf;
use std::time::Duration;

use rufous_model::{Diagnostic, Judge, Plan, Secrets};
use rufous_report::views;
use rufous_results::Results;
use rufous_run::judge::{JudgeAccess, JudgeError, JudgeUsage, judge_stored_run};
use tokio::sync::watch;

use crate::job_file::JobFile;
use crate::{Failure, output};

const LINE_EVERY: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// The most pairs to ask about [default: the judge's budget]
    #[arg(long, value_name = "N")]
    budget: Option<u32>,
    /// Ask the judge of this job file, in place of the one that the run had
    #[arg(long, value_name = "JOB")]
    job: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let results = Results::open(&args.results).await?;
    let (mut judge, secrets) = match &args.job {
        Some(path) => judge_of_file(path.clone(), &results.run().plan)?,
        None => judge_of_run(&results.run().plan)?,
    };
    judge.budget = args.budget.map_or(judge.budget, u64::from);
    let (sender, usage) = watch::channel(None);
    let access = JudgeAccess { secrets, outbound: Default::default(), usage: sender };
    let outcome = tokio::select! {
        outcome = judge_stored_run(results.run(), &judge, access) => outcome,
        never = show_progress(&usage) => never,
    };
    let usage = usage.borrow().clone();
    if let Some(usage) = &usage {
        output::print(usage, args.json, views::judges::usage)?;
    }
    match outcome {
        Ok(warnings) => output::warn(&warnings),
        Err(JudgeError::Results(error)) => return Err(error.into()),
        Err(JudgeError::Halted { problem, remedy }) => {
            let fix = format!("{remedy}; the grades so far are kept");
            return Err(Failure::Failed(Diagnostic::new(problem).fix(fix).to_string()));
        }
    }
    eprintln!("For the verdict: rufous rescore {}", results.location());
    match usage.map_or(0, |usage| usage.failed) {
        0 => Ok(()),
        _ => Err(Failure::Incomplete(
            "the next `rufous judge` asks about those pairs again".to_owned(),
        )),
    }
}

fn judge_of_file(path: PathBuf, of_run: &Plan) -> Result<(Judge, Secrets), Failure> {
    let job = JobFile { path, ..JobFile::default() }.load()?;
    let Some(judge) = job.plan.judge() else {
        return Err(Failure::usage(
            "the job file has no `judge`",
            "add one, with its `url` and `model`",
        ));
    };
    if of_run.show.iter().all(|shown| shown.is_address()) || of_run.estimable(0).is_none() {
        let problem = "the run has no documents for a judge to read, or a first metric that takes no estimates";
        return Err(Failure::usage(problem, "run the job as it is now"));
    }
    Ok((judge.clone(), job.secrets))
}

/// Takes the judge's secrets from the environment, since they are never stored.
fn judge_of_run(plan: &Plan) -> Result<(Judge, Secrets), Failure> {
    let judge = plan.judge().ok_or_else(|| {
        Failure::usage(
            "the run's job has no `judge`",
            "add one to the job file, and name that with --job",
        )
    })?;
    let mut secrets = Secrets::default();
    for name in judge.secret_names() {
        let value = std::env::var(name).map_err(|_| {
            let problem =
                format!("the judge's secret {name} is not set here, and secrets are never stored");
            Failure::usage(&problem, "set that variable, or name the job file with --job")
        })?;
        secrets.insert(name, value.trim_end_matches(['\r', '\n']));
    }
    Ok((judge.clone(), secrets))
}

async fn show_progress(usage: &watch::Receiver<Option<JudgeUsage>>) -> ! {
    loop {
        tokio::time::sleep(LINE_EVERY).await;
        usage.borrow().iter().for_each(|usage| eprintln!("{}", views::judges::progress(usage)));
    }
}
