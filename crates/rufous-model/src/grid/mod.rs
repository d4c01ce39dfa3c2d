//! The settings of a job: the points of its axes, and the rules that say which of those are sent.

mod allowed;
mod points;
mod rules;

pub use self::allowed::MOST_LISTED_POINTS;
pub use self::points::{Axis, AxisValue, Baseline, Grid};
pub use self::rules::{Activity, Census, Rules};
