//! Timeouts, retries and dead connections.

use std::collections::HashSet;
use std::process::Stdio;
use std::sync::Mutex;
use std::time::Duration;

use rufous_tests::{Finished, Folder, Reply, Request, Service, ranked, undisturbed};
use serde_json::json;

fn is(request: &Request, query: &str, w: &str) -> bool {
    (request.param("q"), request.param("w")) == (query, w)
}

#[test]
fn a_hung_element_fails_as_a_timeout() {
    let service =
        Service::start(
            |request| if is(request, "q3", "2") { Reply::Hang } else { ranked(request) },
        );
    let folder = Folder::with_job(
        &service.url(),
        10,
        3,
        json!({ "timeouts": { "element": "1s" }, "retries": 0 }),
    );
    let summary = folder.run_job(&[]).expect(3).json();
    assert_eq!(summary["status"], "done-with-failures");
    assert_eq!([&summary["scored"], &summary["failed"], &summary["requests"]], [29, 1, 30]);
    let failed: Vec<_> =
        folder.export("out/shop").into_iter().filter(|row| !row["failure"].is_null()).collect();
    let expected = json!({ "query": "q3", "queryId": "q3", "params": { "w": "2" }, "values": { "w": 2 }, "weight": 1.0, "metrics": { "nDCG@10": null, "P@4": null }, "failure": "TIMEOUT" });
    assert_eq!(failed, [expected]);
}

#[test]
fn a_batch_timeout_retries_the_batch_and_asks_only_for_what_is_missing() {
    let service =
        Service::start(|request| if request.number == 150 { Reply::Hang } else { ranked(request) });
    let folder = Folder::with_job(
        &service.url(),
        4,
        50,
        json!({ "timeouts": { "element": "1h", "batch": "2s" } }),
    );
    let summary = folder.run_job(&[]).expect(0).json();
    assert_eq!([&summary["requests"], &summary["repeats"]], [201, 1]);
    assert_eq!(service.count(), 201);
    assert!(folder.files("out/shop/runs/0001/parts").keys().any(|part| part.ends_with("-a2.part")));
    assert_eq!(folder.results(), undisturbed(4, 50, json!({})));
}

#[test]
fn a_batch_that_always_times_out_loses_only_its_hung_element() {
    let service =
        Service::start(
            |request| if is(request, "q1", "2") { Reply::Hang } else { ranked(request) },
        );
    let folder = Folder::with_job(
        &service.url(),
        3,
        4,
        json!({ "timeouts": { "element": "1h", "batch": "500ms" } }),
    );
    let summary = folder.run_job(&[]).expect(3).json();
    assert_eq!([&summary["scored"], &summary["failures"]["BATCH_TIMEOUT"]["count"]], [11, 1]);
}

#[test]
fn a_job_timeout_keeps_what_was_committed() {
    let service =
        Service::start(|request| if request.number >= 350 { Reply::Hang } else { ranked(request) });
    let folder = Folder::with_job(
        &service.url(),
        10,
        100,
        json!({ "timeouts": { "element": "1h", "job": "4s" } }),
    );
    let summary = folder.run_job(&[]).expect(1).says("timed out after 4s").json();
    assert_eq!(summary["status"], "timed-out");
    let kept = folder.export("out/shop");
    assert!((200..=350).contains(&kept.len()), "{}", kept.len());
    assert_eq!(summary["scored"], kept.len());
    folder.run(&["best", "out/shop"]).expect(1).says("has not run to its end");
}

#[test]
fn one_of_two_connections_dies_and_no_element_is_lost() {
    let (mut doomed, other) = (Service::start(ranked), Service::start(ranked));
    let urls = [doomed.url(), other.url()].map(|url| format!("{url}/select"));
    let folder = Folder::with_job("", 20, 100, json!({ "url": urls }));
    let child =
        folder.command(&["run", "job.json", "--out", "out"]).stdout(Stdio::null()).spawn().unwrap();
    doomed.wait_for(200);
    doomed.stop();
    Finished::from(child.wait_with_output().unwrap()).expect(0);
    assert!(other.count() > doomed.count());
    assert_eq!(folder.results(), undisturbed(20, 100, json!({})));
}

#[test]
fn a_replica_that_only_gives_errors_is_rested() {
    let (sick, well) = (Service::start(|_| Reply::status(500, "broken")), Service::start(ranked));
    let folder = Folder::with_job("", 20, 100, json!({ "url": [sick.url(), well.url()] }));
    folder.run_job(&[]).expect(0);
    assert!(sick.count() < 200, "{}", sick.count());
}

#[test]
fn the_job_waits_while_its_only_connection_is_down() {
    let mut service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 20, 100, json!({ "retries": 1 }));
    let mut child = folder
        .command(&["run", "job.json", "--out", "out"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    service.wait_for(500);
    service.stop();
    assert!(log.any(|line| line.unwrap().starts_with("waiting for")));
    service.restart();
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.results(), undisturbed(20, 100, json!({})));
}

#[test]
fn a_query_that_always_fails_does_not_pass_for_an_outage() {
    let service = Service::start(|request| {
        if request.param("q") == "q1" { Reply::status(503, "") } else { ranked(request) }
    });
    let folder = Folder::with_job(&service.url(), 3, 40, json!({ "retries": 1 }));
    let summary = folder.run_job(&[]).expect(3).json();
    assert_eq!(
        [
            &summary["failed"],
            &summary["leaderboard"]["failedQueries"],
            &summary["leaderboard"]["queries"]
        ],
        [40, 1, 2]
    );
    assert_eq!(summary["requests"], service.count());
}

#[test]
fn retry_after_is_obeyed() {
    let service = Service::start(|request| match request.number {
        5 => Reply::status(429, "slow down").header("Retry-After", "4"),
        _ => ranked(request),
    });
    let folder = Folder::with_job(&service.url(), 5, 4, json!({ "limits": { "concurrency": 1 } }));
    let summary = folder.run_job(&[]).expect(0).says("asked for a pause").json();
    assert_eq!([&summary["requests"], &summary["repeats"]], [21, 1]);
    let requests = service.requests();
    assert!(requests[6].at - requests[5].at >= Duration::from_secs(4));
}

#[test]
fn passing_errors_change_no_byte() {
    let seen = Mutex::new(HashSet::new());
    let service = Service::start(move |request| {
        match (seen.lock().unwrap().insert(request.target.clone()), request.number % 30) {
            (true, 0) => Reply::status(500, "oops"),
            (true, 10) => Reply::status(429, ""),
            (true, 20) => Reply::Reset,
            _ => ranked(request),
        }
    });
    let fields = json!({ "resultFiles": true });
    let folder = Folder::with_job(&service.url(), 10, 40, fields.clone());
    let summary = folder.run_job(&[]).expect(0).json();
    assert_eq!(
        [&summary["requests"], &summary["repeats"]],
        [service.count(), service.count() - 400]
    );
    assert_eq!(folder.results(), undisturbed(10, 40, fields));
}

#[test]
fn a_partial_answer_is_retried_and_never_scored() {
    let service = Service::start(|request| {
        let mut body = json!({ "hits": { "hits": [{ "_id": "d19" }] } });
        match request.param("w") {
            "2" => body["timed_out"] = true.into(),
            "3" => body["_shards"] = json!({ "failed": 1 }),
            _ => {}
        }
        Reply::json(body)
    });
    let folder =
        Folder::with_job(&service.url(), 1, 3, json!({ "engine": "opensearch", "retries": 1 }));
    folder.run_job(&[]).expect(3);
    let failures: Vec<_> =
        folder.export("out/shop").iter().map(|row| row["failure"].clone()).collect();
    assert_eq!(failures, [json!(null), json!("PARTIAL"), json!("PARTIAL")]);
    // Two tries, and two more in the closing round.
    assert_eq!(service.count(), 1 + 2 * 4);
}
