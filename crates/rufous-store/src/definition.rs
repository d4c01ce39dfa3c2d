//! A job as its user wrote it: the text, and the files that came with it.
//!
//! The console keeps one for each job, each template and each run. It never holds a secret.

use std::collections::BTreeMap;

use rufous_model::content_hash;
use serde::{Deserialize, Serialize};

use crate::store::versioned_json;
use crate::{Run, Store, StoreError};

pub(crate) const JOBS: &str = ".rufous/jobs";
const TEMPLATES: &str = ".rufous/templates";
const TEMPLATE_FILES: &str = ".rufous/template-files";
const FILE: &str = "definition.json";

/// Files' contents, by the path that a job gives them.
pub type FileContents = BTreeMap<String, Vec<u8>>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Definition {
    /// The job file's text.
    pub job: String,
    /// The hash of each file's content, by its path.
    pub files: BTreeMap<String, String>,
    /// The names of the variables that were sent with the job.
    pub variables: Vec<String>,
    pub connections: Vec<String>,
    pub kolibri_formulas: bool,
    pub no_preflight: bool,
}

impl Definition {
    pub fn new(job: String, files: &FileContents) -> Self {
        let files = files.iter().map(|(path, bytes)| (path.clone(), content_hash(bytes))).collect();
        Self { job, files, ..Self::default() }
    }

    /// Returns a hash that changes with the text, with any file and with the hosts.
    pub fn version(&self) -> String {
        content_hash(&versioned_json(&Self { variables: Vec::new(), ..self.clone() }))
    }
}

/// Where one definition and its files lie.
pub struct DefinitionPlace<'a> {
    store: &'a Store,
    key: String,
    file_folder: String,
    /// A run keeps the files among its inputs, which earlier runs may share.
    run: Option<&'a Run>,
}

impl<'a> DefinitionPlace<'a> {
    pub fn of_job(store: &'a Store, name: &str) -> Self {
        let (key, file_folder) = (format!("{JOBS}/{name}/{FILE}"), format!("{JOBS}/{name}/files"));
        Self { store, key, file_folder, run: None }
    }

    pub fn of_template(store: &'a Store, name: &str) -> Self {
        let (key, file_folder) =
            (format!("{TEMPLATES}/{name}.json"), format!("{TEMPLATE_FILES}/{name}"));
        Self { store, key, file_folder, run: None }
    }

    pub fn of_run(run: &'a Run) -> Self {
        Self {
            store: &run.store,
            key: run.key(FILE),
            file_folder: run.key("inputs"),
            run: Some(run),
        }
    }

    /// Finds a run's definition without opening the run. It is only for reading.
    pub fn of_run_named(store: &'a Store, job_name: &str, id: &str) -> Self {
        let folder = format!("{job_name}/runs/{id}");
        Self {
            store,
            key: format!("{folder}/{FILE}"),
            file_folder: format!("{folder}/inputs"),
            run: None,
        }
    }

    pub async fn get(&self) -> Result<Option<Definition>, StoreError> {
        self.store.get_optional_json(&self.key).await
    }

    pub async fn files(&self, definition: &Definition) -> Result<FileContents, StoreError> {
        let mut files = FileContents::new();
        for (path, hash) in &definition.files {
            let bytes =
                self.store.get_by_hash(&format!("{}/{hash}", self.file_folder), hash).await?;
            files.insert(path.clone(), bytes.into());
        }
        Ok(files)
    }

    /// Stores a definition in place of the earlier one. `files` are those that it was made with.
    pub async fn put(
        &self,
        definition: &Definition,
        files: &FileContents,
    ) -> Result<(), StoreError> {
        if let Some(run) = self.run {
            run.store_files(files.values().map(Vec::as_slice)).await?;
            return self.store.put(&self.key, versioned_json(definition)).await;
        }
        for (path, hash) in &definition.files {
            self.store.put(&format!("{}/{hash}", self.file_folder), files[path].clone()).await?;
        }
        self.store.put(&self.key, versioned_json(definition)).await?;
        self.delete_files_beside(definition).await
    }

    /// Deletes a job's or a template's definition.
    pub async fn delete(&self) -> Result<(), StoreError> {
        self.store.delete(&self.key).await?;
        self.delete_files_beside(&Definition::default()).await
    }

    async fn delete_files_beside(&self, kept: &Definition) -> Result<(), StoreError> {
        for hash in self.store.list(&self.file_folder).await? {
            if self.run.is_none() && kept.files.values().all(|other| *other != hash) {
                self.store.delete(&format!("{}/{hash}", self.file_folder)).await?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// Lists the jobs that have a definition or a watch.
    pub async fn kept_jobs(&self) -> Result<Vec<String>, StoreError> {
        self.folders(JOBS).await
    }

    pub async fn jobs_with_definitions(&self) -> Result<Vec<String>, StoreError> {
        let mut names = Vec::new();
        for name in self.kept_jobs().await? {
            if self.list(&format!("{JOBS}/{name}")).await?.iter().any(|file| file == FILE) {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Lists the saved templates. Their names follow the same rule as jobs' names.
    pub async fn templates(&self) -> Result<Vec<String>, StoreError> {
        let files = self.list(TEMPLATES).await?;
        Ok(files.iter().filter_map(|file| file.strip_suffix(".json")).map(str::to_owned).collect())
    }
}
