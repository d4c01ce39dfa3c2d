//! `rufous score` against the output that trec_eval publishes for its own test data.

use rufous_tests::{rufous, shared};
use serde_json::Value;

/// Our name for a measure of trec_eval, if we have it.
fn our_name(measure: &str) -> Option<String> {
    let whole = [
        ("map", "AP"),
        ("Rprec", "Rprec"),
        ("bpref", "Bpref"),
        ("recip_rank", "RR"),
        ("ndcg", "nDCG"),
        ("rbp", "RBP(p=0.9)"),
    ];
    let cut = [
        ("P_", "P"),
        ("recall_", "R"),
        ("ndcg_cut_", "nDCG"),
        ("map_cut_", "AP"),
        ("success_", "Success"),
        ("unj_", "Judged"),
    ];
    let with_cutoff = || {
        cut.iter()
            .find_map(|(prefix, ours)| Some(format!("{ours}@{}", measure.strip_prefix(prefix)?)))
    };
    whole
        .iter()
        .find(|(theirs, _)| *theirs == measure)
        .map(|(_, ours)| ours.to_string())
        .or_else(with_cutoff)
}

/// Returns how many values were compared.
fn compare(published: &str, qrels: &str, run: &str, flags: &[&str]) -> usize {
    let data = |name: &str| shared(format!("trec_eval/{name}"));
    let text = std::fs::read_to_string(data(published)).unwrap();
    let rows: Vec<(String, &str, &str)> = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter_map(|words| Some((our_name(words[0])?, words[1], words[2])))
        .collect();

    let mut command = rufous();
    command.arg("score").arg(data(qrels)).arg(data(run)).arg("--json").args(flags);
    let output =
        command.arg("--metric").args(rows.iter().map(|(metric, ..)| metric)).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let ours: Value = serde_json::from_slice(&output.stdout).unwrap();

    for (metric, topic, expected) in &rows {
        let scores = if *topic == "all" { &ours["mean"] } else { &ours["queries"][topic] };
        let mut value = scores[metric].as_f64().unwrap();
        if metric.starts_with("Judged") {
            // trec_eval gives the share of unjudged hits; a topic without hits has neither kind.
            let missing = ours["missingQueries"].as_array().unwrap();
            let empty = if *topic == "all" {
                missing.len() as f64 / ours["queries"].as_object().unwrap().len() as f64
            } else {
                f64::from(missing.iter().any(|query| query == topic))
            };
            value = (1.0 - empty - value).abs();
        }
        assert_eq!(format!("{value:.4}"), *expected, "{metric} of topic {topic} in {published}");
    }
    rows.len()
}

#[test]
#[ignore = "needs trec_eval's test data"]
fn score_equals_trec_eval_to_four_decimals() {
    let outputs: [(&str, &str, &str, &[&str]); 6] = [
        ("out.test", "qrels.test", "results.test", &["--skip-missing"]),
        ("out.test.a", "qrels.test", "results.test", &["--skip-missing"]),
        ("out.test.aq", "qrels.test", "results.test", &["--skip-missing"]),
        ("out.test.aqc", "qrels.test", "results.trunc", &[]),
        ("out.test.aqcM", "qrels.test", "results.trunc", &["--depth", "100"]),
        (
            "out.test.aql",
            "qrels.rel_level",
            "results.test",
            &["--skip-missing", "--threshold", "2"],
        ),
    ];
    let mut compared = 0;
    for version in ["", "v9.0.8/"] {
        for (published, qrels, run, flags) in outputs {
            compared += compare(&format!("{version}{published}"), qrels, run, flags);
        }
    }
    assert_eq!(compared, 1502);
}
