//! A search whose winner must not make the head queries worse than the baseline does.

#[expect(dead_code, reason = "the other tests use the rest")]
mod simulation;

use std::collections::BTreeMap;

use rufous_search::{Constraint, Constraints, Measure, Observation, Pair, Search, Strategy};
use simulation::Service;

const SEEDS: u64 = 6;
const FIELDS: usize = 4;
const QUERIES: u32 = 80;
const HEAD_QUERIES: u32 = 20;

/// A service on which the head queries want other boosts than the rest.
struct Tiers {
    head: Service,
    tail: Service,
    /// Each setting's mean over all queries, and over the head.
    means: Vec<(f64, f64)>,
    baseline: u64,
}

impl Tiers {
    fn new(seed: u64) -> Self {
        let [head, tail] =
            [seed + 1000, seed].map(|seed| Service::new(FIELDS, QUERIES as usize, seed));
        let mut tiers = Self { head, tail, means: Vec::new(), baseline: 0 };
        let means = |setting| {
            let scores =
                Vec::from_iter((0..QUERIES).map(|query| tiers.score(Pair { query, setting })));
            let mean = |count: u32| scores[..count as usize].iter().sum::<f64>() / f64::from(count);
            (mean(QUERIES), mean(HEAD_QUERIES))
        };
        tiers.means = (0..10_u64.pow(FIELDS as u32)).map(means).collect();
        // The baseline serves the head better than three settings in four.
        let mut by_head = Vec::from_iter(0..tiers.means.len());
        by_head.sort_by(|a, b| tiers.means[*a].1.total_cmp(&tiers.means[*b].1));
        tiers.baseline = by_head[by_head.len() * 3 / 4] as u64;
        tiers
    }

    fn score(&self, pair: Pair) -> f64 {
        if pair.query < HEAD_QUERIES { self.head.score(pair) } else { self.tail.score(pair) }
    }

    fn is_safe(&self, setting: u64) -> bool {
        self.means[setting as usize].1 >= self.means[self.baseline as usize].1
    }

    fn best(&self, settings: impl Iterator<Item = u64>) -> f64 {
        settings
            .filter(|it| self.is_safe(*it))
            .map(|it| self.means[it as usize].0)
            .fold(0.0, f64::max)
    }

    fn constraints(&self, seen: &[Observation]) -> Constraints {
        let change = |seen: &Observation| Observation {
            score: seen.score - self.score(Pair { setting: self.baseline, ..seen.pair }),
            ..*seen
        };
        let head = Measure {
            queries: (0..HEAD_QUERIES).collect(),
            weights: vec![1.0; HEAD_QUERIES as usize],
            seen: seen.iter().filter(|seen| seen.pair.query < HEAD_QUERIES).map(change).collect(),
        };
        Constraints {
            conditions: vec![Constraint {
                measures: vec![head],
                shortfall: Box::new(|it| (-it[0]).max(0.0)),
            }],
            broken: complete(seen).filter(|setting| !self.is_safe(*setting)).collect(),
        }
    }

    /// Runs a search to its end, and returns by which share its safe winner falls short of the best.
    fn shortfall(&self, search: &Search, is_constrained: bool) -> f64 {
        let observe = |pair| Observation { pair, score: self.score(pair) };
        let mut seen = Vec::from_iter(
            (0..QUERIES).map(|query| observe(Pair { query, setting: self.baseline })),
        );
        loop {
            let constraints =
                if is_constrained { self.constraints(&seen) } else { Constraints::default() };
            let round = search.next_within(&seen, &constraints);
            if round.is_empty() {
                return 1.0 - self.best(complete(&seen)) / self.best(0..self.means.len() as u64);
            }
            seen.extend(round.into_iter().map(observe));
            seen.sort_by_key(|seen| seen.pair);
            assert!(seen.windows(2).all(|two| two[0].pair != two[1].pair));
            assert!(seen.len() as u64 <= search.budget);
        }
    }
}

/// Lists the settings that have a score on every query.
fn complete(seen: &[Observation]) -> impl Iterator<Item = u64> + use<> {
    let mut counts: BTreeMap<u64, u32> = BTreeMap::new();
    seen.iter().for_each(|seen| *counts.entry(seen.pair.setting).or_default() += 1);
    counts.into_iter().filter(|(_, count)| *count == QUERIES).map(|(setting, _)| setting)
}

#[test]
fn steering_by_a_constraint_beats_applying_it_afterwards() {
    let mut sums = [0.0; 3];
    for seed in 0..SEEDS {
        let tiers = Tiers::new(seed);
        let ways = [
            (Strategy::Adaptive, 2000, true),
            (Strategy::Adaptive, 2000, false),
            (Strategy::Random, 8000, false),
        ];
        let shortfalls = ways.map(|(strategy, budget, is_constrained)| {
            tiers.shortfall(&tiers.tail.search(strategy, budget, seed), is_constrained)
        });

        sums.iter_mut().zip(shortfalls).for_each(|(sum, shortfall)| *sum += shortfall);
    }
    println!("steered, filtered and random fall short by {:.4?}", sums.map(|it| it / SEEDS as f64));
    let [steered, filtered, random] = sums;
    assert!(steered < filtered && steered < random, "{sums:?}");
}
