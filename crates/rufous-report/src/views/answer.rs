//! The one answer that a run gives, wherever it is shown.

use rufous_analysis::{LabellingStatus, Leaderboard, Verdict};

pub(super) const CUT_SHORT: &str =
    "The run was cut short or is still going, so it has no answer yet";

/// What to do, by a run's verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Advice {
    UseBest,
    KeepBaseline,
    AwaitEnd,
    /// The leader rests on estimates, and more labels can still decide.
    AwaitLabels,
}

impl Advice {
    pub fn of_leaderboard(board: &Leaderboard) -> Self {
        match &board.verdict {
            Some(verdict) if verdict.cut_short || board.baseline.is_some() => {
                Self::against_baseline(verdict)
            }
            Some(verdict) if awaits_labels(verdict) => Self::AwaitLabels,
            _ => Self::UseBest,
        }
    }

    /// Reads the verdict of a run that has a baseline.
    pub fn against_baseline(verdict: &Verdict) -> Self {
        if verdict.cut_short {
            Self::AwaitEnd
        } else if verdict.beats_baseline {
            Self::UseBest
        } else if awaits_labels(verdict) {
            Self::AwaitLabels
        } else {
            Self::KeepBaseline
        }
    }
}

/// Names what a verdict rests on, as in "by a model's grades", unless that is people's judgement.
pub(super) fn machine_judges(verdict: &Verdict) -> Option<&'static str> {
    match verdict.judged_by.as_deref()? {
        "model" => Some("a model's grades"),
        "clicks" => Some("clicks"),
        _ => None,
    }
}

fn awaits_labels(verdict: &Verdict) -> bool {
    let is_measured = verdict.gain.as_ref().is_some_and(|gain| !gain.optimistic);
    match &verdict.labelling {
        // This is the model's answer, and the labels that are left to give are people's.
        _ if is_measured && machine_judges(verdict).is_some() => false,
        Some(it) => matches!(it.status, LabellingStatus::MoreLabels | LabellingStatus::Confirm),
        None => is_estimated(verdict),
    }
}

/// Returns whether the verdict's gain rests on estimates alone.
pub(super) fn is_estimated(verdict: &Verdict) -> bool {
    verdict.gain.as_ref().is_some_and(|gain| gain.method == "estimated")
}
