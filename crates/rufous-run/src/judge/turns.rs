//! When a run asks its judge, and what it journals afterwards.

use std::sync::Arc;
use std::time::SystemTime;

use rufous_analysis::LabelWorth;
use rufous_model::{Judge, Plan, Search};
use rufous_store::{JudgeTurn, Judged, Record, Run};

use super::choice::{Purpose, STEERING_TURNS};
use super::session::{JudgeAccess, JudgeError, Payer, Session};

use crate::rejudge::rejudge;

/// A judge that gives this many pairs one grade is taken to give it to all.
const SUSPICIOUS_SAMENESS: usize = 30;

/// Returns the turn, unless the run has no judge or has had that turn. A rescore asks nobody.
pub(crate) fn due_turn(run: &Run, turn: JudgeTurn) -> Option<JudgeTurn> {
    let has_judge = run.plan.judge().is_some() && run.rescored_from.is_none();
    let is_new = run.history.judged.as_ref().is_none_or(|latest| latest.turn < turn);
    (has_judge && is_new).then_some(turn)
}

/// Returns the turn that a search has reached, unless it has had it.
pub(crate) fn steering_turn(run: &Run, search: &Search) -> Option<JudgeTurn> {
    let spent: u64 = run.history.results().map(|it| it.tally.scored + it.tally.failed()).sum();
    let done = (STEERING_TURNS * spent / search.budget.max(1)).min(STEERING_TURNS);
    due_turn(run, JudgeTurn::Steering(done)).filter(|_| done > 0)
}

/// Lets the run's judge have a turn. Returns what to journal, by which the run has its grades.
pub async fn take_turn(
    run: &Run,
    turn: JudgeTurn,
    access: JudgeAccess,
) -> Result<Vec<Record>, JudgeError> {
    let judge = run.plan.judge().expect("only a run with a judge has turns");
    let payer = Payer { name: run.started_at.clone(), epoch: run.history.epoch };
    let mut session = Session::open(run, judge, payer, access).await?;
    if matches!(turn, JudgeTurn::Steering(_)) {
        session.worth = LabelWorth::of_search(run).await?;
    }
    // After its hold-out, a search keeps its winner.
    let may_choose = turn != JudgeTurn::Last || run.plan.search.is_none();
    // One setting has no rival, and every grade makes its score more exact.
    let is_eager = run.plan.grid.setting_count() == 1;
    session.spend(Purpose { turn, may_choose, is_eager }).await?;

    let (mut plan, no_files) = (run.plan.clone(), [Vec::new(), Vec::new()]);
    let (judged, _) = rejudge(run, &mut plan, no_files, &session.set, &mut Vec::new()).await?;
    run.store_inputs(&plan, &judged.files()).await?;
    let mut warnings = if turn == JudgeTurn::Last { warnings(&session) } else { Vec::new() };
    warnings.retain(|warning| !run.history.warnings.contains(warning));
    let queries = (0..).zip(&plan.queries).filter(|(_, query)| query.judged_as.is_some());
    let judged = Judged {
        turn,
        usage: session.usage.into(),
        judgements: plan.judgements.clone(),
        applied_set: plan.applied_set.clone(),
        judged_queries: queries.map(|(index, _)| index).collect(),
    };
    Ok(warnings
        .into_iter()
        .map(Record::Warning)
        .chain([Record::Judged(Box::new(judged))])
        .collect())
}

/// Asks a judge about a stored run's hits, with a budget of its own, and goes on although the leader
/// is clear. Only the set changes. Returns the warnings.
pub async fn judge_stored_run(
    run: &Run,
    judge: &Judge,
    access: JudgeAccess,
) -> Result<Vec<String>, JudgeError> {
    let mut run = run.clone();
    Arc::<Plan>::make_mut(&mut run.plan).judging.judge = Some(Box::new(judge.clone()));
    let name = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
    let mut session = Session::open(&run, judge, Payer { name, epoch: 0 }, access).await?;
    // A draw needs the run's final rankings.
    let turn = if run.history.is_finished() { JudgeTurn::Last } else { JudgeTurn::Finalists };
    session.spend(Purpose { turn, may_choose: true, is_eager: true }).await?;
    Ok(warnings(&session))
}

fn warnings(session: &Session) -> Vec<String> {
    let (usage, mut warnings) = (&session.usage, Vec::new());
    if usage.failed > 0 {
        let (failed, asked) = (usage.failed, usage.spent());
        warnings.push(format!(
            "the judge gave no grade for {failed} of {asked} pairs, which stay unjudged"
        ));
    }
    let grades = Vec::from_iter(session.grades());
    if grades.len() >= SUSPICIOUS_SAMENESS && grades.iter().all(|grade| *grade == grades[0]) {
        warnings.push(format!(
            "the judge has given every pair the grade {}, so it is of no use; try another model or prompt",
            grades[0]
        ));
    }
    warnings
}
