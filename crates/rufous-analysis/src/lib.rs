//! Result tables, aggregation and the choice of the best setting.

mod alone;
mod best;
pub mod check;
pub mod compare;
mod counting;
mod curl;
mod direct;
mod drift;
mod error;
pub mod export;
mod fan_out;
mod kolibri;
mod layers;
mod merging;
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

pub use alone::SourceStanding;
pub use best::{Leaderboard, Standing, leaders};
use curl::curl_command;
pub use direct::Direct;
pub use drift::drift_warnings;
pub use error::AnalysisError;
pub use export::{ResultRow, SourceResult, result_row};
pub use fan_out::{FanOut, fan_out};
pub use kolibri::{WrapUp, execute, wrap_up};
pub use layers::Layer;
pub use overview::{Estimates, Measured, Overview, QueryChange, overview};
pub use rescore::{Changes, Rescored, inherited_warnings, replace_judgements, rescore};
pub use rounds::{Next, first_round, known_good, next_round, retry_failed};
pub use scoring::{Answer, CustomMetric, Hits, Plugins, RowScorer, stored_judgements};
pub use search::Observed;
pub use so_far::{Leader, leader_so_far};
pub use timings::{ConnectionLatency, Percentiles, SettingLatency, Timings, timings};
pub use unjudged::{UnjudgedPair, unjudged_pairs, write_unjudged};
pub use verdict::{
    AxisEffect, ByConcept, ConceptGain, ConceptStanding, Gain, SearchSummary, Verdict, decide,
};
