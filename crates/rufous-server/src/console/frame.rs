//! What surrounds every page.

use axum::Extension;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use rufous_report::html::text;

use crate::access::Access;
use crate::error::ApiError;

/// Inline styles carry the heat maps' colours.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22 viewBox=%220 0 2 2%22%3E\
    %3Ccircle cx=%221%22 cy=%221%22 r=%221%22 fill=%22%23d2601f%22/%3E%3C/svg%3E";

/// A page's own part. `surround` makes a document of it.
#[derive(Clone)]
pub(super) struct Page {
    status: StatusCode,
    /// Plain text.
    title: String,
    markup: String,
}

pub(super) type Shown = Result<Page, Page>;

impl Page {
    pub fn new(title: &str, markup: String) -> Self {
        Self { status: StatusCode::OK, title: title.to_owned(), markup }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub fn problem(status: StatusCode, message: &str) -> Self {
        let title = status.canonical_reason().unwrap_or("Error");
        let markup = format!(
            "<h1>{title}</h1><p class=problem>{}</p><p><a href=/>Back to the jobs</a></p>",
            text(message)
        );
        Self::new(title, markup).with_status(status)
    }
}

impl<E: Into<ApiError>> From<E> for Page {
    fn from(error: E) -> Self {
        let ApiError { status, body } = error.into();
        let fix = body.fix.map(|fix| format!("\nFix: {fix}")).unwrap_or_default();
        Self::problem(status, &(body.error + &fix))
    }
}

impl IntoResponse for Page {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

pub(super) async fn surround(
    Extension(access): Extension<Access>,
    request: Request,
    next: Next,
) -> Response {
    let navigation = navigation(&access, &request);
    let mut response = next.run(request).await;
    let Some(Page { status, title, markup }) = response.extensions_mut().remove() else {
        return response;
    };
    let document = format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\n\
         <title>{}: Rufous</title><link rel=icon href='{ICON}'><link rel=stylesheet href=/console.css>\n\
         <script type=module src=/console.js></script>\n<a class=skip href=#main>Skip to the content</a>\n\
         <header><nav aria-label=Console><b>Rufous</b>{navigation}</nav></header>\n\
         <main id=main><p id=notice class=problem role=alert hidden></p>\n{markup}</main>\n",
        text(&title)
    );
    let headers = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (status, headers, Html(document)).into_response()
}

fn navigation(access: &Access, request: &Request) -> String {
    if access.admit(request.method(), request.headers()).is_err() {
        return String::new();
    }
    let current = |path: &str| if request.uri().path() == path { " aria-current=page" } else { "" };
    let sign_out = match access.needs_token() {
        true => "<form method=post action=/sign-out><button>Sign out</button></form>",
        false => "",
    };
    format!(
        "<a href='/'{}>Jobs</a><a href='/new'{}>New job</a><a href='/pipelines'{}>Pipelines</a>{sign_out}",
        current("/"),
        current("/new"),
        current("/pipelines")
    )
}
