//! Reads the rankings that a search has seen, with what each document is worth to its first metric.

use std::sync::Arc;

use foldhash::HashMap;
use rufous_judging::Estimates;
use rufous_metrics::{ExpectedMetric, GradeDistribution, Judgements, Normaliser, Scorer};
use rufous_model::{Plan, Row};
use rufous_search::{QueryRankings, RankingMetric, Rankings, Response};
use rufous_store::{Detail, ResultsError, Run};

use crate::judgements::stored_judgements;
use crate::labelling::Study;

/// Of a deeper list, the model takes this many hits below the metric's cutoff.
const HITS_BELOW_CUTOFF: usize = 20;

struct FirstMetric {
    metric: ExpectedMetric,
    /// One for each training query.
    normalisers: Vec<Normaliser>,
}

impl RankingMetric for FirstMetric {
    fn score(&self, query: usize, values: &[f64]) -> f64 {
        self.metric.score(values, &self.normalisers[query])
    }
}

/// The rankings of some queries, with the id of each of their documents.
pub(super) struct ReadRankings {
    pub rankings: Arc<Rankings>,
    pub ids: Vec<Vec<String>>,
}

/// Returns `None` if the first metric cannot be told from the hits' values. `queries` are sorted.
pub(super) async fn read_rankings(
    run: &Run,
    queries: &[u32],
) -> Result<Option<ReadRankings>, ResultsError> {
    let (plan, judgements) = (&run.plan, stored_judgements(run).await?);
    let estimates = if plan.estimates() { Some(Study::stored_estimates(run).await?) } else { None };
    let Some(first) = first_metric(plan, &judgements, estimates.as_ref(), queries) else {
        return Ok(None);
    };
    let (mut all, mut ids) =
        (vec![QueryRankings::default(); queries.len()], vec![Vec::new(); queries.len()]);
    let mut scan = run.scan(Detail::Rankings);
    while let Some(rows) = scan.next().await? {
        let query = rows[0].element.query;
        let Ok(place) = queries.binary_search(&query) else { continue };
        let (judged, depth) =
            (judged_query(plan, &judgements, query), first.normalisers[place].depth);
        let responses =
            responses(plan, &rows, depth.saturating_add(HITS_BELOW_CUTOFF), &mut ids[place]);
        let value = |id: &String| match judged.and_then(|judged| judgements.grade(judged, id)) {
            Some(grade) => first.metric.value_of_grade(grade),
            None => estimates
                .as_ref()
                .and_then(|it| it.expected_grade(query as usize, id))
                .map_or(0.0, |it| first.metric.value_of_estimate(it)),
        };
        all[place] =
            QueryRankings { values: ids[place].iter().map(value).collect(), depth, responses };
    }
    Ok(Some(ReadRankings {
        rankings: Arc::new(Rankings { queries: all, metric: Box::new(first) }),
        ids,
    }))
}

fn judged_query(plan: &Plan, judgements: &Judgements, query: u32) -> Option<usize> {
    judgements.query(plan.queries[query as usize].judged_as.as_ref()?)
}

fn first_metric(
    plan: &Plan,
    judgements: &Arc<Judgements>,
    estimates: Option<&Estimates>,
    queries: &[u32],
) -> Option<FirstMetric> {
    let scorer = Scorer::new(plan.ranked_metrics(), &plan.scoring, judgements.clone()).ok()?;
    let estimated = estimates.and_then(|estimates| estimates.metric(0));
    let metric = match estimated {
        Some((metric, _)) => metric.clone(),
        None => scorer.expected(
            plan.estimable(0)?,
            &GradeDistribution::of_grades(&[0.0, judgements.top_grade()]),
        )?,
    };
    let normaliser = |query: &u32| {
        let judged =
            judged_query(plan, judgements, *query).into_iter().flat_map(|it| judgements.judged(it));
        let of_grades = || metric.normaliser(&Vec::from_iter(judged.map(|(_, grade)| grade)), &[]);
        estimated
            .and_then(|(_, normalisers)| normalisers[*query as usize])
            .unwrap_or_else(of_grades)
    };
    Some(FirstMetric { normalisers: queries.iter().map(normaliser).collect(), metric })
}

/// Numbers one query's documents as they come, and lists the first `most` of each ranking on the grid.
fn responses(plan: &Plan, rows: &[Row], most: usize, ids: &mut Vec<String>) -> Vec<Response> {
    let (query_id, mut numbers) =
        (&plan.queries[rows[0].element.query as usize].id, HashMap::default());
    let mut responses = Vec::new();
    for row in rows.iter().filter(|row| row.element.setting < plan.grid.points()) {
        let mut response = Response { setting: row.element.setting, ..Response::default() };
        // A failed request scores as an empty list does, and so it is modelled as one.
        let Some(ranking) = row.fetched.as_ref().map(|fetched| &fetched.ranking) else {
            responses.push(response);
            continue;
        };
        for (rank, id) in ranking
            .ids()
            .enumerate()
            .take(most)
            .filter(|(_, id)| plan.scoring.keeps_hit(query_id, id))
        {
            let number = *numbers.entry(id).or_insert(ids.len() as u32);
            if number as usize == ids.len() {
                ids.push(id.to_owned());
            }
            if !response.hits.contains(&number) {
                response.hits.push(number);
                response.scores.extend(ranking.scores().get(rank).map(|score| *score as f32));
            }
        }
        responses.push(response);
    }
    responses
}
