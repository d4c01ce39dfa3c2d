//! Makes a new run out of a stored one, as a rescore and a fresh read do.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use rufous_job::layers::Layer;
use rufous_judging::JudgementSet;
use rufous_model::{Diagnostic, Element, Plan, Row};
use rufous_store::{Commit, Record, Refreshed, ResultsError, Reuse, Run, Tally, Usage};

use crate::rejudge::rejudge;
use crate::{CustomMetrics, JobReport, Judged, RowScorer, RunEnd, RunWriter, describe_metrics};

/// The prefix of warnings inherited from the old run. Stored runs hold it, so it is part of the
/// format.
const INHERITED: &str = "when the rankings were fetched: ";

/// Builds a new run from the old run's parts, except those that are replaced or dropped. Nothing is
/// written until a part is replaced, and readers do not see the run until it is finished.
pub struct DerivedRun<'a> {
    old: &'a Run,
    plan: Arc<Plan>,
    judged: Judged,
    new: Option<Run>,
    /// The new commits, by the index of the old commit that each replaces.
    replaced: BTreeMap<usize, Commit>,
    keeps_drift_check: bool,
    began: Instant,
}

/// What the journal of a derived run says besides its parts.
pub struct Derivation {
    /// Present if a fresh read made it.
    pub refreshed: Option<Refreshed>,
    pub stale: Arc<BTreeSet<Element>>,
    pub warnings: Vec<String>,
}

impl<'a> DerivedRun<'a> {
    pub(crate) fn new(old: &'a Run, plan: Arc<Plan>, judged: Judged) -> Self {
        Self {
            old,
            plan,
            judged,
            new: None,
            replaced: BTreeMap::new(),
            keeps_drift_check: true,
            began: Instant::now(),
        }
    }

    /// Starts a run with the old one's metrics and labels, and with `replacing` for its judgement
    /// file if given.
    pub async fn with_judgements(
        old: &'a Run,
        replacing: Option<Layer>,
        warnings: &mut Vec<String>,
    ) -> Result<Self, ResultsError> {
        let mut plan = old.loaded_plan().await?;
        let set = JudgementSet::as_applied(&old.root_store().await?, &plan).await?;
        let files = [Vec::from_iter(replacing), Vec::new()];
        let (judged, _) = rejudge(old, &mut plan, files, &set, warnings).await?;
        Ok(Self::new(old, plan, judged))
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    pub fn scorer(&self, custom_metrics: &CustomMetrics) -> Result<RowScorer, Diagnostic> {
        RowScorer::new(self.plan.clone(), self.judged.judgements.clone(), custom_metrics)
    }

    /// Returns whether any part has been replaced.
    pub fn has_changes(&self) -> bool {
        !self.replaced.is_empty()
    }

    /// Writes `rows` in place of the part of the old run's commit with this index.
    pub async fn replace_part(&mut self, index: usize, rows: &[Row]) -> Result<(), ResultsError> {
        let commit = &self.old.history.commits[index];
        let part = self.get_or_create_run().await?.write_part(&commit.part.name, rows).await?;
        self.replaced.insert(index, Commit { part, tally: Tally::of(rows), ..commit.clone() });
        Ok(())
    }

    /// Leaves the drift check's parts out, since the check would mistake refetched rankings for
    /// drift.
    pub fn drop_drift_check(&mut self) {
        self.keeps_drift_check = false;
    }

    async fn get_or_create_run(&mut self) -> Result<&Run, ResultsError> {
        let run = match self.new.take() {
            Some(run) => run,
            None => self.old.create_derived(self.plan.clone(), &self.judged.files()).await?,
        };
        Ok(self.new.insert(run))
    }

    /// Commits all parts and ends the run. They go in one journal entry, so an interrupted run has
    /// no rows.
    pub async fn finish(
        mut self,
        derivation: Derivation,
    ) -> Result<(Run, JobReport), ResultsError> {
        let old = self.old;
        let run = self.get_or_create_run().await?.clone();
        let index_version = old.history.index_version().map(str::to_owned);
        let mut records: Vec<_> = old.history.rounds.iter().cloned().map(Record::Round).collect();
        records.push(Record::Reuse(Reuse { index_version, ..Reuse::default() }));
        records.extend(derivation.refreshed.map(Record::Refreshed));
        records.extend(old.history.may_mix_indexes.then_some(Record::IndexChanged));
        records.push(Record::Stale(derivation.stale));
        let warnings = derivation.warnings.into_iter().chain(inherited_warnings(old));
        records.extend(warnings.map(Record::Warning));
        for (index, commit) in old.history.commits.iter().enumerate() {
            if let Some(replaced) = self.replaced.remove(&index) {
                records.push(Record::Commit(replaced));
            } else if self.keeps_drift_check || !old.history.kind_of(commit).is_drift_check() {
                run.copy_part(old, &commit.part).await?;
                records.push(Record::Commit(commit.clone()));
            }
        }

        let mut writer = RunWriter::new(run);
        writer.take_over().await?;
        for record in records {
            writer.record(record);
        }
        writer.flush(Usage::default()).await?;

        let mut report = JobReport::new(writer.run());
        report.batches = writer.run().history.commits.len() as u64;
        report.warnings.clone_from(&writer.run().history.warnings);
        report.seconds = self.began.elapsed().as_secs_f64();
        describe_metrics(&self.plan, self.judged.judgements, &mut report);
        writer.finish(&RunEnd::Finished, Usage::default(), &mut report).await?;
        Ok((writer.run().clone(), report))
    }
}

/// Lists the warnings from when the rankings were fetched, which still apply. Warnings that an
/// earlier rescore added are dropped.
fn inherited_warnings(old: &Run) -> impl Iterator<Item = String> {
    old.history.warnings.iter().filter_map(|warning| match old.rescored_from {
        None => Some(format!("{INHERITED}{warning}")),
        Some(_) => warning.starts_with(INHERITED).then(|| warning.clone()),
    })
}
