//! What a run's own verdict says about two of its settings, so that one question has one answer.

use rufous_store::ResultsError;

use super::options::Side;
use crate::evaluate::overview;
use crate::leaders::shortlist;
use crate::overview::Overview;
use crate::verdict::Verdict;

const TIES_LISTED: usize = 10;

/// What is known of the winner of the run that both sides belong to.
#[derive(Default)]
pub(super) struct RunVerdict {
    pub best: Option<u64>,
    /// Present if a side is the baseline, since that is what a verdict is about.
    pub verdict: Option<Verdict>,
}

impl RunVerdict {
    /// Finds the winner by the metric with the index `target`. It knows nothing of two runs.
    pub async fn read(
        [before, after]: [Side<'_>; 2],
        target: usize,
        known: Option<&Overview>,
    ) -> Result<Self, ResultsError> {
        let (run, grid) = (before.run, &before.run.plan.grid);
        if run.location() != after.run.location() || grid.setting_count() == 1 {
            return Ok(Self::default());
        }
        let has_baseline =
            grid.baseline().is_some_and(|it| [before.setting, after.setting].contains(&it));
        if let Some(known) = known {
            return Ok(Self {
                best: known.best,
                verdict: known.board.verdict.clone().filter(|_| has_baseline),
            });
        }
        if has_baseline {
            let overview = overview(run, target, TIES_LISTED).await?;
            return Ok(Self { best: overview.best, verdict: overview.board.verdict });
        }
        if before.setting == after.setting {
            return Ok(Self::default());
        }
        Ok(Self { best: shortlist(run, target).await?.best(), verdict: None })
    }

    /// Marks a side as picked if it is the winner, however it was named. A baseline is never picked.
    pub fn mark_winner<'a>(&self, side: Side<'a>) -> Side<'a> {
        let is_winner =
            self.best == Some(side.setting) && self.best != side.run.plan.grid.baseline();
        Side { picked_as_best: side.picked_as_best || is_winner, ..side }
    }
}
