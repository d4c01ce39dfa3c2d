//! What people are shown of a document, and where a hit or a record has it.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;

use crate::plain_spacing;

/// A longer value is cut, since a card has no room for a whole book.
const MOST_CHARACTERS: usize = 4000;
const TITLE_CHARACTERS: usize = 200;
/// Where the engines keep a document's fields within a hit.
const CONTAINERS: [&str; 3] = ["_source", "fields", "document"];
const ESCAPED_IN_URL: AsciiSet =
    NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b'/');

/// A document's shown values, by their names in `show`. None is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Document(pub BTreeMap<String, String>);

/// A document's values, sorted into their places on a card.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct DocumentParts {
    pub title: Option<String>,
    pub text: Option<String>,
    pub image: Option<String>,
    pub link: Option<String>,
    /// The other values by name, and an image or link that is no web address.
    pub fields: Vec<(String, String)>,
}

impl Document {
    /// The names that have a place of their own on a card.
    pub const TITLE: &str = "title";
    pub const TEXT: &str = "text";
    pub const IMAGE: &str = "image";
    pub const LINK: &str = "link";

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Returns a value if it is a web address, and so is safe to link to or to load.
    pub fn web_address(&self, name: &str) -> Option<String> {
        let url = url::Url::parse(self.get(name)?).ok()?;
        matches!(url.scheme(), "http" | "https").then(|| url.into())
    }

    /// Returns the name of the value that stands for the document in a list: the title, or else the
    /// first in `show` that is no address.
    pub fn heading_name(&self, show: &[ShownField]) -> Option<&str> {
        let others = show.iter().map(|field| field.name.as_str());
        let mut names = [Self::TITLE].into_iter().chain(others.filter(|name| !is_address(name)));
        names.find_map(|name| Some(self.0.get_key_value(name)?.0.as_str()))
    }

    pub fn parts(&self, show: &[ShownField]) -> DocumentParts {
        let heading = self.heading_name(show).filter(|name| *name != Self::TEXT);
        let [image, link] = [Self::IMAGE, Self::LINK].map(|name| self.web_address(name));
        let has_own_place = |name: &str| match name {
            Self::TEXT => true,
            Self::IMAGE => image.is_some(),
            Self::LINK => link.is_some(),
            other => heading == Some(other),
        };
        let value = |name: &str| self.get(name).map(str::to_owned);
        let others = show.iter().filter(|field| !has_own_place(&field.name));
        let fields = others.filter_map(|it| Some((it.name.clone(), value(&it.name)?))).collect();
        DocumentParts {
            title: heading.and_then(value),
            text: value(Self::TEXT),
            image,
            link,
            fields,
        }
    }

    /// Returns the heading's value on one line, and short enough for a table.
    pub fn title(&self, show: &[ShownField]) -> Option<String> {
        let line = plain_spacing(self.get(self.heading_name(show)?)?);
        Some(match line.char_indices().nth(TITLE_CHARACTERS) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line,
        })
    }
}

fn is_address(name: &str) -> bool {
    name == Document::IMAGE || name == Document::LINK
}

/// One entry of `show`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownField {
    pub name: String,
    pub source: FieldSource,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldSource {
    /// A field of the document, perhaps with dots that lead into it.
    Field(String),
    /// A JSONPath from the hit.
    Path(JsonPath),
    /// Literal text and the names of placeholders, in turns. It starts with text.
    Text(Vec<String>),
}

impl ShownField {
    /// Returns whether it is the picture or the link, which say nothing by themselves.
    pub fn is_address(&self) -> bool {
        is_address(&self.name)
    }

    /// Lists the document's fields that it reads, as far as they can be told.
    pub fn needed_fields(&self) -> Vec<String> {
        match &self.source {
            FieldSource::Field(name) => vec![name.clone()],
            FieldSource::Text(pieces) => {
                pieces.iter().skip(1).step_by(2).filter(|name| *name != "id").cloned().collect()
            }
            FieldSource::Path(path) => {
                let written = path.to_string();
                let mut keys =
                    written.split(['$', '.', '[', ']', '\'']).filter(|it| !it.is_empty());
                let first = keys.find(|key| !CONTAINERS.contains(key));
                let is_name = |key: &&str| key.starts_with(char::is_alphabetic);
                first.filter(is_name).map(str::to_owned).into_iter().collect()
            }
        }
    }

    /// Finds its value in a hit, or in a record of a document file.
    pub fn read(&self, id: &str, hit: &Value) -> Option<String> {
        let text = match &self.source {
            FieldSource::Field(name) => self.text_of([field(hit, name)?]),
            FieldSource::Path(path) => self.text_of(path.query(hit)),
            FieldSource::Text(pieces) => self.fill(pieces, id, hit)?,
        };
        let shown = String::from_iter(text.trim().chars().take(MOST_CHARACTERS));
        Some(shown).filter(|text| !text.is_empty())
    }

    /// Finds its value in a record of a document file, which may also have it under its own name.
    pub fn read_record(&self, id: &str, record: &Value) -> Option<String> {
        let own = Self { name: self.name.clone(), source: FieldSource::Field(self.name.clone()) };
        self.read(id, record).or_else(|| own.read(id, record))
    }

    fn fill(&self, pieces: &[String], id: &str, hit: &Value) -> Option<String> {
        let mut text = String::new();
        for (index, piece) in pieces.iter().enumerate() {
            if index % 2 == 0 {
                text += piece;
                continue;
            }
            let value =
                if piece == "id" { id.to_owned() } else { self.text_of([field(hit, piece)?]) };
            // A value at the very start is the address itself, and not a part of one.
            if is_address(&self.name) && !text.is_empty() {
                text.extend(utf8_percent_encode(&value, &ESCAPED_IN_URL));
            } else {
                text += &value;
            }
        }
        Some(text)
    }

    /// Writes values as text. An address takes the first of several, and anything else lists them.
    fn text_of<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> String {
        let items =
            |value: &'a Value| value.as_array().map_or(std::slice::from_ref(value), |it| it);
        let written = |item: &Value| item.as_str().map_or_else(|| item.to_string(), str::to_owned);
        let texts = values.into_iter().flat_map(items).filter(|it| !it.is_null()).map(written);
        let most = if is_address(&self.name) { 1 } else { usize::MAX };
        Vec::from_iter(texts.take(most)).join(", ")
    }
}

fn field<'a>(hit: &'a Value, name: &str) -> Option<&'a Value> {
    let follow = |start: &'a Value| name.split('.').try_fold(start, |value, key| value.get(key));
    let mut places = CONTAINERS.iter().filter_map(|key| hit.get(key)).chain([hit]);
    let in_any_case = || hit.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    let exact = places.find_map(|place| place.get(name).or_else(|| follow(place)));
    exact.or_else(|| Some(in_any_case()?.1))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_are_found_in_each_engines_hits_and_escaped_in_addresses() {
        let hit = json!({ "_source": { "name": ["Oak", "desk"], "maker": { "name": "A&B" } } });
        let read = |name: &str, source| ShownField { name: name.into(), source }.read("a b?", &hit);
        let text =
            |pieces: &[&str]| FieldSource::Text(pieces.iter().map(|it| (*it).into()).collect());
        assert_eq!(read("title", FieldSource::Field("name".into())).unwrap(), "Oak, desk");
        assert_eq!(read("image", FieldSource::Field("name".into())).unwrap(), "Oak");
        assert_eq!(read("by", text(&["by ", "maker.name", ""])).unwrap(), "by A&B");
        assert_eq!(read("link", text(&["https://x/", "id", ""])).unwrap(), "https://x/a%20b%3F");
        assert_eq!(read("link", text(&["https://x/", "slug", ""])), None);

        let path = FieldSource::Path("$._source.maker.name".parse().unwrap());
        let shown = ShownField { name: "by".into(), source: path };
        assert_eq!(shown.read("", &hit).unwrap(), "A&B");
        assert_eq!(shown.needed_fields(), ["maker"]);
    }

    #[test]
    fn only_a_web_address_is_linked() {
        let link =
            |value: &str| Document([("link".into(), value.into())].into()).web_address("link");
        assert_eq!(link("HTTPS://shop.example/a").unwrap(), "https://shop.example/a");
        for other in [" javascript:alert(1)", "java\nscript:alert(1)", "data:text/html,x", "/p/1"] {
            assert_eq!(link(other), None, "{other}");
        }
    }
}
