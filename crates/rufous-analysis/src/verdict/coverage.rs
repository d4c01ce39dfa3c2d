//! Whether enough of the winner's hits are judged for its score to mean much.

use rufous_metrics::Judgements;
use rufous_model::Plan;

use super::sample::{DEPTH, Sample};

const WORRYING_SHARE: f64 = 0.5;
/// Ends the warning. A page has other words for it.
pub const UNJUDGED_ADVICE: &str = "; `rufous unjudged` lists what to label next";

/// Warns if more than half of the top hits in the best setting's sample are unjudged.
pub(super) fn unjudged_warning(
    plan: &Plan,
    judgements: &Judgements,
    best: &Sample,
) -> Option<String> {
    let (mut queries, mut hits, mut unjudged) = (0, 0, 0);
    for (query, ranking) in best {
        let name = plan.queries[*query as usize].judged_as.as_ref();
        let Some(query) = name.and_then(|name| judgements.query(name)) else { continue };
        let is_unjudged = |id: &&String| judgements.given_grade(query, id).is_none();
        queries += 1;
        hits += ranking.top_ids.len();
        unjudged += ranking.top_ids.iter().filter(is_unjudged).count();
    }
    let share = unjudged as f64 / hits as f64;
    (share > WORRYING_SHARE).then(|| {
        format!(
            "{:.0}% of the best setting's top {DEPTH} is unjudged, over {queries} queries{UNJUDGED_ADVICE}",
            100.0 * share,
        )
    })
}
