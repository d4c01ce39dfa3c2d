//! Saves a draft as a job or a template, and starts it. Nobody replaces another's work unasked.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use rufous_store::{Definition, DefinitionPlace};
use serde::{Deserialize, Serialize};

use crate::console::addresses;
use crate::error::{ApiError, JsonResult};
use crate::intake::Admission;
use crate::kept_jobs::LoadedJob;
use crate::sent_job::SentJob;
use crate::server::{Server, blocking};
use crate::submission::Submission;
use crate::templates::{check_room, check_saved_name};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Saving {
    submission: Submission,
    /// The versions that the user has begun from, or has agreed to replace.
    replaces: Vec<String>,
    should_start: bool,
    template: String,
}

#[derive(Default, Serialize)]
pub(super) struct Saved {
    /// If there is one, nothing was saved. To agree, send `version` among those to replace.
    question: Option<String>,
    version: Option<String>,
    /// The page to go on to.
    address: Option<String>,
}

async fn receive(
    server: &Server,
    request: Request,
) -> Result<(Saving, SentJob, Admission), ApiError> {
    let (Json(mut saving), admission) = server.intake.read_body::<Json<Saving>>(request).await?;
    blocking(move || saving.submission.take_job().map(|sent| (saving, sent, admission))).await
}

pub(super) async fn save_job(
    State(server): State<Arc<Server>>,
    request: Request,
) -> JsonResult<Saved> {
    let (Saving { submission, replaces, should_start, .. }, sent, admission) =
        receive(&server, request).await?;
    let mut loaded = LoadedJob::load(&server, sent, admission).await?;
    loaded.leave();
    let (name, is_new_run) = (&loaded.job.plan.name, submission.resume_run.is_none());
    let version = loaded.definition.as_ref().map(Definition::version);
    let _changing = server.kept.changing.lock().await;
    match &version {
        Err(refusal) if !should_start => return Err(ApiError::clone(refusal)),
        Ok(own) if is_new_run => {
            let stored =
                DefinitionPlace::of_job(server.node.store(), name).get().await.ok().flatten();
            if let Some(other) =
                stored.map(|it| it.version()).filter(|it| it != own && !replaces.contains(it))
            {
                let question = format!(
                    "The server has another job file under the name {name}. Replace it with yours? The job keeps its runs and judgements."
                );
                return Ok(Json(Saved {
                    question: Some(question),
                    version: Some(other),
                    address: None,
                }));
            }
            loaded.keep_as_job(&server).await?;
            server.runs.expire().await;
        }
        _ => {}
    }
    if let Ok(definition) = &loaded.definition {
        server.kept.remember(definition, &loaded.sent.bundle.variables);
    }
    let address = match should_start {
        true => addresses::run(&loaded.start(&server, |job| submission.into_message(job)).await?),
        false => addresses::job(name),
    };
    Ok(Json(Saved { question: None, version: version.ok(), address: Some(address) }))
}

pub(super) async fn save_template(
    State(server): State<Arc<Server>>,
    request: Request,
) -> JsonResult<Saved> {
    let (Saving { replaces, template: name, .. }, sent, admission) =
        receive(&server, request).await?;
    check_saved_name(&name)?;
    let policy = server.policy.clone();
    let (definition, files) = blocking(move || {
        let _admission = admission;
        // A template need not be a whole job.
        sent.check_storable(sent.load(&policy).ok().as_ref().map(|job| &*job.plan))?;
        Ok((sent.definition(), sent.bundle.files))
    })
    .await?;
    let version_of = |definition: &Definition| format!("template {}", definition.version());
    let (store, own) = (server.node.store(), version_of(&definition));
    let _changing = server.kept.changing.lock().await;
    let place = DefinitionPlace::of_template(store, &name);
    match place.get().await?.as_ref().map(version_of) {
        Some(other) if other != own && !replaces.contains(&other) => {
            let question =
                format!("There is another template with the name {name}. Replace it with yours?");
            return Ok(Json(Saved {
                question: Some(question),
                version: Some(other),
                address: None,
            }));
        }
        Some(_) => {}
        None => check_room(store.templates().await?.len())?,
    }
    place.put(&definition, &files).await?;
    Ok(Json(Saved { version: Some(own), ..Saved::default() }))
}
