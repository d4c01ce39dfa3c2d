//! Lets a reader see stored rows under other judgements.

use rufous_model::Row;

/// Scores a row anew from its ranking.
pub type Rescoring<'a> = &'a (dyn Fn(&Row) -> Row + Sync);
