//! Decides a run's next round. It uses only the journal and the parts, so a resumed run decides the
//! same.

use std::sync::Arc;

use rufous_analysis::stored_judgements;
use rufous_metrics::Judgements;
use rufous_model::{Audience, Diagnostic, Element, Plan, Row};
use rufous_store::{Detail, JudgeTurn, ResultsError, Round, RoundKind, Run, Work};

use crate::identical_ids::identical_ids_hint;
use crate::judge::due_turn;
use crate::latency_rounds;
use crate::preflight::{
    CONTACT_ELEMENTS, check_answers, check_axes, check_hits, check_sources, sample,
};
use crate::preflight_lists::check_lists;
use crate::search_rounds::{self, Observed, Step};

/// What a run does next.
pub enum Next {
    Round {
        round: Round,
        warnings: Vec<String>,
    },
    /// The job's judge has a turn.
    Judge(JudgeTurn),
    /// The first requests show that the job is pointless, for this reason.
    Stop(Diagnostic),
    Finish,
}

fn round(plan: &Plan, kind: RoundKind, mut work: Work) -> Next {
    // Sorting puts a query's elements in one batch, which sends their shared requests once.
    if let (Work::List(elements), true) = (&mut work, plan.shares_requests()) {
        elements.sort();
    }
    Next::Round { round: Round { kind, work }, warnings: Vec::new() }
}

/// Stops a job after its preflight, and adds to the message how to run it anyway.
fn stop(reason: Diagnostic) -> Next {
    let with_override = |audience, how: &str| {
        let fix = reason.advice_for(audience).unwrap_or_default();
        format!("{fix}\n  ({how} runs the job all the same)")
    };
    let for_terminal = with_override(Audience::Terminal, "--no-preflight");
    let for_console = with_override(Audience::Console, "`preflight: false`");
    Next::Stop(reason.fix(for_terminal).console_fix(for_console))
}

/// Returns the round that starts a run, and restarts one that its preflight stopped.
pub fn first_round(run: &Run) -> Next {
    round(
        &run.plan,
        RoundKind::Contact,
        Work::List(sample(&run.plan).into_iter().take(CONTACT_ELEMENTS).collect()),
    )
}

/// Decides what follows a round whose batches are all committed. If `judgements` is `None`, they
/// are read from the store when needed.
pub async fn next_round(
    run: &Run,
    judgements: Option<Arc<Judgements>>,
    observed: &mut Observed,
) -> Result<Next, ResultsError> {
    let plan = &run.plan;
    let Some(last) = run.history.rounds.last() else { return Ok(first_round(run)) };
    match last.kind {
        RoundKind::Contact => after_contact_round(run).await,
        RoundKind::Sample => after_sample_round(run, judgements).await,
        kind => {
            if let Some(work) = last.work.next_piece(plan) {
                return Ok(round(plan, kind, work));
            }
            let next = match &plan.search {
                Some(search) => match search_rounds::next_step(run, search, observed).await? {
                    Step::Round(round) => Some(round),
                    Step::Judge(turn) => return Ok(Next::Judge(turn)),
                    Step::End => None,
                },
                None if kind == RoundKind::Main && plan.limits.retries > 0 => {
                    retry_round(run, RetryScope::Transient).await?
                }
                None => None,
            };
            if let Some(next) = next.or_else(|| drift_round(run)) {
                return Ok(round(plan, next.kind, next.work));
            }
            if let Some(turn) = due_turn(run, JudgeTurn::Last) {
                return Ok(Next::Judge(turn));
            }
            // A whole grid's finalists are known only now. A search has measured its own before the hold-out.
            let latency =
                if plan.search.is_none() { latency_rounds::next_round(run).await? } else { None };
            Ok(latency.map_or(Next::Finish, |next| round(plan, next.kind, next.work)))
        }
    }
}

/// Stops the job if the service does not answer, and otherwise plans the rest of the preflight.
async fn after_contact_round(run: &Run) -> Result<Next, ResultsError> {
    let plan = &run.plan;
    let rows = all_rows(run).await?;
    if let Some(reason) = check_answers(plan, &rows, true)
        && plan.preflight
    {
        return Ok(stop(reason));
    }
    let rest = sample(plan).into_iter().skip(CONTACT_ELEMENTS).collect();
    Ok(round(plan, RoundKind::Sample, Work::List(rest)))
}

/// Runs the preflight's checks, and plans the first main round unless they stop the job.
async fn after_sample_round(
    run: &Run,
    judgements: Option<Arc<Judgements>>,
) -> Result<Next, ResultsError> {
    let plan = &run.plan;
    let rows = all_rows(run).await?;
    let judgements = match judgements {
        Some(judgements) => judgements,
        None => stored_judgements(run).await?,
    };
    let checked = match check_answers(plan, &rows, false) {
        Some(reason) => Err(reason),
        None => check_hits(plan, &rows, &judgements),
    };
    let mut warnings = match checked {
        Err(reason) if plan.preflight => return Ok(stop(reason)),
        Err(reason) => vec![reason.to_string()],
        Ok(warning) => Vec::from_iter(warning),
    };
    if let Some(turn) = due_turn(run, JudgeTurn::Preflight) {
        return Ok(Next::Judge(turn));
    }
    warnings.extend(check_sources(plan, &rows, &judgements));
    warnings.extend(check_lists(plan, &rows));
    warnings.extend(check_axes(plan, &rows));
    warnings.extend(identical_ids_hint(plan, &rows, &judgements));
    // A search gets an empty main round here, and plans its own rounds after that.
    let work = if plan.search.is_some() || rows.len() as u64 == plan.elements() {
        Work::List(Vec::new())
    } else {
        Work::grid(plan, rows.iter().map(|row| row.element).collect())
    };
    Ok(Next::Round { round: Round { kind: RoundKind::Main, work }, warnings })
}

/// Plans a round that retries every failed element, whatever the reason. Returns `None` if none has
/// failed.
pub async fn retry_failed(run: &Run) -> Result<Option<Next>, ResultsError> {
    let retry = retry_round(run, RetryScope::All).await?;
    Ok(retry.map(|next| round(&run.plan, next.kind, next.work)))
}

/// Which failures a retry round covers.
#[derive(Clone, Copy)]
enum RetryScope {
    Transient,
    All,
}

impl RetryScope {
    fn covers(self, row: &Row) -> bool {
        match self {
            Self::Transient => row.failures().any(|failure| failure.is_transient),
            Self::All => row.failures().next().is_some(),
        }
    }
}

async fn retry_round(run: &Run, scope: RetryScope) -> Result<Option<Round>, ResultsError> {
    let commits = &run.history.commits;
    let has_failures =
        commits.iter().any(|commit| commit.tally.failed() + commit.tally.incomplete > 0);
    if !has_failures {
        return Ok(None);
    }
    let mut elements: Vec<Element> = Vec::new();
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        elements.extend(rows.iter().filter(|row| scope.covers(row)).map(|row| row.element));
    }
    if elements.is_empty() {
        return Ok(None);
    }
    Ok(Some(Round { kind: RoundKind::Retry, work: Work::List(elements) }))
}

async fn all_rows(run: &Run) -> Result<Vec<Row>, ResultsError> {
    let (mut scan, mut all) = (run.scan(Detail::Rankings), Vec::new());
    while let Some(rows) = scan.next().await? {
        all.extend(rows);
    }
    Ok(all)
}

/// Returns the next round of the drift check, if one is still to run. These come after all that fetch rankings.
fn drift_round(run: &Run) -> Option<Round> {
    let check = run.plan.drift_check.as_ref()?;
    let kind = if !run.history.has_round(RoundKind::Recheck) {
        RoundKind::Recheck
    } else if run.plan.checks_replicas(check) && !run.history.has_round(RoundKind::CrossCheck) {
        RoundKind::CrossCheck
    } else {
        return None;
    };
    Some(Round { kind, work: Work::List(check.elements().collect()) })
}
