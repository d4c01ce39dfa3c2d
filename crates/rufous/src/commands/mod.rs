//! The subcommands, one to a file.

mod annotate;
mod best;
mod check;
mod clicks;
mod compare;
mod completions;
mod demo;
mod engine;
mod exec;
mod export;
mod fresh;
pub mod help;
mod history;
mod init;
mod jobs;
mod judge;
mod judgements;
mod node;
mod pipeline;
mod pipelines;
mod prune;
mod queries;
mod ranking_flags;
mod reading;
mod report;
mod rescore;
mod run;
mod run_args;
mod run_remote;
mod score;
mod scoring_flags;
mod serve;
mod timings;
mod unjudged;

use crate::Failure;

/// Tunes search relevance against any HTTP search service
#[derive(clap::Parser)]
#[command(
    name = "rufous",
    version,
    after_help = "`rufous help COMMAND` explains one.\nExit codes: 0 done, 1 failed, 2 bad input, 3 finished with elements lost to errors"
)]
pub enum Command {
    /// Starts a small search service, tunes it and prints the answer
    Demo(demo::Args),
    /// Runs only the demo's search service
    Engine(engine::Args),
    /// Writes a commented job file to start from
    Init(init::Args),
    /// Turns query logs into a query file, with weights and tiers
    Queries(queries::Args),
    /// Turns click logs into judgements, as CSV
    Clicks(clicks::Args),
    /// Validates a job, counts its requests and shows the first ones
    Check(check::Args),
    /// Runs a job
    Run(run_args::RunArgs),
    /// Shows a run's best settings
    Best(best::Args),
    /// Writes a run as one HTML file that opens offline
    Report(report::Args),
    /// Compares two settings or two runs, query by query; with --fail-if, a CI gate
    Compare(compare::Args),
    /// Lists a job's runs, with their means and what changed between them
    History(history::Args),
    /// Writes a run's scores, one row for each query and setting, or one setting's rankings
    Export(export::Args),
    /// Scores a run's stored rankings with other judgements or metrics, and sends no request
    Rescore(rescore::Args),
    /// Lists the unjudged documents that are most worth labelling next, as CSV
    Unjudged(unjudged::Args),
    /// Asks the job's model to grade the hits that matter
    Judge(judge::Args),
    /// Adds labels to a job's judgement set, exports it, or shows how well its raters agree
    Judgements(judgements::Args),
    /// Shows where a run's time went, and the latency of each connection and setting
    Timings(timings::Args),
    /// Registers, lists and removes the fresheners that --fresh reads through
    Fresh(fresh::Args),
    /// Deletes a job's old runs
    Prune(prune::Args),
    /// Runs one of Kolibri's aggregations or analyses over result files
    Exec(exec::Args),
    /// Scores a TREC run file
    Score(score::Args),
    /// Shows what a dictionary finds in each line of a file
    Annotate(annotate::Args),
    /// Runs a pipeline: a graph of steps in one file
    Pipeline(pipeline::PipelineArgs),
    /// Serves the console and the HTTP API, and runs jobs in the same process
    Serve(serve::Args),
    /// Runs a coordinator or a worker of a cluster
    Node(node::Args),
    /// Lists, shows and cancels a coordinator's jobs
    Jobs(jobs::Args),
    /// Lists, follows and cancels a coordinator's pipelines
    Pipelines(pipelines::Args),
    /// Prints a script with which a shell completes commands and flags
    Completions(completions::Args),
}

impl Command {
    /// Whether it starts the log itself, from its settings.
    pub fn is_server(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Node(_))
    }

    pub async fn run(self) -> Result<(), Failure> {
        match self {
            Self::Demo(args) => demo::run(&args).await,
            Self::Engine(args) => engine::run(&args).await,
            Self::Init(args) => init::run(&args),
            Self::Check(args) => check::run(&args).await,
            Self::Run(args) => run::run(&args).await,
            Self::Report(args) => report::run(&args).await,
            Self::Best(args) => best::run(&args).await,
            Self::Compare(args) => compare::run(&args).await,
            Self::History(args) => history::run(&args).await,
            Self::Export(args) => export::run(&args).await,
            Self::Rescore(args) => rescore::run(&args).await,
            Self::Unjudged(args) => unjudged::run(&args).await,
            Self::Judgements(args) => judgements::run(args).await,
            Self::Queries(args) => queries::run(&args),
            Self::Clicks(args) => clicks::run(args),
            Self::Judge(args) => judge::run(&args).await,
            Self::Timings(args) => timings::run(&args).await,
            Self::Fresh(args) => fresh::run(args).await,
            Self::Prune(args) => prune::run(&args).await,
            Self::Exec(args) => exec::run(&args).await,
            Self::Serve(args) => serve::run(args).await,
            Self::Node(args) => node::run(args).await,
            Self::Jobs(args) => jobs::run(&args).await,
            Self::Annotate(args) => annotate::run(&args),
            Self::Pipeline(args) => pipeline::run(&args).await,
            Self::Pipelines(args) => pipelines::run(&args).await,
            Self::Score(args) => score::run(&args),
            Self::Completions(args) => {
                completions::run(&args, <Self as clap::CommandFactory>::command())
            }
        }
    }
}
