//! Corrects a verdict whose scores rest on estimates, or that a draw has confirmed.

use rufous_store::Run;

use super::findings::{Gain, Verdict};
use super::labelling::{Confirmation, Labelling};

/// Adds what the run's labels show to the verdict on its `best` setting by the metric `target`.
pub(super) fn with_labels(
    mut verdict: Verdict,
    run: &Run,
    target: usize,
    best: Option<u64>,
) -> Verdict {
    let (plan, assessed) = (&run.plan, run.history.assessed.as_ref());
    let judged_by = plan.applied_set.as_ref().and_then(|set| set.judged_by);
    verdict.judged_by = judged_by.map(|kind| kind.judges().to_owned());
    let takes_estimates = plan.estimates_for(target);
    let Some(assessed) = assessed else {
        if takes_estimates {
            let warning = "unjudged hits count as not relevant until the run has come to its end";
            verdict.warnings.push(warning.to_owned());
        }
        return verdict;
    };
    let is_partly_judged = assessed.unjudged_pairs.get(target).is_some_and(|pairs| *pairs > 0);
    if takes_estimates && is_partly_judged {
        let optimistic = |gain| Gain { method: "estimated".to_owned(), optimistic: true, ..gain };
        verdict.gain = verdict.gain.map(optimistic);
        verdict.beats_baseline = false;
        // A test between queries would take the estimates for facts.
        (verdict.ties, verdict.tied) = (0, Vec::new());
        verdict.labelling = assessed.labelling.clone().filter(|_| target == 0).map(Labelling::from);
    }
    let Some((setting, stored)) = assessed.confirmation.as_ref().filter(|_| target == 0) else {
        return verdict;
    };
    let confirmation = Confirmation::from(stored.clone());
    if best == Some(*setting) && is_partly_judged {
        let Confirmation { value, low, high, confidence, .. } = confirmation;
        let method = "confirmed".to_owned();
        verdict.gain = Some(Gain { value, low, high, confidence, method, optimistic: false });
        verdict.beats_baseline = low > 0.0;
        verdict.judged_by = Some("people".to_owned());
        if confirmation.approximate {
            verdict.warnings.push(format!(
                "in {} a hit's effect depends on the others, so the draw's estimate is approximate",
                plan.metrics[target].name
            ));
        }
    }
    verdict.confirmation = Some(confirmation);
    verdict
}
