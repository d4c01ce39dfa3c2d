//! `rufous jobs`: lists, shows and cancels a coordinator's jobs.

use std::io::Write;

use rufous::{JobReport, NodeReport};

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
    /// Lists the running jobs and the latest ended ones (the default)
    List,
    /// Shows one job
    Show { id: String },
    /// Stops a job, and keeps what it has committed
    Cancel { id: String },
    /// Lists the workers
    Nodes,
}

pub async fn run(Args { action, flags }: &Args) -> Result<(), Failure> {
    let (api, out) = (ApiClient::new(&flags.server)?, &mut std::io::stdout());
    let row =
        |cells: &[&dyn ToString]| cells.iter().map(|cell| cell.to_string()).collect::<Vec<_>>();
    let report: JobReport = match action.as_ref().unwrap_or(&Action::List) {
        Action::Show { id } => api.get(&["jobs", id]).await?,
        Action::Cancel { id } => api.post(&["jobs", id, "cancel"], &()).await?,
        Action::List => {
            let jobs: Vec<JobReport> = api.get(&["jobs"]).await?;
            let mut rows =
                vec![row(&[&"job", &"status", &"elements", &"scored", &"failed", &"started"])];
            rows.extend(jobs.iter().map(|job| {
                row(&[
                    &job.id,
                    &job.status,
                    &job.elements,
                    &job.scored,
                    &job.failed,
                    &job.started_at,
                ])
            }));
            return Ok(if flags.json { view::print_json(&jobs) } else { view::table(&rows, out) }?);
        }
        Action::Nodes => {
            let nodes: Vec<NodeReport> = api.get(&["nodes"]).await?;
            let mut rows = vec![row(&[&"worker", &"batches", &"slots", &""])];
            rows.extend(nodes.iter().map(|node| {
                row(&[
                    &node.name,
                    &node.batches,
                    &node.slots,
                    &if node.draining { "draining" } else { "" },
                ])
            }));
            return Ok(if flags.json {
                view::print_json(&nodes)
            } else {
                view::table(&rows, out)
            }?);
        }
    };
    if flags.json {
        return Ok(view::print_json(&report)?);
    }
    writeln!(out, "{}: {}", report.id, report.status)?;
    report.message.iter().try_for_each(|message| writeln!(out, "{message}"))?;
    report.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
    Ok(view::job_report(&report, out)?)
}
