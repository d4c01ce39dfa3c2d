//! Checks that a job's text may be kept where others can read it.

use rufous_formats::{Field, parse_document};
use rufous_model::{InputError, Plan, is_credential};
use serde_json::Value;

use crate::loader::INLINE_SECRET;

/// Refuses bad syntax and credentials written into the job. It reads none of the job's files.
pub fn check_shareable(file: &str, text: &str) -> Result<(), InputError> {
    let document = parse_document(file, text.as_bytes())?;
    let members = Field::root(file, &document).members()?;
    // An axis may have any name, and its values are shown in every result.
    let mut members = members.iter().filter(|(name, _)| !["grid", "baseline"].contains(name));
    match members.find_map(|(name, field)| inline_credential(name, field)) {
        Some(field) => Err(field
            .error("this holds a credential, which everyone who opens the job could read")
            .fix("write ${VARIABLE} in its place, and give the value when the job starts")),
        None => Ok(()),
    }
}

/// Returns whether a job or one of its files holds a secret itself, and not by a variable.
pub fn holds_secret(plan: &Plan) -> bool {
    plan.secrets.iter().any(|name| name.starts_with(INLINE_SECRET))
}

/// Finds a credential that is written out in `field`, whose own name is `name`.
fn inline_credential<'a>(name: &str, field: &Field<'a>) -> Option<Field<'a>> {
    let is_secret = is_credential(name) || name == "bearer" || name == "accessKeyId";
    match field.value {
        Value::String(text) if is_secret && is_literal(text) || url_holds_credential(text) => {
            Some(field.clone())
        }
        Value::Number(_) if is_secret => Some(field.clone()),
        Value::Array(_) => {
            field.items().ok()?.iter().find_map(|item| inline_credential(name, item))
        }
        Value::Object(object) => field.members().ok()?.iter().find_map(|(key, member)| {
            // Kolibri writes a parameter or header as its `name` beside its `values`.
            let owner = object.get("name").and_then(Value::as_str).unwrap_or(name);
            inline_credential(if matches!(*key, "value" | "values") { owner } else { key }, member)
        }),
        _ => None,
    }
}

/// Returns whether the text is a value of its own, with no variable or placeholder in it.
fn is_literal(text: &str) -> bool {
    let text = text.replace("$${", "").replace("{{{{", "");
    !text.is_empty() && !text.contains("${") && !text.contains("{{")
}

fn url_holds_credential(text: &str) -> bool {
    let Some((_, rest)) = text.split_once("://") else { return false };
    let login = rest.split(['/', '?']).next().and_then(|origin| origin.rsplit_once('@'));
    let password = login.map(|(login, _)| login.split_once(':').map_or(login, |(_, rest)| rest));
    let query = rest.split_once('?').map_or("", |(_, query)| query);
    password.is_some_and(is_literal)
        || form_urlencoded::parse(query.as_bytes())
            .any(|(name, value)| is_credential(&name) && is_literal(&value))
}

#[cfg(test)]
mod tests {
    use rufous_model::response::Engine;

    use super::*;
    use crate::starter_job;

    #[test]
    fn a_credential_is_found_wherever_a_job_can_hold_one() {
        for (text, field) in [
            (r#"auth: { username: "ana", password: @ }"#, "auth.password"),
            (r#"auth: { bearer: @ }"#, "auth.bearer"),
            (r#"headers: { X-Api-Key: [@] }"#, "headers.X-Api-Key[0]"),
            (r#"body: { a: [{ token: @ }] }"#, "body.a[0].token"),
            (r#"a: { name: "Authorization", values: { values: [@] } }"#, "a.values.values[0]"),
        ] {
            let error = check_shareable("job", &text.replace('@', "\"hunter2\"")).unwrap_err();
            assert_eq!(error.field(), Some(field));
            assert!(!error.to_string().contains("hunter2"));
            check_shareable("job", &text.replace('@', "\"${KEY}\"")).unwrap();
        }
        for url in ["http://ana:KEY@host/a", "http://KEY@host", "http://host/a?x=1&api_key=KEY"] {
            let text = format!("url: \"{url}\"");
            assert_eq!(check_shareable("job", &text).unwrap_err().field(), Some("url"));
            check_shareable("job", &text.replace("KEY", "${KEY}")).unwrap();
        }
    }

    #[test]
    fn the_starter_jobs_are_shareable() {
        for engine in Engine::ALL {
            check_shareable("job", &starter_job(engine)).unwrap();
        }
    }
}
