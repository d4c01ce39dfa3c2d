//! Connects a run that tries part of its grid with the strategy that chooses that part.

mod constraints;
mod label_worth;
mod model;
mod observed;
mod rankings;

pub use self::label_worth::LabelWorth;
pub use self::model::SearchModel;
pub use self::observed::ObservedScores;
