//! How often a verdict under guardrails claims a gain that its winner does not have.

use std::sync::Arc;

use rufous_metrics::SplitMix64;
use rufous_model::{
    Axis, AxisValue, Baseline, Formula, Guardrail, PlannedMetric, Query, ValueKind,
};

use super::*;
use crate::table::{ScoreTable, SettingScore};

const JOBS: u64 = 1000;
const QUERIES: usize = 120;
const HEAD_QUERIES: usize = 30;
const SETTINGS: usize = 12;

fn plan(guardrail: &str) -> Arc<Plan> {
    let query = |index: usize| Query {
        judged_as: Some("judged".to_owned()),
        weight: 1.0,
        columns: vec![if index < HEAD_QUERIES { "head" } else { "tail" }.into()],
        ..Query::default()
    };
    let value =
        |at: usize| AxisValue { text: at.to_string(), kind: ValueKind::Number, edits: Vec::new() };
    let metrics = vec![PlannedMetric {
        name: "RR".to_owned(),
        formula: Formula::Ranked("RR".parse().unwrap()),
    }];
    let mut plan = Plan {
        queries: (0..QUERIES).map(query).collect(),
        columns: vec!["tier".to_owned()],
        guardrails: vec![Guardrail::parse(guardrail, &metrics).unwrap()],
        metrics,
        ..Plan::default()
    };
    plan.grid.axes.push(Axis { name: "w".to_owned(), values: (0..SETTINGS).map(value).collect() });
    plan.grid.baseline = Some(Baseline::OnGrid(0));
    Arc::new(plan)
}

/// Returns the setting that a simulated job advises in place of the baseline, if any. Two settings'
/// scores differ by their `effect` on a query, and by noise with a deviation of 1.
fn advised(plan: &Arc<Plan>, seed: u64, effect: fn(usize, u64) -> f64) -> Option<u64> {
    let mut random = SplitMix64(seed << 32);
    let mut query = |query: usize| {
        let mut score = |setting| SettingScore {
            setting,
            value: random.unit() * 6f64.sqrt() + effect(query, setting),
            is_missing: false,
            has_failed: false,
            is_stale: false,
        };
        QueryScores::new(plan, 0, query as u32, (0..SETTINGS as u64).map(&mut score).collect())
    };
    let queries = Vec::from_iter((0..QUERIES).map(&mut query));
    let (mut table, mut folds) = (ScoreTable::of_means(plan, 0), GridFolds::new(plan));
    let mut guardrails = GuardrailTable::new(plan, Arc::default());
    for query in &queries {
        table.add(query);
        guardrails.add(0, query, folds.next_fold());
        folds.add(query);
    }
    let shortlist = Shortlist::new(&table, &guardrails);
    let mut tests = folds.into_tests(&shortlist, &guardrails).unwrap();
    queries.iter().for_each(|query| tests.add(query));
    let verdict = tests.verdict(&plan.grid, &shortlist, Direction::HigherIsBetter, 0);
    shortlist.best().filter(|_| verdict.beats_baseline)
}

/// Counts the jobs that advise setting 1, and those that advise another, which never has a true gain.
fn claims(guardrail: &str, effect: fn(usize, u64) -> f64) -> (usize, usize) {
    let plan = plan(guardrail);
    let advised = Vec::from_iter((0..JOBS).filter_map(|seed| advised(&plan, seed, effect)));
    let of_first = advised.iter().filter(|setting| **setting == 1).count();
    println!(
        "{guardrail}: of {JOBS} jobs, {of_first} advise setting 1 and {} another",
        advised.len() - of_first
    );
    (of_first, advised.len() - of_first)
}

#[test]
fn noise_is_seldom_taken_for_a_gain_whatever_the_guardrail_selects() {
    for guardrail in [
        "RR[tier=head] >= baseline",
        "RR[tier=tail] > baseline + 0.1",
        "RR >= baseline + 0.1",
        "worstDrop <= 2.1",
    ] {
        let (of_first, of_others) = claims(guardrail, |_, _| 0.0);
        assert!(of_first + of_others <= 50, "{guardrail}");
    }
}

#[test]
fn a_winner_borrows_no_gain_from_a_setting_that_is_ruled_out() {
    let on_the_edge =
        |query, setting| if setting == 1 && query >= HEAD_QUERIES { 1.0 } else { 0.0 };
    assert!(claims("RR[tier=head] >= baseline", on_the_edge).1 <= 50);
    let ruins_one_query = |query, setting| match (setting, query) {
        (1, 7) => -9.0,
        (1, _) => 1.0,
        _ => 0.0,
    };
    let (of_first, of_others) = claims("worstDrop <= 3", ruins_one_query);
    assert!(of_first == 0 && of_others <= 50);
}

#[test]
fn a_real_gain_within_the_guardrails_is_found() {
    let effect = |query, setting| match setting {
        1 => 0.5,
        2 if query < HEAD_QUERIES => -1.0,
        2 => 2.0,
        _ => 0.0,
    };
    assert!(claims("RR[tier=head] >= baseline - 0.1", effect).0 >= 900);
}
