//! Runs that were stored in each format version still open, whole. Never rewrite `tests/data/format-*`.

use rufous_tests::{Folder, Reply, Server, Service};
use serde_json::json;

#[test]
fn a_run_in_format_1_opens() {
    let (folder, run) = (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-1"));
    let export = folder.run(&["export", run, "--ids"]).expect(0).stdout;
    let rows: Vec<serde_json::Value> = export.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(rows.len(), 6);
    assert_eq!(
        [&rows[0]["metrics"], &rows[0]["ids"]],
        [&json!({ "RR@10": 1.0, "P(rel=2)@2": 0.5 }), &json!(["d1", "d2", "7"])]
    );
    assert_eq!(
        [&rows[4]["query"], &rows[4]["params"]["boost"], &rows[4]["failure"]],
        ["lamp", "3", "HTTP_400"]
    );

    let board = folder.run(&["best", run, "--json"]).expect(0).json();
    assert_eq!(
        [&board["best"]["params"]["boost"], &board["baseline"]["params"]["boost"]],
        ["2", "1"]
    );
    assert!(
        (board["baseline"]["value"].as_f64().unwrap() - (2.0 / 2.0 + 1.0 / 3.0) / 3.0).abs()
            < 1e-12
    );
    assert!(
        board["request"].as_str().unwrap().contains(r#"{"query":"oak desk","boost":2,"limit":10}"#)
    );
}

/// Federated and annotated: one run that reused its rankings, and a fresh read's version of it.
#[test]
fn a_store_in_format_1_opens() {
    let store = concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-1-store");
    let folder = Folder::default();
    let (reused, refreshed) =
        (folder.export(&format!("{store}/shop/runs/0002")), folder.export(store));
    let scores = |rows: &[serde_json::Value]| {
        json!(Vec::from_iter(rows.iter().map(|row| &row["metrics"]["RR@10"])))
    };
    assert_eq!(scores(&reused), json!([1.0 / 3.0, 1.0, 1.0, 1.0]));
    assert_eq!(scores(&refreshed), json!([0.25, 0.5, 1.0, 1.0]));
    let export = folder.run(&["export", store, "--ids"]).expect(0).stdout;
    let first: serde_json::Value = export.lines().next().unwrap().parse().unwrap();
    assert_eq!(first["sources"]["title"]["ids"], json!(["d4", "d1", "d2"]));

    let board = folder.run(&["best", store, "--json"]).expect(0).json();
    assert_eq!(
        (&board["stale"], &board["byConcept"]["concepts"][0]["concept"]),
        (&json!(2), &json!("synonyms"))
    );
    let fresheners = folder.run(&["fresh", "list", store, "--json"]).expect(0).json();
    assert_eq!(fresheners[0]["params"], json!({ "maxAge": "100y" }));
}

/// A run whose address came from a variable, and which lost a part and asked for it again.
#[test]
fn a_run_in_format_2_opens() {
    let (folder, run) = (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-2"));
    let scores =
        Vec::from_iter(folder.export(run).iter().map(|row| row["metrics"]["RR@10"].clone()));
    assert_eq!(json!(scores), json!([0.5, 1.0, 0.5, 1.0, 0.5, 1.0]));
    let board = folder.run(&["best", run, "--json"]).expect(0).json();
    assert_eq!(board["best"]["params"]["boost"], "2");
    assert!(board["request"].as_str().unwrap().starts_with(r#"curl -g "${SEARCH_URL}""#));
}

/// A job with a long column and documents, whose set has two raters and a complete draw.
#[test]
fn a_store_with_labels_in_format_2_opens() {
    let (folder, store) =
        (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-2-labels"));
    let board = folder.run(&["best", store, "--json"]).expect(0).json();
    assert_eq!(
        (&board["best"]["params"]["boost"], &board["verdict"]["gain"]["method"]),
        (&json!("2"), &json!("confirmed"))
    );
    assert!(board["request"].as_str().unwrap().contains(r#"{"vector":[0,0,0,"#));
    let statistics = folder.run(&["judgements", "stats", store, "--json"]).expect(0).json();
    assert_eq!([&statistics["version"], &statistics["entries"], &statistics["draws"]], [3, 9, 1]);
    assert_eq!(statistics["disputed"][0]["title"], "Item b");

    for (name, bytes) in folder.files(store) {
        folder.write(&format!("out/{name}"), bytes);
    }
    let rescored = folder.run_line("rescore out --json").expect(0).json();
    assert_eq!(rescored["leaderboard"]["verdict"]["confirmation"]["labels"], 8);
}

/// A run that was resumed with another judge, which left a pair unanswered.
#[test]
fn a_store_with_a_judge_in_format_2_opens() {
    let (folder, store) =
        (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-2-judge"));
    for (name, bytes) in folder.files(store) {
        folder.write(&format!("out/{name}"), bytes);
    }
    let stored = folder.run_line("best out --json").expect(0).json();
    assert_eq!(
        json!([stored["best"]["params"]["boost"], stored["verdict"]["judgedBy"]]),
        json!(["2", "model"])
    );
    let raters = folder.run_line("judgements stats out --json").expect(0).json()["raters"].take();
    assert_eq!(json!([raters[0]["name"], raters[0]["labels"]]), json!(["second", 8]));
    let rescored = folder.run_line("rescore out --json").expect(0).json();
    assert_eq!(rescored["leaderboard"]["top"], stored["top"]);
}

/// A job that the console has kept, with a file, a template, a gate and a schedule that is long overdue.
#[test]
fn a_kept_job_in_format_2_opens_and_runs_on_its_schedule() {
    let (folder, store) =
        (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data/format-2-console"));
    for (name, bytes) in folder.files(store) {
        folder.write(&format!("out/{name}"), bytes);
    }
    let service = Service::start(|_| Reply::solr(["d2", "d1"]));
    let mut serve = folder.command(&[
        "serve",
        "--api",
        "127.0.0.1:0",
        "--out",
        "out",
        "--allow-env",
        "SEARCH_URL",
    ]);
    let server = Server::start(serve.env("SEARCH_URL", service.url()));
    server.get_until("/api/v1/runs", |runs| {
        runs["total"] == 2 && runs["runs"][0]["status"] == "done"
    });
    // Each call waits for an answer, and the gate is being checked.
    while !server.get("/").text().contains("from 1.0000 to 0.5000") {}
    assert!(server.get("/jobs/shop").text().contains("Its files: j.csv"));
    let draft = server.call("POST /new/draft", json!({ "template": "ours" })).json(200);
    assert!(draft["submission"]["files"]["j.csv"].is_string(), "{draft}");
    assert_eq!(service.count(), 2);
}
