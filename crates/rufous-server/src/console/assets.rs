//! The style sheet and the scripts, which are part of the binary.

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};

const SCRIPTS: [(&str, &str); 12] = [
    ("/steps.js", include_str!("scripts/steps.js")),
    ("/api.js", include_str!("scripts/api.js")),
    ("/console.js", include_str!("scripts/console.js")),
    ("/dom.js", include_str!("scripts/dom.js")),
    ("/draft.js", include_str!("scripts/draft.js")),
    ("/editor.js", include_str!("scripts/editor.js")),
    ("/files.js", include_str!("scripts/files.js")),
    ("/judge.js", include_str!("scripts/judge.js")),
    ("/live.js", include_str!("scripts/live.js")),
    ("/new.js", include_str!("scripts/new.js")),
    ("/playground.js", include_str!("scripts/playground.js")),
    ("/settings.js", include_str!("scripts/settings.js")),
];

pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let style = [rufous_report::STYLE, include_str!("console.css")].concat();
    let mut routes = Router::new().route("/console.css", asset("text/css; charset=utf-8", style));
    for (path, script) in SCRIPTS {
        routes = routes.route(path, asset("text/javascript; charset=utf-8", script.to_owned()));
    }
    routes
}

fn asset<S: Clone + Send + Sync + 'static>(kind: &'static str, content: String) -> MethodRouter<S> {
    get(([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], content))
}
