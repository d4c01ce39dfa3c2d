//! Says what a query file holds of its logs.

use rufous_results::WrittenQueries;

use crate::words::{count, grouped};

pub fn outcome(queries: &WrittenQueries) -> String {
    format!(
        "Wrote {} of {}, which stand for {}.",
        grouped(queries.written),
        count(queries.distinct, "distinct query", "distinct queries"),
        count(queries.searches, "search", "searches")
    )
}

pub fn warning(queries: &WrittenQueries) -> Option<String> {
    let searches = count(queries.empty, "search has", "searches have");
    (queries.empty > 0).then(|| format!("{searches} no text, and so no place among the queries"))
}
