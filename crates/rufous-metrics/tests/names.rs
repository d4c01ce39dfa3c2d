//! Metrics to and from their names.

use rufous_metrics::Metric;

fn metric(name: &str) -> Metric {
    name.parse().unwrap()
}

#[test]
fn every_spelling_has_one_name_that_reads_back() {
    let cases = [
        ("NDCG@10", "nDCG@10"),
        ("ndcg_cut.10", "nDCG@10"),
        ("nDCG(dcg=\"log2\", cutoff=10)", "nDCG@10"),
        ("ndcg@10(dcg=exp-log2)", "nDCG(dcg='exp-log2')@10"),
        (
            "nDCG(gains={2: 5, 1: 0.1}, judged_only=true)@5",
            "nDCG(gains={1:0.1,2:5},judged_only=True)@5",
        ),
        ("Precision(rel=2.0)@5", "P(rel=2)@5"),
        ("P_5", "P@5"),
        ("recall@100", "R@100"),
        ("MAP", "AP"),
        ("map_cut_100", "AP@100"),
        ("MRR@10", "RR@10"),
        ("recip_rank", "RR"),
        ("BPREF", "Bpref"),
        ("RBP", "RBP(p=0.8)"),
        ("empty", "Empty"),
    ];
    for (spelling, name) in cases {
        assert_eq!(metric(spelling).to_string(), name);
        assert_eq!(metric(spelling), metric(name));
    }
    for built in [
        Metric::kolibri_err(5, None),
        Metric::kolibri_err(5, Some(2.5)),
        Metric::kolibri_precision(4, 0.1),
    ] {
        assert_eq!(metric(&built.to_string()), built);
    }
}

#[test]
fn a_wrong_name_gets_advice() {
    let cases = [
        ("ndgc@10", "did you mean `nDCG@10`?"),
        ("precission@5", "did you mean `P@5`?"),
        ("clicks", "use one of: nDCG, DCG, P,"),
        ("P", "write it like P@10"),
        ("P@0", "write 1 or more"),
        ("P@ten", "write a whole number"),
        ("P(rel=2@5", "a bracket is not closed"),
        ("P(rel=nan)@5", "rel is NaN"),
        ("nDCG(rel=2)@5", "it takes: cutoff, dcg, gains, judged_only"),
        ("nDCG(dcg='exp')", "'exp-log2'"),
        ("RBP(p=1)", "below 1"),
        ("Empty@5", "Empty takes no `cutoff`"),
    ];
    for (name, advice) in cases {
        let error = name.parse::<Metric>().unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(advice), "{error}");
    }
}

#[test]
fn a_metric_says_what_it_is_and_needs() {
    assert!(metric("nDCG@2").describe().ends_with("linear gain"));
    assert!(metric("nDCG(dcg='exp-log2')@2").describe().contains("exponential gain"));
    assert_eq!(["P@7", "AP", "Empty"].map(|name| metric(name).depth()), [Some(7), None, Some(1)]);
    assert!(metric("Empty").lower_is_better() && !metric("Empty").needs_judgements());
    assert!(!metric("Judged@5").lower_is_better() && metric("Judged@5").needs_judgements());
}
