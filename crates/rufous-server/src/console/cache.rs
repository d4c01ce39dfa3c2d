//! Keeps what pages have worked out from stored runs, since a large run takes seconds to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rufous_analysis::compare::Comparison;
use rufous_analysis::{Overview, interim_leader};
use rufous_report::{Text, views};
use rufous_results::{Compare, JobHistory, Results};
use rufous_run::{JobId, JobReport};
use rufous_store::Run;
use tokio::sync::Semaphore;

use super::recent::Recent;
use super::sides::Sides;
use crate::error::ApiError;
use crate::server::Server;

const KEPT_OF_A_KIND: usize = 8;
/// A comparison has this many of the queries that gain, and as many that lose.
const QUERIES_LISTED: usize = 15;
const READS_AT_ONCE: usize = 2;
/// A running job's leader is kept for this many times as long as it took to find.
const LEADER_LIFE_FACTOR: u32 = 10;
/// A stale leader that nobody asks for is dropped after this long.
const STALE_LEADER_KEPT: Duration = Duration::from_secs(600);

pub(super) struct ResultCache {
    overviews: Recent<Overview>,
    comparisons: Recent<Comparison>,
    pub histories: Recent<JobHistory>,
    leaders: Mutex<HashMap<LeaderKey, CachedLeader>>,
    /// Bounds the memory that reading whole runs takes.
    pub read_permits: Semaphore,
}

/// Returns a key that changes with a run's rows.
pub(super) fn run_key(run: &Run) -> String {
    format!("{} {}", run.location(), run.state())
}

/// A run's id, and when it started.
type LeaderKey = (JobId, String);

struct CachedLeader {
    description: Option<Text>,
    /// Is `None` while a newer leader is being looked for.
    stale_at: Option<Instant>,
}

impl Default for ResultCache {
    fn default() -> Self {
        Self {
            overviews: Recent::new(KEPT_OF_A_KIND),
            comparisons: Recent::new(KEPT_OF_A_KIND),
            histories: Recent::new(KEPT_OF_A_KIND),
            leaders: Mutex::default(),
            read_permits: Semaphore::new(READS_AT_ONCE),
        }
    }
}

impl ResultCache {
    pub async fn overview(
        &self,
        results: &Results,
        metric: usize,
    ) -> Result<Arc<Overview>, ApiError> {
        let read = async {
            let _permit = self.read_permits.acquire().await;
            Ok(results.whole_overview(metric).await?)
        };
        self.overviews.get(format!("{} {metric}", run_key(results.run())), read).await
    }

    /// Compares two sides. A side that stands alone is compared with itself.
    pub async fn comparison(
        &self,
        results: &Results,
        metric: usize,
        sides: &Sides,
    ) -> Result<Arc<Comparison>, ApiError> {
        let (run, settings) = (results.run(), [sides.a.unwrap_or(sides.b), sides.b]);
        let earlier = sides.earlier.as_ref().map(|it| run_key(it.run()));
        let read = async {
            let overview = self.overview(results, metric).await?;
            // Reading no ranking is far quicker, and each query's page reads its own.
            let options =
                Compare::new().metric(&run.plan.metrics[metric].name).top(QUERIES_LISTED).depth(0);
            let columns =
                run.plan.segments.iter().flatten().map(|column| &run.plan.columns[*column]);
            let options = columns.fold(options.same_judgements(), |options, name| options.by(name));
            let _permit = self.read_permits.acquire().await;
            Ok(results
                .compare_settings(sides.earlier.as_ref(), settings, &overview, options)
                .await?)
        };
        self.comparisons
            .get(format!("{} {metric} {settings:?} {earlier:?}", run_key(run)), read)
            .await
    }

    /// Describes a running job's leader as it was last found. If that is stale, a newer one is
    /// looked for in the background.
    pub fn interim_leader(self: &Arc<Self>, server: &Arc<Server>, job: &JobReport) -> Option<Text> {
        let (now, key) = (Instant::now(), (job.id.clone(), job.started_at.clone()));
        let mut leaders = self.leaders.lock().unwrap();
        leaders.retain(|_, leader| leader.stale_at.is_none_or(|at| now < at + STALE_LEADER_KEPT));
        let unknown = CachedLeader { description: None, stale_at: Some(now) };
        let leader = leaders.entry(key.clone()).or_insert(unknown);
        if leader.stale_at.take_if(|at| *at <= now).is_some() {
            tokio::spawn(self.clone().refresh_leader(server.clone(), key));
        }
        leader.description.clone()
    }

    async fn refresh_leader(self: Arc<Self>, server: Arc<Server>, key: LeaderKey) {
        let _permit = self.read_permits.acquire().await;
        let start = Instant::now();
        let description = describe_leader(&server, &key.0).await;
        let stale_at = Some(Instant::now() + LEADER_LIFE_FACTOR * start.elapsed());
        self.leaders.lock().unwrap().insert(key, CachedLeader { description, stale_at });
    }
}

/// Ignores errors: a store that cannot be read ends the job, which then says so.
async fn describe_leader(server: &Server, id: &JobId) -> Option<Text> {
    let run = server.open_run(id).await.ok()?;
    let leader = interim_leader(&run).await.ok()??;
    Some(views::job::interim_leader(&run.plan, &leader))
}
