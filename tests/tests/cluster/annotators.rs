//! A job with annotators on several workers, none of which has the dictionary.

use rufous_tests::{Cluster, Folder, Service, ranked};
use serde_json::json;

#[test]
fn a_cluster_sends_the_same_requests_and_gives_the_same_concepts_as_one_machine() {
    let job = |service: &Service| {
        let fields = json!({
            "annotators": { "dictionary": "words.csv", "mode": "{{mode}}" },
            "grid": { "mode": ["off", "tag", "transform"], "w": [1, 2] },
            "baseline": { "mode": "off", "w": 1 },
            "batchSize": 60,
        });
        let folder = Folder::with_job(&service.url(), 200, 1, fields);
        let rows = (0..40).map(|row| format!("q{},word {row},kind {}\n", row * 5, row % 3));
        folder.write("words.csv", format!("phrase,value,concept\n{}", String::from_iter(rows)));
        folder
    };
    let targets = |service: &Service| {
        let mut targets = Vec::from_iter(service.requests().into_iter().map(|it| it.target));
        targets.sort();
        targets
    };
    let alone = Service::start(ranked);
    let expected = job(&alone);
    let board = expected.run_job(&[]).expect(0).json()["leaderboard"].take();

    let service = Service::start(ranked);
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 3);
    let summary = cluster.submit().finish().expect(0).json();
    assert_eq!(service.count(), (200 + 40) * 2);
    assert_eq!(targets(&service), targets(&alone));
    assert!(folder.results() == expected.results(), "the results differ");
    assert_eq!(summary["leaderboard"]["byConcept"], board["byConcept"]);
    assert_eq!(board["byConcept"]["concepts"].as_array().unwrap().len(), 4);
    assert!(summary["timings"]["stages"]["annotate:words"].as_f64().unwrap() > 0.0);
}
