//! The one way to a stored run, for programs, the command, the server and pipelines.

mod best;
mod compare;
mod explain;
mod export;
mod history;
pub mod judgements;
mod query_log;
mod rescore;
mod results;
mod rows;
mod same_judgements;
mod unjudged;

pub use best::Best;
pub use compare::Compare;
pub use export::{Export, ExportFormat};
pub use history::{JobHistory, PastRun};
pub use query_log::{QueryLog, WrittenQueries};
pub use rescore::Rescore;
pub use results::Results;
pub use rows::{RowReader, Rows};
pub use unjudged::{Listed, Unjudged, random_seed};
