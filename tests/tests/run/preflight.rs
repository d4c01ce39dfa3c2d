//! A pointless job stops after its first requests, and says why.

use rufous_tests::{Folder, Reply, Service, ranked};
use serde_json::json;

#[test]
fn a_service_that_is_down_stops_the_job_and_resuming_completes_it() {
    let mut service = Service::start(ranked);
    service.stop();
    let folder = Folder::with_job(&service.url(), 50, 4, json!({}));
    let summary =
        folder.run_job(&[]).expect(1).says("cannot be reached").says(&service.url()).json();
    assert_eq!([&summary["status"], &summary["requests"]], [&json!("failed"), &json!(0)]);
    service.restart();
    assert_eq!(folder.run_job(&["--resume"]).expect(0).json()["scored"], 200);
}

#[test]
fn a_service_that_never_answers_gets_two_tries() {
    let service = Service::start(|_| Reply::Hang);
    let folder =
        Folder::with_job(&service.url(), 50, 4, json!({ "timeouts": { "element": "1s" } }));
    let stopped = folder.run_job(&[]).expect(1).says("does not answer in time");
    assert_eq!(stopped.json()["requests"], 16);
}

#[test]
fn the_cause_is_named_after_few_requests() {
    let cases = [
        (
            Reply::json(json!({ "results": [{ "id": "d1" }] })),
            vec!["matches nothing", "results"],
            8,
        ),
        (
            Reply::json(json!({ "response": { "docs": [{ "sku": "d1" }] } })),
            vec!["matches nothing", "sku"],
            8,
        ),
        (Reply::status(401, "who are you"), vec!["refuses the credentials", "who are you"], 8),
        (Reply::status(200, "<html>"), vec!["NOT_JSON"], 8),
        (
            Reply::status(400, "undefined field titel"),
            vec!["HTTP_400", "undefined field titel"],
            120,
        ),
        (Reply::solr([0; 0]), vec!["has a hit at"], 120),
        (Reply::solr(["item-000"]), vec!["\"item-000\"", "qrels.txt has \"d"], 120),
    ];
    for (reply, words, most) in cases {
        let service = Service::start(move |_| reply.clone());
        let stopped = Folder::with_job(&service.url(), 200, 1000, json!({})).run_job(&[]).expect(1);
        words.into_iter().fold(stopped, |stopped, words| stopped.says(words));
        assert!(service.count() <= most, "{}", service.count());
    }
}

#[test]
fn ids_that_never_match_are_shown_from_both_sides() {
    let service = Service::start(|_| Reply::solr(["item-000"]));
    let folder = Folder::with_job(&service.url(), 1, 1, json!({}));
    folder.write("qrels.txt", "lamp 0 item-000123 1\n");
    folder.run_job(&[]).expect(1).says("returns \"item-000\"").says("has \"item-000123\"");
    folder.run_job(&["--no-preflight"]).expect(0).says("warning: no id");
}

#[test]
fn an_axis_that_changes_no_ranking_is_warned_of() {
    let service = Service::start(|request| {
        let mut request = request.clone();
        request.params.retain(|(name, _)| name != "typo");
        ranked(&request)
    });
    let fields = json!({ "params": { "q": "{{query}}", "w": "{{w}}", "typo": "{{tie}}" }, "grid": { "w": [1, 2], "tie": [0, 0.5, 1] } });
    let finished = Folder::with_job(&service.url(), 30, 1, fields)
        .run_job(&[])
        .expect(0)
        .says("the axis `tie` changed no ranking");
    assert_eq!(finished.json()["warnings"].as_array().unwrap().len(), 1);
}
