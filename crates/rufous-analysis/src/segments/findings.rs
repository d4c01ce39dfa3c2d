//! A leaderboard's scores for each concept and each segment, as the API shows them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// One setting's results for each concept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ByConcept {
    /// The best setting or, if that is the baseline, the best one with another score.
    pub params: Map<String, Value>,
    /// The concepts, the one with the most queries first. The queries without a concept come last.
    pub concepts: Vec<ConceptStanding>,
}

/// The metric that ranks, over those of the leaderboard's queries that have one concept.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConceptStanding {
    /// The concept's name. Absent for the queries that have no concept.
    pub concept: Option<String>,
    /// How many queries have it. A query counts for each of its concepts.
    pub queries: u64,
    /// The mean under the setting.
    pub value: f64,
    /// The gain over the baseline. Absent unless the job has a baseline, and a setting besides.
    pub baseline: Option<ConceptGain>,
}

/// What a setting gains over the baseline for one concept, or for one segment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConceptGain {
    /// The mean under the baseline.
    pub value: f64,
    /// The mean gain. Above 0 is better, whatever the metric.
    pub gain: f64,
    /// The gain's 95% interval, corrected neither for picking the setting nor for the number of
    /// concepts. Absent for a single query.
    pub interval: Option<(f64, f64)>,
    /// How many queries score better.
    pub wins: u64,
    /// How many score worse.
    pub losses: u64,
}

/// One setting's results for each value of a column of the query file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BySegment {
    /// The column's name.
    pub column: String,
    /// The best setting or, if that is the baseline, the best one with another score.
    pub params: Map<String, Value>,
    /// The segments, the one with the most queries first.
    pub segments: Vec<SegmentStanding>,
}

/// The metric that ranks, over the queries with one value in a column. A search's held-out queries count too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SegmentStanding {
    /// The column's value, which is empty for the queries that have none.
    pub segment: String,
    /// How many queries have it.
    pub queries: u64,
    /// The mean under the setting.
    pub value: f64,
    /// The gain over the baseline. Absent unless the job has a baseline, and a setting besides.
    pub baseline: Option<ConceptGain>,
    /// Whether the setting is significantly worse than the baseline here, allowing for the number
    /// of segments and concepts.
    pub hurt: bool,
}
