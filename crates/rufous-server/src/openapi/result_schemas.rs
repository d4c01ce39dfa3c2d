//! Describes what can be read from a run.
#![expect(dead_code, reason = "only the derived schemas are used")]

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::ToSchema;

#[derive(ToSchema)]
#[schema(as = Row, rename_all = "camelCase")]
pub(crate) struct ResultRowSchema {
    query: String,
    query_id: String,
    /// Each axis's value, as text, or null where the setting has none.
    params: BTreeMap<String, Option<String>>,
    metrics: BTreeMap<String, Option<f64>>,
    #[schema(required)]
    failure: Option<String>,
    /// Each axis's value, with its type.
    #[schema(required = false, value_type = Object)]
    values: Value,
    #[schema(required = false)]
    weight: f64,
    /// In a search, whether the query is held out.
    #[schema(required = false)]
    held_out: bool,
    /// The query's values in the query file's further columns.
    #[schema(required = false)]
    columns: BTreeMap<String, String>,
    #[schema(required = false)]
    latency_ms: f64,
    /// The ranked ids, on the route that gives one query's rows.
    #[schema(required = false)]
    ids: Vec<String>,
    /// Their scores, if the service gave them.
    #[schema(required = false)]
    scores: Vec<f64>,
    /// Their grades, with null for an unjudged hit.
    #[schema(required = false)]
    grades: Vec<Option<f64>>,
    /// Their documents' titles, if the job has `show`.
    #[schema(required = false)]
    titles: Vec<Option<String>>,
    /// Present, and true, if a fresh read could not recompute the row.
    #[schema(required = false)]
    stale: bool,
    /// In a federated job, each source's own `metrics` and `failure`.
    #[schema(required = false, value_type = Object)]
    sources: Value,
}

#[derive(ToSchema)]
#[schema(as = Leaderboard, rename_all = "camelCase")]
pub(crate) struct LeaderboardSchema {
    metric: String,
    #[schema(required)]
    best: Option<StandingSchema>,
    #[schema(required)]
    baseline: Option<StandingSchema>,
    top: Vec<StandingSchema>,
    /// The leading settings among those that would rank above the best, but for a guardrail.
    #[schema(required = false)]
    ruled_out: Vec<StandingSchema>,
    settings: usize,
    queries: usize,
    /// Whether the queries' weights differ, so that every mean is a weighted one.
    #[schema(required = false)]
    weighted: bool,
    /// Whether the metric's lower values are the better ones.
    #[schema(required = false)]
    lower_is_better: bool,
    /// Queries left out because their weight is 0.
    #[schema(required = false)]
    weightless_queries: usize,
    unjudged_queries: usize,
    failed_queries: usize,
    /// The best setting's request, as a curl command.
    #[schema(required)]
    request: Option<String>,
    /// The best setting's `request` as JSON, and its `changes` from the baseline's.
    #[schema(required = false, value_type = Object)]
    deployment: Value,
    /// If the job measures latency, the `clock` and the measured `settings`.
    #[schema(required = false, value_type = Object)]
    latency: Value,
    /// For each `column` that groups the queries, one setting's mean and gain in each of its `segments`.
    #[schema(required = false, value_type = Vec<Object>)]
    segments: Value,
    /// In a job with annotators, one setting (`params`) with its mean and gain for each of the `concepts`.
    #[schema(required = false, value_type = Object)]
    by_concept: Value,
    /// How sure the winner is.
    #[schema(required, inline)]
    verdict: Option<VerdictSchema>,
    /// How many rows a fresh read could not recompute.
    #[schema(required = false)]
    stale: usize,
    /// In a federated job, how each source scores alone.
    #[schema(required = false, value_type = Vec<Object>)]
    sources: Value,
    /// What the search did. Absent where the whole grid was run.
    #[schema(required = false, value_type = Object)]
    search: Value,
    /// What the rankings show by themselves, if the run has no judgements.
    #[schema(required = false, value_type = Object)]
    without_judgements: Value,
}

#[derive(ToSchema)]
#[schema(as = Standing)]
struct StandingSchema {
    rank: usize,
    /// Each axis's value, as text, or null where the setting has none.
    params: BTreeMap<String, Option<String>>,
    /// Each axis's value, with its type.
    #[schema(required = false, value_type = Object)]
    values: Value,
    value: f64,
    metrics: BTreeMap<String, Option<f64>>,
    failed: usize,
    /// The guardrails that keep it from winning, each with its `condition` and a `reason`.
    #[schema(required = false, value_type = Vec<Object>)]
    breaks: Value,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct VerdictSchema {
    #[schema(required = false)]
    beats_baseline: bool,
    /// Whether the run has not come to its end, so that it has no answer yet.
    #[schema(required = false)]
    cut_short: bool,
    #[schema(inline)]
    gain: Option<GainSchema>,
    /// Whose opinion the verdict estimates: `people`, `model` or `clicks`.
    #[schema(required = false)]
    judged_by: String,
    /// The `params`, `value`, `low` and `high` of the latest complete draw.
    #[schema(required = false, value_type = Object)]
    confirmation: Value,
    /// Whether to go on labelling: its `status`, and about how many `moreLabels` that takes.
    #[schema(required = false, value_type = Object)]
    labelling: Value,
    /// How far a model's or the clicks' grades agree with people's: `pairs`, `kappa` and `correlation`.
    #[schema(required = false, value_type = Object)]
    agreement: Value,
    #[schema(required = false)]
    ties: usize,
    /// The leading settings that tie with the best, each with its axes' values as text.
    #[schema(required = false)]
    tied: Vec<BTreeMap<String, Option<String>>>,
    /// The tied setting that differs least from the baseline.
    #[schema(required = false, value_type = Object)]
    nearest: Value,
    /// Each guardrail's `condition`, whether it is `met`, and its `cost`.
    #[schema(required = false, value_type = Vec<Object>)]
    guardrails: Value,
    #[schema(required = false, value_type = Vec<Object>)]
    axes: Value,
    #[schema(required = false)]
    warnings: Vec<String>,
}

#[derive(ToSchema)]
struct GainSchema {
    #[schema(required = false)]
    value: f64,
    #[schema(required = false)]
    low: f64,
    #[schema(required = false)]
    high: f64,
    #[schema(required = false)]
    confidence: f64,
    #[schema(required = false)]
    method: String,
    #[schema(required = false)]
    optimistic: bool,
}

#[derive(ToSchema)]
#[schema(as = Timings)]
pub(crate) struct TimingsSchema {
    /// The seconds of each stage, summed over all requests.
    stages: BTreeMap<String, f64>,
    #[schema(inline)]
    connections: Vec<ConnectionLatencySchema>,
    #[schema(inline)]
    settings: Vec<SettingLatencySchema>,
    /// Whether the settings ran side by side, so that their latencies can be compared.
    #[schema(required = false)]
    comparable: bool,
}

/// A connection's latency, in milliseconds.
#[derive(ToSchema)]
struct ConnectionLatencySchema {
    address: String,
    /// In a federated job, the source that it serves.
    #[schema(required = false)]
    source: String,
    answers: usize,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

/// A setting's latency, in milliseconds.
#[derive(ToSchema)]
struct SettingLatencySchema {
    /// Each axis's value, as text, or null where the setting has none.
    params: BTreeMap<String, Option<String>>,
    answers: usize,
    p50: f64,
    p90: f64,
    p99: f64,
    max: f64,
}

#[derive(ToSchema)]
pub(crate) struct FreshenerSchema {
    /// `rankings`, or a metric's name.
    column: String,
    policies: Vec<String>,
    /// `fetch`, `metric` or `custom:NAME`.
    function: String,
    #[schema(value_type = Object)]
    params: Value,
}

#[derive(ToSchema)]
pub(crate) struct HistorySchema {
    /// Each run's `id`, `time`, `kind`, `note` and `metrics`, and what has `changed` since the one before.
    #[schema(value_type = Vec<Object>)]
    runs: Value,
    warnings: Vec<String>,
}
