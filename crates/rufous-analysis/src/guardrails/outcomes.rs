//! Sums up each guardrail for a verdict.

use rufous_model::guardrail::Reading;
use rufous_store::Run;
use serde_json::Map;

use super::findings::GuardrailOutcome;
use super::shortlist::Shortlist;
use super::table::GuardrailTable;
use super::totals::Among;
use crate::table::ScoreTable;

/// Holds the first setting of the shortlist against each guardrail. `scores` are those that rank.
pub(crate) fn outcomes(
    table: &GuardrailTable,
    scores: &ScoreTable,
    shortlist: &Shortlist,
) -> Vec<GuardrailOutcome> {
    let Some(&first) = shortlist.ranking().first() else { return Vec::new() };
    (0..table.guardrails().len())
        .map(|index| outcome(table, index, scores, shortlist, first))
        .collect()
}

fn outcome(
    table: &GuardrailTable,
    index: usize,
    scores: &ScoreTable,
    shortlist: &Shortlist,
    first: u64,
) -> GuardrailOutcome {
    let (guardrail, grid) = (&table.guardrails()[index], &scores.plan().grid);
    // The held-out queries count where the setting was run on them.
    let widest = |setting| {
        if table.is_met(index, setting, Among::All).is_some() {
            Among::All
        } else {
            Among::Training
        }
    };
    let readings = table.readings(index, first, widest(first));
    let values = |value: fn(&Reading) -> Option<f64>| {
        let named = guardrail.quantities.iter().zip(&readings);
        Map::from_iter(
            named.map(|(quantity, reading)| (quantity.name.clone(), value(reading).into())),
        )
    };
    let is_broken = |setting: &&u64| table.is_met(index, **setting, Among::Training) == Some(false);
    let best_without = shortlist.best_without(index);
    let lead = |other: u64| {
        Some(scores.direction().orient(scores.mean(other)? - scores.mean(first)?).max(0.0))
    };
    let has_held_out = !scores.held_out().queries().is_empty() && !guardrail.is_about_latency();
    GuardrailOutcome {
        condition: guardrail.text().to_owned(),
        met: guardrail.is_met(&readings).or((!table.is_pending(index)).then_some(false)),
        baseline_met: grid
            .baseline()
            .and_then(|baseline| table.is_met(index, baseline, widest(baseline))),
        met_held_out: table.is_met(index, first, Among::HeldOut).filter(|_| has_held_out),
        values: values(|reading| reading.own),
        baseline_values: values(|reading| reading.baseline),
        reason: guardrail.describe(&readings),
        ruled_out: shortlist.excluded().iter().filter(is_broken).count() as u64,
        cost: shortlist.best().map(|_| best_without.and_then(lead).unwrap_or(0.0)),
        cost_is_estimated: false,
        best_without: best_without.map(|setting| grid.param_map(setting)),
    }
}

/// Lists what makes the guardrails' outcomes less than sure.
pub(crate) fn warnings(run: &Run, outcomes: &[GuardrailOutcome]) -> Vec<String> {
    let (plan, mut warnings) = (&run.plan, Vec::new());
    let is_estimated = |metric: usize| {
        let unjudged = run.history.assessed.as_ref().and_then(|it| it.unjudged_pairs.get(metric));
        plan.estimates_for(metric) && unjudged.is_some_and(|pairs| *pairs > 0)
    };
    if !outcomes.is_empty() && plan.guarded_metrics().into_iter().any(is_estimated) {
        warnings.push("the guardrails are held against scores with estimates for unjudged hits, so more labels may change which settings meet them".to_owned());
    }
    for outcome in
        outcomes.iter().filter(|it| it.met == Some(true) && it.met_held_out == Some(false))
    {
        warnings.push(format!(
            "the best setting meets `{}` over all queries, but not on the held-out ones alone, so it may not on new queries",
            outcome.condition
        ));
    }
    warnings
}
