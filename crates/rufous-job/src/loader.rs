//! Reads the files and variables that a job names, and keeps its secrets and warnings.

use std::collections::BTreeMap;

use rufous_formats::{Field, Files};
use rufous_model::template::{Escape, Template};
use rufous_model::{
    Document, InputError, JudgementOptions, Missing, Secrets, ShownField, content_hash,
    is_credential,
};

use crate::layers::Layer;
use crate::options::LoadOptions;

/// Starts the name of a secret that a job or one of its files holds itself.
pub(crate) const INLINE_SECRET: &str = "inline-";

/// The state that both formats of job file need while they are lowered.
pub struct Loader<'a> {
    pub files: &'a dyn Files,
    pub options: &'a LoadOptions,
    /// The hash of each file that was read, by its path.
    pub(crate) inputs: BTreeMap<String, String>,
    pub(crate) secrets: Secrets,
    /// How many of the secrets are variables that give an address's path.
    path_variables: usize,
    /// The fields of a document that the job shows, which its requests have to ask for.
    pub(crate) shown_fields: Vec<String>,
    /// What the job's document file has of the values that it shows, by id.
    pub(crate) documents: Vec<(String, Document)>,
    pub warnings: Vec<String>,
    /// Whether the queries and judgements may be stand-ins, which have only the real ones' columns.
    pub is_outline: bool,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files, options: &'a LoadOptions) -> Self {
        Self {
            files,
            options,
            inputs: BTreeMap::new(),
            secrets: Secrets::default(),
            path_variables: 0,
            shown_fields: Vec::new(),
            documents: Vec::new(),
            warnings: Vec::new(),
            is_outline: false,
        }
    }

    /// Makes the job's requests ask for the fields that are shown.
    pub(crate) fn ask_for(&mut self, show: &[ShownField]) {
        for field in show.iter().flat_map(ShownField::needed_fields) {
            if !self.shown_fields.contains(&field) {
                self.shown_fields.push(field);
            }
        }
    }

    /// Reads the file that `field` names.
    pub fn read(&mut self, field: &Field) -> Result<Vec<u8>, InputError> {
        self.read_path(field, field.str()?)
    }

    /// Reads the file at `path`, and blames `field` if that fails.
    pub fn read_path(&mut self, field: &Field, path: &str) -> Result<Vec<u8>, InputError> {
        let bytes = self.files.read(path).map_err(|error| {
            let error = self.file_error(field, format!("cannot read {error}"));
            error.for_want_of(Missing::File(path.to_owned()))
        })?;
        self.inputs.insert(path.to_owned(), content_hash(&bytes));
        Ok(bytes)
    }

    /// Lists the files in the folder that `field` names.
    pub fn list(&self, field: &Field) -> Result<Vec<String>, InputError> {
        self.files
            .list(field.str()?)
            .map_err(|error| self.file_error(field, format!("cannot list {error}")))
    }

    fn file_error(&self, field: &Field, problem: String) -> InputError {
        field.error(problem).fix(self.files.advice()).console_fix(self.files.console_advice())
    }

    /// Reads the judgement file that `field` names.
    pub fn judgements(
        &mut self,
        field: &Field,
        options: JudgementOptions,
    ) -> Result<Layer, InputError> {
        let mut layer = Layer::read(field.str()?.to_owned(), self.read(field)?, options)?;
        self.warnings.append(&mut layer.warnings);
        Ok(layer)
    }

    /// Returns an environment variable that must be set and not empty.
    pub(crate) fn variable(&self, field: &Field, name: &str) -> Result<String, InputError> {
        let Some(value) = self.files.variable(name).filter(|value| !value.is_empty()) else {
            return Err(field
                .error(format!("the environment variable {name} is not set"))
                .fix(format!("set it (export {name}=...), or write $${{ for a literal ${{"))
                .console_fix("give it a value, or write $${ for a literal ${")
                .for_want_of(Missing::Variable(name.to_owned())));
        };
        Ok(value.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Keeps a value written into the job out of the plan, and returns the name it goes by.
    pub(crate) fn hide(&mut self, value: &str) -> String {
        let known = self
            .secrets
            .names()
            .find(|name| name.starts_with(INLINE_SECRET) && self.secrets.get(name) == Some(value));
        // Stored runs know a value by this number, which has never counted a path's variables.
        let number = self.secrets.names().len() - self.path_variables + 1;
        let name = known.map_or_else(|| format!("{INLINE_SECRET}{number}"), str::to_owned);
        self.secrets.insert(&name, value);
        name
    }

    /// Makes a secret of a variable in an address whose path is hidden.
    pub(crate) fn hide_path_variable(&mut self, name: &str, value: &str) {
        self.path_variables += usize::from(self.secrets.get(name).is_none());
        self.secrets.insert(name, value);
    }

    /// Makes a template of a header's or parameter's value, and hides the value if `name` says that
    /// it is a credential.
    pub fn literal(
        &mut self,
        field: &Field,
        name: &str,
        value: &str,
    ) -> Result<Template, InputError> {
        if is_credential(name) {
            self.credential(field, value)
        } else {
            Ok(Template::literal(value))
        }
    }

    /// Hides a credential of a job in Kolibri's format, which has no placeholders. It may still end
    /// in `${NAME}`.
    pub fn credential(&mut self, field: &Field, value: &str) -> Result<Template, InputError> {
        let variable = value.strip_suffix('}').and_then(|value| value.split_once("${"));
        let Some((start, name)) = variable.filter(|(_, name)| is_variable_name(name)) else {
            return Ok(Template::secret(self.hide(value), Escape::None));
        };
        let secret = self.variable(field, name)?;
        self.secrets.insert(name, &secret);
        let mut template = Template::default();
        template.push_text(start);
        template.0.extend(Template::secret(name.to_owned(), Escape::Header).0);
        Ok(template)
    }
}

pub(crate) fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
}

#[cfg(test)]
mod tests {
    use rufous_formats::Bundle;
    use rufous_model::{Audience, Diagnostic};

    use super::*;

    #[test]
    fn the_console_is_told_of_no_flag_or_shell_command() {
        let (files, options) = (Bundle::default(), LoadOptions::default());
        let mut loader = Loader::new(&files, &options);
        let path = serde_json::Value::from("absent");
        let field = Field::root("job", &path);
        for (error, for_terminal) in [
            (loader.read(&field).unwrap_err(), "--map-path"),
            (loader.list(&field).unwrap_err(), "--map-path"),
            (loader.variable(&field, "KEY").unwrap_err(), "export KEY"),
        ] {
            let diagnostic = Diagnostic::from(error);
            assert!(diagnostic.worded_for(Audience::Terminal).contains(for_terminal));
            assert!(!diagnostic.worded_for(Audience::Console).contains(for_terminal));
        }
    }
}
