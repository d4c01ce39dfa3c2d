//! Corrects a verdict whose scores rest on estimates or on a model's grades, or that a draw has confirmed.

use rufous_model::{Formula, JudgeApi, LabelKind, Plan, PlannedMetric};
use rufous_store::{Assessed, Run};

use super::agreement::{Agreement, machine_warnings};
use super::findings::{Gain, Verdict};
use super::labelling::{CONFIRMED, Confirmation, Labelling};

/// Adds what the run's labels show to the verdict on its `best` setting by the metric `target`.
pub(super) fn with_labels(
    mut verdict: Verdict,
    run: &Run,
    target: usize,
    best: Option<u64>,
) -> Verdict {
    let plan = &run.plan;
    if !plan.metrics[target].formula.needs_judgements() {
        return verdict;
    }
    verdict.judged_by = plan.judged_by().map(|kind| kind.judges().to_owned());
    match &run.history.assessed {
        Some(assessed) => add_assessment(&mut verdict, assessed, plan, target, best),
        None if plan.estimates_for(target) => {
            let warning = "unjudged hits count as not relevant until the run has come to its end";
            verdict.warnings.push(warning.to_owned());
        }
        None => {}
    }
    for (kind, warning) in machine_warnings(&plan.judgements.kinds) {
        // The headline says so already.
        let is_known =
            kind == LabelKind::Model && verdict.judged_by.as_deref() == Some(kind.judges());
        verdict.warnings.extend((!is_known).then_some(warning));
    }
    verdict.warnings.extend(threshold_warning(plan));
    verdict
}

/// Warns of metrics for which any grade above 0 is relevant, where hardly any grade is 0.
fn threshold_warning(plan: &Plan) -> Option<String> {
    let kinds = &plan.judgements.kinds;
    let has_reranker = plan.judge().is_some_and(|judge| judge.api == JudgeApi::Rerank);
    let source = match kinds.contains_key(&LabelKind::Clicks) {
        true => "clicks",
        false if has_reranker && kinds.contains_key(&LabelKind::Model) => "a reranker",
        false => return None,
    };
    let lacks_threshold =
        |it: &&PlannedMetric| matches!(&it.formula, Formula::Ranked(it) if it.lacks_threshold());
    let metric =
        plan.metrics.iter().find(lacks_threshold).filter(|_| plan.scoring.threshold.is_none())?;
    Some(format!(
        "grades from {source} are hardly ever 0, so {} takes almost every judged hit for relevant; \
         name the least relevant grade, as in scoring: {{ threshold: 1.5 }}",
        metric.name
    ))
}

fn add_assessment(
    verdict: &mut Verdict,
    assessed: &Assessed,
    plan: &Plan,
    target: usize,
    best: Option<u64>,
) {
    let is_partly_judged = assessed.unjudged_pairs.get(target).is_some_and(|pairs| *pairs > 0);
    let is_estimated = plan.estimates_for(target) && is_partly_judged;
    let has_machine_grades = assessed.machine_pairs > 0;
    if is_estimated {
        withhold_claim(verdict, "estimated");
    }
    if target == 0 && (is_estimated || has_machine_grades) {
        verdict.labelling = assessed.labelling.clone().map(Labelling::from);
    }
    verdict.agreement = assessed.agreement.clone().map(Agreement::from);
    verdict.warnings.extend(verdict.agreement.as_ref().and_then(Agreement::warning));

    let Some((setting, stored)) = assessed.confirmation.as_ref().filter(|_| target == 0) else {
        return;
    };
    let confirmation = Confirmation::from(stored.clone());
    if best == Some(*setting) && (is_partly_judged || has_machine_grades) {
        let Confirmation { value, low, high, confidence, .. } = confirmation;
        let method = CONFIRMED.to_owned();
        verdict.gain = Some(Gain { value, low, high, confidence, method, optimistic: false });
        verdict.beats_baseline = low > 0.0;
        verdict.judged_by = Some(confirmation.judged_by.clone());
        if confirmation.approximate {
            verdict.warnings.push(format!(
                "in {} a hit's effect depends on the others, so the draw's estimate is approximate",
                plan.metrics[target].name
            ));
        }
    } else if has_machine_grades && !is_estimated {
        // People have unseated the model's winner, so its word on the next one is not taken.
        withhold_claim(verdict, "unconfirmed");
    }
    verdict.confirmation = Some(confirmation);
}

fn withhold_claim(verdict: &mut Verdict, method: &str) {
    let optimistic = |gain| Gain { method: method.to_owned(), optimistic: true, ..gain };
    verdict.gain = verdict.gain.take().map(optimistic);
    verdict.beats_baseline = false;
    // A test between queries would take the grades for facts.
    (verdict.ties, verdict.tied, verdict.nearest) = (0, Vec::new(), None);
}
