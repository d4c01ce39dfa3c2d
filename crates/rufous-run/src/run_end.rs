//! The ways in which a run ends, in the user's words.

use std::time::Duration;

use rufous_client::{Halt, LONGEST_LASTING_OUTAGE};
use rufous_model::Diagnostic;
use rufous_store::{ResultsError, Status, StoreError};

use crate::judge::JudgeError;

/// How a run ends.
#[derive(Debug, Clone)]
pub enum RunEnd {
    /// It has no round left to run.
    Finished,
    /// It stops early with this status, for this reason.
    Stopped(Status, Diagnostic),
}

impl RunEnd {
    pub fn failed(reason: Diagnostic) -> Self {
        Self::Stopped(Status::Failed, reason)
    }

    pub fn cancelled() -> Self {
        Self::resumable(Status::Cancelled, "the job was cancelled".to_owned())
    }

    /// Ends a run that exceeded its time limit. `waiting` says what it was waiting for, if
    /// anything.
    pub fn timed_out(limit: Duration, waiting: Option<String>) -> Self {
        let limit = humantime::format_duration(limit);
        let waiting = waiting.map(|what| format!(" while {what}")).unwrap_or_default();
        Self::resumable(Status::TimedOut, format!("the job timed out after {limit}{waiting}"))
    }

    fn resumable(status: Status, problem: String) -> Self {
        let reason = Diagnostic::new(problem)
            .fix("what was committed is kept; --resume goes on from there")
            .console_fix("what was committed is kept; Resume goes on from there");
        Self::Stopped(status, reason)
    }

    /// Fails a run with a problem that must be fixed before it is resumed. `remedy` says how.
    pub fn until_mended(problem: String, remedy: &str) -> Self {
        let reason = Diagnostic::new(problem)
            .fix(format!("{remedy}; --resume then completes the job"))
            .console_fix(format!("{remedy}, and press Resume"));
        Self::failed(reason)
    }

    /// Fails a run whose service has gone bad in a way that waiting does not mend.
    pub fn halted(halt: &Halt) -> Self {
        let Halt { address, why, is_lost_login } = halt;
        if *is_lost_login {
            let problem =
                format!("{address} now refuses the credentials that it had accepted: {why}");
            return Self::until_mended(problem, "renew the login");
        }
        let waited = humantime::format_duration(LONGEST_LASTING_OUTAGE);
        let problem = format!("{address} went bad, and did not recover within {waited}: {why}");
        Self::until_mended(problem, "mend the service or its index")
    }

    pub fn of_judge(error: JudgeError) -> Self {
        match error {
            JudgeError::Halted { problem, remedy } => Self::until_mended(problem, remedy),
            JudgeError::Results(error) => Self::of_error(error),
        }
    }

    pub fn of_error(error: ResultsError) -> Self {
        match error {
            ResultsError::Store(StoreError::Io { .. }) => {
                Self::until_mended(error.to_string(), "mend the store")
            }
            ResultsError::Store(error) => Self::failed(error.diagnostic()),
            ResultsError::Input(error) => Self::failed(error.into()),
            ResultsError::Refused(reason) => Self::failed(reason),
            other => Self::failed(Diagnostic::new(other.to_string())),
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Stopped(Status::Failed, _))
    }
}
