//! The body of a submitted job.

use std::collections::BTreeMap;
use std::mem::take;

use axum::http::StatusCode;
use base64::prelude::{BASE64_STANDARD, Engine};
use rufous_actors::messages::Submit;
use rufous_formats::Bundle;
use rufous_job::LoadOptions;
use rufous_model::InputError;
use rufous_run::{Job, JobId};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::Object;

use crate::error::ApiError;
use crate::openapi::{base64_files, text_or_object};
use crate::sent_job::SentJob;

/// A job, with the files and variables that it names.
// It holds secrets, so it is not `Debug`.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Submission {
    #[schema(required, schema_with = job_field_schema)]
    pub job: Value,
    #[schema(schema_with = base64_files)]
    pub files: BTreeMap<String, String>,
    /// The values of the job's ${VARIABLES}.
    pub variables: BTreeMap<String, String>,
    /// URLs that replace the job's hosts.
    pub connections: Vec<String>,
    pub kolibri_formulas: bool,
    pub no_preflight: bool,
    pub resume: bool,
    /// The run to resume, if not the job's latest.
    #[schema(value_type = Option<String>)]
    pub resume_run: Option<JobId>,
    pub retry_failed: bool,
    /// What the job's history says of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// Makes a check send one request.
    pub probe: bool,
}

fn job_field_schema() -> Object {
    text_or_object("The job file's text, or the job as an object. See /api/v1/job-schema.json.")
}

impl Submission {
    pub fn new(job: &str, bundle: Bundle, options: LoadOptions) -> Self {
        Self {
            job: job.into(),
            files: encode_files(bundle.files),
            variables: bundle.variables,
            connections: options.connections,
            kolibri_formulas: options.kolibri_formulas,
            no_preflight: options.skip_preflight,
            ..Self::default()
        }
    }

    /// Takes the job out of the submission, with its files, variables and connections.
    pub(crate) fn take_job(&mut self) -> Result<SentJob, ApiError> {
        let files = decode_files(take(&mut self.files))?;
        let (text, is_object) = match self.job.take() {
            Value::String(text) => (text, false),
            object @ Value::Object(_) => (format!("{object:#}"), true),
            _ => {
                return Err(ApiError::new(StatusCode::BAD_REQUEST, "the body has no job")
                    .field("job")
                    .fix("send the job file's text, or the job as an object, under `job`"));
            }
        };
        let bundle = Bundle { files, variables: take(&mut self.variables) };
        let options = LoadOptions {
            connections: take(&mut self.connections),
            kolibri_formulas: self.kolibri_formulas,
            skip_preflight: self.no_preflight,
            kolibri_layout: None,
        };
        Ok(SentJob { text, is_object, bundle, options })
    }

    /// Returns the message that starts or resumes the job, as the submission asks.
    pub(crate) fn into_message(self, job: Job) -> Submit {
        let submit = match (self.resume_run, self.resume) {
            (Some(id), _) => Submit::new(job).resume_run(id),
            (None, true) => Submit::new(job).resume(),
            (None, false) => Submit::new(job),
        };
        let submit = self.note.iter().fold(submit, |submit, note| submit.note(note));
        if self.retry_failed { submit.retry_failed() } else { submit }
    }
}

pub(crate) fn encode_files(files: BTreeMap<String, Vec<u8>>) -> BTreeMap<String, String> {
    files.into_iter().map(|(path, bytes)| (path, BASE64_STANDARD.encode(bytes))).collect()
}

pub(crate) fn decode_files(
    files: BTreeMap<String, String>,
) -> Result<BTreeMap<String, Vec<u8>>, ApiError> {
    let mut decoded = BTreeMap::new();
    for (path, text) in files {
        let bytes = BASE64_STANDARD.decode(text).map_err(|error| {
            let error = InputError::new(&path, error.to_string()).fix("send each file in base64");
            ApiError::from(error).field("files")
        })?;
        decoded.insert(path, bytes);
    }
    Ok(decoded)
}
