//! Describes the answers about jobs and workers.
#![expect(dead_code, reason = "only the derived schemas are used")]

use std::collections::BTreeMap;

use serde_json::Value;
use utoipa::{IntoParams, ToSchema};

use super::result_schemas::{LeaderboardSchema, ResultRowSchema, TimingsSchema};

#[derive(IntoParams)]
#[into_params(parameter_in = Path)]
pub(crate) struct JobIdInPath {
    /// The run's id, `<jobName>@<run>`.
    id: String,
}

#[derive(ToSchema)]
#[schema(as = JobReport, rename_all = "camelCase")]
pub(crate) struct JobReportSchema {
    id: String,
    job_name: String,
    /// The run's folder.
    #[schema(required = false)]
    results: String,
    #[schema(format = DateTime)]
    started_at: String,
    #[schema(inline)]
    status: JobStatusSchema,
    /// Why it stopped short, or what it waits for.
    message: Option<String>,
    /// Queries times settings.
    elements: usize,
    scored: usize,
    failed: usize,
    #[schema(required = false)]
    requests: usize,
    #[schema(required = false)]
    repeats: usize,
    /// How many rankings were taken from earlier runs.
    #[schema(required = false)]
    reused: usize,
    /// How many batches are stored.
    #[schema(required = false)]
    batches: usize,
    #[schema(required = false)]
    restarts: usize,
    #[schema(required = false)]
    seconds: f64,
    timings: Option<TimingsSchema>,
    /// Requests at once, by origin.
    #[schema(required = false)]
    concurrency: BTreeMap<String, usize>,
    /// The failed elements, by reason.
    #[schema(required = false, inline)]
    failures: BTreeMap<String, FailureCountSchema>,
    #[schema(required = false, inline)]
    judge: JudgeUsageSchema,
    #[schema(required = false)]
    warnings: Vec<String>,
    #[schema(required = false, inline)]
    metrics: Vec<MetricReportSchema>,
    #[schema(required = false)]
    formulas: String,
    #[schema(required = false)]
    max_grade: f64,
    /// Keys for /api/v1/files/{key}.
    #[schema(required = false)]
    files: Vec<String>,
    /// What a wrap-up that is an analysis found.
    #[schema(required = false, value_type = Object)]
    analysis: Value,
    leaderboard: Option<LeaderboardSchema>,
    /// Every row, if the job has `expectResultsFromBatchCalculations`.
    #[schema(required = false)]
    rows: Vec<ResultRowSchema>,
}

#[derive(ToSchema)]
#[schema(rename_all = "kebab-case")]
pub(crate) enum JobStatusSchema {
    Running,
    Done,
    DoneWithFailures,
    Failed,
    TimedOut,
    Cancelled,
    WaitingForSecrets,
}

#[derive(ToSchema)]
struct FailureCountSchema {
    #[schema(required = false)]
    count: usize,
    #[schema(required = false)]
    example: String,
}

/// What the run has asked of the job's judge.
#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct JudgeUsageSchema {
    model: String,
    budget: usize,
    graded: usize,
    failed: usize,
    prompt_tokens: usize,
    completion_tokens: usize,
    /// The `count` and an `example` for each reason.
    #[schema(value_type = Object)]
    failures: Value,
}

#[derive(ToSchema)]
struct MetricReportSchema {
    name: String,
    description: String,
    count: usize,
    #[schema(required)]
    mean: Option<f64>,
    #[schema(required)]
    min: Option<f64>,
    #[schema(required)]
    max: Option<f64>,
}

#[derive(ToSchema)]
#[schema(as = Checked, rename_all = "camelCase")]
pub(crate) struct CheckedSchema {
    name: String,
    queries: usize,
    judged_queries: usize,
    judgements: usize,
    /// The job's judgement set, if it has no judgement file.
    #[schema(required = false)]
    judgement_set: String,
    settings: usize,
    elements: usize,
    /// The most requests that the job sends, before retries.
    requests: usize,
    #[schema(required = false, inline)]
    search: CheckedSearchSchema,
    metrics: Vec<String>,
    #[schema(required = false)]
    guardrails: Vec<String>,
    /// The first requests as curl commands, with secrets as ${NAME}.
    first_requests: Vec<String>,
    warnings: Vec<String>,
    #[schema(required = false, inline)]
    probe: ProbeSchema,
    #[schema(required = false, inline)]
    judge: CheckedJudgeSchema,
}

#[derive(ToSchema)]
struct CheckedJudgeSchema {
    model: String,
    /// The most pairs that a run asks about.
    pairs: usize,
    /// About how many tokens those take.
    tokens: usize,
    /// One hit's `id` and `prompt`, and the `grade`, `reason` and `tokens` of the reply, or an `error`.
    #[schema(required = false, value_type = Object)]
    probe: Value,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct CheckedSearchSchema {
    strategy: String,
    steering_queries: usize,
    held_out_queries: usize,
}

#[derive(ToSchema)]
#[schema(rename_all = "camelCase")]
struct ProbeSchema {
    request: String,
    /// Why the probe failed. It then has no other key but `request`.
    #[schema(required = false)]
    error: String,
    #[schema(required = false)]
    query: String,
    #[schema(required = false)]
    millis: f64,
    #[schema(required = false, inline)]
    hits: Vec<GradedHitSchema>,
    #[schema(required = false)]
    metrics: BTreeMap<String, Option<f64>>,
    #[schema(required = false)]
    judged_ids: Vec<String>,
    /// The names in `show` for which no hit has a value.
    #[schema(required = false)]
    missing_fields: Vec<String>,
}

#[derive(ToSchema)]
struct GradedHitSchema {
    id: String,
    #[schema(required)]
    grade: Option<f64>,
    #[schema(required = false)]
    title: String,
}

#[derive(ToSchema)]
#[schema(as = FanOut)]
pub(crate) struct FanOutSchema {
    query: String,
    /// Each axis's value, as text, or null where the setting has none.
    params: BTreeMap<String, Option<String>>,
    /// What each source answered, by its name.
    #[schema(inline)]
    sources: BTreeMap<String, SourceAnswerSchema>,
    merged: HitsSchema,
    /// Whether every source answered.
    complete: bool,
    millis: f64,
}

#[derive(ToSchema)]
struct SourceAnswerSchema {
    hits: HitsSchema,
    #[schema(required, inline)]
    failure: Option<SourceFailureSchema>,
    millis: f64,
}

#[derive(ToSchema)]
struct SourceFailureSchema {
    #[schema(required = false)]
    reason: String,
    #[schema(required = false)]
    detail: String,
}

#[derive(ToSchema)]
#[schema(as = Hits)]
struct HitsSchema(#[schema(inline)] Vec<ScoredHitSchema>);

#[derive(ToSchema)]
struct ScoredHitSchema {
    id: String,
    #[schema(required)]
    score: Option<f64>,
}

#[derive(ToSchema)]
#[schema(as = Node)]
pub(crate) struct NodeReportSchema {
    name: String,
    slots: usize,
    /// How many batches it is running.
    batches: usize,
    /// The names of its custom metrics.
    metrics: Vec<String>,
    /// The names of its custom clients.
    #[schema(required = false)]
    clients: Vec<String>,
    draining: bool,
}
