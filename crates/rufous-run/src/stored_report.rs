//! Converts a job's report to and from the summary that the store writes.
//!
//! The report is taken apart field by field, so a new field does not compile until someone has
//! decided whether it is stored.

use std::collections::BTreeMap;
use std::sync::Arc;

use rufous_formats::export::{ResultRow, SourceResult};
use rufous_store::summary::{
    StoredMetricReport, StoredResultRow, StoredSourceResult, StoredSummary,
};

use crate::report::{JobReport, MetricReport};

impl From<JobReport> for StoredSummary {
    fn from(report: JobReport) -> Self {
        let JobReport {
            id,
            job_name,
            results,
            started_at,
            status,
            message,
            console_message,
            elements,
            scored,
            failed,
            requests,
            repeats,
            reused,
            batches,
            restarts,
            seconds,
            timings,
            concurrency,
            failures,
            judge,
            warnings,
            metrics,
            formulas,
            max_grade,
            files,
            analysis,
            leaderboard,
            rows,
        } = report;
        Self {
            id: id.to_string(),
            job_name,
            results,
            started_at,
            status,
            message,
            console_message,
            elements,
            scored,
            failed,
            requests,
            repeats,
            reused,
            batches,
            restarts,
            seconds,
            timings: timings.map(Into::into),
            concurrency,
            failures: convert_values(failures),
            judge: judge.map(Into::into),
            warnings,
            metrics: metrics.into_iter().map(Into::into).collect(),
            formulas,
            max_grade,
            files,
            analysis,
            leaderboard: leaderboard.map(Into::into),
            rows: rows.map(|rows| rows.iter().map(store_row).collect()),
        }
    }
}

impl From<StoredSummary> for JobReport {
    fn from(summary: StoredSummary) -> Self {
        Self {
            id: summary.id.as_str().into(),
            job_name: summary.job_name,
            results: summary.results,
            started_at: summary.started_at,
            status: summary.status,
            message: summary.message,
            console_message: summary.console_message,
            elements: summary.elements,
            scored: summary.scored,
            failed: summary.failed,
            requests: summary.requests,
            repeats: summary.repeats,
            reused: summary.reused,
            batches: summary.batches,
            restarts: summary.restarts,
            seconds: summary.seconds,
            timings: summary.timings.map(Into::into),
            concurrency: summary.concurrency,
            failures: convert_values(summary.failures),
            judge: summary.judge.map(Into::into),
            warnings: summary.warnings,
            metrics: summary.metrics.into_iter().map(Into::into).collect(),
            formulas: summary.formulas,
            max_grade: summary.max_grade,
            files: summary.files,
            analysis: summary.analysis,
            leaderboard: summary.leaderboard.map(Into::into),
            rows: summary.rows.map(|rows| Arc::new(rows.into_iter().map(restore_row).collect())),
        }
    }
}

impl From<MetricReport> for StoredMetricReport {
    fn from(MetricReport { name, description, count, mean, min, max }: MetricReport) -> Self {
        Self { name, description, count, mean, min, max }
    }
}

impl From<StoredMetricReport> for MetricReport {
    fn from(stored: StoredMetricReport) -> Self {
        let StoredMetricReport { name, description, count, mean, min, max } = stored;
        Self { name, description, count, mean, min, max }
    }
}

fn convert_values<A, B: From<A>>(map: BTreeMap<String, A>) -> BTreeMap<String, B> {
    map.into_iter().map(|(key, value)| (key, value.into())).collect()
}

fn store_row(row: &ResultRow) -> StoredResultRow {
    let ResultRow {
        query,
        query_id,
        params,
        values,
        weight,
        held_out,
        metrics,
        failure,
        ids,
        sources,
        stale,
        ..
    } = row.clone();
    let sources = sources.into_iter().map(|(name, source)| (name, store_source(source))).collect();
    StoredResultRow {
        query,
        query_id,
        params,
        values,
        weight,
        held_out,
        metrics,
        failure,
        ids,
        sources,
        stale,
    }
}

fn store_source(SourceResult { metrics, failure, ids, .. }: SourceResult) -> StoredSourceResult {
    StoredSourceResult { metrics, failure, ids }
}

/// Converts a stored row through JSON, the only way to build a [`ResultRow`] from its fields
/// outside its own crate.
fn restore_row(row: StoredResultRow) -> ResultRow {
    let row = serde_json::to_value(row).and_then(serde_json::from_value);
    row.expect("a stored row has the keys of an exported one")
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};

    use rufous_model::{Audience, Diagnostic};
    use rufous_store::Status;
    use serde_json::{Value, json};

    use super::*;

    fn find_summaries(folder: &Path, found: &mut Vec<PathBuf>) {
        for entry in std::fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                find_summaries(&path, found);
            } else if path.ends_with("summary.json") {
                found.push(path);
            }
        }
    }

    /// Reads a summary as a report, and writes the report as a summary.
    fn rewrite(summary: &Value) -> Value {
        let stored: StoredSummary = serde_json::from_value(summary.clone()).unwrap();
        json!(StoredSummary::from(JobReport::from(stored)))
    }

    fn has_all_of(whole: &Value, part: &Value) -> bool {
        match (whole, part) {
            (Value::Object(_), Value::Object(part)) => part
                .iter()
                .all(|(key, part)| whole.get(key).is_some_and(|whole| has_all_of(whole, part))),
            (Value::Array(whole), Value::Array(part)) => {
                whole.len() == part.len() && whole.iter().zip(part).all(|(a, b)| has_all_of(a, b))
            }
            _ => whole == part,
        }
    }

    #[test]
    fn every_kept_summary_is_read_and_written_again_without_loss() {
        let mut paths = Vec::new();
        find_summaries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data"), &mut paths);
        assert!(paths.len() >= 10, "{paths:?}");
        for path in paths {
            let mut summary: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
            summary.as_object_mut().unwrap().shift_remove("format");
            summary.as_object_mut().unwrap().shift_remove("checksum");
            assert!(has_all_of(&rewrite(&summary), &summary), "{}", path.display());
        }
    }

    #[test]
    fn rows_are_stored_with_all_their_fields() {
        let rows = json!([{
            "query": "oak desk", "queryId": "7", "params": { "w": "1" }, "metrics": { "RR": null },
            "failure": "TIMEOUT", "ids": ["d1"], "stale": true,
            "values": { "w": 1 }, "weight": 2.5, "heldOut": true,
            "sources": { "a": { "metrics": { "RR": 0.5 }, "failure": null, "ids": ["d2"] } },
        }]);
        assert_eq!(rewrite(&json!({ "rows": rows }))["rows"], rows);
    }

    #[test]
    fn the_consoles_wording_is_stored_only_if_there_is_one() {
        let mut report = JobReport::default();
        assert!(json!(StoredSummary::from(report.clone())).get("consoleMessage").is_none());

        let reason = Diagnostic::new("stopped").fix("use --resume").console_fix("tick Resume");
        report.explain(Status::Cancelled, &reason);
        let summary = json!(StoredSummary::from(report));
        assert!(summary["consoleMessage"].as_str().unwrap().contains("tick Resume"));
        let read = JobReport::from(serde_json::from_value::<StoredSummary>(summary).unwrap());
        assert!(read.message_for(Audience::Console).unwrap().contains("tick Resume"));
        assert!(read.message_for(Audience::Terminal).unwrap().contains("use --resume"));
        assert!(json!(read).get("consoleMessage").is_none());
    }
}
