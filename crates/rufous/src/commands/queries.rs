//! `rufous queries`: a query file from query logs.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use rufous_formats::{MAX_INPUT_BYTES, read_limited};
use rufous_model::InputError;
use rufous_report::views::query_log;
use rufous_results::QueryLog;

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
    let mut log = QueryLog::default();
    for path in &args.logs {
        let file = path.display().to_string();
        let bytes = read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
            InputError::new(&file, format!("cannot read it: {error}"))
                .fix("name a log, or each part of a large one")
        })?;
        output::warn(&log.add(&file, &bytes, args.column.as_deref())?);
    }
    let written =
        log.write(args.sample.map(NonZeroUsize::get), args.seed, &mut std::io::stdout().lock())?;
    output::warn(&Vec::from_iter(query_log::warning(&written)));
    eprintln!("{}", query_log::outcome(&written));
    Ok(())
}
