//! Reads the rows of a table of judgements, once its columns are known.

use std::borrow::Cow;

use rufous_metrics::QueryDetails;
use rufous_model::{InputError, JudgementFormat, LabelKind};

use crate::readers::formula_guard::unguard_formula;
use crate::readers::judgements::collector::JudgementCollector;
use crate::readers::messages::{LineCounter, quote_value};
use crate::readers::table::TableRow;

/// Says which columns hold the query, the id and the grades.
pub(super) struct JudgementColumns {
    pub format: JudgementFormat,
    pub query: usize,
    /// The query's id, where `query` holds its text.
    pub query_id: Option<usize>,
    pub id: usize,
    /// The grade that counts wherever it is filled in.
    pub grade: Option<usize>,
    /// One column for each rater. Where `grade` gives none, their grades are averaged.
    pub raters: Vec<usize>,
    /// Says whether a person, a model or clicks gave the grade.
    pub kind: Option<usize>,
    /// The columns' headings, if the table has any.
    pub names: Vec<String>,
    pub width: usize,
    /// Whether this is Quepid's detailed export, whose older form doubles quotes in cells that it
    /// does not quote.
    pub is_detailed_export: bool,
}

pub(super) fn read_rows<'a>(
    rows: impl Iterator<Item = TableRow<'a>>,
    columns: &JudgementColumns,
    collector: &mut JudgementCollector,
) -> Result<JudgementFormat, InputError> {
    let (mut ungraded, mut rounded) = (LineCounter::default(), LineCounter::default());
    for row in rows {
        row.check_width(collector.file, columns.width)?;
        let at_row = |error: InputError| error.at_line(row.line);
        let grades = grades(&row, columns, collector).map_err(at_row)?;
        if grades.is_empty() {
            ungraded.add(row.line);
            continue;
        }
        let (query, id) = (cell(&row, columns.query, columns), cell(&row, columns.id, columns));
        if query.is_empty() {
            let error =
                collector.error(format!("the judgement of {} has no query", quote_value(&id)));
            return Err(at_row(error.fix("write the query in every row")));
        }
        if is_rounded_number(&id) {
            rounded.add(row.line);
        }
        let query = query_key(unguard_formula(&query), &row, columns, collector);
        collector.line = Some(row.line);
        collector.kind =
            columns.kind.map_or(LabelKind::Person, |it| LabelKind::of_name(row.get(it)));
        collector.add_mean(&query, unguard_formula(&id), &grades).map_err(at_row)?;
    }
    let file = collector.file;
    collector.warnings.extend(ungraded.warning(file, "skipped, having no grade"));
    collector.warnings.extend(
        rounded.warning(file, "a spreadsheet seems to have rounded the id; format ids as text"),
    );
    Ok(columns.format)
}

/// Returns what the collector knows the row's query by.
fn query_key<'a>(
    text: &'a str,
    row: &TableRow,
    columns: &JudgementColumns,
    collector: &mut JudgementCollector,
) -> Cow<'a, str> {
    let Some(column) = columns.query_id else { return text.into() };
    let id = Some(row.get(column)).filter(|id| !id.is_empty()).map(str::to_owned);
    let details = QueryDetails { id, text: Some(text.to_owned()), ..Default::default() };
    collector.describe(text, details).into()
}

/// Returns the row's grade, or else each of its raters' with the rater's name.
fn grades<'a>(
    row: &TableRow,
    columns: &'a JudgementColumns,
    collector: &JudgementCollector,
) -> Result<Vec<(Option<&'a str>, f64)>, InputError> {
    let filled = |column: &usize| Some(row.get(*column)).filter(|text| !text.is_empty());
    if let Some(text) = columns.grade.as_ref().and_then(filled) {
        return Ok(vec![(None, collector.grade(text)?)]);
    }
    let mut grades = Vec::new();
    for column in &columns.raters {
        let Some(text) = filled(column) else { continue };
        // A book joins one judge's repeats as `2|3`; as everywhere, the last counts.
        let latest =
            text.rsplit_once('|').filter(|_| columns.format == JudgementFormat::QuepidBook);
        let grade = collector.grade(latest.map_or(text, |(_, latest)| latest)).map_err(|error| match columns.raters.len() {
            1 => error,
            _ => error.fix("each further column is read as a judge's grades: write a number, give the word a grade in `labels`, or remove the column"),
        })?;
        grades.push((columns.names.get(*column).map(String::as_str), grade));
    }
    Ok(grades)
}

fn cell<'a>(row: &'a TableRow, column: usize, columns: &JudgementColumns) -> Cow<'a, str> {
    match row.cells.get(column) {
        Some(cell) if columns.is_detailed_export && !cell.quoted => {
            cell.text.replace("\"\"", "\"").into()
        }
        _ => row.get(column).into(),
    }
}

/// Returns whether an id looks like `4.00638E+12`.
fn is_rounded_number(id: &str) -> bool {
    matches!(id.as_bytes(), [b'1'..=b'9', b'.' | b',', .., b'E', b'+', b'0'..=b'9', b'0'..=b'9'])
}
