//! Messages that an actor sends itself later. Dropping the timer calls them off.

use std::time::Duration;

use ractor::{ActorRef, Message};
use tokio::task::AbortHandle;

pub(crate) struct Timer(AbortHandle);

impl Timer {
    pub fn task(task: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(task).abort_handle())
    }

    pub fn when<M: Message>(
        actor: &ActorRef<M>,
        message: impl Future<Output = M> + Send + 'static,
    ) -> Self {
        let actor = actor.clone();
        Self::task(async move { _ = actor.cast(message.await) })
    }

    pub fn after<M: Message>(delay: Duration, actor: &ActorRef<M>, message: M) -> Self {
        Self::when(actor, async move {
            tokio::time::sleep(delay).await;
            message
        })
    }

    pub fn every<M: Message>(period: Duration, actor: &ActorRef<M>, message: fn() -> M) -> Self {
        let actor = actor.clone();
        Self::task(async move {
            loop {
                tokio::time::sleep(period).await;
                _ = actor.cast(message());
            }
        })
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.abort();
    }
}
