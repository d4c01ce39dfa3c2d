//! The queries that move the mean most, with both their rankings.

use foldhash::HashSet;
use rufous_metrics::Judgements;
use rufous_model::{Diagnostic, Query};
use rufous_store::{Detail, ResultsError, Run};

use super::comparison::QueryComparison;
use super::matched::MatchedQuery;
use super::options::CompareOptions;
use super::run_scores::ComparedResponse;
use crate::ranking::{GradedHit, ServedRanking};
use crate::table::{PairedScore, QueryScores};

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

/// Returns what one query got under each of two settings, if it was tried. Only its own parts are read.
pub async fn served(
    run: &Run,
    judgements: &Judgements,
    query: u32,
    settings: [u64; 2],
    metric: usize,
    depth: usize,
) -> Result<[Option<ServedRanking>; 2], ResultsError> {
    let mut scan = run.scan_query(query, Detail::Rankings).keeping_rankings_of(settings);
    let rows = scan.next().await?.unwrap_or_default();
    let mut rankings = settings.map(|setting| {
        let row = rows.iter().find(|row| row.element.setting == setting)?;
        let score = QueryScores::of_rows(&run.plan, metric, &rows).get(setting)?;
        let response = ComparedResponse::of_row(&run.plan, row, depth);
        Some(graded_ranking(&run.plan.queries[query as usize], &response, score.value, judgements))
    });
    add_titles(run, rankings.iter_mut().flatten().collect()).await?;
    Ok(rankings)
}

/// Gives the hits of a run's rankings their titles.
pub(super) async fn add_titles(
    run: &Run,
    rankings: Vec<&mut ServedRanking>,
) -> Result<(), ResultsError> {
    let hits = Vec::from_iter(rankings.into_iter().flat_map(|ranking| &mut ranking.hits));
    let ids: HashSet<_> = hits.iter().map(|hit| hit.id.clone()).collect();
    let titles = run.titles(|id| ids.contains(id)).await?;
    for hit in hits {
        hit.title = titles.get(&hit.id).cloned();
    }
    Ok(())
}
