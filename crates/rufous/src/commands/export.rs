//! `rufous export`: a stored run's rows, in a fixed order.

use std::io::{BufWriter, IsTerminal, Write};

use rufous_analysis::compare::find_setting;
use rufous_analysis::export;
use rufous_store::Detail;

use super::reading::Reading;
use crate::Failure;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// One setting only: best, baseline, or NAME=VALUE for each axis (repeated, or joined by commas) [default for trec: best]
    #[arg(long, value_name = "SETTING")]
    setting: Vec<String>,
    /// Add each row's ranked ids (jsonl)
    #[arg(long)]
    ids: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
    /// The columns of csv, with types
    Parquet,
    /// One setting's rankings as a TREC run
    Trec,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    if args.ids && matches!(args.format, Format::Csv | Format::Parquet) {
        return Err(Failure::Usage(
            "a table has no place for --ids\n  fix: use --format jsonl".to_owned(),
        ));
    }
    if args.format == Format::Parquet && std::io::stdout().is_terminal() {
        return Err(Failure::Usage(
            "Parquet is binary, and the output is a terminal\n  fix: add `> rows.parquet`"
                .to_owned(),
        ));
    }
    let run = args.reading.open(&args.results).await?;
    let words: Vec<_> = args.setting.iter().map(String::as_str).collect();
    let only = if words.is_empty() && args.format != Format::Trec {
        None
    } else {
        Some(find_setting(&run, "--setting", &words, 0).await?)
    };

    let mut out = BufWriter::new(std::io::stdout());
    if args.format == Format::Csv {
        export::write_csv_header(&run.plan, &mut out)?;
    }
    let mut parquet = (args.format == Format::Parquet)
        .then(|| export::ParquetWriter::new(&run.plan, std::io::stdout()))
        .transpose()?;
    let mut scan = run.scan(if args.ids || args.format == Format::Trec {
        Detail::Rankings
    } else {
        Detail::Scores
    });
    let (mut failed, mut tried) = (0, 0);
    while let Some(mut rows) = scan.next().await? {
        rows.retain(|row| only.is_none_or(|only| row.element.setting == only));
        tried += rows.len();
        failed += rows.iter().filter(|row| row.failure.is_some()).count();
        match args.format {
            Format::Jsonl => export::write_json_lines(&run.plan, &rows, &mut out)?,
            Format::Csv => export::write_csv(&run.plan, &rows, &mut out)?,
            Format::Parquet => parquet.iter_mut().try_for_each(|file| file.write(&rows))?,
            Format::Trec => {
                rows.iter().try_for_each(|row| export::write_trec_run(&run.plan, row, &mut out))?
            }
        }
    }
    let queries = run.plan.queries.len();
    if only.is_some() && run.plan.search.is_some() && tried < queries {
        eprintln!("warning: the search tried this setting on {tried} of the {queries} queries");
    }
    if let Some(file) = parquet {
        file.finish()?;
    }
    if args.format == Format::Trec {
        if failed > 0 {
            eprintln!("warning: {failed} queries failed under this setting, and have no lines");
        }
        if run.plan.queries.iter().any(|query| {
            query.judged_as.as_ref().unwrap_or(&query.id).contains(char::is_whitespace)
        }) {
            eprintln!(
                "warning: a TREC run cannot hold spaces in a query's name, so they are written as %20"
            );
        }
    }
    Ok(out.flush()?)
}
