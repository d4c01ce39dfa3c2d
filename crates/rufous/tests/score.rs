//! `rufous score`, through the binary.

use std::process::Command;

use serde_json::{Value, json};

/// The exit code, stdout and stderr.
fn score(qrels: &str, run: &str, flags: &str) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("qrels"), qrels).unwrap();
    std::fs::write(folder.path().join("run"), run).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rufous"));
    command.current_dir(&folder).args(["score", "qrels", "run"]).args(flags.split_whitespace());
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn score_json(qrels: &str, run: &str, flags: &str) -> Value {
    let (code, out, errors) = score(qrels, run, &format!("--json {flags}"));
    assert_eq!(code, 0, "{errors}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn a_judged_query_without_hits_counts_as_zero_and_the_output_says_so() {
    let (qrels, run) = ("q1 0 a 1\nq2 0 b 1\n", "q1 Q0 a 1 1 r\nq3 Q0 a 1 1 r\n");
    let report = score_json(qrels, run, "--metric nDCG@10 ERR@10 --metric Empty");
    assert_eq!(report["mean"], json!({"nDCG@10": 0.5, "ERR@10": 0.25, "Empty": 0.5}));
    assert_eq!(report["queries"]["q2"], json!({"nDCG@10": 0.0, "ERR@10": 0.0, "Empty": 1.0}));
    assert_eq!(report["unjudgedQueries"], json!(["q3"]));
    assert_eq!(score_json(qrels, run, "--skip-missing")["mean"]["nDCG@10"], 1.0);

    let (_, out, _) = score(qrels, run, "--per-query");
    let expected = "query\tnDCG@10\nq1\t1.0000\nq2\t0.0000\n\n\
        nDCG@10  0.5000  normalised discounted cumulative gain in the top 10, linear gain\n\n\
        Mean over 2 queries.\n\
        Scored as empty results: 1 query judged but missing from the run, such as `q2`.\n\
        Left out: 1 query without judgements, such as `q3`.\n";
    assert_eq!(out, expected);
}

#[test]
fn each_flag_reaches_the_scores() {
    let qrels = "frage;artikel;note\nq;a;E\nq;b;S\n";
    let run = "q Q0 x 1 3 r\nq Q0 b 2 2 r\nq Q0 a 3 1 r\n";
    let cases = [
        ("MRR", "", 0.5),
        ("RR", "--threshold 2", 1.0 / 3.0),
        ("RR", "--depth 1", 0.0),
        ("DCG@1", "--unjudged skip --gains 1=5", 5.0),
        ("DCG@1", "--unjudged mean", 1.5),
        ("DCG@1", "--unjudged 0.25", 0.25),
        ("ERR@2", "--max-grade 3", 0.0625),
        ("P@10", "--kolibri-formulas", 2.0 / 3.0),
    ];
    for (metric, flags, expected) in cases {
        let flags =
            format!("--labels E=2,S=1 --columns frage,artikel,note {flags} --metric {metric}");
        let value = score_json(qrels, run, &flags)["mean"][metric].as_f64().unwrap();
        assert!((value - expected).abs() < 1e-12, "{flags}: {value}");
    }
}

#[test]
fn files_that_do_not_match_show_a_value_from_each_side() {
    let (code, _, errors) = score("q 0 item-000123 1\n", "q Q0 item-000 1 1 r\n", "");
    assert!(
        code == 0 && errors.contains("`item-000`") && errors.contains("`item-000123`"),
        "{errors}"
    );
    let (code, _, errors) = score("q1 0 a 1\n", "1 Q0 a 1 1 r\n", "");
    assert!(code == 2 && errors.contains("`q1`") && errors.contains("`1`"), "{errors}");
}

#[test]
fn bad_input_exits_with_2() {
    for (flags, expected) in [
        ("--metric ndgc@10", "did you mean `nDCG@10`"),
        ("--metric AP --threshold 2", "highest grade is 1"),
    ] {
        let (code, out, errors) = score("q 0 a 1\n", "q Q0 a 1 1 r\n", flags);
        assert!(code == 2 && out.is_empty() && errors.contains(expected), "{errors}");
    }
}
