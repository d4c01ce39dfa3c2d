//! Asks a job's model for grades, and stores each in the judgement set as it arrives.
//!
//! The set also holds what each question has cost, so a run that was killed knows what is left of its
//! budget, and no grade is paid for twice.

mod asker;
mod choice;
mod probe;
mod reuse;
mod session;
mod turns;
mod usage;

pub use self::probe::{CheckedJudge, JudgeProbe};
pub use self::session::{JudgeAccess, JudgeError};
pub(crate) use self::turns::{due_turn, steering_turn};
pub use self::turns::{judge_stored_run, take_turn};
pub use self::usage::JudgeUsage;
