//! Reads `latency`, which a guardrail on latency turns on too.

use rufous_formats::Field;
use rufous_model::{InputError, LatencyCheck, Plan};
use serde_json::Value;

const DEFAULT_FINALISTS: u64 = 5;
const MOST_FINALISTS: u64 = 50;
const DEFAULT_REQUESTS: u64 = 100;
/// With fewer, the 90th percentile is next to the slowest request.
const LEAST_REQUESTS: u64 = 20;
const MOST_REQUESTS: u64 = 1000;
const MOST_HEATS: u64 = 6;
/// By default, a search spends at most one in this many of its requests on latency.
const BUDGET_PARTS: u64 = 10;

/// Sets the plan's latency check. It must come before the search, whose budget pays for it.
pub(super) fn read(root: &Field, plan: &mut Plan) -> Result<(), InputError> {
    let (mut finalists, mut requests) = (None, None);
    let is_asked_for = match root.get("latency")? {
        None => plan.has_latency_guardrail(),
        Some(field) => match field.value {
            Value::Bool(false) if plan.has_latency_guardrail() => {
                return Err(field.error("`require` names latency, so it has to be measured").fix("remove one of the two"));
            }
            Value::Bool(is_on) => *is_on,
            Value::Object(_) => {
                field.only(&["finalists", "requests"])?;
                finalists = field.optional("finalists", |it| it.whole(1, MOST_FINALISTS))?;
                requests = field.optional("requests", |it| it.whole(LEAST_REQUESTS, MOST_REQUESTS))?;
                true
            }
            _ => return Err(field.expected("true, or { finalists: 5, requests: 100 }; a limit goes in require: [\"latency.p90 <= 50ms\"]")),
        },
    };
    if !is_asked_for {
        // Without it, a stored ranking does not depend on how long it took.
        plan.sources.iter_mut().for_each(|source| source.engine_time = None);
        return Ok(());
    }
    let finalists = finalists.unwrap_or(DEFAULT_FINALISTS);
    let budget = root.value["search"]["budget"].as_u64();
    let affordable =
        budget.map_or(DEFAULT_REQUESTS, |budget| budget / BUDGET_PARTS / (finalists + 1));
    let may_repeat = plan.has_latency_guardrail() && budget.is_none();
    plan.latency = Some(LatencyCheck {
        finalists,
        requests: requests.unwrap_or(affordable.clamp(LEAST_REQUESTS, DEFAULT_REQUESTS)),
        heats: if may_repeat {
            plan.grid.allowed_points().div_ceil(finalists).min(MOST_HEATS)
        } else {
            1
        },
    });
    Ok(())
}
