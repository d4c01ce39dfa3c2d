//! Bodies from files, members of an axis's objects, and Mustache's braces.

use rufous_tests::{Folder, Reply, Service};
use serde_json::{Value, json};

fn job(fields: Value) -> (Folder, Service) {
    let service =
        Service::start(|_| Reply::json(json!({ "hits": { "hits": [{ "_id": "d19" }] } })));
    let folder = Folder::with_job(&service.url(), 1, 1, json!({ "engine": "opensearch" }));
    folder.change_job(json!({ "params": null, "grid": null }));
    folder.change_job(fields);
    (folder, service)
}

fn bodies(folder: &Folder, service: &Service) -> Vec<Value> {
    folder.run_job(&[]).expect(0);
    let mut bodies = Vec::from_iter(service.requests().iter().map(|request| request.json()));
    bodies.sort_by_key(Value::to_string);
    bodies
}

#[test]
fn an_axis_chooses_the_file_and_an_axis_that_a_file_lacks_has_no_value_under_it() {
    let (folder, service) = job(json!({
        "bodyFile": "{{template}}.json",
        "grid": { "template": ["a", "b"], "boost": [2, 3] },
        "baseline": { "template": "a", "boost": 7 },
        "show": "name",
    }));
    folder.write("a.json", "\u{feff}{\r\n \"a\": \"{{query}}\", \"_source\": false\r\n}\r\n");
    folder.write(
        "b.json",
        r#"{"b": {{query}}, "c": "\"{{boost}}", "d": {"e": {{boost}}}, "size": 20}"#,
    );
    assert_eq!(
        bodies(&folder, &service),
        [
            json!({ "a": "q0", "_source": ["name"], "size": 10 }),
            json!({ "b": "q0", "c": "\"2", "d": { "e": 2 }, "size": 20 }),
            json!({ "b": "q0", "c": "\"3", "d": { "e": 3 }, "size": 20 }),
        ]
    );
    assert_eq!(folder.export("out")[0]["params"], json!({ "template": "a", "boost": null }));

    folder.write("a.json", r#"{"other": "{{query}}"}"#);
    folder.run_job(&["--resume"]).expect(2).says("changed");
}

#[test]
fn an_axis_that_only_decides_on_another_files_axes_has_no_value_either() {
    let (folder, service) = job(json!({
        "bodyFile": "{{template}}.json",
        "grid": {
            "template": ["a", "b"],
            "level": [0, 1],
            "clause": { "values": [["{{level}}", "{{boost}}"]], "when": "level > 0" },
            "boost": [2, 3],
        },
        "baseline": { "template": "a" },
    }));
    folder.write("a.json", r#"{"a": "{{query}}", "size": 10}"#);
    folder.write("b.json", r#"{"b": "{{query}}", "c": "{{clause}}", "size": 10}"#);
    let clauses = bodies(&folder, &service).into_iter().map(|mut body| body["c"].take());
    assert_eq!(Value::from_iter(clauses), json!([null, [1, 2], [1, 3], null]));
}

#[test]
fn rules_about_one_files_axes_leave_the_other_file_alone() {
    let (folder, service) = job(json!({
        "bodyFile": "{{template}}.json",
        "grid": { "template": ["a", "b"], "x": [0.25, 0.5], "y": [0.25, 0.5] },
        "derive": { "rest": "1 - x - y" },
        "where": ["x + y == 0.75", "rest < 0.5"],
    }));
    folder.write("a.json", r#"{"a": "{{query}}"}"#);
    folder.write("b.json", r#"{"b": "{{query}}", "c": [{{x}}, {{y}}, {{rest}}]}"#);
    assert_eq!(bodies(&folder, &service).len(), 3);
    let params = &folder.export("out")[0]["params"];
    assert_eq!(params, &json!({ "template": "a", "x": null, "y": null, "rest": null }));
}

#[test]
fn a_placeholder_needs_no_quotes_in_any_of_hjsons_strings() {
    let (folder, service) = job(json!({ "bodyFile": "a.hjson", "grid": { "t": 2 } }));
    folder.write(
        "a.hjson",
        "{\n// a \"note\nq: {{query}}\na: title^{{t}} text\nb: '{{t}}!'\nc: [{{t}}]\n}",
    );
    assert_eq!(
        bodies(&folder, &service),
        [json!({ "q": "q0", "a": "title^2 text", "b": "2!", "c": [2], "size": 10 })]
    );
}

#[test]
fn a_fault_in_a_file_is_placed_in_it_before_any_request() {
    let (folder, service) =
        job(json!({ "bodyFile": "{{template}}.json", "grid": { "template": ["a", "b"] } }));
    folder.write("a.json", r#"{"a": "{{query}}"}"#);
    folder.run_job(&[]).expect(2).says("field `bodyFile`").says("b.json");
    for (text, words) in [
        (r#"{"a": [{"b": "{{qeury}}"}]}"#, "b.json, field `a[0].b`"),
        ("{\n\"a\": \"{{query}}\",\n\"b\": [1, 2}\n}", "b.json, line 3"),
        (r#"{"a": 1}"#, "with b.json, the request does not hold the query"),
        (" \n", "b.json: the file is empty"),
        (r#"{"source": "{{#q}}{{q}}{{/q}}"}"#, "verbatim: \"source\""),
    ] {
        folder.write("b.json", text);
        folder.run_job(&[]).expect(2).says(words);
    }
    folder.change_job(json!({ "bodyFile": "{{query}}.json" }));
    folder.run_job(&[]).expect(2).says("only one axis can choose the file");
    assert_eq!(service.count(), 0);
}

#[test]
fn a_variable_in_a_file_stays_secret_and_binds_the_run() {
    let (folder, service) =
        job(json!({ "bodyFile": "{{template}}.json", "grid": { "template": ["a"] } }));
    folder
        .write("a.json", r#"{"q": "{{query}}", "tenant": "${TENANT}", "password": "sesame-0123"}"#);
    let run = |tenant: &str, more: &[&str]| {
        let mut command = folder.command(&[&["run", "job.json", "--out", "out"], more].concat());
        command.env("TENANT", tenant).output().unwrap().status.code()
    };
    assert_eq!([run("north-0123", &[]), run("south-0123", &["--resume"])], [Some(0), Some(2)]);
    assert!(["north-0123", "sesame-0123"].iter().all(|it| service.requests()[0].body.contains(it)));
    for stored in folder.files("out").values().map(|bytes| String::from_utf8_lossy(bytes)) {
        assert!(!stored.contains("north-0123") && !stored.contains("sesame-0123"));
    }
}

#[test]
fn a_verbatim_member_keeps_its_braces() {
    let source = "{{#query}}{\"a\": {{{query}}}, \"b\": \"${x} ${{y}} $${z} {{{{\"}{{/query}}";
    let (folder, service) = job(json!({
        "verbatim": "source",
        "body": { "source": source, "params": { "query": "{{query}}" }, "size": 10 },
    }));
    assert_eq!(
        bodies(&folder, &service),
        [json!({ "source": source, "params": { "query": "q0" }, "size": 10 })]
    );
}

#[test]
fn an_objects_members_are_used_apart() {
    let (folder, service) = job(json!({
        "body": { "a": "title^{{w.title}}", "b": "{{w.more.clause|optional}}", "q": "{{query}}" },
        "grid": { "w": [{ "title": 1 }, { "title": 2.5, "more": { "clause": ["{{query}}"] } }] },
    }));
    assert_eq!(
        bodies(&folder, &service),
        [
            json!({ "a": "title^1", "q": "q0", "size": 10 }),
            json!({ "a": "title^2.5", "b": ["q0"], "q": "q0", "size": 10 }),
        ]
    );
    for (placeholder, words) in
        [("{{w.titel}}", "did you mean `title`"), ("{{w.more}}", "has no member `more`")]
    {
        folder.change_job(json!({ "body": { "q": "{{query}}", "a": placeholder } }));
        folder.run_job(&[]).expect(2).says(words);
    }
}
