//! What a run keeps: inputs, parts, the journal and result files.

mod checkpoint;
mod claim;
mod column_chunks;
mod definition;
mod documents;
mod error;
mod fresh;
mod history;
mod inputs;
mod journal;
mod lease;
mod long_columns;
mod manifest;
mod names;
mod note;
mod overviews;
mod part;
mod pauses;
mod pipelines;
mod prune;
mod rater_links;
mod records;
mod root;
mod run;
mod scan;
mod sessions;
mod set_log;
mod set_records;
mod status;
mod store;
pub mod summary;
mod tally;

mod usage;
mod watch;
mod work;

pub use claim::Claim;
pub use column_chunks::with_long_columns_unloaded;
pub use definition::{Definition, DefinitionPlace, FileContents};
pub use documents::{DocumentOrigin, DocumentWriter};
pub use error::{ResultsError, StoreError};
pub use fresh::{FreshState, StoredFailures, StoredFreshener};
pub use history::History;
pub use journal::Journal;
pub use lease::Lease;
pub use manifest::{Origin, ResultFolder};
pub use overviews::{StoredOverview, StoredScore};
pub use part::{Detail, PartRef};
pub use pauses::StoredPauses;
pub use pipelines::{
    StoredJobProgress, StoredPipelineReport, StoredPipelineState, StoredPipelines, StoredStepReport,
};
pub use prune::{Pruning, Retention};
pub use rater_links::{RaterLink, RaterLinks};
pub use records::{
    Assessed, Commit, Ending, JudgeChange, JudgeTurn, Judged, Record, Refreshed, Reuse, Round,
    RoundKind,
};
pub use run::Run;
pub use scan::Scan;
pub use sessions::EndedSessions;
pub use set_log::SetLog;
pub use set_records::{Asked, Cost, Draw, DrawnPair, Label, SetRecord, Unanswered};
pub use status::Status;
pub use store::Store;
pub use tally::{FailureCount, MetricTally, Tally};
pub use usage::{Stages, Usage};
pub use watch::{GateCheck, JobWatch, Schedule};
pub use work::Work;
