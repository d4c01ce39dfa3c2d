//! Sends requests to a job's judge, through a dispatcher like any others.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use rufous_model::{Diagnostic, Failure, Judge, Request, Secrets};

use crate::Outbound;
use crate::endpoint::connect;
use crate::queue::{QueueSetup, RequestQueue};
use crate::sender::guarded;

/// It holds its share of the judge's permits until it is dropped.
pub struct JudgeSender {
    /// A request without its body.
    blank: Request,
    secrets: Arc<Secrets>,
    queue: RequestQueue<Bytes>,
}

impl JudgeSender {
    /// Makes a sender that waits out any `Retry-After` up to `longest_pause`.
    pub fn new(
        judge: &Judge,
        mut secrets: Secrets,
        outbound: &Outbound,
        longest_pause: Duration,
    ) -> Result<Self, Diagnostic> {
        let (origins, mut routes, mut connections) = (judge.origins(), Vec::new(), Vec::new());
        for replica in &judge.replicas {
            let connection =
                connect(&judge.transport, judge.limits.element_timeout, replica, &mut secrets);
            connections.push(connection.map_err(Diagnostic::new)?);
            let origin = origins.binary_search(&replica.origin).expect("it is of these origins");
            routes.push((replica.base(), 0, origin));
        }
        let secrets = Arc::new(secrets);
        let to_redact = secrets.clone();
        let queue = RequestQueue::start(QueueSetup {
            routes,
            origins,
            limits: judge.limits.clone(),
            longest_pause,
            permits: outbound.permits.clone(),
            attempt: Box::new(move |connection, request| {
                let connection = connections[connection].clone();
                guarded(async move { connection.body(&request).await }, to_redact.clone())
            }),
            requests_with_hits: Vec::new(),
            has_hits: |_| true,
        });
        Ok(Self { blank: judge.request(String::new(), &secrets), secrets, queue })
    }

    /// Sends a body, with retries, and returns that of the response.
    pub async fn post(&self, body: String) -> Result<Bytes, Failure> {
        let request = Request { body: Some(body), ..self.blank.clone() };
        Ok(self.queue.send(request, None).await?.value)
    }

    /// Blanks the secrets in what the judge has said.
    pub fn redact(&self, text: &str) -> String {
        self.secrets.redact(text)
    }
}
