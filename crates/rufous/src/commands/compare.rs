//! `rufous compare`: two settings or two runs, query by query, and gates on the outcome.

use std::fs::File;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use rufous_analysis::compare::{Comparison, Gate};
use rufous_model::Diagnostic;
use rufous_report::views::comparison::{ComparisonLayout, RankingsShown, failed_gates};
use rufous_report::views::rankings::SideNames;
use rufous_report::{junit, render, views};
use rufous_results::Compare;

use super::reading::Reading;
use crate::{Failure, output};

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("gates").multiple(true))]
pub struct Args {
    /// A job's folder (its latest run) or a run's
    results: String,
    /// The run after a change, to compare with the first
    other_results: Option<String>,
    /// Compare with an earlier run of the job, under this run's judgements: previous, or a run's number
    #[arg(long, value_name = "RUN", conflicts_with = "other_results", value_parser = earlier_run)]
    against: Option<EarlierRun>,
    /// Show this query's rankings, by its id or its text
    #[arg(long)]
    query: Option<String>,
    /// The setting to compare with: best, baseline, or NAME=VALUE for the axes that differ from the baseline [default: baseline; of two runs, best if there is none]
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
    #[arg(long, value_name = "CONDITION", value_parser = condition, group = "gates")]
    fail_if: Vec<String>,
    /// Exit with 1 unless this guardrail holds, such as 'nDCG@10[tier=head] >= baseline - 0.01', where baseline is the setting before
    #[arg(long, value_name = "CONDITION", group = "gates")]
    require: Vec<String>,
    /// Write each --fail-if and --require as a test case of JUnit XML
    #[arg(long, value_name = "FILE", requires = "gates")]
    junit: Option<PathBuf>,
    /// Print Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Debug, Clone, Copy)]
enum EarlierRun {
    Previous,
    Number(u64),
}

fn earlier_run(text: &str) -> Result<EarlierRun, &'static str> {
    if text.eq_ignore_ascii_case("previous") {
        return Ok(EarlierRun::Previous);
    }
    text.parse()
        .map(EarlierRun::Number)
        .map_err(|_| "write previous, or a number from `rufous history`")
}

fn level(text: &str) -> Result<f64, &'static str> {
    let level = text.parse().ok().filter(|level| 0.0 < *level && *level < 1.0);
    level.ok_or("use a number between 0 and 1, such as 0.05")
}

/// Refuses a malformed condition before anything is read.
fn condition(text: &str) -> Result<String, Diagnostic> {
    text.parse::<Gate>().map(|_| text.to_owned())
}

impl Args {
    fn options(&self) -> Compare {
        let mut options = Compare::new()
            .named_as_flags()
            .top(self.top)
            .depth(self.depth.get())
            .alpha(self.alpha)
            .seed(self.seed);
        for setting in &self.before {
            options = options.before(setting);
        }
        for setting in &self.after {
            options = options.after(setting);
        }
        if let Some(name) = &self.metric {
            options = options.metric(name);
        }
        if let Some(name) = &self.query {
            options = options.query(name);
        }
        for column in &self.by {
            options = options.by(column);
        }
        for condition in &self.require {
            options = options.require(condition);
        }
        for condition in &self.fail_if {
            options = options.fail_if(condition);
        }
        options
    }
}

pub async fn run(args: &Args) -> Result<(), Failure> {
    let comparison = match (&args.other_results, args.against) {
        (Some(other), _) => {
            let [before, after] = args.reading.open_both([&args.results, other]).await?;
            before.compare_with(&after, args.options()).await?
        }
        (None, Some(earlier)) => {
            let after = args.reading.open(&args.results).await?;
            let before = match earlier {
                EarlierRun::Previous => after.previous().await?,
                EarlierRun::Number(number) => after.sibling(number).await?,
            };
            before.compare_with(&after, args.options().same_judgements()).await?
        }
        (None, None) => args.reading.open(&args.results).await?.compare(args.options()).await?,
    };
    for warning in &comparison.warnings {
        eprintln!("warning: {warning}");
    }
    if let Some(path) = &args.junit {
        write_junit(&comparison, path)?;
    }
    // A closed pipe counts as success, so it must not get ahead of a gate.
    let printed = print(args, &comparison);
    if let Some(failed) = failed_gates(&comparison) {
        return Err(Failure::Failed(failed.to_string()));
    }
    if comparison.queries == 0 {
        return Err(Failure::Failed("no query has an outcome on both sides".to_owned()));
    }
    Ok(printed?)
}

fn write_junit(comparison: &Comparison, path: &Path) -> Result<(), Failure> {
    File::create(path).and_then(|file| junit::write(comparison, file)).map_err(|error| {
        let problem = format!("--junit: cannot write {}: {error}", path.display());
        Failure::usage(&problem, "name a file in a folder that exists")
    })
}

fn print(args: &Args, comparison: &Comparison) -> io::Result<()> {
    if args.json {
        return output::print_json(comparison);
    }
    let layout = ComparisonLayout {
        side_names: SideNames::BeforeAndAfter,
        rankings: RankingsShown::Inline,
        // A terminal shows them on stderr, which a posted page goes without.
        with_warnings: args.markdown,
    };
    let view = views::comparison::comparison(comparison, layout);
    if args.markdown {
        output::print_text(&render::markdown(&view))
    } else {
        output::print_view(&view)
    }
}
