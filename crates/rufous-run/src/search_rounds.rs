//! A search's rounds after the preflight: the baseline, the strategy's steps, the finalists' latency,
//! and the hold-out.

use std::collections::BTreeSet;

use rufous_analysis::table::ScoreTable;
use rufous_analysis::{ObservedScores, Shortlist};
use rufous_model::{Element, Search};
use rufous_store::{Detail, JudgeTurn, ResultsError, Round, RoundKind, Run, Work};

use crate::estimating::estimated_tables;
use crate::judge::{due_turn, steering_turn};
use crate::latency_rounds;
use crate::leader_variants::next_training_elements;
use crate::warm_start::free_elements;

/// Caches the scores read from a run's parts so far, so that each round reads only the new parts.
#[derive(Default)]
pub struct Observed {
    commits_read: usize,
    scores: ObservedScores,
    /// The elements with a transient failure that have not had their round of retries.
    to_retry: BTreeSet<Element>,
}

impl Observed {
    async fn read_new_parts(&mut self, run: &Run) -> Result<(), ResultsError> {
        for commit in run.history.results().skip(self.commits_read) {
            let rows = run.read_part(&commit.part, Detail::Scores).await?;
            let may_retry =
                run.plan.limits.retries > 0 && run.history.kind_of(commit) != RoundKind::Retry;
            for row in &rows {
                if may_retry && row.failures().any(|failure| failure.is_transient) {
                    self.to_retry.insert(row.element);
                } else {
                    self.to_retry.remove(&row.element);
                }
            }
            self.scores.add(&run.plan, &rows);
            self.commits_read += 1;
        }
        Ok(())
    }
}

/// What a search does next.
pub(crate) enum Step {
    Round(Round),
    Judge(JudgeTurn),
    End,
}

pub(crate) async fn next_step(
    run: &Run,
    search: &Search,
    observed: &mut Observed,
) -> Result<Step, ResultsError> {
    let round = |kind, elements| Ok(Step::Round(Round { kind, work: Work::List(elements) }));
    observed.read_new_parts(run).await?;
    // Transient failures are retried before the strategy sees their scores.
    if !observed.to_retry.is_empty() {
        return round(RoundKind::Retry, observed.to_retry.iter().copied().collect());
    }
    if run.history.has_round(RoundKind::HoldOut) {
        return Ok(Step::End);
    }
    if let Some(turn) = steering_turn(run, search) {
        return Ok(Step::Judge(turn));
    }

    let tables = estimated_tables(run).await?.unwrap_or_else(|| observed.scores.tables(&run.plan));
    // Once latency is being measured, the finalists stand.
    if !run.history.has_round(RoundKind::Latency) {
        let mut first = untried_baseline(tables.target(), search);
        // The preflight is followed by one empty main round.
        if search.stops_by_itself
            && run.history.rounds.iter().filter(|it| it.kind == RoundKind::Main).count() == 1
        {
            first.extend(free_elements(run, search, tables.target()).await?);
            first.sort();
            first.dedup();
        }
        if !first.is_empty() {
            return round(RoundKind::Main, first);
        }
        let chosen = next_training_elements(run, search, &tables).await?;
        if !chosen.is_empty() {
            return round(RoundKind::Main, chosen);
        }
    }
    if let Some(turn) = due_turn(run, JudgeTurn::Finalists) {
        return Ok(Step::Judge(turn));
    }
    if let Some(latency) = latency_rounds::next_round(run).await? {
        return Ok(Step::Round(latency));
    }
    // Where no setting meets the guardrails, the hold-out has no claim to test.
    let shortlist = Shortlist::of_run(run, &tables).await?;
    let has_claim = shortlist.best().is_some() || shortlist.ranking().is_empty();
    let finalists =
        shortlist.best().into_iter().chain(run.plan.grid.baseline()).filter(|_| has_claim);
    round(
        RoundKind::HoldOut,
        elements(&search.held_out, &Vec::from_iter(BTreeSet::from_iter(finalists))),
    )
}

/// Lists the baseline's elements on the training queries that it has not been tried on.
fn untried_baseline(table: &ScoreTable, search: &Search) -> Vec<Element> {
    let mut baseline = elements(&search.training, table.plan().grid.baseline().as_slice());
    baseline.retain(|element| {
        table.query(element.query).and_then(|scores| scores.get(element.setting)).is_none()
    });
    baseline
}

fn elements(queries: &[u32], settings: &[u64]) -> Vec<Element> {
    let of_query = |query: u32| settings.iter().map(move |&setting| Element { query, setting });
    queries.iter().copied().flat_map(of_query).collect()
}
