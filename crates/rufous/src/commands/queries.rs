//! `rufous queries`: a query file from query logs.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rufous_formats::export::write_records;
use rufous_formats::readers::read_searches;
use rufous_formats::{MAX_INPUT_BYTES, read_limited};
use rufous_judging::{LoggedQuery, Traffic};
use rufous_model::InputError;
use rufous_report::words::{count, grouped};

use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// One search a line, a table, JSON records such as UBI's, or a request log of Solr or a web server
    #[arg(required = true, value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// Draw this many queries, with weights that let them stand for all searches
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroUsize>,
    /// Another seed draws another sample
    #[arg(long, value_name = "N", default_value_t = 1, requires = "sample")]
    seed: u64,
    /// The column, member or URL parameter that holds the query [default: told by its name]
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

pub fn run(args: &Args) -> Result<(), Failure> {
    let mut traffic = Traffic::default();
    for path in &args.logs {
        read_log(path, args.column.as_deref(), &mut traffic)?;
    }
    if traffic.empty > 0.0 {
        let searches = count(traffic.empty as u64, "search has", "searches have");
        eprintln!("warning: {searches} no text, and so no place among the queries");
    }
    let mut queries = traffic.into_queries();
    let searches: f64 = queries.iter().map(|query| query.weight).sum();
    let distinct = queries.len() as u64;
    if let Some(size) = args.sample {
        queries = Traffic::sample(queries, size.get(), args.seed);
    }
    let header = ["query", "weight", "tier"].map(str::to_owned).to_vec();
    let record = |query: &LoggedQuery| {
        let weight = (query.weight * 1e4).round() / 1e4;
        vec![query.text.clone(), weight.to_string(), query.tier.to_owned()]
    };
    write_records(
        [header].into_iter().chain(queries.iter().map(record)),
        &mut std::io::stdout().lock(),
    )?;
    eprintln!(
        "Wrote {} of {}, which stand for {}.",
        grouped(queries.len() as u64),
        count(distinct, "distinct query", "distinct queries"),
        count(searches.round() as u64, "search", "searches")
    );
    Ok(())
}

fn read_log(path: &Path, column: Option<&str>, traffic: &mut Traffic) -> Result<(), InputError> {
    let file = path.display().to_string();
    let bytes = read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
        InputError::new(&file, format!("cannot read it: {error}"))
            .fix("name a log, or each part of a large one")
    })?;
    let mut has_search = false;
    let warnings = read_searches(&file, &bytes, column, &mut |text, searches| {
        has_search |= searches > 0.0 && !text.trim().is_empty();
        traffic.add(text, searches);
    })?;
    output::warn(&warnings);
    if !has_search {
        let fix = "check the file, or say where its queries are with --column";
        return Err(InputError::new(file, "it holds no search").fix(fix));
    }
    Ok(())
}
