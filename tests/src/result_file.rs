//! Kolibri's result files, read without the product's own reader.

use std::collections::BTreeMap;
use std::path::Path;

/// Each row's cells by column.
pub fn result_rows(path: &Path) -> Vec<BTreeMap<String, String>> {
    let text = std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    let mut lines =
        text.split('\n').map(|line| line.split('\t').map(str::to_owned).collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let row = |cells: Vec<String>| {
        assert_eq!(cells.len(), header.len(), "{path:?}: {cells:?}");
        header.iter().cloned().zip(cells).collect()
    };
    lines.map(row).collect()
}

/// The content of every file in a folder whose name starts with a bracket.
pub fn result_files(folder: &Path) -> BTreeMap<String, String> {
    let names =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let with_content =
        |name: String| (name.clone(), std::fs::read_to_string(folder.join(name)).unwrap());
    names.filter(|name| name.starts_with('(')).map(with_content).collect()
}
