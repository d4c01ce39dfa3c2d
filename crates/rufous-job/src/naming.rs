//! How a query finds its judgements.

use rufous_metrics::Judgements;

use crate::Query;

/// One way of naming holds for a whole file: the text `42` must not take the judgements of the id `42`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    ById,
    ByText,
}

impl Naming {
    /// The way that finds judgements for more of the queries; by id where both find as many.
    pub fn of(queries: &[Query], judgements: &Judgements) -> Self {
        Self::ById.unless_outdone(queries, judgements)
    }

    /// This way, unless the other finds judgements for more of the queries.
    pub fn unless_outdone(self, queries: &[Query], judgements: &Judgements) -> Self {
        let other = if self == Self::ById { Self::ByText } else { Self::ById };
        let found = |naming: Self| {
            queries.iter().filter(|query| judgements.query(naming.name(query)).is_some()).count()
        };
        if found(other) > found(self) { other } else { self }
    }

    pub fn name(self, query: &Query) -> &str {
        match self {
            Self::ById => &query.id,
            Self::ByText => &query.text,
        }
    }

    /// Sets each query's `judged_as`.
    pub fn link(self, queries: &mut [Query], judgements: &Judgements) {
        for query in queries {
            let name = self.name(query);
            query.judged_as = judgements.query(name).map(|_| name.to_owned());
        }
    }
}
