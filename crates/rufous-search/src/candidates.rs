//! Finds the settings that may be the best, by local search on the surrogate.
//!
//! The space is too large to list. The local search climbs the posterior mean, and also functions
//! sampled from the posterior (Thompson sampling), which lead it to where the model is unsure.

use std::collections::{BTreeMap, BTreeSet};

use crate::design::TestPoint;
use crate::matrix::{Cholesky, Matrix, add_scaled, dot};
use crate::observation::Observation;
use crate::posterior::{Posterior, Predictor};
use crate::rng::Rng;
use crate::space::Space;
use crate::surrogate::Surrogate;

const MAX_CANDIDATES: usize = 96;
const POSTERIOR_SAMPLES: usize = 23;
/// The samples' deviations from the posterior mean are multiplied by this, to explore more.
const SAMPLE_INFLATION: f64 = 2.0;
const STARTS_OF_EACH_KIND: usize = 64;
const GENERATIONS: usize = 4;
const NEIGHBOURS_PER_RANKING: usize = 8;
pub(crate) const MONTE_CARLO_DRAWS: usize = 1000;

/// The settings that may be the best, with what the surrogate believes about them.
pub(crate) struct Candidates {
    /// Every setting that the local search visited, by falling posterior mean. The most observed
    /// settings are among them.
    pub visited: Vec<u64>,
    /// The candidates themselves. The fields below follow their order.
    pub settings: Vec<u64>,
    pub posterior_means: Vec<f64>,
    /// The prior covariance of each observed setting (a row) with each candidate (a column).
    pub cross_covariance: Matrix,
    /// The prior covariance of the candidates with each other.
    pub prior_covariance: Matrix,
    /// Each row is a candidate's [`Posterior::coefficient_sensitivity`].
    coefficient_sensitivity: Matrix,
}

impl Candidates {
    /// Runs the local search, and keeps its leading settings.
    pub fn find(surrogate: &Surrogate, space: &Space, seen: &[Observation], rng: &mut Rng) -> Self {
        let predictors = Predictors::sample(surrogate, rng);
        Self::find_by(surrogate, space, seen, |setting| predictors.predict(setting), rng)
    }

    /// Like [`Self::find`], with a setting's merit under each of the [`Predictors`] given by `rate`.
    pub fn find_by(
        surrogate: &Surrogate,
        space: &Space,
        seen: &[Observation],
        rate: impl Fn(u64) -> Vec<f64>,
        rng: &mut Rng,
    ) -> Self {
        let mut rankings = local_search(surrogate, space, seen, rate, rng);
        let candidates = Self::at(surrogate, leading_settings(&rankings));
        Self { visited: rankings.swap_remove(0), ..candidates }
    }

    /// Takes what a surrogate believes about settings that are given.
    pub fn at(surrogate: &Surrogate, settings: Vec<u64>) -> Self {
        let Surrogate { design, posterior } = surrogate;
        let points: Vec<_> = settings.iter().map(|setting| design.point(*setting)).collect();

        let mean = posterior.mean();
        let cross_covariance = Matrix::from_fn(design.observed.len(), points.len(), |i, j| {
            points[j].cross_covariance[i]
        });
        let prior_covariance = Matrix::from_fn(points.len(), points.len(), |i, j| {
            design.kernel.covariance(&points[i].embedding, &points[j].embedding)
        });
        let sensitivities = points.iter().map(|point| posterior.coefficient_sensitivity(point));
        Self {
            visited: Vec::new(),
            settings,
            posterior_means: points.iter().map(|point| mean.predict(point)).collect(),
            cross_covariance,
            prior_covariance,
            coefficient_sensitivity: Matrix::from_rows(design.features.columns, sensitivities),
        }
    }

    /// Puts the candidates at the head of the visited settings, by falling merit.
    pub fn put_leaders_first(&mut self, merits: Vec<f64>) {
        let leaders = highest_first(self.settings.iter().copied().zip(merits));
        self.visited.splice(..0, leaders);
    }

    /// Simulates by how much the best of the candidates is better than one of them. The draws are sorted.
    pub fn regrets(
        &self,
        own: usize,
        covariance: &Cholesky,
        inflation: f64,
        rng: &mut Rng,
    ) -> Vec<f64> {
        let regret = |_| {
            let scores = self.draw(covariance, inflation, rng);
            scores.iter().copied().fold(f64::MIN, f64::max) - scores[own]
        };
        let mut regrets = Vec::from_iter((0..MONTE_CARLO_DRAWS).map(regret));
        regrets.sort_by(f64::total_cmp);
        regrets
    }

    /// Computes the posterior covariance of the candidates' mean scores.
    pub fn posterior_covariance(&self, posterior: &Posterior) -> Cholesky {
        let all: Vec<_> = (0..self.settings.len()).collect();
        let prior_variance: f64 =
            posterior.queries.iter().map(|query| query.weighted_scale * query.weighted_scale).sum();
        let sensitivity = &self.coefficient_sensitivity;
        let mut covariance = Matrix::lower_from_fn(all.len(), |i, j| {
            prior_variance * self.prior_covariance[i][j] + dot(&sensitivity[i], &sensitivity[j])
        });
        for query in &posterior.queries {
            let explained = query.explained_factor(&self.cross_covariance, &all);
            let factor = -query.weighted_scale * query.weighted_scale;
            covariance.add_lower_product(factor, &explained, &explained);
        }
        // A setting that was tried on every query has no variance left, and rounding could make it
        // negative. A little jitter keeps the matrix positive definite.
        for at in all {
            covariance[at][at] += 1e-8 * prior_variance;
        }
        Cholesky::new(covariance)
    }

    /// Draws the candidates' mean scores from the posterior, with its standard deviation multiplied by `inflation`.
    pub fn draw(&self, covariance: &Cholesky, inflation: f64, rng: &mut Rng) -> Vec<f64> {
        let errors = covariance.correlate(&rng.normals(self.settings.len()));
        let mut scores = self.posterior_means.clone();
        add_scaled(&mut scores, inflation, &errors);
        scores
    }

    /// Estimates each candidate's probability of being the best, by sampling from the posterior
    /// with its standard deviation multiplied by `inflation`.
    pub fn win_probabilities(
        &self,
        covariance: &Cholesky,
        inflation: f64,
        rng: &mut Rng,
    ) -> Vec<f64> {
        let mut probabilities = vec![0.0; self.settings.len()];
        for _ in 0..MONTE_CARLO_DRAWS {
            let scores = self.draw(covariance, inflation, rng);
            let best = (0..scores.len()).max_by(|a, b| scores[*a].total_cmp(&scores[*b]));
            probabilities[best.unwrap_or_default()] += 1.0 / MONTE_CARLO_DRAWS as f64;
        }
        probabilities
    }
}

/// The posterior mean, followed by functions that are sampled from the posterior.
pub(crate) struct Predictors<'a> {
    surrogate: &'a Surrogate<'a>,
    predictors: Vec<Predictor>,
}

impl<'a> Predictors<'a> {
    pub const COUNT: usize = 1 + POSTERIOR_SAMPLES;

    pub fn sample(surrogate: &'a Surrogate<'a>, rng: &mut Rng) -> Self {
        let mut predictors = vec![surrogate.posterior.mean()];
        for _ in 0..POSTERIOR_SAMPLES {
            predictors.push(surrogate.posterior.sample(SAMPLE_INFLATION, rng));
        }
        Self { surrogate, predictors }
    }

    pub fn predict(&self, setting: u64) -> Vec<f64> {
        self.predict_at(&self.surrogate.design.point(setting))
    }

    pub fn predict_at(&self, point: &TestPoint) -> Vec<f64> {
        self.predictors.iter().map(|predictor| predictor.predict(point)).collect()
    }
}

/// Climbs several predictors at once, and returns each one's ranking of all the visited settings.
/// The first ranking is the posterior mean's.
fn local_search(
    surrogate: &Surrogate,
    space: &Space,
    seen: &[Observation],
    rate: impl Fn(u64) -> Vec<f64>,
    rng: &mut Rng,
) -> Vec<Vec<u64>> {
    let mut predictions = BTreeMap::new();
    let mut to_visit = starting_settings(surrogate, space, seen, rng);
    let mut rankings = Vec::new();
    for _ in 0..=GENERATIONS {
        for setting in to_visit.drain(..) {
            predictions.entry(setting).or_insert_with(|| rate(setting));
        }
        rankings = (0..Predictors::COUNT).map(|at| rank_by_predictor(&predictions, at)).collect();
        for ranking in &rankings {
            let parents = &ranking[..ranking.len().min(2)];
            for parent in parents.iter().cycle().take(NEIGHBOURS_PER_RANKING) {
                to_visit.push(space.neighbour(*parent, rng));
            }
        }
    }
    rankings
}

fn rank_by_predictor(predictions: &BTreeMap<u64, Vec<f64>>, predictor: usize) -> Vec<u64> {
    highest_first(predictions.iter().map(|(setting, scores)| (*setting, scores[predictor])))
}

/// Sorts settings by falling value. Ties keep their order.
fn highest_first(valued_settings: impl Iterator<Item = (u64, f64)>) -> Vec<u64> {
    let mut sorted: Vec<_> = valued_settings.collect();
    sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
    sorted.into_iter().map(|(setting, _)| setting).collect()
}

/// Chooses where the local search starts: at the most observed settings, at the most promising
/// observed ones, and at some from anywhere.
fn starting_settings(
    surrogate: &Surrogate,
    space: &Space,
    seen: &[Observation],
    rng: &mut Rng,
) -> Vec<u64> {
    let design = &surrogate.design;
    let mut observation_counts = vec![0.0; design.observed.len()];
    for observation in seen {
        observation_counts[design.index_of(observation)] += 1.0;
    }
    let mut starts = Vec::new();
    for values in [observation_counts, surrogate.mean_function_at_observed()] {
        let settings = design.observed.iter().map(|embedding| embedding.setting);
        starts.extend(highest_first(settings.zip(values)).into_iter().take(STARTS_OF_EACH_KIND));
    }
    starts.extend(space.latin_hypercube(STARTS_OF_EACH_KIND, rng));
    starts
}

/// Takes the leaders by posterior mean, and then those of all rankings in turn, without repeats.
fn leading_settings(rankings: &[Vec<u64>]) -> Vec<u64> {
    let by_mean = &rankings[0];
    let mut leaders: Vec<_> = by_mean.iter().copied().take(MAX_CANDIDATES / 4).collect();
    let mut taken: BTreeSet<_> = leaders.iter().copied().collect();
    for rank in 0..by_mean.len() {
        for ranking in rankings {
            if leaders.len() == MAX_CANDIDATES {
                return leaders;
            }
            if taken.insert(ranking[rank]) {
                leaders.push(ranking[rank]);
            }
        }
    }
    leaders
}
