//! Connects a run that tries part of its grid with the strategy that chooses that part.

mod constraints;
mod model;
mod observed;
mod rankings;

pub use self::model::SearchModel;
pub use self::observed::ObservedScores;
