//! Kolibri's executions over result files.

#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Execution {
    DoNothing,
}
