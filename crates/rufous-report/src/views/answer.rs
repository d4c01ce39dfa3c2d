//! The one answer that a run gives, wherever it is shown.

use rufous_analysis::{LabellingStatus, Leaderboard, Verdict};

pub(super) const CUT_SHORT: &str =
    "The run was cut short or is still going, so it has no answer yet";

pub(super) const NONE_MEETS: &str = "No setting is shown to meet the guardrails";

/// What to do, by a run's verdict.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Advice {
    UseBest,
    KeepBaseline,
    AwaitEnd,
    /// The leader rests on estimates, and more labels can still decide.
    AwaitLabels,
    /// The leader has yet to be held against a guardrail on latency.
    AwaitLatency,
    /// Neither the best setting nor the baseline meets the guardrails.
    NoneMeets,
}

impl Advice {
    pub fn of_leaderboard(board: &Leaderboard) -> Self {
        match &board.verdict {
            Some(verdict) if verdict.cut_short || board.baseline.is_some() => {
                Self::against_baseline(verdict)
            }
            Some(verdict) if breaks_guardrail(verdict) => Self::NoneMeets,
            Some(verdict) if awaits_labels(verdict) => Self::AwaitLabels,
            Some(verdict) if awaits_latency(verdict) => Self::AwaitLatency,
            _ => Self::UseBest,
        }
    }

    /// Reads the verdict of a run that has a baseline.
    pub fn against_baseline(verdict: &Verdict) -> Self {
        if verdict.cut_short {
            Self::AwaitEnd
        } else if verdict.beats_baseline {
            Self::UseBest
        } else if breaks_guardrail(verdict) && baseline_breaks_guardrail(verdict) {
            Self::NoneMeets
        } else if awaits_labels(verdict) {
            Self::AwaitLabels
        } else if breaks_guardrail(verdict) {
            Self::KeepBaseline
        } else if awaits_latency(verdict) {
            Self::AwaitLatency
        } else if baseline_breaks_guardrail(verdict) {
            Self::UseBest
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

pub(super) fn breaks_guardrail(verdict: &Verdict) -> bool {
    verdict.guardrails.iter().any(|guardrail| guardrail.met == Some(false))
}

pub(super) fn baseline_breaks_guardrail(verdict: &Verdict) -> bool {
    verdict.guardrails.iter().any(|guardrail| guardrail.baseline_met == Some(false))
}

fn awaits_latency(verdict: &Verdict) -> bool {
    verdict.guardrails.iter().any(|guardrail| guardrail.met.is_none())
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
