//! A run's rankings, held in memory so that any set of labels can be laid over them.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use rufous_judging::{
    Estimates, GradeModel, Grades, JudgementSet, Opinion, Pair, Pool, PooledQuery, QueryGrades,
    RecordedDraw, Scores,
};
use rufous_metrics::{ExpectedMetric, Judgements, Scorer, Unjudged};
use rufous_model::{
    Diagnostic, Element, Formula, JudgementKey, LabelKind, Plan, Query, QueryKey, Row, Scale,
    content_hash,
};
use rufous_store::{Detail, Draw, ResultsError, Run};
use serde_json::json;

use crate::guardrails::GuardrailTable;
use crate::judgements::{file_judgements, stored_judgements};
use crate::latency::LatencyTurns;
use crate::pass::{Pass, in_background};
use crate::table::{MetricTables, QueryScores, RunKind, ScoreTable, SettingScore};
use crate::verdict::Agreement;

/// A run's pooled rankings, with its judgement file.
pub struct Study {
    /// The run's plan, in which every query that can be labelled counts.
    pub(super) plan: Arc<Plan>,
    pub(super) pool: Arc<Pool>,
    pub(super) keys: Vec<QueryKey>,
    pub(super) queries_by_key: HashMap<QueryKey, Vec<usize>>,
    /// A hash of what the run asks, which all runs of an unchanged job share.
    pub(super) question: String,
    file: Arc<Judgements>,
    /// Each query's index in the file.
    links: Vec<Option<usize>>,
    /// The elements whose request failed, in order.
    failed: Vec<Element>,
    /// The stored scores of the metrics that guardrails name, and that take no estimates.
    stored: Vec<ScoreTable>,
    latency: Arc<LatencyTurns>,
}

/// What a set says about a study's run, at one version.
#[derive(Clone)]
pub struct Evidence {
    /// The grades that count, whoever gave them.
    pub grades: Grades,
    /// People's grades alone, where a model or clicks have given some too, with the higher of those.
    peoples: Option<(Grades, LabelKind)>,
    /// The draws for people that were made for the study's question.
    pub(super) draws: Vec<RecordedDraw>,
    /// Those for the model that has given the latest grade.
    pub(super) model_draws: Vec<RecordedDraw>,
}

impl Evidence {
    pub(super) fn peoples(&self) -> &Grades {
        self.peoples.as_ref().map_or(&self.grades, |(grades, _)| grades)
    }

    pub(super) fn has_machine_grades(&self) -> bool {
        self.peoples.is_some()
    }

    pub fn is_judged_by_people(&self, pair: Pair) -> bool {
        self.peoples().of(pair).is_some()
    }

    /// Counts the pooled pairs whose grade is not people's.
    pub fn machine_pairs(&self) -> u64 {
        let differs = |pair: &Pair| self.grades.of(*pair) != self.peoples().of(*pair);
        self.grades.pairs().filter(differs).count() as u64
    }

    /// Holds a model's or the clicks' grades against people's, on the pooled pairs that have both.
    pub fn agreement(&self) -> Option<Agreement> {
        let (grades, judges) = self.peoples.as_ref()?;
        Agreement::of(
            *judges,
            &Vec::from_iter(grades.pairs().filter_map(|it| grades.of(it).zip(grades.hint(it)))),
        )
    }
}

impl Study {
    /// Reads a run, to lay a set over its judgement file.
    pub fn read(run: &Run) -> Pass<'_, Arc<Self>> {
        Box::pin(async move { Self::over(run, file_judgements(run).await?, None).await })
    }

    /// Reads the rankings of only this many queries, the heaviest of those that count. The other
    /// queries seem untried, so it is no ground for an assessment.
    pub fn read_heaviest_queries(run: &Run, count: usize) -> Pass<'_, Arc<Self>> {
        Box::pin(async move { Self::over(run, file_judgements(run).await?, Some(count)).await })
    }

    /// Returns whether a run's stored scores lack estimates, or the grades that a judge has given since.
    pub fn has_partial_labels(plan: &Plan) -> bool {
        plan.estimates_for(0) || (plan.judge().is_some() && plan.has_judgements())
    }

    /// Scores all that a run has sent so far by the labels that it has, and by estimates for the
    /// rest if it takes any. A search steers by these tables.
    pub fn estimated_tables(run: &Run) -> Pass<'_, MetricTables> {
        Box::pin(async move {
            let study = Self::over(run, stored_judgements(run).await?, None).await?;
            let estimate = move || {
                let grades = study.grades(None, Opinion::Anyones);
                let model = GradeModel::fit(&study.pool, &grades);
                let mut metrics = study.plan.guarded_metrics();
                metrics.insert(0);
                let mut tables = Vec::new();
                for metric in metrics {
                    let mut table = ScoreTable::of_all_scores(&study.plan, metric);
                    study.each_query(metric, &grades, &model, study.plan.estimates(), |query| {
                        table.add(query)
                    })?;
                    tables.push(table);
                }
                Ok(MetricTables::new(0, tables))
            };
            in_background(estimate).await
        })
    }

    /// Fits the estimates by the labels that a run has so far.
    pub(crate) async fn stored_estimates(run: &Run) -> Result<Estimates, ResultsError> {
        let study = Self::over(run, stored_judgements(run).await?, None).await?;
        Ok(in_background(move || study.estimates_under(&study.grades(None, Opinion::Anyones)))
            .await)
    }

    /// Holds the scores under these grades against the run's guardrails.
    pub(super) fn guardrails(
        &self,
        grades: &Grades,
        model: &GradeModel,
        estimates: bool,
    ) -> Result<GuardrailTable, Diagnostic> {
        let mut table = GuardrailTable::new(&self.plan, self.latency.clone());
        for metric in self.plan.guarded_metrics() {
            self.each_query(metric, grades, model, estimates, |query| table.add(metric, query, 0))?;
        }
        Ok(table)
    }

    /// Visits each query's scores under a metric. With `estimates`, the model's stand in for missing grades.
    fn each_query(
        &self,
        metric: usize,
        grades: &Grades,
        model: &GradeModel,
        estimates: bool,
        mut visit: impl FnMut(&QueryScores),
    ) -> Result<(), Diagnostic> {
        if let Some(stored) = self.stored.iter().find(|table| table.metric() == metric) {
            stored.queries().for_each(visit);
            return Ok(());
        }
        let expected = self.metric(metric, model)?;
        let scores = Scores::new(&self.pool, &expected, grades, estimates.then_some(model));
        self.query_scores(&scores, metric).for_each(|query| visit(&query));
        Ok(())
    }

    async fn over(
        run: &Run,
        file: Arc<Judgements>,
        most_queries: Option<usize>,
    ) -> Result<Arc<Self>, ResultsError> {
        let mut plan = Plan::clone(&*run.loaded_plan().await?);
        let link = |name: &Option<String>| file.query(name.as_ref()?);
        let links = match plan.applied_set.is_some() {
            true => JudgementKey::of(&plan.queries, &file).find(&plan.queries, &file),
            false => plan.queries.iter().map(|query| link(&query.judged_as)).collect(),
        };
        let may_label_all = plan.judge().is_some() || !plan.judgement_file().exists();
        if plan.scoring.unjudged == Unjudged::Estimate || may_label_all {
            plan.queries.iter_mut().for_each(|query| query.judged_as = Some(query.id.clone()));
        }
        let mut queries = Vec::from_iter(plan.queries.iter().map(|_| PooledQuery::default()));
        let plain =
            plan.guarded_metrics().into_iter().filter(|metric| plan.estimable(*metric).is_none());
        let mut stored =
            Vec::from_iter(plain.map(|metric| ScoreTable::of_all_scores(&run.plan, metric)));
        let latency = LatencyTurns::read(run).await?;
        let scans = match most_queries {
            None => vec![run.scan(Detail::Rankings)],
            Some(count) => heaviest_queries(&plan, count)
                .map(|query| run.scan_query(query, Detail::Rankings))
                .collect(),
        };
        let mut failed = Vec::new();
        for mut scan in scans {
            while let Some(rows) = scan.next().await? {
                failed
                    .extend(rows.iter().filter(|row| row.failure.is_some()).map(|row| row.element));
                queries[rows[0].element.query as usize] = pooled_query(&plan, &rows);
                for table in &mut stored {
                    table.add_rows(&rows);
                }
            }
        }
        let build = move || {
            let keys = plan.query_keys();
            let mut queries_by_key: HashMap<_, Vec<_>> = HashMap::default();
            for (query, key) in keys.iter().enumerate() {
                queries_by_key.entry(key.clone()).or_default().push(query);
            }
            let question = json!([plan.name, plan.grid, plan.metrics[0].formula, keys]).to_string();
            let (question, pool) =
                (content_hash(question.as_bytes()), Arc::new(Pool::new(queries)));
            Self {
                plan: Arc::new(plan),
                pool,
                keys,
                queries_by_key,
                question,
                file,
                links,
                failed,
                stored,
                latency,
            }
        };
        Ok(Arc::new(in_background(build).await))
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn key(&self, query: usize) -> &QueryKey {
        &self.keys[query]
    }

    pub fn id(&self, pair: Pair) -> &str {
        &self.pool.queries[pair.query].ids[pair.document]
    }

    pub fn best_rank(&self, pair: Pair) -> usize {
        self.pool.queries[pair.query].best_ranks[pair.document]
    }

    /// Lists the pairs that a label for this query and document belongs to. Queries that differ only
    /// in their id or their letter case share their labels.
    pub fn pairs<'a>(
        &'a self,
        key: &QueryKey,
        id: &'a str,
    ) -> impl Iterator<Item = Pair> + use<'a> {
        let queries = self.queries_by_key.get(key).into_iter().flatten();
        queries.filter_map(move |&query| {
            Some(Pair { query, document: self.pool.queries[query].document(id)? })
        })
    }

    /// Returns the first query that has this key.
    pub fn query(&self, key: &QueryKey) -> Option<&Query> {
        Some(&self.plan.queries[*self.queries_by_key.get(key)?.first()?])
    }

    /// Returns the scale of the job's labels.
    pub fn scale(&self, set: &JudgementSet) -> Scale {
        set.scale_for(&self.plan, &self.file)
    }

    fn grades(&self, set: Option<&JudgementSet>, opinion: Opinion) -> Grades {
        let of_query = |(query, pooled): (usize, &PooledQuery)| {
            let of_file = self.links[query].into_iter().flat_map(|link| self.file.labelled(link));
            let of_set = set.map(|set| set.pairs_of(&self.keys[query])).unwrap_or_default();
            QueryGrades::new(pooled, of_file, &of_set, opinion)
        };
        Grades(self.pool.queries.iter().enumerate().map(of_query).collect())
    }

    pub fn evidence(&self, set: &JudgementSet) -> Evidence {
        let of_file = self.plan.judgement_file().kinds.keys().copied();
        let kinds = set.labels().iter().map(|label| label.kind).chain(of_file);
        let machine = kinds.filter(|kind| *kind != LabelKind::Person).max();
        let draws_for = |judge: Option<&str>| {
            let is_ours =
                |draw: &Draw| draw.question == self.question && draw.judge.as_deref() == judge;
            Vec::from_iter(set.draws().iter().filter(|it| is_ours(&it.draw)).cloned())
        };
        let prompt = set.latest_prompt(|key| self.queries_by_key.contains_key(key));
        let mut model_draws = prompt.map(|it| draws_for(Some(it))).unwrap_or_default();
        model_draws.iter_mut().for_each(|it| self.leave_out_unanswered(&mut it.draw, set));
        Evidence {
            grades: self.grades(Some(set), Opinion::Anyones),
            peoples: machine.map(|kind| (self.grades(Some(set), Opinion::Peoples), kind)),
            draws: draws_for(None),
            model_draws,
        }
    }

    /// Lists the pairs of the queries that count, the most disputed among all settings first.
    pub fn by_dispute(&self) -> Vec<Pair> {
        self.pool.by_dispute()
    }

    /// Returns one of the plan's metrics in the form that takes a model's estimates.
    pub(super) fn metric(
        &self,
        index: usize,
        model: &GradeModel,
    ) -> Result<ExpectedMetric, Diagnostic> {
        // Only the highest grade matters to a metric's parameters.
        let judgements = Judgements::from_iter([("", "any", model.highest_given)]);
        let scoring =
            rufous_metrics::Scoring { unjudged: Unjudged::Estimate, ..self.plan.scoring.clone() };
        let scorer = Scorer::new(self.plan.ranked_metrics(), &scoring, Arc::new(judgements))?;
        let metric =
            self.plan.estimable(index).and_then(|it| scorer.expected(it, &model.distribution));
        metric.ok_or_else(|| {
            let name = &self.plan.metrics[index].name;
            Diagnostic::new(format!(
                "no estimate of an unjudged hit can stand in for its grade in {name}"
            ))
            .fix("put a metric such as nDCG@10 first, by its standard formula")
        })
    }

    /// Fits the estimates for all of the plan's metrics.
    pub fn estimates(&self, evidence: &Evidence) -> Estimates {
        self.estimates_under(&evidence.grades)
    }

    fn estimates_under(&self, grades: &Grades) -> Estimates {
        let model = GradeModel::fit(&self.pool, grades);
        let metrics = (0..self.plan.metrics.len()).map(|it| self.metric(it, &model).ok()).collect();
        Estimates::new(self.pool.clone(), grades, model, metrics)
    }

    /// Lists the scores of each query that has rows, as a table takes them.
    pub(super) fn query_scores<'a>(
        &'a self,
        scores: &'a Scores,
        metric: usize,
    ) -> impl Iterator<Item = QueryScores> {
        (0..self.plan.queries.len() as u32).filter_map(move |query| {
            let score = |(setting, value)| {
                let has_failed = self.failed.binary_search(&Element { query, setting }).is_ok();
                SettingScore { setting, value, is_missing: has_failed, has_failed, is_stale: false }
            };
            let scores = Vec::from_iter(scores.of_query(query as usize).into_iter().map(score));
            (!scores.is_empty()).then(|| QueryScores::new(&self.plan, metric, query, scores))
        })
    }
}

/// Lists the heaviest of the queries that can be labelled, in the order of the plan.
fn heaviest_queries(plan: &Plan, count: usize) -> impl Iterator<Item = u32> + use<> {
    let mut queries =
        Vec::from_iter((0..).zip(&plan.queries).filter(|(_, it)| it.judged_as.is_some()));
    queries.sort_by(|(_, a), (_, b)| b.weight.total_cmp(&a.weight));
    BTreeSet::from_iter(queries.into_iter().take(count).map(|(index, _)| index)).into_iter()
}

/// Pools one query's rows, as deep as the plan's metrics look.
fn pooled_query(plan: &Plan, rows: &[Row]) -> PooledQuery {
    let depth_of = |formula: &Formula| match formula {
        Formula::Ranked(metric) if metric.takes_estimates() => metric.depth().unwrap_or(usize::MAX),
        _ => 0,
    };
    let depth = plan.metrics.iter().map(|metric| depth_of(&metric.formula)).max().unwrap_or(0);
    let rankings = rows.iter().map(|row| (row.element.setting, row.scored_ids(plan).take(depth)));
    let mut pooled = PooledQuery::new(rankings);
    let (index, kind) = (rows[0].element.query, RunKind::of(plan));
    let query = &plan.queries[index as usize];
    let is_left_out =
        kind.leaves_out_failed_queries() && rows.iter().all(|row| row.failure.is_some());
    pooled.weight = if is_left_out || query.judged_as.is_none() { 0.0 } else { query.weight };
    pooled.is_training = kind.is_training(index);
    pooled
}
