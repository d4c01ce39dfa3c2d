//! Brings the scores of several lists onto one scale.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{Hit, LARGEST_SCORE};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Normalisation {
    MinMax,
    ZScore,
    LeastSquares,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Line {
    pub slope: f64,
    pub intercept: f64,
}

impl Line {
    /// The least-squares line through `(x, y)` points, if at least two differ in x.
    pub fn fit(points: &[(f64, f64)]) -> Option<Self> {
        let (first, _) = points.first()?;
        points.iter().find(|(x, _)| x != first)?;
        let (mean_x, mean_y) =
            (mean(points.iter().map(|it| it.0)), mean(points.iter().map(|it| it.1)));
        let slope = mean(points.iter().map(|(x, y)| (x - mean_x) * (y - mean_y)))
            / mean(points.iter().map(|(x, _)| (x - mean_x).powi(2)));
        let intercept = mean_y - slope * mean_x;
        intercept.is_finite().then_some(Self { slope, intercept })
    }
}

impl Normalisation {
    pub const NAMES: [(&str, Self); 4] = [
        ("min-max", Self::MinMax),
        ("z-score", Self::ZScore),
        ("least-squares", Self::LeastSquares),
        ("none", Self::None),
    ];

    pub(super) fn apply(self, lists: &mut [Vec<Hit>], reference: Option<usize>) {
        match self {
            Self::MinMax => lists.iter_mut().for_each(|hits| min_max(hits)),
            Self::ZScore => lists.iter_mut().for_each(|hits| z_score(hits)),
            Self::LeastSquares => onto_reference(lists, reference),
            Self::None => {}
        }
    }
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

fn range(hits: &[Hit]) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), hit: &Hit| (low.min(hit.score), high.max(hit.score));
    hits.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// Scores without any spread all become 0.
fn shift_and_scale(hits: &mut [Hit], centre: f64, spread: f64) {
    for hit in hits {
        hit.score = if spread > 0.0 { (hit.score - centre) / spread } else { 0.0 };
    }
}

fn min_max(hits: &mut [Hit]) {
    let (low, high) = range(hits);
    shift_and_scale(hits, low, high - low);
}

fn z_score(hits: &mut [Hit]) {
    let ((low, high), centre) = (range(hits), mean(hits.iter().map(|hit| hit.score)));
    // The mean of equal scores may be rounded away from them, which is no spread.
    let variance = mean(hits.iter().map(|hit| (hit.score - centre).powi(2)));
    shift_and_scale(hits, centre, if high > low { variance.sqrt() } else { 0.0 });
}

fn onto_reference(lists: &mut [Vec<Hit>], wanted: Option<usize>) {
    let mut candidates = wanted.into_iter().chain(0..lists.len());
    let Some(reference) = candidates.find(|list| !lists[*list].is_empty()) else { return };
    let named = lists[reference].iter().filter(|hit| !hit.id.is_empty());
    let known: HashMap<_, _> = named.map(|hit| (hit.id, hit.score)).collect();
    let (low, high) = range(&lists[reference]);
    for (_, hits) in lists.iter_mut().enumerate().filter(|(list, _)| *list != reference) {
        let shared: Vec<_> =
            hits.iter().filter_map(|hit| Some((hit.score, *known.get(hit.id)?))).collect();
        let line = Line::fit(&shared).unwrap_or_else(|| {
            min_max(hits);
            Line { slope: high - low, intercept: low }
        });
        for hit in hits {
            hit.score =
                (line.slope * hit.score + line.intercept).clamp(-LARGEST_SCORE, LARGEST_SCORE);
        }
    }
}
