//! Reads `judge`.

use std::time::Duration;

use rufous_formats::Field;
use rufous_model::template::{Escape, Slot};
use rufous_model::{Grid, InputError, Judge, JudgeApi, Limits, Plan, is_credential, suggest};
use serde_json::{Map, Value, json};

use super::placeholders::Placeholders;
use super::{credentials, request, show, targets};
use crate::checks::MAX_ESTIMATED_ELEMENTS;
use crate::limits::short_job_limits;
use crate::loader::Loader;

const FIELDS: [&str; 13] = [
    "url",
    "api",
    "model",
    "budget",
    "maxCharacters",
    "body",
    "auth",
    "headers",
    "caFile",
    "clientCert",
    "limits",
    "timeouts",
    "retries",
];
const CHAT_FIELDS: [&str; 3] = ["instructions", "prompt", "contextTokens"];
const RERANK_FIELDS: [&str; 1] = ["scores"];

const USUAL_BUDGET: u64 = 1000;
const USUAL_CONCURRENCY: u32 = 4;
/// A server may have to load its model first, and may run it on a processor.
const USUAL_TIMEOUT: Duration = Duration::from_secs(120);
const USUAL_CHAT_CHARACTERS: u64 = 4000;
/// Most cross-encoders take 512 tokens.
const USUAL_RERANK_CHARACTERS: u64 = 1500;
const MAX_CHARACTERS: u64 = 200_000;

pub(super) fn read(
    field: &Field,
    plan: &Plan,
    loader: &mut Loader,
) -> Result<Box<Judge>, InputError> {
    let api = match field.optional("api", |api| api.word(&["chat", "rerank"]))? {
        Some("rerank") => JudgeApi::Rerank,
        _ => JudgeApi::Chat,
    };
    field.only(&[&FIELDS[..], &CHAT_FIELDS, &RERANK_FIELDS].concat())?;
    let (foreign_fields, other_api, usual_characters) = match api {
        JudgeApi::Chat => (&RERANK_FIELDS[..], "rerank", USUAL_CHAT_CHARACTERS),
        JudgeApi::Rerank => (&CHAT_FIELDS[..], "chat", USUAL_RERANK_CHARACTERS),
    };
    for name in foreign_fields {
        if let Some(foreign) = field.get(name)? {
            let problem = format!("only a judge with api: \"{other_api}\" takes this");
            return Err(foreign.error(problem).fix("remove it, or change `api`"));
        }
    }
    check_job(field, plan)?;

    let grid = Grid::default();
    let mut placeholders = Placeholders::new(field, &grid, &[], &[])?;
    let with_endpoint =
        json!({ "url": endpoints(&field.require("url")?, api)?, "auth": field.value["auth"] });
    let mut address =
        targets::read(&field.with_value(&with_endpoint), &[], &mut placeholders, loader)?;
    let headers = request::headers(field, &mut placeholders, loader)?;
    let templates = headers.iter().map(|(_, value)| value).chain([&address.path]);
    if !templates.flat_map(|it| it.slots()).all(|slot| matches!(slot, Slot::Secret(_))) {
        let problem = "its address and headers cannot vary with the query";
        return Err(field.error(problem).fix("remove the placeholder"));
    }
    let model = match api {
        JudgeApi::Chat => Some(field.require("model")?),
        JudgeApi::Rerank => field.get("model")?,
    };
    let whole = |name, least, most| field.optional(name, |number| number.whole(least, most));
    Ok(Box::new(Judge {
        api,
        model: model.map(|model| model_name(&model, loader)).transpose()?,
        budget: whole("budget", 0, MAX_ESTIMATED_ELEMENTS)?.unwrap_or(USUAL_BUDGET),
        instructions: field.optional("instructions", |it| Ok(it.str()?.trim().to_owned()))?,
        prompt: field.optional("prompt", |it| prompt(it, plan))?,
        max_characters: whole("maxCharacters", 20, MAX_CHARACTERS)?.unwrap_or(usual_characters)
            as usize,
        context_tokens: whole("contextTokens", 1, u32::MAX.into())?,
        scores: field.optional("scores", score_range)?,
        body: field.optional("body", body)?.unwrap_or_default(),
        replicas: address.targets.swap_remove(0).replicas,
        path: address.path,
        headers,
        transport: credentials::transport(field, &mut placeholders, loader)?,
        limits: limits(field)?,
    }))
}

/// Refuses a job in which a judge has nothing to read, or its grades would decide nothing.
fn check_job(field: &Field, plan: &Plan) -> Result<(), InputError> {
    if !plan.show.iter().any(|shown| !shown.is_address()) {
        return Err(field.error("the model would see nothing of a document").fix(
            "name its fields in the job, as in show: { title: \"name\", text: \"description\" }",
        ));
    }
    if plan.estimable(0).is_none() {
        let name = &plan.metrics[0].name;
        return Err(field
            .error(format!("the first metric, {name}, cannot say which hits are worth a grade"))
            .fix("put a metric such as nDCG@10 first"));
    }
    Ok(())
}

/// Adds the API's route to each address that does not end in it.
fn endpoints(field: &Field, api: JudgeApi) -> Result<Vec<String>, InputError> {
    let route = if api == JudgeApi::Chat { "/chat/completions" } else { "/rerank" };
    let mut endpoints = Vec::new();
    for url in field.one_or_many() {
        let url = url.str()?.trim();
        let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
        let base = path.trim_end_matches('/');
        endpoints.push(format!("{}{route}{query}", base.strip_suffix(route).unwrap_or(base)));
    }
    Ok(endpoints)
}

/// Reads the model's name. It is stored with every grade, so a variable in it is no secret.
fn model_name(field: &Field, loader: &Loader) -> Result<String, InputError> {
    let mut own_loader = Loader::new(loader.files, loader.options);
    let grid = Grid::default();
    let template = Placeholders::new(field, &grid, &[], &[])?.parse(
        field,
        field.str()?,
        Escape::None,
        &mut own_loader,
    )?;
    let name = template.fill_secrets(Some(&own_loader.secrets)).trim().to_owned();
    if name.is_empty() || name.contains(char::is_control) {
        return Err(field
            .error("this names no model")
            .fix("write its name as the server lists it"));
    }
    Ok(name)
}

fn prompt(field: &Field, plan: &Plan) -> Result<Vec<String>, InputError> {
    let shown = plan.show.iter().map(|shown| shown.name.as_str());
    let known = Vec::from_iter(["query", "document", "scale"].into_iter().chain(shown));
    let pieces = show::pieces(field, field.str()?).map_err(|error| {
        error.fix("write {{query}}, {{document}}, {{scale}} or a name in `show`")
    })?;
    let names = || pieces.iter().skip(1).step_by(2).map(String::as_str);
    if let Some(name) = names().find(|name| !known.contains(name)) {
        return Err(field
            .error(format!("{{{{{name}}}}} is not known here"))
            .fix(suggest(name, &known)));
    }
    let has_query = names().any(|name| name == "query");
    if has_query != names().any(|name| name != "query" && name != "scale") {
        let missing = if has_query { "document" } else { "query" };
        return Err(field
            .error(format!("it lacks {{{{{missing}}}}}"))
            .fix("place both the query and the document, or neither, and they follow it"));
    }
    Ok(pieces)
}

fn score_range(field: &Field) -> Result<[f64; 2], InputError> {
    let ends: Vec<f64> = field.items()?.iter().map(Field::number).collect::<Result<_, _>>()?;
    match ends[..] {
        [low, high] if low < high => Ok([low, high]),
        _ => Err(field
            .error("this is no range")
            .fix("write the scores of the lowest and the highest grade, such as [-10, 10]")),
    }
}

fn body(field: &Field) -> Result<Map<String, Value>, InputError> {
    let mut body = Map::new();
    for (name, member) in field.members()? {
        if is_credential(name) || member.value.to_string().contains("${") {
            let problem =
                "the judge's body is stored as it is, so it can hold no secret or variable";
            return Err(member.error(problem).fix("send a key through `auth` or `headers`"));
        }
        body.insert(name.to_owned(), member.value.clone());
    }
    Ok(body)
}

fn limits(field: &Field) -> Result<Limits, InputError> {
    field.optional("timeouts", |timeouts| timeouts.only(&["element"]))?;
    let mut limits = short_job_limits(field)?;
    limits.concurrency.get_or_insert(USUAL_CONCURRENCY);
    if field.value["timeouts"]["element"].is_null() {
        limits.element_timeout = USUAL_TIMEOUT;
    }
    Ok(limits)
}
