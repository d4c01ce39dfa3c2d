//! Searches once with a draft, so that its user sees real hits and picks their fields.

use axum::http::StatusCode;
use maud::Markup;
use rufous_formats::EditableText;
use rufous_job::OneSearch;
use rufous_job::setup::{Role, Sample, complete_from_response, pick};
use rufous_model::response::ResponseSpec;
use rufous_model::{Diagnostic, FieldSource, Plan, ResponseFormat, Secrets, ShownField};
use rufous_run::fetch_sample;

use super::parts;
use crate::error::ApiError;
use crate::probe::shorten_timeouts;
use crate::sent_job::SentJob;
use crate::server::Server;

/// Searches for `words`, completes the job from the response, and gives the `picked` field its role.
/// Returns the hits and their fields.
pub(super) async fn show_hits(
    server: &Server,
    sent: &mut SentJob,
    job: &mut EditableText,
    words: &str,
    picked: Option<(Role, &str)>,
) -> Result<Markup, ApiError> {
    if words.trim().is_empty() {
        return Err(Diagnostic::new("there are no words to search for")
            .fix("type some that find documents")
            .into());
    }
    let (mut plan, secrets, spec) = plan_sample(server, sent, job, words)?;
    shorten_timeouts(&mut plan);
    let _in_flight = server.intake.begin_probe()?;
    let response =
        fetch_sample(&plan, secrets, server.node.outbound()).await.map_err(|problem| {
            ApiError::new(StatusCode::BAD_GATEWAY, format!("the search failed: {problem}")).fix(
                "check the address, which the Rufous server must be able to reach, and the login",
            )
        })?;
    complete_from_response(job, &spec, &response)?;
    if let Some((role, field)) = picked {
        let (_, _, spec) = plan_sample(server, sent, job, words)?;
        let sample = Sample::new(job, &spec, &response)?;
        pick(job, &sample, role, field)?;
    }
    let (_, _, spec) = plan_sample(server, sent, job, words)?;
    Ok(parts::hits(words, &Sample::new(job, &spec, &response)?))
}

/// Plans a search that asks for all fields, with the job as it stands now.
fn plan_sample(
    server: &Server,
    sent: &mut SentJob,
    job: &EditableText,
    words: &str,
) -> Result<(Plan, Secrets, ResponseSpec), ApiError> {
    job.text().clone_into(&mut sent.text);
    let show =
        vec![ShownField { name: "*".to_owned(), source: FieldSource::Field("*".to_owned()) }];
    let search = OneSearch {
        query: words.to_owned(),
        columns: Default::default(),
        params: Default::default(),
        show,
        is_federated: false,
    };
    let (plan, secrets) = sent.plan_search(search, &server.policy)?;
    match plan.sources[0].response.clone() {
        ResponseFormat::Selectors(spec) if plan.merge.is_none() => Ok((plan, secrets, *spec)),
        _ => Err(Diagnostic::new("the hits of this job have no single list of fields")
            .fix("write `show` in the job file, and press Try one request")
            .into()),
    }
}
