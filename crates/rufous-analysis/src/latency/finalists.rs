//! Chooses the settings whose latency is measured next.

use foldhash::HashMap;
use rufous_model::Grid;
use rufous_store::{Detail, ResultsError, Run};

use super::turns::{LatencyTurns, Timed};
use crate::guardrails::{Among, GuardrailTable, Shortlist};
use crate::table::{MetricTables, WeightedMean};

/// Lists up to `count` settings for the next heat, besides the baseline. Returns `None` if no heat is due.
///
/// The first heat has the leaders. Another is due only while settings that were not measured rank
/// above all that meet the guardrails on latency. `estimated` stands in for the stored scores.
pub async fn next_finalists(
    run: &Run,
    estimated: Option<&MetricTables>,
    count: usize,
) -> Result<Option<Vec<u64>>, ResultsError> {
    let (baseline, turns) = (run.plan.grid.baseline(), LatencyTurns::read(run).await?);
    let by_scores = match estimated {
        Some(tables) => Shortlist::of_scores(tables),
        None => crate::leaders::shortlist_by_scores(run).await?,
    };
    if turns.is_empty() {
        let leaders = by_scores.contenders().iter().copied().filter(|it| Some(*it) != baseline);
        let leaders = match run.plan.search.is_some() && run.plan.has_latency_guardrail() {
            true => varied(&run.plan.grid, leaders.collect(), count),
            false => leaders.take(count).collect(),
        };
        // With nothing ranked yet, as without judgements, a small grid is measured whole.
        let is_small = run.plan.search.is_none() && run.plan.grid.allowed_points() <= count as u64;
        return Ok(match by_scores.ranking() {
            [] => is_small
                .then(|| run.plan.grid.settings().filter(|it| Some(*it) != baseline).collect()),
            _ => Some(leaders),
        });
    }
    let guardrails = match estimated {
        Some(tables) => GuardrailTable::of_tables(tables, turns.clone()),
        None => read_guardrails(run, GuardrailTable::new(&run.plan, turns.clone())).await?,
    };
    let is_too_slow = |setting: &u64| guardrails.is_broken(*setting, Among::Training);
    let above_best =
        by_scores.eligible().iter().copied().take_while(|it| !turns.has(*it) || is_too_slow(it));
    let (too_slow, mut unmeasured): (Vec<_>, Vec<_>) = above_best.partition(|it| turns.has(*it));
    if unmeasured.is_empty() {
        return Ok(None);
    }

    // The run's own times are no measurement, but they tell which settings are worth one.
    let rough = rough_latencies(run, &turns).await?;
    let millis =
        |setting: &u64| rough.get(setting).and_then(|mean| mean.value()).unwrap_or(f64::MAX);
    let quickest = |settings: &[u64]| settings.iter().map(millis).fold(f64::MAX, f64::min);
    let limit = quickest(&too_slow).midpoint(quickest(by_scores.eligible()));
    unmeasured.sort_by_key(|setting| millis(setting) > limit);
    unmeasured.truncate(count);
    Ok(Some(unmeasured))
}

/// Takes `count` of the ranked settings. A search has one heat, and its runners-up are much like its
/// leader. So those come first that keep a value of the baseline's which all before them change.
fn varied(grid: &Grid, ranked: Vec<u64>, count: usize) -> Vec<u64> {
    let mut always_changed = Vec::from_iter(0..grid.axes.len());
    let (mut varied, mut others) = (Vec::new(), Vec::new());
    for setting in ranked {
        let before = always_changed.len();
        always_changed.retain(|axis| {
            grid.position(setting, *axis) != grid.baseline_position(*axis).unwrap_or(0)
        });
        if varied.is_empty() || always_changed.len() < before {
            varied.push(setting)
        } else {
            others.push(setting)
        }
    }
    varied.into_iter().chain(others).take(count).collect()
}

async fn read_guardrails(
    run: &Run,
    mut table: GuardrailTable,
) -> Result<GuardrailTable, ResultsError> {
    let mut scan = run.scan(Detail::Scores);
    while let Some(rows) = scan.next().await? {
        table.add_rows(&rows);
    }
    Ok(table)
}

/// Averages each setting's latency in the main rounds, by the clock of the `turns`.
async fn rough_latencies(
    run: &Run,
    turns: &LatencyTurns,
) -> Result<HashMap<u64, WeightedMean>, ResultsError> {
    let mut means: HashMap<u64, WeightedMean> = HashMap::default();
    let mut scan = run.scan(if turns.is_by_engine { Detail::Rankings } else { Detail::Scores });
    while let Some(rows) = scan.next().await? {
        for row in &rows {
            means
                .entry(row.element.setting)
                .or_default()
                .add(turns.millis(&Timed::of_row(&run.plan, row, 0)), 1.0);
        }
    }
    Ok(means)
}
