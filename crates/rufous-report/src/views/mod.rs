//! Turns results into views. Every sentence, number format and table is decided here, once.

mod answer;
pub mod check;
pub mod clicks;
pub mod comparison;
mod comparison_summary;
mod grid_charts;
mod grid_slices;
pub mod history;
pub mod job;
pub mod judgement_set;
pub mod judges;
pub mod labelling;
pub mod leaderboard;
mod phrases;
pub mod rankings;
pub mod report;
pub mod timings;
pub mod verdict;
