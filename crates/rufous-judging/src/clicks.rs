//! Turns clicks into grades, allowing for the hits further down being seen less often.
//!
//! Both models find how many **looks** a pair has had: its impressions, less those that nobody is
//! thought to have read. Its appeal is then its clicks for each look.

use rufous_model::clicks::{ClickLog, Exposure};

/// The grade of the most appealing pair.
const TOP_GRADE: f64 = 3.0;
const MOST_STEPS: usize = 300;
const SETTLED_CHANGE: f64 = 1e-5;
/// A place with fewer impressions than this share of the most is too noisy to be the best seen.
const WELL_KNOWN_SHARE: f64 = 0.1;
/// Keeps every chance below 1, so that any impression may have had no click.
const HIGHEST_CHANCE: f64 = 1.0 - 1e-9;
/// Position and appeal can be told apart once this share of the impressions are at other places
/// than their pairs' usual ones.
const LEAST_MOVED_SHARE: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClickModel {
    /// A click takes a look, whose chance depends on the place, and appeal, which depends on the pair.
    PositionBased,
    /// A place is seen in proportion to its overall click rate.
    ClicksOverExpected,
}

#[derive(Debug, Clone, Copy)]
pub struct ClickRules {
    pub model: ClickModel,
    /// Each pair starts with this many clicks, in as many looks as the average pair takes for them.
    pub prior: f64,
    pub least_impressions: u64,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct ClickGrade {
    pub pair: usize,
    pub grade: f64,
    pub impressions: u64,
    pub clicks: u64,
}

#[derive(Debug)]
pub struct ClickGrades {
    /// The pairs that were shown often enough.
    pub grades: Vec<ClickGrade>,
    /// For each place, how likely it is to be seen, compared with the best seen.
    pub visibility: Vec<f64>,
    /// The share of the impressions that are not at their pair's usual place.
    pub moved_share: f64,
}

/// Clicks, and the chances that there were for them.
#[derive(Clone, Copy, Default)]
struct Rate {
    clicks: f64,
    chances: f64,
}

impl ClickGrades {
    /// Returns `None` if nothing was clicked.
    pub fn of(log: &ClickLog, rules: ClickRules) -> Option<Self> {
        let exposures = &log.exposures[..];
        if exposures.iter().all(|exposure| exposure.clicks == 0) {
            return None;
        }
        let mut fit = Fit::by_click_rates(log, rules.prior);
        if rules.model == ClickModel::PositionBased {
            _ = (0..MOST_STEPS).find(|_| fit.step() < SETTLED_CHANGE);
        }

        let sum = |of: fn(&Exposure) -> f64| exposures.iter().map(of).sum::<f64>();
        let usual_worth = sum(|it| it.worth) / sum(|it| it.clicks as f64);
        let (mut grades, mut moved) = (Vec::new(), 0);
        for (pair, of_pair) in exposures.chunk_by(|a, b| a.pair == b.pair).enumerate() {
            let impressions: u64 = of_pair.iter().map(|it| it.impressions).sum();
            let clicks: u64 = of_pair.iter().map(|it| it.clicks).sum();
            let worth = of_pair.iter().map(|it| it.worth).sum::<f64>() + rules.prior * usual_worth;
            let worth_of_click = worth / (clicks as f64 + rules.prior).max(f64::MIN_POSITIVE);
            moved += impressions - of_pair.iter().map(|it| it.impressions).max().unwrap_or(0);
            if impressions >= rules.least_impressions {
                let grade = fit.appeal[pair] * worth_of_click;
                grades.push(ClickGrade { pair, grade, impressions, clicks });
            }
        }
        let highest = grades.iter().map(|it| it.grade).fold(f64::MIN_POSITIVE, f64::max);
        grades.iter_mut().for_each(|it| it.grade = TOP_GRADE * (it.grade / highest));
        let moved_share = moved as f64 / sum(|it| it.impressions as f64);
        Some(Self { grades, visibility: fit.visibility, moved_share })
    }

    /// Returns whether pairs have been shown at several places often enough to tell the two apart.
    pub fn tell_position_from_appeal(&self) -> bool {
        self.moved_share >= LEAST_MOVED_SHARE
    }
}

struct Fit<'a> {
    exposures: &'a [Exposure],
    prior: f64,
    is_well_known: Vec<bool>,
    visibility: Vec<f64>,
    appeal: Vec<f64>,
}

impl<'a> Fit<'a> {
    /// Finds the clicks over expected clicks, from which the position-based model starts too.
    fn by_click_rates(log: &'a ClickLog, prior: f64) -> Self {
        let exposures = &log.exposures[..];
        let places = exposures.iter().map(|it| it.place + 1).max().unwrap_or(0);
        let of_places = rates(exposures, places, |it| (it.place, it.impressions as f64));
        let most = of_places.iter().map(|it| it.chances).fold(0.0, f64::max);
        let mut fit = Self {
            exposures,
            prior,
            is_well_known: of_places
                .iter()
                .map(|it| it.chances >= WELL_KNOWN_SHARE * most)
                .collect(),
            visibility: Vec::new(),
            appeal: Vec::new(),
        };
        fit.set_visibility(&of_places);
        let looks = |it: &Exposure| (it.pair, it.impressions as f64 * fit.visibility[it.place]);
        fit.appeal = with_prior(&rates(exposures, log.pairs.len(), looks), prior);
        fit
    }

    fn set_visibility(&mut self, of_places: &[Rate]) {
        // One click as a prior keeps a place that nobody has clicked from being invisible.
        self.visibility = with_prior(of_places, 1.0);
        let well_known = self.visibility.iter().zip(&self.is_well_known).filter(|(_, is)| **is);
        let best = well_known.map(|(chance, _)| *chance).fold(0.0, f64::max);
        self.visibility.iter_mut().for_each(|chance| *chance = (*chance / best).min(1.0));
    }

    /// Takes one step of expectation maximisation for the pairs, and one for the places. Returns
    /// the largest change.
    fn step(&mut self) -> f64 {
        let looks = |it: &Exposure| {
            (it.pair, times_true(it, self.visibility[it.place], self.appeal[it.pair]))
        };
        let appeal = with_prior(&rates(self.exposures, self.appeal.len(), looks), self.prior);
        let appealing =
            |it: &Exposure| (it.place, times_true(it, appeal[it.pair], self.visibility[it.place]));
        let of_places = rates(self.exposures, self.visibility.len(), appealing);
        let changes = appeal.iter().zip(&self.appeal).map(|(new, old)| (new - old).abs());
        let change = changes.fold(0.0, f64::max);
        self.appeal = appeal;
        self.set_visibility(&of_places);
        change
    }
}

/// A click takes two things, with the chances `own` and `other`. Returns in how many of the
/// impressions the first is expected to have held.
fn times_true(exposure: &Exposure, own: f64, other: f64) -> f64 {
    let (own, other) = (own.min(HIGHEST_CHANCE), other.min(HIGHEST_CHANCE));
    let without_click = (exposure.impressions - exposure.clicks) as f64;
    exposure.clicks as f64 + without_click * own * (1.0 - other) / (1.0 - own * other)
}

/// Sums the clicks into `count` groups. `chances` gives an exposure's group, and its chances for a click.
fn rates(
    exposures: &[Exposure],
    count: usize,
    chances: impl Fn(&Exposure) -> (usize, f64),
) -> Vec<Rate> {
    let mut rates = vec![Rate::default(); count];
    for exposure in exposures {
        let (group, chances) = chances(exposure);
        rates[group].clicks += exposure.clicks as f64;
        rates[group].chances += chances;
    }
    rates
}

/// Divides each group's clicks by its chances, after adding `prior` clicks at the overall rate.
fn with_prior(rates: &[Rate], prior: f64) -> Vec<f64> {
    let sum = |of: fn(&Rate) -> f64| rates.iter().map(of).sum::<f64>();
    let prior_chances = prior * sum(|it| it.chances) / sum(|it| it.clicks);
    let divide = |it: &Rate| (it.clicks + prior) / (it.chances + prior_chances).max(1e-100);
    rates.iter().map(divide).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a log of rows `(pair, place, impressions, clicks)`.
    fn log(rows: &[(usize, usize, u64, u64)]) -> ClickLog {
        let exposure = |&(pair, place, impressions, clicks)| Exposure {
            pair,
            place,
            impressions,
            clicks,
            worth: clicks as f64,
        };
        let pairs = vec![Default::default(); rows[rows.len() - 1].0 + 1];
        ClickLog { pairs, exposures: rows.iter().map(exposure).collect(), ..Default::default() }
    }

    fn grades(log: &ClickLog, model: ClickModel, prior: f64) -> ClickGrades {
        ClickGrades::of(log, ClickRules { model, prior, least_impressions: 1 }).unwrap()
    }

    /// The better document is mostly on top, which makes the top look better than it is.
    #[test]
    fn only_the_position_based_model_finds_the_true_appeals() {
        let log = log(&[
            (0, 0, 90_000, 54_000),
            (0, 1, 10_000, 3000),
            (1, 0, 10_000, 2000),
            (1, 1, 90_000, 9000),
        ]);
        let fitted = grades(&log, ClickModel::PositionBased, 1.0);
        assert!((fitted.visibility[1] - 0.5).abs() < 1e-3, "{fitted:?}");
        assert!((fitted.grades[1].grade - 1.0).abs() < 2e-3 && fitted.tell_position_from_appeal());

        let by_rates = grades(&log, ClickModel::ClicksOverExpected, 0.0);
        let expected = [0.56 * 90_000.0 + 0.12 * 10_000.0, 0.56 * 10_000.0 + 0.12 * 90_000.0];
        let ratio = (11_000.0 / expected[1]) / (57_000.0 / expected[0]);
        assert!((by_rates.grades[1].grade - 3.0 * ratio).abs() < 1e-3, "{by_rates:?}");
    }

    #[test]
    fn the_prior_keeps_one_lucky_click_below_many() {
        let log = log(&[(0, 0, 1, 1), (1, 0, 100, 60), (2, 0, 1000, 50)]);
        let first = |prior| grades(&log, ClickModel::PositionBased, prior).grades[0].grade;
        assert!(first(0.0) == 3.0 && first(1.0) < 1.5);
        assert!(!grades(&log, ClickModel::PositionBased, 1.0).tell_position_from_appeal());
    }
}
