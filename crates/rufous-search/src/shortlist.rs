//! The settings that may be the best, found by climbing the model: the space is never listed.

use std::collections::{BTreeMap, BTreeSet};

use crate::matrix::{Cholesky, Matrix, add_scaled, dot};
use crate::model::Model;
use crate::space::Space;
use crate::{Observation, Rng};

const LENGTH: usize = 96;
/// Besides the expected surface, this many drawn ones are climbed.
const SURFACES: usize = 23;
const STARTS: usize = 64;
const GENERATIONS: usize = 4;
const NEIGHBOURS: usize = 8;
const DRAWS: usize = 1000;

pub(crate) struct Shortlist {
    /// The long list, with the most asked settings on it. The one expected to be best comes first.
    pub considered: Vec<u64>,
    pub settings: Vec<u64>,
    pub expected: Vec<f64>,
    /// Of each tried setting (a row) to each of these.
    pub likeness: Matrix,
    /// Of these to each other.
    pub prior: Matrix,
    trend_doubt: Matrix,
}

fn best_first(count: usize, value: impl Fn(usize) -> f64) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.sort_by(|a, b| value(*b).total_cmp(&value(*a)));
    order
}

/// The most asked of the tried settings, the most promising, and some from anywhere.
fn starts(model: &Model, space: &Space, seen: &[Observation], rng: &mut Rng) -> Vec<u64> {
    let (trend, mut asked) = (model.trend_at_tried(), vec![0.0; model.tried.len()]);
    seen.iter().for_each(|seen| asked[model.index(seen)] += 1.0);
    let leading =
        |values: Vec<f64>| best_first(values.len(), |at| values[at]).into_iter().take(STARTS);
    let tried = leading(asked).chain(leading(trend)).map(|at| model.tried[at].setting);
    tried.chain(space.spread(STARTS, rng)).collect()
}

/// Ranks all the settings that were looked at by each surface, the expected one first.
fn climb(model: &Model, space: &Space, seen: &[Observation], rng: &mut Rng) -> Vec<Vec<u64>> {
    let mut surfaces = vec![model.expected_surface()];
    surfaces.extend((0..SURFACES).map(|_| model.drawn_surface(2.0, rng)));
    let mut heights: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
    let (mut next, mut rankings) = (starts(model, space, seen, rng), Vec::new());
    for _ in 0..=GENERATIONS {
        for setting in next.drain(..) {
            heights.entry(setting).or_insert_with(|| {
                let probe = model.probe(setting);
                surfaces.iter().map(|surface| model.height(surface, &probe)).collect()
            });
        }
        let pool: Vec<_> = heights.iter().collect();
        let ranking = |surface: usize| -> Vec<u64> {
            best_first(pool.len(), |at| pool[at].1[surface]).iter().map(|at| *pool[*at].0).collect()
        };
        rankings = (0..surfaces.len()).map(ranking).collect();
        for ranking in &rankings {
            let parents = ranking[..ranking.len().min(2)].iter().cycle().take(NEIGHBOURS);
            next.extend(parents.map(|parent| space.neighbour(*parent, rng)));
        }
    }
    rankings
}

/// The expected ranking's leaders, and then those of all rankings in turn.
fn leaders(rankings: &[Vec<u64>]) -> impl Iterator<Item = u64> {
    let in_turns =
        (0..rankings[0].len()).flat_map(|rank| rankings.iter().map(move |ranking| ranking[rank]));
    let (expected, mut taken) = (rankings[0].iter().copied().take(LENGTH / 4), BTreeSet::new());
    expected.chain(in_turns).filter(move |setting| taken.insert(*setting)).take(LENGTH)
}

impl Shortlist {
    pub fn new(model: &Model, space: &Space, seen: &[Observation], rng: &mut Rng) -> Self {
        let (mut rankings, surface) = (climb(model, space, seen, rng), model.expected_surface());
        let probes: Vec<_> = leaders(&rankings).map(|setting| model.probe(setting)).collect();
        let between =
            |i: usize, j: usize| model.likeness.between(&probes[i].place, &probes[j].place);
        let trend_doubts = probes.iter().map(|probe| model.trend_doubt(probe));
        Self {
            considered: rankings.swap_remove(0),
            settings: probes.iter().map(|probe| probe.place.setting).collect(),
            expected: probes.iter().map(|probe| model.height(&surface, probe)).collect(),
            likeness: Matrix::from_fn(model.tried.len(), probes.len(), |i, j| {
                probes[j].likeness[i]
            }),
            prior: Matrix::from_fn(probes.len(), probes.len(), between),
            trend_doubt: Matrix::from_rows(model.weights.mean.len(), trend_doubts),
        }
    }

    /// The covariance of the settings' mean scores.
    pub fn doubt(&self, model: &Model) -> Cholesky {
        let all: Vec<_> = (0..self.settings.len()).collect();
        let sway: f64 = model.queries.iter().map(|query| query.sway * query.sway).sum();
        let mut covariance = Matrix::lower_from_fn(all.len(), |i, j| {
            sway * self.prior[i][j] + dot(&self.trend_doubt[i], &self.trend_doubt[j])
        });
        for query in &model.queries {
            let explained = query.explained(&self.likeness, &all);
            covariance.add_lower_product(-query.sway * query.sway, &explained, &explained);
        }
        // Settings that were tried on every query have no variance but for rounding errors.
        all.iter().for_each(|at| covariance[*at][*at] += 1e-8 * sway);
        Cholesky::new(covariance)
    }

    /// Each setting's chance of being the best, with the doubt multiplied by `boldness`.
    pub fn chances(&self, doubt: &Cholesky, boldness: f64, rng: &mut Rng) -> Vec<f64> {
        let mut chances = vec![0.0; self.settings.len()];
        for _ in 0..DRAWS {
            let mut drawn = self.expected.clone();
            add_scaled(&mut drawn, boldness, &doubt.colour(&rng.normals(chances.len())));
            let best = (0..drawn.len()).max_by(|a, b| drawn[*a].total_cmp(&drawn[*b]));
            chances[best.unwrap_or_default()] += 1.0 / DRAWS as f64;
        }
        chances
    }
}
