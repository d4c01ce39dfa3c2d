//! What is to be compared, and how.

use rufous_model::Guardrail;
use rufous_store::Run;

use crate::overview::Overview;
use crate::rescoring::Rescoring;

/// One of the two settings that are compared. In a pair, the side before comes first.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub run: &'a Run,
    pub setting: u64,
    /// Whether it was chosen for its score on the run's queries.
    pub picked_as_best: bool,
}

/// How two sides are compared.
pub struct CompareOptions<'a> {
    /// The metric of the listed queries and of the segments, as its index in each side's plan.
    pub target: [usize; 2],
    /// Columns of the query file to group by.
    pub by: &'a [String],
    /// How many of the queries that gain, and that lose, to list.
    pub movers: usize,
    /// How many hits of a ranking to show and to compare. With 0 no ranking is read, which is far quicker.
    pub depth: usize,
    /// The level of significance; intervals have the confidence `1 - alpha`.
    pub alpha: f64,
    /// The seed of the randomisation test.
    pub seed: u64,
    /// One query to show, by its index in the first side's plan.
    pub query: Option<u32>,
    /// What the side after must meet.
    pub required: &'a [Guardrail],
    /// Gives each of two runs' rows their scores under the second's judgements, in place of the stored ones.
    pub rescoring: Option<[Rescoring<'a>; 2]>,
    /// The overview of the second side's run by the same metric, if it is at hand.
    pub overview: Option<&'a Overview>,
}
