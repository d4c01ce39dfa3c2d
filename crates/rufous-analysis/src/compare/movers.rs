//! The queries that move the mean most, with both their rankings.

use foldhash::HashSet;
use rufous_metrics::Judgements;
use rufous_model::{Diagnostic, Query};
use rufous_store::{ResultsError, Run};

use super::comparison::{ComparedQuery, QueryComparison};
use super::matched::MatchedQuery;
use super::options::CompareOptions;
use super::run_scores::ComparedResponse;
use crate::ranking::{GradedHit, ServedRanking};
use crate::table::PairedScore;

/// Lists the largest gains and the largest losses, by weight times size.
pub(super) fn largest_gains_and_losses(
    queries: &[MatchedQuery],
    judgements: [&Judgements; 2],
    options: &CompareOptions,
) -> [Vec<QueryComparison>; 2] {
    let scored = queries.iter().filter_map(|it| Some((it, it.paired_score(options.target)?)));
    let mut scored = Vec::from_iter(scored);
    let effect = |score: &PairedScore| score.weight * score.gain.abs();
    scored.sort_by(|(_, a), (_, b)| effect(b).total_cmp(&effect(a)));

    let (mut gains, mut losses) = (Vec::new(), Vec::new());
    for (query, score) in scored.into_iter().filter(|(_, score)| score.gain != 0.0) {
        let list = if score.gain > 0.0 { &mut gains } else { &mut losses };
        if list.len() < options.movers {
            list.push(compare_query(query, score, judgements));
        }
    }
    [gains, losses]
}

/// Compares the query with this index in the first side's plan.
pub(super) fn one_query(
    queries: &[MatchedQuery],
    index: u32,
    judgements: [&Judgements; 2],
    options: &CompareOptions,
) -> Result<QueryComparison, Diagnostic> {
    let refusal = |why: &str| Diagnostic::new(format!("that query {why}")).fix("name another");
    let query = queries.iter().find(|query| query.sides[0].index == index);
    let query = query.ok_or_else(|| refusal("has no outcome on both sides"))?;
    let score = query.paired_score(options.target);
    let score = score.ok_or_else(|| refusal("has no judgements or no weight, and so no score"))?;
    Ok(compare_query(query, score, judgements))
}

fn compare_query(
    query: &MatchedQuery,
    score: PairedScore,
    judgements: [&Judgements; 2],
) -> QueryComparison {
    let [before, after] = &query.sides;
    QueryComparison {
        query: before.query.text.clone(),
        query_id: before.query.id.clone(),
        weight: score.weight,
        gain: score.gain,
        before: graded_ranking(before.query, before.response, score.before, judgements[0]),
        after: graded_ranking(after.query, after.response, score.after, judgements[1]),
    }
}

fn graded_ranking(
    query: &Query,
    response: &ComparedResponse,
    value: f64,
    judgements: &Judgements,
) -> ServedRanking {
    let judged_query = query.judged_as.as_ref().and_then(|name| judgements.query(name));
    let graded = |id: &str| GradedHit {
        id: id.to_owned(),
        grade: judged_query.and_then(|query| judgements.given_grade(query, id)),
        title: None,
    };
    ServedRanking {
        value,
        failure: response.failure.clone(),
        hits: response.top_hits.ids().map(graded).collect(),
    }
}

/// Lists every matched query with its two scores.
pub(super) fn all_queries(queries: &[MatchedQuery], target: [usize; 2]) -> Vec<ComparedQuery> {
    let compared = |query: &MatchedQuery| ComparedQuery {
        indexes: query.sides.each_ref().map(|side| side.index),
        have_failed: query.sides.each_ref().map(|side| side.response.failure.is_some()),
        score: query.paired_score(target),
    };
    queries.iter().map(compared).collect()
}

/// Gives the hits of a run's rankings their titles.
pub(super) async fn add_titles(
    run: &Run,
    rankings: Vec<&mut ServedRanking>,
) -> Result<(), ResultsError> {
    let hits = Vec::from_iter(rankings.into_iter().flat_map(|ranking| &mut ranking.hits));
    let ids: HashSet<_> = hits.iter().map(|hit| hit.id.clone()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let titles = run.titles(|id| ids.contains(id)).await?;
    for hit in hits {
        hit.title = titles.get(&hit.id).cloned();
    }
    Ok(())
}
