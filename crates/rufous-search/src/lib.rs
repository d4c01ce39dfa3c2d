//! Chooses which query to try under which setting. Pure: the same observations give the same choice.

mod random;
mod rng;
mod space;

pub use rng::Rng;
pub use space::Axis;

use crate::space::Space;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    /// Settings drawn evenly, each tried on every query.
    Random,
    /// Single pairs of query and setting, chosen by a model of the scores so far.
    Adaptive,
}

/// One query, by its index in [`Search::weights`], under one setting.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pair {
    pub query: u32,
    /// Counts through the axes' values, the last axis fastest.
    pub setting: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Observation {
    pub pair: Pair,
    /// Finite, and higher is better.
    pub score: f64,
}

#[derive(Debug, Clone)]
pub struct Search {
    pub strategy: Strategy,
    /// None is empty, and the product of their sizes fits a `u64`.
    pub axes: Vec<Axis>,
    /// One for each query that steers the search, above 0. Never empty.
    pub weights: Vec<f64>,
    /// The most pairs that may be observed, those known before the first round included.
    pub budget: u64,
    pub seed: u64,
}

impl Search {
    /// The next round: new pairs, sorted, within the budget. None once the search is over.
    ///
    /// `seen` is sorted by pair. By the end at least one setting has been tried on every query, if
    /// the budget had room for that; the best of those by its measured mean is the winner.
    pub fn next(&self, seen: &[Observation]) -> Vec<Pair> {
        random::next(self, &Space::new(&self.axes), seen)
    }

    /// What `seen` suggests that the weighted mean score is at each of `settings`.
    pub fn estimate(&self, seen: &[Observation], settings: &[u64]) -> Vec<f64> {
        let mean = |setting: &u64| {
            let own = || seen.iter().filter(|seen| seen.pair.setting == *setting);
            own().map(|seen| seen.score).sum::<f64>() / own().count().max(1) as f64
        };
        settings.iter().map(mean).collect()
    }
}
