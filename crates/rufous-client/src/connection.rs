//! One pool of HTTP connections to one replica of a search service.

use std::error::Error;
use std::io;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Client, Identity, Response, StatusCode, header};
use rufous_model::{AwsLogin, FailureKind, Method, Ranking, Request};
use url::{Host, Url};

use crate::excerpt::{excerpt, one_line};
use crate::{FetchError, MOST_RESPONSE_BYTES, ResponseReader, Retry, aws_signature};

const MOST_REDIRECTS: usize = 5;
const MOST_ERROR_BYTES: usize = 64 << 10;
const LONGEST_CONNECT: Duration = Duration::from_secs(5);
pub const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

/// How to connect to a replica. It may hold a password, so it is not `Debug`.
#[derive(Clone)]
pub struct ConnectionOptions {
    /// Certificates to trust besides the system's.
    pub ca_pem: Option<String>,
    /// A user name and a password. A request's own `Authorization` header takes precedence.
    pub basic_auth: Option<(String, String)>,
    /// The certificate to present and its private key, as one PEM text.
    pub identity_pem: Option<String>,
    /// The keys with which each request is signed for AWS.
    pub aws: Option<AwsLogin<String>>,
    /// The time limit for a whole exchange, from connecting to the body's last byte.
    pub timeout: Duration,
}

impl Default for ConnectionOptions {
    fn default() -> Self {
        Self {
            ca_pem: None,
            basic_auth: None,
            identity_pem: None,
            aws: None,
            timeout: Duration::from_secs(10),
        }
    }
}

/// When a response's headers and its body arrived.
#[derive(Debug, Default)]
pub struct Laps {
    pub has_headers: Option<Instant>,
    pub has_body: Option<Instant>,
}

/// A pool of HTTP connections to one replica. Clones share the pool.
#[derive(Clone)]
pub struct Connection(Arc<Pool>);

struct Pool {
    client: Client,
    /// The base URL, without a trailing slash.
    base: String,
    /// The base URL in parsed form, so that no request parses the host again.
    root: Url,
    /// The latest request's path, and its URL without a query. Most requests of a job share it.
    latest_path: Mutex<(String, Url)>,
    timeout: Duration,
    /// Kept so that they can be redacted from the service's error messages.
    credentials: Vec<String>,
    aws: Option<AwsLogin<String>>,
}

impl Connection {
    /// Makes a pool for `base`, which is like `http://host:8983`, with or without a path.
    pub fn new(base: &str, options: &ConnectionOptions) -> Result<Self, String> {
        let url = parse_base(base)?;
        let mut builder = Client::builder()
            .user_agent(concat!("rufous/", env!("CARGO_PKG_VERSION")))
            // With HTTP/2, a server that retires a connection fails the requests that are on it.
            .http1_only()
            .retry(reqwest::retry::never())
            .redirect(reqwest::redirect::Policy::none())
            // This must expire before the exchange's timeout, which cannot tell that nothing was
            // sent.
            .connect_timeout((options.timeout - options.timeout / 10).min(LONGEST_CONNECT));
        let private_cas = options.ca_pem.as_deref().map(parse_cas).transpose()?.unwrap_or_default();
        builder = match url.scheme() {
            "https" => builder.tls_certs_merge(private_cas),
            // Spares loading the system's certificates, which is slow, and fails where there are none.
            _ => builder.tls_certs_only(private_cas),
        };
        if let Some(pem) = &options.identity_pem {
            let identity = Identity::from_pem(pem.as_bytes())
                .map_err(|_| "the client certificate or its key is not valid PEM")?;
            builder = builder.identity(identity);
        }
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        let mut credentials = Vec::new();
        if let Some((user, password)) = &options.basic_auth {
            let token = BASE64.encode(format!("{user}:{password}"));
            let mut value = HeaderValue::try_from(format!("Basic {token}"))
                .map_err(|error| error.to_string())?;
            value.set_sensitive(true);
            builder =
                builder.default_headers(HeaderMap::from_iter([(header::AUTHORIZATION, value)]));
            credentials = vec![token, password.clone()];
        }
        let aws = options.aws.clone();
        credentials.extend(aws.iter().flat_map(|login| login.session_token.clone()));
        let client = builder
            .build()
            .map_err(|error| format!("cannot set up TLS: {}", root_cause(&error)))?;
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Self(Arc::new(Pool {
            client,
            base,
            latest_path: Mutex::new((String::new(), url_with_path(&url, ""))),
            root: url,
            timeout: options.timeout,
            credentials,
            aws,
        })))
    }

    pub fn base(&self) -> &str {
        &self.0.base
    }

    /// Makes one attempt. Whether to make another is the caller's decision.
    pub async fn fetch(
        &self,
        request: &Request,
        reader: &ResponseReader,
        laps: &mut Laps,
    ) -> Result<Ranking, FetchError> {
        let read = |body: Bytes| self.0.read_ranking(&body, request, reader);
        self.with_timeout(pin!(self.0.exchange(request, laps, read))).await
    }

    /// Sends a request once, and returns the body of a successful response.
    pub async fn body(&self, request: &Request) -> Result<Bytes, FetchError> {
        self.with_timeout(pin!(self.0.exchange(request, &mut Laps::default(), Ok))).await
    }

    /// Runs an exchange under the connection's timeout. It is passed pinned, since the future is
    /// large and would be copied twice.
    pub(crate) async fn with_timeout<T>(
        &self,
        exchange: Pin<&mut impl Future<Output = Result<T, FetchError>>>,
    ) -> Result<T, FetchError> {
        let timeout = self.0.timeout;
        tokio::time::timeout(timeout, exchange).await.unwrap_or_else(|_| {
            Err(FetchError::new(
                FailureKind::Timeout,
                format!("no complete answer within {timeout:?}"),
            )
            .with_retry(Retry::Soon))
        })
    }
}

impl Pool {
    async fn exchange<T>(
        &self,
        request: &Request,
        laps: &mut Laps,
        read: impl FnOnce(Bytes) -> Result<T, FetchError>,
    ) -> Result<T, FetchError> {
        let mut response = self.send(request).await?;
        laps.has_headers = Some(Instant::now());
        let outcome = match response.status().is_success() {
            true => read_whole(&mut response, laps).await.and_then(read),
            false => Err(self.read_error_response(&mut response, request).await),
        };
        outcome.map_err(|error| match retry_after(response.headers()) {
            Some(wait) if error.retry == Retry::Soon => error.with_retry(Retry::After(wait)),
            _ => error,
        })
    }

    /// Sends a request and follows redirects. That is not left to reqwest, which would drop the
    /// body on a 301 or 302, so that the service would answer a different search.
    async fn send(&self, request: &Request) -> Result<Response, FetchError> {
        let mut url = self.url(request);
        let mut is_repeat_of_search = true;
        for _ in 0..=MOST_REDIRECTS {
            let mut outgoing = reqwest::Request::new(reqwest::Method::GET, url);
            *outgoing.headers_mut() = headers(request)?;
            if is_repeat_of_search {
                *outgoing.body_mut() = request.body.clone().map(Into::into);
                if request.method == Method::Post {
                    *outgoing.method_mut() = reqwest::Method::POST;
                }
            }
            if let Some(login) = &self.aws {
                aws_signature::sign(&mut outgoing, login, SystemTime::now())
                    .map_err(|error| FetchError::new(FailureKind::Unsendable, error.to_string()))?;
            }
            let response = self.client.execute(outgoing).await.map_err(transport_error)?;
            if !response.status().is_redirection() {
                return Ok(response);
            }
            url = redirect_target(&response)?;
            is_repeat_of_search &= response.status() != StatusCode::SEE_OTHER;
        }
        Err(FetchError::new(FailureKind::Redirect, format!("more than {MOST_REDIRECTS} redirects")))
    }

    fn url(&self, request: &Request) -> Url {
        let rest = request.path_and_query.split('#').next().unwrap_or_default();
        let (path, query) =
            rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));
        let mut latest = self.latest_path.lock().unwrap();
        if latest.0 != path {
            *latest = (path.to_owned(), url_with_path(&self.root, path));
        }
        let mut url = latest.1.clone();
        url.set_query(query);
        url
    }

    fn read_ranking(
        &self,
        body: &[u8],
        request: &Request,
        reader: &ResponseReader,
    ) -> Result<Ranking, FetchError> {
        reader.read(body).map_err(|mut error| {
            if matches!(error.kind, FailureKind::NotJson | FailureKind::Http(_)) && !body.is_empty()
            {
                let start = &body[..body.len().min(MOST_ERROR_BYTES)];
                error.detail += &format!(": {}", excerpt(start, request, &self.credentials));
            }
            error
        })
    }

    async fn read_error_response(&self, response: &mut Response, request: &Request) -> FetchError {
        let status = response.status();
        // The status is reported even if the body cannot be read.
        let body = read_body(response, MOST_ERROR_BYTES).await.unwrap_or_default();
        let detail = match excerpt(&body, request, &self.credentials) {
            said if said.is_empty() => status.to_string(),
            said => format!("{status}: {said}"),
        };
        let error = FetchError::of_status(status.as_u16(), detail);
        if is_spent_quota(&body) { error.with_retry(Retry::Never) } else { error }
    }
}

/// Appends a path to that of `root`.
fn url_with_path(root: &Url, path: &str) -> Url {
    let slash = if path.is_empty() || path.starts_with('/') { "" } else { "/" };
    let mut url = root.clone();
    url.set_path(&[root.path().trim_end_matches('/'), slash, path].concat());
    url
}

/// OpenAI's API answers 429 both to too high a rate and to a spent quota, which no retry mends.
fn is_spent_quota(body: &[u8]) -> bool {
    let body: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
    ["code", "type"].iter().any(|key| body["error"][key] == "insufficient_quota")
}

/// Parses and checks a base URL. Error messages do not quote it, since it may hold a password.
fn parse_base(base: &str) -> Result<Url, String> {
    let example = "write one like http://localhost:8983";
    let url = Url::parse(base)
        .map_err(|error| format!("the connection is not a URL ({error}); {example}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("the connection is neither http nor https; {example}"));
    }
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query().is_some()
        || url.fragment().is_some()
    {
        return Err(format!("a connection takes no credentials, query or fragment; {example}"));
    }
    Ok(url)
}

fn parse_cas(pem: &str) -> Result<Vec<Certificate>, String> {
    let certificates =
        Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|all| !all.is_empty());
    certificates.ok_or_else(|| "the CA file holds no certificate in PEM form".to_owned())
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => {
            address.to_canonical().is_loopback() || address.is_unspecified()
        }
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        None => false,
    }
}

fn headers(request: &Request) -> Result<HeaderMap, FetchError> {
    let unsendable = |part: &str| {
        FetchError::new(
            FailureKind::Unsendable,
            format!("a header's {part} holds a character that HTTP forbids there"),
        )
    };
    let mut headers = HeaderMap::new();
    for (name, value) in &request.headers {
        let name = HeaderName::from_bytes(name.as_bytes()).map_err(|_| unsendable("name"))?;
        let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| unsendable("value"))?;
        headers
            .try_append(name, value)
            .map_err(|_| FetchError::new(FailureKind::Unsendable, "too many headers"))?;
    }
    Ok(headers)
}

/// Returns the URL that a redirect points to. Another origin is refused, since the request's
/// headers may hold secrets.
fn redirect_target(response: &Response) -> Result<Url, FetchError> {
    let status = response.status();
    let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
    let Some(target) = location.and_then(|location| response.url().join(location).ok()) else {
        return Err(FetchError::new(
            FailureKind::Redirect,
            format!("{status} without a place to go"),
        ));
    };
    if target.origin() != response.url().origin() {
        let origin = target.origin().ascii_serialization();
        let detail = format!(
            "{status} to {origin}, which is another origin; if it is the service, name it in the job"
        );
        return Err(FetchError::new(FailureKind::Redirect, detail));
    }
    Ok(target)
}

async fn read_whole(response: &mut Response, laps: &mut Laps) -> Result<Bytes, FetchError> {
    if response.content_length().is_some_and(|length| length > MOST_RESPONSE_BYTES as u64) {
        return Err(FetchError::too_large());
    }
    let body = read_body(response, MOST_RESPONSE_BYTES).await.map_err(transport_error)?;
    laps.has_body = Some(Instant::now());
    if body.len() > MOST_RESPONSE_BYTES { Err(FetchError::too_large()) } else { Ok(body) }
}

/// Reads a body, and stops as soon as it has more than `limit` bytes. A body that arrives in one
/// piece is not copied.
async fn read_body(response: &mut Response, limit: usize) -> reqwest::Result<Bytes> {
    let announced = response.content_length().unwrap_or(0).min(limit as u64) as usize;
    let Some(first) = response.chunk().await? else { return Ok(Bytes::new()) };
    let Some(second) = response.chunk().await? else { return Ok(first) };
    let mut body = Vec::with_capacity(announced.max(first.len() + second.len()));
    body.extend_from_slice(&first);
    body.extend_from_slice(&second);
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let date = |name| httpdate::parse_http_date(text(name)?).ok();
    let wait = match text(header::RETRY_AFTER)?.parse() {
        Ok(seconds) => Duration::from_secs(seconds),
        Err(_) => {
            // Uses the service's own clock if it sends one, so that clock skew does not matter.
            let now = date(header::DATE).unwrap_or_else(SystemTime::now);
            date(header::RETRY_AFTER)?.duration_since(now).unwrap_or_default()
        }
    };
    Some(wait.min(LONGEST_RETRY_AFTER))
}

fn transport_error(error: reqwest::Error) -> FetchError {
    let error = error.without_url();
    let cause = root_cause(&error);
    if error.is_builder() {
        return FetchError::new(FailureKind::Unsendable, cause);
    }
    let has_io_error = |kind| {
        let mut io_errors = causes(&error).filter_map(|cause| cause.downcast_ref::<io::Error>());
        io_errors.any(|io| io.kind() == kind)
    };
    // rustls reports a failed handshake as invalid data, and an abandoned one as an early end.
    // In TLS 1.3, the refusal of a client certificate arrives after the connection is made.
    let is_tls = (error.is_request() && has_io_error(io::ErrorKind::InvalidData))
        || (error.is_connect() && has_io_error(io::ErrorKind::UnexpectedEof));
    if !error.is_connect() && !is_tls {
        let reason = if error.is_timeout() { FailureKind::Timeout } else { FailureKind::Reset };
        return FetchError::new(reason, cause).with_retry(Retry::Soon);
    }
    let failure = match is_tls {
        true => FetchError::new(FailureKind::Tls, format!("the TLS handshake failed: {cause}")),
        false if error.is_timeout() => {
            FetchError::new(FailureKind::Connect, "timed out while connecting")
        }
        false => FetchError::new(FailureKind::Connect, cause),
    };
    failure.with_retry(Retry::Unreachable)
}

/// Iterates over an error's causes, including those wrapped in an I/O error, which `source` would
/// skip.
fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &(dyn Error + 'static)), |&error| {
        match error.downcast_ref::<io::Error>().and_then(io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &(dyn Error + 'static)),
            None => error.source(),
        }
    })
}

fn root_cause(error: &reqwest::Error) -> String {
    one_line(&causes(error).last().map(ToString::to_string).unwrap_or_default())
}
