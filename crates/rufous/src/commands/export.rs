//! `rufous export`: a stored run's rows, in a fixed order.

use std::io::{BufWriter, Write};

use rufous_analysis::{evaluate, export};
use rufous_job::suggest;
use rufous_store::{Detail, Run};

use super::best::open_results;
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Jsonl,
    Csv,
    /// One setting's rankings as a TREC run
    Trec,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    if args.ids && args.format == Format::Csv {
        return Err(Failure::Usage(
            "a CSV has no place for --ids\n  fix: use --format jsonl".to_owned(),
        ));
    }
    let run = open_results(&args.results).await?;
    let words: Vec<_> = args.setting.iter().map(String::as_str).collect();
    let only = if words.is_empty() && args.format != Format::Trec {
        None
    } else {
        Some(setting(&run, &words).await?)
    };

    let mut out = BufWriter::new(std::io::stdout());
    if args.format == Format::Csv {
        export::write_csv_header(&run.plan, &mut out)?;
    }
    let mut scan = run.scan(if args.ids || args.format == Format::Trec {
        Detail::Rankings
    } else {
        Detail::Scores
    });
    let mut failed = 0;
    while let Some(mut rows) = scan.next().await? {
        rows.retain(|row| only.is_none_or(|only| row.element.setting == only));
        failed += rows.iter().filter(|row| row.failure.is_some()).count();
        match args.format {
            Format::Jsonl => export::write_json_lines(&run.plan, &rows, &mut out)?,
            Format::Csv => export::write_csv(&run.plan, &rows, &mut out)?,
            Format::Trec => {
                rows.iter().try_for_each(|row| export::write_trec_run(&run.plan, row, &mut out))?
            }
        }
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

async fn setting(run: &Run, words: &[&str]) -> Result<u64, Failure> {
    let grid = &run.plan.grid;
    let refuse = |problem: String, fix: String| {
        Failure::Usage(format!("--setting: {problem}\n  fix: {fix}"))
    };
    let name_one = || "name one, as NAME=VALUE for each axis".to_owned();
    match words {
        [] | ["best"] if grid.settings() == 1 => return Ok(0),
        [] | ["best"] => {
            return evaluate(run, 0)
                .await?
                .0
                .finish(0)
                .1
                .ok_or_else(|| refuse("no setting is best".to_owned(), name_one()));
        }
        ["baseline"] => {
            return grid
                .baseline()
                .ok_or_else(|| refuse("the job has no baseline".to_owned(), name_one()));
        }
        _ => {}
    }

    // A value may hold commas itself, so only one that an axis's name follows separates.
    let names: Vec<_> = grid.axes.iter().map(|axis| axis.name.as_str()).collect();
    let mut pairs: Vec<(&str, String)> = Vec::new();
    for (index, piece) in words.iter().flat_map(|word| word.split(',').enumerate()) {
        match (
            piece.trim_start().split_once('=').filter(|(name, _)| names.contains(name)),
            pairs.last_mut(),
        ) {
            (Some((name, value)), _) => pairs.push((name, value.to_owned())),
            (None, Some((_, value))) if index > 0 => value.extend([",", piece]),
            _ => {
                return Err(refuse(
                    format!("`{piece}` names no axis"),
                    suggest(piece.split('=').next().unwrap_or(piece), &names),
                ));
            }
        }
    }
    let given = |name: &str| {
        pairs.iter().find(|(other, _)| *other == name).map(|(_, value)| value.as_str())
    };
    if let Some(baseline) = grid
        .baseline()
        .filter(|baseline| grid.params(*baseline).all(|(name, value)| given(name) == Some(value)))
    {
        return Ok(baseline);
    }
    let mut positions = Vec::new();
    for axis in &grid.axes {
        let values: Vec<_> = axis.values.iter().map(|value| value.text.as_str()).collect();
        let Some(value) = given(&axis.name).or((values.len() == 1).then(|| values[0])) else {
            return Err(refuse(format!("`{}` has no value", axis.name), name_one()));
        };
        let same_number =
            |other: &&str| other.parse::<f64>().is_ok_and(|other| value.parse() == Ok(other));
        let position = values
            .iter()
            .position(|other| *other == value)
            .or_else(|| values.iter().position(same_number));
        positions.push(position.ok_or_else(|| {
            refuse(format!("`{}` was never {value}", axis.name), suggest(value, &values))
        })?);
    }
    Ok(grid.point(positions))
}
