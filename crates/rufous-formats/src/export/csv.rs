//! Exports rows as CSV.

use std::io::{self, Write};

use rufous_model::{Plan, Row};

use super::columns::column_names;
use crate::readers::guard_formula;

/// Writes records as CSV, and guards cells that a spreadsheet would run as formulas.
pub fn write_records(
    records: impl Iterator<Item = Vec<String>>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for record in records {
        writer.write_record(record.iter().map(|cell| guard_formula(cell).into_owned()))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

pub fn write_csv_header(plan: &Plan, out: &mut dyn Write) -> io::Result<()> {
    write_records([column_names(plan)].into_iter(), out)
}

/// Writes rows below the header that [`write_csv_header`] writes.
pub fn write_csv(plan: &Plan, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let record = |row: &Row| {
        let query = &plan.queries[row.element.query as usize];
        let mut record = vec![query.text.clone(), query.id.clone()];
        let params = 0..plan.grid.param_names().count();
        record.extend(params.map(|it| plan.grid.param(row.element.setting, it).text.clone()));
        record.extend(
            row.scores.iter().map(|score| score.map(|value| value.to_string()).unwrap_or_default()),
        );
        record
            .push(row.failure.as_ref().map(|failure| failure.kind.to_string()).unwrap_or_default());
        record
    };
    write_records(rows.iter().map(record), out)
}
