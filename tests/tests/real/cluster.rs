//! Three nodes, with a real S3 server and with a large judgement file.

use std::fmt::Write;

use rufous_tests::{Cluster, DemoService, Finished, Folder, Service, ranked, shared, undisturbed};
use serde_json::json;

use crate::cranfield::provided;

#[test]
#[ignore = "needs MinIO and Cranfield: run tests/real-services"]
fn cranfield_on_three_workers_with_the_store_on_minio() {
    let service = DemoService::on(&shared("cranfield"));
    let fields = json!({
        "url": service.url(),
        "queries": shared("cranfield/queries.jsonl"),
        "judgements": shared("cranfield/qrels.tsv"),
        "params": { "q": "{{query}}", "qf": "title^{{w}} text" },
        "resultFiles": true,
    });
    let folder = Folder::with_job("", 0, 10, fields);
    let alone = folder.run_job(&[]).expect(0).json();

    let endpoint = provided("RUFOUS_TEST_MINIO");
    let env = [
        ("RUFOUS_OUT", "s3://results/team a"),
        ("AWS_ENDPOINT", &endpoint),
        ("AWS_ACCESS_KEY_ID", "rufous"),
        ("AWS_SECRET_ACCESS_KEY", "rufous-test-secret"),
        ("AWS_REGION", "us-east-1"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ];
    let mut cluster = Cluster::with_env(&folder, 3, &env);
    let mut run = cluster.submit();
    run.wait_for("Submitted");
    // The next coordinator has to find the job in the bucket, and take its journal over.
    cluster.restart_coordinator(|| ());
    let summary = run.finish().expect(0).json();
    assert_eq!(
        [&summary["scored"], &summary["leaderboard"], &summary["files"]],
        [&json!(2250), &alone["leaderboard"], &alone["files"]]
    );

    let export = folder
        .command(&["export", "s3://results/team a/shop", "--ids"])
        .envs(env)
        .output()
        .unwrap();
    assert!(Finished::from(export).expect(0).stdout == folder.results().pop().unwrap().1);
}

#[test]
#[ignore = "slow without optimisation: run tests/real-services"]
fn a_judgement_file_of_100_mb_on_three_workers() {
    let service = Service::start(ranked);
    let queries: Vec<_> = (0..20).map(|query| format!("q{query}")).collect();
    let folder = Folder::with_job(&service.url(), 20, 100, json!({ "queries": queries }));
    let mut judgements = folder.read("qrels.txt");
    for line in 0..2_000_000 {
        writeln!(judgements, "other-{} 0 document-{line:030} {}", line / 100, line % 4).unwrap();
    }
    assert!(judgements.len() >= 100_000_000);
    folder.write("qrels.txt", judgements);
    let cluster = Cluster::start(&folder, 3);
    assert_eq!(cluster.submit().finish().expect(0).json()["restarts"], 0);
    assert!(folder.results() == undisturbed(20, 100, json!({})));
}
