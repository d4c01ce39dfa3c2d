//! A summary's results for each concept and each segment.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One setting's results for each concept.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredByConcept {
    pub params: Map<String, Value>,
    pub concepts: Vec<StoredConceptStanding>,
}

/// The ranking metric, over those of the leaderboard's queries that have one concept.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredConceptStanding {
    pub concept: Option<String>,
    pub queries: u64,
    pub value: f64,
    pub baseline: Option<StoredConceptGain>,
}

/// What a setting gains over the baseline for one concept.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredConceptGain {
    pub value: f64,
    pub gain: f64,
    pub interval: Option<(f64, f64)>,
    pub wins: u64,
    pub losses: u64,
}

/// One setting's results for each value of a column.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredBySegment {
    pub column: String,
    pub params: Map<String, Value>,
    pub segments: Vec<StoredSegmentStanding>,
}

/// The ranking metric, over the queries with one value in a column.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSegmentStanding {
    pub segment: String,
    pub queries: u64,
    pub value: f64,
    pub baseline: Option<StoredConceptGain>,
    pub hurt: bool,
}
