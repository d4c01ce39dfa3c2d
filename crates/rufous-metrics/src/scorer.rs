//! Scores one ranking by all of a job's metrics.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::formulas::{self, EffectiveGrade, IdealRanking, JudgedHit};
use crate::resolved_metric::ResolvedMetric;
use crate::{
    ExpectedMetric, GradeDistribution, Judgements, Metric, Score, Scoring, ScoringError, Unjudged,
    Unscored, Validation, kolibri,
};

/// Scores rankings against judgements. What depends on the judgements alone is computed once, here.
#[derive(Debug)]
pub struct Scorer {
    metrics: Vec<Metric>,
    resolved_metrics: Vec<ResolvedMetric>,
    /// The ideal rankings, ordered by query and then by metric.
    ideals: Vec<IdealRanking>,
    scoring: Scoring,
    judgements: Arc<Judgements>,
}

/// Working space for scoring. Reusing it avoids allocations.
#[derive(Debug, Default)]
pub struct Scratch {
    hits: Vec<JudgedHit>,
    /// Counts the rankings, so that `seen_in` never needs clearing.
    ranking: u64,
    /// For each position among a query's judgements, the last ranking that held that document.
    seen_in: Vec<u64>,
    unjudged_hashes: HashSet<u64>,
    gains: Vec<f64>,
}

impl Scorer {
    /// Creates a scorer. Fails on choices that make no sense for these judgements, such as a
    /// threshold that no grade reaches.
    pub fn new(
        metrics: Vec<Metric>,
        scoring: &Scoring,
        judgements: Arc<Judgements>,
    ) -> Result<Self, ScoringError> {
        scoring.check()?;
        let resolved_metrics: Vec<ResolvedMetric> = metrics
            .iter()
            .map(|metric| ResolvedMetric::new(metric, scoring, &judgements))
            .collect::<Result<_, _>>()?;
        let mut ideals = Vec::with_capacity(judgements.queries().len() * resolved_metrics.len());
        for query in 0..judgements.queries().len() {
            ideals.extend(
                resolved_metrics
                    .iter()
                    .map(|resolved| IdealRanking::new(resolved, judgements.grades(query))),
            );
        }
        Ok(Self { metrics, resolved_metrics, ideals, scoring: scoring.clone(), judgements })
    }

    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    pub fn judgements(&self) -> &Arc<Judgements> {
        &self.judgements
    }

    /// Returns the top of the grading scale. The first ERR metric decides it, if there is one.
    pub fn max_grade(&self) -> f64 {
        let of_err = self.resolved_metrics.iter().find_map(|resolved| resolved.metric.max_rel);
        of_err.or(self.scoring.max_grade).unwrap_or(self.judgements.top_grade())
    }

    /// Describes each metric in words, with the gains, threshold and formula really in use.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        self.resolved_metrics.iter().map(|resolved| {
            let is_estimated =
                self.scoring.unjudged == Unjudged::Estimate && resolved.metric.takes_estimates();
            resolved.describe() + if is_estimated { ", unjudged hits estimated" } else { "" }
        })
    }

    /// Returns the metric with this index in the form that takes estimated grades, if it has one.
    pub fn expected(&self, metric: usize, grades: &GradeDistribution) -> Option<ExpectedMetric> {
        ExpectedMetric::new(&self.resolved_metrics[metric], grades)
    }

    /// Appends one score per metric. `query` is an index into the judgements, or `None` for a query
    /// that has none. An empty id is a hit without an id: it keeps its rank and is unjudged.
    pub fn score<'a>(
        &self,
        query: Option<usize>,
        ids: impl Iterator<Item = &'a str>,
        scratch: &mut Scratch,
        out: &mut Vec<Score>,
    ) {
        let query = query.filter(|&query| query < self.judgements.queries().len());
        scratch.ranking += 1;
        scratch.hits.clear();
        scratch.unjudged_hashes.clear();
        for id in ids {
            let hit = self.look_up(query, id, scratch);
            scratch.hits.push(hit);
        }
        self.score_hits(query, scratch, out);
    }

    /// Finds a hit's grade, and whether its id came earlier in this ranking.
    fn look_up(&self, query: Option<usize>, id: &str, scratch: &mut Scratch) -> JudgedHit {
        let Some((position, grade)) = query.and_then(|query| self.judgements.find(query, id))
        else {
            // An unjudged repeat matters only where unjudged hits can gain.
            let can_gain =
                matches!(self.scoring.unjudged, Unjudged::MeanOfJudged | Unjudged::Grade(_));
            let repeat = can_gain
                && !id.is_empty()
                && !scratch.unjudged_hashes.insert(FixedState::default().hash_one(id));
            return JudgedHit { grade: None, repeat };
        };
        if scratch.seen_in.len() <= position {
            scratch.seen_in.resize(position + 1, 0);
        }
        let repeat =
            std::mem::replace(&mut scratch.seen_in[position], scratch.ranking) == scratch.ranking;
        JudgedHit { grade: Some(grade), repeat }
    }

    fn score_hits(&self, query: Option<usize>, scratch: &mut Scratch, out: &mut Vec<Score>) {
        let Scratch { hits, gains, .. } = scratch;
        let failed = self.failed_validations(hits);
        for (index, resolved) in self.resolved_metrics.iter().enumerate() {
            let score = match query {
                _ if !resolved.metric.needs_judgements() => {
                    Ok(formulas::score(resolved, &IdealRanking::default(), hits, None))
                }
                None if self.scores_unjudged_queries() => {
                    Ok(formulas::score(resolved, &IdealRanking::default(), hits, None))
                }
                None => Err(failed | Unscored::NO_JUDGEMENTS),
                Some(_) if !failed.is_empty() => Err(failed),
                Some(query) if resolved.kolibri => {
                    let grades =
                        self.scoring.is_later_kolibri.then(|| self.judgements.grades(query));
                    kolibri::score(
                        resolved,
                        hits,
                        self.assumed_grade(resolved, hits),
                        grades,
                        gains,
                    )
                }
                Some(query) => {
                    let ideal = &self.ideals[query * self.resolved_metrics.len() + index];
                    Ok(formulas::score(resolved, ideal, hits, self.assumed_grade(resolved, hits)))
                }
            };
            // Kolibri's ERR overflows on large grades. Adding 0 turns the -0 of an empty sum into 0.
            out.push(match score {
                Ok(value) if value.is_finite() => Ok(value + 0.0),
                Ok(_) => Err(Unscored::ZERO_DENOMINATOR),
                Err(reasons) => Err(reasons),
            });
        }
    }

    /// Returns whether a query without judgements counts, since its hits' grades can be estimated.
    fn scores_unjudged_queries(&self) -> bool {
        self.scoring.unjudged == Unjudged::Estimate && !self.judgements.is_empty()
    }

    fn failed_validations(&self, hits: &[JudgedHit]) -> Unscored {
        let mut failed = Unscored::default();
        let missing = || hits.iter().filter(|hit| hit.grade.is_none()).count();
        for validation in &self.scoring.validations {
            failed |= match validation {
                Validation::ExistResults if hits.is_empty() => Unscored::NO_RESULTS,
                Validation::ExistJudgements if missing() == hits.len() => Unscored::NO_JUDGEMENTS,
                Validation::MissingAtMostTenPercent if missing() * 10 > hits.len() => {
                    Unscored::TOO_FEW_JUDGEMENTS
                }
                _ => continue,
            };
        }
        failed
    }

    /// Returns the grade that this list's unjudged hits count as, if they get one.
    fn assumed_grade(
        &self,
        resolved: &ResolvedMetric,
        hits: &[JudgedHit],
    ) -> Option<EffectiveGrade> {
        match self.scoring.unjudged {
            Unjudged::Zero | Unjudged::Skip | Unjudged::Estimate => None,
            Unjudged::Grade(grade) => {
                Some(EffectiveGrade { grade, mapped_grade: resolved.map_grade(grade) })
            }
            Unjudged::MeanOfJudged => mean_of_judged(resolved, hits),
        }
    }
}

/// Averages the grades of the judged hits. Returns `None` if there are none.
fn mean_of_judged(resolved: &ResolvedMetric, hits: &[JudgedHit]) -> Option<EffectiveGrade> {
    let counted_grade = |hit: &JudgedHit| {
        if resolved.kolibri {
            hit.grade
        } else if hit.repeat {
            None
        } else {
            hit.judged_grade()
        }
    };
    let grades = hits.iter().filter_map(counted_grade);
    let count = grades.clone().count();
    if count == 0 {
        return None;
    }
    let grade_sum: f64 = grades.clone().sum();
    let mapped_sum: f64 = grades.map(|grade| resolved.map_grade(grade)).sum();
    Some(EffectiveGrade {
        grade: grade_sum / count as f64,
        mapped_grade: mapped_sum / count as f64,
    })
}
