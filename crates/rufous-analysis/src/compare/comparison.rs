//! The result of a comparison, as the API shows it.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::ranking::ServedRanking;
use crate::table::PairedScore;
use crate::verdict::Verdict;

/// Two settings, of one run or of two, compared query by query.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Comparison {
    /// The setting to compare with.
    pub before: ComparedSetting,
    /// The setting that is judged.
    pub after: ComparedSetting,
    /// The metric of `tags`, `gains` and `losses`.
    pub metric: String,
    /// The level of significance. Intervals have the confidence `1 - alpha`.
    pub alpha: f64,
    /// How many queries have a score or a failure on both sides, whether or not they are judged.
    pub queries: usize,
    /// Whether the weights differ among the queries that count for `metric`.
    pub weighted: bool,
    /// How many queries are not compared, by reason.
    pub left_out: LeftOut,
    /// The result for each metric that some query counts for.
    pub metrics: Vec<MetricComparison>,
    /// The results for each column of the query file that was asked for.
    pub tags: Vec<SegmentComparison>,
    /// How alike the rankings are. Absent if no query has a ranking on both sides, or none was read.
    pub overlap: Option<Overlap>,
    /// The queries that gain most, by weight times difference, the largest first.
    pub gains: Vec<QueryComparison>,
    /// The queries that lose most, in the same way.
    pub losses: Vec<QueryComparison>,
    /// The one query that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<QueryComparison>,
    /// The run's best setting by `metric`. Absent unless two settings of one run are compared, or
    /// one with the run's baseline.
    pub best: Option<Map<String, Value>>,
    /// The run's own verdict, if a setting is compared with that run's baseline. Unlike the tests in
    /// `metrics`, it allows for picking the best of many settings, so it gives the answer.
    pub verdict: Option<Verdict>,
    /// Reasons to doubt the comparison.
    pub warnings: Vec<String>,
    /// The outcome of each gate on each metric that it watches.
    pub gates: Vec<GateOutcome>,
    /// Every query that both sides have tried, in the first run's order.
    #[doc(hidden)]
    #[serde(skip)]
    pub all_queries: Vec<ComparedQuery>,
    /// The names of the metrics for which a gain is a fall.
    #[doc(hidden)]
    #[serde(skip)]
    pub lower_is_better: Vec<String>,
}

/// One query's scores on both sides.
#[derive(Debug, Clone)]
pub struct ComparedQuery {
    /// Its index in each side's plan.
    pub indexes: [u32; 2],
    pub have_failed: [bool; 2],
    /// Absent if it has no weight, or lacks judgements that the metric needs.
    pub score: Option<PairedScore>,
}

impl Comparison {
    /// Counts the compared rows that are stale. A setting that is compared with itself counts once.
    pub(super) fn stale_rows(&self) -> usize {
        let Self { before, after, .. } = self;
        if before.run == after.run && before.params == after.params {
            before.stale
        } else {
            before.stale + after.stale
        }
    }
}

/// One side of a [`Comparison`].
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ComparedSetting {
    /// The folder of its run.
    pub run: String,
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// Each axis's value, with its type.
    pub values: Map<String, Value>,
    /// Whether it is its job's baseline.
    pub is_baseline: bool,
    /// Whether it was chosen for its score on the run's queries, which flatters it. Within one run,
    /// that also holds for a winner that is named by its values.
    pub picked_as_best: bool,
    /// How many of its compared rows failed, and so count as the worst score.
    pub failed: usize,
    /// How many of its compared rows a fresh read could not recompute. They count with their old
    /// values, and no gate passes.
    pub stale: usize,
}

/// The numbers of queries that a [`Comparison`]'s metric is not compared on.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LeftOut {
    /// Queries that only the first run has.
    pub only_before: usize,
    /// Queries that only the second run has.
    pub only_after: usize,
    /// Queries for which a side has neither a score nor a failure.
    pub untried: usize,
    /// Queries that failed under every setting, in both runs.
    pub failed: usize,
    /// Queries without judgements. They still count for the overlap, and for metrics that need none.
    pub unjudged: usize,
    /// Queries whose weight is 0.
    pub weightless: usize,
}

/// One metric on both sides, over all queries or over those of one segment.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MetricComparison {
    /// The metric's name or, in a [`SegmentComparison`], the column's value.
    pub name: String,
    /// How many queries count. Those with a weight of 0 do not.
    pub queries: usize,
    /// The weighted mean before.
    pub before: f64,
    /// The weighted mean after.
    pub after: f64,
    /// The weighted mean difference. It is positive where `after` is better, whichever way the metric runs.
    pub gain: f64,
    /// How many queries score better after.
    pub wins: usize,
    /// How many score the same.
    pub ties: usize,
    /// How many score worse.
    pub losses: usize,
    /// The share of all weight that the winning queries have.
    pub weight_of_wins: f64,
    /// The share of all weight that the losing queries have.
    pub weight_of_losses: f64,
    /// The tests of the gain. Absent with fewer than two queries.
    pub tests: Option<SignificanceTests>,
}

/// Two-sided tests of whether a gain differs from 0.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SignificanceTests {
    /// The gain's confidence interval. It is not corrected for the number of tests.
    pub interval: (f64, f64),
    /// The t statistic. It is infinite if every query moves by the same amount, other than 0.
    pub t: f64,
    /// The effective number of queries, less one.
    pub degrees_of_freedom: f64,
    /// The result of the paired t-test.
    pub t_test: PValue,
    /// The result of the sign-flip randomisation test.
    pub randomisation: PValue,
    /// Whether that test tried every way to flip the signs, and not a sample.
    pub randomisation_is_exact: bool,
    /// Whether both corrected p-values are at most the level of significance.
    pub significant: bool,
}

/// A p-value, before and after the correction for the number of tests.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct PValue {
    /// The test's own p-value.
    pub p: f64,
    /// The p-value after Holm's correction over the metrics, or over a column's values.
    pub holm: f64,
}

/// A [`Comparison`]'s metric for each value of one column of the query file.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct SegmentComparison {
    /// The column's name.
    pub column: String,
    /// The result for each value, sorted by value.
    pub values: Vec<MetricComparison>,
}

/// How alike the two sides rank, over the queries that have a ranking on both.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Overlap {
    /// How many hits of each ranking are compared.
    pub depth: usize,
    /// How many queries count.
    pub queries: usize,
    /// How many of them have the same hits in the same order.
    pub identical: usize,
    /// The weighted mean of the Jaccard index of the two sets of hits.
    pub jaccard: f64,
    /// The weighted mean of the extrapolated rank-biased overlap, with p = 0.9.
    pub rbo: f64,
}

/// One query on both sides.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct QueryComparison {
    /// The query's text in the first run.
    pub query: String,
    /// Its id in the first run, or its text if it has none.
    pub query_id: String,
    /// Its weight in the first run.
    pub weight: f64,
    /// The difference of its scores. It is positive where `after` is better, whichever way the metric runs.
    pub gain: f64,
    /// What it got before.
    pub before: ServedRanking,
    /// What it got after.
    pub after: ServedRanking,
}

/// The outcome of one gate on one metric.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct GateOutcome {
    /// The metric's name.
    pub metric: String,
    /// The condition that fails the gate, such as `drop > 2%`, or else the one that is required.
    pub condition: String,
    /// Whether the condition is a guardrail, which must hold.
    pub required: bool,
    /// Whether the gate is known to pass. One that cannot be decided does not.
    pub passed: bool,
    /// The figures that decided it, or why it is undecided. The wording is for people, and may change.
    pub reason: String,
}
