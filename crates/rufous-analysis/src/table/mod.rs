//! The one way to average scores. Start at [`ScoreTable`].

mod direction;
mod mean;
mod metric_tables;
mod paired;
mod per_setting;
mod query_scores;
mod run_kind;
mod score_table;
mod segments;
mod selection;
#[cfg(test)]
mod tests;

pub use self::direction::Direction;
pub use self::mean::WeightedMean;
pub use self::metric_tables::MetricTables;
pub use self::paired::{PairedScore, PairedScores, TIE};
pub(crate) use self::per_setting::PerSetting;
pub use self::query_scores::{QueryScores, SettingScore};
pub(crate) use self::run_kind::RunKind;
pub use self::score_table::ScoreTable;
pub use self::segments::Segments;
pub use self::selection::QuerySelection;
