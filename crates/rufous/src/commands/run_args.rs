//! The arguments of `rufous run`, whether the job runs here or on a coordinator.

use crate::job_file::{DEFAULT_OUT, JobFile};

#[derive(Debug, Default, clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub job: JobFile,
    /// Where results go: a folder, or an s3://, gs:// or az:// URL
    #[arg(long, value_name = "DIR_OR_URL", default_value = DEFAULT_OUT)]
    pub out: String,
    /// Go on with the job's latest run instead of starting a new one
    #[arg(long)]
    pub resume: bool,
    /// Resume, and ask again for the elements that failed
    #[arg(long)]
    pub retry_failed: bool,
    /// Say what is special about this run, for `rufous history`
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Run it on the coordinator whose API this is. Its token is read from RUFOUS_API_TOKEN
    #[arg(long, value_name = "URL", conflicts_with = "out")]
    pub server: Option<String>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}
