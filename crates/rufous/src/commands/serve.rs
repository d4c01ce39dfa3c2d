//! `rufous serve`: a coordinator that does the work itself. A cluster's coordinator starts here too.

use std::io::Write;

use rufous::{Node, NodeBuilder};
use rufous_server::Policy;
use tokio::net::TcpListener;

use crate::api_client::TOKEN_VARIABLE;
use crate::job_file::DEFAULT_OUT;
use crate::node_config::{NodeConfig, Role, secret};
use crate::stop_signal::stop_signal;
use crate::{Failure, kolibri_environment, logging};

pub(super) const DEFAULT_API: &str = "127.0.0.1:8000";

#[derive(Debug, clap::Args)]
#[command(
    after_help = "The API's token is RUFOUS_API_TOKEN. For workers on other machines, use `rufous node`.",
    mut_args = reword
)]
pub struct Args {
    #[command(flatten)]
    settings: NodeConfig,
}

/// The flags are a node's, whose help speaks of roles.
fn reword(flag: clap::Arg) -> clap::Arg {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
    match flag.get_id().as_str() {
        "role" | "listen" | "join" => flag.hide(true),
        "api" => {
            flag.help(format!("Where it serves the console and the API [default: {DEFAULT_API}]"))
        }
        "out" => flag.help(format!("The store [default: {DEFAULT_OUT}]")),
        "name" => flag.help("Its name in logs"),
        "slots" => flag.help("Batches that it runs at once [default: 8]"),
        _ => match help.strip_prefix("Coordinator: ") {
            Some(rest) => flag.help(rest[..1].to_uppercase() + &rest[1..]),
            None => flag,
        },
    }
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let config = args.settings.with_file()?;
    let name = config.name.clone().unwrap_or_else(|| Role::Coordinator.default_name());
    logging::start_for_node(config.log_format.unwrap_or_default(), &name);
    if config.role == Some(Role::Worker) || config.join.is_some() {
        return Err(Failure::usage("these are a worker's settings", "start it with `rufous node`"));
    }
    if config.slots == Some(0) {
        return Err(Failure::usage("with --slots 0 no job would run", "give it 1 or more"));
    }
    if config.listen.is_some() {
        tracing::warn!("`listen` is ignored: only `rufous node` accepts workers");
    }
    coordinate(config, NodeBuilder::own_store).await
}

/// `prepare` has the first word on the node, and the settings the last.
pub(super) async fn coordinate(
    config: NodeConfig,
    prepare: impl FnOnce(NodeBuilder) -> NodeBuilder,
) -> Result<(), Failure> {
    let mut policy = policy(&config)?;
    let config = kolibri_environment::apply(config, &mut policy)?;
    let api = config.api.as_deref().unwrap_or(DEFAULT_API);
    let may_be_open = secret(TOKEN_VARIABLE).is_some() || config.insecure_no_token == Some(true);
    let listener = listen(api, may_be_open).await?;
    let allowed = policy.clone();
    let node = prepare(Node::builder(config.out.as_deref().unwrap_or(DEFAULT_OUT)))
        .secrets(move |name| allowed.variable(name));
    let node = config.slots.into_iter().fold(node, NodeBuilder::slots).start().await?;
    serve_until_stopped(node, listener, policy).await
}

/// Says where it is, and serves until a stop signal. It asks for `RUFOUS_API_TOKEN` if that is set.
pub(super) async fn serve_until_stopped(
    node: Node,
    listener: TcpListener,
    policy: Policy,
) -> Result<(), Failure> {
    let (stop, token) = (stop_signal()?, secret(TOKEN_VARIABLE));
    let url = format!("http://{}", listener.local_addr()?);
    writeln!(std::io::stdout(), "{}", serde_json::json!({ "listen": node.address(), "api": url }))?;
    logging::announce(&format!("The console is at {url}/"));
    tokio::select! {
        served = rufous_server::serve(node.clone(), listener, token.as_deref(), policy) => served.map_err(|error| Failure::Failed(error.to_string())),
        error = node.stopped() => Err(Failure::Failed(format!("this coordinator stops: {error}"))),
        // The journals are whole at every moment, so the next coordinator goes on from here.
        () = stop => Ok(()),
    }
}

/// Binds `--api`: off loopback only if it `may_be_open` to other machines.
pub(super) async fn listen(api: &str, may_be_open: bool) -> Result<TcpListener, Failure> {
    let cannot_listen = |error| {
        Failure::usage(
            &format!("cannot listen on {api}: {error}"),
            "give --api a free HOST:PORT of this machine",
        )
    };
    let addresses: Vec<_> = tokio::net::lookup_host(api).await.map_err(cannot_listen)?.collect();
    if !may_be_open && addresses.iter().any(|address| !address.ip().is_loopback()) {
        return Err(Failure::usage(
            &format!("the API on {api} would be open to other machines"),
            "set RUFOUS_API_TOKEN, or say --insecure-no-token",
        ));
    }
    TcpListener::bind(&addresses[..]).await.map_err(cannot_listen)
}

fn policy(config: &NodeConfig) -> Result<Policy, Failure> {
    if let Some(folder) = config.allow_files.iter().find(|folder| !folder.is_dir()) {
        return Err(Failure::usage(
            &format!("--allow-files {}: there is no such folder", folder.display()),
            "name a folder of this machine",
        ));
    }
    if let Some(host) = config.allow_host.iter().find(|host| host.is_empty() || host.contains('/'))
    {
        return Err(Failure::usage(
            &format!("--allow-host {host:?} is not a host"),
            "write HOST, HOST:PORT or *.DOMAIN, with no scheme or path",
        ));
    }
    Ok(Policy {
        folders: config.allow_files.clone(),
        variables: config.allow_env.clone(),
        hosts: config.allow_host.clone(),
        ..Policy::default()
    })
}
