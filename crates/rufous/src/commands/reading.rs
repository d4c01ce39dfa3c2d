//! How the reading commands open results: as they are stored, or through the job's fresheners.

use std::path::PathBuf;
use std::time::Duration;

use rufous::fresh::{FreshError, FreshRead, Fresheners};
use rufous_model::Diagnostic;
use rufous_report::words::count;
use rufous_results::Results;
use rufous_store::Run;
use serde_json::Value;

use crate::{Failure, output};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Fresh reads")]
pub struct Reading {
    /// First recompute what the job's fresheners call stale; see `rufous fresh`
    #[arg(long)]
    fresh: bool,
    /// A parameter for the fresheners, which beats the registered one
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = param, requires = "fresh")]
    params: Vec<(String, Value)>,
    /// What is not recomputed in this time keeps its old value, and is marked as stale
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, requires = "fresh")]
    fresh_timeout: Option<Duration>,
}

/// The value is JSON if it reads as that, and else text.
pub fn param(text: &str) -> Result<(String, Value), String> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE, such as maxAge=12h")?;
    let value = match name {
        // A later read may start in another folder.
        "judgements" => match std::fs::metadata(value).and_then(|_| std::path::absolute(value)) {
            Ok(path) => path.to_string_lossy().into(),
            Err(error) => return Err(format!("cannot read {value}: {error}")),
        },
        _ => value.parse().unwrap_or_else(|_| value.into()),
    };
    Ok((name.to_owned(), value))
}

pub async fn fresheners_of(run: &Run) -> Result<Fresheners, Failure> {
    let fresheners = Fresheners::without_node(run.root_store().await?, &run.plan.name);
    Ok(fresheners.secrets(|name| std::env::var(name).ok()))
}

/// Says so if the job's judgement set has labels that the results lack.
pub async fn warn_of_newer_labels(results: &Results) {
    if results.has_newer_labels().await {
        let location = results.location();
        eprintln!(
            "warning: the judgement set has grown since this run; `rufous rescore {location}` takes the new labels"
        );
    }
}

impl Reading {
    pub async fn open(&self, location: &str) -> Result<Results, Failure> {
        self.read(Run::find(location).await?, self.fresh).await
    }

    /// Of two runs of one job, the earlier is what the later is held against, and stays as stored.
    pub async fn open_both(&self, locations: [&str; 2]) -> Result<[Results; 2], Failure> {
        let (a, b) = (Run::find(locations[0]).await?, Run::find(locations[1]).await?);
        let job = |run: &Run| {
            let folder = PathBuf::from(run.location());
            folder.canonicalize().unwrap_or(folder).with_file_name("")
        };
        let is_fresh = |run: &Run, other: &Run| {
            self.fresh && (job(run) != job(other) || run.started_at >= other.started_at)
        };
        let (fresh_a, fresh_b) = (is_fresh(&a, &b), is_fresh(&b, &a));
        Ok([self.read(a, fresh_a).await?, self.read(b, fresh_b).await?])
    }

    async fn read(&self, run: Run, fresh: bool) -> Result<Results, Failure> {
        if fresh {
            return self.freshen(&run).await;
        }
        if !run.history.is_finished() {
            eprintln!(
                "warning: {} has not run to its end; `rufous run --resume` completes it",
                run.location()
            );
        }
        Ok(Results::of_run(run))
    }

    async fn freshen(&self, run: &Run) -> Result<Results, Failure> {
        let read =
            FreshRead::new().of_run(run).timeout(self.fresh_timeout.unwrap_or(Duration::MAX));
        let read =
            self.params.iter().fold(read, |read, (name, value)| read.param(name, value.clone()));
        let found = fresheners_of(run).await?.reader().read(read).await?;
        output::warn(&found.warnings);
        if found.recomputed > 0 {
            let cells = count(found.recomputed, "stale cell", "stale cells");
            eprintln!("Recomputed {cells} into {}", found.run.location());
        }
        Ok(found.results())
    }
}

impl From<FreshError> for Failure {
    fn from(error: FreshError) -> Self {
        match error {
            FreshError::Store(error) => error.into(),
            refused => Self::Usage(Diagnostic::new(refused.to_string())),
        }
    }
}
