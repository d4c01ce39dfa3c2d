//! The OpenSearch preset on the real server.

use std::fs;

use rufous_tests::shared;
use serde_json::{Value, json};

use crate::cranfield::{self, QUERIES, mean, provided, with_query};

const EXAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/cranfield/opensearch.hjson");

/// Mean nDCG@10 by trec_eval, of rankings fetched without Rufous.
const TITLE_BOOSTS: [&str; 5] = ["0", "0.5", "1", "2", "5"];
const BY_TIE_BREAKER: [(&str, [&str; 5]); 3] = [
    ("0", ["0.3587", "0.3587", "0.3615", "0.3416", "0.3176"]),
    ("0.3", ["0.3587", "0.3702", "0.3792", "0.3508", "0.3253"]),
    ("1", ["0.3587", "0.3771", "0.3783", "0.3641", "0.3381"]),
];

#[test]
#[ignore = "needs OpenSearch; run tests/real-services"]
fn the_worked_example_reproduces_its_table() {
    let data = format!("/data/cranfield={}", shared("cranfield").display());
    let arguments = ["--connection", &provided("RUFOUS_TEST_OPENSEARCH"), "--map-path", &data];
    let rows = cranfield::run_file(EXAMPLE.as_ref(), "cranfield-opensearch", &arguments);

    assert_eq!(rows.len(), QUERIES * 15);
    for (tie, expected) in BY_TIE_BREAKER {
        let cell = |title| {
            mean(rows.iter().filter(|row| row.params["tie"] == tie && row.params["title"] == title))
        };
        assert_eq!(
            TITLE_BOOSTS.map(|title| format!("{:.4}", cell(title))),
            expected,
            "tie_breaker {tie}"
        );
    }
}

#[tokio::test]
#[ignore = "needs OpenSearch; run tests/real-services"]
async fn the_lucene_filter_turns_query_syntax_into_words() {
    let url = format!("{}/cranfield/_search", provided("RUFOUS_TEST_OPENSEARCH"));
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let search =
        async |q| client.get(with_query(&url, &[("q", q), ("df", "text")])).send().await.unwrap();
    let query = "flow (2d/3d)?";
    assert_eq!(search(query).await.status(), 400, "unescaped, it does not parse");

    // Falling grades for the hits of the bare words: only their very ranking scores 1.
    let plain: Value =
        serde_json::from_slice(&search("flow 2d 3d").await.bytes().await.unwrap()).unwrap();
    let hits = plain["hits"]["hits"].as_array().unwrap();
    assert_eq!(hits.len(), 10);
    let judgement =
        |(rank, hit): (usize, &Value)| format!("{query},{},{}\n", hit["_id"], 10 - rank);
    let judgements: String = hits.iter().enumerate().map(judgement).collect();
    let folder = tempfile::tempdir().unwrap();
    let (queries_file, judgements_file) =
        (folder.path().join("queries.txt"), folder.path().join("judgements.csv"));
    fs::write(&queries_file, query).unwrap();
    fs::write(&judgements_file, format!("query,docid,rating\n{judgements}")).unwrap();

    let rows = cranfield::run(json!({
        "url": url,
        "engine": "opensearch",
        "queries": queries_file,
        "judgements": judgements_file,
        "params": {"q": "{{query|lucene}}", "df": "text"},
    }));

    assert_eq!(rows.len(), 1);
    assert!((rows[0].ndcg - 1.0).abs() < 1e-12, "{}", rows[0].ndcg);
}
