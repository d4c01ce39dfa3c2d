//! Sends a playground's searches, with the job file that its run was started with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use rufous_analysis::explanation::{Explanation, ShownRanking};
use rufous_analysis::{file_judgements, stored_judgements};
use rufous_job::OneSearch;
use rufous_judging::JudgementSet;
use rufous_metrics::Judgements;
use rufous_model::{
    Diagnostic, Document, Element, LabelKind, Limits, Plan, QueryKey, Row, Scale, normal_query,
};
use rufous_results::Results;
use rufous_results::judgements::check_rater;
use rufous_run::{JobId, fetch_row};
use rufous_store::{Label, Run};
use serde::Deserialize;
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::console::job::variables;

use crate::console::recent::Recent;
use crate::error::ApiError;
use crate::job_memory::Variables;
use crate::kept_jobs::KeptJob;
use crate::probe::shorten_timeouts;
use crate::sent_job::SentJob;
use crate::server::{Server, blocking};

const ANSWERS_KEPT: usize = 64;
const LONGEST_TEXT: usize = 4096;
const ONLY_ELEMENT: Element = Element { query: 0, setting: 0 };

/// What the page asks for.
#[derive(Deserialize)]
pub(super) struct Trial {
    pub basis: String,
    /// Changes when the user asks anew. Until then, a ranking is fetched once.
    round: String,
    query: String,
    columns: BTreeMap<String, String>,
    params: Map<String, Value>,
    variables: Variables,
}

#[derive(Deserialize)]
pub(super) struct Grade {
    pub basis: String,
    rater: String,
    query: QueryKey,
    id: String,
    /// `None` takes the rater's grade back.
    grade: Option<f64>,
}

pub(super) struct Bench {
    run: Run,
    kept: KeptJob,
    sent: Arc<std::sync::Mutex<SentJob>>,
    judgements: Arc<Judgements>,
    documents: HashMap<String, Document>,
    set: Mutex<JudgementSet>,
    scale: Scale,
    answers: Recent<Answer>,
    /// When the job's rate allows the next search. It is held during one, so they go one at a time.
    next_search: Mutex<Instant>,
}

/// What the service has answered under one setting.
struct Answer {
    plan: Arc<Plan>,
    row: Row,
    documents: HashMap<String, Document>,
}

impl Bench {
    pub async fn open(server: &Server, id: &JobId) -> Result<Self, ApiError> {
        let run = server.open_run(id).await?;
        let kept = KeptJob::of_run(server, &run).await?;
        let kept = kept.ok_or_else(|| {
            ApiError::new(StatusCode::NOT_FOUND, "the server has no file of this job")
        })?;
        let set = Results::of_run(run.clone()).judgement_set().await?;
        Ok(Self {
            sent: Arc::new(kept.read(server).await?.into()),
            judgements: stored_judgements(&run).await?,
            documents: run.documents(|_| true).await?,
            scale: set.scale_for(&run.plan, &*file_judgements(&run).await?),
            set: Mutex::new(set),
            answers: Recent::new(ANSWERS_KEPT),
            next_search: Mutex::new(Instant::now()),
            kept,
            run,
        })
    }

    /// Searches under the baseline, if there is one, and under the trial's values.
    pub async fn search(
        &self,
        server: &Arc<Server>,
        trial: Trial,
    ) -> Result<(Explanation, QueryKey), ApiError> {
        if trial.query.trim().is_empty() || trial.query.len() > LONGEST_TEXT {
            return Err(Diagnostic::new("this cannot be a query").fix("type a few words").into());
        }
        variables::remember(server, &self.kept, &trial.variables);
        let (words, grid) = (normal_query(&trial.query), &self.run.plan.grid);
        let known =
            self.run.plan.queries.iter().position(|query| normal_query(&query.text) == words);
        let columns = self.columns(known, &trial.columns).await?;
        let mut baseline = grid.baseline().map(|setting| grid.value_map(setting));
        baseline.iter_mut().for_each(|values| {
            values.retain(|name, _| grid.axes.iter().any(|axis| axis.name == *name))
        });
        let mut answers = Vec::new();
        for params in baseline.into_iter().filter(|_| !grid.axes.is_empty()).chain([trial.params]) {
            let key = format!("{} {:?} {:?} {params:?}", trial.round, trial.query, trial.columns);
            let (query, columns, show) =
                (trial.query.clone(), columns.clone(), self.run.plan.show.clone());
            let search = OneSearch { query, columns, params, show, is_federated: false };
            answers.push(self.answers.get(key, self.fetch(server, search)).await?);
        }
        let plan = &answers[0].plan;
        let key = plan.query_keys().remove(0);
        // Another value in a column that the request uses makes it another query.
        let grades = self
            .grades(known.filter(|_| trial.columns.values().all(String::is_empty)), &key)
            .await?;
        let side = |it: &Arc<Answer>| {
            ShownRanking::of_row(&it.plan, &it.row, |id| grades.get(id).copied())
        };
        let judged = grades.iter().map(|(id, grade)| (id.as_str(), *grade));
        let sides = answers.iter().map(side).collect();
        let mut found = Explanation::new(
            &self.run.plan,
            &trial.query,
            self.run.plan.shown_depth(0),
            sides,
            judged,
            f64::from(self.scale.top),
        );
        for documents in answers.iter().map(|it| &it.documents).chain([&self.documents]) {
            found.fill_in(&self.run.plan, documents);
        }
        Ok((found, key))
    }

    /// Gives a query of the run its own values in the query file, unless others are typed.
    async fn columns(
        &self,
        known: Option<usize>,
        typed: &BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>, ApiError> {
        let names = self.run.plan.columns.iter().cloned();
        let mut columns = BTreeMap::from_iter(names.clone().map(|name| (name, String::new())));
        if let Some(index) = known {
            let plan = self.run.plan_with_values_of(index..index + 1).await?;
            columns.extend(
                names.zip(plan.queries[index].columns.iter().map(|value| value.to_string())),
            );
        }
        columns.extend(
            typed
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.clone(), value.clone())),
        );
        Ok(columns)
    }

    async fn fetch(&self, server: &Arc<Server>, search: OneSearch) -> Result<Answer, ApiError> {
        let (sent, variables, own_server) =
            (self.sent.clone(), server.kept.remembered(&self.kept.definition), server.clone());
        let (mut plan, secrets) = blocking(move || {
            let mut sent = sent.lock().unwrap();
            sent.bundle.variables = variables;
            sent.plan_search(search, &own_server.policy)
        })
        .await?;
        shorten_timeouts(&mut plan);
        let mut next_search = self.next_search.lock().await;
        tokio::time::sleep_until(*next_search).await;
        // Each search has a sender of its own, which knows nothing of those before it.
        let requests = plan.sources_of(ONLY_ELEMENT).count() as f64;
        let gap = plan
            .limits
            .requests_per_second
            .and_then(|rate| Duration::try_from_secs_f64(requests / rate).ok());
        *next_search = Instant::now() + gap.unwrap_or_default().min(Limits::LONGEST);
        let plan = Arc::new(plan);
        let (row, documents) =
            fetch_row(&plan, secrets, Arc::default(), ONLY_ELEMENT, server.node.outbound()).await?;
        Ok(Answer { plan, row, documents: documents.into_iter().collect() })
    }

    /// Returns a query's grades by id: the run's, and over them what people have given since.
    async fn grades(
        &self,
        known: Option<usize>,
        key: &QueryKey,
    ) -> Result<HashMap<String, f64>, ApiError> {
        let judged = known.and_then(|index| {
            self.judgements.query(self.run.plan.queries[index].judged_as.as_ref()?)
        });
        let of_run = judged.into_iter().flat_map(|query| self.judgements.judged(query));
        let mut grades = HashMap::from_iter(of_run.map(|(id, grade)| (id.to_owned(), grade)));
        let mut set = self.set.lock().await;
        set.refresh().await?;
        for pair in set.pairs_of(key) {
            let (kind, grade) = pair.grade();
            if kind == LabelKind::Person || !grades.contains_key(pair.id()) {
                grades.insert(pair.id().to_owned(), grade);
            }
        }
        Ok(grades)
    }

    /// Adds a person's grade to the job's judgement set.
    pub async fn grade(
        &self,
        Grade { rater, query, id, grade, .. }: Grade,
    ) -> Result<(), ApiError> {
        let rater = check_rater(&rater).map_err(|problem| problem.fix("fill in your name"))?;
        if id.is_empty() || id.len().max(query.to_string().len()) > 2 * LONGEST_TEXT {
            return Err(Diagnostic::new("this hit cannot be graded")
                .fix("check the job's id field")
                .into());
        }
        let label = Label::now(&query, &id, grade, LabelKind::Person, &rater);
        Ok(self.set.lock().await.add(&self.scale, vec![label]).await?)
    }
}
