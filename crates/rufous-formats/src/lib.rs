//! Readers and writers of other tools' files, and the access to files that they share.

mod bundle;
mod document;
mod editable;
pub mod export;
mod field;
mod files;
mod hjson;
pub mod readers;
mod source_list;
mod text;
mod unpack;
mod xml;

pub use bundle::{Bundle, Recorder};
pub use document::{MAX_JOB_FILE_BYTES, parse_document, read_job_file};
pub use editable::EditableText;
pub use field::Field;
pub use files::{Files, LocalFiles, MAX_INPUT_BYTES, plain_or_packed, read_limited};
pub use hjson::line_of_field;
pub use source_list::{ListedSource, read_sources};
pub use text::{decode, decode_data};
