//! The last step of a run with partial labels: it estimates the unjudged hits, and assesses the labels.
//!
//! An estimate rests on how all settings rank a hit, so it has to wait for the last ranking. So do the
//! scores under a judge's grades, which come after the rankings that they are for.

use std::sync::Arc;

use rufous_analysis::labelling::Study;
use rufous_analysis::table::MetricTables;
use rufous_analysis::{in_background, stored_judgements};
use rufous_judging::{Estimates, JudgementSet};
use rufous_metrics::{Judgements, Score, Scratch};
use rufous_model::{Fetched, Plan, Row, SourceRow, content_hash};
use rufous_store::{Assessed, Commit, Detail, PartRef, Record, ResultsError, Run, Tally};

use crate::{CustomMetrics, RowScorer};

/// Marks the name of a part whose scores hold estimates.
const ESTIMATED: &str = "-estimated-";

/// What estimating gives, to be journalled.
#[derive(Default)]
pub(crate) struct Estimation {
    pub records: Vec<Record>,
    /// The parts that those records replace.
    pub replaced: Vec<PartRef>,
}

/// Writes the run's parts again with the scores under its final judgements and estimates, where those
/// differ, and measures its draws.
pub(crate) async fn estimate(
    run: &Run,
    custom_metrics: &CustomMetrics,
) -> Result<Estimation, ResultsError> {
    let (plan, mut estimation) = (&run.plan, Estimation::default());
    if run.history.assessed.is_some() || !(plan.estimates() || plan.applied_set.is_some()) {
        return Ok(estimation);
    }
    let set = JudgementSet::as_applied(&run.store, plan).await?;
    let has_new_grades = run.history.judged.is_some();
    if !plan.estimates() && set.draws().is_empty() && !has_new_grades {
        return Ok(estimation);
    }
    let study = Study::read(run).await?;
    let assess = move || {
        let evidence = study.evidence(&set);
        let estimates = study.estimates(&evidence);
        // A first metric that takes no estimates has no assessment.
        let assessment = study.assess(&evidence, 0).ok();
        let (labelling, confirmation) =
            assessment.map(|it| (it.labelling, it.confirmation)).unzip();
        let assessed = Assessed {
            unjudged_pairs: estimates.unjudged(),
            labelling: labelling.map(Into::into),
            confirmation: confirmation.flatten().map(|(setting, it)| (setting, it.into())),
            machine_pairs: evidence.machine_pairs(),
            agreement: evidence.agreement().map(Into::into),
        };
        (estimates, assessed)
    };
    let (estimates, assessed) = in_background(assess).await;
    if plan.estimates() || has_new_grades {
        let judgements = stored_judgements(run).await?;
        let scorer = has_new_grades
            .then(|| RowScorer::new(plan.clone(), judgements.clone(), custom_metrics));
        let scorer = scorer.transpose()?;
        let update = |row: &mut Row, scratch: &mut Scratch| {
            if let Some(scorer) = &scorer {
                *row = scorer.rescored(row, scratch);
            }
            let is_estimated = plan.estimates() && estimate_row(plan, row, &estimates, &judgements);
            is_estimated || has_new_grades
        };
        for commit in &run.history.commits {
            if let Some(estimated) = update_part(run, commit, &update).await? {
                estimation.records.push(Record::Estimated(estimated));
                estimation.replaced.push(commit.part.clone());
            }
        }
    }
    estimation.records.push(Record::Assessed(Box::new(assessed)));
    Ok(estimation)
}

/// Writes a part again under a new name. Returns `None` if `update` says of no row that it has changed.
async fn update_part(
    run: &Run,
    commit: &Commit,
    update: &(dyn Fn(&mut Row, &mut Scratch) -> bool + Sync),
) -> Result<Option<Commit>, ResultsError> {
    let mut rows = run.read_part(&commit.part, Detail::Rankings).await?;
    let (mut has_changed, mut scratch) = (false, Scratch::default());
    for row in &mut rows {
        has_changed |= update(row, &mut scratch);
    }
    if !has_changed {
        return Ok(None);
    }
    let old = &commit.part;
    let stem = old.name.trim_end_matches(".part").split(ESTIMATED).next().unwrap_or_default();
    let unique = content_hash(format!("{} {} {}", old.name, run.id, run.history.epoch).as_bytes());
    let written = run.write_part(&format!("{stem}{ESTIMATED}{}.part", &unique[..8]), &rows).await?;
    let part = PartRef { is_derived: old.is_derived, settings: old.settings, ..written };
    Ok(Some(Commit { part, tally: Tally::of(&rows), ..commit.clone() }))
}

/// Estimates a row's scores, and its sources'. Returns whether any has changed.
fn estimate_row(
    plan: &Plan,
    row: &mut Row,
    estimates: &Estimates,
    judgements: &Judgements,
) -> bool {
    let index = row.element.query as usize;
    let query = &plan.queries[index];
    let judged = query.judged_as.as_ref().and_then(|name| judgements.query(name));
    let estimated = |fetched: &Option<Arc<Fetched>>, scores: &[Score]| {
        let ids = fetched.iter().flat_map(|fetched| fetched.ranking.ids());
        let graded = |id| (id, judged.and_then(|query| judgements.given_grade(query, id)));
        let hits =
            Vec::from_iter(ids.filter(|id| plan.scoring.keeps_hit(&query.id, id)).map(graded));
        let mut new = scores.to_vec();
        estimates.apply(index, &hits, &mut new);
        (new != scores).then_some(new)
    };
    let mut has_changed = false;
    for source in &mut row.sources {
        if let Some(scores) = estimated(&source.fetched, &source.scores) {
            *source = Arc::new(SourceRow { scores, ..SourceRow::clone(source) });
            has_changed = true;
        }
    }
    let Some(scores) = estimated(&row.fetched, &row.scores) else { return has_changed };
    row.scores = scores;
    true
}

/// Scores the run anew if its stored scores lack estimates, or the grades that a judge has given since.
pub(crate) async fn estimated_tables(run: &Run) -> Result<Option<MetricTables>, ResultsError> {
    match Study::has_partial_labels(&run.plan) {
        true => Study::estimated_tables(run).await.map(Some),
        false => Ok(None),
    }
}
