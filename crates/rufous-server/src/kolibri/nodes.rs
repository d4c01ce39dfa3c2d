//! The workers, as far as Kolibri's description of a JVM fits them.

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router};
use rufous_actors::NodeReport;
use rufous_actors::messages::ListNodes;
use serde_json::{Value, json};

use crate::error::Answer;
use crate::server::Server;

pub(super) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/nodeState", get(nodes))
        .route("/clusterstatus", get(nodes))
        .route("/hello", get(async || Json(json!({ "status": "ok" }))))
}

async fn nodes(State(server): State<Arc<Server>>) -> Answer<Vec<Value>> {
    Ok(Json(server.node.ask(ListNodes).await?.iter().map(state).collect()))
}

/// Every key is there, in Kolibri's spelling. One that is not measured is null.
fn state(node: &NodeReport) -> Value {
    let free = node.slots.saturating_sub(node.batches) as f64 / node.slots.max(1) as f64;
    json!({
        "host": node.name,
        "port": null,
        "heapInfo": { "heapUsed": null, "heapCommited": null, "heapMax": null },
        "cpuInfo": { "cpuCombined": null, "cpuStolen": null, "loadAvg": null, "nrProcessors": null },
        "capacityInfo": { "loadCapacity": null, "heapCapactiy": null, "cpuCapactiy": null, "mixCapacity": free },
    })
}
