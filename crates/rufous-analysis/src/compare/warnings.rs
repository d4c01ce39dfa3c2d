//! What makes a comparison less than fair, in words that hold none of the user's text.

use foldhash::HashMap;
use rufous_metrics::Judgements;
use rufous_model::{Plan, Query};
use rufous_store::{ResultsError, Run};

use super::comparison::{Comparison, LeftOut};
use super::matched::MatchedQuery;
use super::matching::shared_metrics;
use super::options::Side;
use crate::drift::drift_warnings;
use crate::table::RunKind;
use crate::verdict::{machine_warnings, sample_rankings, short_pages};

/// Lists all of a comparison's warnings.
pub(super) async fn list(
    comparison: &Comparison,
    sides: [Side<'_>; 2],
    queries: &[MatchedQuery<'_>],
    judgements: [&Judgements; 2],
    is_rescored: bool,
) -> Result<Vec<String>, ResultsError> {
    let mut warnings = Vec::new();
    let stale_rows = comparison.stale_rows();
    if stale_rows > 0 {
        warnings.push(format!(
            "a fresh read could not recompute {stale_rows} of the compared rows; \
             they are stale, and count with their old values"
        ));
    }
    let [before, after] = sides;
    if is_rescored {
        warnings.push(
            "the runs used different judgements, so both are scored by the second's".to_owned(),
        );
    }
    if before.run.location() == after.run.location() {
        warnings.extend(
            of_run(before.run, [before.setting, after.setting], "the run", is_rescored).await?,
        );
    } else {
        warnings.extend(of_run(before.run, [before.setting], "the first run", is_rescored).await?);
        warnings.extend(of_run(after.run, [after.setting], "the second run", is_rescored).await?);
    }
    warnings.extend(of_failed_sources(queries, 0, "first"));
    warnings.extend(of_failed_sources(queries, 1, "second"));
    warnings.extend(of_left_out_queries(&comparison.left_out));
    warnings.extend(of_different_queries(queries, judgements));
    warnings.extend(of_different_metrics(sides.map(|side| &*side.run.plan)));
    warnings.extend(of_selection_bias(sides[0], "first"));
    warnings.extend(of_selection_bias(sides[1], "second"));
    Ok(warnings)
}

/// Warns if a run was cut short, if the compared `settings` have short pages, and if the index or
/// the service changed.
async fn of_run<const N: usize>(
    run: &Run,
    settings: [u64; N],
    name: &str,
    is_rescored: bool,
) -> Result<Vec<String>, ResultsError> {
    let mut warnings = Vec::new();
    if !run.history.is_finished() {
        warnings
            .push(format!("{name} was cut short or is still going, so this rests on a part of it"));
    }
    if run.has_estimates() && is_rescored {
        warnings.push(format!(
            "in {name} the unjudged hits now count as not relevant, which favours the rankings that were labelled"
        ));
    } else if run.has_estimates() {
        warnings.push(format!(
            "in {name} the unjudged hits are estimated, and the intervals and tests take those estimates for facts"
        ));
    }
    for (_, warning) in machine_warnings(&run.plan.judgements.kinds) {
        warnings.push(format!("in {name}, {warning}"));
    }
    if run.history.may_mix_indexes {
        warnings.push(format!("the index may have changed during {name}"));
    }
    for finding in short_pages(&run.plan, &sample_rankings(run, settings).await?) {
        warnings.push(format!("in {name}, {finding}"));
    }
    if !drift_warnings(run).await?.is_empty() {
        warnings.push(format!(
            "the drift check of {name} did not find that the service ranks alike throughout; \
             its verdict says more"
        ));
    }
    Ok(warnings)
}

/// Warns if the side with this index has rankings that were merged without a source.
fn of_failed_sources(queries: &[MatchedQuery], index: usize, ordinal: &str) -> Option<String> {
    let count = queries.iter().filter(|query| query.sides[index].response.lacks_source).count();
    (count > 0).then(|| {
        format!(
            "under the {ordinal} setting, a source failed for {count} of {} queries, \
             and was left out of their rankings",
            queries.len()
        )
    })
}

fn of_left_out_queries(left_out: &LeftOut) -> Vec<String> {
    let LeftOut { only_before, only_after, untried, .. } = *left_out;
    let mut warnings = Vec::new();
    if only_before + only_after > 0 {
        warnings.push(format!(
            "the runs used different queries: {only_before} only in the first and {only_after} \
             only in the second are left out"
        ));
    }
    if untried > 0 {
        warnings.push(format!(
            "{untried} of the queries were not tried on both sides, and are left out"
        ));
    }
    warnings
}

fn of_different_queries(queries: &[MatchedQuery], judgements: [&Judgements; 2]) -> Vec<String> {
    let (mut texts, mut weights, mut judged) = (0, 0, 0);
    for matched in queries {
        let [before, after] = matched.sides.each_ref().map(|side| side.query);
        texts += usize::from(before.text != after.text);
        weights += usize::from(before.weight != after.weight);
        judged += usize::from(grades(judgements[0], before) != grades(judgements[1], after));
    }
    let mut warnings = Vec::new();
    for (count, what, consequence) in [
        (texts, "texts", "they are matched by id"),
        (weights, "weights", "the first run's apply"),
        (judged, "judgements", "each run is scored by its own"),
    ] {
        if count > 0 {
            let all = queries.len();
            warnings.push(format!(
                "the runs used different {what} for {count} of {all} queries; {consequence}"
            ));
        }
    }
    warnings
}

fn grades<'a>(judgements: &'a Judgements, query: &Query) -> HashMap<&'a str, f64> {
    let query = query.judged_as.as_ref().and_then(|name| judgements.query(name));
    query.into_iter().flat_map(|query| judgements.judged(query)).collect()
}

fn of_different_metrics([before, after]: [&Plan; 2]) -> Vec<String> {
    let shared = shared_metrics([before, after]);
    let formulas_differ =
        shared.iter().any(|[a, b]| before.metrics[*a].formula != after.metrics[*b].formula);
    let mut warnings = Vec::new();
    if formulas_differ || before.scoring != after.scoring {
        warnings.push(
            "the runs used different scoring, so equal rankings may score differently".to_owned(),
        );
    }
    if shared.len() < before.metrics.len().max(after.metrics.len()) {
        warnings
            .push("the runs used different metrics; only those of both are compared".to_owned());
    }
    warnings
}

/// Warns if a side was picked as the best on the queries that it is compared on.
fn of_selection_bias(side: Side, ordinal: &str) -> Option<String> {
    let (queries, advice) = if RunKind::of(&side.run.plan).held_out().is_empty() {
        ("these same", "")
    } else {
        ("some of these", "; the run's verdict judges it on the held-out ones alone")
    };
    side.picked_as_best.then(|| {
        format!(
            "the {ordinal} setting was picked as the best on {queries} queries, \
             which flatters it in the gain and in the tests{advice}"
        )
    })
}
