use std::sync::Arc;

use rufous_metrics::Unscored;
use rufous_model::{
    Axis, AxisValue, Baseline, Element, Failure, FailureKind, Formula, Plan, PlannedMetric, Query,
    Row, Search, Strategy, ValueKind,
};
use rufous_search::Rng;

use super::{PairedScore, ScoreTable, Segments};
use crate::search::ObservedScores;

const HIGHER_IS_BETTER: usize = 0;
/// This metric needs no judgements.
const LOWER_IS_BETTER: usize = 1;
/// Stands for a request that failed.
const FAILED: f64 = f64::NAN;

/// Makes a whole grid with a judged query for each weight.
fn plan(weights: &[f64], settings: usize) -> Plan {
    let query = |weight: &f64| Query {
        judged_as: Some("judged".to_owned()),
        weight: *weight,
        ..Query::default()
    };
    let metric = |name: &str| PlannedMetric {
        name: name.to_owned(),
        formula: Formula::Ranked(name.parse().unwrap()),
    };
    let value =
        |at: usize| AxisValue { text: at.to_string(), kind: ValueKind::Number, edits: Vec::new() };
    let mut plan = Plan {
        queries: weights.iter().map(query).collect(),
        metrics: vec![metric("RR"), metric("Empty")],
        ..Plan::default()
    };
    plan.grid.axes.push(Axis { name: "w".to_owned(), values: (0..settings).map(value).collect() });
    plan
}

fn search(training: Vec<u32>, held_out: Vec<u32>) -> Option<Search> {
    Some(Search {
        strategy: Strategy::Random,
        budget: 1000,
        seed: 1,
        training,
        held_out,
        learns_rankings: false,
        deeper_request: None,
        stops_by_itself: false,
    })
}

/// Makes a row that has this score by both metrics.
fn row(query: u32, setting: u64, score: f64) -> Row {
    let element = Element { query, setting };
    if score.is_nan() {
        Row::failed(element, 2, Failure::permanent(FailureKind::Timeout, ""))
    } else {
        Row::bare(element, vec![Ok(score); 2])
    }
}

/// Makes each query's rows from its scores under the first settings.
fn rows(scores: &[&[f64]]) -> Vec<Vec<Row>> {
    let of_query = |(query, scores): (u32, &&[f64])| {
        (0..).zip(*scores).map(|(setting, score)| row(query, setting, *score)).collect()
    };
    (0..).zip(scores).map(of_query).collect()
}

fn fill(mut table: ScoreTable, rows: &[Vec<Row>]) -> ScoreTable {
    for rows in rows.iter().filter(|rows| !rows.is_empty()) {
        table.add_rows(rows);
    }
    table
}

fn table(plan: Plan, metric: usize, scores: &[&[f64]]) -> ScoreTable {
    fill(ScoreTable::of_all_scores(&Arc::new(plan), metric), &rows(scores))
}

#[test]
fn means_are_weighted_and_ranked_by_the_metrics_direction() {
    let scores: [&[f64]; 2] = [&[1.0, 0.0], &[0.0, 1.0]];
    let higher = table(plan(&[3.0, 1.0], 2), HIGHER_IS_BETTER, &scores);
    assert_eq!(Vec::from_iter(higher.means()), [(0, 0.75), (1, 0.25)]);
    assert_eq!(higher.ranking(), [0, 1]);
    assert_eq!(table(plan(&[3.0, 1.0], 2), LOWER_IS_BETTER, &scores).ranking(), [1, 0]);
}

#[test]
fn a_failure_counts_as_the_querys_worst_score() {
    for (metric, other, worst) in [
        (HIGHER_IS_BETTER, 0.5, 0.0),
        (HIGHER_IS_BETTER, -2.0, -2.0),
        (LOWER_IS_BETTER, 0.5, 1.0),
        (LOWER_IS_BETTER, 3.0, 3.0),
    ] {
        let table = table(plan(&[1.0], 2), metric, &[&[FAILED, other]]);
        assert_eq!((table.mean(0), table.failures(0)), (Some(worst), Some(1)));
        assert_eq!(table.ranking(), [1, 0]);
    }
}

#[test]
fn a_query_that_fails_everywhere_leaves_a_grid_but_not_a_search() {
    let scores: [&[f64]; 2] = [&[FAILED, FAILED], &[1.0, 0.5]];
    let grid = table(plan(&[1.0, 1.0], 2), HIGHER_IS_BETTER, &scores);
    assert_eq!((grid.mean(0), grid.failed_queries()), (Some(1.0), 1));
    assert_eq!(grid.training().queries(), [1]);

    let plan = Plan { search: search(vec![0, 1], vec![]), ..plan(&[1.0, 1.0], 2) };
    let searched = table(plan, HIGHER_IS_BETTER, &scores);
    assert_eq!((searched.mean(0), searched.failed_queries()), (Some(0.5), 0));
}

#[test]
fn an_unjudged_query_counts_only_for_metrics_that_need_no_judgements() {
    let mut plan = plan(&[1.0, 1.0], 1);
    plan.queries[0].judged_as = None;
    for (metric, mean, unjudged) in [(HIGHER_IS_BETTER, 1.0, 1), (LOWER_IS_BETTER, 0.5, 0)] {
        let table = table(plan.clone(), metric, &[&[0.0], &[1.0]]);
        assert_eq!((table.mean(0), table.unjudged_queries()), (Some(mean), unjudged));
    }
}

#[test]
fn only_a_setting_that_was_tried_on_every_query_is_ranked() {
    let partly = table(plan(&[1.0, 1.0], 2), HIGHER_IS_BETTER, &[&[0.0, 1.0], &[0.0]]);
    assert_eq!((partly.ranking(), partly.mean(1)), (vec![0], None));
    let lacks_a_query = table(plan(&[1.0, 1.0], 2), HIGHER_IS_BETTER, &[&[0.0, 1.0]]);
    assert!(lacks_a_query.ranking().is_empty());
    let weightless = table(plan(&[0.0], 2), HIGHER_IS_BETTER, &[&[0.0, 1.0]]);
    assert!(weightless.ranking().is_empty());
}

#[test]
fn ties_go_to_fewer_failures_then_the_baseline_then_the_first() {
    let mut plan = plan(&[1.0; 3], 4);
    plan.grid.baseline = Some(Baseline::OnGrid(3));
    // 0.1 + 0.2 is a little more than 0.3.
    let scores: [&[f64]; 3] =
        [&[FAILED, 0.0, 0.0, 0.0], &[0.1, 0.3, 0.1, 0.0], &[0.2, 0.0, 0.2, 0.3]];
    assert_eq!(table(plan, HIGHER_IS_BETTER, &scores).ranking(), [3, 1, 2, 0]);
}

#[test]
fn held_out_queries_have_no_say_in_the_ranking() {
    let plan = Plan { search: search(vec![0], vec![1]), ..plan(&[1.0; 3], 2) };
    let table = table(plan, HIGHER_IS_BETTER, &[&[0.5, 0.25], &[0.0, 1.0]]);
    assert_eq!(table.ranking(), [0, 1]);
    assert_eq!(table.held_out().mean(1), Some(1.0));
    assert_eq!(table.usable().paired(0, 1).pairs().len(), 2);
    assert!(table.usable().mean(0).is_none() && table.usable().paired_on_all(0, 1).is_none());
}

#[test]
fn a_table_of_some_settings_knows_the_worst_of_all_and_only_its_own_stale_rows() {
    let plan = Arc::new(plan(&[1.0], 3));
    let mut rows = rows(&[&[FAILED, 0.5, -4.0]]);
    rows[0][1].is_stale = true;
    rows[0][2].is_stale = true;
    let some = fill(ScoreTable::of_settings(&plan, HIGHER_IS_BETTER, [1, 0, 1]), &rows);
    assert_eq!((some.mean(0), some.mean(2), some.stale_rows()), (Some(-4.0), None, 1));
    let all = fill(ScoreTable::of_means(&plan, HIGHER_IS_BETTER), &rows);
    assert_eq!((all.mean(1), all.stale_rows(), all.queries().count()), (Some(0.5), 2, 0));
}

#[test]
fn a_failure_in_one_of_two_runs_counts_as_the_worst_of_both() {
    let first = table(plan(&[2.0], 2), LOWER_IS_BETTER, &[&[FAILED, 0.0]]);
    let second = table(plan(&[1.0], 2), LOWER_IS_BETTER, &[&[3.0, 5.0]]);
    let paired = PairedScore::new((first.query(0).unwrap(), 0), (second.query(0).unwrap(), 0));
    let expected = PairedScore { query: 0, weight: 2.0, before: 5.0, after: 3.0, gain: 2.0 };
    assert_eq!(paired, Some(expected));
}

#[test]
fn segments_come_from_a_column_or_from_concepts() {
    let mut plan = plan(&[1.0, 3.0, 1.0], 2);
    plan.columns = vec!["room".to_owned()];
    for (query, room) in plan.queries.iter_mut().zip(["office", "office", "garden"]) {
        query.columns = vec![room.into()];
    }
    plan.annotations.concepts =
        [("brand".to_owned(), vec![0, 1]), ("colour".to_owned(), vec![1])].into();
    let table = table(plan.clone(), HIGHER_IS_BETTER, &[&[0.0, 1.0], &[1.0, 0.0], &[0.5, 0.5]]);

    assert!(Segments::by_column(&plan, "price").is_none());
    let rooms = table.training().split(&Segments::by_column(&plan, "room").unwrap());
    let means = Vec::from_iter(rooms.iter().map(|(room, queries)| (*room, queries.mean(0))));
    assert_eq!(means, [(Some("garden"), Some(0.5)), (Some("office"), Some(0.75))]);

    let concepts = table.training().paired(0, 1).split(&Segments::by_concept(&plan));
    let gains = concepts.iter().map(|(concept, scores)| {
        (
            *concept,
            scores.average(|pair| pair.gain).value().unwrap(),
            scores.wins(),
            scores.losses(),
        )
    });
    let expected = [(None, 0.0, 0, 0), (Some("brand"), -0.5, 1, 1), (Some("colour"), -1.0, 0, 1)];
    assert_eq!(Vec::from_iter(gains), expected);
}

#[test]
fn a_searchs_later_row_replaces_the_earlier_one() {
    let plan = Arc::new(Plan { search: search(vec![0, 1], vec![]), ..plan(&[1.0, 1.0], 2) });
    let mut observed = ObservedScores::default();
    observed.add(&plan, &[row(1, 0, FAILED), row(0, 0, 0.5)]);
    assert_eq!(observed.tables(&plan).target().mean(0), Some(0.25));
    observed.add(&plan, &[row(1, 0, 1.0)]);
    assert_eq!(observed.tables(&plan).target().mean(0), Some(0.75));
}

/// Draws a small run with weights, unjudged queries, failures, missing scores and untried elements.
fn random_run(seed: u64) -> (Plan, Vec<Vec<Row>>) {
    let mut rng = Rng::new(seed, 0);
    let (queries, settings) = (1 + rng.below(6) as u32, 1 + rng.below(4));
    let weights = Vec::from_iter((0..queries).map(|_| rng.below(4) as f64 * 0.7));
    let mut plan = plan(&weights, settings as usize);
    for query in &mut plan.queries {
        query.judged_as.take_if(|_| rng.below(6) == 0);
    }
    if rng.below(3) == 0 {
        let (training, held_out) = (0..queries).partition(|query| query % 3 != 2);
        plan.search = search(training, held_out);
    }
    let mut rows = vec![Vec::new(); queries as usize];
    for query in 0..queries {
        for setting in 0..settings {
            let element = Element { query, setting };
            rows[query as usize].push(match rng.below(20) {
                0 => continue,
                1 => Row::bare(element, vec![Err(Unscored::NO_RESULTS); 2]),
                2..6 => row(query, setting, FAILED),
                _ => row(query, setting, 3.0 * rng.unit() - 1.0),
            });
        }
    }
    (plan, rows)
}

/// Averages one setting straight from the documented rules.
fn naive_mean(plan: &Plan, rows: &[Vec<Row>], metric: usize, setting: u64) -> Option<f64> {
    let (mut sum, mut total_weight) = (0.0, 0.0);
    for (index, (query, rows)) in plan.queries.iter().zip(rows).enumerate() {
        let failures = rows.iter().filter(|row| row.failure.is_some()).count() as u64;
        let is_left_out = match &plan.search {
            Some(search) => search.held_out.contains(&(index as u32)),
            None => failures == plan.grid.setting_count(),
        };
        if is_left_out || (metric == HIGHER_IS_BETTER && query.judged_as.is_none()) {
            continue;
        }
        let scores = rows.iter().filter_map(|row| row.scores[metric].ok());
        let worst = if metric == LOWER_IS_BETTER {
            scores.fold(1.0, f64::max)
        } else {
            scores.fold(0.0, f64::min)
        };
        let row = rows.iter().find(|row| row.element.setting == setting)?;
        sum += query.weight * row.scores[metric].unwrap_or(worst);
        total_weight += query.weight;
    }
    (total_weight > 0.0).then_some(sum / total_weight)
}

#[test]
fn every_kind_of_table_agrees_with_a_naive_mean() {
    let mut means_checked = 0;
    for seed in 0..2000 {
        let (plan, rows) = random_run(seed);
        let plan = Arc::new(plan);
        let metric = seed as usize % 2;
        let streamed = fill(ScoreTable::of_means(&plan, metric), &rows);
        let held = fill(ScoreTable::of_all_scores(&plan, metric), &rows);
        let ranking = streamed.ranking();
        assert_eq!(ranking, held.ranking(), "seed {seed}");
        let oriented =
            |setting: &u64| streamed.direction().orient(streamed.mean(*setting).unwrap());
        assert!(ranking.is_sorted_by(|a, b| oriented(a) >= oriented(b) - 1e-11), "seed {seed}");

        for setting in 0..plan.grid.setting_count() {
            let expected = naive_mean(&plan, &rows, metric, setting);
            assert_eq!(ranking.contains(&setting), expected.is_some(), "seed {seed}");
            let Some(expected) = expected else { continue };
            let single = fill(ScoreTable::of_settings(&plan, metric, [setting]), &rows);
            for table in [&streamed, &held, &single] {
                assert_eq!(table.mean(setting), Some(expected), "seed {seed}");
            }
            let paired = single.training().paired(setting, setting);
            assert_eq!(paired.average(|pair| pair.after).value(), Some(expected), "seed {seed}");
            let selected = held.training().mean(setting).unwrap();
            assert!((selected - expected).abs() < 1e-12, "seed {seed}");
            means_checked += 1;
        }
    }
    assert!(means_checked > 2000, "{means_checked}");
}
