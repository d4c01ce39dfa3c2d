//! The latency of a run's finalists and its baseline, which were measured in turns.

mod comparison;
mod finalists;
mod turns;

pub use self::comparison::{LatencyComparison, MeasuredLatency};
pub use self::finalists::next_finalists;
pub(crate) use self::turns::LatencyTurns;
