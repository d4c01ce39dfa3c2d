//! What a click log comes to once its events are counted.

use serde::Serialize;

/// How often one pair of query and document was shown at one position, and what came of that.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Exposure {
    /// An index into [`ClickLog::pairs`].
    pub pair: usize,
    /// From 0 for the top.
    pub place: usize,
    pub impressions: u64,
    /// The impressions that had a click, or any other action that counts.
    pub clicks: u64,
    /// The sum, over those impressions, of the highest weight among their actions.
    pub worth: f64,
}

#[derive(Debug, Default)]
pub struct ClickLog {
    /// Each query with a document that it has shown, in order.
    pub pairs: Vec<(String, String)>,
    /// In the order of the pairs.
    pub exposures: Vec<Exposure>,
    pub summary: LogSummary,
}

/// What the logs hold, and what of it could not be used.
#[derive(Debug, Default, Serialize)]
pub struct LogSummary {
    /// One for each application of a UBI log, and one for each table.
    pub sources: Vec<LogSource>,
    pub dropped: Vec<Dropped>,
    pub warnings: Vec<String>,
}

/// One source's records as they were read, before any was dropped.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LogSource {
    pub name: String,
    /// Its query records. A table has none.
    pub searches: Option<u64>,
    pub impressions: u64,
    pub clicks: u64,
    /// Its other actions that count, such as purchases.
    pub other_actions: u64,
    /// What it calls the top position, 0 or 1. Absent if it names no position.
    pub first_position: Option<u16>,
}

/// The records that were left out for one reason.
#[derive(Debug, Serialize)]
pub struct Dropped {
    pub reason: String,
    pub count: u64,
    /// The file and line of the first, where a single line shows the reason.
    pub first: Option<String>,
}
