//! Turns query logs into a query file.

use std::io::{self, Write};

use rufous_formats::export::write_records;
use rufous_formats::readers::read_searches;
use rufous_judging::{LoggedQuery, Traffic};
use rufous_model::InputError;

/// The searches of the logs that have been read so far.
#[derive(Default)]
pub struct QueryLog(Traffic);

/// What a query file holds of its logs.
pub struct WrittenQueries {
    pub written: u64,
    pub distinct: u64,
    pub searches: u64,
    /// The searches that have no text, and so no place in the file.
    pub empty: u64,
}

impl QueryLog {
    /// Reads one log, and returns the warnings. `column` names what holds the query.
    pub fn add(
        &mut self,
        file: &str,
        bytes: &[u8],
        column: Option<&str>,
    ) -> Result<Vec<String>, InputError> {
        let mut has_search = false;
        let warnings = read_searches(file, bytes, column, &mut |text, searches| {
            has_search |= searches > 0.0 && !text.trim().is_empty();
            self.0.add(text, searches);
        })?;
        if !has_search {
            return Err(InputError::new(file, "it holds no search")
                .fix("check the file, or say where its queries are with --column")
                .console_fix("check the file, and head the queries' column `query`"));
        }
        Ok(warnings)
    }

    /// Writes the queries as CSV: all of them, or a `sample` of this size that the seed draws.
    pub fn write(
        self,
        sample: Option<usize>,
        seed: u64,
        out: &mut impl Write,
    ) -> io::Result<WrittenQueries> {
        let empty = self.0.empty as u64;
        let mut queries = self.0.into_queries();
        let searches = queries.iter().map(|query| query.weight).sum::<f64>().round() as u64;
        let distinct = queries.len() as u64;
        if let Some(size) = sample {
            queries = Traffic::sample(queries, size, seed);
        }
        let header = ["query", "weight", "tier"].map(str::to_owned).to_vec();
        let record = |query: &LoggedQuery| {
            let weight = (query.weight * 1e4).round() / 1e4;
            vec![query.text.clone(), weight.to_string(), query.tier.to_owned()]
        };
        write_records([header].into_iter().chain(queries.iter().map(record)), out)?;
        Ok(WrittenQueries { written: queries.len() as u64, distinct, searches, empty })
    }
}
