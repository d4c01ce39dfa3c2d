//! Decides who may use the API and the pages.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::error::ApiError;
use crate::sessions::{Sessions, now};

#[derive(Clone)]
pub(crate) enum Access {
    /// Callers need the token, or a session.
    Token(Arc<Sessions>),
    /// There is no token, and the server listens on loopback.
    ThisMachine,
    /// There is no token, and the server listens on another address.
    Anyone,
}

/// Refuses a request that may not use the API.
pub(crate) async fn check(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    access.admit(request.method(), request.headers())?;
    Ok(next.run(request).await)
}

fn header_text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

impl Access {
    pub fn needs_token(&self) -> bool {
        self.sessions().is_some()
    }

    pub fn sessions(&self) -> Option<&Sessions> {
        if let Self::Token(sessions) = self { Some(sessions) } else { None }
    }

    /// Refuses a request that lacks the token, comes from another site, or names another host.
    pub fn admit(&self, method: &Method, headers: &HeaderMap) -> Result<(), ApiError> {
        refuse_other_sites(method, headers)?;
        match self {
            Self::Token(sessions) => {
                let given = header_text(headers, header::AUTHORIZATION)
                    .and_then(|value| value.split_once(' '));
                let is_bearer = given.is_some_and(|(scheme, given)| {
                    scheme.eq_ignore_ascii_case("bearer") && sessions.is_token(given)
                });
                if !is_bearer && sessions.find(headers, now()).is_none() {
                    let problem = "the API token is wrong or missing";
                    return Err(ApiError::new(StatusCode::UNAUTHORIZED, problem)
                        .fix("set RUFOUS_API_TOKEN, or send it as a bearer token")
                        .console_fix("sign in again"));
                }
            }
            // A web page can point a name of its own at loopback, and its requests then carry that name.
            Self::ThisMachine
                if !header_text(headers, header::HOST).is_some_and(names_this_machine) =>
            {
                let message = "without an API token, call this server localhost or by its address";
                return Err(ApiError::new(StatusCode::FORBIDDEN, message));
            }
            Self::ThisMachine | Self::Anyone => {}
        }
        Ok(())
    }
}

/// Refuses a request that changes something and comes from another site.
/// Any web page can make a browser send us a POST, but the browser then says which page it was.
pub(crate) fn refuse_other_sites(method: &Method, headers: &HeaderMap) -> Result<(), ApiError> {
    let is_ours =
        match (header_text(headers, "sec-fetch-site"), header_text(headers, header::ORIGIN)) {
            (Some(site), _) => site == "same-origin",
            // Over plain HTTP, browsers name only the origin.
            (None, Some(origin)) => origin
                .split_once("://")
                .is_some_and(|(_, host)| Some(host) == header_text(headers, header::HOST)),
            (None, None) => true,
        };
    if method.is_safe() || is_ours {
        return Ok(());
    }
    Err(ApiError::new(StatusCode::FORBIDDEN, "only this server's own pages may change anything"))
}

fn names_this_machine(host: &str) -> bool {
    let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
}
