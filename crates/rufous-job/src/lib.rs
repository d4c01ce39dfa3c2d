//! Job files, and the queries and judgements they name, read into a validated plan.

mod address;
mod annotations;
mod batching;
mod bundle;
mod error;
mod execution;
mod field;
mod files;
pub mod freshness;
mod grid;
mod hjson;
mod job;
mod kolibri;
mod loader;
mod merge;
mod naming;
mod outline;
mod plan;
mod range;
pub mod readers;
mod request;
pub mod response;
mod result_files;
mod search;
mod secrets;
mod service;
mod shareable;
mod sharing;
mod short;
mod source_list;
mod starter;
mod template;
mod text;

pub use annotations::Annotations;
pub use batching::Batching;
pub use bundle::{Bundle, Recorder};
pub use error::{InputError, suggest};
pub use execution::{Analysis, Execution, Selection, Weights, is_reserved_folder};
pub use field::Field;
pub use files::{Files, LocalFiles, MAX_INPUT_BYTES, read_limited};
pub use freshness::Freshness;
pub use grid::{Axis, AxisValue, Baseline, Grid, ValueKind};
pub use hjson::line_of_field;
pub use job::{
    FOLDER_NAME_RULE, Job, LoadOptions, MAX_JOB_FILE_BYTES, can_name_folder, parse_document,
    read_job_file,
};
pub use loader::content_hash;
pub use merge::{Merge, Varying};
pub use naming::Naming;
pub use outline::outline;
pub use plan::{Element, Formula, JudgementSource, Limits, Plan, PlannedMetric, Query};
pub use request::{Body, Edit, Method, Request, RequestHash, RequestTemplate};
pub use result_files::{Placement, ResultFiles, RowKey};
pub use search::{DriftCheck, Search, Strategy};
pub use secrets::Secrets;
pub use service::{Reading, Replica, Service, Target};
pub use shareable::check_shareable;
pub use short::{OneSearch, one_search};
pub use starter::starter_job;
pub use template::Template;
pub use text::decode;
