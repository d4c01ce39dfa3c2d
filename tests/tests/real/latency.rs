//! Each preset finds its real engine's own time.

use rufous_tests::{Folder, shared};
use serde_json::json;

use crate::cranfield::provided;

#[test]
#[ignore = "needs OpenSearch, Solr and Meilisearch; run tests/real-services"]
fn the_presets_read_the_engines_own_times() {
    for (engine, path, id_field, query) in [
        ("opensearch", "/cranfield/_search", "_id", "{{query|words}}"),
        ("solr", "/solr/products/select", "id", "text:({{query|words}})"),
        ("meilisearch", "/indexes/cranfield/search", "_id", "{{query}}"),
    ] {
        let base = provided(&format!("RUFOUS_TEST_{}", engine.to_uppercase()));
        let folder = Folder::default();
        let job = json!({
            "jobName": "timed", "url": format!("{base}{path}"), "engine": engine, "idField": id_field,
            "queries": shared("cranfield/queries.jsonl"), "judgements": shared("cranfield/qrels.tsv"),
            "params": { "q": query }, "metrics": ["nDCG@10"], "require": "latency.p50 < 10s",
        });
        folder.write("job.json", job.to_string());
        let latency = folder.run_job(&[]).expect(0).json()["leaderboard"]["latency"].take();
        assert_eq!(latency["settings"][0]["answers"], 100, "{engine}");
        assert!(
            latency["clock"] == "engine" || latency["engineTooQuick"] == true,
            "{engine}: {latency}"
        );
    }
}
