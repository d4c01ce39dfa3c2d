//! The verdict on a search. Only training queries pick the winner, whatever the metric and the judgements.

use std::sync::Arc;

use super::axes::estimated_effects;
use super::findings::{Gain, Verdict};
use super::hold_out::{held_out_gain, training_gain};
use super::ties::{nearest_to_baseline, tied_with_best};
use crate::guardrails::Shortlist;
use crate::search::SearchModel;
use crate::table::ScoreTable;

/// Gives the verdict, which lists up to `top` tied settings. The `table` keeps all scores, and its
/// `shortlist` is not empty.
pub(crate) async fn search_verdict(
    table: &ScoreTable,
    shortlist: &Shortlist,
    model: &Arc<SearchModel>,
    top: usize,
) -> Verdict {
    let (best, others) =
        (shortlist.ranking()[0], shortlist.eligible().get(1..).unwrap_or_default());
    let training = table.training();
    let tied = tied_with_best(others, |other| training.paired(best, other).t_test());
    let gain = shortlist.best().and_then(|best| gain_over_baseline(table, best));
    let direction = table.direction();
    let mean = |setting| table.mean(setting).map_or(f64::NAN, |mean| direction.orient(mean));
    let nearest = nearest_to_baseline(&table.plan().grid, best, &tied, direction, mean);

    let plan = table.plan().clone();
    let estimate = move |model: &SearchModel| estimated_effects(&plan.grid, model, best);
    let (axes, warnings) = model.in_background(estimate).await;
    Verdict {
        beats_baseline: gain.as_ref().is_some_and(|gain| !gain.optimistic && gain.low > 0.0),
        cut_short: false,
        gain,
        ties: tied.len() as u64,
        tied: tied.iter().take(top).map(|setting| table.plan().grid.param_map(*setting)).collect(),
        nearest,
        axes,
        warnings: if shortlist.best().is_some() { warnings } else { Vec::new() },
        ..Verdict::default()
    }
}

/// Measures the gain on the held-out queries if they allow it, and else on the training queries.
fn gain_over_baseline(table: &ScoreTable, best: u64) -> Option<Gain> {
    let baseline = table.plan().grid.baseline()?;
    let held_out = table.held_out().paired_on_all(baseline, best);
    match held_out.as_ref().and_then(held_out_gain) {
        Some(gain) => Some(gain),
        None => training_gain(&table.training().paired_on_all(baseline, best)?),
    }
}
