//! Merges several sources' rankings into one.

mod scale;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use self::scale::{Line, Normalisation};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    /// The sum of weight / (k + rank).
    Rrf,
    /// Each list's first hit, then each one's second, and so on.
    RoundRobin,
    CombSum,
    /// The sum, times the number of lists that have the hit.
    CombMnz,
    WeightedSum,
    /// The highest score, once all are on the reference's scale.
    LeastSquares,
}

impl Method {
    pub const NAMES: [(&str, Self); 6] = [
        ("rrf", Self::Rrf),
        ("round-robin", Self::RoundRobin),
        ("combsum", Self::CombSum),
        ("combmnz", Self::CombMnz),
        ("weighted-sum", Self::WeightedSum),
        ("least-squares", Self::LeastSquares),
    ];

    pub fn uses_scores(self) -> bool {
        !matches!(self, Self::Rrf | Self::RoundRobin)
    }

    pub fn uses_weights(self) -> bool {
        matches!(self, Self::Rrf | Self::WeightedSum)
    }

    pub fn uses_normalisation(self) -> bool {
        self.uses_scores() && self != Self::LeastSquares
    }
}

/// One source's ranking.
#[derive(Debug, Clone)]
pub struct List<'a> {
    /// In the order served. An empty id equals no other.
    pub ids: Vec<&'a str>,
    /// Unless there is a finite one for each id, the ranks stand in.
    pub scores: &'a [f64],
    pub weight: f64,
}

#[derive(Debug, Clone, Copy)]
pub struct Fusion {
    pub method: Method,
    pub normalisation: Normalisation,
    pub k: f64,
    /// The list whose scale least squares maps onto. If it is absent or empty, the first with a hit.
    pub reference: Option<usize>,
}

/// A hit, without the later repeats of its id in the same list.
#[derive(Clone, Copy)]
struct Hit<'a> {
    id: &'a str,
    /// From 1.
    rank: usize,
    score: f64,
}

struct Merged<'a> {
    id: &'a str,
    score: f64,
    lists: f64,
    /// Its best rank and the first list that gives it, after whether that list has no weight.
    best: (bool, usize, usize),
}

/// Squares and weighted sums of scores this large are still finite.
const LARGEST_SCORE: f64 = 1e140;

impl<'a> List<'a> {
    fn hits(&self) -> Vec<Hit<'a>> {
        let count = self.ids.len();
        let has_scores = self.scores.len() == count && self.scores.iter().all(|it| it.is_finite());
        let score = |at: usize| match has_scores {
            true => self.scores[at].clamp(-LARGEST_SCORE, LARGEST_SCORE),
            false => (count - at) as f64,
        };
        let mut seen = foldhash::HashSet::default();
        let firsts =
            self.ids.iter().enumerate().filter(|(_, id)| id.is_empty() || seen.insert(**id));
        firsts.map(|(at, id)| Hit { id, rank: at + 1, score: score(at) }).collect()
    }
}

impl Fusion {
    /// Ids with their merged scores, the best first. Of equal scores the better rank in a list with weight wins,
    /// and then the earlier list.
    pub fn merge<'a>(&self, lists: &[List<'a>]) -> Vec<(&'a str, f64)> {
        let mut hits: Vec<_> = lists.iter().map(List::hits).collect();
        if self.method == Method::LeastSquares {
            Normalisation::LeastSquares.apply(&mut hits, self.reference);
        } else if self.method.uses_scores() {
            self.normalisation.apply(&mut hits, self.reference);
        }

        let (mut merged, mut places) = (Vec::<Merged>::new(), HashMap::default());
        for (source, (list, hits)) in lists.iter().zip(hits).enumerate() {
            for Hit { id, rank, score } in hits {
                let score = match self.method {
                    Method::Rrf => list.weight / (self.k + rank as f64),
                    Method::RoundRobin => 0.0,
                    Method::WeightedSum => list.weight * score,
                    Method::CombSum | Method::CombMnz | Method::LeastSquares => score,
                };
                let best = (list.weight == 0.0 && self.method.uses_weights(), rank, source);
                let place = if id.is_empty() { None } else { places.get(id).copied() };
                let Some(known) = place.map(|place: usize| &mut merged[place]) else {
                    places.insert(id, merged.len());
                    merged.push(Merged { id, score, lists: 1.0, best });
                    continue;
                };
                known.score = match self.method {
                    Method::LeastSquares => known.score.max(score),
                    _ => known.score + score,
                };
                known.lists += 1.0;
                known.best = known.best.min(best);
            }
        }
        for hit in &mut merged {
            // Adding zero turns -0 into 0, which would otherwise sort apart.
            hit.score =
                hit.score * if self.method == Method::CombMnz { hit.lists } else { 1.0 } + 0.0;
        }
        merged.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.best.cmp(&b.best)));
        let score = |hit: &Merged, rank: u32| match self.method {
            Method::RoundRobin => 1.0 / f64::from(rank),
            _ => hit.score,
        };
        merged.iter().zip(1..).map(|(hit, rank)| (hit.id, score(hit, rank))).collect()
    }
}

#[cfg(test)]
mod tests;
