//! The best setting's request, and how it differs from the baseline's.

use rufous_model::{Element, Plan};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What it takes to put the best setting into production.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Deployment {
    /// Its `method`, `url`, `params`, `headers`, and `body` or `form`. The query's placeholders
    /// stay, and a secret is `${NAME}`. A federated job has `sources` with one each, and `merge`.
    pub request: Value,
    /// Where that differs from the baseline's. It is empty without a baseline.
    pub changes: Vec<RequestChange>,
}

/// One place in which two requests differ.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RequestChange {
    /// The place, such as `body.query.bool.should[1]`.
    pub path: String,
    /// What the baseline has there. Absent if it has nothing, or null.
    pub before: Option<Value>,
    /// What the best setting has there.
    pub after: Option<Value>,
}

impl Deployment {
    pub(crate) fn of(plan: &Plan, best: Element) -> Self {
        let (request, mut changes) = (plan.request_pattern(best), Vec::new());
        if let Some(setting) = plan.grid.baseline() {
            let before = plan.request_pattern(Element { setting, ..best });
            add_changes(String::new(), Some(&before), Some(&request), &mut changes);
        }
        Self { request, changes }
    }
}

fn add_changes(
    path: String,
    before: Option<&Value>,
    after: Option<&Value>,
    changes: &mut Vec<RequestChange>,
) {
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(before)), Some(Value::Object(after))) => {
            let removed = before.keys().filter(|key| !after.contains_key(*key));
            for key in removed.chain(after.keys()) {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                add_changes(path, before.get(key), after.get(key), changes);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) => {
            for (index, before, after) in aligned(before, after) {
                add_changes(format!("{path}[{index}]"), before, after, changes);
            }
        }
        _ => {
            let shown = |value: Option<&Value>| value.filter(|value| !value.is_null()).cloned();
            changes.push(RequestChange { path, before: shown(before), after: shown(after) });
        }
    }
}

/// Pairs two lists' items, so that a clause that is added or left out does not shift all later ones.
/// Each pair has its index in the list after, or in the list before if that alone has it.
fn aligned<'a>(
    before: &'a [Value],
    after: &'a [Value],
) -> Vec<(usize, Option<&'a Value>, Option<&'a Value>)> {
    let (mut old, mut new, mut pairs) = (0, 0, Vec::new());
    while old < before.len() || new < after.len() {
        let (left_before, left_after) = (before.len() - old, after.len() - new);
        // The longer list skips an item unless it is the best match for the shorter one's next.
        let (longer, shorter) = if left_before > left_after {
            (&before[old..], &after[new..])
        } else {
            (&after[new..], &before[old..])
        };
        let spare = &longer[..=left_before.abs_diff(left_after).min(longer.len() - 1)];
        let is_match = shorter.first().is_some_and(|item| {
            spare.iter().all(|other| likeness(item, other) <= likeness(item, &longer[0]))
        });
        if is_match {
            pairs.push((new, Some(&before[old]), Some(&after[new])));
            (old, new) = (old + 1, new + 1);
        } else if left_before > left_after {
            pairs.push((old, Some(&before[old]), None));
            old += 1;
        } else {
            pairs.push((new, None, Some(&after[new])));
            new += 1;
        }
    }
    pairs
}

/// Rates how alike two values are, by how far their JSON texts agree from the start.
fn likeness(one: &Value, other: &Value) -> usize {
    let (one, other) = (one.to_string(), other.to_string());
    one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn changes(before: Value, after: Value) -> Value {
        let mut changes = Vec::new();
        add_changes(String::new(), Some(&before), Some(&after), &mut changes);
        changes.into_iter().map(|it| json!([it.path, it.before, it.after])).collect()
    }

    #[test]
    fn only_what_differs_is_listed() {
        assert_eq!(
            changes(
                json!({ "a": { "b": 1, "c": [1, 2] }, "gone": 1 }),
                json!({ "a": { "b": 1, "c": [1, 3] }, "new": 2 })
            ),
            json!([["gone", 1, null], ["a.c[1]", 2, 3], ["new", null, 2]])
        );
    }

    #[test]
    fn an_added_clause_does_not_shift_the_others() {
        let (short, long) =
            (json!({ "l": [{ "term": 1 }] }), json!({ "l": [{ "phrase": 1 }, { "term": 2 }, 7] }));
        assert_eq!(
            changes(short.clone(), long.clone()),
            json!([["l[0]", null, { "phrase": 1 }], ["l[1].term", 1, 2], ["l[2]", null, 7]])
        );
        assert_eq!(
            changes(long, short),
            json!([["l[0]", { "phrase": 1 }, null], ["l[0].term", 2, 1], ["l[2]", 7, null]])
        );
    }
}
