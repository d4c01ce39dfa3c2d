//! What the scores so far say about the weighted mean score of any setting.
//!
//! A query's score is `its mean + its scale × (the shared trend + a Gaussian process of its own)`.
//! The mean over the job's own queries is the goal, so a setting tried on all of them has no doubt left.

use crate::learning::learn;
use crate::likeness::{Likeness, Place};
use crate::matrix::{Cholesky, Matrix, add_rows, add_scaled, dot};
use crate::space::Space;
use crate::trend::{Trend, Weights};
use crate::{Observation, Rng, centred};

/// A query's own process rests on this many scores at most. The others still shape the trend.
const MOST_OWN_SCORES: usize = 80;
const BUMPS: usize = 96;
/// A query starts as if it had varied like the others this often, so a few equal scores do not retire it.
const BORROWED_FREEDOM: f64 = 2.0;

/// Scores of one query, whose covariance is taken as a whole.
struct Block {
    /// Indexes into `Model::tried`.
    tried: Vec<usize>,
    covariance: Cholesky,
}

pub(crate) struct QueryFit {
    own: Block,
    /// How far this query moves the mean: its scale times its share of the weight.
    pub sway: f64,
}

impl QueryFit {
    /// The lower half of `prior`, less what the query's scores explain, is its process's covariance:
    /// `prior - EᵀE`. This is `E`, for those `columns` of the settings' `likeness` to the tried ones.
    pub fn explained(&self, likeness: &Matrix, columns: &[usize]) -> Matrix {
        let own = &self.own.tried;
        let likeness =
            Matrix::from_fn(own.len(), columns.len(), |i, j| likeness[own[i]][columns[j]]);
        self.own.covariance.whiten_columns(likeness)
    }
}

pub(crate) struct Model<'a> {
    pub likeness: Likeness<'a>,
    trend: Trend<'a>,
    /// Every setting that has a score, sorted.
    pub tried: Vec<Place>,
    terms: Matrix,
    pub queries: Vec<QueryFit>,
    pub weights: Weights,
    level: f64,
    /// What each tried setting adds to the mean near it, without a trend.
    pull: Vec<f64>,
    /// How much less it adds for each unit of a term's weight.
    pull_by_weight: Matrix,
    sway: f64,
}

/// The mean score under one choice of the trend's weights.
pub(crate) struct Surface {
    weights: Vec<f64>,
    pull: Vec<f64>,
}

/// What every surface needs to know of a setting.
pub(crate) struct Probe {
    pub place: Place,
    pub likeness: Vec<f64>,
    terms: Vec<f64>,
}

impl<'a> Model<'a> {
    /// `seen` is sorted by pair, and not empty.
    pub fn fit(space: &'a Space, weights: &[f64], seen: &[Observation], rng: &mut Rng) -> Self {
        let likeness = learn(space, seen, rng);
        let mut settings: Vec<_> = seen.iter().map(|seen| seen.pair.setting).collect();
        settings.sort();
        settings.dedup();
        let trend = Trend::new(space, &likeness, &centres(&settings, seen, rng));
        let tried: Vec<_> = settings.iter().map(|setting| likeness.place(*setting)).collect();
        let count = trend.terms(&tried[0]).len();
        let mut model = Self {
            terms: Matrix::from_rows(count, tried.iter().map(|place| trend.terms(place))),
            weights: trend.weights(&Matrix::zeros(count, count), &vec![0.0; count]),
            likeness,
            trend,
            tried,
            queries: Vec::new(),
            level: 0.0,
            pull: Vec::new(),
            pull_by_weight: Matrix::zeros(0, 0),
            sway: 0.0,
        };

        let mut by_query = vec![Vec::new(); weights.len()];
        seen.iter().for_each(|seen| by_query[seen.pair.query as usize].push(*seen));
        by_query.iter_mut().for_each(|scores| rng.shuffle(scores));
        model.condition(weights, &by_query);
        if by_query.iter().any(|scores| scores.len() > MOST_OWN_SCORES) {
            let trend = model.trend_at_tried();
            let promise = |seen: &Observation| trend[model.index(seen)];
            for scores in &mut by_query {
                scores.sort_by(|a, b| promise(b).total_cmp(&promise(a)));
                rng.shuffle(scores.get_mut(MOST_OWN_SCORES..).unwrap_or_default());
            }
            model.condition(weights, &by_query);
        }
        model
    }

    pub fn index(&self, seen: &Observation) -> usize {
        self.tried.partition_point(|place| place.setting < seen.pair.setting)
    }

    fn block(&self, scores: &[Observation]) -> Block {
        let tried: Vec<_> = scores.iter().map(|seen| self.index(seen)).collect();
        let between = |i: usize, j: usize| {
            self.likeness.between(&self.tried[tried[i]], &self.tried[tried[j]])
        };
        Block { covariance: Cholesky::new(Matrix::lower_from_fn(tried.len(), between)), tried }
    }

    /// The first scores of each query are those that its own process rests on.
    fn condition(&mut self, weights: &[f64], by_query: &[Vec<Observation>]) {
        let blocks = |scores: &Vec<Observation>| -> Vec<_> {
            let with_scores = |scores| (self.block(scores), centred(scores));
            scores.chunks(MOST_OWN_SCORES).map(with_scores).collect()
        };
        let blocks: Vec<_> = by_query.iter().map(blocks).collect();
        let spread = |blocks: &Vec<(Block, (f64, Vec<f64>))>| {
            blocks.iter().fold((0.0, 0.0), |(squares, freedom), (block, (_, scores))| {
                let whitened = block.covariance.whiten(scores.clone());
                (squares + dot(&whitened, &whitened), freedom + scores.len() as f64 - 1.0)
            })
        };
        let scales = scales(&blocks.iter().map(spread).collect::<Vec<_>>());

        let (tried, count) = (self.terms.rows, self.terms.columns);
        let (mut solved_terms, mut solved_scores) = (Matrix::zeros(tried, count), vec![0.0; tried]);
        (self.pull, self.pull_by_weight) = (vec![0.0; tried], Matrix::zeros(tried, count));
        let (total, mut measured, mut levels) = (weights.iter().sum::<f64>(), 0.0, 0.0);
        self.queries.clear();
        for ((blocks, scale), weight) in blocks.into_iter().zip(scales).zip(weights) {
            let (share, mut own) = (weight / total, None);
            for (block, (level, scores)) in blocks {
                let inverse = block.covariance.inverse();
                for (row, at) in block.tried.iter().enumerate() {
                    let (score, mut terms) = (dot(&inverse[row], &scores), vec![0.0; count]);
                    add_rows(&mut terms, &inverse[row], |other| &self.terms[block.tried[other]]);
                    add_scaled(&mut solved_terms[*at], 1.0, &terms);
                    solved_scores[*at] += score / scale;
                    if own.is_none() {
                        add_scaled(&mut self.pull_by_weight[*at], share * scale, &terms);
                        self.pull[*at] += share * score;
                    }
                }
                if own.is_none() {
                    (measured, levels, own) =
                        (measured + share, levels + share * level, Some(block));
                }
            }
            let own = own.unwrap_or_else(|| self.block(&[]));
            self.queries.push(QueryFit { own, sway: share * scale });
        }
        self.level = levels / measured;
        self.sway = self.queries.iter().map(|query| query.sway).sum();
        let mut precision = Matrix::zeros(count, count);
        precision.add_lower_product(1.0, &self.terms, &solved_terms);
        self.weights = self.trend.weights(&precision, &self.terms.combine(&solved_scores));
    }

    /// A rough and cheap order of the tried settings.
    pub fn trend_at_tried(&self) -> Vec<f64> {
        self.terms.times(&self.weights.mean)
    }

    fn surface(&self, weights: Vec<f64>) -> Surface {
        let mut pull = self.pull.clone();
        add_scaled(&mut pull, -1.0, &self.pull_by_weight.times(&weights));
        Surface { weights, pull }
    }

    pub fn expected_surface(&self) -> Surface {
        self.surface(self.weights.mean.clone())
    }

    /// A surface that the scores allow, with the doubt multiplied by `boldness`.
    pub fn drawn_surface(&self, boldness: f64, rng: &mut Rng) -> Surface {
        let mut weights = self.weights.mean.clone();
        let deviation = self.weights.precision.finish_solving(rng.normals(weights.len()));
        add_scaled(&mut weights, boldness, &deviation);
        self.surface(weights)
    }

    pub fn probe(&self, setting: u64) -> Probe {
        self.probe_by(Likeness::between, setting)
    }

    /// Leaves out the setting's own luck, which would make the winner look like a lone peak.
    pub fn smooth_probe(&self, setting: u64) -> Probe {
        self.probe_by(Likeness::but_for_noise, setting)
    }

    fn probe_by(
        &self,
        between: impl Fn(&Likeness<'a>, &Place, &Place) -> f64,
        setting: u64,
    ) -> Probe {
        let place = self.likeness.place(setting);
        let likeness =
            self.tried.iter().map(|tried| between(&self.likeness, tried, &place)).collect();
        Probe { likeness, terms: self.trend.terms(&place), place }
    }

    pub fn height(&self, surface: &Surface, probe: &Probe) -> f64 {
        self.level
            + dot(&surface.pull, &probe.likeness)
            + self.sway * dot(&surface.weights, &probe.terms)
    }

    /// How the mean at a setting moves with independent standard normal errors in the trend.
    pub fn trend_doubt(&self, probe: &Probe) -> Vec<f64> {
        let mut by_weight = self.pull_by_weight.combine(&probe.likeness);
        add_scaled(&mut by_weight, -self.sway, &probe.terms);
        self.weights.precision.whiten(by_weight)
    }
}

/// Half lie where the requests went, and half anywhere.
fn centres(tried: &[u64], seen: &[Observation], rng: &mut Rng) -> Vec<u64> {
    let mut anywhere = tried.to_vec();
    rng.shuffle(&mut anywhere);
    let asked: Vec<_> = (0..BUMPS / 2).map(|_| seen[rng.index(seen.len())].pair.setting).collect();
    let mut centres = std::collections::BTreeSet::new();
    for setting in asked.into_iter().chain(anywhere) {
        if centres.len() < BUMPS {
            centres.insert(setting);
        }
    }
    centres.into_iter().collect()
}

/// Each query's scale from its sum of squares and degrees of freedom, drawn towards the others'.
fn scales(spreads: &[(f64, f64)]) -> Vec<f64> {
    let (squares, freedom) =
        spreads.iter().fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let usual = if squares > 0.0 { squares / freedom } else { 1.0 };
    spreads
        .iter()
        .map(|(squares, freedom)| {
            ((squares + BORROWED_FREEDOM * usual) / (freedom + BORROWED_FREEDOM)).sqrt()
        })
        .collect()
}
