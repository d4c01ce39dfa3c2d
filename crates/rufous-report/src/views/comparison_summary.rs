//! What a comparison comes to: its headline, and the facts that qualify it.

use rufous_analysis::CONFIRMED;
use rufous_analysis::compare::{ComparedSetting, Comparison, MetricComparison, Overlap};

use super::answer::{Advice, CUT_SHORT, NONE_MEETS, machine_judges};
use super::phrases::{FAILED_THROUGHOUT, UNJUDGED, WEIGHTLESS, failed_as_worst, left_out, setting};
use super::rankings::SideNames;
use super::verdict::gain_over_baseline;
use crate::view::{Text, quoted, text};
use crate::words::{queries, score};

/// Says what becomes of the comparison's own metric, and gives the run's answer if it has a bearing.
pub fn headline(comparison: &Comparison) -> Text {
    let metric = quoted(&comparison.metric);
    let Some(target) = comparison.metrics.iter().find(|own| own.name == comparison.metric) else {
        return text!["No query counts for ", metric, "."];
    };
    let mean = if comparison.weighted { text!["The weighted mean of ", metric] } else { metric };
    let (before, after) = (score(target.before), score(target.after));
    let (queries, finding) = (queries(target.queries as u64), finding(comparison, target));
    let mut headline =
        text![mean, format!(" goes from {before} to {after} over {queries}: {finding}.")];
    match (comparison.verdict.as_ref().map(Advice::against_baseline), &comparison.best) {
        (Some(Advice::AwaitEnd), _) => headline.push(text![" ", CUT_SHORT, "."]),
        (Some(Advice::NoneMeets), _) => headline.push(text![" ", NONE_MEETS, "."]),
        (Some(Advice::AwaitLabels | Advice::AwaitLatency), _) => {
            headline.push(" That is not confirmed, so there is no answer yet.")
        }
        (Some(Advice::KeepBaseline), _) => headline.push(" Keep the baseline."),
        (Some(Advice::UseBest), Some(best)) => headline.push(text![" Use ", setting(best), "."]),
        _ => {}
    }
    if let Some(judges) = comparison.verdict.as_ref().and_then(machine_judges) {
        headline.push(format!(" That is by {judges}."));
    }
    headline
}

/// Puts the tests into words. Where they disagree with the run's verdict, the verdict holds.
fn finding(comparison: &Comparison, target: &MetricComparison) -> &'static str {
    if is_overruled(comparison, target) {
        let is_guarded = comparison.verdict.as_ref().is_some_and(|it| !it.guardrails.is_empty());
        return if is_guarded {
            "no setting is shown to beat the baseline within the guardrails"
        } else {
            "no setting is shown to beat the baseline"
        };
    }
    let is_winner_shown = comparison.verdict.as_ref().is_some_and(|verdict| verdict.beats_baseline)
        && (comparison.before.picked_as_best || comparison.after.picked_as_best);
    let gain = comparison.verdict.as_ref().and_then(|verdict| verdict.gain.as_ref());
    let is_confirmed = gain.is_some_and(|gain| gain.method == CONFIRMED);
    let is_partly_judged = comparison
        .verdict
        .as_ref()
        .and_then(|it| it.labelling.as_ref())
        .is_some_and(|it| it.unjudged > 0);
    match &target.tests {
        _ if target.wins + target.losses == 0 => "no query's score changes",
        None => "too few to test",
        Some(_) if is_winner_shown && is_confirmed => {
            "a random draw of labels confirms the best setting's gain"
        }
        Some(_) if is_partly_judged => {
            "the tests cannot tell, since they take the estimates for facts"
        }
        Some(tests) if tests.significant && target.gain > 0.0 => "significantly better",
        Some(tests) if tests.significant => "significantly worse",
        Some(_) if is_winner_shown => {
            "the best setting's gain holds on queries that did not pick it"
        }
        Some(_) => "no significant difference",
    }
}

/// Returns whether a metric's tests put a setting above the baseline, although the run's verdict by
/// that metric shows no setting to beat it.
pub(super) fn is_overruled(comparison: &Comparison, result: &MetricComparison) -> bool {
    let gain = if comparison.before.is_baseline { result.gain } else { -result.gain };
    result.name == comparison.metric
        && gain > 0.0
        && result.tests.as_ref().is_some_and(|tests| tests.significant)
        && comparison.verdict.as_ref().is_some_and(|verdict| !verdict.beats_baseline)
}

/// Describes the two sides, the run's verdict, the overlap and the queries that are left out.
pub(super) fn facts(comparison: &Comparison, names: SideNames) -> Vec<Text> {
    let [first, second] = names.capitalised();
    let mut facts = vec![side(first, &comparison.before), side(second, &comparison.after)];
    facts.extend(verdict_on_best(comparison));
    facts.extend(comparison.overlap.as_ref().map(overlap));
    facts.extend(left_out(comparison.left_out.weightless as u64, WEIGHTLESS));
    facts.extend(left_out(comparison.left_out.unjudged as u64, UNJUDGED));
    facts.extend(left_out(comparison.left_out.failed as u64, FAILED_THROUGHOUT));
    facts
}

fn verdict_on_best(comparison: &Comparison) -> Option<Text> {
    let verdict = comparison.verdict.as_ref().filter(|verdict| !verdict.cut_short)?;
    let baseline = [&comparison.before, &comparison.after].into_iter().find(|it| it.is_baseline)?;
    let best = comparison.best.as_ref().filter(|best| **best != baseline.params)?;
    let within = if verdict.guardrails.is_empty() { "" } else { " within the guardrails" };
    Some(text![
        "The run's best mean",
        within,
        " is that of ",
        setting(best),
        ". ",
        gain_over_baseline(verdict)
    ])
}

fn side(name: &str, side: &ComparedSetting) -> Text {
    let mut parts = Vec::new();
    if !side.params.is_empty() {
        parts.push(setting(&side.params));
    }
    if side.is_baseline {
        parts.push("(baseline)".into());
    }
    if side.picked_as_best {
        parts.push("(best)".into());
    }
    if !parts.is_empty() {
        parts.push("in".into());
    }
    parts.push(quoted(&side.run));
    let mut line = text![name, ": ", Text::join(parts, " ")];
    if let Some(failed) = failed_as_worst(side.failed as u64) {
        line.push(text!["; ", failed]);
    }
    line
}

fn overlap(overlap: &Overlap) -> Text {
    let Overlap { depth, jaccard, rbo, identical, .. } = overlap;
    let all = queries(overlap.queries as u64);
    Text::from(format!(
        "Overlap of the top {depth}: Jaccard {jaccard:.3}, RBO {rbo:.3}; \
         identical for {identical} of {all}"
    ))
}
