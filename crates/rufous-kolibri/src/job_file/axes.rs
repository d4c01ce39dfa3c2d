//! Builds the axis of one parameter, one header, one token or the body.

use std::collections::{HashMap, HashSet};

use rufous_formats::Field;
use rufous_job::{Loader, check_header};
use rufous_model::template::{Slot, Template};
use rufous_model::{
    Axis, AxisValue, Body, Edit, InputError, ReplacedPart, Replacement, Secrets, ValueKind,
};

use crate::placement::{BODY_COLUMN, header_column};

/// Roughly what the values of one axis may take in memory.
const MAX_AXIS_BYTES: f64 = 512.0 * 1024.0 * 1024.0;
/// Roughly what a value takes besides its text.
pub(super) const VALUE_BYTES: usize = 200;

/// The part of a request that an axis changes.
#[derive(Clone, Copy)]
pub(super) enum RequestPart<'a> {
    Param {
        name: &'a str,
        replace: bool,
    },
    Header(&'a str),
    Body {
        content_type: &'a str,
    },
    /// The occurrences of a token in other values.
    Token {
        token: &'a str,
        within: ReplacedPart,
    },
}

impl RequestPart<'_> {
    /// Builds the axis. Each setting lists the values that it sends, and repeated settings are
    /// dropped.
    pub fn axis(
        self,
        field: &Field,
        settings: Vec<Vec<String>>,
        kind: ValueKind,
        loader: &mut Loader,
    ) -> Result<Axis, InputError> {
        let name = match self {
            Self::Param { name, .. } | Self::Token { token: name, .. } => name.to_owned(),
            Self::Header(name) => header_column(name),
            Self::Body { .. } => BODY_COLUMN.to_owned(),
        };
        if settings.is_empty() {
            let problem = format!("the axis `{name}` has no values");
            return Err(field.error(problem).fix("give it some, or remove it"));
        }
        let sent: usize = settings.iter().map(Vec::len).sum();
        check_bytes(field, sent as f64 * (name.len() + VALUE_BYTES) as f64)?;

        let mut seen = HashSet::new();
        let mut values = Vec::new();
        for setting in settings.iter().filter(|setting| seen.insert(*setting)) {
            values.push(self.value(field, setting, kind, loader)?);
        }
        make_distinct(values.iter_mut().map(|value| &mut value.text));
        Ok(Axis { name, values })
    }

    fn value(
        self,
        field: &Field,
        setting: &[String],
        kind: ValueKind,
        loader: &mut Loader,
    ) -> Result<AxisValue, InputError> {
        let (mut texts, mut edits) = (Vec::new(), Vec::new());
        if let Self::Param { name, replace: true } = self {
            edits.push(Edit::DropParam(name.to_owned()));
        }
        for value in setting {
            let template = match self {
                Self::Param { name, .. } | Self::Header(name) | Self::Token { token: name, .. } => {
                    loader.literal(field, name, value)?
                }
                Self::Body { .. } => Template::literal(value),
            };
            texts.push(display_text(&template));
            edits.push(match self {
                Self::Param { name, .. } => Edit::AddParam(name.to_owned(), template),
                Self::Header(name) => {
                    check_header(field, name, value)?;
                    Edit::AddHeader(name.to_owned(), template)
                }
                Self::Token { token, within } => {
                    Edit::Replace(Replacement { within, token: token.to_owned(), value: template })
                }
                Self::Body { content_type } => Edit::SetBody(Body::Text {
                    content_type: content_type.to_owned(),
                    text: template,
                }),
            });
        }
        let is_hidden = texts != setting;
        Ok(AxisValue {
            text: texts.join("&"),
            kind: if is_hidden { ValueKind::Text } else { kind },
            edits,
        })
    }
}

/// Makes each value a setting of its own.
pub(super) fn one_value_each(values: Vec<String>) -> Vec<Vec<String>> {
    values.into_iter().map(|value| vec![value]).collect()
}

/// Returns a literal's text, or `${name}` for a hidden one.
pub(super) fn display_text(template: &Template) -> String {
    match template.slots().next() {
        Some(Slot::Secret(name)) => format!("${{{name}}}"),
        _ => template.fill_secrets(Some(&Secrets::default())),
    }
}

/// Refuses an axis that would take too much memory.
pub(super) fn check_bytes(field: &Field, bytes: f64) -> Result<(), InputError> {
    if bytes > MAX_AXIS_BYTES {
        let problem = "the values of this axis would take more than 512 MiB";
        return Err(field.error(problem).fix("give it fewer values, or split the job"));
    }
    Ok(())
}

/// Appends `#2`, `#3` and so on to repeats.
pub(super) fn make_distinct<'a>(names: impl Iterator<Item = &'a mut String>) {
    let mut uses = HashMap::<String, u64>::new();
    for name in names {
        while let Some(count) = uses.get_mut(name) {
            *count += 1;
            *name = format!("{name}#{count}");
        }
        uses.insert(name.clone(), 1);
    }
}

/// Prints a number as Java prints a double, which is what services and older result files have
/// seen.
pub(super) fn java_number(number: f64) -> String {
    let with_fraction =
        |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return with_fraction(&number.to_string());
    }
    let text = format!("{number:e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{}E{exponent}", with_fraction(digits))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_in_java() {
        let numbers = [10.0, 0.45, 0.0, -2.0, 0.001, 0.0005, 9_999_999.0, 1e7, 1.25e8];
        let texts =
            ["10.0", "0.45", "0.0", "-2.0", "0.001", "5.0E-4", "9999999.0", "1.0E7", "1.25E8"];
        assert_eq!(numbers.map(java_number), texts);
    }

    #[test]
    fn a_suffix_never_repeats_a_name() {
        let mut names = ["a", "a#2", "a", "a"].map(str::to_owned);
        make_distinct(names.iter_mut());
        assert_eq!(names, ["a", "a#2", "a#2#2", "a#3"]);
    }
}
