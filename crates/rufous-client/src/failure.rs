//! Why a request gave no ranking, and whether it is worth sending again.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// Stable codes. None holds `,` or `:`, which separate them in result files.
pub mod reason {
    pub const TIMEOUT: &str = "TIMEOUT";
    pub const CONNECT: &str = "CONNECT";
    pub const TLS: &str = "TLS";
    pub const RESET: &str = "RESET";
    pub const REDIRECT: &str = "REDIRECT";
    pub const PARTIAL: &str = "PARTIAL";
    pub const NOT_JSON: &str = "NOT_JSON";
    pub const NO_HIT_LIST: &str = "NO_HIT_LIST";
    pub const NO_IDS: &str = "NO_IDS";
    pub const WRONG_TYPE: &str = "WRONG_TYPE";
    pub const TOO_LARGE: &str = "TOO_LARGE";
    pub const TOO_DEEP: &str = "TOO_DEEP";
    /// The URL or a header holds something that HTTP cannot carry.
    pub const UNSENDABLE: &str = "UNSENDABLE";
    /// A client of the user's own gave an error.
    pub const CLIENT: &str = "CLIENT";
    pub const HTTP_PREFIX: &str = "HTTP_";

    /// `HTTP_503` and the like.
    pub fn http(status: u16) -> String {
        format!("{HTTP_PREFIX}{status}")
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{reason}: {detail}")]
pub struct Failure {
    /// One of the codes in [`reason`].
    pub reason: String,
    /// For people. Never holds the URL's query or a header.
    pub detail: String,
}

impl Failure {
    pub fn new(reason: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { reason: reason.into(), detail: detail.into() }
    }

    pub(crate) fn too_large() -> Self {
        let mebibytes = crate::MOST_RESPONSE_BYTES >> 20;
        let detail = format!("the response is over {mebibytes} MiB; ask for fewer hits or fields");
        Self::new(reason::TOO_LARGE, detail)
    }

    pub(crate) fn with(self, verdict: Verdict) -> FetchError {
        FetchError { failure: self, verdict }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The same request would fail in the same way.
    Final,
    Retry,
    /// The service said how long to wait.
    RetryAfter(Duration),
    /// Nothing was sent.
    Unreachable,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{failure}")]
pub struct FetchError {
    pub failure: Failure,
    pub verdict: Verdict,
}

impl From<Failure> for FetchError {
    fn from(failure: Failure) -> Self {
        failure.with(Verdict::Final)
    }
}
