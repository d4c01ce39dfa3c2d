//! The best setting's request, as something to put into production.

use rufous_tests::{Folder, Request, Service, at_rank, scored};
use serde_json::json;

#[test]
fn the_winners_request_keeps_the_querys_placeholders_and_no_secret() {
    let service = Service::start(|request: &Request| {
        at_rank(
            3 - usize::from(request.body.contains("phrase"))
                - usize::from(request.body.contains("title^3")),
        )
    });
    let fields = json!({
        "params": { "user": "{{queryId}}", "fq": ["a", "b"] },
        "headers": { "Authorization": "Bearer hunter2" },
        "body": { "should": ["{{phrase|optional}}", { "match": "{{query|lucene}}", "fields": ["title^{{title}}"] }], "limit": 10 },
        "grid": { "title": [1, 3], "phrase": [null, { "phrase": "\"{{query}}\"" }] },
        "baseline": { "title": 1, "phrase": null },
    });
    let folder = Folder::with_job(&service.url(), 9, 0, fields);
    let deployment = folder.run_job(&[]).expect(0).json()["leaderboard"]["deployment"].take();
    let request = &deployment["request"];
    assert_eq!(
        request["body"],
        json!({ "should": [{ "phrase": "\"{{query}}\"" }, { "match": "{{query|lucene}}", "fields": ["title^3"] }], "limit": 10 })
    );
    assert_eq!(request["params"], json!({ "user": "{{queryId}}", "fq": ["a", "b"] }));
    assert_eq!(
        [&request["method"], &request["url"]],
        ["POST", &format!("{}/select", service.url())]
    );
    assert!(!deployment.to_string().contains("hunter2"));
    assert_eq!(
        deployment["changes"],
        json!([
            { "path": "body.should[0]", "before": null, "after": { "phrase": "\"{{query}}\"" } },
            { "path": "body.should[1].fields[0]", "before": "title^1", "after": "title^3" },
        ])
    );
    assert_eq!(
        folder.run_line("best out --request").expect(0).says("Use title=3").json(),
        *request
    );
    assert!(
        folder
            .run_line("best out")
            .stdout
            .contains("body.should[1].fields[0]\n  - \"title^1\"\n  + \"title^3\"\n")
    );
}

#[test]
fn a_federated_winner_includes_its_merge() {
    let service = Service::start(scored);
    let folder = Folder::with_sources(&service.url(), 9, 3, json!({}));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let (request, weight) =
        (&board["deployment"]["request"], board["best"]["values"]["w"].as_f64().unwrap());
    assert_eq!(
        request["merge"],
        json!({ "method": "rrf", "k": 60.0, "weights": { "a": weight, "b": 2.5 } })
    );
    assert_eq!(
        [&request["sources"]["b"]["params"]["source"], &request["sources"]["a"]["params"]["q"]],
        ["b", "{{query}}"]
    );
}

#[test]
fn of_the_tied_settings_the_one_nearest_the_baseline_is_named() {
    // From 3 on, `p0` gains on all queries but one, which takes the highest value.
    let service = Service::start(|request: &Request| {
        let needed = if request.param("q") == "q0" { 9 } else { 3 };
        at_rank(if request.param("p0").parse::<u8>().unwrap() >= needed { 1 } else { 2 })
    });
    let folder = Folder::with_search(&service.url(), 20, 2, json!({}));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(board["best"]["params"], json!({ "p0": "9", "p1": "0" }));
    assert_eq!(
        board["verdict"]["nearest"],
        json!({ "params": { "p0": "3", "p1": "0" }, "value": 0.975, "changedAxes": 1 })
    );
    assert!(
        folder.run_line("best out").stdout.contains("the nearest to the baseline is p0=3 p1=0")
    );
}
