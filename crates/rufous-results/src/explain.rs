//! Explains one query, under settings of one run or of two.

use rufous_analysis::compare::{Rescoring, shared_metric, shared_queries};
use rufous_analysis::explanation::{ExplainedSide, Explanation, add_documents};
use rufous_analysis::stored_judgements;
use rufous_metrics::Scratch;
use rufous_model::{Diagnostic, Row};
use rufous_store::ResultsError;

use crate::Results;
use crate::same_judgements::under_later_judgements;

impl Results {
    /// Explains the query with this index under `setting`, beside a setting of this run or another.
    /// Both sides are scored by this run's judgements.
    #[doc(hidden)]
    pub async fn explain(
        &self,
        query: u32,
        metric: usize,
        setting: u64,
        before: Option<(&Self, u64)>,
    ) -> Result<Explanation, ResultsError> {
        let (run, judgements) = (&self.run, &*stored_judgements(&self.run).await?);
        let mut after = ExplainedSide { run, setting, query, metric, judgements, rescoring: None };
        let Some((Self { run: earlier }, earlier_setting)) = before else {
            let mut explanation = Explanation::read(&[after]).await?;
            add_documents(run, vec![&mut explanation]).await?;
            return Ok(explanation);
        };

        let plans = [&*run.plan, &*earlier.plan];
        let [_, earlier_metric] = shared_metric(plans, Some(&run.plan.metrics[metric].name))?;
        let shared = shared_queries([plans[1], plans[0]])
            .into_iter()
            .find(|[_, own]| *own == query as usize);
        let lacking = || Diagnostic::new("the other run does not have this query");
        let [earlier_query, _] = shared.ok_or_else(lacking)?;
        let rejudged = under_later_judgements(earlier, run).await?;
        let rescoring = rejudged.as_ref().map(|both| {
            both.each_ref().map(|it| |row: &Row| it.scorer.rescored(row, &mut Scratch::default()))
        });
        let has_own_judgements =
            rejudged.is_none() && earlier.plan.judgements != run.plan.judgements;
        let own_judgements =
            if has_own_judgements { Some(stored_judgements(earlier).await?) } else { None };
        after.rescoring = rescoring.as_ref().map(|[_, later]| later as Rescoring);
        let before = ExplainedSide {
            run: rejudged.as_ref().map_or(earlier, |[first, _]| &first.run),
            setting: earlier_setting,
            query: earlier_query as u32,
            metric: earlier_metric,
            judgements: own_judgements.as_deref().unwrap_or(judgements),
            rescoring: rescoring.as_ref().map(|[first, _]| first as Rescoring),
        };

        let mut explanation = Explanation::read(&[before, after]).await?;
        add_documents(run, vec![&mut explanation]).await?;
        if earlier.plan.name != run.plan.name {
            add_documents(earlier, vec![&mut explanation]).await?;
        }
        Ok(explanation)
    }
}
