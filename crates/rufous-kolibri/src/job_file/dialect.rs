//! Tells Kolibri's kinds of file from each other, and from a short job.

use rufous_formats::Field;
use rufous_model::InputError;

fn has_any(root: &Field, names: &[&str]) -> bool {
    names.iter().any(|name| root.value.get(name).is_some())
}

/// Returns whether this is a job or an execution of Kolibri's, in any dialect.
pub fn recognises(root: &Field) -> bool {
    // A short job with one stray field is better served by its own "did you mean".
    let is_short = has_any(root, &["url", "judgements", "metrics"]);
    has_any(root, &["requestPermutation", "requestParameters", "mapFutureMetricRowCalculation"])
        || !is_short && has_any(root, &["type", "connections", "contextPath", "parsingConfig"])
}

/// Returns whether this is a job of v0.1.5, or of v0.2.4, which wraps it in `type` and `def`.
pub(super) fn is_later(root: &Field) -> bool {
    let is_wrapped = has_any(root, &["type"]) && has_any(root, &["def"]);
    !has_any(root, &["requestPermutation"]) && (is_wrapped || has_any(root, &["requestParameters"]))
}

pub(super) fn refuse_execution(root: &Field) -> Result<(), InputError> {
    if has_any(root, &["type"]) && !has_any(root, &["jobName"]) {
        let problem = "this is one of Kolibri's executions over result files, not a job";
        return Err(root
            .error(problem)
            .fix("give it to `rufous exec`")
            .console_fix("make it the `wrapUpFunction` of a job"));
    }
    Ok(())
}
