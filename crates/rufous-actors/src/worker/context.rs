//! All that a worker's actors need for one job, loaded from the store once.

use std::sync::Arc;

use rufous_analysis::RowScorer;
use rufous_client::{Connection, ResponseReader};
use rufous_job::Secrets;
use rufous_store::Run;

use super::request_thread::RequestThread;
use super::{Lease, WorkerSetup};
use crate::protocol::{FromWorker, JobKey, Opening, Sender};

pub(super) struct JobContext {
    pub key: JobKey,
    pub epoch: u32,
    pub run: Run,
    pub secrets: Secrets,
    pub scorer: RowScorer,
    pub reader: ResponseReader,
    pub connections: Vec<Pool>,
    pub thread: RequestThread,
    pub node: Arc<WorkerSetup>,
    pub lease: Lease,
    pub report: Sender<FromWorker>,
}

pub(super) struct Pool {
    pub address: String,
    pub target: usize,
    /// Its place among the plan's origins.
    pub origin: usize,
    pub pool: Connection,
}

impl JobContext {
    pub async fn load(
        opening: Opening,
        node: Arc<WorkerSetup>,
        lease: Lease,
        report: Sender<FromWorker>,
    ) -> Result<Self, String> {
        let Opening { job: key, name, run, epoch, mut secrets } = opening;
        let run =
            Run::open_plan(&node.store, &name, &run).await.map_err(|error| error.to_string())?;
        let judgements =
            rufous_analysis::stored_judgements(&run).await.map_err(|error| error.to_string())?;
        let scorer = RowScorer::new(run.plan.clone(), judgements, &node.plugins)?;

        let (service, origins) = (&run.plan.service, run.plan.origins());
        let mut connections = Vec::new();
        for (target, replicas) in service.targets.iter().map(|target| &target.replicas).enumerate()
        {
            for replica in replicas {
                let pool = Connection::to_replica(&run.plan, replica, &mut secrets)?;
                let origin = origins
                    .iter()
                    .position(|origin| *origin == replica.origin)
                    .expect("origins come from the replicas");
                connections.push(Pool { address: replica.base(), target, origin, pool });
            }
        }
        Ok(Self {
            key,
            epoch,
            reader: ResponseReader::new(&service.response),
            run,
            secrets,
            scorer,
            connections,
            thread: RequestThread::start()
                .map_err(|error| format!("cannot start a thread: {error}"))?,
            node,
            lease,
            report,
        })
    }
}
