//! Holds a job's fields while a node puts its inputs into them.

use std::collections::HashSet;
use std::io;

use rufous_formats::{Bundle, Field, Files, parse_document};
use rufous_job::LoadOptions;
use rufous_model::{FOLDER_NAME_RULE, InputError, Plan, can_name_folder};
use rufous_run::{Job, outline};
use serde_json::{Map, Value as Json, json};

use crate::data::{Cell, Dataset};
use crate::error::TaskError;
use crate::node_api::Setup;
use crate::nodes::setting_cells::single_setting;

// The job reads its inputs as files of these names, which then stand in its messages.
const QUERY_FILE: &str = "the input tagged `queries`";
const JUDGEMENT_FILE: &str = "the input tagged `judgements`";

#[derive(Clone)]
pub(super) struct JobDraft {
    /// This names the job in messages.
    file: String,
    pub fields: Map<String, Json>,
    /// This has the inputs as files, which the job reads like any others.
    input_files: Bundle,
}

impl JobDraft {
    /// Reads the `job` of `settings`, applies `with`, and names the job if it has no name.
    pub fn read(setup: &Setup, settings: &Field) -> Result<Self, InputError> {
        let job = settings.require("job")?;
        let (file, document) = match job.value.as_str() {
            Some(path) => (path, parse_document(path, &setup.read_file(path)?)?),
            None => ("its job", job.value.clone()),
        };
        let Json::Object(mut fields) = document else {
            let fix = "name a job file, or write the job: { ... }";
            return Err(job.error("this is no job").fix(fix));
        };
        for (name, field) in settings.optional("with", Field::members)?.unwrap_or_default() {
            fields.insert(name.to_owned(), field.value.clone());
        }
        fields.retain(|_, value| !value.is_null());
        if !fields.contains_key("jobName") {
            fields.insert("jobName".to_owned(), default_job_name(setup)?.into());
        }
        Ok(Self { file: file.to_owned(), fields, input_files: Bundle::default() })
    }

    /// Replaces the job's queries. A lone column is their text, whatever its name.
    pub fn set_queries(&mut self, queries: &Dataset) {
        let names = match queries.columns() {
            [_] => &["query".to_owned()],
            names => names,
        };
        let mut json_lines = String::new();
        for row in queries.rows() {
            let texts = row.iter().map(|cell| Json::String(cell.to_string()));
            let object = Json::Object(names.iter().cloned().zip(texts).collect());
            json_lines += &format!("{object}\n");
        }
        self.input_files.files.insert(QUERY_FILE.to_owned(), json_lines.into());
        self.fields.insert("queries".to_owned(), QUERY_FILE.into());
    }

    /// Replaces the job's judgements. Its `labels` and `columns` still apply.
    pub fn set_judgements(&mut self, judgements: &Dataset) -> Result<(), TaskError> {
        let written = self.fields.get("judgements").filter(|written| written.is_object());
        let mut source = written.cloned().unwrap_or(json!({}));
        source["file"] = JUDGEMENT_FILE.into();
        source["format"] = "csv".into();
        if judgements.columns() == ["_c0", "_c1", "_c2"] && source["columns"].is_null() {
            source["columns"] = judgements.columns().into();
        }
        self.input_files.files.insert(JUDGEMENT_FILE.to_owned(), judgements.to_csv(b',')?);
        self.fields.insert("judgements".to_owned(), source);
        Ok(())
    }

    /// Makes an axis of each column, with the column's distinct values.
    pub fn set_grid_axes(&mut self, dataset: &Dataset) {
        for (column, axis) in dataset.columns().iter().enumerate() {
            let mut seen = HashSet::new();
            let mut values = Vec::new();
            for cell in dataset.rows().iter().map(|row| &row[column]) {
                if *cell != Cell::Null && seen.insert(cell.to_string()) {
                    values.push(self.axis_value(axis, cell));
                }
            }
            match self.axis("grid", axis).and_then(|written| written.get("when")) {
                // The settings at hand have no value for it.
                Some(_) if values.is_empty() => {}
                Some(when) => {
                    self.set_axis("grid", axis, json!({ "values": values, "when": when }))
                }
                None => self.set_axis("grid", axis, Json::Array(values)),
            }
        }
    }

    /// Sets the baseline's values from the dataset's one row.
    pub fn set_baseline(&mut self, setting: &Dataset) -> Result<(), TaskError> {
        for (axis, cell) in single_setting(setting, "baseline")? {
            self.set_axis("baseline", axis, self.axis_value(axis, cell));
        }
        Ok(())
    }

    /// Converts a cell to a value of an axis.
    /// A cell cannot hold a list or an object, so one in the job's grid is recognised by its text.
    fn axis_value(&self, axis: &str, cell: &Cell) -> Json {
        let text = cell.to_string();
        let listed =
            self.axis("grid", axis).map(|written| written.get("values").unwrap_or(written));
        for value in listed.and_then(Json::as_array).into_iter().flatten() {
            if !value.is_string() && value.to_string().as_str() == text {
                return value.clone();
            }
        }
        cell.to_json()
    }

    /// Returns what the job's `grid` or `baseline` says of an axis.
    pub fn axis(&self, field: &str, axis: &str) -> Option<&Json> {
        self.fields.get(field)?.get(axis)
    }

    /// Sets an axis in `grid` or `baseline`. A field that is no object is left for the job's check.
    pub fn set_axis(&mut self, field: &str, axis: &str, value: Json) {
        // A dataset of settings has their derived numbers too.
        if self.axis("derive", axis).is_some() {
            return;
        }
        let axes = self.fields.entry(field).or_insert(Json::Null);
        if axes.is_object() || axes.is_null() {
            axes[axis] = value;
        }
    }

    /// Checks the whole job, and makes it ready to submit.
    pub fn load(&self, files: &dyn Files, options: &LoadOptions) -> Result<Job, InputError> {
        let text = Json::from(self.fields.clone()).to_string();
        let files = OverlaidFiles { overlay: &self.input_files, base: files };
        Job::load(&self.file, text.as_bytes(), &files, options)
    }

    /// Checks all that does not depend on which queries are judged.
    pub fn outline(&self, files: &dyn Files, options: &LoadOptions) -> Result<Plan, InputError> {
        let files = OverlaidFiles { overlay: &self.input_files, base: files };
        outline(&self.file, &self.fields.clone().into(), &files, options)
    }
}

fn default_job_name(setup: &Setup) -> Result<String, InputError> {
    let name = format!("{}-{}", setup.load_context.pipeline_name, setup.definition.component);
    if !can_name_folder(&name) {
        let fix = format!("give the job a `jobName`, or {FOLDER_NAME_RULE}");
        return Err(setup.error(format!("`{name}` cannot name its job"), fix));
    }
    Ok(name)
}

/// Reads a file from the overlay if it is there, and all else from the base.
struct OverlaidFiles<'a> {
    overlay: &'a Bundle,
    base: &'a dyn Files,
}

impl Files for OverlaidFiles<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.overlay.read(path).or_else(|_| self.base.read(path))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.base.list(folder)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.base.variable(name)
    }

    fn advice(&self) -> &'static str {
        self.base.advice()
    }
}
