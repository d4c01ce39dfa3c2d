//! The addresses that pages link to.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rufous_run::JobId;

const ESCAPED: AsciiSet = NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'@');

/// Encodes text for a segment of a path, or for a value in a query string.
pub(super) fn encoded(text: &str) -> String {
    utf8_percent_encode(text, &ESCAPED).to_string()
}

pub(super) fn job(name: &str) -> String {
    format!("/jobs/{}", encoded(name))
}

/// Addresses the editor, with a job's file in it.
pub(super) fn editor(job_name: &str) -> String {
    format!("/new?job={}", encoded(job_name))
}

pub(super) fn run(id: &JobId) -> String {
    format!("/runs/{}", encoded(&id.to_string()))
}

/// Addresses the comparison of a run with an earlier one.
pub(super) fn comparison(before: &JobId, after: &JobId) -> String {
    format!("{}/compare?against={}", run(after), encoded(&before.to_string()))
}

pub(super) fn export(id: &JobId, format: &str) -> String {
    format!("/api/v1/jobs/{}/export?format={format}", encoded(&id.to_string()))
}

pub(super) fn pipeline(id: &str) -> String {
    format!("/pipelines/{}", encoded(id))
}

/// Addresses the file that a pipeline's node wrote, by the node's index.
pub(super) fn pipeline_file(id: &str, node: usize) -> String {
    format!("/api/v1/pipelines/{}/files/{node}", encoded(id))
}
