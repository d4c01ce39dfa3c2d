//! Keeps a large grid's overview with its run, since working it out takes two passes over all scores.

use rufous_store::{Run, StoredOverview, StoredScore};

use crate::leaderboard::{Leaderboard, Standing};
use crate::overview::{Measured, Overview, QueryChange};
use crate::table::SettingScore;

/// A whole overview lists this many of the best settings.
pub(crate) const MOST_SETTINGS: usize = 20_000;
/// A smaller run is evaluated in about a tenth of a second.
const LEAST_ELEMENTS: u64 = 100_000;

/// Returns whether a run keeps its overviews. A search's would need its model.
pub fn keeps_overviews(run: &Run) -> bool {
    run.plan.search.is_none() && run.plan.elements() >= LEAST_ELEMENTS
}

/// Stores a whole overview. A store that cannot be written only costs time.
pub(crate) async fn store(run: &Run, metric: usize, overview: &Overview) {
    let mut board = overview.board.clone();
    let measured = overview
        .measured
        .iter()
        .map(|it| (it.setting, it.mean, Some(it.millis).filter(|it| it.is_finite())));
    let changes =
        overview.changes.iter().map(|it| (it.query, [it.baseline, it.best].map(stored_score)));
    let stored = StoredOverview {
        settings: standings(&mut board).map(|standing| standing.setting).collect(),
        board: board.into(),
        tally: overview.tally.clone(),
        measured: measured.collect(),
        has_comparable_latencies: overview.has_comparable_latencies,
        changes: changes.collect(),
    };
    _ = run.store_overview(metric, stored).await;
}

pub(crate) async fn read(run: &Run, metric: usize) -> Option<Overview> {
    let stored = run.stored_overview(metric).await?;
    let mut board = Leaderboard::from(stored.board);
    for (standing, setting) in standings(&mut board).zip(stored.settings) {
        standing.setting = setting;
    }
    let measured = |(setting, mean, millis): (u64, f64, Option<f64>)| Measured {
        setting,
        mean,
        millis: millis.unwrap_or(f64::NAN),
    };
    let change = |(query, scores): (usize, [StoredScore; 2])| {
        let [baseline, best] = scores.map(setting_score);
        QueryChange { query, baseline, best }
    };
    Some(Overview {
        best: board.best.as_ref().map(|best| best.setting),
        board,
        tally: stored.tally,
        measured: stored.measured.into_iter().map(measured).collect(),
        has_comparable_latencies: stored.has_comparable_latencies,
        changes: stored.changes.into_iter().map(change).collect(),
        // These have already gone into the board.
        failures: Default::default(),
        segment_warnings: Vec::new(),
        guardrails: Vec::new(),
        example: None,
        estimates: None,
        gains: Vec::new(),
        losses: Vec::new(),
    })
}

fn standings(board: &mut Leaderboard) -> impl Iterator<Item = &mut Standing> {
    board
        .best
        .iter_mut()
        .chain(&mut board.baseline)
        .chain(&mut board.top)
        .chain(&mut board.ruled_out)
}

fn stored_score(score: SettingScore) -> StoredScore {
    let SettingScore { setting, value, is_missing, has_failed, is_stale } = score;
    StoredScore { setting, value, is_missing, has_failed, is_stale }
}

fn setting_score(stored: StoredScore) -> SettingScore {
    let StoredScore { setting, value, is_missing, has_failed, is_stale } = stored;
    SettingScore { setting, value, is_missing, has_failed, is_stale }
}
