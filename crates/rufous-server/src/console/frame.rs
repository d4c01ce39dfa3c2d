//! What surrounds every page.

use axum::Extension;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::widgets::refusal;
use crate::access::Access;
use crate::error::{ApiError, no_such_route};

/// Inline styles carry the heat maps' colours.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; img-src data:";
/// Continues the policy on a page that shows documents' pictures.
const PICTURES: &str = " http: https:";
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22 viewBox=%220 0 2 2%22%3E\
    %3Ccircle cx=%221%22 cy=%221%22 r=%221%22 fill=%22%23d2601f%22/%3E%3C/svg%3E";
const NAVIGATION: [(&str, &str); 3] =
    [("/", "Jobs"), ("/new", "New job"), ("/pipelines", "Pipelines")];

/// A page's own part, of which [`surround`] makes a document.
#[derive(Clone)]
pub(super) struct ConsolePage {
    status: StatusCode,
    title: String,
    content: Markup,
    has_pictures: bool,
}

/// The page that was asked for, or one that says what went wrong.
pub(super) type PageResult = Result<ConsolePage, ConsolePage>;

impl ConsolePage {
    pub fn new(title: &str, content: Markup) -> Self {
        Self { status: StatusCode::OK, title: title.to_owned(), content, has_pictures: false }
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    /// Lets the page load pictures from other sites.
    pub fn with_pictures(self) -> Self {
        Self { has_pictures: true, ..self }
    }

    /// Ends the page with a link.
    pub fn with_link(self, address: &str, label: &str) -> Self {
        Self { content: html! { (self.content) p { a href=(address) { (label) } } }, ..self }
    }

    pub fn not_found(problem: &str) -> Self {
        ApiError::new(StatusCode::NOT_FOUND, problem).into()
    }
}

impl<E: Into<ApiError>> From<E> for ConsolePage {
    fn from(error: E) -> Self {
        let error = error.into();
        let title = match error.status {
            StatusCode::NOT_FOUND => "Not found",
            status if status.is_client_error() => "That did not work",
            _ => "The server has a problem",
        };
        let content = html! {
            h1 { (title) }
            (refusal(&error))
            p.row { button data-back { "Go back" } a href="/" { "All jobs" } }
        };
        Self::new(title, content).with_status(error.status)
    }
}

impl IntoResponse for ConsolePage {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

/// Makes a whole document of a handler's [`ConsolePage`], and of axum's own refusal of an address
/// or a form. Any other response passes.
pub(super) async fn surround(
    Extension(access): Extension<Access>,
    request: Request,
    next: Next,
) -> Response {
    let navigation = navigation(&access, &request);
    let is_scripts =
        request.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
    let mut response = next.run(request).await;
    let is_json =
        response.headers().get(header::CONTENT_TYPE).is_some_and(|it| it == "application/json");
    match response.extensions_mut().remove::<ConsolePage>() {
        Some(page) => whole(&page, navigation),
        None if response.status().is_client_error() && !is_scripts && !is_json => {
            whole(&unreadable(response.status()), navigation)
        }
        None => response,
    }
}

pub(super) fn unreadable(status: StatusCode) -> ConsolePage {
    let error = ApiError::new(status, "this address or form cannot be read");
    error.fix("go back, and use the page's own links and buttons").into()
}

/// Answers an address that no route has: with a page for a browser, and with JSON for a program.
pub(crate) async fn no_such_address(access: Access, request: Request) -> Response {
    let accepted = request.headers().get(header::ACCEPT).and_then(|value| value.to_str().ok());
    if accepted.is_some_and(|kinds| kinds.starts_with("text/html"))
        && !request.uri().path().starts_with("/api/")
    {
        return whole(
            &ConsolePage::not_found("there is no such page"),
            navigation(&access, &request),
        );
    }
    no_such_route().into_response()
}

fn whole(page: &ConsolePage, navigation: Markup) -> Response {
    let policy = [POLICY, if page.has_pictures { PICTURES } else { "" }].concat();
    let headers = [
        (header::CONTENT_SECURITY_POLICY, policy.as_str()),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    (page.status, headers, Html(document(page, navigation).into_string())).into_response()
}

fn document(page: &ConsolePage, navigation: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (page.title) ": Rufous" }
                link rel="icon" href=(ICON);
                link rel="stylesheet" href="/console.css";
                script type="module" src="/console.js" {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header { nav aria-label="Console" { b { "Rufous" } (navigation) } }
                main #main {
                    p #notice .problem role="alert" hidden {}
                    (page.content)
                }
            }
        }
    }
}

/// Is empty for a visitor who has not signed in.
fn navigation(access: &Access, request: &Request) -> Markup {
    if access.admit(request.method(), request.headers()).is_err() {
        return Markup::default();
    }
    html! {
        @for (path, label) in NAVIGATION { (tab(path, label, request.uri().path() == path)) }
        @if access.needs_token() {
            form method="post" action="/sign-out" { button { "Sign out" } }
        }
    }
}

/// Writes one link of a `nav`.
pub(super) fn tab(address: &str, label: &str, is_current: bool) -> Markup {
    html! { a href=(address) aria-current=[is_current.then_some("page")] { (label) } }
}
