//! Changes single fields of a job file's text, and leaves the other fields and the comments as they are.

use rufous_model::InputError;
use serde_json::Value;

use crate::hjson::{Outline, parse_with_outline};

const INDENT: &str = "  ";
/// A list or an object that is longer than this gets a line for each of its entries.
const LINE_WIDTH: usize = 64;

/// An HJSON text whose outermost value is an object.
pub struct EditableText {
    text: String,
    document: Value,
    outline: Outline,
}

impl EditableText {
    /// `file` names the text in messages.
    pub fn parse(file: &str, text: &str) -> Result<Self, InputError> {
        let text = text.trim_start_matches('\u{FEFF}');
        let (document, outline) = parse_with_outline(file, text)?;
        if !document.is_object() {
            return Err(
                InputError::new(file, "it is no object").fix("write its fields between { and }")
            );
        }
        Ok(Self { text: text.to_owned(), document, outline })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn document(&self) -> &Value {
        &self.document
    }

    /// Writes a top-level field. Null and an empty object remove it.
    pub fn set(&mut self, name: &str, value: &Value) {
        let is_removed = value.is_null() || value.as_object().is_some_and(|it| it.is_empty());
        let written = format!("{}: {}", key(name), hjson(value, 1));
        let span =
            self.outline.members.iter().find(|(other, _)| other == name).map(|it| it.1.clone());
        match span {
            None if is_removed => return,
            Some(_) if !is_removed && self.document[name] == *value => return,
            Some(span) if is_removed => self.remove(span.start, span.end),
            Some(span) => self.text.replace_range(span, &written),
            None => {
                let end = self.outline.closing_brace.unwrap_or(self.text.len());
                let start = self.text[..end].trim_end().len();
                self.text.replace_range(start..end, &format!("\n{INDENT}{written}\n"));
            }
        }
        (self.document, self.outline) =
            parse_with_outline("", &self.text).expect("an edit keeps the text valid");
    }

    /// Removes a member with its comma, and its line if nothing else stands there.
    fn remove(&mut self, start: usize, end: usize) {
        let before = self.text[..start].trim_end_matches([' ', '\t']);
        let rest = &self.text[end..];
        let after = rest.trim_start().strip_prefix(',').unwrap_or(rest);
        let is_alone = before.ends_with('\n') && after.starts_with(['\r', '\n']);
        let edited = match is_alone {
            true => format!(
                "{before}{}",
                after.trim_start_matches('\r').strip_prefix('\n').unwrap_or(after)
            ),
            false => format!("{}{after}", &self.text[..start]),
        };
        // A comma behind a comment is left over, or an object without braces has lost its last member.
        self.text = match parse_with_outline("", &edited) {
            Ok(_) => edited,
            Err(_) => self.rewritten_without(start),
        };
    }

    /// Writes the whole object anew, without the member that starts at this offset.
    fn rewritten_without(&self, start: usize) -> String {
        let kept = self.outline.members.iter().filter(|(_, span)| span.start != start);
        let members = kept.map(|(_, span)| format!("{INDENT}{}\n", &self.text[span.clone()]));
        format!("{{\n{}}}\n", String::from_iter(members))
    }
}

fn key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_bare { name.to_owned() } else { Value::from(name).to_string() }
}

/// Writes a value that stands `depth` indents deep.
fn hjson(value: &Value, depth: usize) -> String {
    let (entries, [open, close]): (Vec<_>, _) = match value {
        Value::Array(items) => {
            (items.iter().map(|item| hjson(item, depth + 1)).collect(), ["[", "]"])
        }
        Value::Object(members) if !members.is_empty() => {
            let member = |(name, value): (&String, &Value)| {
                format!("{}: {}", key(name), hjson(value, depth + 1))
            };
            (members.iter().map(member).collect(), ["{ ", " }"])
        }
        other => return other.to_string(),
    };
    let line = entries.join(", ");
    let are_numbers = value.as_array().is_some_and(|items| items.iter().all(Value::is_number));
    if are_numbers || (line.len() + depth * INDENT.len() <= LINE_WIDTH && !line.contains('\n')) {
        return format!("{open}{line}{close}");
    }
    let indent = INDENT.repeat(depth);
    let lines = String::from_iter(entries.iter().map(|entry| format!("{indent}{INDENT}{entry}\n")));
    format!("{}\n{lines}{indent}{}", open.trim(), close.trim())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_edit_keeps_the_other_fields_and_the_comments() {
        let text = "// mine\n{\n  a: 1 // one\n  b: [1,\n 2],\n  c: plain words\n}\n";
        let mut job = EditableText::parse("job", text).unwrap();
        job.set("a", &json!({ "x y": "{{q}}" }));
        job.set("b", &Value::Null);
        job.set("d", &json!([0.5, 1]));
        assert_eq!(
            job.text(),
            "// mine\n{\n  a: { \"x y\": \"{{q}}\" } // one\n  c: plain words\n  d: [0.5, 1]\n}\n"
        );
    }

    #[test]
    fn every_layout_takes_every_edit() {
        let long = json!({ "k": ["word ".repeat(20), { "deep": {} }, []], "": null });
        for text in [
            "{}",
            "{\"a\":1,\"b\":2}",
            "a: 1",
            "a: x\r\nb: 2 # end",
            "{a: 1 /* , */ , b: 2 // }\n}",
        ] {
            for name in ["a", "b", "c"] {
                for value in [Value::Null, long.clone()] {
                    let mut job = EditableText::parse("job", text).unwrap();
                    let mut expected = job.document().as_object().unwrap().clone();
                    expected.insert(name.to_owned(), value.clone());
                    expected.retain(|_, value| !value.is_null());
                    job.set(name, &value);
                    assert_eq!(job.document(), &Value::Object(expected), "{text}");
                }
            }
        }
    }
}
