//! Reads a table without a header: query, id and grade, or TREC's four columns as a spreadsheet
//! saves them.

use rufous_model::{InputError, JudgementFormat};

use super::columns::NAME_THE_COLUMNS;
use super::rows::{JudgementColumns, read_rows};
use crate::readers::foreign::{document_kind, wrong_format};
use crate::readers::judgements::collector::JudgementCollector;
use crate::readers::lines;
use crate::readers::messages::quote_value;
use crate::readers::table::{SEPARATORS, TableRow, TableRows};

/// Of separators that fit equally many rows, the one that queries hold least often comes first.
const PREFERRED_SEPARATORS: [u8; 4] = [b'\t', b';', b',', b'|'];

#[derive(Clone, Copy, PartialEq)]
struct Layout {
    separator: u8,
    width: usize,
}

impl Layout {
    /// Returns the layout that a separator gives the text.
    fn under(separator: u8, text: &str) -> Self {
        let rows = TableRows::new(text, separator);
        let has_constant = rows.clone().all(|row| matches!(row.get(1), "0" | "Q0"));
        let is_trec = has_constant && rows.clone().any(|row| row.cells.len() == 4);
        Self { separator, width: if is_trec { 4 } else { 3 } }
    }

    fn rows(self, text: &str) -> TableRows<'_> {
        TableRows::new(text, self.separator)
    }

    fn fits(self, row: &TableRow, collector: &JudgementCollector) -> bool {
        let commas_are_decimal = self.separator == b';';
        row.cells.len() == self.width
            && collector.parse_grade(row.get(self.width - 1), commas_are_decimal).is_ok()
    }
}

/// Returns the layout that fits the most rows, and their number.
fn best_layout(text: &str, collector: &JudgementCollector) -> Option<(Layout, usize)> {
    let mut best: Option<(Layout, usize)> = None;
    for separator in PREFERRED_SEPARATORS {
        if !text.contains(char::from(separator)) {
            continue;
        }
        let layout = Layout::under(separator, text);
        let count = layout.rows(text).filter(|row| layout.fits(row, collector)).count();
        if count > best.map_or(0, |(_, most)| most) {
            best = Some((layout, count));
        }
    }
    best
}

/// Counts the rows that are judgements under the separator that fits best.
pub(super) fn count_rows(text: &str, collector: &JudgementCollector) -> usize {
    best_layout(text, collector).map_or(0, |(_, count)| count)
}

/// Chooses the layout that fits the most rows. Revision 0 took the first that fits the first row.
fn choose_layout(text: &str, collector: &mut JudgementCollector) -> Option<Layout> {
    let (best, _) = best_layout(text, collector)?;
    let fits_first_row =
        |layout: &Layout| layout.rows(text).next().is_some_and(|row| layout.fits(&row, collector));
    let mut layouts = SEPARATORS.into_iter().map(|separator| Layout::under(separator, text));
    match layouts.find(fits_first_row) {
        Some(first) if first == best || !collector.may_correct() => Some(first),
        Some(_) => Some(best),
        None => {
            // A first row that is full and has no grade is a header with unknown names.
            let lacks_grade = best.rows(text).next()?.cells.len() < best.width;
            let split = best.rows(text).filter(|row| row.cells.len() > 1).count();
            (lacks_grade && 2 * split > best.rows(text).count()).then_some(best)
        }
    }
}

pub(super) fn read(
    text: &str,
    collector: &mut JudgementCollector,
) -> Result<JudgementFormat, InputError> {
    let is_empty = |&separator: &u8| TableRows::new(text, separator).next().is_none();
    if SEPARATORS.iter().any(is_empty) {
        return Ok(JudgementFormat::Csv);
    }
    let Some(layout) = choose_layout(text, collector) else {
        return Err(not_understood(collector.file, text));
    };
    collector.commas_are_decimal = layout.separator == b';';
    collector.warn_once("no header, so the columns are taken as query, id and grade");
    let columns = JudgementColumns {
        names: Vec::new(),
        format: JudgementFormat::Csv,
        query: 0,
        query_id: None,
        kind: None,
        id: layout.width - 2,
        grade: Some(layout.width - 1),
        raters: Vec::new(),
        width: layout.width,
        is_detailed_export: false,
    };
    read_rows(layout.rows(text), &columns, collector)
}

fn not_understood(file: &str, text: &str) -> InputError {
    if let Some(kind) = document_kind(file, text) {
        return wrong_format(file, kind, "judgements")
            .fix("write a table with the columns query, docid and rating");
    }
    let (line, first_line) = lines::non_blank(text).next().unwrap_or((1, ""));
    let fix = match lines::words(first_line) {
        ([_, "Q0"], 6) => {
            "this looks like a TREC run: give the judgements first, then the run".to_owned()
        }
        _ => format!("{NAME_THE_COLUMNS}; grades that are words need `labels`"),
    };
    let problem = format!("{} is neither a known header nor a judgement", quote_value(first_line));
    InputError::new(file, problem).at_line(line).fix(fix)
}
