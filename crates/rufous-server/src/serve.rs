//! Puts the areas' routes together.

use std::io;
use std::sync::Arc;

use axum::extract::DefaultBodyLimit;
use axum::{Router, middleware};
use rufous_actors::Node;
use rufous_formats::MAX_JOB_FILE_BYTES;
use tokio::net::TcpListener;

use crate::access::Access;
use crate::server::Server;
use crate::sessions::Sessions;
use crate::watch;
use crate::watches::Watches;
use crate::{
    Policy, access, console, documents, error, export, files, jobs, kolibri, operations, pipelines,
    results, search, templates,
};

/// Serves the API and the console. Without a `token`, whoever reaches the listener may use the API.
pub async fn serve(
    node: Node,
    listener: TcpListener,
    token: Option<&str>,
    policy: Policy,
) -> io::Result<()> {
    let access = match token {
        Some(token) => Access::Token(Arc::new(
            Sessions::open(token, node.store()).await.map_err(io::Error::other)?,
        )),
        None if listener.local_addr()?.ip().is_loopback() => Access::ThisMachine,
        None => Access::Anyone,
    };
    let watches = Watches::read(node.store()).await.map_err(io::Error::other)?;
    let server = Arc::new(Server::new(node, policy, watches));
    let routes = Router::new()
        .merge(jobs::routes())
        .merge(search::routes())
        .merge(pipelines::routes())
        .merge(export::routes())
        .merge(templates::routes())
        .merge(results::routes())
        .merge(files::routes())
        .merge(kolibri::routes())
        .merge(documents::routes())
        .layer(middleware::from_fn_with_state(access.clone(), access::check))
        .merge(console::routes(access.clone()))
        .merge(operations::routes())
        .fallback(move |request| console::no_such_address(access, request))
        .layer(DefaultBodyLimit::max(MAX_JOB_FILE_BYTES as usize))
        .layer(middleware::map_response(error::plain_errors_as_json))
        .with_state(server.clone());
    tokio::select! {
        served = axum::serve(listener, routes).into_future() => served,
        never = watch::keep_watch(server) => match never {},
    }
}
