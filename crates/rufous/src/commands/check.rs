//! `rufous check`: validates a job, and can try one request.

use rufous_report::views;
use rufous_run::check::Checked;

use crate::job_file::JobFile;
use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    job: JobFile,
    /// Send one request, and show the ids found and their grades. Ask the judge about the first
    #[arg(long)]
    probe: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let job = args.job.load()?;
    let mut checked = Checked::of(&job);
    if args.probe {
        checked.probe(&job, &Default::default()).await?;
        if let Some(warning) = rufous_fresh::probe_version(&job, &Default::default()).await {
            eprintln!("warning: {warning}");
            checked.warnings.push(warning);
        }
    }
    output::print(&checked, args.json, views::check::check)?;
    checked.probe_error().map_or(Ok(()), |error| Err(Failure::Failed(error.to_owned())))
}
