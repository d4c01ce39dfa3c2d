//! Sends all of Rufous's requests. It handles replicas, permits, retries and pauses, and reads
//! rankings from responses.

mod aws_signature;
mod collector;
mod connection;
mod custom;
mod dispatch;
mod endpoint;
mod error;
mod excerpt;
mod gauge;
mod health;
mod judge_sender;
mod outbound;
mod permits;
mod queue;
mod reader;
mod sender;
mod working_search;

pub use collector::DocumentCollector;
pub use connection::{Connection, ConnectionOptions, LONGEST_RETRY_AFTER, Laps};
pub use custom::{BoxError, Client, Clients, SourceCall, SourceHit, ranking_of_hits};
pub use dispatch::{Dispatcher, QueuedRequest, WORKING_REQUESTS_KEPT};
pub use endpoint::Endpoint;
pub use error::{FetchError, Retry, suggests_outage};
pub use gauge::Gauge;
pub use health::{Halt, Health, LONGEST_LASTING_OUTAGE, OutagePolicy};
pub use judge_sender::JudgeSender;
pub use outbound::{Outbound, PermitGrant, PermitHolder, PermitSource};
pub use permits::{LoadSignal, Permits, Sample, Share, Survey};
pub use reader::ResponseReader;
pub use sender::{Sender, fetch_body, fetch_response};
pub use working_search::WorkingSearch;

/// The deepest nesting of lists and objects that a response may have.
const MOST_JSON_DEPTH: usize = 128;
/// The size that a response may have once it is unzipped.
pub const MOST_RESPONSE_BYTES: usize = 64 << 20;
