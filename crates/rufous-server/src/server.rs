//! The state that all routes share, and how they run slow work.

use std::sync::Arc;

use rufous_actors::{Error, Node};
use rufous_run::JobId;
use rufous_store::{Run, StoreError};
use tokio::runtime::Handle;
use tokio::sync::Mutex;

use crate::error::ApiError;
use crate::intake::{Admission, Intake};
use crate::job_memory::JobMemory;
use crate::pipelines::PipelineRegistry;
use crate::policy::Policy;
use crate::run_list::RunList;
use crate::watches::Watches;

pub(crate) struct Server {
    pub node: Node,
    pub policy: Policy,
    pub intake: Intake,
    pub runs: RunList,
    pub kept: JobMemory,
    pub watches: Watches,
    pub pipelines: Arc<PipelineRegistry>,
    /// Held during an execution, since two at once could lose each other's entry in a folder's manifest.
    pub executing: Mutex<()>,
}

impl Server {
    pub fn new(node: Node, policy: Policy, watches: Watches) -> Self {
        Self {
            intake: Intake::new(node.clone()),
            runs: RunList::new(node.clone()),
            kept: JobMemory::default(),
            watches,
            pipelines: Arc::new(PipelineRegistry::new(node.store().clone())),
            executing: Mutex::default(),
            node,
            policy,
        }
    }

    /// Opens a run with its journal as it stands, whether or not it has ended.
    pub async fn open_run(&self, id: &JobId) -> Result<Run, ApiError> {
        let unknown = || Error::UnknownJob(id.clone());
        let (name, number) = id.parts().ok_or_else(unknown)?;
        match Run::open(self.node.store(), name, number).await {
            Err(StoreError::NotFound { .. }) => Err(unknown().into()),
            other => Ok(other?),
        }
    }
}

/// Runs work that would hold up other requests on a thread of its own.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await?
}

/// Runs slow work that reads the store on a thread of its own.
/// The work goes on to its end, and keeps its admission, even if the caller hangs up.
pub(crate) async fn spawn_store_read<T: Send + 'static>(
    admission: Admission,
    work: impl AsyncFnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    blocking(move || {
        let _admission = admission;
        Handle::current().block_on(work())
    })
    .await
}
