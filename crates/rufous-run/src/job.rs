//! A job that is ready to run, read from a file of either format.

use std::path::Path;
use std::sync::Arc;

use rufous_formats::{Field, Files, LocalFiles, parse_document, read_job_file};
use rufous_job::{LoadOptions, Loader, load_job};
use rufous_judging::JudgementSet;
use rufous_metrics::Judgements;
use rufous_model::{Document, InputError, Plan, Secrets};
use rufous_store::{DocumentOrigin, DocumentWriter, ResultsError, Store, StoreError};
use serde_json::Value;

use crate::Judged;

/// A job that has been read and checked, with its queries, judgements and secrets.
#[derive(Clone)]
#[non_exhaustive]
pub struct Job {
    #[doc(hidden)]
    pub plan: Arc<Plan>,
    #[doc(hidden)]
    pub judgements: Arc<Judgements>,
    /// The judgement file as it was read, for the store.
    #[doc(hidden)]
    pub judgement_bytes: Arc<Vec<u8>>,
    /// What the job's document file has of the values that it shows, by id.
    #[doc(hidden)]
    pub documents: Arc<Vec<(String, Document)>>,
    #[doc(hidden)]
    pub secrets: Secrets,
    /// Warnings about what is allowed but probably not intended.
    pub warnings: Vec<String>,
}

impl Job {
    /// Reads a short job file, or one of Kolibri's. Paths in it are relative to its folder.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let path = path.as_ref();
        Self::load(
            &path.to_string_lossy(),
            &read_job_file(path)?,
            &LocalFiles::beside(path),
            &LoadOptions::default(),
        )
    }

    /// Reads the text of a job file. Paths in it are relative to `folder`.
    pub fn from_text(text: &str, folder: impl AsRef<Path>) -> Result<Self, InputError> {
        let files = LocalFiles { base: folder.as_ref().to_owned(), maps: Vec::new() };
        Self::load("the job", text.as_bytes(), &files, &LoadOptions::default())
    }

    /// Parses and checks a job in either format. `file` names the job in messages.
    #[doc(hidden)]
    pub fn load(
        file: &str,
        bytes: &[u8],
        files: &dyn Files,
        options: &LoadOptions,
    ) -> Result<Self, InputError> {
        let document = parse_document(file, bytes)?;
        let root = Field::root(file, &document);
        let is_kolibri = rufous_kolibri::recognises(&root);
        let lower = if is_kolibri { rufous_kolibri::lower } else { rufous_job::lower };
        let loaded = load_job(file, &root, lower, files, options)?;
        Ok(Self {
            plan: Arc::new(loaded.plan),
            judgements: loaded.judgements,
            judgement_bytes: Arc::new(loaded.judgement_bytes),
            documents: Arc::new(loaded.documents),
            secrets: loaded.secrets,
            warnings: loaded.warnings,
        })
    }
}

#[doc(hidden)]
impl Job {
    /// Returns the plan and the judgements of a run that has the job's set at this version.
    pub fn under_set(&self, set: &JudgementSet) -> Result<(Arc<Plan>, Judged), ResultsError> {
        let (mut plan, file) = (self.plan.clone(), self.judgement_bytes.clone());
        let judged = Judged::of_file(self.judgements.clone(), file).under_set(set, &mut plan)?;
        Ok((plan, judged))
    }

    /// Adds the documents of the job's document file to those in the store.
    pub async fn store_documents(&self, store: &Store) -> Result<(), StoreError> {
        DocumentWriter::new(store, &self.plan.name, DocumentOrigin::File)
            .write(&self.documents)
            .await
    }
}

/// Lowers a short job before its real queries and judgements are known.
/// It checks the fields and reads the files, but not whether the queries and judgements fit each other.
pub fn outline(
    file: &str,
    document: &Value,
    files: &dyn Files,
    options: &LoadOptions,
) -> Result<Plan, InputError> {
    let root = Field::root(file, document);
    if rufous_kolibri::recognises(&root) {
        let error = root.error("a job in Kolibri's format takes no inputs");
        return Err(error.fix("write it as a short job"));
    }
    let mut loader = Loader::new(files, options);
    loader.is_outline = true;
    Ok(rufous_job::lower(&root, &mut loader)?.0)
}
