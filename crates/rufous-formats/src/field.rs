//! A cursor into a parsed document that knows where it stands, so that errors name the field.

use rufous_model::{Diagnostic, InputError, suggest};
use serde_json::{Map, Value};

/// A value in a parsed document, with its file and its path.
#[derive(Debug, Clone)]
pub struct Field<'a> {
    file: &'a str,
    path: String,
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn root(file: &'a str, value: &'a Value) -> Self {
        Self { file, path: String::new(), value }
    }

    /// Returns the path as errors name it. That of the root is empty.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Makes an error at this field.
    pub fn error(&self, problem: impl Into<String>) -> InputError {
        self.place(InputError::new(self.file, problem))
    }

    /// Turns a diagnostic into an error at this field, and keeps its fix.
    pub fn refuse(&self, diagnostic: Diagnostic) -> InputError {
        self.place(InputError::in_file(self.file, diagnostic))
    }

    /// Places an error at this field.
    pub(crate) fn place(&self, error: InputError) -> InputError {
        if self.path.is_empty() { error } else { error.at_field(&self.path) }
    }

    /// Makes the error for a value of the wrong type. It leaves the value out, which may be a
    /// password.
    pub fn expected(&self, wanted: &str) -> InputError {
        let found = match self.value {
            Value::Null => "null",
            Value::Bool(_) => "true or false",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::Array(_) => "a list",
            Value::Object(_) => "an object",
        };
        self.error(format!("found {found}")).fix(format!("write {wanted}"))
    }

    pub fn member(&self, name: &str, value: &'a Value) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        Self { file: self.file, path: format!("{}{dot}{name}", self.path), value }
    }

    /// Returns a field with this one's path and another value.
    pub fn with_value(&self, value: &'a Value) -> Self {
        Self { value, ..self.clone() }
    }

    /// Returns whether this is an item of a list.
    pub(crate) fn is_item(&self) -> bool {
        self.path.ends_with(']')
    }

    fn object(&self) -> Result<&'a Map<String, Value>, InputError> {
        self.value.as_object().ok_or_else(|| self.expected("an object: { ... }"))
    }

    /// Returns a member, or `None` if it is absent or null.
    pub fn get(&self, name: &str) -> Result<Option<Self>, InputError> {
        let value = self.object()?.get(name).filter(|value| !value.is_null());
        Ok(value.map(|value| self.member(name, value)))
    }

    /// Reads a member that may be absent or null.
    pub fn optional<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Self) -> Result<T, InputError>,
    ) -> Result<Option<T>, InputError> {
        self.get(name)?.as_ref().map(read).transpose()
    }

    /// Returns a member that must be there.
    pub fn require(&self, name: &str) -> Result<Self, InputError> {
        self.get(name)?
            .ok_or_else(|| self.error(format!("`{name}` is missing")).fix(format!("add `{name}`")))
    }

    /// Returns the members, in the file's order.
    pub fn members(&self) -> Result<Vec<(&'a str, Self)>, InputError> {
        Ok(self
            .object()?
            .iter()
            .map(|(name, value)| (name.as_str(), self.member(name, value)))
            .collect())
    }

    /// Refuses any member that is not among `known`.
    pub fn only(&self, known: &[&str]) -> Result<(), InputError> {
        match self.members()?.into_iter().find(|(name, _)| !known.contains(name)) {
            Some((name, field)) => Err(field.error("unknown field").fix(suggest(name, known))),
            None => Ok(()),
        }
    }

    pub fn items(&self) -> Result<Vec<Self>, InputError> {
        let items = self.value.as_array().ok_or_else(|| self.expected("a list: [ ... ]"))?;
        let item =
            |(i, value)| Self { file: self.file, path: format!("{}[{i}]", self.path), value };
        Ok(items.iter().enumerate().map(item).collect())
    }

    /// Returns the items of a list, or a lone value as a list of one.
    pub fn one_or_many(&self) -> Vec<Self> {
        self.items().unwrap_or_else(|_| vec![self.clone()])
    }

    pub fn str(&self) -> Result<&'a str, InputError> {
        self.value.as_str().ok_or_else(|| self.expected("a string in quotes"))
    }

    pub fn strings(&self) -> Result<Vec<String>, InputError> {
        self.items()?.iter().map(|item| item.str().map(str::to_owned)).collect()
    }

    /// Reads a string that must be one of `known`.
    pub fn word(&self, known: &[&str]) -> Result<&'a str, InputError> {
        let word = self.str()?;
        if known.contains(&word) {
            return Ok(word);
        }
        Err(self.error(format!("`{word}` is not known here")).fix(suggest(word, known)))
    }

    pub fn bool(&self) -> Result<bool, InputError> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self) -> Result<f64, InputError> {
        self.value.as_f64().ok_or_else(|| self.expected("a number"))
    }

    /// Reads a whole number from `least` to `most`.
    pub fn whole(&self, least: u64, most: u64) -> Result<u64, InputError> {
        let number = self.number()?;
        if number.fract() == 0.0 && (least as f64..=most as f64).contains(&number) {
            return Ok(self.value.as_u64().unwrap_or(number as u64));
        }
        Err(self
            .error(format!("{number} is out of range"))
            .fix(format!("write a whole number from {least} to {most}")))
    }
}
