//! Opens a file that may be text, an Excel workbook or Parquet, and any of them in gzip.
//!
//! A sheet or a Parquet file becomes tab-separated text, so that every table has one reader.

mod parquet_file;
pub(super) mod stream;
mod table_text;
mod workbook;

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rufous_model::InputError;

use super::lines::decode_lines;
use crate::unpack::{MAX_UNPACKED_BYTES, ZIP, unpack};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Text,
    Workbook,
    /// Its first row is always the header.
    Parquet,
}

/// A file's content as text.
pub(super) struct Input<'a> {
    pub text: Cow<'a, str>,
    pub container: Container,
    pub warnings: Vec<String>,
}

/// Opens a file. Of a workbook with several sheets, it takes the one that `has_header` holds for.
pub(super) fn open<'a>(
    file: &str,
    bytes: &'a [u8],
    has_header: &dyn Fn(&str) -> bool,
) -> Result<Input<'a>, InputError> {
    let unpacked = unpack(file, bytes, MAX_UNPACKED_BYTES)?;
    let mut warnings = Vec::new();
    let (text, container) = if unpacked.starts_with(ZIP) {
        let read = || workbook::read(file, &unpacked, has_header, &mut warnings);
        (without_panic(file, read)?.into(), Container::Workbook)
    } else if parquet_file::is_parquet(&unpacked) {
        let read = || parquet_file::read(file, unpacked.into_owned());
        (without_panic(file, read)?.into(), Container::Parquet)
    } else {
        let text = match unpacked {
            Cow::Borrowed(bytes) => decode_lines(file, bytes)?,
            Cow::Owned(bytes) => decode_lines(file, &bytes)?.into_owned().into(),
        };
        (text, Container::Text)
    };
    Ok(Input { text, container, warnings })
}

/// Runs a library's reader, which may panic on a damaged file.
fn without_panic(
    file: &str,
    read: impl FnOnce() -> Result<String, InputError>,
) -> Result<String, InputError> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
        Err(InputError::new(file, "it is damaged, or holds a type of value that is not read")
            .fix("save it again, or as CSV"))
    })
}

/// Returns a file's name in lower case, without the `.gz` that packing adds.
pub(super) fn plain_name(file: &str) -> String {
    let name = file.to_lowercase();
    name.strip_suffix(".gz").unwrap_or(&name).to_owned()
}

/// Returns whether a file's name has one of the endings, before any `.gz`.
pub(super) fn has_ending(file: &str, endings: &[&str]) -> bool {
    let name = plain_name(file);
    endings.iter().any(|ending| name.ends_with(ending))
}
