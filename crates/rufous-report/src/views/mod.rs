//! Turns results into views. Every sentence, number format and table is decided here, once.

mod answer;
pub mod check;
pub mod clicks;
pub mod comparison;
mod comparison_summary;
mod deployment;
pub mod explanation;
mod grid_charts;
mod grid_slices;
mod guardrails;
pub mod history;
pub mod job;
pub mod judgement_set;
pub mod judges;
pub mod labelling;
mod latency;
pub mod leaderboard;
pub mod phrases;
pub mod query_list;
pub mod query_log;
pub mod rankings;
pub mod report;
mod segments;
pub mod timings;
pub mod verdict;
