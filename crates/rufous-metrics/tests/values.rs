//! Small rankings with known scores.

use std::sync::Arc;

use rufous_metrics::{
    Calculation, Formulas, Judgements, Metric, Score, Scorer, Scoring, Scratch, Unjudged, Unscored,
    Validation,
};

/// `a=3 b=1` judges the query `q`; `other/a=3` judges another.
fn judgements(text: &str) -> Arc<Judgements> {
    let rows = text.split_whitespace().map(|word| {
        let (name, grade) = word.split_once('=').unwrap();
        let (query, id) = name.split_once('/').unwrap_or(("q", name));
        (query, id, grade.parse().unwrap())
    });
    Arc::new(rows.collect())
}

/// `_` is a hit without an id.
fn score_of(metric: Metric, scoring: &Scoring, judged: &str, hits: &str) -> Score {
    let scorer = Scorer::new(vec![metric], scoring, judgements(judged)).unwrap();
    let ids = hits.split_whitespace().map(|id| if id == "_" { "" } else { id });
    let mut scores = Vec::new();
    scorer.score(scorer.judgements().query("q"), ids, &mut Scratch::default(), &mut scores);
    assert_eq!(scores.len(), 1);
    scores[0]
}

fn score(metric: &str, scoring: &Scoring, judged: &str, hits: &str) -> Score {
    score_of(metric.parse().unwrap(), scoring, judged, hits)
}

#[track_caller]
fn check(scoring: &Scoring, cases: &[(&str, &str, &str, &str)]) {
    for (judged, hits, metric, expected) in cases {
        let value = score(metric, scoring, judged, hits).unwrap();
        assert_eq!(format!("{value:.4}"), *expected, "{metric} of [{hits}] with {judged}");
    }
}

fn with_unjudged(unjudged: Unjudged) -> Scoring {
    Scoring { unjudged, ..Scoring::default() }
}

fn kolibri(unjudged: Unjudged) -> Scoring {
    Scoring { formulas: Formulas::Kolibri, ..with_unjudged(unjudged) }
}

#[test]
fn the_ideal_holds_all_judgements_down_to_the_cutoff() {
    check(
        &Scoring::default(),
        &[
            ("a=1 b=1 c=1", "a", "nDCG@10", "0.4693"),
            ("a=1 b=1 c=1", "a", "P@10", "0.1000"),
            ("a=3 b=1", "b x", "nDCG@2", "0.2754"),
            ("a=3 b=1", "b x", "nDCG(dcg='exp-log2')@2", "0.1310"),
            ("a=3 b=1 c=1", "a b", "nDCG@2", "1.0000"),
            ("a=3 b=1", "b a", "nDCG@2", "0.7967"),
            ("a=3 b=1", "b a", "nDCG(dcg='exp-log2')@2", "0.7098"),
            ("a=1 b=0.9 c=0.2 d=0.1", "c d", "nDCG@10", "0.1538"),
        ],
    );
}

#[test]
fn err_takes_its_top_grade_from_the_whole_file() {
    check(
        &Scoring::default(),
        &[
            ("a=1 other/z=3", "a", "ERR@10", "0.1250"),
            ("a=3 b=1", "a b", "ERR@10", "0.8828"),
            ("a=1 other/z=4", "a", "ERR@10", "0.0625"),
            ("a=1", "a", "ERR@10", "0.5000"),
            ("a=1", "a", "ERR(max_rel=4)@10", "0.0625"),
            ("a=5000", "x a", "ERR@10", "0.5000"),
        ],
    );
    check(
        &Scoring { max_grade: Some(3.0), ..Scoring::default() },
        &[("a=1", "a", "ERR@10", "0.1250")],
    );
}

#[test]
fn kolibris_err_type_stretches_only_files_within_zero_to_one() {
    let err = |max_grade, judged| {
        score_of(Metric::kolibri_err(10, max_grade), &Scoring::default(), judged, "a")
    };
    assert_eq!(err(None, "a=1"), Ok(0.875));
    assert_eq!(err(Some(2.0), "a=0.5"), Ok(0.25));
    assert_eq!(err(None, "a=1 b=4"), Ok(0.0625));
    assert_eq!(err(Some(3.0), "a=1 b=2"), Ok(0.125));
    let scorer =
        Scorer::new(vec![Metric::kolibri_err(10, None)], &Scoring::default(), judgements("a=0.5"))
            .unwrap();
    assert_eq!(scorer.max_grade(), 3.0);
}

#[test]
fn repeats_and_hits_without_ids_keep_their_ranks_and_gain_nothing() {
    check(
        &Scoring::default(),
        &[
            ("a=1 b=1", "a a b", "nDCG@3", "0.9197"),
            ("a=1 b=1", "a a b", "P@3", "0.6667"),
            ("a=1 b=1", "a a a", "R@3", "0.5000"),
            ("a=1 b=1 c=0", "a a b", "Bpref", "1.0000"),
            ("a=1", "_ _ a", "RR", "0.3333"),
            ("42=1 007=1", "42 7", "P@2", "0.5000"),
        ],
    );
    check(&with_unjudged(Unjudged::Grade(1.0)), &[("a=1", "x x _ _", "P@4", "0.7500")]);
}

#[test]
fn no_hits_score_zero() {
    for metric in [
        "nDCG@10",
        "DCG@10",
        "P@5",
        "R@5",
        "AP",
        "RR",
        "Rprec",
        "Success@1",
        "Bpref",
        "Judged@5",
        "ERR",
        "RBP",
    ] {
        check(&Scoring::default(), &[("a=1", "", metric, "0.0000")]);
    }
    check(&Scoring::default(), &[("a=1", "", "Empty", "1.0000"), ("a=1", "x", "Empty", "0.0000")]);
}

#[test]
fn each_metric_follows_its_definition() {
    let (judged, hits) = ("a=2 b=1 c=0 d=0 e=1 n=-1", "c a n x b");
    let expected = [
        ("DCG@5", "1.6487"),
        ("P(rel=2)@5", "0.2000"),
        ("R@5", "0.6667"),
        ("AP", "0.3000"),
        ("AP@2", "0.1667"),
        ("RR", "0.5000"),
        ("RR@1", "0.0000"),
        ("Rprec", "0.3333"),
        ("Success@1", "0.0000"),
        ("Success@2", "1.0000"),
        ("Bpref", "0.3333"),
        ("Judged@4", "0.5000"),
        ("Judged@10", "0.6000"),
        ("RBP(p=0.5)", "0.2656"),
        ("RBP(p=0.5,rel=1)", "0.2812"),
        ("P(judged_only=True)@3", "0.6667"),
        ("DCG(gains={1:0,2:10})@5", "6.3093"),
    ];
    check(&Scoring::default(), &expected.map(|(metric, value)| (judged, hits, metric, value)));
}

#[test]
fn a_metrics_own_parameters_override_the_jobs() {
    let scoring = Scoring { threshold: Some(2.0), gains: vec![(2.0, 10.0)], ..Scoring::default() };
    check(
        &scoring,
        &[
            ("a=2 b=1", "b a", "RR", "0.5000"),
            ("a=2 b=1", "b a", "RR(rel=1)", "1.0000"),
            ("a=2 b=1", "a b", "DCG@2", "10.6309"),
            ("a=2 b=1", "a b", "DCG(gains={2:5})@1", "5.0000"),
        ],
    );
}

#[test]
fn unjudged_hits_count_as_chosen() {
    check(
        &with_unjudged(Unjudged::Skip),
        &[("a=1", "x y a", "RR@1", "1.0000"), ("a=1", "x a", "Judged@2", "0.5000")],
    );
    check(
        &with_unjudged(Unjudged::MeanOfJudged),
        &[
            ("a=3 b=1", "x a b", "DCG@1", "2.0000"),
            ("a=3 b=1", "x a b", "DCG(gains={3:9})@1", "5.0000"),
            ("a=3 b=1", "a x b", "nDCG@3", "1.0000"),
            ("a=3 b=1", "x y", "nDCG@3", "0.0000"),
        ],
    );
    check(&with_unjudged(Unjudged::Grade(1.0)), &[("a=1 b=1", "x y a", "R@3", "0.7500")]);
}

#[test]
fn failed_validations_give_all_their_reasons_to_judged_metrics_only() {
    let validations = vec![
        Validation::ExistResults,
        Validation::ExistJudgements,
        Validation::MissingAtMostTenPercent,
    ];
    let scoring = Scoring { validations, ..Scoring::default() };
    let reasons =
        |hits| score("RR@1", &scoring, "a=1 b=0", hits).unwrap_err().names().collect::<Vec<_>>();
    assert_eq!(reasons(""), ["NO_JUDGEMENTS", "NO_RESULTS"]);
    assert_eq!(reasons("x"), ["NO_JUDGEMENTS", "TOO_FEW_JUDGEMENTS"]);
    assert_eq!(reasons("b b b b b b b b x"), ["TOO_FEW_JUDGEMENTS"]);
    assert_eq!(score("RR@1", &scoring, "a=1 b=0", "b b b b b b b b b x"), Ok(0.0));
    assert_eq!(score("Empty", &scoring, "a=1", ""), Ok(1.0));
}

#[test]
fn a_query_without_judgements_has_only_the_share_of_empty_results() {
    assert_eq!(
        score("nDCG@10", &Scoring::default(), "other/a=1", "a"),
        Err(Unscored::NO_JUDGEMENTS)
    );
    assert_eq!(score("Empty", &Scoring::default(), "other/a=1", "a"), Ok(0.0));
}

#[test]
fn kolibris_formulas_give_its_worked_values() {
    let (zero, mean) = (Unjudged::Zero, Unjudged::MeanOfJudged);
    let cases = [
        (
            "a=1 b=0.5 c=0 d=0.25",
            "a b c d",
            zero,
            4,
            "1.610453 0.984712 0.750000 0.500000 0.891339 0.561153",
        ),
        ("a=0 b=1", "a b", zero, 10, "0.910239 0.910239 0.500000 0.500000 0.437500 0.250000"),
        (
            "a=0.2 b=0.4 c=0.6 d=0.8 e=1",
            "a b c d e",
            zero,
            3,
            "0.996904 0.461316 1.000000 0.333333 0.221391 0.215139",
        ),
        ("a=0.3", "a", zero, 10, "0.300000 1.000000 1.000000 0.000000 0.108258 0.115572"),
        (
            "a=0.1 b=0 c=0.9",
            "a b c",
            zero,
            2,
            "0.100000 0.100906 0.500000 0.000000 0.028893 0.035887",
        ),
        (
            "a=0 b=0 c=0",
            "a b c",
            zero,
            3,
            "0.000000 ZERO_DENOMINATOR 0.000000 0.000000 0.000000 0.000000",
        ),
        ("a=0.8 c=0.4", "a b c", zero, 3, "1.088539 0.935094 0.666667 0.333333 0.559904 0.404070"),
        ("a=0.8 c=0.4", "a b c", mean, 3, "1.634683 1.000000 1.000000 0.666667 0.624278 0.476581"),
        (
            "a=3 b=2 c=0 d=1",
            "a b c d",
            zero,
            4,
            "5.441813 0.981953 0.750000 0.750000 -89.137207 1.781250",
        ),
    ];
    for (judged, hits, unjudged, k, expected) in cases {
        let metrics = [
            Metric::kolibri_dcg(k),
            Metric::kolibri_ndcg(k),
            Metric::kolibri_precision(k, 0.1),
            Metric::kolibri_precision(k, 0.5),
            Metric::kolibri_err(k, None),
            Metric::kolibri_err(k, Some(1.0)),
        ];
        let values =
            metrics.map(|metric| match score_of(metric, &kolibri(unjudged), judged, hits) {
                Ok(value) => format!("{value:.6}"),
                Err(reasons) => reasons.to_string(),
            });
        assert_eq!(values.join(" "), expected, "{judged}");
    }
}

#[test]
fn kolibris_formulas_keep_its_faults() {
    let scoring = kolibri(Unjudged::Zero);
    check(
        &scoring,
        &[
            ("a=1 b=0.9 c=0.2 d=0.1", "c d", "nDCG@10", "1.0000"),
            ("a=1", "a a", "DCG@10", "1.9102"),
            ("a=1", "x", "P(rel=0)@5", "1.0000"),
        ],
    );
    assert_eq!(score("P@5", &scoring, "a=1", ""), Err(Unscored::NO_JUDGEMENTS));
    assert_eq!(score("ERR@5", &scoring, "a=5000", "a"), Err(Unscored::ZERO_DENOMINATOR));
}

#[test]
fn kolibris_later_formulas_take_their_ideal_from_all_judgements() {
    let scoring = Scoring { is_later_kolibri: true, ..kolibri(Unjudged::Zero) };
    let judged = "a=1 b=0.9 c=0.2 d=0.1";
    check(
        &scoring,
        &[
            (judged, "c d", "nDCG@10", "0.1600"),
            (judged, "d", "nDCG@10", "1.0000"),
            (judged, "c x a", "R(rel=0.2)@2", "0.5000"),
            (judged, "d", "R(rel=0.2)@2", "0.0000"),
            (judged, "c x a", "Judged(count=True)@4", "2.0000"),
        ],
    );
    assert_eq!(score("nDCG@5", &scoring, judged, ""), Err(Unscored::NO_RESULTS));
    assert_eq!(score("R(rel=2)@5", &scoring, judged, "a"), Err(Unscored::ZERO_DENOMINATOR));
}

#[test]
fn choices_that_do_not_fit_the_judgements_are_refused() {
    let default = Scoring::default;
    let cases = [
        (
            "P(rel=3)@5",
            default(),
            "a=2",
            "no judgement reaches the relevance threshold 3; the highest grade is 2",
        ),
        ("AP", Scoring { threshold: Some(1.0), ..default() }, "a=0.9", "threshold 1"),
        ("AP", Scoring { threshold: Some(f64::NAN), ..default() }, "a=1", "the threshold is NaN"),
        ("ERR@5", Scoring { max_grade: Some(3.0), ..default() }, "a=4", "maxGrade is 3"),
        ("ERR@5", with_unjudged(Unjudged::Grade(2.0)), "a=1", "above the top of the scale"),
        ("nDCG@5", default(), "a=0", "no judgement has a grade above 0"),
        ("nDCG(gains={3:7})", default(), "a=0.5", "no judgement has any of the grades"),
        ("nDCG(dcg='exp-log2')", default(), "a=2000", "too large for exponential gain"),
        (
            "nDCG",
            Scoring { gains: vec![(1.0, 1.0), (1.0, 2.0)], ..default() },
            "a=1",
            "a gain twice",
        ),
    ];
    for (metric, scoring, judged, expected) in cases {
        let error = Scorer::new(vec![metric.parse().unwrap()], &scoring, judgements(judged))
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected) && error.contains("fix:"), "{error}");
    }
    assert!(Scorer::new(vec![Metric::kolibri_ndcg(0)], &default(), judgements("a=1")).is_err());
}

#[test]
fn calculations_count_flags() {
    let flags = [false, false, true, false];
    assert_eq!(Calculation::FirstTrue.of_flags(&flags), Ok(2.0));
    assert_eq!(Calculation::FirstFalse.of_flags(&flags), Ok(0.0));
    assert_eq!(Calculation::FirstTrue.of_flags(&[false]), Err(Unscored::NO_RESULTS));
    assert_eq!(Calculation::TrueCount.of_flags(&[]), Ok(0.0));
    assert_eq!(Calculation::FalseCount.of_flags(&flags), Ok(3.0));
    assert_eq!(Calculation::TruePrecision { k: 10 }.of_flags(&flags), Ok(0.25));
    assert_eq!(Calculation::FalsePrecision { k: 2 }.of_flags(&flags), Ok(1.0));
    assert_eq!(Calculation::TruePrecision { k: 2 }.of_flags(&[]), Err(Unscored::NO_JUDGEMENTS));
}
