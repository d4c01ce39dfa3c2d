//! `rufous judgements`: adds to a job's judgement set, exports it, and sums it up.

use std::io::{BufWriter, stdout};
use std::path::PathBuf;

use clap::ValueEnum;
use rufous_model::LabelKind;
use rufous_report::views;
use rufous_results::Results;
use rufous_results::judgements::{Import, SetFormat};

use super::scoring_flags::ReaderFlags;
use crate::{Failure, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Appends a file's grades to the set
    Add {
        /// A job's folder (its latest run) or a run's
        results: String,
        /// A filled-in sheet of `rufous unjudged`, or any other judgement file
        file: PathBuf,
        /// Who gave the grades. Raters whom the file names keep their names
        #[arg(long, value_name = "NAME")]
        by: Option<String>,
        /// What gave them, unless the file has a column `kind`. People outrank a model, and a model clicks
        #[arg(long, value_enum, default_value_t = Kind::Person)]
        kind: Kind,
        #[command(flatten)]
        reader: ReaderFlags,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Writes the set to stdout
    Export {
        /// A job's folder (its latest run) or a run's
        results: String,
        #[arg(long, value_enum, default_value_t = Format::Csv)]
        format: Format,
        /// Write every entry as CSV, with who gave it and when
        #[arg(long, conflicts_with = "format")]
        raw: bool,
    },
    /// Shows the set's counts, how well its raters agree, and the most disputed pairs
    Stats {
        /// A job's folder (its latest run) or a run's
        results: String,
        /// How many disputed pairs to list
        #[arg(long, value_name = "N", default_value_t = 10)]
        top: usize,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Kind {
    Person,
    Model,
    Clicks,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Format {
    /// query,docid,rating
    Csv,
    /// TREC qrels
    #[value(alias = "qrels")]
    Trec,
    /// The JSON of a Quepid book, with each rater's grade
    #[value(aliases = ["quepid-json", "quepid-book"])]
    Quepid,
    /// The JSON that OpenSearch's Search Relevance Workbench imports
    Workbench,
}

impl From<Kind> for LabelKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Person => Self::Person,
            Kind::Model => Self::Model,
            Kind::Clicks => Self::Clicks,
        }
    }
}

impl From<Format> for SetFormat {
    fn from(format: Format) -> Self {
        match format {
            Format::Csv => Self::Csv,
            Format::Trec => Self::Trec,
            Format::Quepid => Self::QuepidBook,
            Format::Workbench => Self::Workbench,
        }
    }
}

pub async fn run(args: Args) -> Result<(), Failure> {
    match args.action {
        Action::Add { results, file, by, kind, reader, json } => {
            let results = Results::open(&results).await?;
            let import = Import { by, kind: kind.into(), options: reader.options() };
            let added = results.add_judgements(&file, import).await?;
            output::warn(&added.warnings);
            output::print(&added, json, views::judgement_set::added)?;
            let location = results.location();
            eprintln!(
                "For more pairs: rufous unjudged {location}\nFor the verdict: rufous rescore {location}"
            );
        }
        Action::Export { results, format, raw } => {
            let format = if raw { SetFormat::Raw } else { format.into() };
            let results = Results::open(&results).await?;
            output::warn(&results.export_judgements(format, &mut BufWriter::new(stdout())).await?);
        }
        Action::Stats { results, top, json } => {
            let statistics = Results::open(&results).await?.judgement_statistics(top).await?;
            output::print(&statistics, json, views::judgement_set::statistics)?;
        }
    }
    Ok(())
}
