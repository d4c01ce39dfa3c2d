//! Tunes search relevance against any HTTP search service.
//!
//! Start a [`Node`] in your program, and drive it with typed [`messages`]:
//!
//! ```no_run
//! use rufous::messages::{Submit, Watch};
//! use rufous::{Hits, Job, Node};
//!
//! # async fn tune() -> Result<(), Box<dyn std::error::Error>> {
//! // A job can now list "custom:hits" among its metrics.
//! let count_hits = |hits: &Hits| Some(hits.ids.len() as f64);
//! let node = Node::builder("rufous-results").metric("hits", count_hits).start().await?;
//!
//! let id = node.ask(Submit::new(Job::from_file("job.hjson")?)).await?;
//! let mut watcher = node.ask(Watch(id)).await?;
//! while let Some(report) = watcher.next().await {
//!     println!("{}: {} of {} scored", report.status, report.scored, report.elements);
//!     if let Some(best) = report.leaderboard.and_then(|board| board.best) {
//!         println!("use {:?}", best.params);
//!     }
//! }
//! # Ok(())
//! # }
//! ```
//!
//! What this crate exports is the whole public API. The `rufous-*` crates behind it may change.

pub use rufous_actors::{Error, Node, NodeBuilder, NodeReport, WorkerNode, messages};
pub use rufous_analysis::{
    Agreement, AxisEffect, Breach, ByConcept, BySegment, ChangedQuery, ConceptGain,
    ConceptStanding, Confirmation, ConnectionLatency, Deployment, Gain, GuardrailOutcome,
    Labelling, LabellingStatus, LatencyComparison, Leaderboard, MeasuredLatency, NearestSetting,
    Percentiles, RequestChange, SearchSummary, SegmentStanding, SettingChange, SettingLatency,
    SourceStanding, Standing, Timings, Verdict, WithoutJudgements,
};
pub use rufous_client::{BoxError, SourceCall, SourceHit};
pub use rufous_formats::export::{ResultRow, SourceResult};
pub use rufous_model::{Diagnostic, InputError};
pub use rufous_run::judge::JudgeUsage;
pub use rufous_run::{CustomMetric, Hits, Job, JobId, JobReport, MetricReport};
pub use rufous_store::{FailureCount, Status, StoreError};

pub use self::results::{Results, ResultsError};

/// Reads a stored run, and does what the reading commands do. Start at [`Results::open`].
///
/// ```no_run
/// use rufous::Results;
/// use rufous::results::{Best, Compare};
///
/// # async fn read() -> Result<(), rufous::ResultsError> {
/// let results = Results::open("rufous-results/shop").await?;
/// let leaderboard = results.best(Best::new().metric("nDCG@10")).await?;
/// println!("{:?}", leaderboard.best.map(|best| best.params));
///
/// let comparison = results.compare(Compare::new().fail_if("drop > 2%")).await?;
/// assert!(comparison.gates.iter().all(|gate| gate.passed));
/// # Ok(())
/// # }
/// ```
pub mod results {
    pub use rufous_analysis::UnjudgedPair;
    pub use rufous_analysis::compare::{
        ComparedSetting, Comparison, GateOutcome, GradedHit, LeftOut, MetricComparison, Overlap,
        PValue, QueryComparison, SegmentComparison, ServedRanking, SignificanceTests,
    };
    pub use rufous_results::{
        Best, Compare, Export, ExportFormat, JobHistory, PastRun, Rescore, Results, RowReader,
        Rows, Unjudged,
    };
    pub use rufous_store::ResultsError;
}

/// Recomputes only the stored rankings and scores that are stale. Start at [`Node::fresheners`].
pub mod fresh {
    pub use rufous_fresh::{
        Cell, Computed, FreshError, FreshRead, FreshReader, Freshened, Freshener, Fresheners,
        LookupTable, Needs, Policy, ScoreFunction, Setup, Stored,
    };
}

/// Runs pipeline files in your program, with node types of your own.
///
/// ```no_run
/// use rufous::pipeline::{Kind, NodeTypes, Pipeline, Task};
///
/// # async fn run(node: rufous::Node) -> Result<(), Box<dyn std::error::Error>> {
/// let types = NodeTypes::default().with("square", |setup| {
///     let (input, output) = (setup.input(&[Kind::Number])?, setup.gives_number("value"));
///     Ok(Task::new(move |context| context.give_number(output, context.number(&input).powi(2))))
/// });
/// let report = Pipeline::from_file("nightly.hjson", &types)?.start(&node).end().await;
/// println!("{}", report.status);
/// # Ok(())
/// # }
/// ```
pub mod pipeline {
    pub use rufous_pipeline::{
        Cell, Context, Dataset, Input, JobProgress, Kind, NodeTypes, Output, Pipeline,
        PipelineError, PipelineReport, RunningPipeline, Setup, State, StepReport, Task, TaskError,
    };
}
