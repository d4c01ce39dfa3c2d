//! Reads the fields that describe one service: a job's own, or one of its sources.

use rufous_formats::Field;
use rufous_model::{InputError, Service};

use super::engine_api::EngineCall;
use super::hit_depth::HitDepth;
use super::page_size::ask_for_hits;
use super::placeholders::Placeholders;
use super::returned_fields::ask_for;
use super::{body_file, credentials, request, response, targets, verbatim};
use crate::limits::duration;
use crate::loader::Loader;

pub(super) const FIELDS: [&str; 17] = [
    "url",
    "method",
    "engine",
    "idField",
    "ids",
    "scores",
    "partial",
    "engineTime",
    "auth",
    "caFile",
    "clientCert",
    "params",
    "headers",
    "body",
    "bodyFile",
    "verbatim",
    "form",
];

/// Reads the service at `root`. `connections` replace the hosts that it names.
pub(super) fn read(
    root: &Field,
    connections: &[String],
    depth: &HitDepth,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Service, InputError> {
    let read = |root: &Field, placeholders: &mut Placeholders, loader: &mut Loader| {
        with_own_body(root, connections, depth, placeholders, loader)
    };
    match root.get("bodyFile")? {
        Some(field) => body_file::read(root, &field, &read, placeholders, loader),
        None => read(root, placeholders, loader),
    }
}

fn with_own_body(
    root: &Field,
    connections: &[String],
    depth: &HitDepth,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Service, InputError> {
    let escaped = verbatim::escaped(root)?;
    let root = &root.with_value(escaped.as_ref().unwrap_or(root.value));
    let engine = response::engine(root)?;
    let widened = engine
        .filter(|_| !loader.shown_fields.is_empty())
        .map(|engine| ask_for(root.value, engine, &loader.shown_fields));
    let root = &root.with_value(widened.as_ref().unwrap_or(root.value));
    let address = targets::read(root, connections, placeholders, loader)?;
    let mut request = request::read(root, address.path, placeholders, loader)?;
    let prefix = &address.targets[0].replicas[0].prefix;
    let call = engine.map(|engine| EngineCall::new(engine, prefix, &request, &root.value["body"]));
    let response = response::read(root, call.as_ref())?;
    if let Some(call) = &call {
        ask_for_hits(call, &mut request, depth, placeholders, loader)?;
        if response::keeps_preset_signs(root) {
            let warning = call.hidden_signs_warning(&request);
            loader.warnings.extend(warning.filter(|it| !loader.warnings.contains(it)));
        }
    }
    let service = Service {
        name: String::new(),
        targets: address.targets,
        target_axes: address.axes,
        request,
        response,
        transport: credentials::transport(root, placeholders, loader)?,
        timeout: root.optional("timeout", duration)?,
        engine_time: response::engine_time(root, call.as_ref())?,
    };
    if !service.holds_query() {
        return Err(root
            .error("the request does not hold the query")
            .fix("put {{query}} into it, as in params: { q: \"{{query}}\" }"));
    }
    request::check_text_body(root, &service.request, placeholders)?;
    Ok(service)
}
