//! Adds to a verdict all that qualifies it, so that it shows wherever the verdict does.

use rufous_store::{ResultsError, Run};

use super::coverage::unjudged_warning;
use super::findings::Verdict;
use super::of_labels::with_labels;
use super::sample::sample_rankings;
use super::short_pages::short_pages;
use crate::drift::drift_warnings;
use crate::judgements::stored_judgements;

/// What is known of a run besides its scores.
pub(crate) struct Circumstances {
    pub is_cut_short: bool,
    pub stale_rows: u64,
    pub failure_warnings: Vec<String>,
    pub segment_warnings: Vec<String>,
    /// The best setting by the metric with the index `target`, if there is one.
    pub best: Option<u64>,
    pub target: usize,
}

/// Qualifies the verdict that the scores alone give. The gravest warnings come first.
pub(crate) async fn qualify(
    verdict: Verdict,
    run: &Run,
    circumstances: Circumstances,
) -> Result<Verdict, ResultsError> {
    let Circumstances {
        is_cut_short,
        stale_rows,
        failure_warnings,
        segment_warnings,
        best,
        target,
    } = circumstances;
    let verdict = with_labels(verdict, run, target, best);
    let mut warnings = Vec::new();
    if is_cut_short {
        warnings.push(
            "these results rest on a part of the run; if it was cut short, resume it".to_owned(),
        );
    }
    if stale_rows > 0 {
        let rows = if stale_rows == 1 { "row is" } else { "rows are" };
        warnings.push(format!(
            "{stale_rows} {rows} stale: a fresh read could not recompute the old values"
        ));
    }
    if run.history.may_mix_indexes {
        warnings.push(
            "the index may have changed during the run, so the settings may not have searched the \
             same documents; a new run would tell"
                .to_owned(),
        );
    }
    warnings.extend(failure_warnings);
    if let Some(best) = best {
        warnings.extend(ranking_warnings(run, target, best).await?);
    }
    warnings.extend(drift_warnings(run).await?);
    warnings.extend(crate::guardrails::warnings(run, &verdict.guardrails));
    warnings.extend(segment_warnings);
    warnings.extend(verdict.warnings);
    let meets_guardrails = verdict.guardrails.iter().all(|guardrail| guardrail.met == Some(true));
    Ok(Verdict {
        beats_baseline: verdict.beats_baseline && meets_guardrails && !is_cut_short,
        cut_short: is_cut_short,
        warnings,
        ..verdict
    })
}

/// Warns if the winner's or the baseline's pages are short, and if the winner's hits are mostly
/// unjudged.
async fn ranking_warnings(
    run: &Run,
    target: usize,
    best: u64,
) -> Result<Vec<String>, ResultsError> {
    let plan = &run.plan;
    let samples = sample_rankings(run, [best, plan.grid.baseline().unwrap_or(best)]).await?;
    let mut warnings = short_pages(plan, &samples);
    if plan.metrics[target].formula.needs_judgements() && !plan.estimates_for(target) {
        let judgements = stored_judgements(run).await?;
        warnings.extend(unjudged_warning(plan, &judgements, &samples[0]));
    }
    Ok(warnings)
}
