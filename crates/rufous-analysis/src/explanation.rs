//! All that it takes to explain one query's score: the documents, their grades and the requests.

use std::collections::HashMap;

use foldhash::HashSet;
use rufous_metrics::Judgements;
use rufous_model::{Document, DocumentParts, Plan, Row};
use rufous_store::{Detail, ResultsError, Run};

use crate::rescoring::Rescoring;
use crate::table::QueryScores;

/// A first page has this many hits, and an explanation shows no fewer.
const LEAST_DEPTH: usize = 10;
const MOST_DEPTH: usize = 100;
const MISSED_LISTED: usize = 10;

/// One query under one setting, or under two.
#[derive(Debug, Clone)]
pub struct Explanation {
    /// The query's text.
    pub query: String,
    pub sides: Vec<ShownRanking>,
    /// How many of each side's hits are shown.
    pub depth: usize,
    /// The best of the relevant documents that no side shows.
    pub missed: Vec<ShownHit>,
    /// How many such documents there are.
    pub missed_count: usize,
    pub top_grade: f64,
}

/// What one query got under one setting.
#[derive(Debug, Clone, Default)]
pub struct ShownRanking {
    /// The setting, as in `title=2 body=1`.
    pub setting: String,
    /// Absent if the query was not tried under the setting.
    pub request: Option<String>,
    /// Absent if the query has no score.
    pub value: Option<f64>,
    /// Why the request has failed, or a source's that was then left out.
    pub failures: Vec<String>,
    pub rewritten_query: Option<String>,
    pub hits: Vec<ShownHit>,
}

#[derive(Debug, Clone, Default)]
pub struct ShownHit {
    pub id: String,
    pub grade: Option<f64>,
    pub document: DocumentParts,
    /// For a merged hit, each source that has it, with its rank there.
    pub sources: Vec<(String, usize)>,
}

/// One side of an explanation, and how to score it.
pub struct ExplainedSide<'a> {
    pub run: &'a Run,
    pub setting: u64,
    /// The query's index in the run's plan.
    pub query: u32,
    pub metric: usize,
    pub judgements: &'a Judgements,
    pub rescoring: Option<Rescoring<'a>>,
}

impl ShownRanking {
    /// Describes a row that has its rankings. The plan must have the query's long columns.
    pub fn of_row(plan: &Plan, row: &Row, grade_of: impl Fn(&str) -> Option<f64>) -> Self {
        let hit = |id: &str| {
            let ranks = row.sources.iter().filter_map(|answer| {
                let rank = answer.fetched.as_ref()?.ranking.ids().position(|other| other == id)?;
                Some((plan.sources[answer.source].name.clone(), rank + 1))
            });
            ShownHit {
                id: id.to_owned(),
                grade: grade_of(id),
                sources: ranks.collect(),
                ..ShownHit::default()
            }
        };
        Self {
            setting: plan.grid.describe(row.element.setting),
            request: Some(plan.request_text(row.element)),
            value: None,
            failures: row.failures().map(|it| format!("{}: {}", it.kind, it.detail)).collect(),
            rewritten_query: plan.rewritten_query(row.element),
            hits: row.scored_ids(plan).take(MOST_DEPTH).map(hit).collect(),
        }
    }

    /// Returns a document's rank, from 1. A hit without an id is found nowhere.
    pub fn rank_of(&self, id: &str) -> Option<usize> {
        self.hits.iter().position(|hit| hit.id == id && !id.is_empty()).map(|index| index + 1)
    }
}

impl ExplainedSide<'_> {
    fn judged_query(&self) -> Option<usize> {
        self.judgements.query(self.run.plan.queries[self.query as usize].judged_as.as_ref()?)
    }

    /// Reads the side's ranking. Only the query's own parts are read.
    async fn ranking(&self) -> Result<ShownRanking, ResultsError> {
        let Self { run, setting, query, metric, .. } = *self;
        let mut scan = run.scan_query(query, Detail::Rankings).of_settings([setting]);
        let mut rows = scan.next().await?.unwrap_or_default();
        let Some(own) = rows.iter().position(|row| row.element.setting == setting) else {
            return Ok(ShownRanking {
                setting: run.plan.grid.describe(setting),
                ..ShownRanking::default()
            });
        };
        if let Some(rescored) = self.rescoring {
            rows[own] = rescored(&rows[own]);
        }
        let plan = run.plan_with_values_of(query as usize..query as usize + 1).await?;
        let scores = QueryScores::of_rows(&plan, metric, &rows);
        let grade_of = |id: &str| self.judgements.given_grade(self.judged_query()?, id);
        let value = scores.get(setting).filter(|_| scores.is_scorable).map(|score| score.value);
        Ok(ShownRanking { value, ..ShownRanking::of_row(&plan, &rows[own], grade_of) })
    }
}

impl Explanation {
    /// Explains the first `depth` hits of some rankings. `judged` lists the query's judged documents.
    pub fn new<'a>(
        plan: &Plan,
        query: &str,
        depth: usize,
        sides: Vec<ShownRanking>,
        judged: impl Iterator<Item = (&'a str, f64)>,
        top_grade: f64,
    ) -> Self {
        let depth = depth.clamp(LEAST_DEPTH, MOST_DEPTH);
        let is_relevant =
            |grade: f64| plan.scoring.threshold.map_or(grade > 0.0, |least| grade >= least);
        let is_shown =
            |id: &str| sides.iter().any(|side| side.rank_of(id).is_some_and(|rank| rank <= depth));
        let mut missed =
            Vec::from_iter(judged.filter(|(id, grade)| is_relevant(*grade) && !is_shown(id)));
        missed.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
        let hit = |(id, grade): &(&str, f64)| ShownHit {
            id: (*id).to_owned(),
            grade: Some(*grade),
            ..ShownHit::default()
        };
        Self {
            query: query.to_owned(),
            depth,
            missed: missed.iter().take(MISSED_LISTED).map(hit).collect(),
            missed_count: missed.len(),
            top_grade,
            sides,
        }
    }

    /// Reads one query's rankings, so far without their documents. The last side's judgements say
    /// what is missed.
    pub async fn read(sides: &[ExplainedSide<'_>]) -> Result<Self, ResultsError> {
        let mut rankings = Vec::new();
        for side in sides {
            rankings.push(side.ranking().await?);
        }
        let last = sides.last().expect("an explanation has a side");
        let (plan, judgements) = (&last.run.plan, last.judgements);
        let judged = last.judged_query().into_iter().flat_map(|query| judgements.judged(query));
        let depth = plan.shown_depth(last.metric);
        Ok(Self::new(
            plan,
            &plan.queries[last.query as usize].text,
            depth,
            rankings,
            judged,
            judgements.top_grade(),
        ))
    }

    /// Lists the shown hits that have no grade, each once.
    pub fn unjudged(&self) -> Vec<&str> {
        let mut seen = HashSet::default();
        let shown = self.sides.iter().flat_map(|side| side.hits.iter().take(self.depth));
        let ids = shown.filter(|hit| hit.grade.is_none()).map(|hit| hit.id.as_str());
        ids.filter(|id| !id.is_empty() && seen.insert(*id)).collect()
    }

    fn hits_mut(&mut self) -> impl Iterator<Item = &mut ShownHit> {
        self.sides.iter_mut().flat_map(|side| &mut side.hits).chain(&mut self.missed)
    }

    /// Gives each hit that has no document yet the one with its id.
    pub fn fill_in(&mut self, plan: &Plan, documents: &HashMap<String, Document>) {
        for hit in self.hits_mut().filter(|hit| hit.document == DocumentParts::default()) {
            if let Some(document) = documents.get(&hit.id) {
                hit.document = document.parts(&plan.show);
            }
        }
    }
}

/// Gives the hits of several explanations their documents, which are read once for all.
pub async fn add_documents(
    run: &Run,
    mut explanations: Vec<&mut Explanation>,
) -> Result<(), ResultsError> {
    let ids: HashSet<_> =
        explanations.iter_mut().flat_map(|it| it.hits_mut()).map(|hit| hit.id.clone()).collect();
    if !ids.is_empty() {
        let documents = run.documents(|id| ids.contains(id)).await?;
        explanations.into_iter().for_each(|it| it.fill_in(&run.plan, &documents));
    }
    Ok(())
}
