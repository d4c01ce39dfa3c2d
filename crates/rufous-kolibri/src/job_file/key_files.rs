//! Reads folders that hold a file for each key.

use rufous_formats::Field;
use rufous_formats::readers::read_lines;
use rufous_job::Loader;
use rufous_model::InputError;

/// Lists the keys of an object's `directory` and `filesSuffix`.
pub(super) fn file_keys(source: &Field, loader: &Loader) -> Result<Vec<String>, InputError> {
    stems(&source.require("directory")?, source.require("filesSuffix")?.str()?, loader)
}

/// Returns the names of a folder's files that end in `suffix`, without it.
pub(super) fn stems(
    folder: &Field,
    suffix: &str,
    loader: &Loader,
) -> Result<Vec<String>, InputError> {
    let names = loader.list(folder)?;
    let stems: Vec<_> =
        names.iter().filter_map(|name| name.strip_suffix(suffix)).map(str::to_owned).collect();
    if stems.is_empty() {
        let problem = format!("no file in this folder ends in `{suffix}`");
        return Err(folder.error(problem).fix("check the folder and the suffix"));
    }
    Ok(stems)
}

/// Reads the lines of a key's file, of which there must be some.
pub(super) fn lines_of_key(
    folder: &Field,
    key: &str,
    suffix: &str,
    loader: &mut Loader,
) -> Result<Vec<String>, InputError> {
    let path = format!("{}/{key}{suffix}", folder.str()?.trim_end_matches('/'));
    let lines = read_lines(&path, &loader.read_path(folder, &path)?)?;
    if lines.is_empty() {
        let fix = "write one setting a line, or remove the file";
        return Err(InputError::new(path, "the file has no values").fix(fix));
    }
    Ok(lines)
}
