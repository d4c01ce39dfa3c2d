//! Holds the side after against a guardrail, in which `baseline` means the side before.

use rufous_model::guardrail::{Measure, Quantity, Reading};
use rufous_model::{Diagnostic, Guardrail, Plan};
use rufous_store::ResultsError;

use super::comparison::{Comparison, GateOutcome};
use super::gate::check_complete;
use super::matched::MatchedQuery;
use super::matching::shared_metrics;
use super::options::Side;
use crate::guardrails::QuantityScope;
use crate::latency::LatencyTurns;
use crate::table::PairedScores;

/// Parses a guardrail, and refuses one that these two plans could not decide.
pub fn requirement(text: &str, plans: [&Plan; 2]) -> Result<Guardrail, Diagnostic> {
    let guardrail = Guardrail::parse(text, &plans[1].metrics)?;
    plans[1].check_quantities(&guardrail)?;
    if let Some(lacking) = guardrail
        .metrics()
        .find(|it| plans[1].index_of(it).and_then(|it| in_both(plans, it)).is_none())
    {
        let problem = format!("the first run did not compute {}", lacking.name);
        return Err(Diagnostic::new(problem).fix("give both jobs the same `metrics`"));
    }
    Ok(guardrail)
}

/// Takes a metric's index in the second plan, and returns its index in each.
fn in_both(plans: [&Plan; 2], metric: usize) -> Option<[usize; 2]> {
    shared_metrics(plans).into_iter().find(|[_, second]| *second == metric)
}

/// Checks each guardrail. One that cannot be decided does not pass.
pub(super) async fn check_all(
    guardrails: &[Guardrail],
    comparison: &Comparison,
    sides: [Side<'_>; 2],
    queries: &[MatchedQuery<'_>],
) -> Result<Vec<GateOutcome>, ResultsError> {
    let needs_latency = guardrails.iter().any(Guardrail::is_about_latency);
    let latency =
        if needs_latency { LatencyTurns::read(sides[1].run).await? } else { Default::default() };
    let check = |guardrail: &Guardrail| {
        let readings = Vec::from_iter(
            guardrail.quantities.iter().map(|it| read(it, sides, queries, &latency)),
        );
        let figures = guardrail.describe(&readings);
        let (passed, reason) = match (check_complete(comparison), guardrail.is_met(&readings)) {
            (Ok(()), Some(is_met)) => (is_met, figures),
            (Ok(()), None) => (false, format!("undecided, as {figures}")),
            (Err(why), _) => (false, format!("undecided, as {why}")),
        };
        let metric = guardrail.metrics().next().map_or("latency", |metric| &metric.name).to_owned();
        GateOutcome {
            metric,
            condition: guardrail.text().to_owned(),
            required: true,
            passed,
            reason,
        }
    };
    Ok(guardrails.iter().map(check).collect())
}

fn read(
    quantity: &Quantity,
    sides: [Side; 2],
    queries: &[MatchedQuery],
    latency: &LatencyTurns,
) -> Reading {
    let [before, after] = sides;
    if let Measure::Latency(statistic) = quantity.measure {
        // Two runs met different loads, so only one run's settings are compared.
        let is_one_run = before.run.location() == after.run.location();
        return Reading {
            own: latency.statistic(statistic, after.setting, after.setting),
            baseline: latency
                .statistic(statistic, before.setting, after.setting)
                .filter(|_| is_one_run),
        };
    }
    let plans = sides.map(|side| &*side.run.plan);
    let Some(scope) = QuantityScope::of(plans[1], quantity) else { return Reading::default() };
    let Some(metric) = in_both(plans, scope.metric) else { return Reading::default() };
    let members = queries.iter().filter(|query| scope.holds(query.sides[1].index));
    let scores: PairedScores = members.filter_map(|query| query.paired_score(metric)).collect();
    if quantity.is_worst_drop() {
        let worst = scores.pairs().iter().map(|pair| -pair.gain).reduce(f64::max);
        // Adding 0 turns -0 into 0.
        return Reading { own: worst.map(|drop| drop.max(0.0) + 0.0), baseline: Some(0.0) };
    }
    Reading {
        own: scores.average(|pair| pair.after).value(),
        baseline: scores.average(|pair| pair.before).value(),
    }
}
