//! `rufous pipelines`: lists, follows and cancels a coordinator's pipelines.

use rufous::pipeline::PipelineReport;

use super::pipeline::remote::follow;
use crate::api_client::{ApiClient, CoordinatorFlags};
use crate::{Failure, view};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    flags: CoordinatorFlags,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Lists the running pipelines and the latest ended ones (the default)
    List,
    /// Waits for one to end, with the output and exit code of `rufous pipeline`
    Follow { id: String },
    /// Stops one, and its jobs
    Cancel { id: String },
}

pub async fn run(Args { action, flags }: &Args) -> Result<(), Failure> {
    let api = ApiClient::new(&flags.server)?;
    match action.as_ref().unwrap_or(&Action::List) {
        Action::List => {
            let reports: Vec<PipelineReport> = api.get(&["pipelines"]).await?;
            Ok(if flags.json { view::print_json(&reports) } else { table(&reports) }?)
        }
        Action::Follow { id } => {
            // Following waits out a coordinator that is away, but a wrong address should not be waited for.
            api.get::<PipelineReport>(&["pipelines", id]).await?;
            follow(&api, id, flags.json, &[]).await
        }
        Action::Cancel { id } => {
            let report: PipelineReport = api.post(&["pipelines", id, "cancel"], &()).await?;
            Ok(if flags.json { view::print_json(&report) } else { table(&[report]) }?)
        }
    }
}

fn table(reports: &[PipelineReport]) -> std::io::Result<()> {
    let mut rows = vec![["pipeline", "status", "nodes ended", "started"].map(str::to_owned).into()];
    rows.extend(reports.iter().map(|report| {
        let ended = report.nodes.iter().filter(|node| node.state.has_ended()).count();
        let ended = format!("{ended} of {}", report.nodes.len());
        vec![report.id.clone(), report.status.to_string(), ended, report.started_at.clone()]
    }));
    view::table(&rows, &mut std::io::stdout())
}
