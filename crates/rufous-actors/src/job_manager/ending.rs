//! How a job ends: its totals, its wrap-up and its last report.

use std::sync::Arc;
use std::time::Duration;

use rufous_analysis::{AnalysisError, decide, drift_warnings, result_row, timings, wrap_up};
use rufous_job::{Formula, Plan};
use rufous_metrics::{Judgements, Scorer};
use rufous_store::{Ending, Record, Run, Status, StoreError};

use super::State;
use crate::report::{JobReport, MetricReport};

const LEADERS: usize = 10;

pub(super) fn of_error(error: &AnalysisError) -> Ending {
    let message = match error {
        AnalysisError::Store(StoreError::Io { .. }) => {
            format!("{error}\n  fix: mend the store; --resume then completes the job")
        }
        _ => error.to_string(),
    };
    Ending { status: Status::Failed, message: Some(message) }
}

pub(super) fn timed_out(limit: Duration, waits_for: Option<String>) -> Ending {
    let waiting = waits_for.map(|what| format!(" while {what}")).unwrap_or_default();
    let message = format!(
        "the job timed out after {}{waiting}\n  what was committed is kept; --resume goes on from there",
        humantime::format_duration(limit)
    );
    Ending { status: Status::TimedOut, message: Some(message) }
}

pub(super) fn describe_metrics(plan: &Plan, judgements: Arc<Judgements>, report: &mut JobReport) {
    let Ok(scorer) = Scorer::new(plan.ranked_metrics(), &plan.scoring, judgements) else {
        return;
    };
    let mut ranked = scorer.describe();
    let mut describe = |formula: &Formula| match formula {
        Formula::Ranked(_) => ranked.next().unwrap_or_default(),
        Formula::Selected { calculation, key, .. } => format!("{calculation:?} of {key}"),
        Formula::Plugin(_) => "a custom metric".to_owned(),
    };
    let metrics = plan.metrics.iter().map(|metric| MetricReport {
        name: metric.name.clone(),
        description: describe(&metric.formula),
        ..Default::default()
    });
    report.metrics = metrics.collect();
    report.max_grade = scorer.max_grade();
}

impl State {
    pub(super) async fn end(
        &mut self,
        mut ending: Ending,
        mut report: JobReport,
        is_marked_open: bool,
    ) -> JobReport {
        if let Err(error) = self.conclude(&mut ending, &mut report).await {
            // The first cause is the one to tell.
            ending = if ending.status == Status::Failed { ending } else { of_error(&error) };
        }
        (report.status, report.message) = (ending.status, ending.message.clone());
        self.unwritten.push(Record::Ended(ending));
        let recorded = async {
            // Without the journal the run may be another's by now, and its summary too.
            if self.write().await? {
                self.run.write_summary(&report).await?;
                if is_marked_open {
                    self.run.mark_closed().await?;
                }
            }
            Ok(())
        };
        if let Err(error) = recorded.await
            && report.status != Status::Failed
        {
            (report.status, report.message) = (Status::Failed, of_error(&error).message);
        }
        if self.run.plan.return_rows {
            report.rows = Some(Arc::new(
                self.rows.values().map(|row| result_row(&self.run.plan, row)).collect(),
            ));
        }
        report
    }

    async fn conclude(
        &mut self,
        ending: &mut Ending,
        report: &mut JobReport,
    ) -> Result<(), AnalysisError> {
        self.running += self.ticked_at.elapsed();
        let written = self.write().await;
        self.describe(report);
        written?;
        sum_up(&self.run, ending, report).await
    }
}

/// Adds the totals to the report, and for a run that came to its end the leaderboard and the wrap-up.
pub(super) async fn sum_up(
    run: &Run,
    ending: &mut Ending,
    report: &mut JobReport,
) -> Result<(), AnalysisError> {
    let (board, tally) = decide(run, 0, LEADERS).await?;
    (report.scored, report.failed) = (tally.scored, tally.failed());
    for (metric, tally) in
        report.metrics.iter_mut().zip(&tally.metrics).filter(|(_, tally)| tally.count > 0)
    {
        (metric.count, metric.mean, metric.min, metric.max) =
            (tally.count, Some(tally.mean), Some(tally.min), Some(tally.max));
    }
    report.failures = tally.failures;
    let shown: Vec<_> = board.top.iter().chain(&board.baseline).map(|it| it.setting).collect();
    report.timings = Some(timings(run, LEADERS, &shown).await?);
    if ending.status.is_finished() {
        ending.status = if report.failed > 0 { Status::DoneWithFailures } else { Status::Done };
        report.elements = report.scored + report.failed;
        report.warnings.extend(drift_warnings(run).await?);
        report.leaderboard = Some(board);
        let wrapped = wrap_up(run).await?;
        (report.files, report.analysis) = (wrapped.files, wrapped.analysis);
        report.warnings.extend(wrapped.warnings);
    }
    Ok(())
}
