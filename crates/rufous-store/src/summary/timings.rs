//! A summary's timings.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Where a run's time went.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredTimings {
    pub stages: Map<String, Value>,
    pub connections: Vec<StoredConnectionLatency>,
    pub settings: Vec<StoredSettingLatency>,
    #[serde(default)]
    pub comparable: bool,
}

/// How quickly one replica answered.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredConnectionLatency {
    pub address: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(flatten)]
    pub latency: StoredPercentiles,
}

/// How quickly the service answered under one setting.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredSettingLatency {
    pub params: Map<String, Value>,
    #[serde(flatten)]
    pub latency: StoredPercentiles,
}

/// Latencies in milliseconds.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredPercentiles {
    pub answers: u64,
    pub p50: f64,
    pub p90: f64,
    pub p99: f64,
    pub max: f64,
}

/// The latency of the finalists and the baseline, measured in turns.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredLatencyComparison {
    pub clock: String,
    pub engine_too_quick: bool,
    pub settings: Vec<StoredMeasuredLatency>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredMeasuredLatency {
    pub params: Map<String, Value>,
    pub value: Option<f64>,
    #[serde(flatten)]
    pub latency: StoredPercentiles,
    pub mean: f64,
    pub failed: u64,
    pub ratio: Option<f64>,
    pub interval: Option<(f64, f64)>,
}
