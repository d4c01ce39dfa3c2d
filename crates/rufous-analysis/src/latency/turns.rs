//! Reads the times of a run's latency rounds.

use std::collections::BTreeMap;
use std::sync::Arc;

use rufous_model::guardrail::LatencyStatistic;
use rufous_model::{Plan, Row};
use rufous_store::{Detail, RoundKind, Run, StoreError};

/// Most engines cut their time down to whole milliseconds, which distorts a shorter median than this.
const LEAST_WHOLE_MILLIS: f64 = 3.0;

/// One request of a latency round.
#[derive(Debug, Clone, Copy)]
pub(super) struct Timed {
    /// Counts the run's turns. The settings of one turn were sent one after the other.
    pub turn: usize,
    pub query: u32,
    round_trip_millis: f64,
    engine_millis: Option<f64>,
    pub has_failed: bool,
}

/// The times of all settings that were measured, by one clock.
#[derive(Debug, Default)]
pub(crate) struct LatencyTurns {
    /// Each setting's requests, in the order of their turns.
    pub(super) by_setting: BTreeMap<u64, Vec<Timed>>,
    pub(super) is_by_engine: bool,
    /// Whether the engine reports its times, but they are too short to compare.
    pub(super) is_engine_too_quick: bool,
}

impl Timed {
    /// A failed request counts as having taken its whole timeout, so that no setting is quick by failing.
    pub(super) fn of_row(plan: &Plan, row: &Row, turn: usize) -> Self {
        let has_failed = row.failures().next().is_some();
        let (round_trip_millis, engine_millis) = match row.latency.filter(|_| !has_failed) {
            Some(latency) => {
                // A federated search waits for its slowest source.
                let times: Option<Vec<_>> =
                    row.answers().map(|(_, it)| it.ranking.engine_micros).collect();
                let slowest = times.map(|times| times.into_iter().max().unwrap_or(0));
                (
                    f64::from(latency.micros) / 1000.0,
                    slowest.map(|micros| f64::from(micros) / 1000.0),
                )
            }
            None => {
                let timeouts =
                    plan.sources.iter().map(|it| it.timeout.unwrap_or(plan.limits.element_timeout));
                let millis = 1000.0 * timeouts.max().unwrap_or_default().as_secs_f64();
                (millis, Some(millis))
            }
        };
        Self { turn, query: row.element.query, round_trip_millis, engine_millis, has_failed }
    }
}

impl LatencyTurns {
    pub async fn read(run: &Run) -> Result<Arc<Self>, StoreError> {
        let (mut turns, mut count) = (Self::default(), 0);
        let history = &run.history;
        for commit in history.commits.iter().filter(|it| history.kind_of(it) == RoundKind::Latency)
        {
            let mut rows = run.read_part(&commit.part, Detail::Rankings).await?;
            rows.sort_by_key(|row| row.element);
            for turn in rows.chunk_by(|a, b| a.element.query == b.element.query) {
                for row in turn {
                    let timed = Timed::of_row(&run.plan, row, count);
                    turns.by_setting.entry(row.element.setting).or_default().push(timed);
                }
                count += 1;
            }
        }
        if let Some(times) = turns.engine_times() {
            turns.is_engine_too_quick = are_too_short(times);
            turns.is_by_engine = !turns.is_engine_too_quick;
        }
        Ok(Arc::new(turns))
    }

    /// Lists each setting's times by the engine. Returns `None` unless every answer has one.
    fn engine_times(&self) -> Option<Vec<Vec<f64>>> {
        let times =
            |requests: &Vec<Timed>| requests.iter().map(|timed| timed.engine_millis).collect();
        self.by_setting.values().map(times).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.by_setting.is_empty()
    }

    pub fn has(&self, setting: u64) -> bool {
        self.by_setting.contains_key(&setting)
    }

    pub(super) fn millis(&self, timed: &Timed) -> f64 {
        timed.engine_millis.filter(|_| self.is_by_engine).unwrap_or(timed.round_trip_millis)
    }

    /// Pairs the requests of two settings, in the turns that they share.
    pub(super) fn shared(&self, one: u64, other: u64) -> impl Iterator<Item = [&Timed; 2]> {
        let [one, other] =
            [one, other].map(|it| self.by_setting.get(&it).map_or(&[][..], Vec::as_slice));
        other.iter().filter_map(|timed| {
            let place = one.binary_search_by_key(&timed.turn, |it| it.turn).ok()?;
            Some([&one[place], timed])
        })
    }

    /// Computes a figure of one setting from the turns that it shares with another, which may be
    /// itself. Times of other turns met another load.
    pub fn statistic(&self, wanted: LatencyStatistic, setting: u64, beside: u64) -> Option<f64> {
        statistic(wanted, self.shared(setting, beside).map(|[own, _]| self.millis(own)).collect())
    }
}

fn are_too_short(by_setting: Vec<Vec<f64>>) -> bool {
    let are_whole = by_setting.iter().flatten().all(|millis| millis.fract() == 0.0);
    let mut medians = by_setting
        .into_iter()
        .filter_map(|times| statistic(LatencyStatistic::Percentile(50), times));
    are_whole && medians.any(|median| median < LEAST_WHOLE_MILLIS)
}

/// A percentile is the least time that so many in a hundred did not exceed.
fn statistic(wanted: LatencyStatistic, mut times: Vec<f64>) -> Option<f64> {
    match wanted {
        _ if times.is_empty() => None,
        LatencyStatistic::Mean => Some(times.iter().sum::<f64>() / times.len() as f64),
        LatencyStatistic::Percentile(percent) => {
            times.sort_by(f64::total_cmp);
            times.get((times.len() * usize::from(percent)).div_ceil(100).saturating_sub(1)).copied()
        }
    }
}
