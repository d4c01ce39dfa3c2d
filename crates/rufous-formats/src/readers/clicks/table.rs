//! Reads a table with a row for each impression, or for each pair and position with their counts.

use foldhash::HashMap;
use rufous_model::InputError;
use rufous_model::clicks::LogSource;

use super::counts::{
    ABOVE_THE_TOP, CLICK, Counts, NO_DOCUMENT, NO_POSITION, NO_QUERY, Outcome, Slot, TopPosition,
    parse_position,
};
use crate::readers::column_names::{DOCUMENT_ID, QUERY};
use crate::readers::foreign::{document_kind, wrong_format};
use crate::readers::formula_guard::unguard_formula;
use crate::readers::table::{HeadedTable, TableRow, TableRows};

const POSITION: &[&str] = &["position", "rank", "ordinal", "pos", "docposition"];
const NAME_THE_COLUMNS: &str =
    "head its columns session, query, docid, position and clicked, or name a UBI log";
/// No row stands for more impressions than this, so that sums cannot overflow.
const MOST_IN_A_ROW: f64 = 1e12;

fn find_header(text: &str) -> Option<(HeadedTable<'_>, [usize; 3])> {
    let columns = |row: &TableRow| {
        let query = row.column(&["userquery"]).or(row.column(QUERY))?;
        let document = row.column(&["objectid"]).or(row.column(DOCUMENT_ID))?;
        Some([query, document, row.column(POSITION)?])
    };
    let table = HeadedTable::find(text, |row, _, _| usize::from(columns(row).is_some()))?;
    columns(&table.header).map(|columns| (table, columns))
}

pub(super) fn has_header(text: &str) -> bool {
    find_header(text).is_some()
}

pub(super) struct TableReader {
    header: Vec<String>,
    separator: u8,
    /// The columns of the query, the document and the position.
    columns: [usize; 3],
    impressions_column: Option<usize>,
    /// The column of each of the actions that count, if it has one.
    action_columns: Vec<Option<usize>>,
    /// Its positions are as the file writes them.
    outcomes: HashMap<Slot, Outcome>,
    top: TopPosition,
    source: LogSource,
}

impl TableReader {
    /// Finds the header. Returns the reader, and the text below the header with its first line.
    pub fn below_header<'a>(
        file: &str,
        text: &'a str,
        counts: &mut Counts,
    ) -> Result<(Self, (&'a str, usize)), InputError> {
        let Some((table, columns)) = find_header(text) else {
            let error = match document_kind(file, text) {
                Some(kind) => wrong_format(file, kind, "a click log"),
                None => InputError::new(file, "no header names a query, a document and a position"),
            };
            return Err(error.fix(NAME_THE_COLUMNS));
        };
        let mut action_columns = vec![None; counts.actions.len()];
        for (column, name) in table.header.texts().enumerate() {
            if let Some(action) = counts.action(name) {
                action_columns[action].get_or_insert(column);
            }
        }
        if action_columns.iter().all(Option::is_none) {
            let error = InputError::new(file, "no column says what was clicked");
            return Err(error.at_line(table.header.line).fix(NAME_THE_COLUMNS));
        }
        counts.summary.warnings.extend(table.warning(file));
        let reader = Self {
            header: table.header.texts().map(str::to_owned).collect(),
            separator: table.separator(),
            columns,
            impressions_column: table.header.column(&["impressions", "views"]),
            action_columns,
            outcomes: HashMap::default(),
            top: TopPosition::default(),
            source: LogSource { name: file.to_owned(), ..LogSource::default() },
        };
        Ok((reader, table.below()))
    }

    pub fn read(&mut self, text: &str, first_line: usize, counts: &mut Counts) {
        let mut times = vec![0; self.action_columns.len()];
        for row in TableRows::from_line(text, first_line, self.separator) {
            // Joining files repeats the header.
            let is_header = row.texts().eq(self.header.iter().map(String::as_str));
            if !is_header && let Err(reason) = self.read_row(&row, &mut times, counts) {
                counts.drop(reason, 1, Some((&self.source.name, row.line)));
            }
        }
    }

    /// Returns the reason if the row cannot be used. `times` is room for each action's count.
    fn read_row(
        &mut self,
        row: &TableRow,
        times: &mut [u64],
        counts: &mut Counts,
    ) -> Result<(), &'static str> {
        if row.cells.len() > self.header.len() {
            return Err("more cells than the header has");
        }
        let [query, document, position] = self.columns.map(|it| unguard_formula(row.get(it)));
        let impressions = match self.impressions_column {
            Some(column) => parse_count(row.get(column)).ok_or("impressions that are no count")?,
            None => 1,
        };
        self.source.impressions += impressions;
        for (action, column) in self.action_columns.iter().enumerate() {
            let count = column.map_or(Some(0), |column| parse_count(row.get(column)));
            let count = count.ok_or("a click that is neither a count, nor yes or no")?;
            times[action] = count.min(impressions);
            match counts.actions[action].key == CLICK {
                true => self.source.clicks += count,
                false => self.source.other_actions += count,
            }
        }
        let position = parse_position(position).ok_or(NO_POSITION)?;
        let query = counts.query(query).ok_or(NO_QUERY)?;
        if document.is_empty() {
            return Err(NO_DOCUMENT);
        }
        if impressions > 0 {
            self.top.note(position);
            let slot = (query, counts.documents.number(document), position);
            let outcome = Outcome::new(impressions, times, &counts.actions);
            self.outcomes.entry(slot).or_default().add(outcome);
        }
        Ok(())
    }

    pub fn finish(self, counts: &mut Counts) {
        let first_position = self.top.get();
        for ((query, document, position), outcome) in self.outcomes {
            match first_position.and_then(|first| position.checked_sub(first)) {
                Some(place) => counts.add((query, document, place), outcome),
                None => counts.drop_outcome(ABOVE_THE_TOP, outcome),
            }
        }
        counts.summary.sources.push(LogSource { first_position, ..self.source });
    }
}

/// Reads a whole number, or yes or no as a spreadsheet or a database writes them.
fn parse_count(text: &str) -> Option<u64> {
    let is_among = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    match text.parse::<f64>() {
        Ok(number) => {
            let is_count = number.fract() == 0.0 && (0.0..=MOST_IN_A_ROW).contains(&number);
            // A count of 1.000 may well be a thousand.
            (is_count && !text.ends_with(".000")).then_some(number as u64)
        }
        Err(_) if is_among(["true", "t", "yes", "y"]) => Some(1),
        Err(_) => (text.is_empty() || is_among(["false", "f", "no", "n"])).then_some(0),
    }
}
