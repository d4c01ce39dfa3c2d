//! Writes a run's journal and summary. Jobs, rescores and fresh reads all go through it.

use rufous_store::{Ending, Journal, Record, ResultsError, Reuse, Run, Status, StoreError, Usage};

use crate::estimating::{Estimation, estimate};
use crate::totals::add_totals;
use crate::{CustomMetrics, JobReport, RunEnd};

/// Owns a run's journal, and keeps the run's history in step with what has been written.
pub struct RunWriter {
    run: Run,
    /// Absent before the run is taken over, after a write has failed, and after the ending.
    journal: Option<Journal>,
    pending: Vec<Record>,
    custom_metrics: CustomMetrics,
}

impl RunWriter {
    /// Makes a writer that writes nothing until it has taken the run over.
    pub fn new(run: Run) -> Self {
        Self { run, journal: None, pending: Vec::new(), custom_metrics: CustomMetrics::new() }
    }

    /// Lets it compute these metrics again, once a judge has added grades.
    pub fn with_custom_metrics(self, custom_metrics: CustomMetrics) -> Self {
        Self { custom_metrics, ..self }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    /// Takes the run over from whoever had it, and gives up its damaged parts, so that their
    /// batches run again. Returns how it had ended, if it had.
    pub async fn take_over(&mut self) -> Result<Option<Ending>, StoreError> {
        self.run.reload_history().await?;
        self.run.load_long_columns().await?;
        let ending = self.run.history.ending.clone();
        self.journal = Some(Journal::take_over(&mut self.run).await?);
        for (name, damage) in self.run.damaged_parts().await? {
            self.record(Record::Lost(name));
            self.record(Record::Warning(format!("{damage}; what it held is asked for again")));
        }
        self.flush(self.run.history.usage).await?;
        Ok(ending)
    }

    /// Adds a record to those that the next [`Self::flush`] writes.
    pub fn record(&mut self, record: Record) {
        self.pending.push(record);
    }

    /// Writes the pending records as one entry. Returns whether it wrote any.
    pub async fn flush(&mut self, usage: Usage) -> Result<bool, StoreError> {
        // A write that fails may have happened, so the journal is put back only after a success.
        let Some(mut journal) = self.journal.take_if(|_| !self.pending.is_empty()) else {
            return Ok(false);
        };
        let records = journal.append(usage, std::mem::take(&mut self.pending)).await?;
        self.run.history.usage = usage;
        for record in records {
            self.run.history.apply(record);
        }
        self.run.follow_judge();
        self.journal = Some(journal);
        Ok(true)
    }

    /// Adds the totals of the flushed rows to `report`, and then calls [`Self::close`].
    pub async fn finish(
        &mut self,
        end: &RunEnd,
        usage: Usage,
        report: &mut JobReport,
    ) -> Result<bool, ResultsError> {
        if matches!(end, RunEnd::Finished) {
            self.add_estimates(usage).await?;
        }
        add_totals(&self.run, matches!(end, RunEnd::Finished), report).await?;
        let reuse = self.run.history.reuse.clone().filter(|_| matches!(end, RunEnd::Finished));
        if let Some(reuse) = reuse.clone().filter(|reuse| !reuse.parts.is_empty()) {
            self.record(Record::Reuse(Reuse { parts: Vec::new(), ..reuse }));
        }
        let is_ours = self.close(end, usage, report).await?;
        if is_ours && reuse.is_some() {
            self.free_room(usage).await;
        }
        Ok(is_ours)
    }

    /// Journals the estimated scores of a run with partial labels, in place of the plain ones.
    async fn add_estimates(&mut self, usage: Usage) -> Result<(), ResultsError> {
        let Estimation { records, replaced } = estimate(&self.run, &self.custom_metrics).await?;
        self.pending.extend(records);
        if self.flush(usage).await? {
            for part in replaced {
                _ = self.run.delete_part(&part).await;
            }
        }
        Ok(())
    }

    /// Frees the room that a finished run took for earlier runs' rankings. The run is whole even if
    /// this fails, as it does without the right to delete.
    async fn free_room(&self, usage: Usage) {
        _ = self.run.delete_reused_answers().await;
        if usage.reused > 0 {
            _ = self.run.link_repeated_parts().await;
        }
    }

    /// Notes the end in `report`, journals it, and stores the report as the run's summary.
    /// Returns false if the journal is no longer ours: the summary may then be another process's.
    pub async fn close(
        &mut self,
        end: &RunEnd,
        usage: Usage,
        report: &mut JobReport,
    ) -> Result<bool, StoreError> {
        match end {
            RunEnd::Stopped(status, reason) => report.explain(*status, reason),
            RunEnd::Finished => {
                let has_failures = report.failed > 0;
                report.status = if has_failures { Status::DoneWithFailures } else { Status::Done };
                report.message = None;
                report.console_message = None;
            }
        }
        self.record(Record::Ended(Ending {
            status: report.status,
            message: report.message.clone(),
        }));
        let is_ours = self.flush(usage).await?;
        self.journal = None;
        if is_ours {
            self.run.write_summary(&report.clone().into()).await?;
            // The run is whole without it.
            _ = self.run.write_checkpoint().await;
        }
        Ok(is_ours)
    }
}
