//! One ranking in, one score per metric out.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::formulas::{self, Graded, Hit, Ideal};
use crate::rule::Rule;
use crate::{
    Judgements, Metric, Score, Scoring, ScoringError, Unjudged, Unscored, Validation, kolibri,
};

/// Scores rankings against judgements. What depends on the judgements alone is computed once, here.
#[derive(Debug)]
pub struct Scorer {
    metrics: Vec<Metric>,
    rules: Vec<Rule>,
    /// By query, then by metric.
    ideals: Vec<Ideal>,
    scoring: Scoring,
    judgements: Arc<Judgements>,
}

/// Working space. Reuse it, and scoring does not allocate.
#[derive(Debug, Default)]
pub struct Scratch {
    hits: Vec<Hit>,
    /// Counts the rankings, so that `seen_in` never needs clearing.
    ranking: u64,
    /// By position among a query's judgements: the last ranking that held that document.
    seen_in: Vec<u64>,
    unjudged_hashes: HashSet<u64>,
    gains: Vec<f64>,
}

impl Scorer {
    /// Refuses choices that make no sense for these judgements, such as a threshold that none reaches.
    pub fn new(
        metrics: Vec<Metric>,
        scoring: &Scoring,
        judgements: Arc<Judgements>,
    ) -> Result<Self, ScoringError> {
        scoring.check()?;
        let rules: Vec<Rule> = metrics
            .iter()
            .map(|metric| Rule::new(metric, scoring, &judgements))
            .collect::<Result<_, _>>()?;
        let mut ideals = Vec::with_capacity(judgements.queries().len() * rules.len());
        for query in 0..judgements.queries().len() {
            ideals.extend(rules.iter().map(|rule| Ideal::new(rule, judgements.grades(query))));
        }
        Ok(Self { metrics, rules, ideals, scoring: scoring.clone(), judgements })
    }

    pub fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    pub fn judgements(&self) -> &Arc<Judgements> {
        &self.judgements
    }

    /// The top of the grading scale: the one that the first ERR metric uses, if there is one.
    pub fn max_grade(&self) -> f64 {
        let of_err = self.rules.iter().find_map(|rule| rule.metric.max_rel);
        of_err.or(self.scoring.max_grade).unwrap_or(self.judgements.top_grade())
    }

    /// Each metric in words, with the gains, threshold and formula really in use.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        self.rules.iter().map(Rule::describe)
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

    fn look_up(&self, query: Option<usize>, id: &str, scratch: &mut Scratch) -> Hit {
        let Some((position, grade)) = query.and_then(|query| self.judgements.find(query, id))
        else {
            // An unjudged repeat matters only where unjudged hits can gain.
            let can_gain =
                matches!(self.scoring.unjudged, Unjudged::MeanOfJudged | Unjudged::Grade(_));
            let repeat = can_gain
                && !id.is_empty()
                && !scratch.unjudged_hashes.insert(FixedState::default().hash_one(id));
            return Hit { grade: None, repeat };
        };
        if scratch.seen_in.len() <= position {
            scratch.seen_in.resize(position + 1, 0);
        }
        let repeat =
            std::mem::replace(&mut scratch.seen_in[position], scratch.ranking) == scratch.ranking;
        Hit { grade: Some(grade), repeat }
    }

    fn score_hits(&self, query: Option<usize>, scratch: &mut Scratch, out: &mut Vec<Score>) {
        let Scratch { hits, gains, .. } = scratch;
        let failed = self.failed_validations(hits);
        for (index, rule) in self.rules.iter().enumerate() {
            let score = match query {
                _ if !rule.metric.needs_judgements() => {
                    Ok(formulas::score(rule, &Ideal::default(), hits, None))
                }
                None => Err(failed | Unscored::NO_JUDGEMENTS),
                Some(_) if !failed.is_empty() => Err(failed),
                Some(_) if rule.kolibri => {
                    kolibri::score(rule, hits, self.assumed(rule, hits), gains)
                }
                Some(query) => {
                    let ideal = &self.ideals[query * self.rules.len() + index];
                    Ok(formulas::score(rule, ideal, hits, self.assumed(rule, hits)))
                }
            };
            // Kolibri's ERR overflows on large grades. Adding 0 turns the -0 of an empty sum into 0.
            out.push(score.and_then(|value| {
                if value.is_finite() { Ok(value + 0.0) } else { Err(Unscored::ZERO_DENOMINATOR) }
            }));
        }
    }

    fn failed_validations(&self, hits: &[Hit]) -> Unscored {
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

    /// What the unjudged hits of this list count as, if as anything.
    fn assumed(&self, rule: &Rule, hits: &[Hit]) -> Option<Graded> {
        match self.scoring.unjudged {
            Unjudged::Zero | Unjudged::Skip => None,
            Unjudged::Grade(grade) => Some(Graded { grade, worth: rule.worth(grade) }),
            Unjudged::MeanOfJudged => {
                let counted = |hit: &Hit| {
                    if rule.kolibri {
                        hit.grade
                    } else {
                        hit.judged_grade().filter(|_| !hit.repeat)
                    }
                };
                let grades = hits.iter().filter_map(counted);
                let count = grades.clone().count() as f64;
                (count > 0.0).then(|| Graded {
                    grade: grades.clone().sum::<f64>() / count,
                    worth: grades.map(|grade| rule.worth(grade)).sum::<f64>() / count,
                })
            }
        }
    }
}
