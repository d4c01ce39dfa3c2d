//! Jobs that reuse their earlier runs' rankings, and the pruning of those runs.

use rufous_tests::{Folder, Index, Reply, Service, ranked};
use serde_json::{Value, json};

fn never() -> Value {
    json!({ "freshness": { "policy": "never" } })
}

#[test]
fn reruns_pay_for_changes_only() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 50, 1, json!({}));
    index.assert_reruns_pay_for_changes_only(&folder, || folder.run_job(&[]).expect(0).json());
    assert_eq!(folder.export("out/shop/runs/0001").len(), 150);
}

#[test]
fn each_policy_decides_what_is_asked_again() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 5, 2, json!({}));
    let began = folder.run_job(&[]).expect(0).json()["startedAt"].take();
    index.new_searches();
    for (freshness, searches) in [
        (json!({ "policy": "never" }), 0),
        (json!({ "policy": "judgement-version" }), 0),
        (json!({ "policy": "newer-than", "time": "2020-01-01" }), 0),
        (json!({ "policy": "newer-than", "time": "2999-01-01" }), 10),
        (json!({ "policy": "newer-than", "time": began }), 0),
        (json!({ "policy": "shelf-life", "maxAge": "1ms" }), 10),
        (json!({ "policy": ["never", "always"] }), 10),
        // No run so far has asked for the version.
        (
            json!({ "policy": "index-version", "versionUrl": "/version", "versionPath": "$.version" }),
            10,
        ),
    ] {
        folder.change_job(json!({ "freshness": freshness }));
        folder.run_job(&[]).expect(0);
        assert_eq!(index.new_searches(), searches, "{freshness}");
    }
    let freshness =
        json!({ "policy": "index-version", "versionUrl": "/version", "versionPath": "$.none" });
    folder.change_job(json!({ "freshness": freshness }));
    folder.run(&["check", "job.json", "--probe"]).expect(0).says("finds nothing");
    index.new_searches();
    folder.run_job(&[]).expect(0).says("nothing is reused").says("finds nothing");
    assert_eq!(index.new_searches(), 10);

    folder.change_job(json!({ "freshness": { "policy": "custom:mine" } }));
    folder.run_job(&[]).expect(2).says("no policy called `custom:mine`");
}

#[test]
fn only_the_same_request_to_the_same_service_read_the_same_way_is_reused() {
    let (index, other) = (Index::start(), Index::start());
    let folder = Folder::with_job(&index.url(), 6, 2, never());
    let searches_after = |fields: Value| {
        folder.change_job(fields);
        folder.run_job(&[]).expect(0);
        index.new_searches() + other.new_searches()
    };
    assert_eq!(searches_after(json!({ "queries": ["q0", "q1", "q2"] })), 6);
    assert_eq!(searches_after(json!({ "queries": ["q5", "q2", "q1", "q0"] })), 2);
    assert_eq!(searches_after(json!({ "headers": { "X-Shop": "b" } })), 8);
    assert_eq!(searches_after(json!({ "ids": "$.response.docs[0:3].id" })), 8);
    let [own, others] = [&index, &other].map(|it| format!("{}/select", it.url()));
    assert_eq!(searches_after(json!({ "url": [others, own], "ids": null })), 0);
    assert_eq!(searches_after(json!({ "url": others, "headers": null })), 8);
}

#[test]
fn failures_are_asked_again_and_an_empty_index_is_not_reused() {
    let service = Service::start(|request| match (request.number, request.param("q")) {
        (..40, "q3") => Reply::status(400, "not yet"),
        _ => ranked(request),
    });
    let folder = Folder::with_job(&service.url(), 20, 2, never());
    folder.run_job(&[]).expect(3);
    assert_eq!(folder.run_job(&[]).expect(0).json()["requests"], 2);

    let (gate, filled) = std::sync::mpsc::channel::<()>();
    let filled = std::sync::Mutex::new(filled);
    let service = Service::start(move |request| match filled.lock().unwrap().try_recv() {
        Err(std::sync::mpsc::TryRecvError::Empty) => Reply::solr([""; 0]),
        _ => ranked(request),
    });
    let folder = Folder::with_job(&service.url(), 100, 3, never());
    folder.run_job(&[]).expect(1);
    drop(gate);
    assert_eq!(folder.run_job(&[]).expect(0).json()["reused"], 0);
}

#[test]
fn searches_federated_jobs_and_large_queries_reuse_too() {
    let index = Index::start();
    let mut search = never();
    search["search"] = json!({ "strategy": "adaptive", "budget": 400 });
    for (folder, searches) in [
        (Folder::with_job(&index.url(), 20, 50, search), None),
        (Folder::with_sources(&index.url(), 20, 5, never()), Some(40)),
        (Folder::with_job(&index.url(), 2, 1500, never()), Some(3000)),
    ] {
        folder.run_job(&[]).expect(0);
        let (sent, first) = (index.new_searches(), folder.results());
        assert!(searches.map_or(sent > 0, |searches| searches == sent));
        assert_eq!(folder.run_job(&[]).expect(0).json()["reused"], sent);
        assert_eq!(index.new_searches(), 0);
        assert!(folder.results() == first, "the rerun differs");
    }
}

#[test]
fn the_version_is_asked_for_with_the_jobs_login_which_is_not_stored() {
    let index = Index::start();
    let fields = json!({
        "auth": { "bearer": "${TOKEN}" },
        "freshness": { "policy": "index-version", "versionUrl": "/version" },
    });
    let folder = Folder::with_job(&index.url(), 2, 1, fields);
    let mut run = folder.command(&["run", "job.json", "--out", "out"]);
    assert!(run.env("TOKEN", "s3cr3t").output().unwrap().status.success());
    let asked = &index.service.requests()[0];
    assert_eq!((&*asked.path, asked.header("authorization")), ("/version", "Bearer s3cr3t"));
    assert!(folder.files("out").values().all(|it| !String::from_utf8_lossy(it).contains("s3cr3t")));
}

#[test]
fn pruning_leaves_the_newer_runs_whole_and_reusable() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 5, 2, never());
    (0..4).for_each(|_| _ = folder.run_job(&[]).expect(0));
    let results = folder.results();
    let prune = |rule: &[&str]| folder.run(&[&["prune", "out/shop", "--json"], rule].concat());
    prune(&[]).expect(2);
    folder.run(&["prune", "out/shop/runs/0001", "--keep", "1"]).expect(2).says("job's folder");
    assert_eq!(prune(&["--older-than", "1h"]).expect(0).json()["pruned"], json!([]));
    assert_eq!(prune(&["--keep", "1", "--dry-run"]).expect(0).json()["kept"], json!(["0004"]));
    assert_eq!(prune(&["--keep", "2"]).expect(0).json()["pruned"], json!(["0001", "0002"]));
    assert!(!folder.path().join("out/shop/runs/0002").exists());

    assert!(folder.results() == results, "pruning changed the results");
    assert_eq!(folder.run_job(&[]).expect(0).json()["id"], "shop@0005");
    assert_eq!(index.new_searches(), 10);
}

fn by_version() -> Value {
    json!({ "policy": "index-version", "versionUrl": "/version", "versionPath": "$.version" })
}

#[test]
fn a_version_path_is_asked_of_every_service() {
    let (first, second) = (Index::start(), Index::start());
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}" },
        "sources": { "a": {}, "b": { "url": second.url() } },
        "freshness": by_version(),
    });
    let folder = Folder::with_sources(&first.url(), 5, 1, fields);
    let requests = || folder.run_job(&[]).expect(0).json()["requests"].take();
    assert_eq!([requests(), requests()], [10, 0]);
    second.rebuild();
    assert_eq!(requests(), 10);
}

#[test]
fn a_run_that_goes_on_under_another_index_says_so() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 5, 2, json!({ "freshness": by_version() }));
    folder.run_job(&[]).expect(0);
    let warnings = || folder.run_job(&["--resume"]).expect(0).json()["warnings"].to_string();
    assert!(!warnings().contains("index"));
    index.rebuild();
    assert!(warnings().contains("the index has changed since the run began"));
}

#[test]
fn a_rescore_of_an_old_run_does_not_hide_newer_rankings() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 5, 2, json!({}));
    folder.run_job(&[]).expect(0);
    index.rebuild();
    folder.run_job(&[]).expect(0);
    let newer = folder.results();
    folder.run(&["rescore", "out/shop/runs/0001"]).expect(0);
    folder.run(&["fresh", "add", "out", "P@4", "--policy", "always"]).expect(0);
    folder.run(&["best", "out", "--fresh"]).expect(0);
    folder.change_job(never());
    assert_eq!(folder.run_job(&[]).expect(0).json()["reused"], 10);
    assert!(folder.results() == newer, "older rankings were reused");
}

#[test]
fn a_fresh_read_follows_the_jobs_own_policy_and_a_rerun_says_that_the_index_changed() {
    let index = Index::start();
    let folder = Folder::with_job(&index.url(), 5, 2, json!({ "freshness": by_version() }));
    folder.run_job(&[]).expect(0);
    index.rebuild();
    folder.run_job(&[]).expect(0).says("the index's version has changed since run 0001");
    index.rebuild();
    folder.run(&["best", "out", "--fresh"]).expect(0).says("Recomputed 10 stale cells");
    let rerun = folder.run_job(&[]).expect(0);
    assert!(rerun.json()["reused"] == 10 && !rerun.stderr.contains("version has changed"));
}
