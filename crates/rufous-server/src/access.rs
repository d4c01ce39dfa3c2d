//! Who may use the API.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::error::ApiError;

#[derive(Clone)]
pub(crate) enum Access {
    /// The token's hash, which compares in constant time.
    Token(blake3::Hash),
    ThisMachine,
    Anyone,
}

pub(crate) async fn check(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    admit(access, request.headers())?;
    Ok(next.run(request).await)
}

fn admit(access: Access, headers: &HeaderMap) -> Result<(), ApiError> {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    match access {
        Access::Token(hash) => {
            let given = header(header::AUTHORIZATION)
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            if given.is_none_or(|(_, token)| blake3::hash(token.trim().as_bytes()) != hash) {
                let message = "the API token is wrong or missing\n  fix: set RUFOUS_API_TOKEN, or send it as a bearer token";
                return Err(ApiError::new(StatusCode::UNAUTHORIZED, message.to_owned()));
            }
        }
        // A web page can point a name of its own at loopback, and its requests then carry that name.
        Access::ThisMachine if !names_this_machine(header(header::HOST)) => {
            return Err(ApiError::new(
                StatusCode::FORBIDDEN,
                "without an API token, call this server localhost or by its address".to_owned(),
            ));
        }
        Access::ThisMachine | Access::Anyone => {}
    }
    Ok(())
}

fn names_this_machine(host: &str) -> bool {
    let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok()
}
