//! Sends requests outside any job: those of probes, fresh reads and the search route.
//!
//! They pass through the same dispatcher as a job's, and take their permits from the same source.
//! Unlike a job, a sender has somebody waiting for it. So it does not wait for a service that is
//! down, nor for a pause that is longer than the job's element timeout.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use rufous_model::{
    Diagnostic, Document, Element, FailureKind, FetchResult, Fetched, Method, Plan, Ranking,
    Replica, Request, RequestHash, Secrets,
};
use url::{Position, Url};

use crate::endpoint::connect_to_source;
use crate::queue::{QueueSetup, RequestQueue};
use crate::{
    Connection, ConnectionOptions, DocumentCollector, Endpoint, FetchError, Laps, Outbound,
    WorkingSearch,
};

/// Sends the searches of a plan's elements.
pub struct Sender {
    plan: Arc<Plan>,
    secrets: Arc<Secrets>,
    queue: RequestQueue<Ranking>,
    documents: Arc<DocumentCollector>,
}

impl Sender {
    pub fn new(plan: Arc<Plan>, secrets: Secrets, outbound: &Outbound) -> Result<Self, Diagnostic> {
        Self::with_probes(plan, secrets, outbound, &[])
    }

    /// Makes a sender for which an empty list is a failure while these searches have lost their
    /// hits too.
    pub fn with_probes(
        plan: Arc<Plan>,
        mut secrets: Secrets,
        outbound: &Outbound,
        working: &[WorkingSearch],
    ) -> Result<Self, Diagnostic> {
        let documents = DocumentCollector::new(&plan.show, plan.sources.len());
        let endpoints = Endpoint::all(&plan, &mut secrets, &outbound.clients, &documents);
        let endpoints = Arc::new(endpoints.map_err(Diagnostic::new)?);
        let (secrets, origins) = (Arc::new(secrets), plan.origins());
        let routes = Endpoint::routes(&endpoints, &origins);
        let to_redact = secrets.clone();
        let attempt = Box::new(move |connection: usize, request: Arc<Request>| {
            let endpoints = endpoints.clone();
            let fetch =
                async move { endpoints[connection].fetch(&request, &mut Laps::default()).await };
            guarded(fetch, to_redact.clone())
        });
        let with_hits = working.iter().filter(|search| search.has_hits);
        let queue = RequestQueue::start(QueueSetup {
            routes,
            origins,
            limits: plan.limits.clone(),
            longest_pause: plan.limits.element_timeout,
            permits: outbound.permits.clone(),
            attempt,
            requests_with_hits: with_hits.map(|search| search.request(&plan, &secrets)).collect(),
            has_hits: |ranking: &Ranking| !ranking.is_empty(),
        });
        Ok(Self { plan, secrets, queue, documents })
    }

    /// Hands over the documents that responses have had for the first time since the last call.
    pub fn take_documents(&self) -> Vec<(String, Document)> {
        self.documents.take(&self.secrets)
    }

    /// Returns the hash of the request that [`Self::search`] sends.
    pub fn request_hash(&self, element: Element, source: usize) -> RequestHash {
        self.plan.request_hash(&self.plan.request(element, source, None))
    }

    /// Sends an element's request to one source. `time_limit` bounds its waits and retries together.
    pub async fn search(
        &self,
        element: Element,
        source: usize,
        time_limit: Option<Duration>,
    ) -> FetchResult {
        let request = self.plan.request(element, source, Some(&self.secrets));
        let response = self.queue.send(request, time_limit).await?;
        let hash = self.request_hash(element, source);
        Ok(Arc::new(Fetched::now(hash, response.value, response.took, response.connection)))
    }
}

/// Wraps an attempt so that secrets are redacted from its error, and a custom client's panic
/// becomes an error.
pub(crate) fn guarded<T>(
    attempt: impl Future<Output = Result<T, FetchError>> + Send + 'static,
    secrets: Arc<Secrets>,
) -> BoxFuture<'static, Result<T, FetchError>> {
    let guarded = async move {
        let panicked = |_| Err(FetchError::new(FailureKind::Panic, "the client panicked"));
        let result = AssertUnwindSafe(attempt).catch_unwind().await.unwrap_or_else(panicked);
        result.map_err(|error| FetchError { detail: secrets.redact(&error.detail), ..error })
    };
    guarded.boxed()
}

/// Fetches a URL that a plan names besides its searches, such as its index's version.
/// On one of the plan's hosts, it is asked with the job's login and headers.
pub async fn fetch_body(
    plan: &Plan,
    url: &Url,
    mut secrets: Secrets,
    outbound: &Outbound,
) -> Result<Bytes, String> {
    let origin = url.origin().ascii_serialization();
    let (connection, mut headers) = connect_to_origin(plan, &origin, &mut secrets)?;
    headers.retain(|(name, _)| !name.eq_ignore_ascii_case("content-type"));
    let request = Request {
        target: 0,
        query: None,
        method: Method::Get,
        path_and_query: url[Position::BeforePath..Position::AfterQuery].to_owned(),
        headers,
        body: None,
    };
    send_once(plan, origin, connection, request, secrets, outbound).await
}

/// Sends an element's search to the plan's first source, and returns the whole response.
pub async fn fetch_response(
    plan: &Plan,
    element: Element,
    mut secrets: Secrets,
    outbound: &Outbound,
) -> Result<Bytes, String> {
    let replica = &plan.target(0, element.setting).1.replicas[0];
    let connection = connect_to_source(plan, 0, replica, &mut secrets)?;
    let request = Request { target: 0, ..plan.request(element, 0, Some(&secrets)) };
    send_once(plan, replica.origin.clone(), connection, request, secrets, outbound).await
}

/// Sends one request under the plan's limits and the origin's permits.
async fn send_once(
    plan: &Plan,
    origin: String,
    connection: Connection,
    request: Request,
    secrets: Secrets,
    outbound: &Outbound,
) -> Result<Bytes, String> {
    let secrets = Arc::new(secrets);
    let queue = RequestQueue::start(QueueSetup {
        routes: vec![(origin.clone(), 0, 0)],
        origins: vec![origin],
        limits: plan.limits.clone(),
        longest_pause: plan.limits.element_timeout,
        permits: outbound.permits.clone(),
        attempt: Box::new(move |_, request| {
            let connection = connection.clone();
            guarded(async move { connection.body(&request).await }, secrets.clone())
        }),
        requests_with_hits: Vec::new(),
        has_hits: |_| true,
    });
    let response = queue.send(request, None).await.map_err(|failure| failure.detail)?;
    Ok(response.value)
}

/// Returns a connection to an origin, and the headers to send there.
fn connect_to_origin(
    plan: &Plan,
    origin: &str,
    secrets: &mut Secrets,
) -> Result<(Connection, Vec<(String, String)>), String> {
    for (source, target) in plan.targets() {
        if let Some(replica) = target.replicas.iter().find(|replica| replica.origin == origin) {
            let at_root =
                Replica { prefix: String::new(), hidden_address: None, ..replica.clone() };
            let search = plan.request(Element { query: 0, setting: 0 }, source, Some(secrets));
            return Ok((connect_to_source(plan, source, &at_root, secrets)?, search.headers));
        }
    }
    let options = ConnectionOptions { timeout: plan.limits.element_timeout, ..Default::default() };
    Ok((Connection::new(origin, &options)?, Vec::new()))
}
