//! The search services that a job calls. Only a federated job has more than one.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::response::{EngineTime, ResponseSpec};
use crate::template::{Slot, Template};
use crate::{Body, RequestTemplate, Transport};

/// A search service: where it is, what to send it, and how to read its responses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Service {
    /// Empty unless it is one of a federated job's sources.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// One, unless an axis chooses the host.
    pub targets: Vec<Target>,
    /// The axes that choose among the targets.
    pub target_axes: Vec<usize>,
    pub request: RequestTemplate,
    pub response: ResponseFormat,
    #[serde(flatten)]
    pub transport: Transport,
    /// A timeout that overrides the job's element timeout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
    /// Present only in a job that measures latency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub engine_time: Option<EngineTime>,
}

/// How a request becomes a ranking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ResponseFormat {
    Selectors(Box<ResponseSpec>),
    /// By the client that a node has under this name.
    Client(String),
}

/// Replicas that give the same answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// The values of `Service::target_axes` that choose it.
    pub chosen_by: Vec<String>,
    pub replicas: Vec<Replica>,
}

/// One address at which a target can be reached.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replica {
    /// `scheme://host[:port]`, normalised. Request permits are counted by it.
    pub origin: String,
    /// The start of the path, where it differs among replicas.
    pub prefix: String,
    /// User name and password, of text and secrets only.
    pub basic_auth: Option<(Template, Template)>,
    /// The address as the job writes it, if a variable gives some of its path. `prefix` is then
    /// only a stand-in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hidden_address: Option<Template>,
}

impl Replica {
    /// Returns the address as it may be shown, with `${NAME}` for a variable that hides its path.
    pub(crate) fn shown_base(&self) -> String {
        self.hidden_address.as_ref().map_or_else(|| self.base(), |it| it.fill_secrets(None))
    }

    /// Lists the replicas' origins, each once and in order.
    pub(crate) fn origins<'a>(replicas: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(replicas.into_iter().map(|it| it.origin.clone())))
    }

    pub fn base(&self) -> String {
        format!("{}{}", self.origin, self.prefix)
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let login = self.basic_auth.iter().flat_map(|(user, password)| [user, password]);
        login.chain(&self.hidden_address)
    }
}

impl Service {
    pub fn selectors(&self) -> Option<&ResponseSpec> {
        if let ResponseFormat::Selectors(spec) = &self.response { Some(spec) } else { None }
    }

    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let RequestTemplate { path, params, headers, body, .. } = &self.request;
        let (text, form) = match body {
            Some(Body::Text { text, .. }) => (Some(text), &[][..]),
            Some(Body::Form(fields)) => (None, &fields[..]),
            None => (None, &[][..]),
        };
        let values = params.iter().chain(headers).chain(form).map(|(_, value)| value);
        values.chain([path]).chain(text).flat_map(Template::slots)
    }

    /// Whether its requests hold this variable.
    pub(crate) fn holds_variable(&self, name: &str) -> bool {
        self.slots().any(|slot| matches!(slot, Slot::Secret(own) if own == name))
    }

    /// Whether its requests, its addresses or its logins need this secret.
    pub(crate) fn needs_secret(&self, name: &str) -> bool {
        let replicas = self.targets.iter().flat_map(|target| &target.replicas);
        let templates = replicas.flat_map(Replica::templates).chain(self.transport.templates());
        self.holds_variable(name) || templates.flat_map(Template::secret_names).any(|it| it == name)
    }

    /// Whether its requests differ from query to query.
    pub fn holds_query(&self) -> bool {
        matches!(self.response, ResponseFormat::Client(_))
            || self.slots().any(|slot| !matches!(slot, Slot::Axis(_) | Slot::Secret(_)))
    }

    /// Whether its requests hold the query as the annotators leave it.
    pub fn holds_rewritten_query(&self) -> bool {
        matches!(self.response, ResponseFormat::Client(_))
            || self.slots().any(|slot| *slot == Slot::Query)
    }

    /// Returns the axes whose values appear in its requests, or choose its target.
    pub(crate) fn named_axes(&self) -> BTreeSet<usize> {
        let axis = |slot: &Slot| if let Slot::Axis(axis) = slot { Some(*axis) } else { None };
        self.slots().filter_map(axis).chain(self.target_axes.iter().copied()).collect()
    }
}

/// Deserialises a list of services, or a single service without a list around it, and updates
/// their presets.
pub(crate) fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Service>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Services {
        Many(Vec<Service>),
        One(Box<Service>),
    }
    let mut services = match Services::deserialize(from)? {
        Services::Many(services) => services,
        Services::One(service) => vec![*service],
    };
    for service in &mut services {
        if let ResponseFormat::Selectors(spec) = &mut service.response {
            spec.update_preset();
        }
    }
    Ok(services)
}
