//! What a summary says about putting its best setting into production.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The best setting's request, and how it differs from the baseline's.
#[derive(Debug, Serialize, Deserialize)]
pub struct StoredDeployment {
    pub request: Value,
    pub changes: Vec<StoredRequestChange>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StoredRequestChange {
    pub path: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// The tied setting that differs least from the baseline.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredNearestSetting {
    pub params: Map<String, Value>,
    pub value: f64,
    pub changed_axes: u64,
}
