//! Finds the separator and the header of a CSV or TSV file whose column names are known.

mod row;
mod rows;

pub(super) use self::row::{TableRow, column_key};
pub(super) use self::rows::TableRows;
use super::messages::LineCounter;

pub(super) const SEPARATORS: [u8; 4] = [b'\t', b',', b';', b'|'];

/// How many rows from the top may hold the header.
const HEADER_ROWS: usize = 30;

/// A header, and the rows below it.
pub(super) struct HeadedTable<'a> {
    pub header: TableRow<'a>,
    rows: TableRows<'a>,
    lines_above: LineCounter,
}

impl<'a> HeadedTable<'a> {
    /// Tries the first rows under each separator, and takes the one that scores highest as the header.
    ///
    /// `score` gets a row, its separator and the number of rows above it. A row that scores 0 is no header.
    pub fn find(text: &'a str, score: impl Fn(&TableRow, u8, usize) -> usize) -> Option<Self> {
        let mut best = None;
        let mut best_score = 0;
        for separator in SEPARATORS {
            let mut rows = TableRows::new(text, separator);
            let mut lines_above = LineCounter::default();
            for rows_above in 0..HEADER_ROWS {
                let Some(row) = rows.next() else { break };
                let row_score = score(&row, separator, rows_above);
                if row_score > best_score {
                    best_score = row_score;
                    best = Some(Self { header: row.clone(), rows: rows.clone(), lines_above });
                }
                let is_excel_hint = row.get(0).starts_with("sep=");
                if !is_excel_hint {
                    lines_above.add(row.line);
                }
            }
        }
        best
    }

    pub fn separator(&self) -> u8 {
        self.rows.separator()
    }

    /// Returns the text below the header, and the line on which it starts.
    pub fn below(&self) -> (&'a str, usize) {
        self.rows.unread()
    }

    /// Returns the rows, without the repeats of the header that joining files leaves.
    pub fn rows(&self) -> impl Iterator<Item = TableRow<'a>> {
        self.rows.clone().filter(|row| !row.texts().eq(self.header.texts()))
    }

    /// Returns the warning about rows above the header, if there are any.
    pub fn warning(&self, file: &str) -> Option<String> {
        let what = format!("skipped, being above the header on line {}", self.header.line);
        self.lines_above.warning(file, &what)
    }
}
