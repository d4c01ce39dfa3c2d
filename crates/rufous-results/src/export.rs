//! Writes a run's rows for other tools.

use std::io::Write;

use rufous_formats::export::{
    Details, ParquetWriter, Table, write_csv, write_csv_header, write_json_lines, write_trec_run,
};
use rufous_model::{Plan, Query, Row};
use rufous_store::ResultsError;

use crate::{Results, Rows};

/// The formats that [`Results::export`] writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A JSON object for each row.
    JsonLines,
    /// A table with a line for each row or, with the rankings, for each hit.
    Csv,
    /// The columns of CSV, with types.
    Parquet,
    /// One setting's rankings as a TREC run: the best one's, unless another is selected.
    Trec,
}

/// What an export wrote.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Export {
    /// How many rows were read.
    pub rows: u64,
    /// How many of them failed.
    pub failed: u64,
    /// What the output does not show by itself.
    pub warnings: Vec<String>,
}

enum RowWriter<'a, W: Write + Send> {
    JsonLines(&'a Details, W),
    Csv(Table<'a>, W),
    Parquet(Table<'a>, Box<ParquetWriter<W>>),
    Trec(W),
}

impl<'a, W: Write + Send> RowWriter<'a, W> {
    fn start(
        format: ExportFormat,
        plan: &'a Plan,
        details: &'a Details,
        mut out: W,
    ) -> std::io::Result<Self> {
        let table = Table::new(plan, details);
        Ok(match format {
            ExportFormat::JsonLines => Self::JsonLines(details, out),
            ExportFormat::Csv => {
                write_csv_header(&table, &mut out)?;
                Self::Csv(table, out)
            }
            ExportFormat::Parquet => {
                let file = ParquetWriter::new(&table, out)?;
                Self::Parquet(table, Box::new(file))
            }
            ExportFormat::Trec => Self::Trec(out),
        })
    }

    fn write(&mut self, plan: &Plan, rows: &[Row]) -> std::io::Result<()> {
        match self {
            Self::JsonLines(details, out) => write_json_lines(plan, rows, details, out),
            Self::Csv(table, out) => write_csv(table, rows, out),
            Self::Parquet(table, file) => file.write(table, rows),
            Self::Trec(out) => rows.iter().try_for_each(|row| write_trec_run(plan, row, out)),
        }
    }

    fn finish(self) -> std::io::Result<()> {
        if let Self::Parquet(_, file) = self { file.finish() } else { Ok(()) }
    }
}

impl Results {
    /// Writes the selected rows to `out` in a fixed order, as `rufous export` does.
    /// The writes are small and block, so give it a buffered writer.
    pub async fn export(
        &self,
        format: ExportFormat,
        mut selection: Rows,
        mut out: impl Write + Send,
    ) -> Result<Export, ResultsError> {
        if format == ExportFormat::Trec {
            selection.with_ids = true;
            if selection.setting.is_empty() {
                selection = selection.setting("best");
            }
        }
        let expects_row_per_query = !selection.setting.is_empty() && selection.is_of_all_queries();

        let plan = &*self.run.plan;
        let mut reader = self.rows(selection).await?;
        let details = reader.details.clone();
        let mut writer = RowWriter::start(format, plan, &details, &mut out)?;
        let mut export = Export::default();
        while let Some(rows) = reader.next_stored().await? {
            export.rows += rows.len() as u64;
            export.failed += rows.iter().filter(|row| row.failure.is_some()).count() as u64;
            writer.write(plan, &rows)?;
        }
        writer.finish()?;
        out.flush()?;

        let (tried, queries) = (export.rows, plan.queries.len() as u64);
        if expects_row_per_query && plan.search.is_some() && tried < queries {
            let warning =
                format!("the search tried this setting on {tried} of the {queries} queries");
            export.warnings.push(warning);
        }
        if format != ExportFormat::Trec && self.run.has_estimates() {
            let warning = "these scores hold estimates for the unjudged hits";
            export.warnings.push(warning.to_owned());
        }
        if format == ExportFormat::Trec {
            export.warnings.extend(trec_warnings(plan, export.failed));
        }
        Ok(export)
    }
}

fn trec_warnings(plan: &Plan, failed: u64) -> Vec<String> {
    let mut warnings = Vec::new();
    if failed > 0 {
        warnings.push(format!("{failed} queries failed under this setting, and have no lines"));
    }
    let has_space =
        |query: &Query| query.judged_as.as_ref().unwrap_or(&query.id).contains(char::is_whitespace);
    if plan.queries.iter().any(has_space) {
        let warning = "a TREC run cannot hold spaces in a query's name, so they are written as %20";
        warnings.push(warning.to_owned());
    }
    warnings
}
