//! The body of a submitted job.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use rufous_actors::JobId;
use rufous_actors::messages::Submit;
use rufous_job::{Bundle, InputError, Job, LoadOptions};
use serde::{Deserialize, Serialize};

use crate::Policy;
use crate::policy::SubmittedFiles;

/// It holds secrets, so it is not `Debug`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Submission {
    /// The job file's text, or the job as an object.
    pub job: serde_json::Value,
    /// In base64, by the paths that the job writes.
    pub files: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
    pub connections: Vec<String>,
    pub kolibri_formulas: bool,
    pub no_preflight: bool,
    pub resume: bool,
    /// The run to resume, if not the job's latest.
    pub resume_run: Option<JobId>,
    pub retry_failed: bool,
}

impl Submission {
    pub fn new(job: &str, bundle: Bundle, options: LoadOptions) -> Self {
        Self {
            job: job.into(),
            files: bundle
                .files
                .into_iter()
                .map(|(path, bytes)| (path, BASE64_STANDARD.encode(bytes)))
                .collect(),
            variables: bundle.variables,
            connections: options.connections,
            kolibri_formulas: options.kolibri_formulas,
            no_preflight: options.skip_preflight,
            ..Self::default()
        }
    }

    /// The message for the node, and the job's warnings.
    pub(crate) fn read(self, policy: &Policy) -> Result<(Submit, Vec<String>), InputError> {
        let mut sent = Bundle { files: BTreeMap::new(), variables: self.variables };
        for (path, text) in self.files {
            let bytes = BASE64_STANDARD.decode(text).map_err(|error| {
                InputError::new(&path, error.to_string()).fix("send each file in base64")
            })?;
            sent.files.insert(path, bytes);
        }
        let text = self.job.as_str().map_or_else(|| self.job.to_string(), str::to_owned);
        let options = LoadOptions {
            connections: self.connections,
            kolibri_formulas: self.kolibri_formulas,
            skip_preflight: self.no_preflight,
        };
        let job =
            Job::load("the job", text.as_bytes(), &SubmittedFiles { sent, policy }, &options)?;
        if let Some(origin) = policy.forbidden_origin(&job.plan) {
            return Err(InputError::new(
                "the job",
                format!("this server does not let jobs call {origin}"),
            )
            .fix("its operator can add it with --allow-host"));
        }

        let warnings = job.warnings.clone();
        let submit = match (self.resume_run, self.resume) {
            (Some(id), _) => Submit::new(job).resume_run(id),
            (None, true) => Submit::new(job).resume(),
            (None, false) => Submit::new(job),
        };
        Ok((if self.retry_failed { submit.retry_failed() } else { submit }, warnings))
    }
}
