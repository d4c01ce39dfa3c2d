//! What the text of an axis's value stands for.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ValueKind {
    Text,
    Number,
    /// A flag, null, list or object, as JSON text.
    Json,
    /// The setting has no value for the axis. The text is empty.
    Absent,
}
