//! Recomputes stale cells, and writes a run's next version: a new run that shares its unchanged parts.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, stream};
use rufous_analysis::{Layer, Rescored, RowScorer, inherited_warnings, replace_judgements};
use rufous_client::Ranking;
use rufous_job::readers::JudgementOptions;
use rufous_job::{Element, Plan, RequestHash};
use rufous_metrics::Judgements;
use rufous_store::{
    Commit, Detail, Fetched, Journal, Record, Refreshed, Reuse, Row, Run, Tally, Usage, millis,
};

use crate::cell::Column;
use crate::fetch::Fetcher;
use crate::freshener::JUDGEMENTS;
use crate::judge::{CELLS_AT_ONCE, Context, Subject};
use crate::stale::Stale;
use crate::{Computed, FreshError, Fresheners};

pub(crate) struct Refresh<'a> {
    of: &'a Fresheners,
    old: &'a Run,
    contexts: &'a [Context],
    plan: Arc<Plan>,
    judgements: Arc<Judgements>,
    judgement_bytes: Vec<u8>,
    scorer: RowScorer,
    fetcher: Fetcher,
    first: Refreshed,
    began: Instant,
}

/// What became of one row's stale cells.
#[derive(Default)]
struct Outcome {
    recomputed: Vec<Column>,
    failed: Vec<(Column, String)>,
}

/// The changed judgements that a stale metric is to be computed with. If they cannot be read, it stays stale.
fn changed_judgements(old: &Run, contexts: &[Context], stale: &mut Stale) -> Option<Layer> {
    let (source, mut changed) = (&old.plan.judgements, None);
    for context in contexts.iter().filter(|it| it.column != Column::Rankings) {
        let is_stale = stale.open.values().any(|columns| columns.contains(&context.column));
        if !is_stale || !context.params.contains_key(JUDGEMENTS) {
            continue;
        }
        let layer = context.judgements.as_ref().map_err(String::clone).and_then(|file| {
            let options = JudgementOptions { format: None, ..source.options.clone() };
            let read = |options| Layer::read(file.path.clone(), file.bytes.clone(), options);
            let is_new = file.version != source.hash && changed.is_none();
            is_new.then(|| read(options)).transpose().map_err(|error| error.to_string())
        });
        match layer {
            Ok(layer) => changed = changed.or(layer),
            Err(reason) => stale.fail_where(old, |_, it| (it == context.column).then_some(&reason)),
        }
    }
    changed
}

impl<'a> Refresh<'a> {
    pub async fn new(
        of: &'a Fresheners,
        old: &'a Run,
        contexts: &'a [Context],
        stale: &mut Stale,
        warnings: &mut Vec<String>,
    ) -> Result<Self, FreshError> {
        let (began, environment) = (Instant::now(), &of.environment);
        let (mut plan, changed) =
            (Plan::clone(&old.plan), changed_judgements(old, contexts, stale));
        let (judgements, judgement_bytes) =
            replace_judgements(old, &mut plan, changed, warnings).await?;
        let plan = Arc::new(plan);
        let scorer = RowScorer::new(plan.clone(), judgements.clone(), &environment.plugins)
            .map_err(FreshError::Refused)?;
        let version = contexts.iter().find_map(|context| context.index_version.clone().ok());
        let secrets = of.secrets_of(&plan);
        let fetcher =
            Fetcher::new(&plan, secrets, &environment.clients, version.unwrap_or_default());
        let mut first = old.first_version();
        if plan.judgements.hash != old.plan.judgements.hash {
            first.rejudged = millis(SystemTime::now());
        }
        Ok(Self {
            of,
            old,
            contexts,
            plan,
            judgements,
            judgement_bytes,
            scorer,
            fetcher,
            first,
            began,
        })
    }

    fn has_new_judgements(&self) -> bool {
        self.plan.judgements.hash != self.old.plan.judgements.hash
    }

    /// The run that holds the values now, and how many cells were recomputed.
    pub async fn write(
        self,
        stale: &mut Stale,
        warnings: &[String],
    ) -> Result<(Run, u64), FreshError> {
        let (old, mut new, mut rewritten) = (self.old, None, BTreeMap::new());
        let (mut recomputed, mut has_new_rankings) = (0, false);
        // Backwards, so that of an element's rows the latest is met first.
        for (at, commit) in old.history.commits.iter().enumerate().rev() {
            let (first, last) = (commit.part.first_query, commit.part.last_query);
            let queries = Element::from((first, 0))..=Element::from((last, u64::MAX));
            let is_touched =
                self.has_new_judgements() || stale.open.range(queries).next().is_some();
            if !is_touched || old.history.kind_of(commit).is_check() {
                continue;
            }
            let mut rows = old.read_part(&commit.part, Detail::Rankings).await?;
            let columns = self.refresh_rows(&mut rows, stale).await;
            if columns.is_empty() && !self.has_new_judgements() {
                continue;
            }
            recomputed += columns.len() as u64;
            has_new_rankings |= columns.contains(&Column::Rankings);
            let run = match &mut new {
                Some(run) => run,
                None => new.insert(
                    old.create_rescored(self.plan.clone(), self.judgement_bytes.clone()).await?,
                ),
            };
            let part = run.write_part(&commit.part.name, &rows).await?;
            rewritten.insert(at, Commit { part, tally: Tally::of(&rows), ..commit.clone() });
        }
        let Some(run) = new else { return Ok((old.clone(), 0)) };

        let index_version = old.history.index_version().map(str::to_owned);
        let mut records = vec![
            Record::Refreshed(self.first.clone()),
            Record::Reuse(Reuse { index_version, ..Reuse::default() }),
        ];
        records.extend(old.history.rounds.iter().cloned().map(Record::Round));
        records
            .extend(inherited_warnings(old).chain(warnings.iter().cloned()).map(Record::Warning));
        for (at, commit) in old.history.commits.iter().enumerate() {
            if let Some(commit) = rewritten.remove(&at) {
                records.push(Record::Commit(commit));
            // The drift check would take new rankings for drift.
            } else if !(has_new_rankings && old.history.kind_of(commit).is_check()) {
                run.copy_part(old, &commit.part).await?;
                records.push(Record::Commit(commit.clone()));
            }
        }
        Ok((self.commit(run, records).await?, recomputed))
    }

    async fn commit(self, mut run: Run, records: Vec<Record>) -> Result<Run, FreshError> {
        let latest = self.of.latest().await?;
        if latest.id != self.old.id {
            let problem = "began during the read, and must stay the latest\n  fix: read again when it has ended";
            return Err(FreshError::Refused(format!("{} {problem}", latest.location())));
        }
        let mut journal = Journal::take_over(&mut run).await?;
        for record in journal.append(Usage::default(), records).await? {
            run.history.apply(record);
        }
        let (store, id) = (run.store.clone(), run.id.clone());
        let Self { judgements, began, .. } = self;
        (self.of.environment.end_run)(Rescored { run, journal, judgements, began }).await?;
        Ok(Run::open(&store, &self.plan.name, &id).await?)
    }

    /// Gives the column of each cell that it recomputed.
    async fn refresh_rows(&self, rows: &mut [Row], stale: &mut Stale) -> Vec<Column> {
        let mut work = Vec::new();
        for row in rows {
            if self.has_new_judgements() {
                self.replace(row, self.scorer.rescored(row, &mut Default::default()));
            }
            if let Some(columns) = stale.open.remove(&row.element) {
                work.push(async move { (row.element, self.refresh_row(row, &columns).await) });
            }
        }
        let at_once = CELLS_AT_ONCE.max(self.plan.limits.in_flight() as usize);
        let (mut outcomes, mut recomputed) =
            (stream::iter(work).buffer_unordered(at_once), Vec::new());
        while let Some((element, outcome)) = outcomes.next().await {
            recomputed.extend(outcome.recomputed);
            for (column, reason) in outcome.failed {
                stale.fail(column.name(&self.plan), element, &reason);
            }
        }
        recomputed
    }

    async fn refresh_row(&self, row: &mut Row, stale: &[Column]) -> Outcome {
        let mut outcome = Outcome::default();
        for context in self.contexts {
            let has_new_ranking = outcome.recomputed.contains(&Column::Rankings);
            let is_fresh = match context.active.function {
                _ if stale.contains(&context.column) => Ok(false),
                // Its policy has not seen the new ranking yet.
                Some(_) if has_new_ranking => context.is_fresh(self.subject(row)).await,
                _ => Ok(true),
            };
            let computed = match is_fresh {
                Ok(true) => continue,
                Ok(false) => self.compute(context, row).await,
                Err(reason) => Err(reason),
            };
            match computed {
                Ok(()) => {
                    context.column.set_refreshed(row, millis(SystemTime::now()));
                    outcome.recomputed.push(context.column);
                }
                Err(reason) => outcome.failed.push((context.column, reason)),
            }
        }
        outcome
    }

    fn subject<'r>(&'r self, row: &'r Row) -> Subject<'r> {
        Subject::new(self.old, &self.first, row)
    }

    async fn compute(&self, context: &Context, row: &mut Row) -> Result<(), String> {
        let (element, scratch) = (row.element, &mut Default::default());
        let computed = match &context.active.function {
            Some(function) => Some(context.ask(function, self.subject(row)).await?),
            None => None,
        };
        match (context.column, computed) {
            (Column::Rankings, None) => {
                let answers = context.attempt(self.fetcher.fetch(element)).await?;
                self.replace(row, self.scorer.row_of_all(element, &answers, scratch));
            }
            (Column::Rankings, Some(Computed::Hits(hits))) => {
                let ranking = Ranking::from_hits(&hits);
                // Under no request's hash, so that no job takes it for the service's answer.
                let mut fetched = Fetched::now(RequestHash::default(), ranking, Duration::ZERO, 0);
                fetched.index_version = Some(context.index_version.clone().unwrap_or_default());
                self.replace(row, self.scorer.row(element, &Ok(fetched.into()), scratch));
            }
            (Column::Metric(metric), None) => {
                row.scores[metric] = self.scorer.rescored(row, scratch).scores[metric];
            }
            (Column::Metric(metric), Some(Computed::Value(value))) if value.is_finite() => {
                row.scores[metric] = Ok(value);
            }
            (Column::Rankings, _) => return Err("the score function gave no hits".to_owned()),
            _ => return Err("the score function gave no finite value".to_owned()),
        }
        Ok(())
    }

    /// Metrics follow their ranking and the judgements, but for those with a score function of their own.
    fn replace(&self, row: &mut Row, new: Row) {
        let old = std::mem::replace(row, new);
        Column::Rankings.set_refreshed(row, Column::Rankings.refreshed(&old));
        for metric in 0..row.scores.len() {
            let column = Column::Metric(metric);
            let is_own = |it: &Context| it.column == column && it.active.function.is_some();
            if old.failure.is_none() && self.contexts.iter().any(is_own) {
                row.scores[metric] = old.scores[metric];
                column.set_refreshed(row, column.refreshed(&old));
            } else {
                column.set_refreshed(row, millis(SystemTime::now()));
            }
        }
    }
}
