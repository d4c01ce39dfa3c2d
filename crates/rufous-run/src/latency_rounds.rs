//! The rounds that measure latency. Each is one pass of a heat, so the journal says what comes next.

use std::collections::BTreeSet;

use rufous_analysis::next_finalists;
use rufous_model::in_turns;
use rufous_store::{ResultsError, Round, RoundKind, Run, Work};

use crate::estimating::estimated_tables;

/// Returns the next round that measures latency, if one is due.
pub(crate) async fn next_round(run: &Run) -> Result<Option<Round>, ResultsError> {
    let plan = &run.plan;
    let (Some(check), passes) = (&plan.latency, plan.latency_passes()) else { return Ok(None) };
    let earlier =
        Vec::from_iter(run.history.rounds.iter().filter(|it| it.kind == RoundKind::Latency));
    if earlier.len() as u64 >= check.heats * passes.len() as u64 {
        return Ok(None);
    }
    let pass = earlier.len() % passes.len();
    let settings: BTreeSet<u64> = match earlier.last().filter(|_| pass > 0) {
        Some(last) => last.work.elements(plan, 0).iter().map(|element| element.setting).collect(),
        None => {
            let estimated = estimated_tables(run).await?;
            let finalists =
                next_finalists(run, estimated.as_ref(), check.finalists as usize).await?;
            let Some(finalists) = finalists else { return Ok(None) };
            finalists.into_iter().chain(plan.grid.baseline()).collect()
        }
    };
    let first_turn = passes[..pass].iter().map(Vec::len).sum();
    let elements = in_turns(&passes[pass], &Vec::from_iter(settings), first_turn);
    Ok(Some(Round { kind: RoundKind::Latency, work: Work::InTurns(elements) }))
}
