//! `rufous export`: a stored run's rows, in a fixed order.

use std::io::{BufWriter, IsTerminal};

use rufous_results::{ExportFormat, Rows};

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
    /// Add each ranking: its ids, scores and grades. A table then has a line for each hit
    #[arg(long, visible_alias = "rankings")]
    ids: bool,
    /// Add each request's latency, which differs from run to run [default: if the job measures latency]
    #[arg(long)]
    latency: bool,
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
    if args.format == Format::Parquet && std::io::stdout().is_terminal() {
        let problem = "Parquet is binary, and the output is a terminal";
        return Err(Failure::usage(problem, "add `> rows.parquet`"));
    }
    let format = match args.format {
        Format::Jsonl => ExportFormat::JsonLines,
        Format::Csv => ExportFormat::Csv,
        Format::Parquet => ExportFormat::Parquet,
        Format::Trec => ExportFormat::Trec,
    };
    let mut rows = Rows::new().named_as_flags();
    for setting in &args.setting {
        rows = rows.setting(setting);
    }
    if args.ids {
        rows = rows.with_ids();
    }
    if args.latency {
        rows = rows.with_latency();
    }

    let results = args.reading.open(&args.results).await?;
    let export = results.export(format, rows, BufWriter::new(std::io::stdout())).await?;
    for warning in export.warnings {
        eprintln!("warning: {warning}");
    }
    Ok(())
}
