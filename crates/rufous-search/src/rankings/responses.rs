//! The rankings that a search has seen, and how they are scored.

/// The responses behind a search's observations.
pub struct Rankings {
    /// One for each training query.
    pub queries: Vec<QueryRankings>,
    pub metric: Box<dyn RankingMetric>,
}

/// One query's responses. Its documents are numbered from 0.
#[derive(Debug, Clone, Default)]
pub struct QueryRankings {
    /// What each document is worth to the metric, which is 0 if it is not relevant.
    pub values: Vec<f64>,
    /// How many hits the metric looks at.
    pub depth: usize,
    /// Sorted by setting. One that has no observation is passed over.
    pub responses: Vec<Response>,
}

#[derive(Debug, Clone, Default)]
pub struct Response {
    pub setting: u64,
    /// The documents in rank order, each once.
    pub hits: Vec<u32>,
    /// The engine's score for each hit, or none at all.
    pub scores: Vec<f32>,
}

/// The metric that a search optimises.
pub trait RankingMetric: Send + Sync {
    /// Scores a query's ranking, given the value of the hit at each rank.
    fn score(&self, query: usize, values: &[f64]) -> f64;
}

impl Rankings {
    /// Returns the length of a full page. A shorter list holds every document that matches.
    pub(crate) fn page(&self) -> usize {
        self.queries
            .iter()
            .flat_map(|query| &query.responses)
            .map(|it| it.hits.len())
            .max()
            .unwrap_or(0)
    }
}
