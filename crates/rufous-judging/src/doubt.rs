//! Which settings may be the best, and which labels would best tell them apart.
//!
//! It simulates what the settings' means may be once everything is judged. A simulation draws an
//! error for each unjudged hit, and one for the model's coefficients, which all hits share.

use rufous_search::Rng;
use rufous_search::matrix::dot;

use crate::evidence::Grades;
use crate::features::{FEATURES, discount};
use crate::grade_model::GradeModel;
use crate::pool::Pair;
use crate::scores::Scores;

const SIMULATIONS: usize = 192;
/// Each hit takes its errors from a random place in one list of this many draws.
const NOISE_PLACES: usize = 1 << 15;
/// The model is simpler than the truth, and is fitted to labels that it chose itself. So for choosing
/// labels its errors are widened, to keep outsiders in the race: much at first, and little once
/// there is a favourite.
const WIDENINGS: [f64; 2] = [3.0, 1.5];
/// The leader's chances between which it turns from one of many into the favourite.
const FAVOURITE_CHANCES: [f64; 2] = [0.1, 0.3];
/// What a simulation would have to be to count as unlikely.
const UNLIKELY: f64 = 0.1;

/// A setting's error in each simulation, followed by how its mean moves with each coefficient.
type Errors = [f32; SIMULATIONS + FEATURES];

/// The simulated means of some settings, of which the first is the leader.
pub struct Doubt {
    settings: Vec<u64>,
    means: Vec<f64>,
    /// For each setting, how far its mean is off in each simulation.
    errors: Vec<Vec<f64>>,
}

impl Doubt {
    /// Simulates `settings`, which must all have been tried on every training query.
    pub fn new(scores: &Scores, model: &GradeModel, settings: Vec<u64>) -> Self {
        let mut rng = Rng::new(0, 1);
        let noise =
            Vec::from_iter(rng.normals(NOISE_PLACES + SIMULATIONS).iter().map(|it| *it as f32));
        let total: f64 = scores.pool.queries.iter().map(|query| query.training_weight()).sum();
        let mut means = vec![0.0; settings.len()];
        let mut sums = vec![[0.0; SIMULATIONS + FEATURES]; settings.len()];
        for (query, pooled) in scores.pool.queries.iter().enumerate() {
            let weight = pooled.training_weight() / total;
            if pooled.training_weight() <= 0.0 {
                continue;
            }
            let of_hit =
                |document| hit_errors(scores, model, Pair { query, document }, &noise, &mut rng);
            let of_hits = Vec::from_iter((0..pooled.ids.len()).map(of_hit));
            let slopes = scores.slopes(query);
            let mut of_rankings = vec![None; pooled.rankings.len()];
            for (index, setting) in settings.iter().enumerate() {
                let Some(ranking) = pooled.ranking_of(*setting) else { continue };
                let (score, errors) = of_rankings[ranking].get_or_insert_with(|| {
                    let mut errors = [0.0; SIMULATIONS + FEATURES];
                    slopes.for_each(ranking, |document, slope| {
                        if let Some(of_hit) = &of_hits[document] {
                            add_scaled(&mut errors, (weight * slope) as f32, &of_hit[..]);
                        }
                    });
                    (scores.of_ranking(query, ranking), errors)
                });
                means[index] += weight * *score;
                add_scaled(&mut sums[index], 1.0, errors);
            }
        }
        let shared = Vec::from_iter(
            (0..SIMULATIONS).map(|_| model.coefficient_error(rng.normals(FEATURES))),
        );
        let with_shared = |sums: Errors| {
            let sums = sums.map(f64::from);
            let (own, by_coefficient) = sums.split_at(SIMULATIONS);
            own.iter().zip(&shared).map(|(own, shared)| own + dot(by_coefficient, shared)).collect()
        };
        Self { settings, means, errors: sums.into_iter().map(with_shared).collect() }
    }

    /// Lists, for each simulation and its mirror image, each setting's mean.
    fn simulations(&self, widening: f64) -> impl Iterator<Item = Vec<f64>> {
        let mirrored = (0..SIMULATIONS).flat_map(move |it| [(it, widening), (it, -widening)]);
        mirrored.map(|(simulation, factor)| {
            let settings = self.means.iter().zip(&self.errors);
            settings.map(|(mean, errors)| mean + factor * errors[simulation]).collect()
        })
    }

    /// Returns each setting's chance of being the best. Of equals, the first has it all.
    fn chances(&self, widening: f64) -> Vec<f64> {
        let mut chances = vec![0.0; self.settings.len()];
        for means in self.simulations(widening) {
            let best = means.iter().copied().fold(f64::MIN, f64::max);
            let winner = means.iter().position(|mean| *mean == best).unwrap_or(0);
            chances[winner] += 0.5 / SIMULATIONS as f64;
        }
        chances
    }

    /// Lists the settings with their chances of being the best, the leader first.
    pub fn chances_of_winning(&self) -> Vec<(u64, f64)> {
        self.settings.iter().copied().zip(self.chances(1.0)).collect()
    }

    /// Returns a margin by which the best is unlikely to beat this setting.
    pub fn shortfall(&self, setting: u64) -> f64 {
        let index = self.settings.iter().position(|it| *it == setting).unwrap_or(0);
        let gap = |means: Vec<f64>| means.iter().copied().fold(f64::MIN, f64::max) - means[index];
        let mut gaps = Vec::from_iter(self.simulations(1.0).map(gap));
        gaps.sort_by(f64::total_cmp);
        gaps[((1.0 - UNLIKELY) * gaps.len() as f64) as usize]
    }

    /// Weighs the settings for choosing labels.
    fn race(&self) -> Race {
        let [from, to] = FAVOURITE_CHANCES;
        let focus = ((self.chances(1.0)[0] - from) / (to - from)).clamp(0.0, 1.0);
        let weigh = |(errors, chance): (&Vec<f64>, f64)| {
            let gaps =
                errors.iter().zip(&self.errors[0]).map(|(own, leaders)| (own - leaders).powi(2));
            let deviation = (gaps.sum::<f64>() / SIMULATIONS as f64).sqrt();
            // A setting that never won may yet do so, if less often than there are simulations.
            let chance = chance + 0.1 / (SIMULATIONS * self.settings.len()) as f64;
            // Against a favourite, a gap that is nearly known takes the fewest labels to settle.
            if deviation > 0.0 { chance / deviation.powf(focus) } else { 0.0 }
        };
        let chances = self.chances(WIDENINGS[0] * (1.0 - focus) + WIDENINGS[1] * focus);
        Race { focus, weights: self.errors.iter().zip(chances).map(weigh).collect() }
    }

    /// Lists the unjudged pairs of the queries that count, each with what its label is worth, the
    /// most valuable first. That is how far its grade moves the gaps between the settings that may
    /// win. Pairs that move no gap come last, the highest ranked first.
    ///
    /// Every grade counts as equally unknown. Going by the model's own variances would spare the hits
    /// that it takes for irrelevant, and so never find out that an outsider's are good.
    pub fn worth(&self, scores: &Scores, grades: &Grades) -> Vec<(Pair, f64)> {
        let race = self.race();
        let mut listed = Vec::new();
        for (query, pooled) in
            scores.pool.queries.iter().enumerate().filter(|(_, it)| it.weight > 0.0)
        {
            let spreads = self.spreads(scores, query, &race);
            let variances = &scores.queries[query].variances;
            for document in 0..pooled.ids.len() {
                let pair = Pair { query, document };
                let spread = if variances[document] > 0.0 { spreads[document] } else { 0.0 };
                let worth = pooled.training_weight().powi(2) * spread;
                let prominence = pooled.weight * discount(pooled.best_ranks[document] - 1);
                listed.extend(grades.of(pair).is_none().then_some((pair, worth, prominence)));
            }
        }
        listed.sort_unstable_by(|a, b| {
            b.1.total_cmp(&a.1).then(b.2.total_cmp(&a.2)).then(a.0.cmp(&b.0))
        });
        listed.into_iter().map(|(pair, worth, _)| (pair, worth)).collect()
    }

    /// Finds, for each of a query's documents, how widely its slope varies among the rivals: around
    /// their own mean while the race is open, and around the leader's once that is the favourite.
    fn spreads(&self, scores: &Scores, query: usize, race: &Race) -> Vec<f64> {
        let (pooled, slopes) = (&scores.pool.queries[query], scores.slopes(query));
        let mut leaders = vec![0.0; pooled.ids.len()];
        let total: f64 = race.weights.iter().sum();
        let Some(own) = pooled.ranking_of(self.settings[0]).filter(|_| total > 0.0) else {
            return leaders;
        };
        slopes.for_each(own, |document, slope| leaders[document] = slope);
        let mut shares = vec![0.0; pooled.rankings.len()];
        for (setting, weight) in self.settings.iter().zip(&race.weights) {
            shares[pooled.ranking_of(*setting).unwrap_or(own)] += weight / total;
        }
        let (mut means, mut squares) = (vec![0.0; leaders.len()], vec![0.0; leaders.len()]);
        for (ranking, share) in shares.iter().enumerate().filter(|(_, it)| **it > 0.0) {
            slopes.for_each(ranking, |document, slope| {
                means[document] += share * slope;
                squares[document] += share * slope * slope;
            });
        }
        let spread = |document: usize| {
            let (mean, square) = (means[document], squares[document]);
            let spread = square - mean * mean + race.focus * (mean - leaders[document]).powi(2);
            // What is left where all rank a document alike is rounding.
            if spread > 1e-12 * square { spread } else { 0.0 }
        };
        (0..leaders.len()).map(spread).collect()
    }
}

/// Which settings the next labels should tell apart.
struct Race {
    /// From 0 while many settings may win, to 1 once the leader is the favourite.
    focus: f64,
    /// How much each setting's gap to the leader matters.
    weights: Vec<f64>,
}

/// Draws an unjudged hit's errors. Returns `None` if its value is certain.
fn hit_errors(
    scores: &Scores,
    model: &GradeModel,
    pair: Pair,
    noise: &[f32],
    rng: &mut Rng,
) -> Option<Box<Errors>> {
    let variance =
        Some(scores.queries[pair.query].variances[pair.document]).filter(|it| *it > 0.0)?;
    let mut errors = Box::new([0.0; SIMULATIONS + FEATURES]);
    let (own, by_coefficient) = errors.split_at_mut(SIMULATIONS);
    let sign = if rng.below(2) == 0 { 1.0 } else { -1.0 };
    add_scaled(own, sign * variance.sqrt() as f32, &noise[rng.index(NOISE_PLACES)..]);

    let (grade, step) = (model.expected_grade(pair), 0.01 * model.sensitivity(pair));
    let [lower, higher] =
        [grade - step, grade + step].map(|it| scores.metric.value_of_estimate(it));
    let features = &scores.pool.features[pair.query][pair.document];
    add_scaled(by_coefficient, ((higher - lower) / 0.02) as f32, features);
    Some(errors)
}

/// Single precision is ample for noise, and twice as fast.
fn add_scaled(sum: &mut [f32], factor: f32, values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += factor * value;
    }
}
