//! The search services that a job calls. Only a federated job has more than one.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use crate::response::ResponseSpec;
use crate::template::Slot;
use crate::{Body, Plan, RequestTemplate, Template};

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
    #[serde(rename = "response")]
    pub reading: Reading,
    /// PEM certificates to trust besides the system's.
    pub ca_pem: Option<String>,
    /// In place of the job's element timeout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Duration>,
}

/// How a request becomes a ranking.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Reading {
    Selectors(ResponseSpec),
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replica {
    /// `scheme://host[:port]`, normalised. Request permits are counted by it.
    pub origin: String,
    /// The start of the path, where it differs among replicas.
    pub prefix: String,
    /// User name and password, of text and secrets only.
    pub basic_auth: Option<(Template, Template)>,
}

impl Replica {
    pub fn base(&self) -> String {
        format!("{}{}", self.origin, self.prefix)
    }
}

impl Service {
    pub fn selectors(&self) -> Option<&ResponseSpec> {
        if let Reading::Selectors(spec) = &self.reading { Some(spec) } else { None }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        let RequestTemplate { path, params, headers, body, .. } = &self.request;
        let (text, form) = match body {
            Some(Body::Text { text, .. }) => (Some(text), &[][..]),
            Some(Body::Form(fields)) => (None, &fields[..]),
            None => (None, &[][..]),
        };
        let values = params.iter().chain(headers).chain(form).map(|(_, value)| value);
        values.chain([path]).chain(text).flat_map(Template::slots)
    }

    /// Whether its requests differ from query to query.
    pub(crate) fn holds_query(&self) -> bool {
        matches!(self.reading, Reading::Client(_))
            || self.slots().any(|slot| !matches!(slot, Slot::Axis(_) | Slot::Secret(_)))
    }

    /// Whether its requests hold the query as the annotators leave it.
    pub(crate) fn holds_rewritten_query(&self) -> bool {
        matches!(self.reading, Reading::Client(_)) || self.slots().any(|slot| *slot == Slot::Query)
    }

    /// The axes whose values stand in its requests, or choose its target.
    pub(crate) fn named_axes(&self) -> BTreeSet<usize> {
        let axis = |slot: &Slot| if let Slot::Axis(axis) = slot { Some(*axis) } else { None };
        self.slots().filter_map(axis).chain(self.target_axes.iter().copied()).collect()
    }
}

/// A plan with one service may hold it without a list around it.
pub(crate) fn one_or_many<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Service>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Services {
        Many(Vec<Service>),
        One(Box<Service>),
    }
    Ok(match Services::deserialize(from)? {
        Services::Many(services) => services,
        Services::One(service) => vec![*service],
    })
}

impl Plan {
    /// Every target with the index of its source. `Request::target` counts through them.
    pub fn targets(&self) -> impl Iterator<Item = (usize, &Target)> {
        let sources = self.sources.iter().enumerate();
        sources.flat_map(|(source, it)| it.targets.iter().map(move |target| (source, target)))
    }

    /// The replicas of all targets. A ranking names the one that gave it by its place here.
    pub fn replicas(&self) -> impl Iterator<Item = &Replica> {
        self.targets().flat_map(|(_, target)| &target.replicas)
    }

    /// Every origin that the job searches, each once.
    pub fn origins(&self) -> Vec<String> {
        let origins: BTreeSet<_> = self.replicas().map(|replica| replica.origin.clone()).collect();
        origins.into_iter().collect()
    }

    /// The target that a setting's requests to a source go to, and its place among all targets.
    pub fn target(&self, source: usize, setting: u64) -> (usize, &Target) {
        let Service { targets, target_axes, .. } = &self.sources[source];
        let chosen = || target_axes.iter().map(|axis| &self.grid.value(setting, *axis).text);
        let own = targets.iter().position(|it| it.chosen_by.iter().eq(chosen())).unwrap_or(0);
        let before: usize = self.sources[..source].iter().map(|it| it.targets.len()).sum();
        (before + own, &targets[own])
    }
}
