//! Evaluations, and the nodes that read them, beside the commands that do the same.

use rufous_tests::{Reply, Request, Service, ranked};

use super::*;

fn evaluation(component: &str, with: Value, inputs: &[&str]) -> Value {
    node("search_evaluation", component, json!({ "job": "job.json", "with": with }), inputs)
}

/// The higher `w`, the further down the best document.
fn sinking(request: &Request) -> Reply {
    let fillers =
        (0..request.param("w").parse::<f64>().unwrap() as usize).map(|at| format!("x{at}"));
    Reply::solr(fillers.chain(["d19".to_owned()]))
}

#[test]
fn the_nodes_give_what_the_commands_give() {
    let service = Service::start(ranked);
    let fields = json!({ "baseline": { "w": 1 }, "resultFiles": true });
    let folder = Folder::with_job(&service.url(), 12, 4, fields);
    let variance = json!({
        "type": "ANALYZE_QUERY_METRIC_VARIANCE", "directory": "shop", "regex": "[(]q=.*",
        "metricName": "nDCG@10", "queryParamName": "q",
    });
    folder.write("variance.json", variance.to_string());
    let nodes = [
        publishing(evaluation("run", json!({}), &[]), "rows"),
        node("best", "best", json!({ "metric": "P@4" }), &["run"]),
        node("compare", "compare", json!({ "after": "w=3" }), &["run"]),
        node("execution", "exec", json!({ "execution": "variance.json" }), &["run"]),
        node("aggregate", "means", json!({ "metric": "P@4" }), &["run"]),
        node("report", "report", json!({ "file_path": "r.html" }), &["run"]),
        node("file_output", "csv", json!({ "file_path": "rows.csv" }), &["run.rows"]),
        show(&["means"]),
    ];
    let report = folder.run_pipeline(&nodes, &["--out", "out", "--json"]).expect(0).json();
    assert_eq!(service.count(), 48);

    let command = |words: &str| folder.run(&Vec::from_iter(words.split(' '))).expect(0);
    let (data, board) =
        (|at: usize| &report["nodes"][at]["data"], command("best out -m P@4 --json").json());
    assert_eq!(data(1), &board);
    let compared = command("compare out --after w=3 --json").json();
    assert_eq!(data(2), &compared);
    assert_eq!(data(3), &command("exec variance.json --out out").json());
    assert_eq!(folder.read("r.html"), command("report out -o -").stdout);
    assert_eq!(folder.read("rows.csv"), command("export out --format csv").stdout);
    let (means, top) = (data(7)[0]["value"].as_array().unwrap(), board["top"].as_array().unwrap());
    assert_eq!(means.len(), 4);
    for (row, standing) in means.iter().zip(top) {
        assert_eq!(row["w"].to_string(), standing["params"]["w"].as_str().unwrap());
        assert_eq!(row["nDCG@10"], standing["metrics"]["nDCG@10"]);
    }
}

#[test]
fn queries_judgements_and_values_come_from_upstream() {
    let service = Service::start(sinking);
    let folder = Folder::default();
    folder.write("grades.csv", "7,d19,1\n=8,other,1\n");
    let job = json!({
        "url": service.url(), "engine": "solr", "metrics": "RR@10", "grid": { "on": [true] },
        "params": { "q": "{{query}} {{shelf}}", "w": "{{w}}", "k": "{{k}} {{on}}" },
    });
    let inputs = ["q #queries", "grades #judgements", "w #grid", "two #grid =k", "old #baseline"];
    let nodes = [
        select(
            "q",
            "SELECT 7 AS id, 'mug' AS query, 'a' AS shelf, 3 AS weight UNION SELECT '=8', 'cup', 'b', 1",
            &[],
        ),
        node("file_csv_input", "grades", json!({ "file_path": "grades.csv" }), &[]),
        select("w", "SELECT 1 AS w UNION ALL VALUES (3), (3), (NULL)", &[]),
        select("old", "SELECT 0 AS w", &[]),
        number("two", 2.0),
        node("search_evaluation", "run", json!({ "job": job }), &inputs),
        node("aggregate", "means", json!({}), &["run"]),
        show(&["run", "means"]),
    ];
    let mean = |w: u8, rr: f64| json!({ "on": "true", "w": w, "k": 2, "RR@10": rr });
    let means = json!([mean(0, 0.75), mean(1, 0.375), mean(3, 0.1875)]);
    assert_eq!(shown(&folder, &nodes), [json!("p-run@0001"), means]);
    let asked =
        service.requests().into_iter().map(|it| format!("{} {}", it.param("q"), it.param("k")));
    assert_eq!(
        std::collections::BTreeSet::from_iter(asked),
        ["cup b 2 true", "mug a 2 true"].map(String::from).into()
    );
}

#[test]
fn a_fault_far_downstream_is_found_before_the_first_request() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 3, 2, json!({}));
    let start = [
        publishing(evaluation("first", json!({}), &[]), "rows"),
        node("best", "best", json!({}), &["first"]),
        node("compare", "compare", json!({ "before": "w=1" }), &["first"]),
    ];
    let second = |with, input| evaluation("late", with, &[input]);
    for (late, words) in [
        (second(json!({ "metrcs": "RR" }), "best #grid"), "did you mean `metrics`?"),
        (second(json!({ "judgements": "gone.txt" }), "best #grid"), "cannot read"),
        (
            second(json!({ "params": { "q": "{{query}}" } }), "best #grid"),
            "no request uses the axis `w`",
        ),
        (second(json!({}), "first.rows #judgements"), "the input tagged `judgements`"),
        (second(json!({}), "first #grid"), "`first` gives a run"),
        (select("late", "SELECT \"nDCG@5\" FROM first", &["first.rows"]), "no such column"),
        (node("best", "late", json!({ "metric": "AP" }), &["first"]), "did not compute AP"),
        (
            node("gate", "late", json!({ "fail_if": "AP drop > 0" }), &["compare"]),
            "did not compute AP",
        ),
        (node("gate", "late", json!({ "fail_if": "falls" }), &["compare"]), "this is no condition"),
        (node("compare", "late", json!({}), &["first #after"]), "tagged `before`"),
    ] {
        let refused = folder.run_pipeline(&[&start[..], &[late]].concat(), &[]);
        refused.expect(2).says("node `late`").says(words);
    }
    assert_eq!(service.count(), 0);
}

#[test]
fn a_gate_fails_a_candidate_that_is_worse_than_production() {
    let service = Service::start(sinking);
    let folder = Folder::with_job(&service.url(), 8, 1, json!({ "baseline": { "w": 2 } }));
    let gate = |input| node("gate", "gate", json!({ "fail_if": "drop > 0.01" }), &[input]);
    for (candidate, code) in [(1, 0), (2, 0), (3, 1)] {
        let nodes = [
            select("candidate", &format!("SELECT {candidate} AS w"), &[]),
            evaluation("run", json!({}), &["candidate #grid"]),
            node("compare", "compare", json!({}), &["run", "candidate #after_setting"]),
            gate("compare"),
        ];
        folder.run_pipeline(&nodes, &[]).expect(code);
    }
    let alone = |name, w| evaluation(name, json!({ "grid": { "w": w }, "baseline": null }), &[]);
    let compare = node("compare", "compare", json!({}), &["new #after", "old #before"]);
    let failed =
        folder.run_pipeline(&[alone("old", 1), alone("new", 5), compare, gate("compare")], &[]);
    let printed = failed.expect(1).says("node `gate`: gate failed: nDCG@10 drop > 0.01").stdout;
    assert!(printed.contains("over 8 queries: significantly worse."), "{printed}");
}

#[test]
fn lost_elements_and_a_failed_job_set_the_exit_code() {
    let service = Service::start(|request| match (request.param("q"), request.param("w")) {
        ("q5", "2") | (_, "9") => Reply::status(400, "no"),
        _ => ranked(request),
    });
    let folder = Folder::with_job(&service.url(), 6, 2, json!({}));
    let run = |with| {
        let nodes = [evaluation("run", with, &[]), node("best", "best", json!({}), &["run"])];
        folder.run_pipeline(&nodes, &["--json"])
    };
    let partial =
        run(json!({})).expect(3).says("node `run`: the job shop@0001 lost 1 of 12 elements");
    assert_eq!(states(&partial.json()), ["run done-with-failures", "best done"]);
    let failed = run(json!({ "grid": { "w": 9 } }))
        .expect(1)
        .says("node `run`: the job shop@0002 ended as failed");
    assert_eq!(states(&failed.json()), ["run failed", "best skipped"]);
}

#[test]
fn a_search_takes_its_queries_from_upstream() {
    let service = Service::start(sinking);
    let search = json!({ "strategy": "adaptive", "budget": 300 });
    let folder = Folder::with_job(&service.url(), 20, 30, json!({ "search": search }));
    folder.write("q.txt", String::from_iter((0..16).map(|at| format!("q{at}\n"))));
    let nodes = [
        node("file_csv_input", "q", json!({ "file_path": "q.txt" }), &[]),
        evaluation("run", json!({}), &["q #queries"]),
        node("best", "best", json!({}), &["run"]),
        node("aggregate", "means", json!({}), &["run"]),
        show(&["best", "means"]),
    ];
    let values = shown(&folder, &nodes);
    assert_eq!(values[0][0]["w"], values[1][0]["w"]);
    assert!(service.count() <= 300);
    assert!(service.requests().iter().all(|request| request.param("q") != "q16"));
}

#[test]
fn a_guardrails_segment_may_come_from_upstream() {
    let service = Service::start(rufous_tests::tiered);
    let folder = Folder::with_tiers(&service.url(), 12, 1, json!({ "queries": null }));
    let nodes = |guardrail: &str| {
        [
            node("queries_input", "queries", json!({ "file_path": "queries.csv" }), &[]),
            evaluation("run", json!({ "require": guardrail }), &["queries #queries"]),
            node("best", "best", json!({}), &["run"]),
        ]
    };
    folder
        .run_pipeline(&nodes("RR[teir=head] >= baseline"), &["--out", "out"])
        .expect(2)
        .says("did you mean `tier`?");
    assert_eq!(service.count(), 0);
    let report = folder
        .run_pipeline(&nodes("RR[tier=head] >= baseline"), &["--out", "out", "--json"])
        .expect(0)
        .json();
    assert!(report["nodes"][2]["data"]["best"]["values"]["p0"].as_u64().unwrap() <= 4);
    assert_eq!(report["nodes"][2]["data"]["verdict"]["guardrails"][0]["ruledOut"], 5);
}
