//! One run of a job: `<jobName>/runs/<id>/`.

use std::sync::Arc;
use std::time::SystemTime;

use rufous_model::{Plan, millis};
use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::{
    Assessed, History, Refreshed, ResultsError, Store, StoreError, with_long_columns_unloaded,
};

/// One stored run of a job, with its plan and the state of its journal.
#[derive(Clone)]
pub struct Run {
    pub store: Store,
    /// A number, counted for each job, with leading zeros.
    pub id: String,
    /// In a run that was opened, it lacks its long columns until [`Self::load_long_columns`].
    pub plan: Arc<Plan>,
    pub started_at: String,
    /// The run that this one was made of, by a rescore or a fresh read.
    pub rescored_from: Option<String>,
    /// The journal, as of when it was read.
    pub history: History,
    /// The run's key prefix, which is empty or ends in `/`.
    folder: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredPlan {
    rufous: String,
    run: String,
    started_at: String,
    /// Keeps two runs that start in the same instant from taking each other's file for their own.
    process: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rescored_from: Option<String>,
    plan: Arc<Plan>,
}

impl Run {
    /// Starts a new run, and leaves earlier ones as they are.
    pub async fn create(
        store: &Store,
        plan: &Arc<Plan>,
        judgements: &[&[u8]],
    ) -> Result<Self, StoreError> {
        let run = Self::take_next_number(store, plan, None).await?;
        run.store_inputs(plan, judgements).await?;
        Ok(run)
    }

    /// Starts a new run of this one's job, for its rankings under another plan.
    pub async fn create_derived(
        &self,
        plan: Arc<Plan>,
        judgements: &[&[u8]],
    ) -> Result<Self, ResultsError> {
        let run = Self::take_next_number(&self.root_store().await?, &plan, Some(&self.id)).await?;
        run.store_inputs(&plan, judgements).await?;
        Ok(run)
    }

    async fn take_next_number(
        store: &Store,
        plan: &Arc<Plan>,
        rescored_from: Option<&str>,
    ) -> Result<Self, StoreError> {
        let latest =
            Self::ids(store, &plan.name).await?.last().and_then(|id| id.parse::<u64>().ok());
        let unloaded = with_long_columns_unloaded(plan);
        for number in latest.unwrap_or(0) + 1.. {
            let stored = StoredPlan {
                rufous: env!("CARGO_PKG_VERSION").to_owned(),
                run: format!("{number:04}"),
                started_at: humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
                process: std::process::id(),
                rescored_from: rescored_from.map(str::to_owned),
                plan: unloaded.clone(),
            };
            let bytes = versioned_json(&stored);
            let run = Self::new(store, format!("{}/runs/{}/", plan.name, stored.run), stored);
            if store.put_new(&run.key("plan.json"), bytes).await? {
                return Ok(Self { plan: plan.clone(), ..run });
            }
        }
        unreachable!("run numbers do not run out")
    }

    /// Makes a run of a plan that was read from `folder`, unless the plan contradicts itself.
    fn checked(store: &Store, folder: String, stored: StoredPlan) -> Result<Self, StoreError> {
        let run = Self::new(store, folder, stored);
        if !run.plan.is_consistent() {
            return Err(store.damaged(&run.key("plan.json"), "its parts do not fit together"));
        }
        Ok(run)
    }

    fn new(store: &Store, folder: String, stored: StoredPlan) -> Self {
        Self {
            store: store.clone(),
            id: stored.run,
            plan: stored.plan,
            started_at: stored.started_at,
            rescored_from: stored.rescored_from,
            history: History::default(),
            folder,
        }
    }

    /// Lists the ids of a job's runs, oldest first.
    pub async fn ids(store: &Store, job_name: &str) -> Result<Vec<String>, StoreError> {
        let mut ids = store.folders(&format!("{job_name}/runs")).await?;
        ids.retain(|id| id.parse::<u64>().is_ok());
        ids.sort_by_key(String::len);
        Ok(ids)
    }

    pub async fn open(store: &Store, job_name: &str, id: &str) -> Result<Self, StoreError> {
        Self::open_plan(store, job_name, id).await?.with_history().await
    }

    /// Opens a run without reading its journal, for callers that only add parts.
    pub async fn open_plan(store: &Store, job_name: &str, id: &str) -> Result<Self, StoreError> {
        Self::at(store, format!("{job_name}/runs/{id}/")).await
    }

    async fn at(store: &Store, folder: String) -> Result<Self, StoreError> {
        let stored = store.get_json(&format!("{folder}plan.json")).await?;
        Self::checked(store, folder, stored)
    }

    async fn with_history(mut self) -> Result<Self, StoreError> {
        match self.checkpointed_history().await {
            Some(history) => {
                self.history = history;
                self.follow_judge();
            }
            None => self.reload_history().await?,
        }
        Ok(self)
    }

    /// Reads the journal as it stands now.
    pub async fn reload_history(&mut self) -> Result<(), StoreError> {
        self.history = History::read(&self.store, &self.journal_folder()).await?;
        self.follow_judge();
        Ok(())
    }

    /// Gives the plan the journal's judge, and the judgements of its latest turn, since `plan.json`
    /// never changes.
    pub fn follow_judge(&mut self) {
        if let Some(change) = &self.history.judge_change
            && self.plan.judge() != Some(&change.judge)
        {
            let plan = Arc::make_mut(&mut self.plan);
            plan.judging.judge = Some(change.judge.clone());
            plan.secrets.clone_from(&change.secrets);
        }
        let judged = self.history.judged.as_ref();
        let Some(judged) = judged.filter(|it| it.applied_set != self.plan.applied_set) else {
            return;
        };
        let plan = Arc::make_mut(&mut self.plan);
        plan.judgements.clone_from(&judged.judgements);
        plan.applied_set.clone_from(&judged.applied_set);
        if plan.applied_set.as_ref().is_some_and(|set| set.judged_by.is_some()) {
            for (index, query) in (0..).zip(&mut plan.queries) {
                let is_judged = judged.judged_queries.binary_search(&index).is_ok();
                query.judged_as = is_judged.then(|| query.id.clone());
            }
        }
    }

    pub fn without_history(&self) -> Self {
        let Self { store, id, plan, started_at, rescored_from, folder, history: _ } = self;
        Self {
            store: store.clone(),
            id: id.clone(),
            plan: plan.clone(),
            started_at: started_at.clone(),
            rescored_from: rescored_from.clone(),
            history: History::default(),
            folder: folder.clone(),
        }
    }

    /// Opens a run. Returns `None` for a folder without a plan, and for a derived run that is not
    /// finished yet.
    pub async fn open_if_made(
        store: &Store,
        job_name: &str,
        id: &str,
    ) -> Result<Option<Self>, StoreError> {
        let folder = format!("{job_name}/runs/{id}/");
        let Some(stored) = store.get_optional_json(&format!("{folder}plan.json")).await? else {
            return Ok(None);
        };
        let run = Self::checked(store, folder, stored)?.with_history().await?;
        Ok((run.rescored_from.is_none() || run.history.has_ever_ended).then_some(run))
    }

    /// Describes the original run of which fresh reads made this version. If none did, that is this
    /// run.
    pub fn first_version(&self) -> Refreshed {
        self.history.refreshed.clone().unwrap_or_else(|| Refreshed {
            origin: self.id.clone(),
            began: humantime::parse_rfc3339(&self.started_at).map_or(0, millis),
            rejudged: 0,
            is_rescore: self.rescored_from.is_some(),
        })
    }

    pub async fn latest(store: &Store, job_name: &str) -> Result<Option<Self>, StoreError> {
        for id in Self::ids(store, job_name).await?.iter().rev() {
            if let Some(run) = Self::open_if_made(store, job_name, id).await? {
                return Ok(Some(run));
            }
        }
        Ok(None)
    }

    /// Opens what a user calls results: a run's folder, a job's (its latest run), or a store with one job.
    pub async fn find(location: &str) -> Result<Self, StoreError> {
        let store = Store::open(location)?;
        match Self::at(&store, String::new()).await {
            Err(StoreError::NotFound { .. }) => {}
            other => return other?.with_history().await,
        }
        if let Some(run) = Self::latest(&store, "").await? {
            return Ok(run);
        }
        let mut jobs = Vec::new();
        for folder in store.folders("").await? {
            if !Self::ids(&store, &folder).await?.is_empty() {
                jobs.push(folder);
            }
        }
        let problem = match &jobs[..] {
            [] => "it holds no run; name the folder OUT/<jobName> that `rufous run` printed"
                .to_owned(),
            [job] => {
                return Self::latest(&store, job)
                    .await?
                    .ok_or(StoreError::NotFound { key: store.describe(job) });
            }
            _ => {
                format!("it holds several jobs; add one of these to the path: {}", jobs.join(", "))
            }
        };
        Err(StoreError::Location { location: location.to_owned(), problem })
    }

    /// Returns whether some of its scores rest on estimates for unjudged hits.
    pub fn has_estimates(&self) -> bool {
        let is_partly_judged = |it: &Assessed| it.unjudged_pairs.iter().any(|pairs| *pairs > 0);
        self.plan.estimates() && self.history.assessed.as_ref().is_some_and(is_partly_judged)
    }

    pub(crate) fn key(&self, name: &str) -> String {
        format!("{}{name}", self.folder.trim_start_matches('/'))
    }

    /// Returns the run's folder, for messages.
    pub fn location(&self) -> String {
        self.store.describe(&self.key(""))
    }

    pub(crate) fn journal_folder(&self) -> String {
        self.key("journal")
    }

    /// Returns when the run's summary was last written, in RFC 3339.
    pub async fn ended_at(&self) -> Result<String, StoreError> {
        let time = self.store.modified(&self.key("summary.json")).await?;
        Ok(humantime::format_rfc3339_millis(time).to_string())
    }
}
