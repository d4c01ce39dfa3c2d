//! Where a run's time went, and how quickly the service answered.

use foldhash::{HashMap, HashSet};
use rufous_model::{Latency, Plan, Row};
use rufous_store::{Detail, ResultsError, RoundKind, Run};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::pass::Pass;
use crate::table::RunKind;

/// Where a run's time went. Unlike its scores, this differs from run to run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timings {
    /// The seconds of each stage, summed over all requests.
    pub stages: Map<String, Value>,
    /// The replicas that gave an answer, in the job's order.
    pub connections: Vec<ConnectionLatency>,
    /// Some of the settings, the slowest first, by their medians.
    pub settings: Vec<SettingLatency>,
    /// Whether the settings ran side by side. If not, their latencies differ by when and under what
    /// load each ran, and must not be compared.
    #[serde(default)]
    pub comparable: bool,
}

/// How quickly one replica answered.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ConnectionLatency {
    /// Its URL, without the request's own path.
    pub address: String,
    /// In a federated job, the source that it serves.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The latency of its answers.
    #[serde(flatten)]
    pub latency: Percentiles,
}

/// How quickly the service answered under one setting.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SettingLatency {
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// The latency of its answers.
    #[serde(flatten)]
    pub latency: Percentiles,
}

/// Latencies in milliseconds. The percentiles are right to 2%.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Percentiles {
    /// How many elements were answered.
    pub answers: u64,
    /// The median.
    pub p50: f64,
    /// Nine answers in ten were this quick.
    pub p90: f64,
    /// 99 in 100 were.
    pub p99: f64,
    /// The slowest.
    pub max: f64,
}

/// Counts latencies. It holds only the buckets in use, since a grid can need a million histograms.
#[derive(Clone, Default)]
struct Histogram {
    /// Each bucket with its count, sorted. A bucket is the top of an `f32`: its exponent, and five bits more.
    buckets: Vec<(u32, u32)>,
    max: u32,
}

const DROPPED_BITS: u32 = 18;

impl Histogram {
    fn add(&mut self, micros: u32) {
        let bucket = (micros as f32).to_bits() >> DROPPED_BITS;
        match self.buckets.binary_search_by_key(&bucket, |(bucket, _)| *bucket) {
            Ok(at) => self.buckets[at].1 += 1,
            Err(at) => self.buckets.insert(at, (bucket, 1)),
        }
        self.max = self.max.max(micros);
    }

    fn answers(&self) -> u64 {
        self.buckets.iter().map(|(_, count)| u64::from(*count)).sum()
    }

    /// Returns the middle of the bucket that holds a percentile, in milliseconds.
    fn percentile(&self, percent: u64) -> f64 {
        let answers = self.answers();
        let mut seen = 0;
        for (bucket, count) in &self.buckets {
            seen += u64::from(*count);
            if seen * 100 >= answers * percent {
                let middle = f32::from_bits((2 * bucket + 1) << (DROPPED_BITS - 1));
                return f64::from((middle as u32).min(self.max)) / 1000.0;
            }
        }
        0.0
    }

    fn percentiles(&self) -> Percentiles {
        Percentiles {
            answers: self.answers(),
            p50: self.percentile(50),
            p90: self.percentile(90),
            p99: self.percentile(99),
            max: f64::from(self.max) / 1000.0,
        }
    }
}

/// Sums up a run's timings. It lists the `slowest` settings, and the `wanted` ones besides.
pub fn timings<'a>(run: &'a Run, slowest: usize, wanted: &'a [u64]) -> Pass<'a, Timings> {
    Box::pin(read_timings(run, slowest, wanted))
}

async fn read_timings(run: &Run, slowest: usize, wanted: &[u64]) -> Result<Timings, ResultsError> {
    let plan = &run.plan;
    let mut by_replica = vec![Histogram::default(); plan.replicas().count()];
    let mut by_setting: HashMap<u64, Histogram> = HashMap::default();
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        for latency in request_latencies(plan, &rows) {
            if let Some(histogram) = by_replica.get_mut(latency.replica as usize) {
                histogram.add(latency.micros);
            }
        }
        for row in &rows {
            if let Some(latency) = row.latency {
                by_setting.entry(row.element.setting).or_default().add(latency.micros);
            }
        }
    }

    let mut stages = Map::new();
    for (name, nanos) in plan.annotations.stages().chain(run.history.usage.stages.by_name()) {
        stages.insert(name.to_owned(), (nanos as f64 / 1e9).into());
    }
    Ok(Timings {
        stages,
        connections: connection_latencies(plan, &by_replica),
        settings: setting_latencies(plan, by_setting, slowest, wanted),
        comparable: has_comparable_latencies(run),
    })
}

/// Returns whether a run's settings met the same times and loads. That takes a whole grid, sent
/// query by query in one go.
pub(crate) fn has_comparable_latencies(run: &Run) -> bool {
    let (plan, history) = (&run.plan, &run.history);
    let is_query_by_query = matches!(RunKind::of(plan), RunKind::WholeGrid)
        && plan.batching.by_axis.is_none()
        && !(plan.shares_requests() && plan.grid.setting_count() > plan.batching.most);

    let has_reused = history.usage.reused > 0;
    // A rescore's journal does not say whether the original run reused rankings.
    let may_have_reused = run.rescored_from.is_some() && plan.freshness.is_some();
    let has_several_runs = has_reused || may_have_reused || history.refreshed.is_some();

    let retries = history.results().filter(|commit| history.kind_of(commit) == RoundKind::Retry);
    let retried: u64 = retries.map(|commit| commit.tally.scored).sum();
    let retries_may_move_a_median = 2 * retried >= plan.queries.len() as u64;

    plan.grid.setting_count() == 1
        || is_query_by_query && !has_several_runs && !retries_may_move_a_median
}

/// Lists the latency of each request behind one query's rows.
fn request_latencies(plan: &Plan, rows: &[Row]) -> Vec<Latency> {
    if plan.merge.is_none() {
        return rows.iter().filter_map(|row| row.latency).collect();
    }
    // The settings that share a source's answer did not each wait for it.
    let mut seen = HashSet::default();
    let of_sources = rows.iter().flat_map(|row| &row.sources).filter_map(|source| source.latency);
    of_sources.filter(|latency| seen.insert((latency.replica, latency.micros))).collect()
}

fn connection_latencies(plan: &Plan, by_replica: &[Histogram]) -> Vec<ConnectionLatency> {
    let mut histograms = by_replica.iter();
    let mut connections = Vec::new();
    for (source, target) in plan.targets() {
        for (replica, histogram) in target.replicas.iter().zip(&mut histograms) {
            connections.push(ConnectionLatency {
                address: replica.base(),
                source: plan.merge.as_ref().map(|_| plan.sources[source].name.clone()),
                latency: histogram.percentiles(),
            });
        }
    }
    connections.retain(|connection| connection.latency.answers > 0);
    connections
}

fn setting_latencies(
    plan: &Plan,
    by_setting: HashMap<u64, Histogram>,
    slowest: usize,
    wanted: &[u64],
) -> Vec<SettingLatency> {
    let mut all: Vec<_> =
        by_setting.into_iter().map(|(setting, own)| (setting, own.percentiles())).collect();
    all.sort_by(|a, b| b.1.p50.total_cmp(&a.1.p50).then(a.0.cmp(&b.0)));
    let mut listed = Vec::new();
    for (place, (setting, latency)) in all.into_iter().enumerate() {
        if place < slowest || wanted.contains(&setting) {
            listed.push(SettingLatency { params: plan.grid.param_map(setting), latency });
        }
    }
    listed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_right_to_two_percent_at_any_scale() {
        for unit in [1, 37, 1000, 4_000_000] {
            let mut histogram = Histogram::default();
            (0..1000).for_each(|turn| histogram.add((turn * 77 % 1000 + 1) * unit));
            let Percentiles { answers, p50, p90, p99, max } = histogram.percentiles();
            assert_eq!((answers, max), (1000, f64::from(unit)));
            for (found, share) in [(p50, 0.5), (p90, 0.9), (p99, 0.99)] {
                assert!((found / (share * max) - 1.0).abs() < 0.02, "{found} of {max}");
            }
        }
    }
}
