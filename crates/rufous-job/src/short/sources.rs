//! Reads `sources`: the services of a federated job, written in the job or listed in a file.

use rufous_formats::{Field, ListedSource, read_sources};
use rufous_model::response::Engine;
use rufous_model::{InputError, Service, suggest};
use serde_json::{Map, Value, json};

use super::hit_depth::HitDepth;
use super::placeholders::Placeholders;
use super::service;
use crate::address::split_origin;
use crate::loader::Loader;

const MAX_SOURCES: usize = 500;
/// A source that has one field of a group takes none of the group from the job.
const FIELD_GROUPS: [&[&str]; 2] = [
    &["client", "engine", "idField", "ids", "scores"],
    &["params", "body", "bodyFile", "verbatim", "form", "method"],
];

/// Reads every source. The job's own request fields stand in for those that a source lacks.
pub(super) fn read(
    root: &Field,
    field: &Field,
    depth: &HitDepth,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Vec<Service>, InputError> {
    let mut definitions = if field.value.is_string() {
        from_list_file(root, field, loader)?
    } else {
        from_job(root, field)?
    };
    if !(1..=MAX_SOURCES).contains(&definitions.len()) {
        let problem = format!("there are {} sources", definitions.len());
        return Err(field.error(problem).fix(format!("name from 1 to {MAX_SOURCES}")));
    }
    let connections = connections(&definitions, &loader.options.connections)?;
    let mut sources: Vec<Service> = Vec::new();
    for (source, connections) in definitions.iter_mut().zip(connections) {
        let fields = Value::Object(std::mem::take(&mut source.fields));
        let place = source.place.with_value(&fields);
        let name = source.name.clone();
        let read = if sources.iter().any(|other| other.name.eq_ignore_ascii_case(&name)) {
            Err(place.error(format!("`{name}` names two sources")).fix("rename one of them"))
        } else if name.trim().is_empty() {
            Err(place.error("a source has no name").fix("give it one"))
        } else {
            service::read(&place, &connections, depth, placeholders, loader)
        };
        sources.push(Service {
            name,
            ..read.map_err(|error| source.place_in_list_file(error, field))?
        });
    }
    Ok(sources)
}

/// A source's name and fields, with the job's defaults filled in.
struct SourceFields<'a> {
    name: String,
    fields: Map<String, Value>,
    place: Field<'a>,
    /// Its line, where a file lists it.
    line: Option<usize>,
}

impl SourceFields<'_> {
    /// Moves an error to the line of the file that lists this source, if a file does.
    fn place_in_list_file(&self, mut error: InputError, sources: &Field) -> InputError {
        let (Some(line), Some(file)) = (self.line, sources.value.as_str()) else { return error };
        let inherited = error.field().and_then(|path| path.strip_prefix("sources."));
        let problem = match inherited.filter(|path| *path != "url") {
            Some(path) => format!("with the job's `{path}`: {}", error.problem),
            None => error.problem.clone(),
        };
        error.file = file.to_owned();
        error.problem = problem;
        error.at_line(line)
    }
}

/// Adds the job's own service fields wherever the source leaves the choice open.
fn with_defaults(mut own: Map<String, Value>, root: &Field) -> Map<String, Value> {
    let is_decided = |name: &str| {
        let mut group =
            FIELD_GROUPS.iter().filter(|group| group.contains(&name)).copied().flatten();
        own.contains_key(name) || group.any(|other| own.contains_key(*other))
    };
    let inherited = service::FIELDS.iter().filter(|name| !is_decided(name));
    let defaults: Vec<_> = inherited
        .filter_map(|name| Some(((*name).to_owned(), root.value.get(name)?.clone())))
        .collect();
    own.extend(defaults);
    own
}

fn from_job<'a>(root: &Field, field: &Field<'a>) -> Result<Vec<SourceFields<'a>>, InputError> {
    let known = [&service::FIELDS[..], &["client", "timeout"]].concat();
    let describe = |(name, place): (&str, Field<'a>)| {
        place.only(&known)?;
        let own = place.value.as_object().cloned().unwrap_or_default();
        Ok(SourceFields {
            name: name.to_owned(),
            fields: with_defaults(own, root),
            place,
            line: None,
        })
    };
    field.members()?.into_iter().map(describe).collect()
}

fn from_list_file<'a>(
    root: &Field,
    field: &Field<'a>,
    loader: &mut Loader,
) -> Result<Vec<SourceFields<'a>>, InputError> {
    let file = field.str()?;
    let list = read_sources(file, &loader.read(field)?)?;
    let describe = |ListedSource { url, class, name, line }| {
        let engine = Engine::of_class(&class);
        let mut own = Map::from_iter([("url".to_owned(), Value::from(url.as_str()))]);
        match engine {
            Some(engine) => {
                own.insert("engine".to_owned(), engine.name().into());
                if let Some(id_field) = root.value.get("idField") {
                    own.insert("idField".to_owned(), id_field.clone());
                }
            }
            None => {
                loader.warnings.push(format!(
                    "{file}, line {line}: `{class}` is no preset, so a program has to register a client of that name; for a preset, {}",
                    suggest(&class, Engine::NAMES)
                ));
                own.insert("client".to_owned(), class.into());
            }
        }
        let mut fields = with_defaults(own, root);
        let has_request =
            url.contains("{{") || FIELD_GROUPS[1].iter().any(|name| fields.contains_key(*name));
        if let Some(engine) = engine.filter(|_| !has_request) {
            fields.insert("params".to_owned(), plain_search(engine));
        }
        SourceFields { name, fields, place: field.clone(), line: Some(line) }
    };
    Ok(list.into_iter().map(describe).collect())
}

/// Returns the parameters with which an engine searches for the query and reports scores.
fn plain_search(engine: Engine) -> Value {
    match engine {
        Engine::Solr => json!({ "q": "{{query|lucene}}", "fl": "*,score" }),
        Engine::Elasticsearch | Engine::OpenSearch => json!({ "q": "{{query|lucene}}" }),
        Engine::Vespa => json!({ "query": "{{query}}" }),
        Engine::Meilisearch => json!({ "q": "{{query}}", "showRankingScore": true }),
        Engine::Typesense => json!({ "q": "{{query}}" }),
    }
}

/// Returns, for each source, the URLs that replace its hosts. Each is given as `NAME=URL`, or bare
/// if all sources are on one host.
fn connections(sources: &[SourceFields], given: &[String]) -> Result<Vec<Vec<String>>, InputError> {
    let source_names: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
    let origin = |source: &SourceFields| {
        let url = source.fields.get("url").map(|url| url.get(0).unwrap_or(url));
        url.and_then(Value::as_str).map(|url| split_origin(url).0.to_owned())
    };
    let mut connections = vec![Vec::new(); sources.len()];
    for connection in given {
        match connection.split_once('=').filter(|(name, _)| !name.contains("://")) {
            Some((name, url)) => {
                let at = source_names.iter().position(|other| *other == name).ok_or_else(|| {
                    InputError::new("--connection", format!("`{name}` is not a source"))
                        .fix(suggest(name, &source_names))
                })?;
                connections[at].push(url.to_owned());
            }
            None if sources.iter().all(|source| origin(source) == origin(&sources[0])) => {
                for own in &mut connections {
                    own.push(connection.clone());
                }
            }
            None => {
                return Err(InputError::new(
                    "--connection",
                    "the job's sources have several hosts",
                )
                .fix(format!("say which one it replaces: --connection {}=URL", source_names[0]))
                .console_fix(format!("say which one it replaces: {}=URL", source_names[0])));
            }
        }
    }
    Ok(connections)
}
