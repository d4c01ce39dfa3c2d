//! Sends one search request and reads the ranking out of its response.

mod connection;
mod custom;
mod endpoint;
mod excerpt;
mod failure;
mod ranking;
mod reader;

pub use connection::{Connection, ConnectionOptions, LONGEST_RETRY_AFTER, Laps};
pub use custom::{BoxError, Client, Clients, SourceCall, SourceHit};
pub use endpoint::{Endpoint, connect};
pub use failure::{Failure, FetchError, Verdict, reason};
pub use ranking::{Ranking, Selected};
pub use reader::ResponseReader;

/// The deepest nesting of lists and objects that a response may have.
const MOST_JSON_DEPTH: usize = 128;
/// The size that a response may have once it is unzipped.
pub const MOST_RESPONSE_BYTES: usize = 64 << 20;
