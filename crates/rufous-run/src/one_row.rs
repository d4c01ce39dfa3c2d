//! Sends one element's requests outside any run, for somebody who is waiting.

use std::sync::Arc;

use futures_util::future::join_all;
use rufous_client::{Outbound, Sender, fetch_response};
use rufous_metrics::Judgements;
use rufous_model::{Diagnostic, Document, Element, Plan, Row, Secrets};
use serde_json::Value;

use crate::RowScorer;

/// Returns the element's row, and the documents that the responses had. An error is the job's
/// fault: a service's is in the row.
pub async fn fetch_row(
    plan: &Arc<Plan>,
    secrets: Secrets,
    judgements: Arc<Judgements>,
    element: Element,
    outbound: &Outbound,
) -> Result<(Row, Vec<(String, Document)>), Diagnostic> {
    let sender = Sender::new(plan.clone(), secrets, outbound)?;
    let scorer = RowScorer::new(plan.clone(), judgements, &Default::default())?;
    // Room for a timeout, its retry and the backoffs, and a bound on the wait for a permit.
    let longest = plan.sources.iter().filter_map(|source| source.timeout).max();
    let time_limit = 3 * longest.unwrap_or_default().max(plan.limits.element_timeout);
    let ask = async |source| (source, sender.search(element, source, Some(time_limit)).await);
    let answers = join_all(plan.sources_of(element).map(ask)).await;
    Ok((scorer.row_of_all(element, &answers, &mut Default::default()), sender.take_documents()))
}

/// Returns the whole response to the search of a plan that has one element, with its secrets blanked.
pub async fn fetch_sample(
    plan: &Plan,
    secrets: Secrets,
    outbound: &Outbound,
) -> Result<Value, String> {
    let element = Element { query: 0, setting: 0 };
    let body = fetch_response(plan, element, secrets.clone(), outbound).await?;
    let mut response = serde_json::from_slice(&body)
        .map_err(|error| format!("the response is not JSON: {error}"))?;
    redact_texts(&mut response, &secrets);
    Ok(response)
}

fn redact_texts(value: &mut Value, secrets: &Secrets) {
    match value {
        Value::String(text) => *text = secrets.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_texts(item, secrets)),
        Value::Object(members) => {
            members.values_mut().for_each(|member| redact_texts(member, secrets))
        }
        _ => {}
    }
}
