//! The tests of `rufous compare` against scipy's, on the exported scores.

use std::fs::File;
use std::process::Command;

use rufous_tests::{Folder, Reply, Request, Service, ranked};
use serde_json::{Value, json};

use crate::cranfield::{provided, stdout};

const METRICS: [&str; 3] = ["nDCG@10", "AP", "RBP"];

/// Noise, but for `w=3`, which is better for one query in five.
fn tilted(request: &Request) -> Reply {
    let is_better = request.param("w") == "3" && request.param("q").ends_with(['0', '5']);
    if is_better { Reply::solr(["d19"]) } else { ranked(request) }
}

fn scipy(folder: &Folder, after: &str) -> Vec<Value> {
    let rows = folder.export("out");
    let scores = |w: &str, metric: &str| -> Value {
        let rows = rows.iter().filter(|row| row["params"]["w"] == w);
        rows.map(|row| row["metrics"][metric].clone()).collect()
    };
    let cases =
        METRICS.map(|name| json!({ "before": scores("1", name), "after": scores(after, name) }));
    let input = folder.write("cases.json", json!(cases).to_string());
    let mut python = Command::new(provided("RUFOUS_TEST_PYTHON"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/python/reference_statistics.py"));
    serde_json::from_str(&stdout(python.stdin(File::open(input).unwrap()))).unwrap()
}

#[test]
#[ignore = "needs scipy; run tests/real-services"]
fn test_statistics_equal_scipys() {
    let service = Service::start(tilted);
    let number = |value: &Value| value.as_f64().unwrap();
    for (queries, after) in [(5, "2"), (14, "3"), (225, "2"), (1000, "3")] {
        let folder = Folder::with_job(&service.url(), queries, 3, json!({ "metrics": METRICS }));
        folder.run_job(&[]).expect(0);
        let words =
            ["compare", "out", "--before", "w=1", "--after", &format!("w={after}"), "--json"];
        let found = folder.run(&words).expect(0).json();

        let expected = scipy(&folder, after);
        assert_eq!(expected.len(), METRICS.len());
        for (at, expected) in expected.iter().enumerate() {
            let found = &found["metrics"][at]["tests"];
            for (ours, theirs) in [
                (&found["t"], &expected["t"]),
                (&found["tTest"]["p"], &expected["p"]),
                (&found["degreesOfFreedom"], &expected["degreesOfFreedom"]),
                (&found["interval"][0], &expected["interval"][0]),
                (&found["interval"][1], &expected["interval"][1]),
            ] {
                let error = (number(ours) - number(theirs)).abs();
                assert!(error <= 1e-9 * number(theirs).abs(), "{found} is not {expected}");
            }

            assert_eq!(found["randomisationIsExact"], queries <= 20);
            let p = number(&expected["randomisation"]);
            // Four standard errors of both samples; scipy doubles a one-sided count.
            let sampling = 4.0 * (p * (1.0 - p) / 20_000.0 + p * (2.0 - p) / 5000.0).sqrt();
            let allowed = if queries <= 20 { 1e-12 } else { sampling };
            let error = (number(&found["randomisation"]["p"]) - p).abs();
            assert!(error <= allowed, "{found} is not {expected}");
        }
    }
}
