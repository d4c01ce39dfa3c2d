//! `rufous demo` and `rufous engine`.

use std::collections::HashMap;

use rufous_tests::{DemoService, Folder};
use serde_json::{Value, json};

const BASELINE: [(&str, &str); 3] = [("title", "1"), ("brand", "1"), ("category", "1")];

/// Each query's nDCG@10 under one setting.
fn scores(rows: &[Value], setting: [(&str, &str); 3]) -> HashMap<String, f64> {
    let rows =
        rows.iter().filter(|row| setting.iter().all(|(name, value)| row["params"][name] == *value));
    rows.map(|row| (row["query"].to_string(), row["metrics"]["nDCG@10"].as_f64().unwrap()))
        .collect()
}

#[test]
fn the_demo_finds_better_boosts_and_leaves_a_job_that_runs_again() {
    let folder = Folder::default();
    let report = folder.run(&["demo", "--json"]).expect(0).says("synthetic").json();
    assert_eq!([&report["elements"], &report["scored"], &report["failed"]], [5400, 5400, 0]);

    let best = folder.run(&["best", "rufous-demo/results/demo", "--json"]).expect(0).json();
    assert_eq!(
        best["best"]["params"],
        json!({"title": "2", "brand": "2", "category": "1"}),
        "the grid's middle"
    );
    let rows = folder.export("rufous-demo/results/demo");
    let (before, after) = (
        scores(&rows, BASELINE),
        scores(&rows, [("title", "2"), ("brand", "2"), ("category", "1")]),
    );
    let mean = |scores: &HashMap<String, f64>| scores.values().sum::<f64>() / scores.len() as f64;
    assert!(mean(&before) + 0.04 < mean(&after) && mean(&after) < 0.9);
    assert!(after.iter().any(|(query, score)| *score < before[query]), "some queries lose");

    let service = DemoService::start();
    folder
        .run(&["run", "rufous-demo/demo.hjson", "--connection", service.url(), "--out", "again"])
        .expect(0);
    assert!(folder.export("again/demo") == rows);
}

#[test]
fn the_demo_takes_a_beir_folder_without_titles() {
    let folder = Folder::default();
    let corpus = [
        r#"{"_id": "long", "title": "", "text": "oak oak desk with two drawers, three shelves, four legs"}"#,
        r#"{"_id": "short", "title": "", "text": "oak"}"#,
    ];
    folder.write("my set/corpus.jsonl", corpus.join("\n"));
    folder.write(
        "my set/queries.jsonl",
        "{\"_id\": \"q1\", \"text\": \"oak\"}\n{\"_id\": \"q2\", \"text\": \"desk\"}",
    );
    let demo = || folder.run(&["demo", "--collection", "my set", "--out", "out", "--json"]);
    demo().expect(2).says("qrels/test.tsv");

    folder.write("my set/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\tlong\t1\n");
    assert_eq!(demo().expect(0).json()["requests"], 20, "the query of another split is not sent");
    let best = folder.run(&["best", "out/results/demo", "--json"]).expect(0).json();
    assert_eq!(best["best"]["value"], 1.0);
    assert!(best["best"]["params"]["b"].as_str().unwrap().parse::<f64>().unwrap() < 0.75);
}

#[test]
fn the_engine_names_a_bad_line_and_a_taken_address() {
    let folder = Folder::default();
    folder.write("set/corpus.jsonl", "{\"_id\": \"a\", \"text\": \"oak\"}\nnot JSON");
    folder
        .run(&["engine", "--collection", "set", "--listen", "127.0.0.1:0"])
        .expect(2)
        .says("corpus.jsonl, line 2");

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    folder.run(&["engine", "--listen", &address]).expect(2).says("cannot listen");
}

#[test]
fn the_federated_example_beats_each_of_its_sources() {
    let (folder, service) = (Folder::default(), DemoService::start());
    folder.run(&["demo"]).expect(0);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/federated.hjson");
    let places =
        ["--map-path", "/data/catalogue=rufous-demo/catalogue", "--connection", service.url()];
    let report = folder.run(&[&["run", example, "--json"], &places[..]].concat()).expect(0).json();
    assert_eq!([&report["scored"], &report["requests"]], [8400, 400]);
    let board = &report["leaderboard"];
    for source in board["sources"].as_array().unwrap() {
        assert!(source["value"].as_f64() < board["best"]["value"].as_f64(), "{board:#}");
    }
}
