//! What a draft begins as: nothing, a template, a job's file, or the file of a run.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use rufous_job::setup::EMPTY_JOB;
use rufous_job::starter_job;
use rufous_run::JobId;
use rufous_store::DefinitionPlace;
use serde::{Deserialize, Serialize};

use crate::error::{ApiError, JsonResult};
use crate::kept_jobs::KeptJob;
use crate::sent_job::SentJob;
use crate::server::Server;
use crate::submission::Submission;
use crate::templates::{built_in_engine, check_name, unknown_template};

/// At most one is given.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Source {
    pub job: Option<String>,
    pub template: Option<String>,
    pub resume: Option<JobId>,
}

#[derive(Serialize)]
pub(super) struct Draft {
    submission: Submission,
    /// The versions of stored definitions that it may replace without a question.
    replaces: Vec<String>,
}

pub(super) async fn draft(
    State(server): State<Arc<Server>>,
    Json(source): Json<Source>,
) -> JsonResult<Draft> {
    let _admission = server.intake.wait_for_admission().await?;
    let of_text = |text: String| SentJob { text, ..SentJob::default() };
    let kept = match (&source.job, &source.resume) {
        (Some(name), _) => {
            check_name("job", name)?;
            let missing = || {
                ApiError::new(
                    StatusCode::NOT_FOUND,
                    format!("the server has no file of the job {name}"),
                )
                .fix("paste it here")
            };
            Some(KeptJob::of_job(&server, name).await?.ok_or_else(missing)?)
        }
        (None, Some(id)) => KeptJob::of_run(&server, &server.open_run(id).await?).await?,
        (None, None) => None,
    };
    let (sent, version) = match (kept, &source.template) {
        (Some(kept), _) => (kept.read(&server).await?, Some(kept.definition.version())),
        (None, None) => (of_text(EMPTY_JOB.to_owned()), None),
        (None, Some(name)) => match built_in_engine(name) {
            // Judgements can stand in for the queries, so their file is named only once there is one.
            Some(engine) => {
                (of_text(starter_job(engine).replace("\n  queries:", "\n  // queries:")), None)
            }
            None => {
                check_name("template", name)?;
                let place = DefinitionPlace::of_template(server.node.store(), name);
                let definition = place.get().await?.ok_or_else(|| unknown_template(name))?;
                (
                    SentJob::of_stored(&place, &definition).await?,
                    Some(format!("template {}", definition.version())),
                )
            }
        },
    };
    Ok(Json(Draft {
        submission: Submission::new(&sent.text, sent.bundle, sent.options),
        replaces: Vec::from_iter(version),
    }))
}
