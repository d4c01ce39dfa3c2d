//! Writes a run's next version: a new run that shares the parts in which nothing was stale.

mod cells;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rufous_analysis::{Layer, Rescored, RowScorer, inherited_warnings, replace_judgements};
use rufous_job::readers::JudgementOptions;
use rufous_job::{Element, Plan};
use rufous_metrics::Judgements;
use rufous_store::{Commit, Detail, Record, Refreshed, Run, Tally, millis};

use crate::cell::Column;
use crate::fetch::Fetcher;
use crate::freshener::JUDGEMENTS;
use crate::judge::Context;
use crate::stale::Stale;
use crate::{FreshError, Fresheners};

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
            let is_new = file.version != source.version() && changed.is_none();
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
            warnings.extend(old.plan.judgements.base.is_some().then(|| {
                let (file, location) = (&plan.judgements.file, old.location());
                format!("{file} has changed, and replaces the labels that were added to {location}\n  fix: add them again with `rufous rescore --add`")
            }));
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

        let is_rescore = self.first.is_rescore && !has_new_rankings;
        let mut records = vec![
            Record::Refreshed(Refreshed { is_rescore, ..self.first.clone() }),
            Record::Stale(stale.marks()),
        ];
        let warnings = inherited_warnings(old).chain(warnings.iter().cloned());
        records.extend(warnings.chain(stale.warnings()).map(Record::Warning));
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

    async fn commit(self, run: Run, records: Vec<Record>) -> Result<Run, FreshError> {
        let latest = self.of.latest().await?;
        if latest.id != self.old.id {
            let problem = "began during the read, and must stay the latest\n  fix: read again when it has ended";
            return Err(FreshError::Refused(format!("{} {problem}", latest.location())));
        }
        let (store, id) = (run.store.clone(), run.id.clone());
        let made = Rescored::commit(self.old, run, records, self.judgements, self.began).await?;
        (self.of.environment.end_run)(made).await?;
        Ok(Run::open(&store, &self.plan.name, &id).await?)
    }
}
