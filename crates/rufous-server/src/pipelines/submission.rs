//! The body of a submitted pipeline.

use std::borrow::Cow;
use std::collections::BTreeMap;

use axum::http::StatusCode;
use rufous_formats::Bundle;
use rufous_job::LoadOptions;
use rufous_model::{Diagnostic, InputError};
use rufous_pipeline::{NodeTypes, Pipeline, PipelineError, Surroundings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use utoipa::openapi::Object;

use crate::error::ApiError;
use crate::openapi::{base64_files, text_or_object};
use crate::policy::{Policy, SubmittedFiles};
use crate::submission::{decode_files, encode_files};

/// A pipeline, with the files and variables that it names.
// It holds secrets, so it is not `Debug`.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct PipelineSubmission {
    #[schema(required, schema_with = pipeline_field_schema)]
    pipeline: Value,
    /// Stands in messages, and names a pipeline that has no `name`.
    file_name: Option<String>,
    #[schema(schema_with = base64_files)]
    files: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
    /// URLs that replace the hosts of all its jobs.
    connections: Vec<String>,
}

fn pipeline_field_schema() -> Object {
    text_or_object("The pipeline file's text, or the pipeline as an object.")
}

impl PipelineSubmission {
    pub fn new(file_name: &str, text: String, bundle: Bundle, connections: Vec<String>) -> Self {
        Self {
            pipeline: text.into(),
            file_name: Some(file_name.to_owned()),
            files: encode_files(bundle.files),
            variables: bundle.variables,
            connections,
        }
    }

    /// Loads and checks the pipeline.
    pub(super) fn load(self, policy: &Policy) -> Result<Pipeline, ApiError> {
        let text = match self.pipeline {
            Value::String(text) => text,
            object @ Value::Object(_) => object.to_string(),
            _ => {
                return Err(ApiError::new(StatusCode::BAD_REQUEST, "the body has no pipeline")
                    .field("pipeline")
                    .fix("send the file's text, or the pipeline as an object, under `pipeline`"));
            }
        };
        let sent = Bundle { files: decode_files(self.files)?, variables: self.variables };
        let surroundings = Surroundings {
            types: &NodeTypes::default(),
            files: &SubmittedFiles { sent: Cow::Owned(sent), policy },
            options: &LoadOptions {
                connections: self.connections,
                kolibri_layout: policy.kolibri.judgements.clone(),
                ..LoadOptions::default()
            },
            admit: &|plan| policy.check_origins(plan).map_err(InputError::from),
        };
        let file = self.file_name.as_deref().unwrap_or("pipeline");
        Pipeline::load(file, &text, &surroundings).map_err(|error| refusal(file, error))
    }
}

/// Lists every problem under `error`. The `line` is the first problem's. The `fix` is the last one's,
/// so that a client which prints `error` and then `fix` shows each fix below its problem.
fn refusal(file: &str, error: PipelineError) -> ApiError {
    let mut problems = error.problems;
    let first_line = problems[0].line();
    let last = Diagnostic::from(problems.pop().expect("a pipeline's error has a problem"));
    let mut messages: Vec<String> = problems.iter().map(InputError::to_string).collect();
    messages.push(last.placed_problem());

    let mut refusal = ApiError::diagnosed(StatusCode::BAD_REQUEST, &last);
    refusal.body.error = messages.join("\n");
    refusal.body.file = Some(file.to_owned());
    refusal.body.field = None;
    refusal.body.line = first_line;
    refusal
}
