//! What can go wrong with stored data.

#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    #[error("{location}: {problem}")]
    Location { location: String, problem: String },
    #[error("{key} does not exist")]
    NotFound { key: String },
    #[error("cannot {action} {key}: {cause}")]
    Io { action: &'static str, key: String, cause: String },
    #[error("{key} is damaged: {cause}")]
    Damaged { key: String, cause: String },
    #[error("{key} has format version {version}, which a newer Rufous wrote; upgrade to read it")]
    TooNew { key: String, version: u32 },
    #[error("another process has taken over {key}")]
    Fenced { key: String },
}
