//! The HTTP API of a coordinator.

mod access;
mod error;
mod policy;
mod routes;
mod submission;

pub use policy::Policy;
pub use routes::serve;
pub use submission::Submission;
