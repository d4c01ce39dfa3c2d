//! Serves the OpenAPI document, which is generated from the handlers, and the schema of short job files.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;
use utoipa::OpenApi;
use utoipa::openapi::security::{HttpAuthScheme, HttpBuilder, SecurityScheme};

use crate::openapi::add_error_responses;
use crate::server::Server;
use crate::{export, files, jobs, kolibri, operations, pipelines, results, search, templates};

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/api/v1/openapi.json", get(openapi_document))
        .route("/api/v1/job-schema.json", get(job_schema))
}

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Rufous",
        version = "1",
        description = "Runs jobs that tune search relevance, and serves their results.",
    ),
    security(("token" = [])),
    paths(
        jobs::submit, jobs::check, jobs::list, jobs::show, jobs::cancel, jobs::nodes,
        search::search,
        results::runs, results::best, results::timings, results::rows, results::fresheners,
        results::history,
        export::export,
        files::list, files::file,
        pipelines::submit, pipelines::list, pipelines::show, pipelines::cancel, pipelines::file,
        templates::list, templates::show, templates::save, templates::remove,
        openapi_document, job_schema,
        operations::health, operations::live, operations::ready, operations::coordinator_metrics,
        kolibri::work::start_with_wrap_up, kolibri::work::start_without_wrap_up,
        kolibri::work::start_by_type, kolibri::work::execute,
        kolibri::status::running_jobs, kolibri::status::finished_jobs, kolibri::status::one_job,
        kolibri::status::running_names, kolibri::status::batches_of_job,
        kolibri::status::all_batches, kolibri::status::stop, kolibri::status::stop_all,
        kolibri::nodes::node_states, kolibri::nodes::cluster_status, kolibri::nodes::hello,
        kolibri::judgements::one_grade, kolibri::judgements::all_grades,
        kolibri::templates::types, kolibri::templates::overview, kolibri::templates::show,
        kolibri::templates::save,
    ),
)]
struct Operations;

fn generate_document() -> String {
    let mut document = Operations::openapi();
    add_error_responses(&mut document);
    let token = HttpBuilder::new()
        .scheme(HttpAuthScheme::Bearer)
        .description(Some("RUFOUS_API_TOKEN, where the server has one"));
    let components = document.components.get_or_insert_default();
    components.add_security_scheme("token", SecurityScheme::Http(token.build()));
    document.to_pretty_json().expect("the document's keys are all strings")
}

fn json_response(text: &'static str) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], text)
}

/// Returns the OpenAPI document.
#[utoipa::path(
    get, path = "/api/v1/openapi.json", operation_id = "openApi", tag = "Server",
    responses((status = 200, description = "Done", body = Object)),
)]
async fn openapi_document() -> impl IntoResponse {
    static DOCUMENT: LazyLock<String> = LazyLock::new(generate_document);
    json_response(&DOCUMENT)
}

/// Returns the JSON Schema of short job files.
#[utoipa::path(
    get, path = "/api/v1/job-schema.json", operation_id = "jobSchema", tag = "Server",
    responses((status = 200, description = "Done", body = Object)),
)]
async fn job_schema() -> impl IntoResponse {
    json_response(include_str!("../job-schema.json"))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rufous_formats::Bundle;
    use rufous_job::LoadOptions;
    use rufous_run::Job;
    use serde_json::{Value, json};

    /// The words that the loader offers when `field` holds `value`, which is like none of them.
    fn offered(field: &str, mut value: Value) -> BTreeSet<String> {
        let mut job = json!({
            "jobName": "a",
            "url": "http://127.0.0.1:1/{{query}}",
            "engine": "solr",
            "judgements": "qrels",
            "metrics": "RR",
        });
        match field {
            "merge" => job["sources"] = json!({ "a": {} }),
            "freshness" => value.as_object_mut().unwrap().extend([
                ("policy".into(), json!(["shelf-life", "newer-than", "index-version"])),
                ("maxAge".into(), json!("1h")),
                ("time".into(), json!("2026-01-01")),
                ("versionUrl".into(), json!("/")),
            ]),
            _ => {}
        }
        job[field] = value;
        let files =
            Bundle { files: [("qrels".into(), "q 0 d 1".into())].into(), ..Bundle::default() };
        let loaded = Job::load("job", job.to_string().as_bytes(), &files, &LoadOptions::default());
        let fix = loaded.err().and_then(|error| error.fix).unwrap();
        fix.strip_prefix("use one of: ").expect(&fix).split(", ").map(str::to_owned).collect()
    }

    fn fields(schema: &Value) -> BTreeSet<String> {
        schema["properties"].as_object().unwrap().keys().cloned().collect()
    }

    #[test]
    fn the_schema_has_the_fields_and_words_that_the_loader_accepts() {
        let schema: Value = include_str!("../job-schema.json").parse().unwrap();
        assert_eq!(fields(&schema), offered("~", json!(1)));
        for (name, inner) in schema["properties"].as_object().unwrap() {
            if inner["properties"].is_object() {
                assert_eq!(fields(inner), offered(name, json!({ "~": 1 })), "{name}");
            }
            if let Ok(words) = serde_json::from_value::<BTreeSet<String>>(inner["enum"].clone()) {
                assert_eq!(words, offered(name, json!("~")), "{name}");
            }
        }
        let source = &schema["properties"]["sources"]["additionalProperties"];
        assert_eq!(fields(source), offered("sources", json!({ "a": { "~": 1 } })));
        let ranges = &schema["properties"]["grid"]["additionalProperties"]["then"]["anyOf"];
        for (at, scale) in ["linear", "log"].into_iter().enumerate() {
            assert_eq!(
                fields(&ranges[at]),
                offered("grid", json!({ "w": { "scale": scale, "~": 1 } }))
            );
        }
    }
}
