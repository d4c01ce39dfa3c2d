//! How the whole grid is cut into batches. The cut never depends on the number of nodes.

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

impl Plan {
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
