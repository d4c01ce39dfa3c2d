//! How work is cut into batches. The cut never depends on the number of nodes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Element, Plan};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batching {
    /// The axis whose values group the elements; by query if none.
    pub by_axis: Option<usize>,
    /// Smaller groups share a batch.
    pub least: u64,
    /// A larger group is cut into equal pieces.
    pub most: u64,
}

impl Default for Batching {
    fn default() -> Self {
        Self { by_axis: None, least: 1, most: 1000 }
    }
}

/// A search's round is cut into about this many batches, so that it spreads over workers.
const BATCHES_IN_A_ROUND: u64 = 8;
/// But into none smaller than this, since each costs two writes to the store.
const LEAST_SEARCH_BATCH: u64 = 25;

impl Plan {
    /// The size of the batches that a list of so many elements is cut into.
    pub fn list_batch_size(&self, elements: u64) -> u64 {
        let spread = elements.div_ceil(BATCHES_IN_A_ROUND).max(LEAST_SEARCH_BATCH);
        if self.search.is_some() { spread.min(self.batching.most) } else { self.batching.most }
    }

    /// How small the batches that do the bulk of the work may be.
    pub fn usual_batch_size(&self) -> u64 {
        match self.search {
            Some(_) => self.list_batch_size(0),
            None => self.elements().div_ceil(self.batch_count()),
        }
    }

    fn groups(&self) -> u64 {
        self.batching.by_axis.map_or(self.queries.len(), |axis| self.grid.axes[axis].values.len())
            as u64
    }

    fn group_size(&self) -> u64 {
        self.elements() / self.groups()
    }

    /// Groups in a batch, and batches in a group. One of the two is 1.
    fn cut(&self) -> (u64, u64) {
        let size = self.group_size();
        ((self.batching.least / size).max(1), size.div_ceil(self.batching.most))
    }

    /// Into how many batches each group is cut.
    pub fn pieces(&self) -> u64 {
        self.cut().1
    }

    pub fn batch_count(&self) -> u64 {
        let (groups, pieces) = self.cut();
        self.groups().div_ceil(groups) * pieces
    }

    fn positions(&self, batch: u64) -> Range<u64> {
        let (groups, pieces) = self.cut();
        let size = self.group_size() * groups;
        let edge = |batch: u64| {
            (batch / pieces * size + batch % pieces * size / pieces).min(self.elements())
        };
        edge(batch)..edge(batch + 1)
    }

    /// The elements of one of the whole grid's batches.
    pub fn batch(&self, batch: u64) -> impl Iterator<Item = Element> {
        let (size, settings) = (self.group_size(), self.grid.settings());
        self.positions(batch).map(move |position| {
            let Some(axis) = self.batching.by_axis else {
                return Element {
                    query: (position / settings) as u32,
                    setting: position % settings,
                };
            };
            let (values, stride) = (self.groups(), self.grid.stride(axis));
            let (value, within) = (position / size, position % size);
            let (query, others) = (within / (settings / values), within % (settings / values));
            Element {
                query: query as u32,
                setting: (others / stride * values + value) * stride + others % stride,
            }
        })
    }
}
