mod simulation;

use rufous_search::{Axis, Observation, Pair, Rng, Search, Strategy};
use simulation::{Service, Shown, run_rounds, winner};

fn run(search: &Search, seen: Vec<Observation>, score: impl Fn(Pair) -> f64) -> Vec<Observation> {
    run_rounds(|seen| search.next(seen), search.budget, seen, score)
}

fn adaptive(axes: Vec<Axis>, queries: usize, budget: u64) -> Search {
    Search {
        rankings: None,
        min_gain: None,
        strategy: Strategy::Adaptive,
        axes,
        restriction: None,
        weights: vec![1.0; queries],
        budget,
        seed: 1,
    }
}

fn numbers(count: u32) -> Axis {
    Axis::Numbers((0..count).map(f64::from).collect())
}

/// Returns a number from 0 to 1 that is the same for the same pair.
fn noise(pair: Pair) -> f64 {
    Rng::new(pair.setting, pair.query.into()).unit()
}

#[test]
fn ten_parameters_beat_random_search_with_four_times_the_budget() {
    for seed in 0..3 {
        let service = Service::new(10, 60, seed);
        let [adaptive, random] =
            [(Strategy::Adaptive, 1500), (Strategy::Random, 6000)].map(|(strategy, budget)| {
                let search = service.search(strategy, budget, seed);
                winner(&search, &run(&search, Vec::new(), |pair| service.score(pair))).1
            });
        assert!(adaptive > random, "seed {seed}: {adaptive} against {random}");
    }
}

#[test]
fn a_seed_repeats_and_another_differs() {
    let service = Service::new(3, 20, 0);
    let seen = |seed| {
        run(&service.search(Strategy::Adaptive, 150, seed), Vec::new(), |pair| service.score(pair))
    };
    assert_eq!(seen(1), seen(1));
    assert_ne!(seen(1), seen(2));
}

#[test]
fn queries_that_no_setting_changes_are_asked_less() {
    let service = Service::new(4, 60, 0);
    let search = service.search(Strategy::Adaptive, 1800, 1);
    let seen =
        run(&search, Vec::new(), |pair| if pair.query < 30 { 1.0 } else { service.score(pair) });
    let flat = seen.iter().filter(|seen| seen.pair.query < 30).count();
    assert!(3 * flat < seen.len(), "{flat} of {}", seen.len());
}

#[test]
fn categories_and_unsorted_numbers_are_searched() {
    let values = [7.0, 1.0, 9.0, 4.0, 0.0, 2.0, 8.0, 3.0, 6.0, 5.0];
    let search =
        adaptive(vec![Axis::Categories(30), numbers(1), Axis::Numbers(values.to_vec())], 40, 1000);
    let score = |pair: Pair| {
        let (category, value) = (pair.setting / 10, values[pair.setting as usize % 10]);
        f64::from(category == 27) - (value - 4.0).abs() / 3.0 + 0.5 * noise(pair)
    };
    assert_eq!(winner(&search, &run(&search, Vec::new(), score)).0, 273);
}

#[test]
fn heavy_queries_decide() {
    let mut search = adaptive(vec![numbers(50)], 40, 400);
    search.weights[..5].fill(100.0);
    let score =
        |pair: Pair| -(pair.setting as f64 - if pair.query < 5 { 40.0 } else { 10.0 }).abs();
    assert_eq!(winner(&search, &run(&search, Vec::new(), score)).0, 40);
}

#[test]
fn many_scores_of_few_queries_find_a_narrow_peak() {
    let search = adaptive(vec![numbers(100), numbers(100)], 3, 900);
    let score = |pair: Pair| {
        -(pair.setting as f64 % 100.0 - 71.0).hypot((pair.setting / 100) as f64 - 23.0)
    };
    assert_eq!(winner(&search, &run(&search, Vec::new(), score)).0, 2371);
}

#[test]
fn estimates_follow_the_scores_but_not_the_winners_luck() {
    let search = adaptive(vec![numbers(20), numbers(20)], 30, 1200);
    let truth = |setting: u64| -(setting as f64 % 20.0 - 12.0).powi(2) / 100.0;
    let seen = run(&search, Vec::new(), |pair| truth(pair.setting) + noise(pair) - 0.5);
    let (best, measured) = winner(&search, &seen);
    let estimates = search.estimate(&seen, &[best, 3, 219]);
    assert!((estimates[0] - truth(best)).abs() < (measured - truth(best)) / 2.0);
    assert!((estimates[1] - truth(3)).abs() < 0.2 && (estimates[2] - truth(219)).abs() < 0.2);
}

/// `run` checks the budget, and `winner` that a setting was measured in full.
#[test]
fn any_job_ends_within_its_budget_with_a_measured_winner() {
    for seed in 0..120 {
        let mut rng = Rng::new(seed, 0);
        let axis = |rng: &mut Rng| match 1 + rng.below(6) {
            count if rng.unit() < 0.5 => numbers(count as u32),
            count => Axis::Categories(count as usize),
        };
        let axes = (0..rng.below(4)).map(|_| axis(&mut rng)).collect();
        let queries = 1 + rng.below(12);
        let strategy = if seed % 5 == 0 { Strategy::Random } else { Strategy::Adaptive };
        let earlier = rng.below(queries) as u32;
        let budget = u64::from(earlier) + queries + rng.below(8 * queries);
        let search = Search { strategy, seed, ..adaptive(axes, queries as usize, budget) };
        let scale = [0.0, 1e-9, 1.0, 1e12][rng.below(4) as usize];
        let score = |pair: Pair| scale * (3.0 * noise(pair)).floor();
        let known = (0..earlier).map(|query| Pair { query, setting: 0 });
        let seen = run(
            &search,
            known.map(|pair| Observation { pair, score: score(pair) }).collect(),
            score,
        );
        let (best, mean) = winner(&search, &seen);
        assert!((search.estimate(&seen, &[best])[0] - mean).abs() <= 2.0 * scale, "seed {seed}");
    }
}

#[test]
fn the_last_requests_complete_the_best_setting_that_they_can() {
    let pairs = |setting: u64, queries| (0..queries).map(move |query| Pair { query, setting });
    let out_of_reach =
        (0..200).map(|turn| Pair { query: turn % 50, setting: 600 + 2 * u64::from(turn) });
    let observe = |pair: Pair| Observation { pair, score: pair.setting as f64 + noise(pair) };
    let mut seen: Vec<_> =
        pairs(0, 45).chain(pairs(300, 40)).chain(out_of_reach).map(observe).collect();
    seen.sort_by_key(|seen| seen.pair);
    let round = adaptive(vec![numbers(1000)], 50, seen.len() as u64 + 10).next(&seen);
    assert_eq!(round, Vec::from_iter(pairs(300, 50).skip(40)));
}

#[test]
fn a_budget_far_above_the_queries_is_not_given_up_after_the_initial_design() {
    let service = Service::new(10, 3, 0);
    let search = service.search(Strategy::Adaptive, 15_000, 1);
    let observe = |pair| Observation { pair, score: service.score(pair) };
    let initial: Vec<_> = search.next(&[]).into_iter().map(observe).collect();
    assert!(search.next(&initial).len() >= 24);
}

/// Returns every setting's mean on a service of three fields.
fn true_means(service: &Service, queries: u32) -> Vec<f64> {
    let total =
        |setting| (0..queries).map(|query| service.score(Pair { query, setting })).sum::<f64>();
    (0..1000).map(|setting| total(setting) / f64::from(queries)).collect()
}

#[test]
fn rankings_find_more_in_five_requests_a_query_than_their_metric_does() {
    let [by_metric, by_ids, by_scores] =
        [Shown::MetricOnly, Shown::Ids, Shown::IdsAndScores].map(|shown| {
            let found = |seed| {
                let service = Service::new(6, 60, seed);
                let search = service.search(Strategy::Adaptive, 300, seed);
                winner(&search, &service.run(&search, shown)).1
            };
            (0..4).map(found).sum::<f64>()
        });
    assert!(by_ids > by_metric && by_scores > by_metric, "{by_metric}, {by_ids}, {by_scores}");
}

#[test]
fn a_search_stops_by_itself_within_the_least_gain_and_knows_what_is_left() {
    for (seed, shown) in [
        (0, Shown::IdsAndScores),
        (1, Shown::IdsAndScores),
        (2, Shown::Ids),
        (3, Shown::MetricOnly),
    ] {
        let service = Service::new(3, 50, seed);
        let best = true_means(&service, 50).into_iter().fold(0.0, f64::max);
        let least = 0.02 * best;
        let search =
            Search { min_gain: Some(least), ..service.search(Strategy::Adaptive, 5000, seed) };
        let seen = service.run(&search, shown);
        let (pick, mean) = winner(&search, &seen);
        assert!(
            seen.len() < 2500 && best - mean <= least,
            "seed {seed}: {mean} of {best} in {}",
            seen.len()
        );
        let left = Search { rankings: service.rankings(&seen, shown), ..search }
            .expected_regret(&seen, pick);
        assert!((0.0..least).contains(&left), "seed {seed}: {left} of {least}");
    }
}

#[test]
fn a_label_is_worth_something_only_near_the_top() {
    let service = Service::new(3, 30, 0);
    let mut search = service.search(Strategy::Adaptive, 150, 0);
    let seen = service.run(&search, Shown::IdsAndScores);
    assert!(search.worth_of_labels(&seen).is_empty());
    search.rankings = service.rankings(&seen, Shown::IdsAndScores);
    let mut rated = search.worth_of_labels(&seen);
    rated.sort_by(|a, b| b.2.total_cmp(&a.2));
    assert!(rated[19].2 > 0.0 && rated[rated.len() / 2].2 < rated[19].2 / 10.0);
    for (query, document, _) in &rated[..20] {
        let responses = &search.rankings.as_ref().unwrap().queries[*query].responses;
        assert!(responses.iter().any(|response| response.hits[..8].contains(document)));
    }
}
