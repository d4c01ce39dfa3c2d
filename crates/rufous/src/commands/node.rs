//! `rufous node`: a coordinator or a worker.

use std::io::Write;
use std::path::PathBuf;

use rufous::{Node, WorkerNode};
use rufous_server::Policy;
use tokio::net::TcpListener;

use crate::Failure;
use crate::api_client::TOKEN_VARIABLE;
use crate::job_file::DEFAULT_OUT;
use crate::node_config::{NodeConfig, Role};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Every node needs the same RUFOUS_CLUSTER_SECRET. The API's token is RUFOUS_API_TOKEN."
)]
pub struct Args {
    /// A TOML file with these flags as keys. Flags override the environment, which overrides the file
    #[arg(long, env = "RUFOUS_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    settings: NodeConfig,
}

fn usage(problem: &str, fix: &str) -> Failure {
    Failure::Usage(format!("{problem}\n  fix: {fix}"))
}

fn secret(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let config = args.settings.or(args
        .config
        .as_deref()
        .map(NodeConfig::read)
        .transpose()?
        .unwrap_or_default());
    let role = config
        .role
        .ok_or_else(|| usage("this node has no role", "add --role coordinator or --role worker"))?;
    let fix =
        "set it to the same long random text on every node, such as from `openssl rand -hex 32`";
    let secret = secret("RUFOUS_CLUSTER_SECRET")
        .ok_or_else(|| usage("RUFOUS_CLUSTER_SECRET is not set", fix))?;
    match role {
        Role::Coordinator => coordinate(config, secret).await,
        Role::Worker => work(config, secret).await,
    }
}

async fn coordinate(config: NodeConfig, cluster_secret: String) -> Result<(), Failure> {
    let (api, token) = (config.api.as_deref().unwrap_or("127.0.0.1:8000"), secret(TOKEN_VARIABLE));
    let cannot_listen = |error| {
        usage(
            &format!("cannot listen on {api}: {error}"),
            "give --api a free HOST:PORT of this machine",
        )
    };
    let addresses: Vec<_> = tokio::net::lookup_host(api).await.map_err(cannot_listen)?.collect();
    if token.is_none()
        && config.insecure_no_token != Some(true)
        && addresses.iter().any(|address| !address.ip().is_loopback())
    {
        return Err(usage(
            &format!("the API on {api} would be open to other machines"),
            "set RUFOUS_API_TOKEN, or say --insecure-no-token",
        ));
    }
    if let Some(folder) = config.allow_files.iter().find(|folder| !folder.is_dir()) {
        return Err(usage(
            &format!("--allow-files {}: there is no such folder", folder.display()),
            "name a folder of this machine",
        ));
    }
    if let Some(host) = config.allow_host.iter().find(|host| host.is_empty() || host.contains('/'))
    {
        return Err(usage(
            &format!("--allow-host {host:?} is not a host"),
            "write HOST, HOST:PORT or *.DOMAIN, with no scheme or path",
        ));
    }
    let listener = TcpListener::bind(&addresses[..]).await.map_err(cannot_listen)?;
    let policy = Policy {
        folders: config.allow_files,
        variables: config.allow_env,
        hosts: config.allow_host,
    };

    let (stop, allowed) = (stop_signal()?, policy.clone());
    let node = Node::builder(config.out.as_deref().unwrap_or(DEFAULT_OUT))
        .slots(config.slots.unwrap_or(0))
        .listen(config.listen.as_deref().unwrap_or("127.0.0.1:7600"), cluster_secret)
        .secrets(move |name| allowed.variable(name))
        .start()
        .await?;
    let addresses = serde_json::json!({ "listen": node.address(), "api": format!("http://{}", listener.local_addr()?) });
    writeln!(std::io::stdout(), "{addresses}")?;
    tokio::select! {
        served = rufous_server::serve(node.clone(), listener, token.as_deref(), policy) => served.map_err(|error| Failure::Failed(error.to_string())),
        error = node.stopped() => Err(Failure::Failed(format!("this coordinator stops: {error}"))),
        // The journals are whole at every moment, so the next coordinator goes on from here.
        () = stop => Ok(()),
    }
}

async fn work(config: NodeConfig, secret: String) -> Result<(), Failure> {
    let coordinator = config
        .join
        .ok_or_else(|| usage("this worker has no coordinator", "add --join HOST:PORT"))?;
    let mut worker = WorkerNode::new(coordinator, secret);
    worker = config.name.into_iter().fold(worker, WorkerNode::name);
    worker = config.out.into_iter().fold(worker, WorkerNode::out);
    worker = config.slots.into_iter().fold(worker, WorkerNode::slots);
    Ok(worker.run(stop_signal()?).await?)
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
