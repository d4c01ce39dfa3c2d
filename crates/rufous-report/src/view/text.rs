//! One line of a view: a sentence, a heading or a table's cell.

use std::fmt;

use crate::words::printable;

/// A line of text, without control characters. Its `Display` is the terminal's form.
///
/// A string converts into Rufous's own words. Text that came from a user goes through [`quoted`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Text(pub(crate) Vec<Inline>);

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Inline {
    /// Rufous's own words and numbers.
    Words(String),
    /// Rufous's own words, which stand out.
    Strong(String),
    /// A user's text, in which no markup may take effect.
    Quoted(String),
    /// A message with a user's text in it, whose backticks mark names.
    Message(String),
    /// A query's text, with the id or text by which it is found. It has an address where it has a page.
    Query { label: String, key: String, address: Option<String> },
    /// Advice that names a command, and what a page says in its place.
    Advice { command: String, page: &'static str },
    /// A hit's grade, with a `shade` from 0 for the lowest to 1 for the highest.
    Grade { label: String, shade: f64 },
    /// Marks the line as a detail of the line above.
    Indent,
}

/// Joins anything that converts into [`Text`].
macro_rules! text {
    ($($part:expr),+ $(,)?) => {
        $crate::view::Text::from_iter([$($crate::view::Text::from($part)),+])
    };
}
pub(crate) use text;

/// Marks text as a user's: a query, an id, or the name of a metric, an axis or a file.
pub fn quoted(text: &str) -> Text {
    Inline::Quoted(printable(text)).into()
}

impl Text {
    /// Names a query by its text. `key` is its id, or its text again.
    pub(crate) fn query(label: &str, key: &str) -> Self {
        Inline::Query { label: printable(label), key: key.to_owned(), address: None }.into()
    }

    pub(crate) fn message(message: &str) -> Self {
        Inline::Message(printable(message)).into()
    }

    pub(crate) fn advice(command: impl Into<String>, page: &'static str) -> Self {
        Inline::Advice { command: command.into(), page }.into()
    }

    pub(crate) fn warning(what: impl Into<Self>) -> Self {
        text![Inline::Strong("Warning:".to_owned()), " ", what.into()]
    }

    pub(crate) fn join(parts: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            if index > 0 {
                joined.push(separator);
            }
            joined.push(part);
        }
        joined
    }

    pub(crate) fn push(&mut self, more: impl Into<Self>) {
        self.0.extend(more.into().0);
    }
}

impl From<Inline> for Text {
    fn from(inline: Inline) -> Self {
        Self(vec![inline])
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        Inline::Words(printable(words)).into()
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        words.as_str().into()
    }
}

impl FromIterator<Text> for Text {
    fn from_iter<Parts: IntoIterator<Item = Self>>(parts: Parts) -> Self {
        Self(parts.into_iter().flat_map(|part| part.0).collect())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for inline in &self.0 {
            match inline {
                Inline::Words(text)
                | Inline::Strong(text)
                | Inline::Quoted(text)
                | Inline::Message(text)
                | Inline::Advice { command: text, .. } => {
                    f.write_str(text)?;
                }
                Inline::Query { label, .. } => f.write_str(label)?,
                Inline::Grade { label, .. } => write!(f, "[{label}]")?,
                Inline::Indent => f.write_str("  ")?,
            }
        }
        Ok(())
    }
}
