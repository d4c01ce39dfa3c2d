//! Trades the API token for a cookie.

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::html;
use serde::Deserialize;

use super::addresses::encoded;
use super::frame::ConsolePage;
use crate::access::{self, Access};
use crate::server::Server;
use crate::sessions::cleared_cookie;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SignInFields {
    token: String,
    next: String,
}

/// Sends a visitor without a session to the form, which then leads back to the page.
pub(super) async fn require(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Response {
    match access.admit(request.method(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) if error.status == StatusCode::UNAUTHORIZED => {
            // What a form was sent to is no page.
            let wanted = request
                .uri()
                .path_and_query()
                .filter(|_| request.method() == Method::GET)
                .map_or("/", |path| path.as_str());
            Redirect::to(&format!("/sign-in?next={}", encoded(wanted))).into_response()
        }
        Err(error) => ConsolePage::from(error).into_response(),
    }
}

fn page(next: &str, problem: Option<&str>) -> ConsolePage {
    let content = html! {
        form.sign-in method="post" action="/sign-in" {
            h1 { "Sign in" }
            p.note {
                "Use this server's API token: the value of its " code { "RUFOUS_API_TOKEN" } "."
            }
            @if let Some(problem) = problem { p.problem role="alert" { (problem) } }
            input type="hidden" name="next" value=(next);
            label {
                "API token"
                input type="password" name="token" autocomplete="current-password" required autofocus;
            }
            button.primary { "Sign in" }
        }
    };
    ConsolePage::new("Sign in", content)
}

pub(super) async fn form(
    Extension(access): Extension<Access>,
    Query(fields): Query<SignInFields>,
) -> Response {
    if access.needs_token() {
        page(&fields.next, None).into_response()
    } else {
        Redirect::to("/").into_response()
    }
}

pub(super) async fn submit(
    Extension(access): Extension<Access>,
    headers: HeaderMap,
    Form(SignInFields { token, next }): Form<SignInFields>,
) -> Result<Response, ConsolePage> {
    access::refuse_other_sites(&Method::POST, &headers)?;
    let Some(sessions) = access.sessions().filter(|sessions| sessions.is_token(&token)) else {
        let refusal = page(&next, Some("That is not this server's token."));
        return Err(refusal.with_status(StatusCode::UNAUTHORIZED));
    };
    // Only to a page of ours: a link to this form must not lead on to another site.
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let cookie = sessions.begin(&headers);
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(if is_ours { &next } else { "/" }))
        .into_response())
}

pub(super) async fn sign_out(
    State(server): State<Arc<Server>>,
    Extension(access): Extension<Access>,
    headers: HeaderMap,
) -> Result<Response, ConsolePage> {
    access::refuse_other_sites(&Method::POST, &headers)?;
    if let Some(sessions) = access.sessions() {
        sessions.end(&headers, server.node.store()).await?;
    }
    Ok(([(header::SET_COOKIE, cleared_cookie())], Redirect::to("/sign-in")).into_response())
}
