//! What exports hold besides each row's scores.

use rufous_tests::{Folder, Reply, Request, Service, ranked, scored, tiered};
use serde_json::json;

fn csv(folder: &Folder, more: &str) -> Vec<String> {
    let export = folder.run_line(format!("export out --format csv {more}").trim()).expect(0);
    export.stdout.lines().map(str::to_owned).collect()
}

#[test]
fn rows_have_their_querys_columns_weight_and_hold_out_mark() {
    let service = Service::start(tiered);
    let search = json!({ "strategy": "random", "budget": 110 });
    let folder = Folder::with_tiers(&service.url(), 16, 1, json!({ "search": search }));
    let row = |query: usize| format!("q{query},{},=head,x\n", 1 + query);
    folder.write(
        "queries.csv",
        format!("query,weight,tier,RR\n{}", String::from_iter((0..16).map(row))),
    );
    folder.run_job(&[]).expect(0);

    let lines = csv(&folder, "--setting baseline");
    assert_eq!(lines[0], "query,queryId,p0,RR,P@4,failure,weight,heldOut,tier,columns.RR");
    assert_eq!(lines.iter().filter(|line| line.ends_with(",true,'=head,x")).count(), 4);
    assert!(lines[5].starts_with("q4,q4,0,1,0.25,,5,"), "{}", lines[5]);
    assert!(csv(&folder, "--latency")[0].contains(",heldOut,latencyMs,"));

    let first = folder.export("out").remove(0);
    assert_eq!([&first["params"], &first["values"]], [&json!({ "p0": "0" }), &json!({ "p0": 0 })]);
    assert_eq!([&first["weight"], &first["columns"]["tier"]], [&json!(1.0), &json!("=head")]);
    assert!(first["heldOut"].is_boolean() && first.get("latencyMs").is_none());
}

#[test]
fn rankings_are_a_table_with_a_line_for_each_hit() {
    let service = Service::start(|request: &Request| match request.param("q") {
        "q1" => Reply::json(json!({ "response": { "docs": [] } })),
        _ => Reply::json(
            json!({ "response": { "docs": [{ "id": "d19", "score": 2.5 }, { "id": "x", "score": -1 }] } }),
        ),
    });
    let folder = Folder::with_job(&service.url(), 2, 1, json!({ "metrics": ["RR"] }));
    folder.run_job(&[]).expect(0);
    assert_eq!(
        csv(&folder, "--rankings"),
        [
            "query,queryId,w,RR,failure,rank,docid,score,grade",
            "q0,q0,1,1,,1,d19,2.5,2",
            "q0,q0,1,1,,2,x,-1,",
            "q1,q1,1,0,,,,,"
        ]
    );
    let line = folder.run_line("export out --ids").expect(0).stdout;
    assert!(
        line.contains(r#""ids":["d19","x"],"scores":[2.5,-1.0],"grades":[2.0,null]"#),
        "{line}"
    );
}

#[test]
fn a_federated_table_has_each_sources_scores() {
    let service = Service::start(scored);
    let folder = Folder::with_sources(&service.url(), 2, 1, json!({ "metrics": ["P@4"] }));
    folder.run_job(&[]).expect(0);
    let (lines, sources) = (csv(&folder, ""), folder.export("out").remove(0)["sources"].take());
    assert!(
        lines[0]
            .ends_with(",failure,sources.a.P@4,sources.a.failure,sources.b.P@4,sources.b.failure")
    );
    let [a, b] = ["a", "b"].map(|name| sources[name]["metrics"]["P@4"].as_f64().unwrap());
    assert!(lines[1].ends_with(&format!(",,{a},,{b},")), "{}", lines[1]);
}

#[test]
fn values_keep_the_types_that_the_job_gave_them() {
    let service = Service::start(ranked);
    let values = json!(["1", 1.5, true, ["a"], { "b": 2 }]);
    let folder = Folder::with_job(&service.url(), 1, 0, json!({ "grid": { "w": values } }));
    folder.run_job(&[]).expect(0);
    assert_eq!(
        serde_json::Value::from_iter(
            folder.export("out").iter().map(|row| row["values"]["w"].clone())
        ),
        values
    );
}
