//! How far a leaderboard's winner can be trusted.

mod agreement;
mod axes;
#[cfg(test)]
mod calibration;
mod coverage;
mod cross_validation;
mod failures;
mod findings;
mod hold_out;
mod labelling;
mod of_grid;
mod of_labels;
mod of_search;
mod sample;
mod short_pages;
mod ties;
mod warnings;

pub use self::agreement::{Agreement, machine_warnings};
pub use self::coverage::UNJUDGED_ADVICE;
pub(crate) use self::cross_validation::cross_validated_gain;
pub(crate) use self::failures::FailureCounts;
pub(crate) use self::findings::CONFIDENCE;
pub use self::findings::{AxisEffect, Gain, NearestSetting, Verdict};
pub use self::labelling::{CONFIRMED, Confirmation, Labelling, LabellingStatus};
pub(crate) use self::of_grid::GridFolds;
pub(crate) use self::of_search::search_verdict;
pub(crate) use self::sample::sample_rankings;
pub use self::short_pages::page_size;
pub(crate) use self::short_pages::short_pages;
pub(crate) use self::warnings::{Circumstances, qualify};
