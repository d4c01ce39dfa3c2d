//! `rufous compare`: two settings or two runs, query by query, and gates on the outcome.

mod junit;
mod page;
mod style;

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use rufous_analysis::compare::{Comparison, Gate, Options, Side, Verdict, compare, shared_metrics};
use rufous_job::{Plan, suggest};
use rufous_store::Run;
use serde::Serialize;

use self::style::Style;
use super::best::{metric_index, open_results};
use super::setting::find_setting;
use crate::{Failure, view};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// The run after a change, to compare with the first
    other_results: Option<String>,
    /// The setting to compare with: best, baseline, or NAME=VALUE for each axis [default: baseline; of two runs, best if there is none]
    #[arg(long, value_name = "SETTING")]
    before: Vec<String>,
    /// The setting to judge [default: best; of two runs, the second's baseline or the values of --before]
    #[arg(long, value_name = "SETTING")]
    after: Vec<String>,
    /// The metric that picks the best, and that queries and tags are shown by [default: the job's first]
    #[arg(long, short, value_name = "M")]
    metric: Option<String>,
    /// Also show results for each value of this column of the query file
    #[arg(long, value_name = "COLUMN")]
    by: Vec<String>,
    /// How many of the queries that gain most, and that lose most, to show
    #[arg(long, value_name = "N", default_value_t = 3)]
    top: usize,
    /// How many hits of each ranking to show, and to measure the overlap on
    #[arg(long, value_name = "N", default_value = "10")]
    depth: NonZeroUsize,
    /// The level of significance
    #[arg(long, default_value_t = 0.05, value_parser = level)]
    alpha: f64,
    /// The seed of the randomisation test
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Exit with 1 on '[METRIC|any] drop > 0.01', '... drop > 2%' or '... significant drop'
    #[arg(long, value_name = "CONDITION")]
    fail_if: Vec<Gate>,
    /// Write each --fail-if as a test case of JUnit XML
    #[arg(long, value_name = "FILE", requires = "fail_if")]
    junit: Option<PathBuf>,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn level(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|level| 0.0 < *level && *level < 1.0);
    level.ok_or("use a number between 0 and 1, such as 0.05")
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let first = open_results(&args.results).await?;
    let second = match &args.other_results {
        Some(location) => Some(open_results(location).await?),
        None => None,
    };
    let plans = [&*first.plan, &*second.as_ref().unwrap_or(&first).plan];
    let target = shared_metric(plans, args.metric.as_deref())?;
    let gates = gates_by_metric(&args.fail_if, plans, target)?;
    check_columns(&args.by, plans)?;

    let sides = match &second {
        Some(second) => sides_of_two_runs(args, [&first, second], target).await?,
        None => sides_of_one_run(args, &first, target[0]).await?,
    };
    let options = Options {
        target,
        by: &args.by,
        movers: args.top,
        depth: args.depth.get(),
        alpha: args.alpha,
        seed: args.seed,
    };
    let comparison = compare(sides, &options).await?;
    if comparison.left_out.only_before == plans[0].queries.len() {
        return Err(Failure::Usage(
            "the runs share no query, by id or by text\n  fix: run both on the same queries".into(),
        ));
    }
    let verdicts: Vec<_> =
        gates.iter().map(|(gate, metric)| gate.check(&comparison, metric)).collect();
    report(args, &comparison, &verdicts)
}

fn report(args: &Args, comparison: &Comparison, verdicts: &[Verdict]) -> Result<(), Failure> {
    comparison.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    if let Some(path) = &args.junit {
        std::fs::write(path, junit::document(verdicts, &comparison.warnings)).map_err(|error| {
            Failure::Usage(format!(
                "--junit: cannot write {}: {error}\n  fix: name a file in a folder that exists",
                path.display()
            ))
        })?;
    }
    // A closed pipe counts as success, so it must not get ahead of a gate.
    let printed = print(args, comparison, verdicts);
    let failed: Vec<_> = verdicts
        .iter()
        .filter(|verdict| !verdict.passed)
        .map(|verdict| format!("{} {} ({})", verdict.metric, verdict.condition, verdict.reason))
        .collect();
    if !failed.is_empty() {
        return Err(Failure::Failed(view::printable(&format!(
            "gate failed: {}",
            failed.join("; ")
        ))));
    }
    if comparison.queries == 0 {
        return Err(Failure::Failed("no query has an outcome on both sides".to_owned()));
    }
    Ok(printed?)
}

fn print(args: &Args, comparison: &Comparison, gates: &[Verdict]) -> io::Result<()> {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        comparison: &'a Comparison,
        gates: &'a [Verdict],
    }
    if args.json {
        return view::print_json(&Json { comparison, gates });
    }
    let style = if args.markdown { Style::Markdown } else { Style::Terminal };
    let mut out = BufWriter::new(io::stdout().lock());
    page::write(comparison, gates, style, &mut out)?;
    out.flush()
}

/// The named metric's place in each plan; without a name, the first that both have.
fn shared_metric(plans: [&Plan; 2], name: Option<&str>) -> Result<[usize; 2], Failure> {
    let wanted = name.map(|name| metric_index(plans[0], name)).transpose()?;
    let is_wanted = |metric: &[usize; 2]| wanted.is_none_or(|wanted| wanted == metric[0]);
    shared_metrics(plans).into_iter().find(is_wanted).ok_or_else(|| {
        Failure::Usage(format!(
            "the second run did not compute {}\n  fix: give both jobs the same `metrics`",
            name.unwrap_or("any metric of the first")
        ))
    })
}

fn gates_by_metric<'a>(
    gates: &'a [Gate],
    plans: [&'a Plan; 2],
    target: [usize; 2],
) -> Result<Vec<(&'a Gate, &'a str)>, Failure> {
    let mut named = Vec::new();
    for gate in gates {
        let metrics = match gate.metric.as_deref() {
            None => vec![target],
            Some("any") => shared_metrics(plans),
            name => vec![shared_metric(plans, name)?],
        };
        named.extend(metrics.iter().map(|[at, _]| (gate, plans[0].metrics[*at].name.as_str())));
    }
    Ok(named)
}

fn check_columns(columns: &[String], plans: [&Plan; 2]) -> Result<(), Failure> {
    let mut known: Vec<_> = plans.iter().flat_map(|plan| &plan.columns).collect();
    known.sort();
    known.dedup();
    columns.iter().find(|column| !known.contains(column)).map_or(Ok(()), |column| {
        let fix = suggest(column, &known);
        Err(Failure::Usage(format!("--by: the query file has no column `{column}`\n  fix: {fix}")))
    })
}

async fn side<'a>(
    run: &'a Run,
    option: &str,
    given: &[String],
    default: &str,
    target: usize,
) -> Result<Side<'a>, Failure> {
    let words =
        if given.is_empty() { vec![default] } else { given.iter().map(String::as_str).collect() };
    let setting = find_setting(run, option, &words, target).await?;
    Ok(Side { run, setting, picked_as_best: words == ["best"] && run.plan.grid.settings() > 1 })
}

async fn sides_of_one_run<'a>(
    args: &Args,
    run: &'a Run,
    target: usize,
) -> Result<[Side<'a>; 2], Failure> {
    if run.plan.grid.settings() == 1 {
        return Err(Failure::Usage(
            "this run has only one setting\n  fix: name a second run to compare it with".to_owned(),
        ));
    }
    Ok([
        side(run, "--before", &args.before, "baseline", target).await?,
        side(run, "--after", &args.after, "best", target).await?,
    ])
}

async fn sides_of_two_runs<'a>(
    args: &Args,
    [first, second]: [&'a Run; 2],
    target: [usize; 2],
) -> Result<[Side<'a>; 2], Failure> {
    let has_baseline = |run: &Run| run.plan.grid.baseline().is_some();
    let default = |run: &Run| if has_baseline(run) { "baseline" } else { "best" };
    let before = side(first, "--before", &args.before, default(first), target[0]).await?;

    // An index means nothing in another grid, so the setting is looked up by its values.
    let values: Vec<_> = (first.plan.grid.params(before.setting))
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    let follows_before = !args.before.is_empty() || !has_baseline(second);
    if args.after.is_empty() && follows_before && !values.is_empty() {
        match side(second, "--after", &values, "", target[1]).await {
            Ok(after) => return Ok([before, after]),
            Err(error) if !args.before.is_empty() && second.plan.grid.settings() > 1 => {
                return Err(error);
            }
            Err(_) => {}
        }
    }
    Ok([before, side(second, "--after", &args.after, default(second), target[1]).await?])
}
