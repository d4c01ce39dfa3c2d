//! The `${VARIABLES}` that are a part of a request's identity.
//!
//! A variable may choose the index, so its value decides which rankings belong together. A
//! credential does not: a run must resume with a new token.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::template::{Escape, Piece, Slot, Template, push_comma};
use crate::{Body, Plan, RequestTemplate, Secrets, content_hash, is_credential};

impl Plan {
    /// Hashes the value of each variable that a request holds other than as a credential.
    pub fn hash_variables(&self, secrets: &Secrets) -> BTreeMap<String, String> {
        let mut hashes = BTreeMap::new();
        for name in self.sources.iter().flat_map(|source| identifying_variables(&source.request)) {
            let hash = self.salted_hash(&name, secrets);
            hashes.insert(name, hash);
        }
        hashes
    }

    /// Finds a variable whose value in `secrets` is not the one that the plan was made with.
    pub fn changed_variable(&self, secrets: &Secrets) -> Option<&str> {
        let mut variables = self.variables.iter();
        let (name, _) = variables.find(|(name, hash)| **hash != self.salted_hash(name, secrets))?;
        Some(name)
    }

    /// The salt is the job's name and the variable's, so that only one job's runs agree on a hash.
    fn salted_hash(&self, name: &str, secrets: &Secrets) -> String {
        let value = secrets.get(name).unwrap_or_default();
        content_hash(["rufous variable", &self.name, name, value].join("\0").as_bytes())
    }
}

/// Lists the variables that stand anywhere in a request but under a credential's name.
fn identifying_variables(request: &RequestTemplate) -> BTreeSet<String> {
    let mut templates = vec![&request.path];
    let mut named = Vec::from_iter(request.params.iter().chain(&request.headers));
    match &request.body {
        Some(Body::Text { text, .. }) => templates.push(text),
        Some(Body::Form(fields)) => named.extend(fields),
        None => {}
    }
    named.retain(|(name, _)| !is_credential(name));
    templates.extend(named.into_iter().map(|(_, value)| value));

    let mut variables = BTreeSet::new();
    for template in templates.into_iter().flat_map(Template::choices) {
        let mut outline = String::new();
        write_outline(template, &mut outline);
        let document = serde_json::from_str(&outline).unwrap_or(Value::String(outline));
        for slot in template.slots() {
            if let Slot::Secret(name) = slot
                && stands_outside_credentials(&document, &format!("${{{name}}}"))
            {
                variables.insert(name.clone());
            }
        }
    }
    variables
}

/// Writes a template with `${NAME}` for each variable and `0` for each other placeholder, so that
/// JSON stays JSON.
fn write_outline(template: &Template, text: &mut String) {
    for piece in &template.0 {
        match piece {
            Piece::Text(literal) => text.push_str(literal),
            Piece::Value { slot: Slot::Secret(name), escape, .. } => {
                let quote = if *escape == Escape::JsonValue { "\"" } else { "" };
                text.extend([quote, "${", name, "}", quote]);
            }
            Piece::Value { .. } => text.push('0'),
            Piece::Omissible { content, .. } => write_outline(content, text),
            Piece::Comma => push_comma(text),
        }
    }
}

/// Returns whether `variable` occurs in a value that has no credential's name above it.
fn stands_outside_credentials(value: &Value, variable: &str) -> bool {
    match value {
        Value::String(text) => {
            let mut fields = text.split(['?', '&', '<']);
            fields.any(|field| field.contains(variable) && !is_credential_field(field))
        }
        Value::Array(items) => items.iter().any(|item| stands_outside_credentials(item, variable)),
        Value::Object(members) => members.iter().any(|(key, member)| {
            key.contains(variable)
                || !is_credential(key) && stands_outside_credentials(member, variable)
        }),
        _ => false,
    }
}

/// Recognises a query string's `token=...`, and XML's `token>...`.
fn is_credential_field(field: &str) -> bool {
    field.split_once(['=', '>']).is_some_and(|(name, _)| is_credential(name))
}
