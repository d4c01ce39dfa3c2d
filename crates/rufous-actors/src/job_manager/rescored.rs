//! The end of a rescored run, which has no JobManager but ends as any other run does.

use rufous_analysis::{AnalysisError, Rescored};
use rufous_store::{Ending, Record, Status, Usage};

use super::ending::{describe_metrics, sum_up};
use crate::JobReport;

/// Writes the run's result files, its ending and its summary.
pub async fn end_rescored(rescored: Rescored) -> Result<JobReport, AnalysisError> {
    let Rescored { run, mut journal, judgements, began } = rescored;
    let mut report = JobReport::new(&run);
    report.batches = run.history.commits.len() as u64;
    report.warnings.clone_from(&run.history.warnings);
    describe_metrics(&run.plan, judgements, &mut report);
    let mut ending = Ending { status: Status::Done, message: None };
    sum_up(&run, &mut ending, &mut report).await?;
    (report.status, report.seconds) = (ending.status, began.elapsed().as_secs_f64());
    journal.append(Usage::default(), vec![Record::Ended(ending)]).await?;
    run.write_summary(&report).await?;
    Ok(report)
}
