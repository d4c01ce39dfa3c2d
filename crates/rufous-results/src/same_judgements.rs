//! Scores two runs' rankings under the later one's judgements, in memory.

use std::sync::Arc;

use rufous_analysis::compare::shared_queries;
use rufous_analysis::stored_judgements;
use rufous_run::{CustomMetrics, RowScorer};
use rufous_store::{ResultsError, Run};

/// A run whose plan has the common judgements, with the scorer that gives its rows' scores under them.
pub(crate) struct Rejudged {
    pub run: Run,
    pub scorer: RowScorer,
}

/// Returns `None` if the runs have the same judgements, or if their scores cannot be computed here.
pub(crate) async fn under_later_judgements(
    earlier: &Run,
    later: &Run,
) -> Result<Option<[Rejudged; 2]>, ResultsError> {
    let has_custom_metric = [earlier, later].iter().any(|it| it.plan.custom_metrics().count() > 0);
    if earlier.plan.has_judgements_of(&later.plan)
        || !later.plan.has_judgements()
        || has_custom_metric
    {
        return Ok(None);
    }
    let mut earlier = earlier.clone();
    let shared = shared_queries([&earlier.plan, &later.plan]);
    let plan = Arc::make_mut(&mut earlier.plan);
    plan.judgements.clone_from(&later.plan.judgements);
    plan.applied_set.clone_from(&later.plan.applied_set);
    plan.queries.iter_mut().for_each(|query| query.judged_as = None);
    for [own, other] in shared {
        plan.queries[own].judged_as.clone_from(&later.plan.queries[other].judged_as);
    }

    let judgements = stored_judgements(later).await?;
    let rejudged = |run: Run| -> Result<_, ResultsError> {
        let scorer = RowScorer::new(run.plan.clone(), judgements.clone(), &CustomMetrics::new())?;
        Ok(Rejudged { run, scorer })
    };
    Ok(Some([rejudged(earlier)?, rejudged(later.clone())?]))
}
