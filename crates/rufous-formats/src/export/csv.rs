//! Exports rows as CSV.

use std::io::{self, Write};

use rufous_model::Row;

use super::table::{Cell, Table};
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

pub fn write_csv_header(table: &Table, out: &mut dyn Write) -> io::Result<()> {
    write_records([table.names().map(str::to_owned).collect()].into_iter(), out)
}

/// Writes rows below the header that [`write_csv_header`] writes.
pub fn write_csv(table: &Table, rows: &[Row], out: &mut dyn Write) -> io::Result<()> {
    let text = |cell: Cell| match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => text.into_owned(),
        Cell::Number(number) => number.to_string(),
        Cell::Flag(flag) => flag.to_string(),
    };
    let lines = rows.iter().flat_map(|row| table.lines(row));
    write_records(lines.map(|cells| cells.map(text).collect()), out)
}
