//! A summary's counts of failures.

use serde::{Deserialize, Serialize};

use crate::FailureCount;

/// The elements or pairs that failed for one reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredFailureCount {
    pub count: u64,
    pub example: String,
}

impl From<FailureCount> for StoredFailureCount {
    fn from(FailureCount { count, example }: FailureCount) -> Self {
        Self { count, example }
    }
}

impl From<StoredFailureCount> for FailureCount {
    fn from(StoredFailureCount { count, example }: StoredFailureCount) -> Self {
        Self { count, example }
    }
}
