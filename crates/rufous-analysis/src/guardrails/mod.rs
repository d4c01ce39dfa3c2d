//! Holds a run's settings against its guardrails. Start at [`GuardrailTable`].

mod findings;
mod outcomes;
mod shortlist;
mod table;
mod totals;

pub use self::findings::{Breach, GuardrailOutcome};
pub(crate) use self::outcomes::{outcomes, warnings};
pub use self::shortlist::Shortlist;
pub(crate) use self::table::GuardrailTable;
pub(crate) use self::totals::{Among, FOLDS, QuantityScope};
