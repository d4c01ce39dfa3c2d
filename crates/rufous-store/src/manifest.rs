//! A folder of result files, and the manifest that maps their names back to their titles.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use rufous_model::{Diagnostic, content_hash};
use serde::{Deserialize, Serialize};

use crate::lease::Turns;
use crate::names::MANIFEST;
use crate::store::versioned_json;
use crate::{Lease, Store, StoreError, names};

const DELETES_AT_ONCE: usize = 16;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    files: BTreeMap<String, ManifestEntry>,
    /// Present from before a run touches the first file until it has written the last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    unfinished: Option<Replacement>,
}

/// A run that is putting its files in place of earlier runs'.
#[derive(Serialize, Deserialize)]
struct Replacement {
    run: String,
    /// The names of the earlier runs' files, which may still be there.
    obsolete: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
struct ManifestEntry {
    title: String,
    /// The run that wrote it, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    run: Option<String>,
    /// The content's hash, kept only for a file that can be rebuilt from the run's parts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hash: Option<String>,
    /// The content's hash for any other file. Format 1 has none.
    #[serde(default, rename = "fileHash", skip_serializing_if = "Option::is_none")]
    file_hash: Option<String>,
}

/// Who writes a file.
#[derive(Debug, Clone, Copy)]
pub enum Origin<'a> {
    /// A run of the folder's job, straight from its parts.
    Parts(&'a str),
    /// The wrap-up of a run of the folder's job.
    WrapUp(&'a str),
    Execution,
}

/// A folder of result files, which are looked up by title. A file's title is its tag in brackets,
/// or the name that an execution asked for. If the manifest does not list a file, its title is its
/// name.
pub struct ResultFolder {
    store: Store,
    folder: String,
    manifest: Manifest,
    /// The names in the manifest, by their folded form.
    taken: HashMap<String, String>,
}

impl ResultFolder {
    pub async fn open(store: &Store, folder: &str) -> Result<Self, StoreError> {
        let key = key(folder, MANIFEST);
        let manifest: Manifest = store.get_optional_json(&key).await?.unwrap_or_default();
        let obsolete = manifest.unfinished.iter().flat_map(|replacement| &replacement.obsolete);
        if manifest.files.keys().chain(obsolete).any(|name| name.contains(['/', '\\'])) {
            return Err(store.damaged(&key, "it names a file in another folder"));
        }
        let taken = manifest.files.keys().map(|name| (names::folded(name), name.clone())).collect();
        Ok(Self { store: store.clone(), folder: folder.to_owned(), manifest, taken })
    }

    /// Waits until no other run of the job writes its result files, and keeps the others waiting.
    pub async fn take_lease(store: &Store, job_name: &str) -> Result<Lease, StoreError> {
        Turns { store, folder: &format!(".rufous/result-files/{job_name}") }.take().await
    }

    /// Refuses a folder in which a run has written only some of its files.
    pub fn check_whole(&self) -> Result<(), Diagnostic> {
        let Some(Replacement { run, .. }) = &self.manifest.unfinished else { return Ok(()) };
        let folder = self.store.describe(&self.folder);
        let problem = format!(
            "the result files in {folder} are incomplete: run {run} has not finished writing them"
        );
        Err(Diagnostic::new(problem)
            .fix("if it was stopped, repeat the rescore, or write them with `rufous run --resume`")
            .console_fix("if it was stopped, resume the run"))
    }

    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub fn key(&self, name: &str) -> String {
        key(&self.folder, name)
    }

    /// Maps the title of each file in the folder to its name.
    pub async fn titles(&self) -> Result<BTreeMap<String, String>, StoreError> {
        let mut present = self.store.list(&self.folder).await?;
        present.retain(|name| name != MANIFEST);
        // Last, so that a listed file wins over a stray one whose name is its title.
        present.sort_by_key(|name| self.manifest.files.contains_key(name));
        let title = |name: &String| {
            self.manifest.files.get(name).map_or(name, |entry| &entry.title).clone()
        };
        Ok(present.into_iter().map(|name| (title(&name), name)).collect())
    }

    /// Lists the name and title of each file that a run or an execution has written.
    pub fn written(&self) -> impl Iterator<Item = (&str, &str)> {
        self.manifest.files.iter().map(|(name, entry)| (name.as_str(), entry.title.as_str()))
    }

    /// Returns the run whose parts hold this file's unrounded values, unless the file has been
    /// changed.
    pub fn run_behind(&self, name: &str, content: &[u8]) -> Option<&str> {
        let entry = self.manifest.files.get(name)?;
        entry.run.as_deref().filter(|_| entry.hash == Some(content_hash(content)))
    }

    /// Returns whether a file differs from what a run or an execution wrote.
    pub fn has_changed(&self, name: &str, content: &[u8]) -> bool {
        let entry = self.manifest.files.get(name);
        let written = entry.and_then(|entry| entry.hash.as_ref().or(entry.file_hash.as_ref()));
        written.is_some_and(|hash| *hash != content_hash(content))
    }

    /// Makes room for a run's files, and marks the folder as incomplete until
    /// [`Self::finish_replacing`]. All files of earlier runs are deleted before the first new one
    /// is written, so the two never mix. The manifest lists both, in case this process is killed.
    pub async fn begin_replacing(
        &mut self,
        run: &str,
        titles: &[String],
    ) -> Result<(), StoreError> {
        let interrupted = self.manifest.unfinished.take();
        let mut obsolete = interrupted.map(|replacement| replacement.obsolete).unwrap_or_default();
        for (name, _) in self.manifest.files.extract_if(.., |_, entry| entry.run.is_some()) {
            self.taken.remove(&names::folded(&name));
            obsolete.insert(name);
        }
        for title in titles {
            let (title, run) = (title.clone(), Some(run.to_owned()));
            self.list(ManifestEntry { title, run, hash: None, file_hash: None });
        }
        let keys: Vec<_> = obsolete.iter().map(|name| self.key(name)).collect();
        self.manifest.unfinished = Some(Replacement { run: run.to_owned(), obsolete });
        self.save().await?;
        let deletes: Vec<_> = keys.iter().map(|key| self.store.delete(key)).collect();
        stream::iter(deletes).buffer_unordered(DELETES_AT_ONCE).try_collect().await
    }

    /// Marks the folder as whole again, and saves the manifest.
    pub async fn finish_replacing(&mut self) -> Result<(), StoreError> {
        self.manifest.unfinished = None;
        self.save().await
    }

    /// Writes a file and returns its name. The manifest lists it once it is saved.
    pub async fn write(
        &mut self,
        title: &str,
        content: Bytes,
        origin: Origin<'_>,
    ) -> Result<String, StoreError> {
        let written = Some(content_hash(&content));
        let (run, hash, file_hash) = match origin {
            Origin::Parts(run) => (Some(run.to_owned()), written, None),
            Origin::WrapUp(run) => (Some(run.to_owned()), None, written),
            Origin::Execution => (None, None, written),
        };
        let name = self.list(ManifestEntry { title: title.to_owned(), run, hash, file_hash });
        self.store.put(&self.key(&name), content).await?;
        Ok(name)
    }

    /// Adds a file to the manifest, and returns its name.
    fn list(&mut self, entry: ManifestEntry) -> String {
        let name = self.name(&entry.title);
        self.manifest.files.insert(name.clone(), entry);
        self.taken.insert(names::folded(&name), name.clone());
        name
    }

    fn name(&self, title: &str) -> String {
        let (plain, hashed) = (names::plain(title), names::hashed(title));
        let holder = self.taken.get(&names::folded(&plain));
        let is_free = holder.is_none_or(|name| self.manifest.files[name].title == title);
        if is_free && !self.manifest.files.contains_key(&hashed) { plain } else { hashed }
    }

    pub async fn save(&self) -> Result<(), StoreError> {
        self.store.put(&self.key(MANIFEST), versioned_json(&self.manifest)).await
    }
}

fn key(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::names::MANIFEST;

    async fn write_run(store: &Store, run: &str, titles: &[&str]) -> ResultFolder {
        let mut folder = ResultFolder::open(store, "job").await.unwrap();
        let announced = Vec::from_iter(titles.iter().map(ToString::to_string));
        folder.begin_replacing(run, &announced).await.unwrap();
        for title in titles {
            folder.write(title, title.to_string().into(), Origin::Parts(run)).await.unwrap();
        }
        folder.finish_replacing().await.unwrap();
        ResultFolder::open(store, "job").await.unwrap()
    }

    #[tokio::test]
    async fn titles_that_differ_in_case_only_get_names_that_differ_in_more() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::open(root.path().to_str().unwrap()).unwrap();
        let folder = write_run(&store, "1", &["(q=tv)", "(q=TV)", "(q=a/b)"]).await;
        let names = folder.titles().await.unwrap();
        assert_eq!((&*names["(q=tv)"], &*names["(q=a/b)"]), ("(q=tv)", "(q=a%2Fb)"));
        assert!(names["(q=TV)"].starts_with("(q=TV~"));
        assert_eq!(folder.run_behind("(q=tv)", b"(q=tv)"), Some("1"));
        assert_eq!(folder.run_behind("(q=tv)", b"edited"), None);
    }

    #[tokio::test]
    async fn an_interrupted_run_leaves_no_mixture_and_the_next_one_cleans_up() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::open(root.path().to_str().unwrap()).unwrap();
        let mut folder = write_run(&store, "1", &["(q=a)", "(q=b)"]).await;
        folder.begin_replacing("2", &["(q=c)".into(), "(q=b)".into()]).await.unwrap();
        folder.write("(q=c)", Bytes::new(), Origin::Parts("2")).await.unwrap();
        assert_eq!(store.list("job").await.unwrap(), ["(q=c)", MANIFEST]);
        let refusal = ResultFolder::open(&store, "job").await.unwrap().check_whole().unwrap_err();
        assert!(refusal.problem().contains("run 2 has not finished"));

        write_run(&store, "3", &["(q=a)"]).await.check_whole().unwrap();
        assert_eq!(store.list("job").await.unwrap(), ["(q=a)", MANIFEST]);
    }

    #[tokio::test]
    async fn a_run_removes_the_files_of_earlier_runs_and_no_others() {
        let root = tempfile::tempdir().unwrap();
        let store = Store::open(root.path().to_str().unwrap()).unwrap();
        let mut folder = write_run(&store, "1", &["(q=tv)", "(q=old)"]).await;
        folder.write("(ALL2)", Bytes::new(), Origin::Execution).await.unwrap();
        folder.save().await.unwrap();
        store.put("job/notes", "mine").await.unwrap();
        write_run(&store, "2", &["(q=TV)"]).await;
        assert_eq!(store.list("job").await.unwrap(), ["(ALL2)", "(q=TV)", MANIFEST, "notes"]);
    }
}
