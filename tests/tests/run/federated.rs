//! Jobs with several sources.

use std::collections::BTreeSet;

use rufous::messages::{Await, Submit};
use rufous::{Job, Node, SourceCall, SourceHit, Status};
use rufous_tests::{Folder, Reply, Request, Service, scored};
use serde_json::{Value, json};

#[track_caller]
fn assert_sent_once(service: &Service, count: usize) {
    let distinct: BTreeSet<_> = service.requests().into_iter().map(|it| it.target).collect();
    assert_eq!((service.count(), distinct.len()), (count, count));
}

fn fixed(request: &Request) -> Reply {
    match request.param("source") {
        "a" => Reply::solr(["d0", "d1", "d19"]),
        _ => Reply::solr(["d7", "d19"]),
    }
}

fn rows(folder: &Folder) -> Vec<Value> {
    let export = folder.run(&["export", "out", "--ids"]).expect(0).stdout;
    export.lines().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn weights_change_the_merged_list_and_each_source_is_scored_alone() {
    let service = Service::start(fixed);
    let folder = Folder::with_sources(&service.url(), 1, 3, json!({ "metrics": "P@2" }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let rows = rows(&folder);
    assert_eq!(rows[0]["ids"], json!(["d19", "d7"]));
    assert_eq!(rows[2]["ids"], json!(["d19", "d0"]));
    assert_eq!(rows[0]["sources"]["b"]["ids"], json!(["d7", "d19"]));
    let alone = |at: usize| (&board["sources"][at]["name"], &board["sources"][at]["value"]);
    assert_eq!([alone(0), alone(1)], [(&json!("a"), &json!(0.5)), (&json!("b"), &json!(1.0))]);
    assert!(folder.run(&["best", "out"]).expect(0).stdout.contains("Each source alone"));
    assert!(folder.run(&["timings", "out"]).expect(0).stdout.contains("b at http://"));
    let checked = folder.run(&["check", "job.json", "--json"]).expect(0).json();
    assert_eq!(checked["firstRequests"].as_array().unwrap().len(), 1);
    assert_sent_once(&service, 2);

    folder.run(&["rescore", "out", "--metric", "RR"]).expect(0);
    assert_eq!(self::rows(&folder)[0]["sources"]["a"]["metrics"], json!({ "RR": 1.0 }));
}

#[test]
fn a_shared_request_is_sent_once_however_the_settings_are_cut_into_batches() {
    let search = json!({ "strategy": "adaptive", "budget": 600, "driftCheck": false });
    for fields in [json!({}), json!({ "batchSize": 7 }), json!({ "search": search })] {
        let service = Service::start(scored);
        let folder = Folder::with_sources(&service.url(), 20, 50, fields);
        assert_eq!(folder.run_job(&[]).expect(0).json()["requests"], 40);
        assert_sent_once(&service, 40);
    }
}

#[test]
fn method_sources_and_a_sources_own_parameter_are_axes() {
    let service = Service::start(scored);
    let source = |name: &str| json!({ "params": { "q": "{{query}}", "source": name } });
    let fields = json!({
        "sources": { "a": source("a"), "b": source("b{{boost}}") },
        "merge": { "method": "{{method}}", "sources": "{{use}}" },
        "grid": { "boost": [1, 2, 3], "method": ["rrf", "CombMNZ"], "use": ["a", "a+b"] },
    });
    let folder = Folder::with_sources(&service.url(), 10, 1, fields);
    assert_eq!(folder.run(&["check", "job.json", "--json"]).expect(0).json()["requests"], 40);
    assert_eq!(folder.run_job(&[]).expect(0).json()["scored"], 120);
    assert_sent_once(&service, 40);
    for row in rows(&folder) {
        assert_eq!(row["ids"] == row["sources"]["a"]["ids"], row["params"]["use"] == "a", "{row}");
    }
}

#[test]
fn a_column_chooses_each_querys_sources() {
    let service = Service::start(scored);
    let fields = json!({ "queries": "q.csv", "merge": { "sources": "{{ask}}" }, "grid": null });
    let folder = Folder::with_sources(&service.url(), 3, 1, fields);
    folder.write("q.csv", "id,query,ask\nq0,q0,b\nq1,q1,A;b\nq2,q2,\n");
    folder.run_job(&[]).expect(0);
    let asked = |row: &Value| row["sources"].as_object().unwrap().keys().cloned().collect();
    assert_eq!(rows(&folder).iter().map(asked).collect::<Vec<String>>(), ["b", "ab", "ab"]);
    assert_sent_once(&service, 5);

    folder.write("q.csv", "id,query,ask\nq0,q0,c\n");
    folder.run_job(&[]).expect(2).says("`c` is not a source");
}

#[test]
fn a_failed_source_fails_its_elements_or_is_left_out_and_is_counted() {
    let service = Service::start(|request| match (request.param("source"), request.param("q")) {
        ("b", "q3") => Reply::status(400, "no"),
        _ => scored(request),
    });
    for (on_failure, failed) in [("fail", 2), ("leave-out", 0)] {
        let merge = json!({ "weights": { "a": "{{w}}" }, "onFailure": on_failure });
        let folder = Folder::with_sources(&service.url(), 20, 2, json!({ "merge": merge }));
        let report = folder.run_job(&[]).expect(if failed > 0 { 3 } else { 0 }).json();
        assert_eq!(report["failed"], failed);
        assert_eq!(report["leaderboard"]["sources"][1]["failures"], json!({ "HTTP_400": 2 }));
        let row = &rows(&folder)[6];
        assert_eq!(row["sources"]["b"]["failure"], "HTTP_400");
        assert_eq!(row["ids"] == row["sources"]["a"]["ids"], failed == 0);
    }
}

#[test]
fn a_source_that_hangs_or_is_down_does_not_stop_a_job_that_leaves_it_out() {
    let service = Service::start(scored);
    let hung = Service::start(|request| match request.param("q") {
        "q5" => Reply::Hang,
        _ => scored(request),
    });
    let mut down = Service::start(scored);
    down.stop();
    let fields = json!({
        "params": { "q": "{{query}}" },
        "sources": { "a": {}, "hung": { "url": hung.url(), "timeout": "1s" }, "down": { "url": down.url() } },
        "merge": { "onFailure": "leave-out" },
        "grid": null,
        "retries": 0,
    });
    let folder = Folder::with_sources(&service.url(), 20, 1, fields);
    let report = folder.run_job(&[]).expect(0).says("`down` answered none of its first").json();
    let sources = &report["leaderboard"]["sources"];
    assert_eq!(
        (&report["scored"], &sources[1]["failures"]),
        (&json!(20), &json!({ "TIMEOUT": 1 }))
    );
    assert_eq!(sources[2]["failures"].as_object().unwrap().values().collect::<Vec<_>>(), [20]);
}

#[test]
fn both_kinds_of_source_file_give_the_same_results() {
    let service = Service::start(scored);
    let url = |name: &str| format!("{}/select?source={name}", service.url());
    let element = |name: &str| {
        let rest = format!("<clientclass>solr</clientclass><trecname>{name}</trecname>");
        format!("<service><url>{}</url>{rest}</service>", url(name))
    };
    let lists = [
        format!("{}:solr:a\n{}:org.shop.SolrClient:b\n", url("a"), url("b")),
        format!("<services>{}{}</services>", element("a"), element("b")),
    ];
    let [lines, xml] = lists.map(|list| {
        let fields = json!({ "sources": "list", "url": null, "engine": null });
        let folder = Folder::with_sources("", 5, 3, fields);
        folder.write("list", list);
        assert_eq!(folder.run_job(&[]).expect(0).json()["requests"], 10);
        folder.results()
    });
    assert_eq!(lines, xml);
}

#[test]
fn mistakes_name_their_field_before_any_request() {
    let service = Service::start(scored);
    for (fields, words) in [
        (json!({ "merge": { "weights": { "c": "{{w}}" } } }), "`c` is not a source"),
        (json!({ "merge": { "method": "combsun" }, "grid": null }), "did you mean `combsum`"),
        (json!({ "merge": { "method": "combsum", "k": "{{w}}" } }), "does not read this"),
        (
            json!({ "merge": { "weights": { "a": "1 - {{w}}" } } }),
            "`2` is not a number from 0 to 1",
        ),
        (json!({ "sources": { "a": { "uri": "x" } } }), "sources.a.uri"),
        (json!({ "sources": null, "params": { "q": "{{query}}" } }), "field `merge`"),
    ] {
        Folder::with_sources(&service.url(), 3, 2, fields).run_job(&[]).expect(2).says(words);
    }
    assert_eq!(service.count(), 0);
}

#[tokio::test]
async fn a_programs_own_client_reads_a_source() {
    let service = Service::start(|request| match request.path.as_str() {
        "/plain" => Reply::status(200, "d19 d0"),
        _ => Reply::solr(["d1"]),
    });
    let folder = Folder::with_sources(&service.url(), 1, 2, json!({ "sources": "list" }));
    folder.write("list", format!("{0}/select:solr:a\n{0}/plain:Words:b", service.url()));
    let submit = || Submit::new(Job::from_file(folder.path().join("job.json")).unwrap());
    let builder = || Node::builder(folder.path().join("out").to_string_lossy());

    let refusal = builder().start().await.unwrap().ask(submit()).await.unwrap_err();
    assert!(refusal.to_string().contains("Words"), "{refusal}");

    let words = async |call: SourceCall| {
        assert_eq!(call.query(), "q0");
        Ok(String::from_utf8(call.send().await?)?.split(' ').map(SourceHit::new).collect())
    };
    let node = builder().client("Words", words).start().await.unwrap();
    let report = node.ask(Await(node.ask(submit()).await.unwrap())).await.unwrap();
    assert_eq!((report.status, report.requests), (Status::Done, 2));
    assert_eq!(rows(&folder)[0]["ids"], json!(["d19", "d0", "d1"]));
}

#[test]
fn a_shared_request_that_fails_is_sent_once_too_until_it_is_retried() {
    let service = Service::start(|request| match (request.number, request.param("source")) {
        (..40, "b") if request.param("q").ends_with('1') => Reply::status(500, "no"),
        _ => scored(request),
    });
    let folder =
        Folder::with_sources(&service.url(), 20, 30, json!({ "batchSize": 7, "retries": 0 }));
    assert_eq!(folder.run_job(&[]).expect(3).json()["failed"], 60);
    assert_sent_once(&service, 40);
    folder.run_job(&["--retry-failed"]).expect(0);
    assert_eq!(service.count(), 42);
}

#[test]
fn a_rescore_with_a_deeper_metric_merges_again() {
    let service = Service::start(scored);
    let folder = Folder::with_sources(&service.url(), 8, 3, json!({ "metrics": "nDCG@3" }));
    folder.run_job(&[]).expect(0);
    folder.run(&["rescore", "out", "--metric", "nDCG@12"]).expect(0);
    let rescored = folder.results();
    folder.change_job(json!({ "metrics": "nDCG@12" }));
    folder.run_job(&[]).expect(0);
    assert!(folder.results() == rescored, "it differs from a new run");
}

#[test]
fn elements_that_ask_no_source_are_warned_of_and_are_never_stale() {
    let service = Service::start(scored);
    let fields = json!({ "merge": { "sources": ["{{use}}", "a"] }, "grid": { "use": ["a", "b"] } });
    let folder = Folder::with_sources(&service.url(), 3, 1, fields);
    folder.run_job(&[]).expect(0).says("no source in common");
    folder.run(&["fresh", "add", "out", "--policy", "always"]).expect(0);
    folder.run(&["best", "out", "--fresh"]).expect(0).says("Recomputed 3 stale cells");
}
