//! What can go wrong with stored data.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rufous_model::{Diagnostic, InputError};

/// Why the store could not be read or written.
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

impl StoreError {
    /// Returns the error with its fix, if it has one.
    #[doc(hidden)]
    pub fn diagnostic(&self) -> Diagnostic {
        let problem = Diagnostic::new(self.to_string());
        let Self::Damaged { key, .. } = self else { return problem };
        let path = Path::new(key);
        let folder = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
        let resume = |outcome: &str| {
            (problem.clone().fix(format!("`rufous run --resume` {outcome}")))
                .console_fix(format!("resuming the run {outcome}"))
        };
        match (folder, path.file_name().and_then(|name| name.to_str())) {
            (Some("parts"), _) => resume("asks for this part's elements again"),
            (Some("inputs"), _) | (_, Some("summary.json")) => resume("writes it again"),
            (Some("journal"), _) | (_, Some("plan.json")) => {
                problem.fix("restore it from a backup, or start a new run of the job")
            }
            (_, Some("manifest.json")) => {
                problem.fix("delete it and the result files beside it, and have them written again")
            }
            (Some("file" | "responses"), _) => problem
                .fix("delete it; the job's next run stores the documents that it meets again"),
            (Some(block), _) if block.len() == 6 && block.parse::<u64>().is_ok() => {
                problem.fix("restore it from a backup; it holds labels")
            }
            _ => problem.fix("restore it from a backup, or delete it"),
        }
    }
}

/// Why results could not be read, or a run could not be made of them.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum ResultsError {
    /// The store could not be read or written.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// One of the user's files is at fault.
    #[error(transparent)]
    Input(#[from] InputError),
    /// The request was refused, for example because it names a metric that the run lacks.
    #[error(transparent)]
    Refused(#[from] Diagnostic),
    /// The output could not be written.
    #[error("cannot write the output: {0}")]
    Output(#[source] Arc<io::Error>),
}

impl From<io::Error> for ResultsError {
    fn from(error: io::Error) -> Self {
        Self::Output(Arc::new(error))
    }
}
