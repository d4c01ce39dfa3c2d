//! A run's stored rankings, scored anew into another run of its job. No request is sent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use rufous_job::{Formula, InputError, Naming, Plan, PlannedMetric};
use rufous_metrics::{Judgements, Scoring, Scratch};
use rufous_store::{Commit, Detail, Journal, Record, Reuse, Row, Run, Tally, Usage};

use crate::layers::{self, Layer};
use crate::{AnalysisError, Plugins, RowScorer};

/// What is to differ from the stored run.
pub struct Changes {
    /// In place of the run's judgements, if there are any.
    pub replacing: Vec<Layer>,
    /// Laid over the judgements, in order.
    pub added: Vec<Layer>,
    pub metrics: Vec<PlannedMetric>,
    pub scoring: Scoring,
}

/// A run that holds all its scores, and lacks only its wrap-up and its ending.
pub struct Rescored {
    pub run: Run,
    pub journal: Journal,
    pub judgements: Arc<Judgements>,
    pub began: Instant,
}

impl Rescored {
    /// Journals `records` after `old`'s rounds and index version. One entry commits every part, so a
    /// run that is cut off has no rows at all.
    pub async fn commit(
        old: &Run,
        mut run: Run,
        records: Vec<Record>,
        judgements: Arc<Judgements>,
        began: Instant,
    ) -> Result<Self, AnalysisError> {
        let index_version = old.history.index_version().map(str::to_owned);
        let rounds = old.history.rounds.iter().cloned().map(Record::Round);
        let inherited = rounds.chain([Record::Reuse(Reuse { index_version, ..Reuse::default() })]);
        let mut journal = Journal::take_over(&mut run).await?;
        for record in journal.append(Usage::default(), inherited.chain(records).collect()).await? {
            run.history.apply(record);
        }
        Ok(Self { run, journal, judgements, began })
    }
}

pub async fn rescore(old: &Run, changes: Changes) -> Result<Rescored, AnalysisError> {
    let began = Instant::now();
    let Changes { replacing, added, metrics, scoring } = changes;
    let mut plan = Plan { metrics, scoring, ..Plan::clone(&old.plan) };
    plan.fit_merge_to_metrics();
    check_can_rescore(old, &plan)?;
    let mut warnings = Vec::new();
    let (layer, mut unranked) = rejudge(old, &mut plan, replacing, added, &mut warnings).await?;
    let (plan, judgements) = (Arc::new(plan), Arc::new(layer.judgements));
    let scorer = RowScorer::new(plan.clone(), judgements.clone(), &Plugins::new())
        .map_err(|problem| InputError::new(&plan.judgements.file, problem).at("the metrics"))?;

    let run = old.create_rescored(plan.clone(), layer.bytes).await?;
    let mut records = vec![Record::Stale(old.history.stale.clone())];
    let (mut scratch, mut most_hits) = (Scratch::default(), 0);
    for commit in &old.history.commits {
        let mut rows = old.read_part(&commit.part, Detail::Rankings).await?;
        for row in &mut rows {
            *row = scorer.rescored(row, &mut scratch);
            unranked.cross_off(&plan, row);
            most_hits = most_hits.max(row.fetched.as_ref().map_or(0, |it| it.ranking.len()));
        }
        let part = run.write_part(&commit.part.name, &rows).await?;
        records.push(Record::Commit(Commit { part, tally: Tally::of(&rows), ..commit.clone() }));
    }
    warnings.extend(unranked.warning());
    warnings.extend(depth_warnings(&old.plan, &plan, most_hits));
    warnings.extend(inherited_warnings(old));
    records.extend(warnings.into_iter().map(Record::Warning));
    Rescored::commit(old, run, records, judgements, began).await
}

fn check_can_rescore(old: &Run, plan: &Plan) -> Result<(), InputError> {
    if !old.history.is_finished() {
        return Err(InputError::new(old.location(), "it has not run to its end")
            .fix("complete it with `rufous run --resume`, or name a finished run's folder"));
    }
    match plan.plugins().next() {
        None => Ok(()),
        Some(name) => Err(InputError::new(
            old.location(),
            format!("custom:{name} can be computed only by the program that registers it"),
        )
        .fix("name the other metrics with --metric")),
    }
}

/// Gives the plan these judgements in place of the run's, or else reads the run's.
pub async fn replace_judgements(
    old: &Run,
    plan: &mut Plan,
    replacing: Option<Layer>,
    warnings: &mut Vec<String>,
) -> Result<(Arc<Judgements>, Vec<u8>), AnalysisError> {
    let (layer, _) = rejudge(old, plan, Vec::from_iter(replacing), Vec::new(), warnings).await?;
    Ok((Arc::new(layer.judgements), layer.bytes))
}

/// Gives the plan its new judgements.
async fn rejudge(
    old: &Run,
    plan: &mut Plan,
    mut replacing: Vec<Layer>,
    mut added: Vec<Layer>,
    warnings: &mut Vec<String>,
) -> Result<(Layer, Unranked), AnalysisError> {
    let (source, queries) = (&old.plan.judgements, &old.plan.queries);
    let bytes = old.judgement_bytes().await?.to_vec();
    let stored = Layer::read(source.file.clone(), bytes, source.options.clone())?;
    let stored = Layer { source: source.clone(), ..stored };
    if replacing.is_empty() && added.is_empty() {
        return Ok((stored, Unranked::default()));
    }
    let naming = Naming::of(queries, &replacing.first().unwrap_or(&stored).judgements);
    for layer in replacing.iter_mut().chain(&mut added) {
        layer.check(queries, naming)?;
        warnings.append(&mut layer.warnings);
    }
    let unranked = Unranked::new(&layers::flatten(&added, queries, naming));
    let (mut stack, replaced) =
        if replacing.is_empty() { (vec![stored], None) } else { (replacing, Some(stored)) };
    stack.extend(added);
    let merged = layers::merge(stack, queries, naming)?;

    naming.link(&mut plan.queries, &merged.judgements);
    plan.judgements = merged.source.clone();
    plan.inputs.remove(&source.file);
    plan.inputs.insert(merged.source.file.clone(), merged.source.hash.clone());
    warnings.extend(replaced.and_then(|replaced| loss_warning(old, &replaced, plan, &merged)));
    warnings.extend(plan.unjudged_queries_warning());
    Ok((merged, unranked))
}

/// A filled-in `unjudged` file shares no pair with the judgements that it is meant to add to.
fn loss_warning(old: &Run, before: &Layer, plan: &Plan, after: &Layer) -> Option<String> {
    let (before, after) = (&before.judgements, &after.judgements);
    let (mut lost, mut total) = (0_usize, 0_usize);
    for (was, is) in old.plan.queries.iter().zip(&plan.queries) {
        let Some(was) = was.judged_as.as_ref().and_then(|name| before.query(name)) else {
            continue;
        };
        let is = is.judged_as.as_ref().and_then(|name| after.query(name));
        for (id, _) in before.judged(was).filter(|(_, grade)| *grade >= 0.0) {
            total += 1;
            lost += usize::from(is.and_then(|query| after.grade(query, id)).is_none());
        }
    }
    (2 * lost > total).then(|| {
        format!(
            "{} replaces the run's judgements, and drops {lost} of their {total}\n  \
             fix: to keep them, as for a filled-in `unjudged` file, use `rufous rescore {} --add FILE`",
            plan.judgements.file,
            old.location()
        )
    })
}

/// By query, the added documents that no ranking has held so far.
#[derive(Default)]
struct Unranked(BTreeMap<String, BTreeSet<String>>);

impl Unranked {
    fn new(added: &Judgements) -> Self {
        let ids = |query| added.judged(query).map(|(id, _)| id.to_owned()).collect();
        Self(
            added
                .queries()
                .enumerate()
                .map(|(query, name)| (name.to_owned(), ids(query)))
                .collect(),
        )
    }

    fn cross_off(&mut self, plan: &Plan, row: &Row) {
        let name = plan.queries[row.element.query as usize].judged_as.as_ref();
        if let Some((ids, fetched)) =
            name.and_then(|name| self.0.get_mut(name)).zip(row.fetched.as_ref())
        {
            for id in fetched.ranking.ids() {
                ids.remove(id);
            }
        }
    }

    fn warning(&self) -> Option<String> {
        let (query, id) = self.0.iter().find_map(|(query, ids)| Some((query, ids.first()?)))?;
        let count: usize = self.0.values().map(BTreeSet::len).sum();
        Some(format!(
            "no stored ranking holds {count} of the added documents, such as {id:?} for {query:?}; \
             if a spreadsheet changed them (007 to 7), open the file with its columns as text"
        ))
    }
}

fn depth_warnings(old: &Plan, new: &Plan, most_hits: usize) -> Vec<String> {
    let is_new =
        |metric: &&PlannedMetric| old.metrics.iter().all(|old| old.formula != metric.formula);
    let warning = |metric: &PlannedMetric| {
        let Formula::Ranked(ranked) = &metric.formula else { return None };
        let reach = match ranked.depth() {
            Some(depth) if depth <= most_hits => return None,
            Some(depth) => format!("looks at {depth} hits"),
            None => "has no cut-off".to_owned(),
        };
        Some(format!(
            "{} {reach}, but no stored ranking has more than {most_hits}; a run that asks for more may score otherwise",
            metric.name
        ))
    };
    new.metrics.iter().filter(is_new).filter_map(warning).collect()
}

/// What was wrong when the rankings were fetched still is. An earlier rescore's own warnings lapse.
pub fn inherited_warnings(old: &Run) -> impl Iterator<Item = String> {
    const MARK: &str = "when the rankings were fetched: ";
    old.history.warnings.iter().filter_map(|warning| match old.rescored_from {
        None => Some(format!("{MARK}{warning}")),
        Some(_) => warning.starts_with(MARK).then(|| warning.clone()),
    })
}
