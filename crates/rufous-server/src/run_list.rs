//! Lists every run in the store. Summaries are cached, so that pages which poll cost the store little.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use rufous_actors::Node;
use rufous_actors::messages::ListJobs;
use rufous_model::can_name_folder;
use rufous_run::{JobId, JobReport};
use rufous_store::{Run, Status, Store, StoreError};
use serde::Serialize;
use tokio::sync::{Mutex, MutexGuard};
use utoipa::ToSchema;

use crate::error::ApiError;
use crate::openapi::JobReportSchema;

/// A run that another process wrote is listed within this time. This node's own are listed at once.
const CACHE_LIFETIME: Duration = Duration::from_secs(10);
const READS_AT_ONCE: usize = 32;

pub(crate) struct RunList {
    node: Node,
    cache: Mutex<ReportCache>,
}

#[derive(Default)]
struct ReportCache {
    read_at: Option<Instant>,
    reports: HashMap<JobId, JobReport>,
    kept_jobs: Vec<String>,
}

#[derive(Serialize, ToSchema)]
pub(crate) struct RunPage {
    pub total: usize,
    #[schema(value_type = Vec<JobReportSchema>)]
    pub runs: Vec<JobReport>,
}

impl RunList {
    pub fn new(node: Node) -> Self {
        Self { node, cache: Mutex::default() }
    }

    /// Makes the next listing read the store, which has changed in a way that the actors know nothing of.
    pub async fn expire(&self) {
        self.cache.lock().await.read_at = None;
    }

    async fn current(&self) -> Result<MutexGuard<'_, ReportCache>, ApiError> {
        let mut cache = self.cache.lock().await;
        if cache.read_at.is_none_or(|at| at.elapsed() > CACHE_LIFETIME) {
            cache.refresh(self.node.store()).await?;
        }
        for own in self.node.ask(ListJobs).await? {
            // Another process may have given the id of a deleted run to a new one.
            if cache.reports.get(&own.id).is_none_or(|stored| stored.started_at <= own.started_at) {
                cache.reports.insert(own.id.clone(), own);
            }
        }
        Ok(cache)
    }

    /// Lists the jobs that have a run or a kept file, in order.
    pub async fn job_names(&self) -> Result<Vec<String>, ApiError> {
        let cache = self.current().await?;
        let names = cache.reports.values().map(|run| &run.job_name).chain(&cache.kept_jobs);
        Ok(BTreeSet::from_iter(names).into_iter().cloned().collect())
    }

    pub async fn latest_of_each_job(&self) -> Result<BTreeMap<String, JobReport>, ApiError> {
        let (cache, mut latest) = (self.current().await?, BTreeMap::<&String, &JobReport>::new());
        for run in cache.reports.values() {
            let known = latest.entry(&run.job_name).or_insert(run);
            if known.started_at < run.started_at {
                *known = run;
            }
        }
        Ok(latest.into_iter().map(|(name, run)| (name.clone(), run.clone())).collect())
    }

    /// Returns a page of the wanted runs, newest first.
    pub async fn page(
        &self,
        offset: usize,
        limit: usize,
        is_wanted: impl Fn(&JobReport) -> bool,
    ) -> Result<RunPage, ApiError> {
        let cache = self.current().await?;
        let mut runs: Vec<_> = cache.reports.values().filter(|report| is_wanted(report)).collect();
        runs.sort_unstable_by(|a, b| (&b.started_at, &b.id).cmp(&(&a.started_at, &a.id)));
        Ok(RunPage {
            total: runs.len(),
            runs: runs.into_iter().skip(offset).take(limit).cloned().collect(),
        })
    }
}

impl ReportCache {
    async fn refresh(&mut self, store: &Store) -> Result<(), StoreError> {
        let mut jobs = store.folders("").await?;
        jobs.retain(|name| can_name_folder(name));
        let listings: Vec<_> = jobs.iter().map(|job| self.sort_runs(store, job)).collect();
        let listings: Vec<_> =
            stream::iter(listings).buffer_unordered(READS_AT_ONCE).try_collect().await?;
        let kept = listings.iter().flat_map(|listing| &listing.kept);
        let unread = listings.iter().flat_map(|listing| &listing.unread);
        let (kept, unread) = (Vec::from_iter(kept), Vec::from_iter(unread));
        let reads: Vec<_> = unread.into_iter().map(|id| summary(store, id)).collect();
        let read: Vec<_> =
            stream::iter(reads).buffer_unordered(READS_AT_ONCE).try_collect().await?;
        let kept = kept.into_iter().map(|id| self.reports.remove(id));
        let reports =
            kept.chain(read).flatten().map(|report| (report.id.clone(), report)).collect();
        *self = Self {
            read_at: Some(Instant::now()),
            reports,
            kept_jobs: store.jobs_with_definitions().await?,
        };
        Ok(())
    }

    /// Sorts a job's runs into those whose cached report still holds, and those to read.
    async fn sort_runs(&self, store: &Store, job: &str) -> Result<JobListing, StoreError> {
        // Only a run that is done stays as it is, since any other may be resumed.
        let is_done = |id: &JobId| self.reports.get(id).is_some_and(|it| it.status == Status::Done);
        let (mut kept, mut unread): (Vec<_>, Vec<_>) =
            run_ids(store, job).await?.into_iter().partition(is_done);
        // A number is given out again only when all later runs are deleted too, so the newest run
        // vouches for the others.
        if let Some(newest) = kept.last() {
            let stored = summary(store, newest).await?;
            if stored.is_none_or(|stored| stored.started_at != self.reports[newest].started_at) {
                unread.append(&mut kept);
            }
        }
        Ok(JobListing { kept, unread })
    }
}

struct JobListing {
    kept: Vec<JobId>,
    unread: Vec<JobId>,
}

async fn run_ids(store: &Store, job: &str) -> Result<Vec<JobId>, StoreError> {
    let numbers = Run::ids(store, job).await?;
    Ok(numbers.iter().map(|number| JobId::new(job, number)).collect())
}

/// A run that has never ended has none. One that cannot be understood does not hide the others.
async fn summary(store: &Store, id: &JobId) -> Result<Option<JobReport>, StoreError> {
    let Some((job, number)) = id.parts() else { return Ok(None) };
    match Run::summary_of(store, job, number).await {
        Ok(mut summary) => {
            // The folder may have been renamed.
            (summary.id, summary.rows) = (id.to_string(), None);
            Ok(Some(summary.into()))
        }
        Err(error @ StoreError::Io { .. }) => Err(error),
        Err(error) => {
            tracing::debug!(job = %id, %error, "a run is left out of the history");
            Ok(None)
        }
    }
}
