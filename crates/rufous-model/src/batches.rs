//! How work is cut into batches. The cut never depends on the number of nodes.

use std::ops::Range;

use crate::{Element, Plan};

/// A search's round is cut into about this many batches, so that it spreads over workers.
const BATCHES_PER_ROUND: u64 = 8;
/// The smallest batch that a search's round is cut into, since each costs two writes to the store.
const MIN_SEARCH_BATCH: u64 = 25;

/// A plan's elements, cut into batches.
#[derive(Clone, Copy)]
pub struct Batches<'a> {
    plan: &'a Plan,
}

impl<'a> Batches<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        Self { plan }
    }

    /// Returns the batch size for a list with this many elements.
    pub fn size_for_list(self, elements: u64) -> u64 {
        let spread = elements.div_ceil(BATCHES_PER_ROUND).max(MIN_SEARCH_BATCH);
        if self.plan.search.is_some() {
            spread.min(self.plan.batching.most)
        } else {
            self.plan.batching.most
        }
    }

    /// Returns the typical size of the batches that do most of the work. For a search, it is the
    /// lower bound.
    pub fn usual_size(self) -> u64 {
        match self.plan.search {
            Some(_) => self.size_for_list(0),
            None => self.plan.elements().div_ceil(self.count()),
        }
    }

    fn groups(self) -> u64 {
        self.plan
            .batching
            .by_axis
            .map_or(self.plan.queries.len(), |axis| self.plan.grid.axes[axis].values.len())
            as u64
    }

    fn group_size(self) -> u64 {
        self.plan.elements() / self.groups()
    }

    /// Returns the groups per batch and the batches per group. One of the two is 1.
    fn cut(self) -> (u64, u64) {
        let size = self.group_size();
        ((self.plan.batching.least / size).max(1), size.div_ceil(self.plan.batching.most))
    }

    /// Returns how many batches each group is cut into.
    pub fn per_group(self) -> u64 {
        self.cut().1
    }

    pub fn count(self) -> u64 {
        let (groups, pieces) = self.cut();
        self.groups().div_ceil(groups) * pieces
    }

    fn positions(self, batch: u64) -> Range<u64> {
        let (groups, pieces) = self.cut();
        let size = self.group_size() * groups;
        let edge = |batch: u64| {
            (batch / pieces * size + batch % pieces * size / pieces).min(self.plan.elements())
        };
        edge(batch)..edge(batch + 1)
    }

    /// Iterates over the elements of one of the whole grid's batches.
    pub fn elements(self, batch: u64) -> impl Iterator<Item = Element> {
        let (size, settings) = (self.group_size(), self.plan.grid.setting_count());
        self.positions(batch).map(move |position| {
            let Some(axis) = self.plan.batching.by_axis else {
                return Element {
                    query: (position / settings) as u32,
                    setting: self.plan.grid.nth_setting(position % settings),
                };
            };
            let (values, stride) = (self.groups(), self.plan.grid.stride(axis));
            let (value, within) = (position / size, position % size);
            let (query, others) = (within / (settings / values), within % (settings / values));
            Element {
                query: query as u32,
                setting: (others / stride * values + value) * stride + others % stride,
            }
        })
    }
}
