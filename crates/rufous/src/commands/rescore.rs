//! `rufous rescore`: a stored run's rankings under other judgements or metrics, as a new run.

use std::path::PathBuf;

use rufous_actors::end_rescored;
use rufous_analysis::{Changes, Layer, rescore};
use rufous_job::{Formula, InputError, MAX_INPUT_BYTES, Plan, PlannedMetric, read_limited};
use rufous_metrics::Metric;
use rufous_store::Run;

use super::scoring_flags::{ReaderFlags, ScoringFlags};
use crate::Failure;

#[derive(Debug, clap::Args)]
#[command(after_help = "What no flag changes stays as it was in the run.")]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// Judgements to use in place of the run's; of several files, the later wins
    #[arg(long, value_name = "FILE")]
    judgements: Vec<PathBuf>,
    /// Judgements to lay over the others, such as a filled-in `unjudged` file; the later wins
    #[arg(long, value_name = "FILE")]
    add: Vec<PathBuf>,
    /// Metrics in place of the run's; the first is the target
    #[arg(long = "metric", short, value_name = "M", num_args = 1..)]
    metrics: Vec<String>,
    #[command(flatten)]
    scoring: ScoringFlags,
    #[command(flatten)]
    reader: ReaderFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    if args.judgements.is_empty() && args.add.is_empty() && args.reader.is_given() {
        return Err(Failure::Usage(
            "--labels, --format and --columns say how to read a file, and none is named\n  fix: name it with --judgements or --add".to_owned(),
        ));
    }
    let old = Run::find(&args.results).await?;
    let changes = Changes {
        replacing: layers(&args.judgements, &args.reader, &old.plan)?,
        added: layers(&args.add, &args.reader, &old.plan)?,
        metrics: metrics(&args.metrics, &old.plan)?,
        scoring: args.scoring.over(old.plan.scoring.clone()),
    };
    let report = end_rescored(rescore(&old, changes).await?).await?;
    for warning in &report.warnings {
        eprintln!("warning: {warning}");
    }
    super::run::conclude(&report, args.json)
}

fn layers(paths: &[PathBuf], flags: &ReaderFlags, plan: &Plan) -> Result<Vec<Layer>, InputError> {
    let mut options = flags.options();
    if options.labels.is_empty() {
        options.labels.clone_from(&plan.judgements.options.labels);
    }
    let layer = |path: &PathBuf| {
        let file = path.display().to_string();
        let bytes = read_limited(path, MAX_INPUT_BYTES).map_err(|error| {
            InputError::new(&file, format!("cannot read it: {error}")).fix("name a judgement file")
        })?;
        Layer::read(file, bytes, options.clone())
    };
    paths.iter().map(layer).collect()
}

/// A name that the run has keeps its meaning, since a Kolibri job chooses its own names.
fn metrics(names: &[String], plan: &Plan) -> Result<Vec<PlannedMetric>, Failure> {
    let mut metrics: Vec<PlannedMetric> = Vec::new();
    for name in names.iter().map(|name| name.trim()) {
        let formula = match plan.metrics.iter().find(|metric| metric.name == name) {
            Some(known) => known.formula.clone(),
            None => Formula::Ranked(
                name.parse::<Metric>()
                    .map_err(|error| Failure::Usage(format!("--metric: {error}")))?,
            ),
        };
        if metrics.iter().all(|other| other.name != name) {
            metrics.push(PlannedMetric { name: name.to_owned(), formula });
        }
    }
    Ok(if metrics.is_empty() { plan.metrics.clone() } else { metrics })
}
