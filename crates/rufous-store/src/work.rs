//! The elements of a round, and how they are split into batches.

use std::ops::RangeInclusive;

use rufous_model::{Batches, Element, Plan};
use serde::{Deserialize, Serialize};

/// Where requests are shared, a batch of a list may be this many times the usual size to keep a query whole.
const MAX_BATCH_GROWTH: usize = 20;

/// The elements that a round, or one of its batches, has to run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    /// The whole grid except these elements, which are sorted.
    GridExcept(Vec<Element>),
    /// The batch with this number of each query, except these elements, which are sorted. No two
    /// batches of the round then share a request, and the next round finds the answers stored.
    PieceExcept(u64, Vec<Element>),
    List(Vec<Element>),
    /// One batch, whose requests are sent in this order and one at a time.
    InTurns(Vec<Element>),
}

impl Work {
    /// Returns the first round of the whole grid, without the elements in `done`.
    pub fn grid(plan: &Plan, done: Vec<Element>) -> Self {
        match plan.shares_requests() && Batches::of(plan).per_group() > 1 {
            true => Self::PieceExcept(0, done),
            false => Self::GridExcept(done),
        }
    }

    /// Returns the grid's next round, if there is one.
    pub fn next_piece(&self, plan: &Plan) -> Option<Self> {
        let Self::PieceExcept(piece, done) = self else { return None };
        (piece + 1 < Batches::of(plan).per_group())
            .then(|| Self::PieceExcept(piece + 1, done.clone()))
    }

    pub fn batch_count(&self, plan: &Plan) -> u64 {
        match self {
            Self::GridExcept(_) => Batches::of(plan).count(),
            Self::PieceExcept(..) => plan.queries.len() as u64,
            Self::InTurns(_) => 1,
            Self::List(elements) => {
                let count = elements.len() as u64;
                count.div_ceil(Batches::of(plan).size_for_list(count))
            }
        }
    }

    /// Returns one batch's share of the work, which is small enough for a message.
    pub fn of_batch(&self, plan: &Plan, batch: u64) -> Self {
        let among = |done: &[Element]| {
            let own = Batches::of(plan).elements(self.grid_batch_index(plan, batch));
            own.filter(|element| done.binary_search(element).is_ok()).collect()
        };
        match self {
            Self::GridExcept(done) => Self::GridExcept(among(done)),
            Self::PieceExcept(piece, done) => Self::PieceExcept(*piece, among(done)),
            Self::InTurns(_) => self.clone(),
            Self::List(elements) => {
                let [start, end] =
                    [batch, batch + 1].map(|batch| batch_start(plan, elements, batch));
                Self::List(elements[start.min(end)..end].to_vec())
            }
        }
    }

    fn grid_batch_index(&self, plan: &Plan, batch: u64) -> u64 {
        if let Self::PieceExcept(piece, _) = self {
            batch * Batches::of(plan).per_group() + piece
        } else {
            batch
        }
    }

    /// Lists a batch's elements. Call it on the result of `of_batch`.
    pub fn elements(&self, plan: &Plan, batch: u64) -> Vec<Element> {
        match self {
            Self::GridExcept(done) | Self::PieceExcept(_, done) => Batches::of(plan)
                .elements(self.grid_batch_index(plan, batch))
                .filter(|it| !done.contains(it))
                .collect(),
            Self::List(elements) | Self::InTurns(elements) => elements.clone(),
        }
    }

    /// Returns whether one of the round's batches has an element of this setting.
    pub fn holds_setting(&self, plan: &Plan, batch: u64, setting: u64) -> bool {
        match self {
            Self::GridExcept(done) | Self::PieceExcept(_, done) => Batches::of(plan)
                .elements(self.grid_batch_index(plan, batch))
                .any(|it| it.setting == setting && done.binary_search(&it).is_err()),
            _ => self
                .of_batch(plan, batch)
                .elements(plan, batch)
                .iter()
                .any(|it| it.setting == setting),
        }
    }

    /// Returns the range from a batch's first element to its last. Call it on the result of
    /// `of_batch`.
    pub fn span(&self, plan: &Plan, batch: u64) -> Option<RangeInclusive<Element>> {
        let elements = self.elements(plan, batch);
        Some(*elements.iter().min()?..=*elements.iter().max()?)
    }
}

/// Returns the index at which a batch of a list begins. If requests are shared, the list must be
/// sorted.
fn batch_start(plan: &Plan, elements: &[Element], batch: u64) -> usize {
    let size = Batches::of(plan).size_for_list(elements.len() as u64) as usize;
    let edge = (batch as usize * size).min(elements.len());
    let Some(next) = elements.get(edge).filter(|_| plan.shares_requests()) else { return edge };
    let start = elements.partition_point(|element| element.query < next.query);
    let end = elements.partition_point(|element| element.query <= next.query);
    if end - start <= MAX_BATCH_GROWTH * size { start } else { edge }
}
