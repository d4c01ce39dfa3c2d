//! Scores a run's stored rankings again, as a new run of the same job. No request is sent.

use std::sync::Arc;

use rufous_job::fit_merge_to_metrics;
use rufous_job::layers::Layer;
use rufous_judging::JudgementSet;
use rufous_metrics::{Scoring, Scratch};
use rufous_model::guardrail::add_guarded_metrics;
use rufous_model::{Formula, InputError, Plan, PlannedMetric};
use rufous_store::{Detail, ResultsError, Run};

use crate::rejudge::rejudge;
use crate::{CustomMetrics, Derivation, DerivedRun, JobReport};

/// What a rescore changes about the stored run.
pub struct Changes {
    /// Files that replace the run's judgements. If empty, the run's are kept.
    pub replacing: Vec<Layer>,
    /// Files that add to or override the judgements, applied in order.
    pub added: Vec<Layer>,
    pub metrics: Vec<PlannedMetric>,
    pub scoring: Scoring,
}

/// Scores a finished run's rankings again, and returns the report of the new run.
pub async fn rescore(old: &Run, changes: Changes) -> Result<JobReport, ResultsError> {
    let Changes { replacing, added, mut metrics, scoring } = changes;
    add_guarded_metrics(&mut metrics, &old.plan.guardrails);
    let mut plan = Plan { metrics, scoring, ..Plan::clone(&*old.loaded_plan().await?) };
    fit_merge_to_metrics(&mut plan);
    check_can_rescore(old, &plan)?;
    let mut warnings = Vec::new();
    let set = JudgementSet::latest(&old.root_store().await?, &plan).await?;
    let mut plan = Arc::new(plan);
    let (judged, mut unranked) =
        rejudge(old, &mut plan, [replacing, added], &set, &mut warnings).await?;
    let mut new = DerivedRun::new(old, plan, judged);
    let scorer = new.scorer(&CustomMetrics::new()).map_err(|problem| {
        InputError::in_file(&new.plan().judgements.file, problem).at_section("metrics")
    })?;

    let (mut scratch, mut most_hits) = (Scratch::default(), 0);
    for (index, commit) in old.history.commits.iter().enumerate() {
        let mut rows = old.read_part(&commit.part, Detail::Rankings).await?;
        for row in &mut rows {
            *row = scorer.rescored(row, &mut scratch);
            unranked.remove_ranked(row);
            most_hits = most_hits.max(row.fetched.as_ref().map_or(0, |it| it.ranking.len()));
        }
        new.replace_part(index, &rows).await?;
    }
    warnings.extend(unranked.warning());
    warnings.extend(depth_warnings(&old.plan, new.plan(), most_hits));
    let stale = old.history.stale.clone();
    let (_, report) = new.finish(Derivation { refreshed: None, stale, warnings }).await?;
    Ok(report)
}

fn check_can_rescore(old: &Run, plan: &Plan) -> Result<(), InputError> {
    if !old.history.is_finished() {
        return Err(InputError::new(old.location(), "it has not run to its end")
            .fix("complete it with `rufous run --resume`, or name a finished run's folder")
            .console_fix("resume it first"));
    }
    match plan.custom_metrics().next() {
        None => Ok(()),
        Some(name) => Err(InputError::new(
            old.location(),
            format!("custom:{name} can be computed only by the program that registers it"),
        )
        .fix("name the other metrics with --metric")
        .console_fix("run the job again")),
    }
}

fn depth_warnings(old: &Plan, new: &Plan, most_hits: usize) -> Vec<String> {
    let is_new =
        |metric: &&PlannedMetric| old.metrics.iter().all(|old| old.formula != metric.formula);
    let warning = |metric: &PlannedMetric| {
        let Formula::Ranked(ranked) = &metric.formula else { return None };
        let reach = match ranked.depth() {
            Some(depth) if depth <= most_hits => return None,
            Some(depth) => format!("looks at {depth} hits"),
            None => "has no cut-off".to_owned(),
        };
        Some(format!(
            "{} {reach}, but no stored ranking has more than {most_hits}; a run that asks for more may score otherwise",
            metric.name
        ))
    };
    new.metrics.iter().filter(is_new).filter_map(warning).collect()
}
