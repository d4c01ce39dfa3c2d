use super::*;
use crate::Formula;

fn metric(name: &str) -> PlannedMetric {
    PlannedMetric { name: name.to_owned(), formula: Formula::Ranked(name.parse().unwrap()) }
}

fn parse(text: &str) -> Result<Guardrail, Diagnostic> {
    Guardrail::parse(text, &[metric("nDCG@10"), metric("P@4")])
}

fn is_met(text: &str, readings: &[(f64, f64)]) -> Option<bool> {
    let known = |value: f64| Some(value).filter(|value| !value.is_nan());
    let reading =
        |&(own, baseline): &(f64, f64)| Reading { own: known(own), baseline: known(baseline) };
    parse(text).unwrap().is_met(&Vec::from_iter(readings.iter().map(reading)))
}

#[test]
fn baseline_means_the_figure_that_it_is_compared_with() {
    let both = "Empty <= baseline and baseline - 0.01 <= nDCG@10";
    assert_eq!(is_met(both, &[(0.1, 0.1), (0.59, 0.6)]), Some(true));
    assert_eq!(is_met(both, &[(0.2, 0.1), (0.59, 0.6)]), Some(false));
    assert_eq!(is_met(both, &[(0.1, 0.1), (0.58, 0.6)]), Some(false));
    assert_eq!(is_met("abs(P@4 - Baseline) / baseline < 0.1", &[(0.46, 0.5)]), Some(true));
}

#[test]
fn times_are_in_milliseconds() {
    for text in
        ["latency.p90 <= 50ms", "Latency.P90<=0.05 s", "latency.p90 <= 50", "latency.max <= 5e1 MS"]
    {
        assert_eq!(
            [50.0, 50.1].map(|own| is_met(text, &[(own, 0.0)])),
            [Some(true), Some(false)],
            "{text}"
        );
    }
}

#[test]
fn an_unknown_value_decides_nothing_unless_the_rest_does() {
    let either = "nDCG@10 > 0.5 or latency.mean < 9";
    assert_eq!(is_met(either, &[(0.6, 0.0), (f64::NAN, 0.0)]), Some(true));
    assert_eq!(is_met(either, &[(0.4, 0.0), (f64::NAN, 0.0)]), None);
}

#[test]
fn quantities_have_their_metrics_and_segments() {
    let segment = |value: &str, is_negated| {
        Some(Segment { column: "tier".to_owned(), value: value.to_owned(), is_negated })
    };
    let scope = |name: &str, segment| Scope { metric: metric(name), segment };
    for (text, measure) in [
        ("nDCG@10[tier=head]", Measure::Mean(scope("nDCG@10", segment("head", false)))),
        ("RR [ tier == 'a]b' ]", Measure::Mean(scope("RR", segment("a]b", false)))),
        (
            "P(rel=2)@5[tier!=long tail]",
            Measure::Mean(scope("P(rel=2)@5", segment("long tail", true))),
        ),
        ("`R-prec`", Measure::Mean(scope("R-prec", None))),
        ("P.5", Measure::Mean(scope("P.5", None))),
        ("worst_drop[tier=head]", Measure::WorstDrop(scope("nDCG@10", segment("head", false)))),
        ("P@4.worstDrop", Measure::WorstDrop(scope("P@4", None))),
        ("latency.median", Measure::Latency(LatencyStatistic::Percentile(50))),
    ] {
        let guardrail = parse(&format!("{text}-1 < 2")).unwrap();
        assert_eq!(guardrail.quantities, [Quantity { name: text.to_owned(), measure }]);
    }
}

#[test]
fn a_bad_guardrail_names_its_problem_and_a_fix() {
    for (text, problem, fix) in [
        ("nDCG@10", "one of < <=", "write it like"),
        ("", "ends", "write it like"),
        ("nDCG@10 = baseline", "one of < <=", "write it like"),
        ("nDGC@10 > 0", "no such metric", "`nDCG@10`"),
        ("nDCG@10 >= basline", "no such metric", "`baseline`"),
        ("nDCG@10 >= baseline - 2%", "share of", "baseline * 0.98"),
        ("nDCG@10 - P@4 >= baseline", "which figure", "exactly one"),
        ("baseline > 0", "which figure", "exactly one"),
        ("nDCG@10 >= baseline.nDCG@10", "of its own", "compared with"),
        ("1 < 2", "names no metric", "write it like"),
        ("nDCG@10 < 5ms", "no latency", "remove the unit"),
        ("latency < 5ms", "which figure", "latency.p90"),
        ("latency.p99.9 < 5ms", "which figure", "whole percentile"),
        ("latency.p90 < 5min", "not a unit", "ms or s"),
        ("latency[tier=head].p90 < 5", "sample", "remove"),
        ("nDCG@10[head] > 0", "malformed", "[tier=head]"),
        ("nDCG@10.min > 0", "no `.min`", "worstDrop"),
        ("nDCG@10 > 'a'", "not texts", "write it like"),
        ("nDCG@10 > 1e999", "too large", "smaller"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(
            error.problem().contains(problem) && error.advice().unwrap().contains(fix),
            "{text}: {error}"
        );
    }
}

#[test]
fn no_text_makes_it_panic() {
    let pieces = [
        "nDCG@10", "baseline", "latency", ".p90", "[", "]", "é", "=", "<", "(", ")", "`", "'", " ",
        "5", "ms", "%", ".", "-", "and", "٣",
    ];
    let mut random = rufous_metrics::SplitMix64(1);
    let mut parsed = 0;
    for _ in 0..20_000 {
        let text = String::from_iter(
            (0..1 + random.bits() % 5).map(|_| pieces[random.bits() as usize % pieces.len()]),
        );
        parsed += usize::from(parse(&text).is_ok_and(|guardrail| guardrail.is_consistent()));
    }
    assert!(parsed > 0);
}
