//! Chooses the columns of a table's grades, and its format.

use rufous_model::{Document, InputError, JudgementFormat, JudgementOptions};

use super::raters::{self, RaterColumns};
use super::rows::JudgementColumns;
use crate::readers::column_names::{NOT_A_JUDGE, QUERY_ID};
use crate::readers::judgements::collector::JudgementCollector;
use crate::readers::messages::quote_value;
use crate::readers::table::{HeadedTable, TableRow, column_key};

pub(super) const NAME_THE_COLUMNS: &str = "head the columns query, docid and rating, or give the names of the query, id and grade columns in `columns`";

/// Finds the grade columns and the format. Refuses a header that leaves the choice open.
pub(super) fn choose(
    table: &HeadedTable,
    [query, id]: [usize; 2],
    grade_keys: &[&str],
    options: &JudgementOptions,
    collector: &mut JudgementCollector,
) -> Result<JudgementColumns, InputError> {
    let header = &table.header;
    let keys = keys_without_shown_fields(header, &options.shown);
    let width = keys.len();
    let columns_named = |names: &[&str]| {
        (0..width).filter(|&column| names.contains(&&*keys[column])).collect::<Vec<_>>()
    };
    let are_chosen = options.columns.is_some();
    let mut columns = JudgementColumns {
        format: JudgementFormat::Csv,
        query,
        query_id: header.column(QUERY_ID).filter(|&column| column != query && !are_chosen),
        id,
        grade: None,
        raters: Vec::new(),
        kind: keys.iter().position(|key| key == "kind"),
        names: header.texts().map(str::to_owned).collect(),
        width,
        is_detailed_export: header.column(&["casename"]).is_some() && keys[query] == "querytext",
    };
    let mut grades = columns_named(grade_keys);
    let further: Vec<usize> = (0..width)
        .filter(|&column| column != query && column != id && !keys[column].is_empty())
        .collect();

    let looks_like_book = grades.is_empty()
        && keys[query] == "query"
        && keys[id] == "docid"
        && columns_named(NOT_A_JUDGE).is_empty();
    let is_named_book = options.format == Some(JudgementFormat::QuepidBook);
    let is_book = is_named_book || (options.format.is_none() && looks_like_book);

    let may_have_raters =
        !are_chosen && !is_named_book && !columns.is_detailed_export && grades.len() < 2;
    if may_have_raters
        && let Some(found) = raters::find(table, &further, collector)
        && !(is_book && found.raters == further)
        && collector.may_correct()
    {
        collector.warn_once(&describe_raters(header, &found));
        return Ok(JudgementColumns { grade: found.settled, raters: found.raters, ..columns });
    }
    if is_book && !are_chosen && !further.is_empty() {
        let found = RaterColumns { settled: None, raters: further };
        collector.warn_once(&describe_raters(header, &found));
        let format = JudgementFormat::QuepidBook;
        return Ok(JudgementColumns { format, raters: found.raters, ..columns });
    }

    if columns.is_detailed_export {
        // The displayed fields come last and may have any name.
        grades.truncate(1);
    } else {
        let candidates =
            [columns_named(&[&keys[query]]), columns_named(&[&keys[id]]), grades.clone()];
        if let Some(candidates) = candidates.iter().find(|candidates| candidates.len() > 1) {
            let names = list_names(header, candidates);
            return Err(collector
                .error(format!("it is unclear which of the columns {names} to read"))
                .fix("give the query, id and grade columns in `columns`, or rename one"));
        }
    }
    let Some(&grade) = grades.first() else {
        let names = list_names(header, &Vec::from_iter(0..width));
        let problem = format!("no grade among the columns {names}");
        return Err(collector.error(problem).fix(NAME_THE_COLUMNS));
    };
    columns.grade = Some(grade);
    columns.format = match (&*keys[query], &*keys[id], &*keys[grade]) {
        ("queryid", "corpusid", "score") => JudgementFormat::Beir,
        ("query" | "querytext", "docid", "rating") => JudgementFormat::Quepid,
        _ => JudgementFormat::Csv,
    };
    Ok(columns)
}

/// Lists the columns' keys. In a sheet of `rufous unjudged`, those of the shown fields are empty, so
/// that a price is not taken for a rater's grade.
fn keys_without_shown_fields(header: &TableRow, shown: &[String]) -> Vec<String> {
    let last_own = header.column(&["priority"]).filter(|_| header.column(&["bestrank"]).is_some());
    let usual = [Document::TITLE, Document::TEXT, Document::IMAGE, Document::LINK];
    let names = usual.into_iter().chain(shown.iter().map(String::as_str));
    let shown_keys = Vec::from_iter(names.map(column_key));
    let key = |(column, name): (usize, &str)| {
        let key = column_key(name);
        let is_shown = name.starts_with("show.") || shown_keys.contains(&key);
        // A user may have moved the columns, so their place decides only between namesakes.
        let is_own = ["query", "docid", "rating"].contains(&key.as_str())
            && last_own.is_some_and(|last| column < last);
        if is_shown && last_own.is_some() && !is_own { String::new() } else { key }
    };
    header.texts().enumerate().map(key).collect()
}

fn list_names(header: &TableRow, columns: &[usize]) -> String {
    let names = columns.iter().take(12).map(|&column| quote_value(header.get(column)));
    names.collect::<Vec<_>>().join(", ")
}

fn describe_raters(header: &TableRow, found: &RaterColumns) -> String {
    let mean = format!("the mean of these judges' columns: {}", list_names(header, &found.raters));
    let Some(settled) = found.settled else { return format!("a grade is {mean}") };
    let settled = format!("the grades are those of {}", quote_value(header.get(settled)));
    if found.raters.is_empty() {
        settled
    } else {
        format!("{settled}, or where that is empty {mean}")
    }
}
