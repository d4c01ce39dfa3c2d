//! Reads the fields that say where a response has its ids, scores and signs of a partial answer.

use rufous_formats::Field;
use rufous_model::response::{Engine, EngineTime, ResponseSpec};
use rufous_model::{InputError, ResponseFormat, suggest};
use serde_json::Value;

use super::engine_api::{Api, EngineCall};

pub(super) fn engine(root: &Field) -> Result<Option<Engine>, InputError> {
    root.optional("engine", |field| {
        let name = field.str()?;
        name.parse::<Engine>().map_err(|_| {
            field
                .error(format!("`{name}` is not an engine with a preset"))
                .fix(suggest(name, Engine::NAMES))
        })
    })
}

/// Reads how a response becomes a ranking. `call` is absent if the job names no engine.
pub(super) fn read(root: &Field, call: Option<&EngineCall>) -> Result<ResponseFormat, InputError> {
    if let Some(client) = root.get("client")? {
        return custom_client(root, &client);
    }
    let mut spec = hits(root, call)?;
    if !keeps_preset_signs(root) {
        spec.partial_signs.clear();
    }
    for flag in own_partial_flags(root)? {
        spec = spec.with_partial_flag(flag.str()?).map_err(|problem| {
            flag.error(problem).fix("write a JSONPath such as \"$.timedOut\"")
        })?;
    }
    Ok(ResponseFormat::Selectors(spec.into()))
}

/// Reads where a response has the engine's own time: at `engineTime`, or else where the preset says.
pub(super) fn engine_time(
    root: &Field,
    call: Option<&EngineCall>,
) -> Result<Option<EngineTime>, InputError> {
    let Some(field) = root.get("engineTime")? else {
        return Ok(
            call.map(|call| EngineTime::of_engine(call.engine, call.api == Api::MultiSearch))
        );
    };
    match field.value {
        Value::Bool(false) => Ok(None),
        Value::String(path) => EngineTime::at(path)
            .map(Some)
            .map_err(|problem| field.error(problem).fix("write a JSONPath such as \"$.tookMs\"")),
        _ => Err(field.expected("a JSONPath to a number of milliseconds, or false")),
    }
}

/// Returns whether the preset's signs count. `partial: false` and `partial: { only }` turn them
/// off.
pub(super) fn keeps_preset_signs(root: &Field) -> bool {
    !matches!(root.value["partial"], Value::Bool(false) | Value::Object(_))
}

fn own_partial_flags<'a>(root: &Field<'a>) -> Result<Vec<Field<'a>>, InputError> {
    let Some(partial) = root.get("partial")? else { return Ok(Vec::new()) };
    match partial.value {
        Value::Bool(false) => Ok(Vec::new()),
        Value::Bool(true) => Err(partial.expected("JSONPaths, or false")),
        Value::Object(_) => {
            partial.only(&["only"])?;
            Ok(partial.require("only")?.one_or_many())
        }
        _ => Ok(partial.one_or_many()),
    }
}

/// Reads `client`, and refuses the fields that say how to read a response beside it.
fn custom_client(root: &Field, client: &Field) -> Result<ResponseFormat, InputError> {
    for name in ["engine", "idField", "ids", "scores", "partial"] {
        if let Some(field) = root.get(name)? {
            return Err(field
                .error("the client reads the response")
                .fix("remove this, or `client`"));
        }
    }
    Ok(ResponseFormat::Client(client.str()?.to_owned()))
}

/// Reads where a response has its ids and scores, with the preset's signs if there is one.
fn hits(root: &Field, call: Option<&EngineCall>) -> Result<ResponseSpec, InputError> {
    match (root.get("ids")?, call) {
        (Some(ids), _) => {
            if let Some(field) = root.get("idField")? {
                return Err(field
                    .error("`ids` already says where the ids are")
                    .fix("remove one of the two"));
            }
            let spec =
                ResponseSpec::from_json_paths(ids.str()?, root.optional("scores", Field::str)?)
                    .map_err(|problem| {
                        ids.error(problem).fix("write a JSONPath such as \"$.hits[*].sku\"")
                    })?;
            Ok(match call {
                Some(call) => spec.with_partial_signs_of(call.engine),
                None => spec,
            })
        }
        (None, Some(call)) => {
            if let Some(field) = root.get("scores")? {
                return Err(field
                    .error("the preset already says where the scores are")
                    .fix("remove `scores`, or add `ids`"));
            }
            let id_field = root.optional("idField", Field::str)?;
            Ok(ResponseSpec::for_layout(call.engine, call.layout(root)?, id_field))
        }
        (None, None) => {
            let fix = format!(
                "add `engine` ({}), or a JSONPath: ids: \"$.hits[*].sku\"",
                Engine::NAMES.join(", ")
            );
            Err(root.error("nothing says where a response has its ids").fix(fix))
        }
    }
}
