//! What a run keeps: inputs, parts, the journal and result files.

mod claim;
mod error;
mod fresh;
mod journal;
mod manifest;
mod names;
mod part;
mod pipelines;
mod prune;
mod root;
mod row;
mod run;
mod scan;
mod store;
mod tally;
mod templates;
mod usage;
mod work;

pub use claim::Claim;
pub use error::StoreError;
pub use fresh::{FreshState, Turn};
pub use journal::{
    Commit, Ending, History, Journal, Record, Refreshed, Reuse, Round, RoundKind, Status,
};
pub use manifest::{Origin, ResultFolder};
pub use part::PartRef;
pub use pipelines::StoredPipelines;
pub use prune::{Pruning, Retention};
pub use row::{Failed, Fetched, Latency, Row, SourceRow, millis};
pub use run::Run;
pub use scan::{Detail, Scan};
pub use store::Store;
pub use tally::{FailureCount, MetricTally, Tally};
pub use templates::Templates;
pub use usage::{Stages, Usage};
pub use work::Work;
