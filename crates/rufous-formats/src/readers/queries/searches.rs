//! Reads a query log: what was searched for, and how often.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use rufous_model::InputError;
use serde_json::Value;

use super::log::COUNT;
use super::query_table::{TEXT_KEYS, WEIGHT};
use super::table;
use crate::field::Field;
use crate::readers::foreign::{document_kind, wrong_format};
use crate::readers::formula_guard::unguard_formula;
use crate::readers::input::{self, Container, Input};
use crate::readers::json::{cell_text, find_member, for_each_document, is_json};
use crate::readers::lines::refuse_nul;
use crate::readers::messages::{LineCounter, quote_value};
use crate::readers::number;
use crate::readers::table::{HeadedTable, TableRow, column_key};

/// The parameters that hold the query in a request log, the most telling first.
const PARAMETERS: [&str; 6] = ["q", "query", "search", "keywords", "keyword", "term"];
/// What a row is called that sums up the others.
const TOTAL: [&str; 4] = ["total", "totals", "grand total", "sum"];
/// How many lines from the top decide whether a text is a request log.
const SAMPLE_LINES: usize = 200;

/// Finds the parameters in a line of Solr's request log, or of a web server's.
static REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"params=\{(\S*)\}|\b(?:GET|POST) [^\s?"]*\??([^\s"]*)"#).expect("it is valid")
});

/// Takes a query's text, and how many searches the entry stands for.
type Count<'a> = &'a mut dyn FnMut(&str, f64);

/// Reads a table, JSON records, a request log or one query a line, and returns the warnings.
/// `column` names the column, member or parameter that holds the query.
pub fn read_searches(
    file: &str,
    bytes: &[u8],
    column: Option<&str>,
    count: Count,
) -> Result<Vec<String>, InputError> {
    let own_key = column.map(column_key);
    let keys = match &own_key {
        Some(key) => vec![key.as_str()],
        None => [&["userquery"], TEXT_KEYS].concat(),
    };
    let Input { text, container, mut warnings } =
        input::open(file, bytes, &|sheet| find_header(sheet, &keys).is_some())?;
    refuse_nul(file, &text)?;
    if is_json(&text) {
        warnings.extend(read_records(file, &text, &keys, count)?);
    } else if let Some(table) = find_header(&text, &keys) {
        warnings.extend(read_table(file, &table, &keys, count)?);
        warnings.extend(table.warning(file));
        warnings.extend(unknown_count_warning(file, &table, &keys));
    } else if is_request_log(&text) {
        warnings.extend(read_requests(file, &text, column, count));
    } else if let Some(kind) = document_kind(file, &text) {
        return Err(wrong_format(file, kind, "a query log").fix("export the log as CSV"));
    } else if column.is_some() {
        return Err(no_query_column(file));
    } else {
        read_lines(file, &text, container, count)?;
    }
    Ok(warnings)
}

fn no_query_column(file: &str) -> InputError {
    InputError::new(file, "no column holds the queries' texts")
        .fix("head that column `query`, or give its name with --column")
        .console_fix("head that column `query`")
}

/// Finds the header. A row of one cell is one only at the very top, since `text` is a query too.
fn find_header<'a>(text: &'a str, keys: &[&str]) -> Option<HeadedTable<'a>> {
    let known = |row: &TableRow| 1 + usize::from(row.column(&count_keys()).is_some());
    HeadedTable::find(text, |row, _, rows_above| match (row.column(keys), row.cells.len()) {
        (None, _) => 0,
        (Some(_), 1) => usize::from(rows_above == 0),
        (Some(_), _) => 1 + known(row),
    })
}

/// Lists the names of a count of searches. Clicks count something else.
fn count_keys() -> Vec<&'static str> {
    [WEIGHT].iter().chain(COUNT).copied().filter(|key| *key != "clicks").collect()
}

fn parse_count(file: &str, text: &str, commas_are_decimal: bool) -> Result<f64, InputError> {
    let error =
        |problem: &str| InputError::new(file, format!("the count {} {problem}", quote_value(text)));
    if [',', '.'].into_iter().any(|mark| number::may_group_thousands(text, mark))
        && (commas_are_decimal || text.contains(','))
    {
        return Err(
            error("may have a decimal mark or a thousands separator").fix("write it like 1250")
        );
    }
    match number::parse(text, commas_are_decimal) {
        Ok(count) if count >= 0.0 => Ok(count),
        Ok(_) => Err(error("is negative").fix("write 0 or more")),
        Err(bad) => Err(error(bad.problem()).fix(bad.fix())),
    }
}

/// Reads a table, and returns the warning if it leaves out a row that sums up the others.
fn read_table(
    file: &str,
    table: &HeadedTable,
    keys: &[&str],
    count: Count,
) -> Result<Option<String>, InputError> {
    let header = &table.header;
    let text_column = header.column(keys).expect("the header was found by it");
    let count_column = header.column(&count_keys());
    let (mut totals, mut sum) = (Vec::new(), 0.0);
    for row in table.rows() {
        row.check_width(file, header.cells.len())?;
        let parse = |column| parse_count(file, row.get(column), table.separator() == b';');
        let searches = count_column.map_or(Ok(1.0), parse).map_err(|it| it.at_line(row.line))?;
        let text = unguard_formula(row.get(text_column));
        if count_column.is_some() && TOTAL.iter().any(|name| text.eq_ignore_ascii_case(name)) {
            totals.push((row.line, text.to_owned(), searches));
        } else {
            sum += searches;
            count(text, searches);
        }
    }
    let mut skipped = LineCounter::default();
    for (line, text, searches) in totals {
        // An export of the top queries may sum up more than it lists.
        if searches >= sum { skipped.add(line) } else { count(&text, searches) }
    }
    Ok(skipped.warning(file, "skipped, being the sum of the other rows"))
}

/// Warns if a table lists each query once beside a number, which is then likely to be its count.
fn unknown_count_warning(file: &str, table: &HeadedTable, keys: &[&str]) -> Option<String> {
    let (header, mut texts) = (&table.header, HashSet::new());
    let text_column = header.column(keys).filter(|_| header.column(&count_keys()).is_none())?;
    if !table.rows().all(|row| texts.insert(row.get(text_column).to_owned())) {
        return None;
    }
    let holds_numbers =
        |column: &usize| table.rows().all(|row| row.get(*column).parse::<u64>().is_ok());
    let column = (0..header.cells.len()).filter(|it| *it != text_column).find(holds_numbers)?;
    let name = quote_value(header.get(column));
    Some(format!(
        "{file}: each row counts as one search; if the column {name} counts searches, rename it `count`"
    ))
}

/// Reads JSON records. A click or another event repeats its search's text, and so is passed over.
fn read_records(
    file: &str,
    text: &str,
    keys: &[&str],
    count: Count,
) -> Result<Option<String>, InputError> {
    let (mut without_query, mut found) = (LineCounter::default(), 0);
    for_each_document(file, text, |record, place| {
        let is_bulk_action = ["index", "create"].iter().any(|key| record.value[key].is_object());
        if is_bulk_action || record.value.get("action_name").is_some() {
            return Ok(());
        }
        match search_of(file, record, keys)? {
            Some((query, searches)) => {
                found += 1;
                count(&query, searches);
            }
            None => without_query.add(place.line),
        }
        Ok(())
    })?;
    if found == 0 {
        let fix = "call that member `query`, or give its name with --column";
        return Err(InputError::new(file, "no record holds a query's text")
            .fix(fix)
            .console_fix("call that member `query`"));
    }
    Ok(without_query.warning(file, "skipped, having no query"))
}

fn search_of(
    file: &str,
    record: &Field,
    keys: &[&str],
) -> Result<Option<(String, f64)>, InputError> {
    if let Value::String(query) = record.value {
        return Ok(Some((query.clone(), 1.0)));
    }
    let members = record.get("_source")?.as_ref().unwrap_or(record).members()?;
    let value =
        |keys: &[&str]| find_member(&members, keys).map(|position| members[position].1.value);
    let Some(query) = value(keys).filter(|it| it.is_string() || it.is_number()) else {
        return Ok(None);
    };
    let searches =
        value(&count_keys()).map_or(Ok(1.0), |it| parse_count(file, &cell_text(it), false))?;
    Ok(Some((cell_text(query), searches)))
}

fn is_request_log(text: &str) -> bool {
    let is_request = |line: &str| line.contains(" HTTP/") || line.contains(" params={");
    text.lines().take(SAMPLE_LINES).any(is_request)
}

/// Reads the searches among a server's requests. Solr's own requests to its shards are no searches.
fn read_requests(file: &str, text: &str, parameter: Option<&str>, count: Count) -> Option<String> {
    let names = parameter.map_or(PARAMETERS.to_vec(), |name| vec![name]);
    let mut others = LineCounter::default();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let written = REQUEST.captures(line).and_then(|found| found.get(1).or(found.get(2)));
        let params =
            Vec::from_iter(form_urlencoded::parse(written.map_or("", |it| it.as_str()).as_bytes()));
        let value = |name: &str| params.iter().find(|(other, _)| other == name).map(|(_, it)| it);
        match names.iter().find_map(|name| value(name)) {
            Some(query) if query != "*:*" && value("isShard").is_none() => count(query, 1.0),
            _ => others.add(number),
        }
    }
    others.warning(file, &format!("skipped, being no search with `{}`", names.join("` or `")))
}

/// Reads one query a line, and refuses what looks like a table without a known header.
fn read_lines(
    file: &str,
    text: &str,
    container: Container,
    count: Count,
) -> Result<(), InputError> {
    let queries = table::read(file, text, container)?;
    if !queries.columns.is_empty() || queries.rows.iter().any(|row| row.id.is_some()) {
        return Err(no_query_column(file));
    }
    for row in &queries.rows {
        count(&row.text, 1.0);
    }
    Ok(())
}
