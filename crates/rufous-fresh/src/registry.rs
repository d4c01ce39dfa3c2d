//! A job's registered fresheners.

use std::sync::{Arc, Mutex, Weak};
use std::time::SystemTime;

use rufous_client::Outbound;
use rufous_model::{Diagnostic, Plan, Secrets, can_name_folder};
use rufous_run::CustomMetrics;
use rufous_store::{FreshState, ResultsError, Run, Store, StoredFreshener};

use crate::catalogue::ActiveFreshener;
use crate::column::Column;
use crate::{Catalogue, FreshError, Freshener};

pub type SecretSource = Arc<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// The fresheners that one reader has set up.
pub(crate) type LoadedFresheners = tokio::sync::Mutex<Vec<(StoredFreshener, Arc<ActiveFreshener>)>>;

/// The store, clients and custom code that a node's fresh readers share.
pub struct Environment {
    pub store: Store,
    pub custom_metrics: CustomMetrics,
    pub outbound: Outbound,
    pub catalogue: Catalogue,
    pub secrets: SecretSource,
    pub readers: Readers,
}

/// The open readers, each with its job's name.
#[derive(Default)]
pub struct Readers(Mutex<Vec<(String, Weak<LoadedFresheners>)>>);

impl Readers {
    pub(crate) fn add(&self, job_name: &str) -> Arc<LoadedFresheners> {
        let (mut readers, loaded) = (self.0.lock().expect("no holder panics"), Arc::default());
        readers.retain(|(_, loaded)| loaded.strong_count() > 0);
        readers.push((job_name.to_owned(), Arc::downgrade(&loaded)));
        loaded
    }

    fn of(&self, job_name: &str) -> Vec<Arc<LoadedFresheners>> {
        let readers = self.0.lock().expect("no holder panics");
        readers
            .iter()
            .filter(|(name, _)| name == job_name)
            .filter_map(|(_, it)| it.upgrade())
            .collect()
    }
}

/// The fresheners of one job. They are kept in the store, so every process sees the same ones.
#[derive(Clone)]
pub struct Fresheners {
    pub(crate) environment: Arc<Environment>,
    pub(crate) job_name: String,
    secrets: SecretSource,
}

impl Fresheners {
    #[doc(hidden)]
    pub fn new(environment: Arc<Environment>, job_name: &str) -> Self {
        Self { secrets: environment.secrets.clone(), environment, job_name: job_name.to_owned() }
    }

    /// Opens a job's fresheners in a process that sends nothing else and adds nothing of its own.
    #[doc(hidden)]
    pub fn without_node(store: Store, job_name: &str) -> Self {
        let environment = Environment {
            store,
            custom_metrics: CustomMetrics::new(),
            outbound: Outbound::default(),
            catalogue: Catalogue::default(),
            secrets: Arc::new(|_| None),
            readers: Readers::default(),
        };
        Self::new(Arc::new(environment), job_name)
    }

    /// Sets where readers look up the job's secrets by name, in place of the node's source.
    pub fn secrets(self, source: impl Fn(&str) -> Option<String> + Send + Sync + 'static) -> Self {
        Self { secrets: Arc::new(source), ..self }
    }

    /// Registers a freshener, replacing any that its column has. The job must have a run with that
    /// column.
    pub async fn register(&self, freshener: Freshener) -> Result<(), FreshError> {
        let freshener =
            freshener.checked(&self.latest().await?.plan).map_err(ResultsError::from)?;
        let registered_at = humantime::format_rfc3339_nanos(SystemTime::now()).to_string();
        let column = freshener.column.clone();
        self.state()?.register(&freshener.into_stored(registered_at)).await?;
        self.unload(&column).await;
        Ok(())
    }

    /// Lists the registered fresheners, sorted by column name.
    pub async fn list(&self) -> Result<Vec<Freshener>, FreshError> {
        let registered = self.state()?.fresheners().await?;
        let mut all = Vec::from_iter(registered.into_iter().map(Freshener::from_stored));
        all.sort_by(|a, b| a.column.cmp(&b.column));
        Ok(all)
    }

    /// Removes a column's freshener. Returns whether it had one.
    pub async fn remove(&self, column: &str) -> Result<bool, FreshError> {
        let (plan, all) = (self.latest().await?.plan, self.list().await?);
        let spelt = Column::find(&plan, column).map_or(column, |found| found.name(&plan));
        let found =
            [column, spelt].into_iter().find(|name| all.iter().any(|it| it.column == *name));
        let Some(column) = found else { return Ok(false) };
        self.state()?.remove(column).await?;
        self.unload(column).await;
        Ok(true)
    }

    /// Drops a column's freshener from this process's readers. Those in other processes notice at
    /// their next read.
    async fn unload(&self, column: &str) {
        for loaded in self.environment.readers.of(&self.job_name) {
            loaded.lock().await.retain(|(it, _)| it.column != column);
        }
    }

    fn no_run(&self) -> ResultsError {
        let problem = format!("the job {:?} has no run", self.job_name);
        Diagnostic::new(problem).fix("run it first").into()
    }

    pub(crate) fn state(&self) -> Result<FreshState, ResultsError> {
        let state = FreshState::new(&self.environment.store, &self.job_name);
        can_name_folder(&self.job_name).then_some(state).ok_or_else(|| self.no_run())
    }

    pub(crate) async fn latest(&self) -> Result<Run, ResultsError> {
        self.state()?;
        Run::latest(&self.environment.store, &self.job_name).await?.ok_or_else(|| self.no_run())
    }

    pub(crate) fn secrets_of(&self, plan: &Plan) -> Result<Secrets, String> {
        let mut secrets = Secrets::default();
        for name in plan.search_secrets() {
            let absent = || {
                Diagnostic::new(format!(
                    "the job's secret {name} is not set here, and secrets are never stored"
                ))
                .fix("write it as ${VARIABLE} in the job, and set that")
                .to_string()
            };
            secrets.insert(name, &(self.secrets)(name).ok_or_else(absent)?);
        }
        if let Some(name) = plan.changed_variable(&secrets) {
            let problem =
                format!("the variable {name} has another value than the run was made with");
            return Err(Diagnostic::new(problem)
                .fix("set that value, or start a new run")
                .to_string());
        }
        Ok(secrets)
    }
}
