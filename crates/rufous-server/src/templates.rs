//! Serves job texts to start from: one for each engine, and those that users have saved.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use rufous_job::{check_shareable, starter_job};
use rufous_model::response::Engine;
use rufous_model::{FOLDER_NAME_RULE, can_name_folder};
use rufous_store::{Definition, DefinitionPlace};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{ApiError, JsonResult, THE_JOB};
use crate::extract::JsonBody;
use crate::openapi::{BadInput, Busy, Conflict, NotJson, TooLarge, Unknown};
use crate::server::{Server, blocking};

const MAX_TEMPLATES: usize = 1000;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/v1/templates", get(list))
        .route("/api/v1/templates/{name}", get(show).put(save).delete(remove))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTemplate {
    job: String,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ListedTemplate {
    name: String,
    built_in: bool,
}

#[derive(Serialize, ToSchema)]
struct TemplateText {
    name: String,
    job: String,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Name)]
struct TemplateName {
    name: String,
}

/// Returns the engine whose built-in template has this name.
pub(crate) fn built_in_engine(name: &str) -> Option<Engine> {
    Engine::ALL.into_iter().find(|engine| engine.name() == name)
}

/// Refuses a name that cannot name a file or folder.
pub(crate) fn check_name(field: &str, name: &str) -> Result<(), ApiError> {
    if can_name_folder(name) {
        return Ok(());
    }
    Err(ApiError::new(StatusCode::BAD_REQUEST, format!("{name:?} cannot name a file or folder"))
        .field(field)
        .fix(FOLDER_NAME_RULE))
}

/// Refuses a name that a saved template cannot have.
pub(crate) fn check_saved_name(name: &str) -> Result<(), ApiError> {
    if built_in_engine(name).is_some() {
        return Err(ApiError::new(
            StatusCode::CONFLICT,
            format!("the template {name} is built in"),
        )
        .field("name")
        .fix("save yours under another name"));
    }
    check_name("name", name)
}

pub(crate) fn unknown_template(name: &str) -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, format!("there is no template {name}"))
}

/// Refuses one more template if the most are saved already.
pub(crate) fn check_room(saved: usize) -> Result<(), ApiError> {
    if saved < MAX_TEMPLATES {
        return Ok(());
    }
    Err(ApiError::new(StatusCode::CONFLICT, format!("{MAX_TEMPLATES} templates are saved"))
        .fix("delete one"))
}

/// Lists the built-in and the saved templates.
#[utoipa::path(
    get, path = "/api/v1/templates", operation_id = "listTemplates", tag = "Templates",
    responses((status = 200, description = "Done", body = inline(Vec<ListedTemplate>))),
)]
async fn list(State(server): State<Arc<Server>>) -> JsonResult<Vec<ListedTemplate>> {
    let mut templates = Vec::new();
    for name in Engine::NAMES {
        templates.push(ListedTemplate { name: name.to_string(), built_in: true });
    }
    for name in server.node.store().templates().await? {
        templates.push(ListedTemplate { name, built_in: false });
    }
    Ok(Json(templates))
}

/// Returns a template's text.
#[utoipa::path(
    get, path = "/api/v1/templates/{name}", operation_id = "showTemplate", tag = "Templates",
    params(("name" = String, Path, description = "The template's name.")),
    responses((status = 200, description = "Done", body = inline(TemplateText)), BadInput, Unknown),
)]
async fn show(
    State(server): State<Arc<Server>>,
    Path(name): Path<String>,
) -> JsonResult<TemplateText> {
    check_name("name", &name)?;
    let job = match built_in_engine(&name) {
        Some(engine) => starter_job(engine),
        None => {
            DefinitionPlace::of_template(server.node.store(), &name)
                .get()
                .await?
                .ok_or_else(|| unknown_template(&name))?
                .job
        }
    };
    Ok(Json(TemplateText { name, job }))
}

/// Saves a template that holds no credential.
#[utoipa::path(
    put, path = "/api/v1/templates/{name}", operation_id = "saveTemplate", tag = "Templates",
    params(("name" = String, Path, description = "The template's name.")),
    request_body = inline(NewTemplate),
    responses(
        (status = 200, description = "Done", body = TemplateName),
        (status = 201, description = "Created", body = TemplateName),
        BadInput, Conflict, TooLarge, NotJson, Busy,
    ),
)]
async fn save(
    State(server): State<Arc<Server>>,
    Path(name): Path<String>,
    request: Request,
) -> Result<(StatusCode, Json<TemplateName>), ApiError> {
    let (JsonBody(NewTemplate { job }), admission) =
        server.intake.read_body::<JsonBody<_>>(request).await?;
    check_saved_name(&name)?;
    let job = blocking(move || {
        let _admission = admission;
        check_shareable(THE_JOB, &job).map_err(|error| ApiError::in_text(error, &job))?;
        Ok(job)
    })
    .await?;
    let _changing = server.kept.changing.lock().await;
    let names = server.node.store().templates().await?;
    let status = if names.contains(&name) {
        StatusCode::OK
    } else {
        check_room(names.len())?;
        StatusCode::CREATED
    };
    let place = DefinitionPlace::of_template(server.node.store(), &name);
    // The files that the console has saved with it stay.
    let earlier = place.get().await.ok().flatten().unwrap_or_default();
    let files = place.files(&earlier).await?;
    place.put(&Definition { job, ..earlier }, &files).await?;
    Ok((status, Json(TemplateName { name })))
}

/// Deletes a saved template.
#[utoipa::path(
    delete, path = "/api/v1/templates/{name}", operation_id = "deleteTemplate", tag = "Templates",
    params(("name" = String, Path, description = "The template's name.")),
    responses(
        (status = 200, description = "Done", body = TemplateName),
        BadInput, Unknown, Conflict,
    ),
)]
async fn remove(
    State(server): State<Arc<Server>>,
    Path(name): Path<String>,
) -> JsonResult<TemplateName> {
    check_saved_name(&name)?;
    let _changing = server.kept.changing.lock().await;
    if !server.node.store().templates().await?.contains(&name) {
        return Err(unknown_template(&name));
    }
    DefinitionPlace::of_template(server.node.store(), &name).delete().await?;
    Ok(Json(TemplateName { name }))
}
