//! Trades the API token for a cookie.

use axum::extract::{Query, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use rufous_report::html::text;
use serde::Deserialize;

use super::frame::Page;
use super::progress::encoded;
use crate::access::{self, Access};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    token: String,
    next: String,
}

pub(super) async fn require(
    State(access): State<Access>,
    request: Request,
    next: Next,
) -> Response {
    match access.admit(request.method(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(error) if error.status == StatusCode::UNAUTHORIZED => {
            let wanted = request.uri().path_and_query().map_or("/", |path| path.as_str());
            Redirect::to(&format!("/sign-in?next={}", encoded(wanted))).into_response()
        }
        Err(error) => Page::from(error).into_response(),
    }
}

fn page(next: &str, problem: &str) -> Page {
    let markup = format!(
        "<form class=sign-in method=post action=/sign-in><h1>Sign in</h1>\
         <p class=note>Use this server's API token: the value of its <code>RUFOUS_API_TOKEN</code>.</p>{problem}\
         <input type=hidden name=next value='{}'><label>API token\
         <input type=password name=token autocomplete=current-password required autofocus></label>\
         <button class=primary>Sign in</button></form>",
        text(next)
    );
    Page::new("Sign in", markup)
}

pub(super) async fn form(
    Extension(access): Extension<Access>,
    Query(fields): Query<Fields>,
) -> Response {
    if access.needs_token() {
        page(&fields.next, "").into_response()
    } else {
        Redirect::to("/").into_response()
    }
}

pub(super) async fn submit(
    Extension(access): Extension<Access>,
    headers: HeaderMap,
    Form(Fields { token, next }): Form<Fields>,
) -> Result<Response, Page> {
    access::refuse_other_sites(&Method::POST, &headers)?;
    let wrong = "<p class=problem role=alert>That is not this server's token.</p>";
    let cookie = access.session_cookie(&token, &headers);
    let cookie = cookie.ok_or_else(|| page(&next, wrong).with_status(StatusCode::UNAUTHORIZED))?;
    // Only to a page of ours: a link to this form must not lead on to another site.
    let is_ours = (next == "/new" || next.starts_with("/runs/"))
        && next.bytes().all(|byte| byte.is_ascii_graphic());
    Ok(([(header::SET_COOKIE, cookie)], Redirect::to(if is_ours { &next } else { "/" }))
        .into_response())
}

pub(super) async fn leave(headers: HeaderMap) -> Result<Response, Page> {
    access::refuse_other_sites(&Method::POST, &headers)?;
    Ok(([(header::SET_COOKIE, access::ended_session_cookie())], Redirect::to("/sign-in"))
        .into_response())
}
