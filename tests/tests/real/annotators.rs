//! Cranfield on OpenSearch, with and without the example's phrase dictionary.

use rufous_tests::{Folder, shared};
use serde_json::{Value, json};

use crate::cranfield::{self, QUERIES, Row, mean, provided, with_query};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cranfield/phrases.hjson");
const DICTIONARY: &str = include_str!("../../../examples/cranfield/phrases.csv");

/// The query in Lucene's syntax, by trying every phrase at every character.
fn rewritten(query: &str, mode: &str) -> String {
    let entries: Vec<Vec<_>> =
        DICTIONARY.lines().skip(2).map(|line| line.split(',').collect()).collect();
    let quoted = |term: &&str| match term.contains([' ', '-']) {
        true => format!("\"{term}\""),
        false => (*term).to_owned(),
    };
    let (mut out, mut at) = (String::new(), 0);
    while let Some(next) = query[at..].chars().next() {
        let stands_here = |entry: &&Vec<&str>| {
            let rest = query[at..].strip_prefix(entry[0]);
            rest.is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
                && !query[..at].ends_with(char::is_alphanumeric)
        };
        let entry = entries.iter().filter(stands_here).max_by_key(|entry| entry[0].len());
        let (text, length) = match (mode, entry.map(Vec::as_slice)) {
            ("preserve", Some([phrase, ..])) => (quoted(phrase), phrase.len()),
            ("transform", Some([phrase, _, values @ ..])) if !values.is_empty() => (
                format!("({})", Vec::from_iter(values.iter().map(quoted)).join(" OR ")),
                phrase.len(),
            ),
            _ if "-()/?".contains(next) => (format!("\\{next}"), 1),
            _ => (next.to_string(), 1),
        };
        out += &text;
        at += length;
    }
    out
}

fn search(row: &Row) -> String {
    let boost: f64 = row.params["original"].parse().unwrap();
    let rewritten = rewritten(&row.query, &row.params["mode"]);
    let should = json!([
        { "query_string": { "query": rewritten, "default_field": "text" } },
        { "match": { "text": { "query": row.query, "boost": boost } } },
    ]);
    let body = json!({ "_source": false, "query": { "bool": { "should": should } } }).to_string();
    with_query(
        "/cranfield/_search",
        &[("source", &body), ("source_content_type", "application/json")],
    )
}

#[test]
#[ignore = "needs OpenSearch; run tests/real-services"]
fn the_phrase_dictionary_scores_on_cranfield_as_documented() {
    let (folder, base) = (Folder::default(), provided("RUFOUS_TEST_OPENSEARCH"));
    let data = format!("/data/cranfield={}", shared("cranfield").display());
    let arguments =
        ["run", EXAMPLE, "--connection", &base, "--map-path", &data, "--out", "out", "--json"];
    let summary = folder.run(&arguments).expect(0).json();
    let row = |row: Value| Row {
        query: row["query"].as_str().unwrap().to_owned(),
        params: serde_json::from_value(row["params"].clone()).unwrap(),
        ndcg: row["metrics"]["nDCG@10"].as_f64().unwrap(),
    };
    let rows = Vec::from_iter(folder.export("out/cranfield-phrases").into_iter().map(row));
    assert_eq!(rows.len(), QUERIES * 6);
    cranfield::assert_equal_to_pytrec_eval(&rows, &base, ["hits.hits", "_id"], search);
    let distinct = std::collections::HashSet::<_>::from_iter(rows.iter().map(search));
    assert_eq!((&summary["requests"], distinct.len()), (&json!(812), 812));

    let means = ["0", "1"].map(|original| {
        ["off", "preserve", "transform"].map(|mode| {
            let is_own =
                |row: &&Row| row.params["mode"] == mode && row.params["original"] == original;
            format!("{:.4}", mean(rows.iter().filter(is_own)))
        })
    });
    let found = &summary["leaderboard"]["byConcept"];
    let gains = found["concepts"].as_array().unwrap().iter().map(|it| {
        let gain = it["baseline"]["gain"].as_f64().unwrap();
        format!("{} {} {gain:+.4}", it["concept"].as_str().unwrap_or("none"), it["queries"])
    });
    assert_eq!(means, [["0.3587", "0.3454", "0.3564"], ["0.3587", "0.3544", "0.3578"]]);
    assert_eq!(found["params"], json!({ "mode": "transform", "original": "1" }));
    assert_eq!(
        Vec::from_iter(gains),
        [
            "flow 64 +0.0009",
            "structure 27 -0.0128",
            "shape 21 +0.0151",
            "heat 19 -0.0007",
            "facility 11 +0.0170",
            "none 106 +0.0000"
        ]
    );
}
