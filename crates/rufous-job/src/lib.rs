//! Reads a job file, and the queries and judgements that it names, into a validated plan.
//!
//! To lower a job is to turn its parsed file into a plan. This crate lowers the short format, and
//! `rufous-kolibri` lowers Kolibri's with the same [`Loader`].

mod address;
mod checks;
mod header;
pub mod layers;
mod limits;
mod load;
mod loader;
mod options;
pub mod range;
pub mod setup;
mod shareable;
mod short;
mod starter;

pub use address::replica;
pub use checks::MAX_ELEMENTS;
pub use header::check_header;
pub use limits::load_limits;
pub use load::{LoadedJob, Lowering, load_job};
pub use loader::Loader;
pub use options::LoadOptions;
pub use shareable::{check_shareable, holds_secret};
pub use short::{OneSearch, fit_merge_to_metrics, lower, one_search, read_pattern};
pub use starter::starter_job;
