//! Lists the fields of a response's hits, and writes the ones that a user picks into the job.

use rufous_formats::EditableText;
use rufous_model::response::{ResponseSpec, Selector, Step, describe_steps};
use rufous_model::{Diagnostic, Document, DocumentParts};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// Stands for `ids` until a response has shown where they are.
pub(super) const ANY_IDS: &str = "$.unknown[*].id";
/// Stands for the searched fields until a response has shown some.
pub(super) const ANY_FIELD: &str = "*";
const SEARCHED_FIELDS: &str = "/query/multi_match/fields";
const MOST_SEARCHED_FIELDS: usize = 4;
const MOST_DEPTH: usize = 5;
const MOST_FIELDS: usize = 100;
/// Where the engines keep a document's fields within a hit.
const CONTAINERS: [&str; 3] = ["_source", "fields", "document"];
const ID_NAMES: [&str; 7] = ["id", "_id", "docid", "doc_id", "sku", "key", "url"];

/// What a field of a hit can be used as.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Id,
    Title,
    Text,
    Image,
    Link,
}

impl Role {
    pub const ALL: [Self; 5] = [Self::Id, Self::Title, Self::Text, Self::Image, Self::Link];

    /// Returns its name, which but for the id's is its name in `show`.
    pub fn name(self) -> &'static str {
        ["id", Document::TITLE, Document::TEXT, Document::IMAGE, Document::LINK][self as usize]
    }

    fn usual_names(self) -> &'static [&'static str] {
        match self {
            Self::Id => &[],
            Self::Title => &["title", "name", "headline", "product_name"],
            Self::Text => {
                &["text", "description", "body", "overview", "summary", "content", "abstract"]
            }
            Self::Image => &["image", "image_url", "thumbnail", "picture", "poster", "img"],
            Self::Link => &["link", "url", "href"],
        }
    }
}

/// One value that a hit has.
pub struct HitField {
    /// As `show` names it: with dots, or as a JSONPath if it lies in a list.
    pub name: String,
    /// The value in the first hit that has it.
    pub example: String,
    pub roles: Vec<Role>,
    steps: Vec<Step>,
    is_text: bool,
}

/// A response's hits.
pub struct Sample<'a> {
    /// Each hit's id, with the hit.
    pub hits: Vec<(String, &'a Value)>,
    pub fields: Vec<HitField>,
    /// The steps from the response to each hit.
    list: Vec<Step>,
}

impl<'a> Sample<'a> {
    /// Finds the hits where the job says that they are.
    pub fn new(
        job: &EditableText,
        spec: &ResponseSpec,
        response: &'a Value,
    ) -> Result<Self, Diagnostic> {
        let Selector::Steps(steps) = &spec.ids else {
            return Err(Diagnostic::new(
                "`ids` has a filter, so its hits' fields cannot be listed",
            )
            .fix("write `show` in the job file"));
        };
        let (list, id) =
            steps.split_at(steps.iter().rposition(|step| !step.is_fixed()).map_or(0, |at| at + 1));
        let with_id =
            |hit: &'a Value| (follow(hit, id).first().map(|it| plain(it)).unwrap_or_default(), hit);
        let hits = Vec::from_iter(follow(response, list).into_iter().map(with_id));
        let mut fields = Vec::new();
        for (_, hit) in &hits {
            add_fields(hit, &mut Vec::new(), &mut fields);
        }
        let show = shown(job);
        for field in &mut fields {
            let has_role = |role: &Role| match role {
                Role::Id => field.steps == id,
                _ => show.get(role.name()).is_some_and(|name| *name == *field.name),
            };
            field.roles = Role::ALL.into_iter().filter(has_role).collect();
        }
        Ok(Self { hits, fields, list: list.to_vec() })
    }

    /// Lists each hit's id, with its values in the fields that have a role.
    pub fn documents(&self) -> impl Iterator<Item = (String, DocumentParts)> {
        self.hits.iter().map(|(id, hit)| {
            let value = |role: Role| {
                let field = self.fields.iter().find(|field| field.roles.contains(&role))?;
                Some((role.name().to_owned(), plain(follow(hit, &field.steps).first()?)))
            };
            let document = Document(Role::ALL.into_iter().filter_map(value).collect());
            (id.clone(), document.parts(&[]))
        })
    }
}

fn follow<'a>(start: &'a Value, steps: &[Step]) -> Vec<&'a Value> {
    let next = |step: &Step, node: &'a Value| match (step, node) {
        (Step::Key(key), _) => Vec::from_iter(node.get(key)),
        (Step::Index(index), _) => Vec::from_iter(node.get(index)),
        (Step::Each, Value::Array(items)) => Vec::from_iter(items),
        (Step::Each, Value::Object(members)) => Vec::from_iter(members.values()),
        _ => Vec::new(),
    };
    steps.iter().fold(vec![start], |nodes, step| {
        nodes.into_iter().flat_map(|node| next(step, node)).collect()
    })
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        other => other.to_string(),
    }
}

/// Adds the values below `node` that no earlier hit had. Of a list of objects, the first counts.
fn add_fields(node: &Value, steps: &mut Vec<Step>, fields: &mut Vec<HitField>) {
    let children = match node {
        Value::Object(members) => {
            Vec::from_iter(members.iter().map(|(key, it)| (Step::Key(key.clone()), it)))
        }
        Value::Array(items) if items.first().is_some_and(Value::is_object) => {
            vec![(Step::Index(0), &items[0])]
        }
        Value::Null => return,
        _ => {
            if !steps.is_empty()
                && fields.len() < MOST_FIELDS
                && fields.iter().all(|it| it.steps != *steps)
            {
                let is_text = node.is_string() || node[0].is_string();
                fields.push(HitField {
                    name: field_name(steps),
                    example: plain(node),
                    roles: Vec::new(),
                    steps: steps.clone(),
                    is_text,
                });
            }
            return;
        }
    };
    for (step, child) in children {
        steps.push(step);
        if steps.len() <= MOST_DEPTH {
            add_fields(child, steps, fields);
        }
        steps.pop();
    }
}

fn field_name(steps: &[Step]) -> String {
    let key = |step: &Step| if let Step::Key(key) = step { Some(key.clone()) } else { None };
    match steps.iter().map(key).collect::<Option<Vec<_>>>() {
        Some(keys) if keys.len() > 1 && CONTAINERS.contains(&&*keys[0]) => keys[1..].join("."),
        Some(keys) => keys.join("."),
        None => describe_steps("$", steps),
    }
}

/// Returns `show` as an object, however the job writes it.
fn shown(job: &EditableText) -> Map<String, Value> {
    let named = |name: &Value| Some((name.as_str()?.to_owned(), name.clone()));
    match &job.document()["show"] {
        Value::Object(members) => members.clone(),
        Value::Array(names) => names.iter().filter_map(named).collect(),
        one => Map::from_iter(named(one)),
    }
}

/// Gives a field a role. Picking the field that has the role takes it away, unless it is the id.
pub fn pick(
    job: &mut EditableText,
    sample: &Sample,
    role: Role,
    name: &str,
) -> Result<(), Diagnostic> {
    let Some(field) = sample.fields.iter().find(|field| field.name == name) else {
        return Err(Diagnostic::new(format!("no hit has the field {name} now")).fix("pick another"));
    };
    let mut show = shown(job);
    if role != Role::Id && field.roles.contains(&role) {
        show.shift_remove(role.name());
    } else if role != Role::Id {
        show.insert(role.name().to_owned(), name.into());
    } else {
        if let Some(earlier) = job.document()["idField"].as_str() {
            show.shift_remove(earlier);
        }
        pick_id(job, sample, field);
        // A request returns the fields that are shown.
        if job.document()["idField"].is_string() {
            show.entry(name).or_insert(name.into());
        }
    }
    job.set("show", &show.into());
    Ok(())
}

fn pick_id(job: &mut EditableText, sample: &Sample, field: &HitField) {
    let wanted = Selector::Steps([&sample.list[..], &field.steps].concat());
    let engine = job.document()["engine"].as_str().and_then(|name| name.parse().ok());
    let fits = |id_field: &Option<&str>| {
        engine.is_some_and(|it| ResponseSpec::for_engine(it, *id_field).ids == wanted)
    };
    let id_field = [None, Some(field.name.as_str())].into_iter().find(fits);
    job.set("idField", &json!(id_field.flatten()));
    job.set("ids", &json!(id_field.is_none().then(|| wanted.to_string())));
    if id_field.is_some() {
        job.set("scores", &Value::Null);
    }
}

/// Fills in what a pasted request has left open: where the hits are, which fields to search, and
/// which to show.
pub fn complete_from_response(
    job: &mut EditableText,
    spec: &ResponseSpec,
    response: &Value,
) -> Result<(), Diagnostic> {
    let mut spec = spec.clone();
    if job.document()["ids"] == ANY_IDS {
        spec.ids = guess_ids(response).ok_or_else(|| {
            Diagnostic::new("the response has no list of hits")
                .fix("search for words that find something, and check the address")
        })?;
        job.set("ids", &spec.ids.to_string().into());
    }
    let sample = Sample::new(job, &spec, response)?;
    let mut body = job.document()["body"].clone();
    if let Some(searched) =
        body.pointer_mut(SEARCHED_FIELDS).filter(|it| **it == json!([ANY_FIELD]))
    {
        let is_prose = |it: &&HitField| {
            it.is_text && it.example.contains(' ') && !it.name.starts_with(['_', '$'])
        };
        let names = Vec::from_iter(
            sample.fields.iter().filter(is_prose).map(|it| &it.name).take(MOST_SEARCHED_FIELDS),
        );
        if !names.is_empty() {
            *searched = json!(names);
            job.set("body", &body);
        }
    }
    if job.document()["show"].is_null() {
        let guess = |role: Role| {
            let named =
                |name: &&str| sample.fields.iter().find(|it| it.name.eq_ignore_ascii_case(name));
            Some((
                role.name().to_owned(),
                role.usual_names().iter().find_map(named)?.name.clone().into(),
            ))
        };
        job.set("show", &Map::from_iter(Role::ALL.into_iter().filter_map(guess)).into());
    }
    Ok(())
}

/// Takes the longest list of objects for the hits, or without one the longest list of all.
fn guess_ids(response: &Value) -> Option<Selector> {
    let (mut lists, mut level) = (Vec::new(), vec![(Vec::new(), response)]);
    for _ in 0..MOST_DEPTH {
        let mut next = Vec::new();
        for (steps, node) in level {
            for (key, member) in node.as_object().into_iter().flatten() {
                next.push(([&steps[..], &[Step::Key(key.clone())]].concat(), member));
            }
            lists.extend(
                node.as_array().filter(|items| !items.is_empty()).map(|items| (steps, items)),
            );
        }
        level = next;
    }
    let (list, items) =
        lists.into_iter().rev().max_by_key(|(_, items)| (items[0].is_object(), items.len()))?;
    let mut fields = Vec::new();
    add_fields(&items[0], &mut Vec::new(), &mut fields);
    let named = ID_NAMES
        .iter()
        .find_map(|name| fields.iter().find(|it| it.name.eq_ignore_ascii_case(name)));
    let id = named.or(fields.first()).map_or(&[][..], |field| &field.steps);
    Some(Selector::Steps([&list[..], &[Step::Each], id].concat()))
}
