//! Puts expected scores in place of those that count unjudged hits as not relevant.

use std::sync::Arc;

use foldhash::HashSet;
use rufous_metrics::{ExpectedMetric, Normaliser, Score};

use crate::evidence::Grades;
use crate::features::Pool;
use crate::grade_model::GradeModel;
use crate::pool::Pair;
use crate::scores::Scores;

/// A fitted model, with what each metric needs to score any ranking by it.
pub struct Estimates {
    pool: Arc<Pool>,
    model: GradeModel,
    metrics: Vec<Option<EstimatedMetric>>,
}

struct EstimatedMetric {
    metric: ExpectedMetric,
    /// One for each query. It is absent where nothing is unjudged, so the usual formula stands.
    normalisers: Vec<Option<Normaliser>>,
    unjudged: u64,
}

impl Estimates {
    /// Takes each of a plan's metrics, or `None` for one that takes no estimates.
    pub fn new(
        pool: Arc<Pool>,
        grades: &Grades,
        model: GradeModel,
        metrics: Vec<Option<ExpectedMetric>>,
    ) -> Self {
        let prepare = |metric: ExpectedMetric| {
            let scores = Scores::new(&pool, &metric, grades, Some(&model));
            let queries = scores.queries.iter();
            let normalisers =
                queries.map(|it| (it.unjudged > 0).then_some(it.normaliser)).collect();
            EstimatedMetric { unjudged: scores.unjudged(), normalisers, metric }
        };
        let metrics = metrics.into_iter().map(|metric| metric.map(prepare)).collect();
        Self { pool, model, metrics }
    }

    /// Counts, for each metric, the unjudged pairs that it looks at.
    pub fn unjudged(&self) -> Vec<u64> {
        self.metrics.iter().map(|metric| metric.as_ref().map_or(0, |it| it.unjudged)).collect()
    }

    /// Returns the expected grade of a hit, if it is in the pool.
    pub fn expected_grade(&self, query: usize, id: &str) -> Option<f64> {
        Some(
            self.model
                .expected_grade(Pair { query, document: self.pool.queries[query].document(id)? }),
        )
    }

    /// Returns a metric in the form that takes estimates, with the normalisers of the queries that have some.
    pub fn metric(&self, index: usize) -> Option<(&ExpectedMetric, &[Option<Normaliser>])> {
        self.metrics[index].as_ref().map(|it| (&it.metric, &it.normalisers[..]))
    }

    /// Replaces a ranking's scores, given each hit's id and grade. An unjudged hit that is not in
    /// the pool gains nothing.
    pub fn apply(&self, query: usize, hits: &[(&str, Option<f64>)], scores: &mut [Score]) {
        let mut seen = HashSet::default();
        let mut known = Vec::with_capacity(hits.len());
        for (id, grade) in hits {
            let estimate = self.expected_grade(query, id);
            known.push(if seen.insert(*id) { (*grade, estimate) } else { (None, None) });
        }
        for (estimated, score) in self.metrics.iter().zip(scores) {
            let Some(EstimatedMetric { metric, normalisers, .. }) = estimated else { continue };
            let (Some(normaliser), Ok(score)) = (&normalisers[query], score) else { continue };
            let value = |hit: &(Option<f64>, Option<f64>)| match *hit {
                (Some(grade), _) => metric.value_of_grade(grade),
                (None, estimate) => estimate.map_or(0.0, |it| metric.value_of_estimate(it)),
            };
            let values = Vec::from_iter(known.iter().take(normaliser.depth).map(value));
            *score = metric.score(&values, normaliser);
        }
    }
}
