//! The arguments that name a job file and change how it is read.

use std::path::PathBuf;

use rufous_formats::{EditableText, LocalFiles, decode, read_job_file};
use rufous_job::LoadOptions;
use rufous_model::InputError;
use rufous_run::Job;
use serde_json::Value;

/// Where results go unless `--out` says otherwise.
pub const DEFAULT_OUT: &str = "rufous-results";

#[derive(Debug, Clone, Default, clap::Args)]
pub struct JobFile {
    /// A short job file, or one of Kolibri's
    #[arg(value_name = "JOB")]
    pub path: PathBuf,
    /// Replaces the job's hosts; repeat it for replicas. A path in it replaces the job's path too
    #[arg(long = "connection", value_name = "URL")]
    pub connections: Vec<String>,
    #[command(flatten)]
    pub paths: PathMaps,
    /// Replaces a top-level field of the job with a JSON value, as in 'metrics=["RR"]'
    #[arg(long = "set", value_name = "FIELD=JSON", value_parser = field_value)]
    pub fields: Vec<(String, Value)>,
    /// Compute DCG, nDCG, P and ERR as Kolibri does
    #[arg(long)]
    pub kolibri_formulas: bool,
    /// Go on even if the first requests all fail or match no judgement
    #[arg(long)]
    pub no_preflight: bool,
}

#[derive(Debug, Clone, Default, clap::Args)]
pub struct PathMaps {
    /// Reads the files that are named under FROM from TO instead
    #[arg(long = "map-path", value_name = "FROM=TO", value_parser = path_map)]
    pub maps: Vec<(PathBuf, PathBuf)>,
}

fn path_map(text: &str) -> Result<(PathBuf, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(from, to)| (from.into(), to.into()))
        .ok_or("write it as FROM=TO, such as /app/test-files=./data")
}

fn field_value(text: &str) -> Result<(String, Value), &'static str> {
    let advice = r#"write it as FIELD=JSON, with a text in quotes, such as 'jobName="trial"'"#;
    let (name, value) = text.split_once('=').ok_or(advice)?;
    Ok((name.to_owned(), value.parse().map_err(|_| advice)?))
}

impl PathMaps {
    /// The files that `file` names.
    pub fn beside(&self, file: &std::path::Path) -> LocalFiles {
        LocalFiles { maps: self.maps.clone(), ..LocalFiles::beside(file) }
    }
}

impl JobFile {
    pub fn options(&self) -> LoadOptions {
        LoadOptions {
            connections: self.connections.clone(),
            kolibri_formulas: self.kolibri_formulas,
            skip_preflight: self.no_preflight,
            kolibri_layout: None,
        }
    }

    /// Reads the job's text, with the fields of `--set` in it.
    pub fn read(&self) -> Result<Vec<u8>, InputError> {
        let (name, bytes) = (self.path.to_string_lossy(), read_job_file(&self.path)?);
        if self.fields.is_empty() {
            return Ok(bytes);
        }
        let mut text = EditableText::parse(&name, &decode(&name, &bytes)?)?;
        self.fields.iter().for_each(|(field, value)| text.set(field, value));
        Ok(text.text().into())
    }

    /// Reads and checks the job, and prints its warnings.
    pub fn load(&self) -> Result<Job, InputError> {
        let job = Job::load(
            &self.path.to_string_lossy(),
            &self.read()?,
            &self.paths.beside(&self.path),
            &self.options(),
        )?;
        job.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
        Ok(job)
    }
}
