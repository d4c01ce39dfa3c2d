//! Reads `url` and `auth`: the replicas, and the path that they share.

use rufous_formats::Field;
use rufous_model::template::{Escape, Piece, Slot, Template};
use rufous_model::{InputError, Replica, Target, is_credential};

use super::placeholders::Placeholders;
use crate::address::{FilledAddress, replica, split_origin};
use crate::loader::Loader;

const MAX_TARGETS: usize = 100;

pub(super) struct ServiceAddress {
    pub targets: Vec<Target>,
    /// The axes that stand in the address, and so choose the target.
    pub axes: Vec<usize>,
    pub path: Template,
}

pub(super) fn read(
    root: &Field,
    connections: &[String],
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<ServiceAddress, InputError> {
    let field = root.require("url")?;
    let urls = urls(&field, connections)?;
    let paths: Vec<_> = urls.iter().map(|url| split_origin(url).1).collect();
    let shared = common_suffix(&paths);

    let mut templates = Vec::new();
    for url in &urls {
        templates.push(ReplicaTemplate::parse(
            &field,
            &url[..url.len() - shared.len()],
            placeholders,
            loader,
        )?);
    }
    let mut axes = Vec::new();
    for slot in templates.iter().flat_map(|template| template.address.slots()) {
        match slot {
            Slot::Axis(axis) if !axes.contains(axis) => axes.push(*axis),
            Slot::Axis(_) | Slot::Secret(_) => {}
            _ => {
                return Err(field
                    .error("a query cannot choose the host, nor a path that differs among replicas")
                    .fix("use an axis of the grid there"));
            }
        }
    }

    let auth = root.optional("auth", |auth| basic_auth(auth, placeholders, loader))?.flatten();
    let mut targets = Vec::new();
    for chosen_by in combinations(&field, &axes, placeholders)? {
        let mut replicas: Vec<Replica> = Vec::new();
        for template in &templates {
            let mut replica =
                template.resolve(&field, &axes, &chosen_by, connections.is_empty(), loader)?;
            replica.basic_auth = replica.basic_auth.or_else(|| auth.clone());
            if !replicas.contains(&replica) {
                replicas.push(replica);
            }
        }
        targets.push(Target { chosen_by, replicas });
    }
    Ok(ServiceAddress { targets, axes, path: path(&field, shared, placeholders, loader)? })
}

/// Returns the job's URLs, or else the `connections` with the job's path.
fn urls(field: &Field, connections: &[String]) -> Result<Vec<String>, InputError> {
    let own: Vec<_> =
        field.one_or_many().iter().map(|url| url.str().map(str::trim)).collect::<Result<_, _>>()?;
    if own.is_empty() {
        return Err(field
            .error("there is no address")
            .fix("write one, such as \"http://localhost:8983/solr/products/select\""));
    }
    if connections.is_empty() {
        return Ok(own.into_iter().map(str::to_owned).collect());
    }
    let replace = |(connection, own): (&String, &&str)| {
        let own_path = split_origin(own).1;
        match split_origin(connection) {
            (origin, "" | "/") => format!("{origin}{own_path}"),
            (_, path) if path.contains('?') => connection.clone(),
            _ => format!("{connection}{}", own_path.find('?').map_or("", |at| &own_path[at..])),
        }
    };
    Ok(connections.iter().zip(own.iter().cycle()).map(replace).collect())
}

/// Returns the longest run of whole segments that ends every path.
fn common_suffix<'a>(paths: &[&'a str]) -> &'a str {
    let mut ends = paths[0].match_indices(['/', '?']).map(|(at, _)| &paths[0][at..]);
    ends.find(|end| paths.iter().all(|path| path.ends_with(end))).unwrap_or_default()
}

/// One replica's part of the URL, which may still hold axes and variables.
struct ReplicaTemplate {
    address: Template,
    basic_auth: Option<(Template, Template)>,
}

impl ReplicaTemplate {
    fn parse(
        field: &Field,
        text: &str,
        placeholders: &mut Placeholders,
        loader: &mut Loader,
    ) -> Result<Self, InputError> {
        // A password from the environment may hold any character, so it must not pass through a URL parser.
        let (origin, prefix) = split_origin(text);
        let login = origin
            .split_once("://")
            .and_then(|(scheme, rest)| Some((scheme, rest.rsplit_once('@')?)));
        let (address, basic_auth) = match login {
            Some((scheme, (login, host))) if login.contains("${") => {
                let (user, password) = login.split_once(':').unwrap_or((login, ""));
                let password = serde_json::Value::from(password);
                let password =
                    placeholders.credential(&field.with_value(&password), Escape::None, loader)?;
                let user = placeholders.parse(field, user, Escape::None, loader)?;
                (format!("{scheme}://{host}{prefix}"), Some(only_secrets(field, (user, password))?))
            }
            _ => (text.to_owned(), None),
        };
        // Variables in the address are filled in now, since permits and messages go by the host.
        let secrets = loader.secrets.clone();
        let address = placeholders.parse(field, &address, Escape::None, loader)?;
        loader.secrets = secrets;
        for piece in &address.0 {
            let problem = match piece {
                Piece::Value { slot: Slot::Nested { .. }, .. } => {
                    "an axis of addresses has a value with a placeholder in it"
                }
                Piece::Value { slot: Slot::Axis(axis), .. }
                    if placeholders.grid.rules.is_conditional(*axis) =>
                {
                    "an axis of addresses has a `when`"
                }
                Piece::Value {
                    slot: Slot::Member { .. } | Slot::Derived { .. } | Slot::Optional(_),
                    ..
                } => "only a whole axis can choose the host",
                _ => continue,
            };
            let fix = "write the addresses out, or move the placeholder into `url`";
            return Err(field.error(problem).fix(fix));
        }
        Ok(Self { address, basic_auth })
    }

    /// Fills in the variables and the `chosen` values of `axes`.
    fn resolve(
        &self,
        field: &Field,
        axes: &[usize],
        chosen: &[String],
        is_from_job: bool,
        loader: &mut Loader,
    ) -> Result<Replica, InputError> {
        let mut filled = FilledAddress::default();
        for piece in &self.address.0 {
            match piece {
                Piece::Text(text) => filled.push_text(text),
                Piece::Value { slot: Slot::Secret(name), .. } => {
                    filled.push_variable(name, loader.variable(field, name)?)
                }
                Piece::Value { slot, .. } => {
                    let mut values = axes.iter().zip(chosen);
                    let value = values.find(|(axis, _)| *slot == Slot::Axis(**axis));
                    filled.push_text(value.map_or("", |(_, value)| value));
                }
                Piece::Omissible { .. } | Piece::Comma => unreachable!("an address is no JSON"),
            }
        }
        let fix = "write it like \"http://localhost:8983/solr/products/select\"";
        let error = |problem: &str| {
            if is_from_job {
                field.error(problem)
            } else {
                InputError::new("--connection", problem)
            }
        };
        if chosen.iter().any(|value| value.contains('@')) {
            return Err(error("an axis of addresses holds a login, which results would show")
                .fix("move it to `auth`"));
        }
        let mut replica =
            replica(&filled.text, loader).map_err(|problem| error(&problem).fix(fix))?;
        filled.hide_path(&mut replica, loader);
        replica.basic_auth = replica.basic_auth.or_else(|| self.basic_auth.clone());
        Ok(replica)
    }
}

/// Lists every combination of the values of the axes that stand in the address.
fn combinations(
    field: &Field,
    axes: &[usize],
    placeholders: &Placeholders,
) -> Result<Vec<Vec<String>>, InputError> {
    let mut combinations = vec![Vec::new()];
    for axis in axes {
        let mut values: Vec<_> =
            placeholders.grid.all_values(*axis).map(|value| &value.text).collect();
        values.sort();
        values.dedup();
        if combinations.len() * values.len() > MAX_TARGETS {
            return Err(field
                .error(format!("the grid names more than {MAX_TARGETS} services"))
                .fix("give those axes fewer values"));
        }
        let mut longer = Vec::new();
        for start in &combinations {
            for value in &values {
                longer.push([&start[..], &[(*value).clone()]].concat());
            }
        }
        combinations = longer;
    }
    Ok(combinations)
}

fn basic_auth(
    auth: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Option<(Template, Template)>, InputError> {
    if auth.get("bearer")?.is_some() {
        return auth.only(&["bearer"]).map(|()| None);
    }
    if auth.get("aws")?.is_some() {
        return auth.only(&["aws"]).map(|()| None);
    }
    auth.only(&["username", "password", "bearer", "aws"])?;
    let username = auth.require("username")?;
    let username = placeholders.parse(&username, username.str()?, Escape::None, loader)?;
    let password = placeholders.credential(&auth.require("password")?, Escape::None, loader)?;
    only_secrets(auth, (username, password)).map(Some)
}

/// Refuses a login with any placeholder other than a variable.
fn only_secrets(
    field: &Field,
    login: (Template, Template),
) -> Result<(Template, Template), InputError> {
    if login.0.slots().chain(login.1.slots()).all(|slot| matches!(slot, Slot::Secret(_))) {
        return Ok(login);
    }
    Err(field
        .error("a login cannot vary with the query or setting")
        .fix("take it from the environment: \"${NAME}\""))
}

/// Parses the path and the query string, and hides the credentials in the latter.
fn path(
    field: &Field,
    text: &str,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Template, InputError> {
    if text.contains('#') {
        return Err(field.error("what follows a # is never sent").fix("remove it, or write %23"));
    }
    let (path, query) =
        text.split_once('?').map_or((text, None), |(path, query)| (path, Some(query)));
    let mut template = placeholders.parse(field, path, Escape::Path, loader)?;
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        template.push_text(if index == 0 { "?" } else { "&" });
        match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if is_credential(&name) && !value.contains('{') => {
                template.push_text(pair.split_inclusive('=').next().unwrap_or_default());
                template.0.extend(Template::secret(loader.hide(&value), Escape::Form).0);
            }
            _ => template.0.extend(placeholders.parse(field, pair, Escape::Form, loader)?.0),
        }
    }
    for piece in &mut template.0 {
        if let Piece::Text(text) = piece {
            *text = text.replace(' ', "%20");
        }
    }
    Ok(template)
}
