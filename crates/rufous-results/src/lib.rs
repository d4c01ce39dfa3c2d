//! The one way to a stored run, for programs, the command, the server and pipelines.

mod best;
mod compare;
mod export;
mod history;
pub mod judgements;
mod rescore;
mod results;
mod rows;
mod same_judgements;
mod unjudged;

pub use best::Best;
pub use compare::Compare;
pub use export::{Export, ExportFormat};
pub use history::{JobHistory, PastRun};
pub use rescore::Rescore;
pub use results::Results;
pub use rows::{RowReader, Rows};
pub use unjudged::{Listed, Unjudged, random_seed};
