//! A job's runs over time.

use rufous_analysis::{Leaderboard, Standing};
use rufous_model::{Diagnostic, Plan, Query, Search};
use rufous_store::{ResultsError, Run, Status, Store};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Results;

/// A job's runs, as `rufous history` lists them.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct JobHistory {
    /// The runs, the oldest first.
    pub runs: Vec<PastRun>,
    /// Names the runs that could not be read.
    pub warnings: Vec<String>,
}

/// One run in a [`JobHistory`].
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PastRun {
    /// Its number, which names its folder.
    pub id: String,
    /// When it began, in RFC 3339.
    pub time: String,
    /// `run`, `rescore`, or `fresh` for what a fresh read has made.
    pub kind: &'static str,
    /// How it ended. Absent if it is still going, or was killed.
    pub status: Option<Status>,
    /// What was written about it with `--note`.
    pub note: Option<String>,
    /// Each metric's mean under the baseline, or without one under the best setting. It is empty
    /// unless the run came to its end.
    pub metrics: Map<String, Value>,
    /// Whether those means hold estimates for unjudged hits.
    pub estimated: bool,
    /// The setting with the best mean among those that meet the job's guardrails.
    pub best: Option<Standing>,
    /// Which of `judgements`, `queries` and `job` differ from those of the run before.
    pub changed: Vec<&'static str>,
}

impl Results {
    /// Lists all runs of this run's job.
    pub async fn history(&self) -> Result<JobHistory, ResultsError> {
        Self::history_of(&self.run.root_store().await?, &self.run.plan.name).await
    }

    /// Lists all runs of the job with this name.
    #[doc(hidden)]
    pub async fn history_of(store: &Store, name: &str) -> Result<JobHistory, ResultsError> {
        let mut history = JobHistory { runs: Vec::new(), warnings: Vec::new() };
        let mut earlier: Option<Run> = None;
        for id in Run::ids(store, name).await? {
            let read = async {
                let Some(run) = Run::open_if_made(store, name, &id).await? else {
                    return Ok::<_, ResultsError>(None);
                };
                Ok(Some((describe(&run, earlier.as_ref()).await?, run)))
            };
            match read.await {
                Ok(Some((described, run))) => {
                    history.runs.push(described);
                    earlier = Some(run);
                }
                Ok(None) => {}
                Err(error) => history.warnings.push(format!("run {id} is left out: {error}")),
            }
        }
        Ok(history)
    }

    /// Opens the last finished run before the one whose rankings this one has. Rescores are passed over.
    pub async fn previous(&self) -> Result<Self, ResultsError> {
        let (store, name) = (self.run.root_store().await?, &self.run.plan.name);
        let number = |id: &str| id.parse::<u64>().unwrap_or_default();
        // This is the run that fetched the rankings, or else the earliest rescore of it so far.
        let mut origin = number(rescored_run(&self.run).unwrap_or(&self.run.id));
        for id in Run::ids(&store, name).await?.iter().rev() {
            if number(id) > origin {
                continue;
            }
            let Some(run) = Run::open_if_made(&store, name, id).await? else { continue };
            match rescored_run(&run) {
                Some(rescored) if number(id) == origin => origin = number(rescored),
                None if number(id) < origin && run.history.is_finished() => {
                    return Ok(Self { run });
                }
                _ => {}
            }
        }
        let problem = format!("the job has no finished run before {}", self.location());
        Err(Diagnostic::new(problem)
            .fix("run it again; `rufous history` lists its runs")
            .console_fix("run it again")
            .into())
    }

    /// Opens another run of this run's job, by its number.
    #[doc(hidden)]
    pub async fn sibling(&self, number: u64) -> Result<Self, ResultsError> {
        let (store, id) = (self.run.root_store().await?, format!("{number:04}"));
        let missing = Diagnostic::new(format!("the job has no run {id}"))
            .fix("`rufous history` lists its runs");
        Ok(Self { run: Run::open_if_made(&store, &self.run.plan.name, &id).await?.ok_or(missing)? })
    }
}

/// Returns the id of the run that this one is a rescore of.
fn rescored_run(run: &Run) -> Option<&str> {
    run.rescored_from.as_deref().filter(|_| run.history.refreshed.is_none())
}

async fn describe(run: &Run, earlier: Option<&Run>) -> Result<PastRun, ResultsError> {
    let board = match run.history.is_finished() {
        true => run.summary().await?.leaderboard.map(Leaderboard::from),
        false => None,
    };
    let shown = board.as_ref().and_then(|board| board.baseline.as_ref().or(board.top.first()));
    let metrics = shown.map(|standing| standing.metrics.clone()).unwrap_or_default();
    Ok(PastRun {
        id: run.id.clone(),
        time: run.started_at.clone(),
        kind: match rescored_run(run) {
            Some(_) => "rescore",
            None if run.rescored_from.is_some() => "fresh",
            None => "run",
        },
        status: run.history.ending.as_ref().map(|ending| ending.status),
        note: run.note().await?,
        metrics,
        estimated: run.has_estimates(),
        best: board.and_then(|board| board.best),
        changed: earlier.map(|earlier| changes(&earlier.plan, &run.plan)).unwrap_or_default(),
    })
}

fn changes(old: &Plan, new: &Plan) -> Vec<&'static str> {
    let is_same_query = |(old, new): (&Query, &Query)| {
        (&old.id, &old.text, old.weight, &old.columns)
            == (&new.id, &new.text, new.weight, &new.columns)
    };
    let has_same_queries = old.queries.len() == new.queries.len()
        && old.queries.iter().zip(&new.queries).all(is_same_query);
    let how = |search: &Search| (search.strategy, search.budget, search.seed);
    // Limits, timeouts and retries change no score.
    let is_same_job = (&old.sources, &old.grid, &old.variables) == (&new.sources, &new.grid, &new.variables)
        && (&old.metrics, &old.scoring) == (&new.metrics, &new.scoring)
        && old.guardrails == new.guardrails
&& old.search.as_ref().map(how) == new.search.as_ref().map(how)
        // These two hold a value for each query.
        && (!has_same_queries || (&old.merge, &old.annotations) == (&new.merge, &new.annotations));
    let kept = [
        ("judgements", old.has_judgements_of(new)),
        ("queries", has_same_queries),
        ("job", is_same_job),
    ];
    kept.into_iter().filter(|(_, is_kept)| !is_kept).map(|(name, _)| name).collect()
}
