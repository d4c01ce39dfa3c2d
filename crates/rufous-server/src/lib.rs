//! The HTTP API of a coordinator.

mod access;
mod error;
mod export;
mod history;
mod intake;
mod jobs;
mod policy;
mod serve;
mod server;
mod submission;
mod templates;

pub use policy::Policy;
pub use serve::serve;
pub use submission::Submission;
