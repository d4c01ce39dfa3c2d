//! The actor that has one request at the service at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ractor::{Actor, ActorProcessingErr, ActorRef};
use rufous_job::Request;

use super::context::JobContext;
use super::router::RouterMessage;

pub(super) struct RequestActor {
    pub job: Arc<JobContext>,
    pub connection: usize,
    pub router: ActorRef<RouterMessage>,
}

pub(super) struct Send(pub Arc<Request>);

impl ractor::Message for Send {}

impl Actor for RequestActor {
    type Msg = Send;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Send>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        myself: ActorRef<Send>,
        Send(request): Send,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        self.job.node.trip("request");
        // A worker that wakes from a freeze must not use permits that others may have by now.
        while !self.job.lease.is_valid() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let start = Instant::now();
        let mut answer =
            self.job.connections[self.connection].pool.fetch(&request, &self.job.reader).await;
        if let Err(error) = &mut answer {
            error.failure.detail = self.job.secrets.redact(&error.failure.detail);
        }
        _ = self.router.cast(RouterMessage::Answer {
            from: myself.get_id(),
            answer,
            took: start.elapsed(),
        });
        Ok(())
    }
}
