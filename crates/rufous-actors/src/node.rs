//! A node in your own program.

use std::sync::Arc;

use ractor::{Actor, ActorRef, RpcReplyPort};
use rufous_analysis::{CustomMetric, Plugins};
use rufous_store::{Store, StoreError};

use crate::coordinator::{Coordinator, CoordinatorMessage};
use crate::messages::Message;
use crate::report::JobId;
use crate::worker::{FaultHook, WorkerSetup};

/// Why a message got no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The request cannot be met as it stands; the text says why.
    #[error("{0}")]
    Refused(String),
    /// The node knows no such job.
    #[error("there is no job {0}")]
    UnknownJob(JobId),
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The node has stopped.
    #[error("the node has stopped")]
    Stopped,
}

/// Sets a [`Node`] up.
pub struct NodeBuilder {
    out: String,
    slots: usize,
    plugins: Plugins,
    fault_hook: Option<FaultHook>,
}

impl NodeBuilder {
    /// Adds a metric that jobs can name as `custom:NAME`.
    pub fn metric(mut self, name: &str, metric: impl CustomMetric) -> Self {
        self.plugins.insert(name.to_owned(), Arc::new(metric));
        self
    }

    /// How many batches this node runs at once. The default is 8.
    pub fn slots(mut self, slots: usize) -> Self {
        self.slots = slots.max(1);
        self
    }

    #[doc(hidden)]
    pub fn fault_hook(mut self, hook: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.fault_hook = Some(Arc::new(hook));
        self
    }

    /// Starts a coordinator with a worker of its own, on the current Tokio runtime.
    pub async fn start(self) -> Result<Node, Error> {
        let store = Store::create(&self.out)?;
        let setup = Arc::new(WorkerSetup {
            store: store.clone(),
            slots: self.slots,
            plugins: self.plugins,
            fault_hook: self.fault_hook,
        });
        let (coordinator, _) =
            Actor::spawn(None, Coordinator { setup, has_local_worker: true }, ())
                .await
                .map_err(|_| Error::Stopped)?;
        Ok(Node(Arc::new(Inner { coordinator, store, submitting: Default::default() })))
    }
}

/// A running supervision tree. Clones share it, and it stops with the last of them.
#[derive(Clone)]
pub struct Node(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    pub coordinator: ActorRef<CoordinatorMessage>,
    pub store: Store,
    /// Held from checking a submission to launching it, so that two cannot resume one run.
    pub submitting: tokio::sync::Mutex<()>,
}

impl Node {
    /// `out` is the store: a folder, or an `s3://`, `gs://` or `az://` URL.
    pub fn builder(out: impl Into<String>) -> NodeBuilder {
        NodeBuilder { out: out.into(), slots: 8, plugins: Plugins::new(), fault_hook: None }
    }

    /// Sends one of the [`messages`](crate::messages) and waits for its reply.
    pub async fn ask<M: Message>(&self, message: M) -> Result<M::Reply, Error> {
        message.deliver(self).await
    }

    pub(crate) fn cast(&self, message: CoordinatorMessage) -> Result<(), Error> {
        self.0.coordinator.cast(message).map_err(|_| Error::Stopped)
    }

    pub(crate) async fn call<T: Send + 'static>(
        &self,
        message: fn(RpcReplyPort<T>) -> CoordinatorMessage,
    ) -> Result<T, Error> {
        let (reply, answer) = tokio::sync::oneshot::channel();
        self.cast(message(reply.into()))?;
        answer.await.map_err(|_| Error::Stopped)
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        self.coordinator.stop(None);
    }
}
