//! Writes a job file for someone who does not know its format.
//!
//! The text is the only state. Each step reads what it needs from the text and changes a few of its
//! fields, so steps and edits by hand can follow each other in any order.

mod curl;
mod fields;
mod hits;
mod numbers;
mod request;
mod variables;

pub use self::fields::{FileField, set_budget};
pub use self::hits::{HitField, Role, Sample, complete_from_response, pick};
pub use self::numbers::{
    TunableNumber, TunedAxis, set_values, tunable_numbers, tune, tuned_axes, untune,
};
pub use self::request::{PastedRequest, paste_request};
pub use self::variables::variable_names;

/// The text that the steps begin with.
pub const EMPTY_JOB: &str =
    "{\n  jobName: \"tuning\"\n  metrics: [\"nDCG@10\", \"P@5\", \"Judged@10\"]\n}\n";

#[cfg(test)]
mod tests;
