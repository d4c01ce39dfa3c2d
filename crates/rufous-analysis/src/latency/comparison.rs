//! Each finalist's latency beside the baseline's, as the API shows it.

use std::collections::BTreeMap;

use rufous_metrics::statistics::PairedSums;
use rufous_model::guardrail::LatencyStatistic::{Mean, Percentile};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::turns::LatencyTurns;
use crate::table::{ScoreTable, WeightedMean};
use crate::timings::Percentiles;
use crate::verdict::CONFIDENCE;

/// An engine's 0 stands for anything below a millisecond, and has no logarithm.
const ENGINE_ZERO_MILLIS: f64 = 0.5;

/// The finalists and the baseline, measured in turns on the same queries, one request at a time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LatencyComparison {
    /// `engine` if the times are those that the responses report, and else `round trip`.
    pub clock: String,
    /// Whether the round trip stands in for an engine that counts whole milliseconds, and needs too
    /// few of them to compare. That is also how answers from a result cache look.
    pub engine_too_quick: bool,
    /// The measured settings, the best mean score first.
    pub settings: Vec<MeasuredLatency>,
}

/// One setting's latency and quality.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MeasuredLatency {
    /// Each axis's value, as text.
    pub params: Map<String, Value>,
    /// The mean of the metric that ranks, if the setting is on the leaderboard.
    pub value: Option<f64>,
    /// Its latency. These percentiles are exact.
    #[serde(flatten)]
    pub latency: Percentiles,
    /// The mean latency in milliseconds.
    pub mean: f64,
    /// How many of its requests failed. Each counts as having taken its whole timeout.
    pub failed: u64,
    /// How many times as long as the baseline it takes, turn by turn: 1.6 is 60% slower. This is
    /// the geometric mean of the ratios. Absent for the baseline itself, and without one.
    pub ratio: Option<f64>,
    /// The ratio's 95% interval. Absent for a single query.
    pub interval: Option<(f64, f64)>,
}

impl LatencyTurns {
    /// Sums up each measured setting. `scores` are those that rank. Returns `None` if there is none.
    pub fn comparison(&self, scores: &ScoreTable) -> Option<LatencyComparison> {
        let mut settings =
            Vec::from_iter(self.by_setting.keys().filter_map(|it| self.measured(*it, scores)));
        let merit = |it: &MeasuredLatency| {
            it.value.map_or(f64::MIN, |mean| scores.direction().orient(mean))
        };
        settings.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let clock = if self.is_by_engine { "engine" } else { "round trip" };
        (!settings.is_empty()).then(|| LatencyComparison {
            clock: clock.to_owned(),
            engine_too_quick: self.is_engine_too_quick,
            settings,
        })
    }

    fn measured(&self, setting: u64, scores: &ScoreTable) -> Option<MeasuredLatency> {
        let (grid, requests) = (&scores.plan().grid, &self.by_setting[&setting]);
        let percentile = |percent| self.statistic(Percentile(percent), setting, setting);
        let failed = requests.iter().filter(|timed| timed.has_failed).count() as u64;
        let baseline = grid.baseline().filter(|baseline| *baseline != setting);
        let (ratio, interval) = baseline.and_then(|baseline| self.ratio(setting, baseline)).unzip();
        Some(MeasuredLatency {
            params: grid.param_map(setting),
            value: scores.mean(setting),
            latency: Percentiles {
                answers: requests.len() as u64 - failed,
                p50: percentile(50)?,
                p90: percentile(90)?,
                p99: percentile(99)?,
                max: percentile(100)?,
            },
            mean: self.statistic(Mean, setting, setting)?,
            failed,
            ratio,
            interval: interval.flatten(),
        })
    }

    /// Returns the ratio with its interval. A load that drifts multiplies both times of a turn
    /// alike, and so drops out. A query's turns are not independent, so each query counts once.
    fn ratio(&self, setting: u64, baseline: u64) -> Option<(f64, Option<(f64, f64)>)> {
        let least = if self.is_by_engine { ENGINE_ZERO_MILLIS } else { f64::EPSILON };
        let mut by_query: BTreeMap<u32, WeightedMean> = BTreeMap::new();
        for turn in self.shared(setting, baseline) {
            let [own, other] = turn.map(|timed| self.millis(timed).max(least).ln());
            by_query.entry(turn[0].query).or_default().add(own - other, 1.0);
        }
        let (mut mean, mut sums) = (WeightedMean::default(), PairedSums::default());
        for difference in by_query.into_values().filter_map(WeightedMean::value) {
            mean.add(difference, 1.0);
            sums.add(difference, 1.0);
        }
        let interval = sums
            .test()
            .map(|test| test.interval(CONFIDENCE))
            .map(|(low, high)| (low.exp(), high.exp()));
        Some((mean.value()?.exp(), interval.filter(|(_, high)| high.is_finite())))
    }
}
