//! Predicts rankings, and from them the metric.
//!
//! A response's metric is one number that moves in steps, but its documents' scores are many, and
//! move smoothly with the setting. So each document of a query gets a Gaussian process, with one
//! kernel for all (`documents`). Rankings that are drawn from those give the metric's mean and
//! doubt under any setting (`query_model`). Responses that are left out show how far to trust that
//! beside the surrogate, and what it misses (`blend`).

mod belief;
mod blend;
mod documents;
mod model;
mod query_model;
mod responses;

pub(crate) use self::belief::RankingBelief;
pub use self::responses::{QueryRankings, RankingMetric, Rankings, Response};
