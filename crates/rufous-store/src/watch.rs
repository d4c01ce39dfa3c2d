//! When a job runs by itself, which gates its runs must pass, and how they have fared.

use serde::{Deserialize, Serialize};

use crate::definition::JOBS;
use crate::store::versioned_json;
use crate::{Store, StoreError};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct JobWatch {
    pub schedule: Option<Schedule>,
    /// When the schedule was set or last came due, in seconds since 1970.
    pub scheduled_at: u64,
    /// Why the schedule could not start its latest run.
    pub trouble: Option<String>,
    pub gates: Vec<String>,
    /// The latest checks, the oldest first.
    pub checks: Vec<GateCheck>,
}

/// The times `offset + n * period`, in seconds since 1970.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schedule {
    pub period: u64,
    pub offset: u64,
}

/// How one run has fared at the gates.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GateCheck {
    pub run: String,
    /// Tells the run from a deleted one with the same id, and from itself before a retry.
    pub run_state: String,
    pub gates: Vec<String>,
    /// The run that it was compared with. The job's first run has none.
    pub against: Option<String>,
    /// Each gate that has failed, with its figures.
    pub failures: Vec<String>,
    /// Whether somebody has agreed to the failures, so that later runs are held against this one.
    pub is_accepted: bool,
}

fn key(job_name: &str) -> String {
    format!("{JOBS}/{job_name}/watch.json")
}

impl JobWatch {
    pub async fn read(store: &Store, job_name: &str) -> Result<Option<Self>, StoreError> {
        store.get_optional_json(&key(job_name)).await
    }

    pub async fn write(&self, store: &Store, job_name: &str) -> Result<(), StoreError> {
        store.put(&key(job_name), versioned_json(self)).await
    }
}
