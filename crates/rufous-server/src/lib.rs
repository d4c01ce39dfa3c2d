//! The HTTP API and the console of a coordinator.

mod access;
mod console;
mod error;
mod export;
mod history;
mod intake;
mod jobs;
mod operations;
mod policy;
mod prometheus;
mod serve;
mod server;
mod submission;
mod templates;

pub use operations::serve_worker;
pub use policy::Policy;
pub use serve::serve;
pub use submission::Submission;
