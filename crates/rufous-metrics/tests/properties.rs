//! What holds for any judgements and any ranking.

use std::collections::BTreeMap;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rufous_metrics::{Judgements, Metric, Scorer, Scoring, Scratch, Unjudged};

/// Those that cannot fall when a better hit moves up come first.
const METRICS: [&str; 13] = [
    "nDCG@5",
    "nDCG(dcg='exp-log2')",
    "P@3",
    "R@5",
    "AP",
    "RR@5",
    "Rprec",
    "Success@2",
    "ERR@5",
    "RBP",
    "Bpref",
    "Judged@5",
    "Empty",
];

fn scorer(grades: &[i8], unjudged: Unjudged) -> Scorer {
    let rows =
        grades.iter().enumerate().map(|(id, &grade)| ("q", id.to_string(), f64::from(grade)));
    let judgements = rows.chain([("other", "top".to_owned(), 4.0)]).collect();
    let metrics = METRICS.map(|name| name.parse().unwrap()).into();
    Scorer::new(metrics, &Scoring { unjudged, ..Scoring::default() }, Arc::new(judgements)).unwrap()
}

fn scores(scorer: &Scorer, hits: &[usize], scratch: &mut Scratch) -> Vec<f64> {
    let ids: Vec<String> = hits.iter().map(usize::to_string).collect();
    let mut scores = Vec::new();
    scorer.score(Some(0), ids.iter().map(String::as_str), scratch, &mut scores);
    scores.into_iter().map(Result::unwrap).collect()
}

fn grades() -> impl Strategy<Value = Vec<i8>> {
    vec(-1..=4_i8, 1..10)
}

fn hits() -> impl Strategy<Value = Vec<usize>> {
    vec(0..14_usize, 0..14)
}

fn unjudged() -> impl Strategy<Value = Unjudged> {
    prop::sample::select(vec![
        Unjudged::Zero,
        Unjudged::Skip,
        Unjudged::MeanOfJudged,
        Unjudged::Grade(2.5),
    ])
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn scores_lie_within_zero_to_one(grades in grades(), hits in hits(), unjudged in unjudged()) {
        for (name, score) in METRICS.iter().zip(scores(&scorer(&grades, unjudged), &hits, &mut Scratch::default())) {
            prop_assert!(score.is_sign_positive() && score <= 1.0 + 1e-12, "{name} is {score}");
        }
    }

    #[test]
    fn earlier_rankings_leave_no_trace(grades in grades(), earlier in hits(), hits in hits(), unjudged in unjudged()) {
        let (scorer, mut used) = (scorer(&grades, unjudged), Scratch::default());
        scores(&scorer, &earlier, &mut used);
        prop_assert_eq!(scores(&scorer, &hits, &mut used), scores(&scorer, &hits, &mut Scratch::default()));
    }

    #[test]
    fn sorting_by_grade_is_ideal(grades in grades(), mut hits in Just(Vec::from_iter(0..12_usize)).prop_shuffle()) {
        let (scorer, scratch) = (scorer(&grades, Unjudged::Zero), &mut Scratch::default());
        let shuffled = scores(&scorer, &hits, scratch);
        hits.sort_by_key(|&id| std::cmp::Reverse(grades.get(id).copied().unwrap_or(0)));
        let sorted = scores(&scorer, &hits, scratch);
        prop_assert_eq!(sorted[0], f64::from(grades.iter().any(|&grade| grade > 0)));
        for metric in 0..11 {
            prop_assert!(sorted[metric] >= shuffled[metric] - 1e-12, "{}", METRICS[metric]);
        }
    }

    #[test]
    fn judgements_behave_as_a_map(rows in vec((0..3_u8, 0..40_u8, 0..4_u8), 0..120)) {
        let judgements: Judgements =
            rows.iter().map(|&(query, id, grade)| (query.to_string(), id.to_string(), f64::from(grade))).collect();
        let map: BTreeMap<_, _> = rows.iter().map(|&(query, id, grade)| ((query, id), f64::from(grade))).collect();
        prop_assert_eq!(judgements.len(), map.len());
        prop_assert_eq!(judgements.top_grade(), map.values().copied().fold(0.0, f64::max));
        for (query, id) in (0..3_u8).flat_map(|query| (0..40_u8).map(move |id| (query, id))) {
            let grade = judgements.query(&query.to_string()).and_then(|query| judgements.grade(query, &id.to_string()));
            prop_assert_eq!(grade, map.get(&(query, id)).copied());
        }
    }

    #[test]
    fn a_name_is_refused_or_reads_back(
        pieces in vec(prop::sample::select(vec!["(", ")", "@", "1", "0.5", "rel=", "gains=", "{", "}", ":", ",", "é"]), 0..8),
        start in prop::sample::select(vec!["P", "nDCG", "RBP", ""]),
    ) {
        if let Ok(metric) = format!("{start}{}", pieces.concat()).parse::<Metric>() {
            prop_assert_eq!(metric.to_string().parse(), Ok(metric));
        }
    }
}
