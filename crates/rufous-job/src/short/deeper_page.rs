//! Lets an adaptive search ask a preset for more hits than the metrics need, since it learns from them.

use rufous_formats::Field;
use rufous_model::{Formula, Plan, RequestTemplate, Search};

use super::hit_depth::HitDepth;
use super::placeholders::Placeholders;
use super::services::services;
use crate::loader::Loader;

/// Writes the job's request once more, with the deeper page. Returns `None` if that is no deeper, and
/// where it would change more than the request.
pub(super) fn request(
    root: &Field,
    depth: &HitDepth,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Option<RequestTemplate> {
    let is_plain = ["sources", "freshness"].iter().all(|name| root.value[name].is_null());
    let has_one_body = !root.value["bodyFile"].to_string().contains("{{");
    if root.value["search"].is_null()
        || !is_plain
        || !has_one_body
        || depth.needed >= Search::DEEPER_PAGE
    {
        return None;
    }
    let (secrets, warnings) = (loader.secrets.clone(), loader.warnings.clone());
    let lowered = services(root, depth.asking_for(Search::DEEPER_PAGE), placeholders, loader);
    // A credential that is written into the job gets a new name each time that it is read.
    let has_same_secrets = std::mem::replace(&mut loader.secrets, secrets) == loader.secrets;
    loader.warnings = warnings;
    Some(lowered.ok()?.0.pop()?.request).filter(|_| has_same_secrets)
}

/// Gives the plan's search that request, if no metric and no measured latency can tell the difference.
pub(super) fn adopt(plan: &mut Plan, request: Option<RequestTemplate>) {
    let has_cutoff =
        |formula: &Formula| matches!(formula, Formula::Ranked(it) if it.is_blind_below_cutoff());
    let is_unseen =
        plan.metrics.iter().all(|metric| has_cutoff(&metric.formula)) && plan.latency.is_none();
    if let Some(search) = plan.search.as_mut().filter(|search| search.learns_rankings && is_unseen)
    {
        search.deeper_request = request.filter(|request| *request != plan.sources[0].request);
    }
}
