//! Judgement sets, and what can be said of settings while most of their hits are unjudged.
//!
//! 1. A [`Pool`] holds every hit of every setting, and describes each by how the settings rank it.
//! 2. A [`GradeModel`] learns from the labels so far which grade to expect of the others.
//! 3. [`Scores`] are the settings' expected scores under that model.
//! 4. [`Doubt`] says which settings may win, and which labels would best tell them apart.
//! 5. Labels that were chosen by that rule cannot back an interval. A [`draw`] at random can.
//!
//! Grades may also come from a model as the [`judge`], or from [`clicks`].

mod agreement;
pub mod clicks;
mod disputes;
mod doubt;
pub mod draw;
mod estimates;
mod evidence;
mod features;
mod grade_model;
pub mod judge;
mod pool;
mod sampling;
mod scores;
mod set;
mod traffic;

pub use agreement::krippendorff_alpha;
pub use doubt::Doubt;
pub use estimates::Estimates;
pub use evidence::{Grades, Opinion, QueryGrades};
pub use features::Pool;
pub use grade_model::GradeModel;
pub use pool::{Pair, PooledQuery};
pub use scores::Scores;
pub use set::{JudgedPair, JudgementSet, RecordedDraw};
pub use traffic::{LoggedQuery, Traffic};
