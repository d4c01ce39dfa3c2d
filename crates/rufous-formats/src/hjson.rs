//! Parses HJSON, and so JSON. The parser is our own because a job file must never be misread: it
//! refuses repeated keys, and unquoted values that swallow the rest of their line.

use std::fmt::Arguments;
use std::ops::Range;

use rufous_model::InputError;
use serde_json::{Map, Value};

use crate::text::decode;

const MAX_DEPTH: usize = 64;

pub(crate) fn parse(file: &str, text: &str) -> Result<Value, InputError> {
    HjsonParser::new(file, text, None).document()
}

/// Where the members of a document's outermost object stand in its text.
#[derive(Default)]
pub(crate) struct Outline {
    /// Each member's name, and its bytes from the name's start to the value's end.
    pub members: Vec<(String, Range<usize>)>,
    /// The offset of the closing brace, if the object has one.
    pub closing_brace: Option<usize>,
}

pub(crate) fn parse_with_outline(file: &str, text: &str) -> Result<(Value, Outline), InputError> {
    let mut parser = HjsonParser::new(file, text, None);
    Ok((parser.document()?, parser.outline))
}

/// Returns the line on which a field, such as `grid.title[2]`, stands in a document.
pub fn line_of_field(text: &str, field: &str) -> Option<usize> {
    let text = &decode("", text.as_bytes()).ok()?;
    let field = format!(".{field}");
    let mut parser = HjsonParser::new("", text, Some(&field));
    parser.document().ok()?;
    parser.found.map(|at| parser.line_at(at))
}

struct HjsonParser<'a> {
    file: &'a str,
    text: &'a str,
    /// The byte offset of the next character.
    at: usize,
    /// What is left of the field that is looked for, while the parser is on the way to it.
    wanted: Option<&'a str>,
    /// The byte offset of the field that is looked for.
    found: Option<usize>,
    outline: Outline,
}

impl<'a> HjsonParser<'a> {
    fn new(file: &'a str, text: &'a str, wanted: Option<&'a str>) -> Self {
        Self { file, text, at: 0, wanted, found: None, outline: Outline::default() }
    }

    fn document(&mut self) -> Result<Value, InputError> {
        self.skip_blank()?;
        let value = match self.peek() {
            None => {
                return Err(
                    InputError::new(self.file, "the file is empty").fix("check that it was saved")
                );
            }
            Some('{' | '[') => self.value(0)?,
            Some(_) => self.members(None, 0)?,
        };
        self.skip_blank()?;
        match self.peek() {
            None => Ok(value),
            Some(_) => Err(self.error(
                "text follows the closing bracket",
                "remove it, or the bracket that closes too early",
            )),
        }
    }

    /// Parses the value of a member or item that starts at `start`. `step` is its part of a field's
    /// path.
    fn child(&mut self, step: Arguments, start: usize, depth: usize) -> Result<Value, InputError> {
        let outer = self.wanted;
        self.wanted = outer.and_then(|wanted| wanted.strip_prefix(&step.to_string()));
        if self.wanted == Some("") {
            self.found = Some(start);
        }
        let value = self.value(depth + 1);
        self.wanted = outer;
        value
    }

    fn line_at(&self, at: usize) -> usize {
        self.text[..at].matches('\n').count() + 1
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    /// Skips `prefix` if it comes next, and returns whether it did.
    fn eat(&mut self, prefix: &str) -> bool {
        let found = self.rest().starts_with(prefix);
        self.at += if found { prefix.len() } else { 0 };
        found
    }

    fn until(&self, end: impl Fn(char) -> bool) -> &'a str {
        self.rest().split(end).next().unwrap_or_default()
    }

    fn rest_of_line(&self) -> &'a str {
        self.until(|c| c == '\n' || c == '\r')
    }

    fn error_at(&self, at: usize, problem: impl Into<String>, fix: &str) -> InputError {
        InputError::new(self.file, problem).at_line(self.line_at(at)).fix(fix)
    }

    fn error(&self, problem: impl Into<String>, fix: &str) -> InputError {
        self.error_at(self.at, problem, fix)
    }

    fn skip_blank(&mut self) -> Result<(), InputError> {
        loop {
            self.at = self.text.len() - self.rest().trim_start().len();
            if self.rest().starts_with('#') || self.rest().starts_with("//") {
                self.at += self.rest_of_line().len();
            } else if self.rest().starts_with("/*") {
                let end = self.rest()[2..].find("*/");
                self.at += end
                    .ok_or_else(|| self.error("this comment never ends", "close it with */"))?
                    + 4;
            } else {
                return Ok(());
            }
        }
    }

    fn value(&mut self, depth: usize) -> Result<Value, InputError> {
        if depth > MAX_DEPTH {
            return Err(self.error(
                format!("brackets nest more than {MAX_DEPTH} deep"),
                "flatten the structure",
            ));
        }
        let start = self.at;
        if self.eat("{") {
            self.members(Some(start), depth)
        } else if self.eat("[") {
            self.items(start, depth)
        } else if self.rest().starts_with("'''") {
            self.multiline().map(Value::String)
        } else {
            match self.peek() {
                Some(quote @ ('"' | '\'')) => self.quoted(quote).map(Value::String),
                None | Some(',' | ':' | '}' | ']') => {
                    Err(self.error("a value is missing", "write one, such as \"text\" or 1"))
                }
                Some(_) => self.unquoted(),
            }
        }
    }

    /// Parses an object. `opened` is the offset of its brace, which the outermost object may lack.
    fn members(&mut self, opened: Option<usize>, depth: usize) -> Result<Value, InputError> {
        let mut members = Map::new();
        loop {
            self.skip_blank()?;
            match (self.peek(), opened) {
                (None, None) => return Ok(Value::Object(members)),
                (None, Some(at)) => {
                    return Err(self.error_at(at, "this { is never closed", "add the missing }"));
                }
                (Some('}'), Some(_)) => {
                    if depth == 0 {
                        self.outline.closing_brace = Some(self.at);
                    }
                    self.at += 1;
                    return Ok(Value::Object(members));
                }
                _ => {}
            }
            let key_at = self.at;
            let key = self.key()?;
            self.skip_blank()?;
            let value = self.child(format_args!(".{key}"), key_at, depth)?;
            if members.contains_key(&key) {
                let fix = "keep one; to repeat a request parameter, give it a list of values";
                return Err(self.error_at(key_at, format!("`{key}` is given twice"), fix));
            }
            if depth == 0 {
                self.outline.members.push((key.clone(), key_at..self.at));
            }
            members.insert(key, value);
            self.skip_blank()?;
            self.eat(",");
        }
    }

    fn key(&mut self) -> Result<String, InputError> {
        let start = self.at;
        let key = match self.peek() {
            Some(quote @ ('"' | '\'')) => self.quoted(quote)?,
            Some('{') => {
                return Err(self.error(
                    "a { stands where a field's name should",
                    "put placeholders in quotes: \"{{query}}\"",
                ));
            }
            _ => {
                let key = self.until(|c| c.is_whitespace() || ",:[]{}".contains(c));
                self.refuse_curly_quotes(key)?;
                self.at += key.len();
                key.to_owned()
            }
        };
        let named = self.at > start;
        self.skip_blank()?;
        if named && self.eat(":") {
            return Ok(key);
        }
        Err(self.error_at(
            start,
            "expected a field, written `name: value`",
            "check the colons, quotes and brackets here",
        ))
    }

    fn items(&mut self, opened: usize, depth: usize) -> Result<Value, InputError> {
        let mut items = Vec::new();
        loop {
            self.skip_blank()?;
            if self.eat("]") {
                return Ok(Value::Array(items));
            }
            if matches!(self.peek(), None | Some('}')) {
                return Err(self.error_at(opened, "this [ is never closed", "add the missing ]"));
            }
            let item = self.child(format_args!("[{}]", items.len()), self.at, depth)?;
            items.push(item);
            self.skip_blank()?;
            self.eat(",");
        }
    }

    fn quoted(&mut self, quote: char) -> Result<String, InputError> {
        // Rewritten as a JSON string, so that serde_json decodes the escapes.
        let mut json = String::from('"');
        let mut chars = self.rest().char_indices().skip(1);
        while let Some((offset, c)) = chars.next() {
            match c {
                '\n' | '\r' => break,
                _ if c == quote => {
                    json.push('"');
                    let fix = "write a backslash as \\\\, or use / in paths";
                    let text = serde_json::from_str(&json)
                        .map_err(|_| self.error("this string has a bad \\ escape", fix))?;
                    self.at += offset + 1;
                    return Ok(text);
                }
                '\\' => match chars.next() {
                    Some((_, '\'')) => json.push('\''),
                    Some((_, escaped)) => json.extend(['\\', escaped]),
                    None => break,
                },
                '"' => json.push_str("\\\""),
                '\t' => json.push_str("\\t"),
                _ => json.push(c),
            }
        }
        Err(self.error(
            "this string is not closed on its line",
            "add the closing quote; text over several lines goes between '''",
        ))
    }

    fn multiline(&mut self) -> Result<String, InputError> {
        let inner = &self.rest()[3..];
        let end = inner
            .find("'''")
            .ok_or_else(|| self.error("this ''' is never closed", "add the closing '''"))?;
        let indent =
            self.text[..self.at].chars().rev().take_while(|c| *c != '\n').take(1000).count();
        self.at += end + 6;
        let mut lines: Vec<&str> = Vec::new();
        for (number, line) in inner[..end].lines().enumerate() {
            let blank = line.len() - line.trim_start_matches([' ', '\t']).len();
            if number > 0 {
                lines.push(&line[blank.min(indent)..]);
            } else if blank < line.len() {
                lines.push(&line[blank..]);
            }
        }
        lines.pop_if(|last| last.trim().is_empty());
        Ok(lines.join("\n"))
    }

    fn unquoted(&mut self) -> Result<Value, InputError> {
        let token = self.until(|c| c.is_whitespace() || ",]}#/".contains(c));
        let after = self.rest()[token.len()..].trim_start_matches([' ', '\t']);
        let ends = after.is_empty()
            || ["\n", "\r", ",", "]", "}", "#", "//", "/*"]
                .iter()
                .any(|end| after.starts_with(end));
        if ends
            && let Ok(value @ (Value::Number(_) | Value::Bool(_) | Value::Null)) =
                serde_json::from_str(token)
        {
            self.at += token.len();
            return Ok(value);
        }
        let line = self.rest_of_line().trim_end();
        self.refuse_curly_quotes(line)?;
        let has_comment =
            [" //", "\t//", " #", "\t#", " /*"].iter().any(|start| line.contains(start));
        let closes_more = [('{', '}'), ('[', ']')]
            .iter()
            .any(|(open, close)| line.matches(*close).count() > line.matches(*open).count());
        if has_comment || closes_more || line.ends_with(',') {
            let problem = "an unquoted value runs to the end of its line, so this one takes in the comment, comma or bracket after it";
            return Err(self.error(
                problem,
                "put the value in double quotes (a number needs a digit before its point: 0.5)",
            ));
        }
        self.at += line.len();
        Ok(Value::String(line.to_owned()))
    }

    fn refuse_curly_quotes(&self, text: &str) -> Result<(), InputError> {
        if text.starts_with(['“', '”', '„', '‘', '’']) {
            return Err(self.error("these are typographic quotes", "use straight quotes: \""));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_the_usual_liberties() {
        let text = "# a job\r\nq: *:*\r\npath: /a/b\r\nn: 1.5 // c\r\nid: 007\r\nt: 10s\r\nl: [1, 'é\"', \"\\ud83d\\ude00\",]\r\n/* c */ m:\r\n  '''\r\n  a\r\n   b\r\n  '''\r\n";
        let expected = json!({"q": "*:*", "path": "/a/b", "n": 1.5, "id": "007", "t": "10s", "l": [1, "é\"", "😀"], "m": "a\n b"});
        assert_eq!(parse("job", text).unwrap(), expected);
    }

    #[test]
    fn names_the_line_and_the_cause() {
        for (text, line, cause) in [
            ("{\nengine: solr // ours\n}", 2, "unquoted value"),
            ("{\nengine: solr,\n}", 2, "unquoted value"),
            ("{\n\nmetrics: [RR, AP]\n}", 3, "unquoted value"),
            ("{\nq: {{query}}\n}", 2, "placeholders in quotes"),
            ("{\nfq: 1\nfq: 2\n}", 3, "twice"),
            ("{\na: {\nb: 1\n}", 1, "never closed"),
            ("a: “x”", 1, "typographic"),
            ("a: \"C:\\data\"", 1, "backslash"),
            (&"[".repeat(100_000), 1, "nest"),
        ] {
            let error = parse("job", text).unwrap_err().to_string();
            assert!(error.contains(&format!("line {line}:")) && error.contains(cause), "{error}");
        }
    }

    #[test]
    fn finds_the_line_of_a_field() {
        let text = "// b: 0\n{\nab: { b: 1 }\na: {\n\"x.y\": 1\nb: [\n1\n{ c: 2 }\n]\n}\n}";
        let lines = ["a", "ab.b", "a.x.y", "a.b[0]", "a.b[1].c", "b"]
            .map(|field| line_of_field(text, field));
        assert_eq!(lines, [Some(4), Some(3), Some(5), Some(7), Some(8), None]);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            any::<bool>().prop_map(Value::from),
            (-1e9..1e9).prop_map(Value::from),
            ".{0,6}".prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((".{0,3}", inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn json_reads_as_json(value in any_json()) {
            let value = json!({ "root": value });
            prop_assert_eq!(&parse("job", &value.to_string()).unwrap(), &value);
            prop_assert_eq!(&parse("job", &format!("{value:#}")).unwrap(), &value);
        }

        #[test]
        fn any_refusal_has_a_fix(text in "[\\[\\]{}:,'\"\\\\/*#é1a \n]{0,16}") {
            prop_assert!(parse("job", &text).err().is_none_or(|error| error.fix.is_some()));
        }
    }
}
