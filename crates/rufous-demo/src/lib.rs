//! A small BM25 search service to try Rufous against.

mod catalogue;
mod collection;
mod engine;
mod search;
mod service;

pub use catalogue::write_catalogue;
pub use collection::Collection;
pub use engine::{Engine, IndexError};
pub use service::serve;
