//! Finds the result files that an execution names, and reads them as exactly as the store allows.

use std::collections::{BTreeMap, BTreeSet};

use rufous_model::kolibri::FileSelection;
use rufous_model::{InputError, is_reserved_folder};
use rufous_store::{Origin, ResultFolder, ResultsError, Run, Store, StoreError};

use super::format;
use super::run_tables::{RunTables, file_layout};
use super::table::ResultTable;

/// From v0.1.5 on, Kolibri ends a file's name in random letters, which its users' regexes expect. It
/// also writes each file a second time, as JSON.
const LATER_NAME_END: &str = "-aaaaa.csv";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ResultFile {
    pub folder: String,
    pub title: String,
    /// The name in the store, which may differ from the title.
    name: String,
}

pub(super) type FileSet = BTreeSet<ResultFile>;

pub(super) struct ResultFileReader<'a> {
    pub store: &'a Store,
    /// The run that is being wrapped up.
    run: Option<&'a Run>,
    /// The folders that were listed, by their path as the execution writes it.
    listings: BTreeMap<String, FolderListing>,
}

struct FolderListing {
    folder: String,
    names_by_title: BTreeMap<String, String>,
}

impl FolderListing {
    /// Finds a file by its title, or else by its name in the store.
    fn find(&self, wanted: &str) -> Option<ResultFile> {
        let by_name = || self.names_by_title.iter().find(|(_, name)| *name == wanted);
        self.names_by_title.get_key_value(wanted).or_else(by_name).map(|found| self.file(found))
    }

    fn file(&self, (title, name): (&String, &String)) -> ResultFile {
        ResultFile { folder: self.folder.clone(), title: title.clone(), name: name.clone() }
    }

    /// Makes an error that also says what the folder holds.
    fn error(&self, store: &Store, problem: String) -> InputError {
        let titles: Vec<_> =
            self.names_by_title.keys().take(5).map(|title| format!("{title:?}")).collect();
        let more = if self.names_by_title.len() > titles.len() { ", ..." } else { "" };
        let contents =
            if titles.is_empty() { "no file".to_owned() } else { titles.join(", ") + more };
        InputError::new(
            store.describe(&self.folder),
            format!("{problem}; the folder holds {contents}"),
        )
    }
}

impl<'a> ResultFileReader<'a> {
    pub fn new(store: &'a Store, run: Option<&'a Run>) -> Self {
        Self { store, run, listings: BTreeMap::new() }
    }

    /// Lists a folder. Kolibri puts a results path of its own before `<jobName>`, so leading
    /// folders are dropped until files turn up.
    async fn listing(&mut self, written: &str) -> Result<&FolderListing, ResultsError> {
        if !self.listings.contains_key(written) {
            let own = self
                .run
                .map(|run| run.plan.name.as_str())
                .filter(|job| written.rsplit('/').next() == Some(job));
            let mut folder = own.unwrap_or(written);
            let names_by_title = loop {
                let titles = self.open_whole(folder).await?.titles().await?;
                match folder.split_once('/') {
                    _ if !titles.is_empty() || own.is_some() => break titles,
                    Some((_, shorter)) if !is_reserved_folder(shorter) => folder = shorter,
                    _ => return Err(self.no_folder(written).await?.into()),
                }
            };
            self.listings.insert(
                written.to_owned(),
                FolderListing { folder: folder.to_owned(), names_by_title },
            );
        }
        Ok(&self.listings[written])
    }

    async fn open_whole(&self, folder: &str) -> Result<ResultFolder, ResultsError> {
        let folder = ResultFolder::open(self.store, folder).await?;
        folder.check_whole()?;
        Ok(folder)
    }

    async fn no_folder(&self, written: &str) -> Result<InputError, StoreError> {
        let mut folders = self.store.folders("").await?;
        folders.retain(|folder| !is_reserved_folder(folder));
        let contents = if folders.is_empty() {
            "none".to_owned()
        } else {
            folders[..folders.len().min(20)].join(", ")
        };
        let problem =
            format!("there is no result file in `{written}`; the folders here are: {contents}");
        let fix =
            "give --out as for the run; a short job writes such files with `resultFiles: true`";
        let console_fix =
            "name one of those; a short job writes such files with `resultFiles: true`";
        Ok(InputError::new(self.store.location(), problem).fix(fix).console_fix(console_fix))
    }

    /// Returns the folder to write to, without the leading folders that reading dropped.
    pub fn write_folder<'w>(&self, written: &'w str) -> &'w str {
        let mut dropped =
            self.listings.iter().filter_map(|(read, listing)| read.strip_suffix(&listing.folder));
        dropped.find_map(|start| written.strip_prefix(start)).unwrap_or(written)
    }

    /// Says what to record as the origin of a file written to `folder`.
    pub fn origin(&self, folder: &str) -> Origin<'a> {
        self.run
            .filter(|run| run.plan.name == folder)
            .map_or(Origin::Execution, |run| Origin::WrapUp(&run.id))
    }

    /// Returns the selected files. Selecting none is an error.
    pub async fn select(&mut self, selection: &FileSelection) -> Result<FileSet, ResultsError> {
        let (store, mut files) = (self.store, FileSet::new());
        match selection {
            FileSelection::Matching { folder, regex: pattern } => {
                let regex = FileSelection::whole_match(pattern)
                    .map_err(|error| InputError::new(pattern, error.to_string()))?;
                let matches = |title: &str| {
                    let path = format!("/{folder}/{title}");
                    [title, &path, &path[1..]].iter().any(|text| regex.is_match(text))
                };
                let listing = self.listing(folder).await?;
                for entry @ (title, _) in &listing.names_by_title {
                    let is_twin = title.strip_suffix(".json").is_some_and(|stem| {
                        listing.names_by_title.contains_key(&format!("{stem}.csv"))
                    });
                    let has_later_name =
                        title.ends_with(')') && matches(&format!("{title}{LATER_NAME_END}"));
                    if (matches(title) || has_later_name) && !is_twin {
                        files.insert(listing.file(entry));
                    }
                }
                if files.is_empty() {
                    let error =
                        listing.error(store, format!("no file matches the regex `{pattern}`"));
                    return Err(error
                        .fix("write a regex that matches a whole name, such as [(]q=.+[)]")
                        .into());
                }
            }
            FileSelection::Listed(paths) => {
                for (folder, title) in paths {
                    let listing = self.listing(folder).await?;
                    let absent = || {
                        listing
                            .error(store, format!("there is no file {title:?}"))
                            .fix("correct `files`")
                    };
                    files.insert(listing.find(title).ok_or_else(absent)?);
                }
            }
        }
        Ok(files)
    }

    /// Returns each group's files. One file of groups often serves several jobs, so a missing
    /// member is only a warning.
    pub async fn groups<'g>(
        &mut self,
        folder: &str,
        groups: &'g BTreeMap<String, Vec<String>>,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<(&'g String, FileSet)>, ResultsError> {
        let store = self.store;
        let listing = self.listing(folder).await?;
        let mut found = Vec::new();
        for (group, titles) in groups {
            let files: FileSet = titles.iter().filter_map(|title| listing.find(title)).collect();
            let absent: Vec<_> =
                titles.iter().filter(|title| listing.find(title).is_none()).collect();
            match absent.first() {
                None => {}
                Some(first) if files.is_empty() => {
                    let error = listing.error(
                        store,
                        format!("no file of the group {group:?} is there, such as {first:?}"),
                    );
                    return Err(error
                        .fix("list the files' whole names, with their brackets")
                        .into());
                }
                Some(first) => warnings.push(format!(
                    "{} of the {} files of the group {group:?} are not there, such as {first:?}",
                    absent.len(),
                    titles.len()
                )),
            }
            found.push((group, files));
        }
        Ok(found)
    }

    /// Passes each file's table to `visit` once, in a fixed order. A file that is still as a run
    /// wrote it is built again from the run's rows, without the rounding. Returns a warning if
    /// files have changed since they were written.
    pub async fn read(
        &self,
        files: &FileSet,
        mut visit: impl FnMut(&ResultFile, &ResultTable),
    ) -> Result<Option<String>, ResultsError> {
        let (files, mut changed) = (Vec::from_iter(files), Vec::new());
        for files in files.chunk_by(|a, b| a.folder == b.folder) {
            let folder = self.open_whole(&files[0].folder).await?;
            let mut by_run = BTreeMap::<&str, BTreeMap<&str, &ResultFile>>::new();
            for file in files {
                let key = folder.key(&file.name);
                let bytes = self.store.get(&key).await?;
                if let Some(run) = folder.run_behind(&file.name, &bytes) {
                    by_run.entry(run).or_default().insert(&file.title, file);
                    continue;
                }
                let location = self.store.describe(&key);
                let mut table = format::read(&location, &bytes);
                if folder.has_changed(&file.name, &bytes) {
                    if let Err(error) = &mut table {
                        error.problem += "; the file is damaged, or was edited";
                    }
                    changed.push(location);
                }
                visit(file, &table?);
            }
            for (run, mut files) in by_run {
                match self.read_parts(&folder, run, &mut files, &mut visit).await {
                    // The files have been kept without their run.
                    Ok(()) | Err(StoreError::NotFound { .. }) => {}
                    Err(error) => return Err(error.into()),
                }
                for file in files.into_values() {
                    let key = folder.key(&file.name);
                    visit(
                        file,
                        &format::read(&self.store.describe(&key), &self.store.get(&key).await?)?,
                    );
                }
            }
        }
        Ok(changed.first().map(|first| {
            format!(
                "{} of the {} files are damaged or were edited, and count as they now are, such as {first}",
                changed.len(),
                files.len()
            )
        }))
    }

    /// Builds tables from a run's rows, and removes each file that it has visited from `files`.
    async fn read_parts(
        &self,
        folder: &ResultFolder,
        id: &str,
        files: &mut BTreeMap<&str, &ResultFile>,
        visit: &mut impl FnMut(&ResultFile, &ResultTable),
    ) -> Result<(), StoreError> {
        let mut opened;
        let run = match self.run {
            Some(run) if run.plan.name == folder.folder() && run.id == id => run,
            _ => {
                opened = Run::open(self.store, folder.folder(), id).await?;
                opened.load_long_columns().await?;
                &opened
            }
        };
        let layout = file_layout(run);
        let mut tables = RunTables::new(run, &layout);
        while !files.is_empty()
            && let Some((title, table)) = tables.next().await?
        {
            if let Some(file) = files.remove(title.as_str()) {
                visit(file, &table);
            }
        }
        Ok(())
    }
}
