//! `rufous node`: a coordinator or a worker.

use std::io::Write;

use rufous::WorkerNode;

use super::serve;
use crate::node_config::{NodeConfig, Role, secret};
use crate::stop_signal::stop_signal;
use crate::{Failure, logging};

#[derive(Debug, clap::Args)]
#[command(
    after_help = "Every node needs the same RUFOUS_CLUSTER_SECRET. The API's token is RUFOUS_API_TOKEN."
)]
pub struct Args {
    #[command(flatten)]
    settings: NodeConfig,
}

pub async fn run(args: Args) -> Result<(), Failure> {
    let config = args.settings.with_file()?;
    let role = config.role.ok_or_else(|| {
        Failure::usage("this node has no role", "add --role coordinator or --role worker")
    })?;
    let name = config.name.clone().unwrap_or_else(|| role.default_name());
    logging::start_for_node(config.log_format.unwrap_or_default(), &name);
    let fix =
        "set it to the same long random text on every node, such as from `openssl rand -hex 32`";
    let secret = secret("RUFOUS_CLUSTER_SECRET")
        .ok_or_else(|| Failure::usage("RUFOUS_CLUSTER_SECRET is not set", fix))?;
    match role {
        Role::Coordinator => {
            let listen = config.listen.clone().unwrap_or_else(|| "127.0.0.1:7600".to_owned());
            serve::coordinate(config, |node| node.slots(0).listen(listen, secret)).await
        }
        Role::Worker => work(config, name, secret).await,
    }
}

async fn work(config: NodeConfig, name: String, secret: String) -> Result<(), Failure> {
    let coordinator = config
        .join
        .ok_or_else(|| Failure::usage("this worker has no coordinator", "add --join HOST:PORT"))?;
    let mut worker = WorkerNode::new(coordinator, secret).name(name);
    worker = config.out.into_iter().fold(worker, WorkerNode::out);
    worker = config.slots.into_iter().fold(worker, WorkerNode::slots);
    let stop = stop_signal()?;
    let Some(api) = config.api else { return Ok(worker.run(stop).await?) };
    let (listener, meter) = (serve::listen(&api, true).await?, worker.meter().clone());
    let url = format!("http://{}", listener.local_addr()?);
    writeln!(std::io::stdout(), "{}", serde_json::json!({ "api": url }))?;
    tokio::select! {
        left = worker.run(stop) => Ok(left?),
        served = rufous_server::serve_worker(meter, listener) => served.map_err(|error| Failure::Failed(error.to_string())),
    }
}
