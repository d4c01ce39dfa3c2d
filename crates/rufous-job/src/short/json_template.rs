//! Turns a JSON value with placeholders into a template that always gives valid JSON.

use rufous_formats::Field;
use rufous_model::template::{Escape, Piece, Slot, Template};
use rufous_model::{InputError, is_credential};
use serde_json::Value;

use super::placeholders::Placeholders;
use crate::loader::Loader;

pub(super) fn json_template(
    field: &Field,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<Template, InputError> {
    let mut template = Template::default();
    write_json(field, &mut template, placeholders, loader)?;
    Ok(template)
}

fn write_json(
    field: &Field,
    out: &mut Template,
    placeholders: &mut Placeholders,
    loader: &mut Loader,
) -> Result<(), InputError> {
    match field.value {
        Value::String(text) => {
            match &placeholders.parse(field, text, Escape::JsonString, loader)?.0[..] {
                [Piece::Value { slot, filters, escape }] => {
                    let escape =
                        if *escape == Escape::None { Escape::None } else { Escape::JsonValue };
                    out.0.push(Piece::Value {
                        slot: slot.clone(),
                        filters: filters.clone(),
                        escape,
                    });
                }
                pieces => write_string(pieces, out),
            }
        }
        Value::Array(_) => {
            let mut entries = Vec::new();
            for item in field.items()? {
                let content = json_template(&item, placeholders, loader)?;
                entries.push((placeholders.may_lack(&content).into_iter().collect(), content));
            }
            write_entries(["[", "]"], entries, out);
        }
        Value::Object(_) => {
            let mut entries = Vec::new();
            for (key, member) in field.members()? {
                let name = placeholders.parse(&member, key, Escape::JsonString, loader)?;
                let mut content = Template::default();
                write_string(&name.0, &mut content);
                content.push_text(":");
                let mut needs = Vec::from_iter(placeholders.may_lack(&name));
                if is_credential(key) && member.value.is_string() {
                    let secret = placeholders.credential(&member, Escape::JsonString, loader)?;
                    needs.extend(placeholders.may_lack(&secret));
                    write_string(&secret.0, &mut content);
                } else {
                    let value = json_template(&member, placeholders, loader)?;
                    needs.extend(placeholders.may_lack(&value));
                    content.append(value);
                }
                entries.push((needs, content));
            }
            write_entries(["{", "}"], entries, out);
        }
        other => out.push_text(&other.to_string()),
    }
    Ok(())
}

/// Writes the items of a list or the members of an object, each with the slots that it needs.
fn write_entries(
    [open, close]: [&str; 2],
    entries: Vec<(Vec<Slot>, Template)>,
    out: &mut Template,
) {
    out.push_text(open);
    let mut has_certain_entry = false;
    for (index, (needs, entry)) in entries.into_iter().enumerate() {
        let mut content = Template::default();
        if has_certain_entry {
            content.push_text(",");
        } else if index > 0 {
            content.0.push(Piece::Comma);
        }
        content.append(entry);
        if needs.is_empty() {
            out.append(content);
            has_certain_entry = true;
        } else {
            out.0.push(Piece::Omissible { needs, content });
        }
    }
    out.push_text(close);
}

fn write_string(pieces: &[Piece], out: &mut Template) {
    out.push_text("\"");
    for piece in pieces {
        match piece {
            Piece::Text(text) => {
                let mut escaped = String::new();
                Escape::JsonString.write(text, &mut escaped);
                out.push_text(&escaped);
            }
            Piece::Value { slot, filters, .. } => out.0.push(Piece::Value {
                slot: slot.clone(),
                filters: filters.clone(),
                escape: Escape::JsonString,
            }),
            Piece::Omissible { .. } | Piece::Comma => unreachable!("a parsed text has none"),
        }
    }
    out.push_text("\"");
}
