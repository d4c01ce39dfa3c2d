//! Result tables, aggregation and the choice of the best setting.

mod best;
pub mod check;
pub mod compare;
mod counting;
mod curl;
mod drift;
mod error;
pub mod export;
mod kolibri;
mod layers;
mod overview;
mod preflight;
mod rescore;
mod rounds;
mod scoring;
mod search;
mod so_far;
mod timings;
mod unjudged;
mod verdict;

pub use best::{Leaderboard, Standing, leaders};
pub use curl::curl_command;
pub use drift::drift_warnings;
pub use error::AnalysisError;
pub use export::{ResultRow, result_row};
pub use kolibri::{WrapUp, execute, wrap_up};
pub use layers::Layer;
pub use overview::{Estimates, Measured, Overview, QueryChange, overview};
pub use rescore::{Changes, Rescored, rescore};
pub use rounds::{Next, first_round, known_good, next_round, retry_failed};
pub use scoring::{CustomMetric, Hits, Plugins, RowScorer, stored_judgements};
pub use search::Observed;
pub use so_far::{Leader, leader_so_far};
pub use timings::{ConnectionLatency, Percentiles, SettingLatency, Timings, timings};
pub use unjudged::{UnjudgedPair, unjudged_pairs, write_unjudged};
pub use verdict::{AxisEffect, Gain, SearchSummary, Verdict, decide};
