//! The supervision tree that runs jobs.

mod builder;
mod cluster;
mod coordinator;
mod error;
mod job_manager;
mod load;
pub mod messages;
mod meter;
mod node;
mod protocol;
mod recovery;
mod report;
mod scheduler;
mod scoped_task;
mod supervision;
mod worker;

pub use builder::NodeBuilder;
pub use cluster::WorkerNode;
pub use error::Error;
#[doc(hidden)]
pub use job_manager::report_of_journal;
pub use meter::{Meter, Totals};
pub use node::Node;
pub use report::{BatchReport, NodeReport};
