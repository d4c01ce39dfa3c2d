//! Result tables, aggregation and the choice of the best setting.

mod error;
mod kolibri;

pub use error::AnalysisError;
pub use kolibri::{WrapUp, execute, wrap_up};
