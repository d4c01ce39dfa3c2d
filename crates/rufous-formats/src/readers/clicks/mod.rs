//! Reads click logs as streams: User Behavior Insights records, and tables of impressions.
//!
//! Memory grows with the distinct queries, documents and pairs. UBI's events are spilled to files,
//! of which one is held at a time.

mod counts;
mod events;
mod searches;
mod table;
mod ubi;

use std::path::{Path, PathBuf};

use rufous_model::InputError;
use rufous_model::clicks::ClickLog;

use self::counts::Counts;
use self::table::TableReader;
use self::ubi::UbiReader;
use super::input::stream::{MAX_UNBROKEN_BYTES, for_each_piece};
use super::json::{is_json, is_one_value};

/// A log that was cut at its start still has a whole record among this many lines.
const SAMPLE_LINES: usize = 3;

#[derive(Debug, Default)]
pub struct ClickOptions {
    /// What actions count for, beside or in place of the 1 of a click, a cart and a purchase.
    pub weights: Vec<(String, f64)>,
    /// The only application whose events are read.
    pub application: Option<String>,
}

/// How a file is laid out, which its first piece shows.
enum Layout {
    Table(Box<TableReader>),
    JsonLines,
    /// Any other JSON, which is gathered whole.
    JsonDocument(String),
}

/// Counts the logs' impressions and clicks. A search and its events may be in different files.
pub fn read_clicks(paths: &[PathBuf], options: &ClickOptions) -> Result<ClickLog, InputError> {
    let mut counts = Counts::new(&options.weights);
    let mut ubi = UbiReader::new(options.application.clone());
    for path in paths {
        read_file(path, &mut ubi, &mut counts)?;
    }
    ubi.finish(&mut counts)?;
    Ok(counts.into_log())
}

fn read_file(path: &Path, ubi: &mut UbiReader, counts: &mut Counts) -> Result<(), InputError> {
    let (file, mut layout) = (&path.display().to_string(), None);
    for_each_piece(path, &table::has_header, &mut |mut text, mut line| {
        if layout.is_none() && !text.trim().is_empty() {
            layout = Some(if is_json_lines(text) {
                Layout::JsonLines
            } else if is_json(text) {
                Layout::JsonDocument(String::new())
            } else {
                let reader;
                (reader, (text, line)) = TableReader::below_header(file, text, counts)?;
                Layout::Table(Box::new(reader))
            });
        }
        match &mut layout {
            Some(Layout::Table(reader)) => reader.read(text, line, counts),
            Some(Layout::JsonLines) => ubi.read_lines(file, text, line, counts)?,
            Some(Layout::JsonDocument(whole)) if whole.len() > MAX_UNBROKEN_BYTES => {
                let problem = format!("it is JSON of more than {} MiB", MAX_UNBROKEN_BYTES >> 20);
                return Err(InputError::new(file, problem).fix("write one record a line"));
            }
            Some(Layout::JsonDocument(whole)) => whole.push_str(text),
            None => {}
        }
        Ok(())
    })?;
    match layout {
        Some(Layout::Table(reader)) => reader.finish(counts),
        Some(Layout::JsonLines) => {}
        Some(Layout::JsonDocument(whole)) => ubi.read_document(file, &whole, counts)?,
        None => return Err(InputError::new(file, "it is empty").fix("check that it was saved")),
    }
    Ok(())
}

fn is_json_lines(text: &str) -> bool {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_record = |line: &str| line.starts_with('{') && is_one_value(line);
    !text.trim_start().starts_with('[') && lines.take(SAMPLE_LINES).any(is_record)
}
