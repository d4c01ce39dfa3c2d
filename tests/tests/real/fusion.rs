//! Merged lists against ranx and numpy, and the fusion of two real engines.

use rufous_tests::{Folder, Server, Service, scored, shared};
use serde_json::{Map, Value, json};

use crate::cranfield::{QUERIES, provided, python};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cranfield/federated.hjson");

fn by_id(hits: &Value) -> Value {
    let pair = |hit: &Value| (hit["id"].as_str().unwrap().to_owned(), hit["score"].clone());
    hits.as_array().unwrap().iter().map(pair).collect::<Map<_, _>>().into()
}

#[test]
#[ignore = "needs ranx and numpy; run tests/real-services"]
fn fusion_equals_ranxs_and_the_fitted_line_numpys() {
    let (service, folder) = (Service::start(scored), Folder::default());
    let server = Server::start(&mut folder.command(&["serve", "--api", "127.0.0.1:0"]));
    let search = |query: &str, merge: Value| {
        let source = |name: &str| json!({ "params": { "q": "{{query}}", "source": name } });
        let sources = json!({ "a": source("a"), "b": source("b"), "c": source("c") });
        let job =
            json!({ "url": service.url(), "engine": "solr", "sources": sources, "merge": merge });
        server.call("POST /api/v1/search", json!({ "job": job, "query": query })).json(200)
    };
    let queries: Vec<_> = (0..20).map(|number| format!("q{number}")).collect();
    let mut sources = json!([{}, {}, {}]);
    for query in &queries {
        let found = search(query, json!({}));
        for (at, name) in ["a", "b", "c"].into_iter().enumerate() {
            sources[at][query] = by_id(&found["sources"][name]["hits"]);
        }
    }
    let case = json!({ "sources": sources, "weights": [0.2, 1.0, 0.7] });
    let expected = python("reference_fusion.py", &folder.write("case.json", case.to_string()));

    assert_eq!(expected.as_object().unwrap().len(), 12);
    for (name, expected) in expected.as_object().unwrap() {
        let mut merge = match name.split_once(' ') {
            None => json!({ "method": name }),
            Some(("rrf", "60")) => json!({ "method": "rrf" }),
            Some(("rrf", k)) => json!({ "method": "rrf", "k": k }),
            Some((method, scale)) => json!({ "method": method, "normalise": scale }),
        };
        if name.starts_with("weighted-sum") {
            merge["weights"] = json!({ "a": 0.2, "c": 0.7 });
        }
        merge["size"] = 20.into();
        for query in &queries {
            let found = by_id(&search(query, merge.clone())["merged"]);
            let expected = expected[query].as_object().unwrap();
            assert_eq!(found.as_object().unwrap().len(), expected.len(), "{name}, {query}");
            for (id, score) in expected {
                let error = found[id].as_f64().unwrap() - score.as_f64().unwrap();
                assert!(error.abs() < 1e-9, "{name}, {query}, {id}: {} is not {score}", found[id]);
            }
        }
    }
}

#[test]
#[ignore = "needs OpenSearch and Groonga; run tests/real-services"]
fn a_hundred_weights_of_two_engines_cost_one_request_to_each_for_a_query() {
    let data = format!("/data/cranfield={}", shared("cranfield").display());
    let opensearch = format!("opensearch={}", provided("RUFOUS_TEST_OPENSEARCH"));
    let groonga = format!("groonga={}", provided("RUFOUS_TEST_GROONGA"));
    let hosts = ["--connection", &opensearch, "--connection", &groonga];
    let words = [&["run", EXAMPLE, "--map-path", &data, "--json"], &hosts[..]].concat();
    let report = Folder::default().run(&words).expect(0).json();

    let sent = report["requests"].as_u64().unwrap() - report["repeats"].as_u64().unwrap();
    assert_eq!((&report["scored"], sent), (&json!(100 * QUERIES), 2 * QUERIES as u64));
    let board = &report["leaderboard"];
    let values = [&board["sources"][0], &board["sources"][1], &board["best"]];
    let values = values.map(|it| format!("{:.4}", it["value"].as_f64().unwrap()));
    assert_eq!(values, ["0.3792", "0.3040", "0.3836"], "{board:#}");
    let gain = |key: &str| format!("{:.3}", board["verdict"]["gain"][key].as_f64().unwrap());
    assert_eq!(["value", "low", "high"].map(gain), ["-0.002", "-0.015", "0.010"]);
}
