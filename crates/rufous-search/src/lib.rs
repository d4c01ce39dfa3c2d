//! Chooses which query to try under which setting. Pure: the same observations give the same choice.

mod adaptive;
mod learning;
mod likeness;
mod matrix;
mod model;
mod random;
mod rng;
mod shortlist;
mod space;
mod trend;
mod worth;

pub use rng::Rng;
pub use space::Axis;

use crate::model::Model;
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
        let space = Space::new(&self.axes);
        let mut pairs = match self.strategy {
            Strategy::Random => random::next(self, &space, seen),
            Strategy::Adaptive => adaptive::next(self, &space, seen),
        };
        pairs.sort();
        pairs
    }

    /// What `seen` suggests that the weighted mean score is at each of `settings`, but for noise.
    pub fn estimate(&self, seen: &[Observation], settings: &[u64]) -> Vec<f64> {
        if seen.is_empty() {
            return vec![0.0; settings.len()];
        }
        let space = Space::new(&self.axes);
        let model = Model::fit(&space, &self.weights, seen, &mut Rng::new(self.seed, u64::MAX));
        let surface = model.expected_surface();
        settings
            .iter()
            .map(|setting| model.height(&surface, &model.smooth_probe(*setting)))
            .collect()
    }
}

fn is_new(seen: &[Observation], pair: &Pair) -> bool {
    seen.binary_search_by_key(pair, |seen| seen.pair).is_err()
}

/// The scores' mean, and each one's difference from it.
fn centred(scores: &[Observation]) -> (f64, Vec<f64>) {
    // Measured from the first, so that equal scores differ by exactly 0.
    let first = scores.first().map_or(0.0, |seen| seen.score);
    let above = scores.iter().map(|seen| seen.score - first).sum::<f64>() / scores.len() as f64;
    (first + above, scores.iter().map(|seen| seen.score - first - above).collect())
}
