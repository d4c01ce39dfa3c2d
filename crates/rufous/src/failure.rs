//! Every way in which a command does not succeed, and its exit code.

use std::io;
use std::process::ExitCode;

use rufous::pipeline::PipelineError;
use rufous_model::{Diagnostic, InputError};
use rufous_store::{ResultsError, StoreError};

use crate::events;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Input(#[from] InputError),
    /// Bad input that no file holds.
    #[error(transparent)]
    Usage(#[from] Diagnostic),
    #[error("{0}")]
    Failed(String),
    #[error("elements lost to errors: {0}; --retry-failed asks for them again")]
    ElementsLost(u64),
    /// A pipeline ran to its end, but its jobs lost elements.
    #[error("{0}")]
    Incomplete(String),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Failure {
    pub fn usage(problem: &str, fix: &str) -> Self {
        Self::Usage(Diagnostic::new(problem).fix(fix))
    }

    fn into_diagnostic(self) -> Diagnostic {
        match self {
            Self::Input(error) => error.into(),
            Self::Usage(diagnostic) => diagnostic,
            other => Diagnostic::new(other.to_string()),
        }
    }

    pub fn exit(self) -> ExitCode {
        let (word, code) = match &self {
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Failed(_) | Self::Output(_) => ("error", 1),
            Self::Input(_) | Self::Usage(_) => ("error", 2),
            Self::ElementsLost(_) | Self::Incomplete(_) => ("warning", 3),
        };
        if crate::logging::is_json() {
            tracing::error!("{self}");
        } else if events::are_wanted() {
            events::error(&self.into_diagnostic());
        } else {
            eprintln!("{word}: {self}");
        }
        ExitCode::from(code)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Location { .. } => Self::Usage(error.diagnostic()),
            _ => Self::Failed(error.diagnostic().to_string()),
        }
    }
}

impl From<ResultsError> for Failure {
    fn from(error: ResultsError) -> Self {
        match error {
            ResultsError::Input(error) => error.into(),
            ResultsError::Store(error) => error.into(),
            ResultsError::Refused(diagnostic) => diagnostic.into(),
            ResultsError::Output(error) => io::Error::new(error.kind(), error).into(),
            other => Self::Failed(other.to_string()),
        }
    }
}

impl From<rufous::Error> for Failure {
    fn from(error: rufous::Error) -> Self {
        match error {
            rufous::Error::Store(error) => error.into(),
            rufous::Error::Refused(_) | rufous::Error::UnknownJob(_) => {
                Self::Usage(Diagnostic::new(error.to_string()))
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<PipelineError> for Failure {
    fn from(error: PipelineError) -> Self {
        let problems = Vec::from_iter(error.problems.iter().map(ToString::to_string));
        Self::Usage(Diagnostic::new(problems.join("\nerror: ")))
    }
}
