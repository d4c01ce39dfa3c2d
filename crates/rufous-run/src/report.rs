//! What callers learn about a job. The progress bar, the API and the console all show the same snapshot.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rufous_analysis::{Leaderboard, Timings};
use rufous_formats::export::ResultRow;
use rufous_model::{Audience, Diagnostic, can_name_folder};
use rufous_store::{FailureCount, Run, Status};
use serde::{Deserialize, Serialize};

use crate::judge::JudgeUsage;

/// One run of one job: `<jobName>@<run>`.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobId(String);

impl JobId {
    #[doc(hidden)]
    pub fn of(run: &Run) -> Self {
        Self::new(&run.plan.name, &run.id)
    }

    #[doc(hidden)]
    pub fn new(job_name: &str, number: &str) -> Self {
        Self(format!("{job_name}@{number}"))
    }

    /// The job's name and the run's number.
    #[doc(hidden)]
    pub fn parts(&self) -> Option<(&str, &str)> {
        self.0
            .rsplit_once('@')
            .filter(|(name, run)| can_name_folder(name) && run.parse::<u64>().is_ok())
    }
}

impl From<&str> for JobId {
    fn from(id: &str) -> Self {
        Self(id.to_owned())
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A job's progress and, once it has ended, its results.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct JobReport {
    /// Names the job in later messages.
    pub id: JobId,
    /// The job's name.
    pub job_name: String,
    /// The run's folder.
    pub results: String,
    /// When the run began, in RFC 3339.
    pub started_at: String,
    /// Whether it runs, or how it ended.
    pub status: Status,
    /// Why it stopped early, or what it is waiting for.
    pub message: Option<String>,
    /// The message as worded for the console, if that differs.
    #[doc(hidden)]
    #[serde(skip)]
    pub console_message: Option<String>,
    /// Queries times settings. For a search, the most that it may try, and at its end what it did try.
    pub elements: u64,
    /// Elements that have their ranking.
    pub scored: u64,
    /// Elements lost to errors.
    pub failed: u64,
    /// Requests really sent.
    pub requests: u64,
    /// How many of the requests had been sent before.
    pub repeats: u64,
    /// Requests that were not sent, since an earlier run's ranking was still fresh.
    pub reused: u64,
    /// Batches that are safe in the store.
    pub batches: u64,
    /// Actors and attempts that crashed or were lost, and whose work was done again.
    pub restarts: u64,
    /// Running time.
    pub seconds: f64,
    /// Where the time went, once the job has ended. Its settings are the leaderboard's and the slowest.
    pub timings: Option<Timings>,
    /// For each scheme, host and port, the number of requests at once that was settled on.
    pub concurrency: BTreeMap<String, u64>,
    /// The failed elements, by reason. While the job runs, it may count some that succeeded on a
    /// retry.
    pub failures: BTreeMap<String, FailureCount>,
    /// What the run has asked of its judge, if the job has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<JudgeUsage>,
    /// What the user should look at.
    pub warnings: Vec<String>,
    /// The metrics as they were computed.
    pub metrics: Vec<MetricReport>,
    /// `standard`, or `kolibri` for Kolibri's old numbers.
    pub formulas: String,
    /// The top of the grading scale, which ERR depends on.
    pub max_grade: f64,
    /// The result files that the wrap-up wrote.
    pub files: Vec<String>,
    /// The result of the wrap-up, if that is an analysis.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub analysis: Option<serde_json::Value>,
    /// The best settings, once the job has run to its end.
    pub leaderboard: Option<Leaderboard>,
    /// Every row in order, once a job with `expectResultsFromBatchCalculations: true` has ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows: Option<Arc<Vec<ResultRow>>>,
}

/// One metric over all of a job's elements.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MetricReport {
    /// The name used in results.
    pub name: String,
    /// Its formula in words, with the gains and threshold in use.
    pub description: String,
    /// How many elements have a value.
    pub count: u64,
    /// The mean of those values.
    pub mean: Option<f64>,
    /// The smallest value.
    pub min: Option<f64>,
    /// The largest value.
    pub max: Option<f64>,
}

impl JobReport {
    #[doc(hidden)]
    pub fn new(run: &Run) -> Self {
        Self {
            id: JobId::of(run),
            job_name: run.plan.name.clone(),
            results: run.location(),
            started_at: run.started_at.clone(),
            elements: run.plan.elements(),
            formulas: format!("{:?}", run.plan.scoring.formulas).to_lowercase(),
            ..Self::default()
        }
    }

    /// Returns a copy without the rows, which may be many.
    #[doc(hidden)]
    pub fn without_rows(&self) -> Self {
        Self { rows: None, ..self.clone() }
    }

    /// Records that the job has stopped early, or is waiting, and why.
    #[doc(hidden)]
    pub fn explain(&mut self, status: Status, reason: &Diagnostic) {
        let [message, for_console] =
            [Audience::Terminal, Audience::Console].map(|audience| reason.worded_for(audience));
        self.status = status;
        self.console_message = (for_console != message).then_some(for_console);
        self.message = Some(message);
    }

    /// Returns `message` as it is worded for an audience.
    #[doc(hidden)]
    pub fn message_for(&self, audience: Audience) -> Option<&str> {
        match (audience, &self.console_message) {
            (Audience::Console, Some(wording)) => Some(wording),
            _ => self.message.as_deref(),
        }
    }

    /// Whether nothing more will happen unless the job is resumed.
    pub fn has_ended(&self) -> bool {
        self.status != Status::Running
    }
}
