//! Every kind of actor can panic without harm.

use std::sync::atomic::{AtomicUsize, Ordering};

use rufous::messages::{Await, Submit};
use rufous::{Hits, Job, JobReport, Node, NodeBuilder, Status};
use rufous_tests::{Folder, Service, ranked, undisturbed};
use serde_json::json;

fn run(
    folder: &Folder,
    set_up: impl FnOnce(NodeBuilder) -> NodeBuilder,
) -> Result<JobReport, rufous::Error> {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let node =
            set_up(Node::builder(folder.path().join("out").to_str().unwrap())).start().await?;
        let id =
            node.ask(Submit::new(Job::from_file(folder.path().join("job.json")).unwrap())).await?;
        node.ask(Await(id)).await
    })
}

#[test]
fn a_panicking_actor_changes_no_byte() {
    let fields = json!({ "resultFiles": true, "expectResultsFromBatchCalculations": true });
    let expected = undisturbed(10, 100, fields.clone());
    for (kind, messages) in [
        ("request", [3, 400]),
        ("batch", [2, 14]),
        ("router", [5, 400]),
        ("worker", [3, 15]),
        ("job manager", [4, 25]),
    ] {
        let service = Service::start(ranked);
        let folder = Folder::with_job(&service.url(), 10, 100, fields.clone());
        let seen = std::sync::Arc::new(AtomicUsize::new(0));
        let counter = seen.clone();
        let hook = move |actor: &str| {
            assert!(
                actor != kind || !messages.contains(&counter.fetch_add(1, Ordering::Relaxed)),
                "a planned panic"
            )
        };
        let report = run(&folder, |node| node.fault_hook(hook)).unwrap();
        assert!(seen.load(Ordering::Relaxed) > messages[1], "the {kind} did not panic twice");
        assert_eq!((report.status, report.rows.unwrap().len()), (Status::Done, 1000), "{kind}");
        assert_eq!(folder.results(), expected, "{kind}");
    }
}

#[test]
fn a_poisonous_batch_fails_alone() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(
        &service.url(),
        6,
        3,
        json!({ "metrics": ["custom:judged", "P@4"], "batchSize": 1 }),
    );
    let judged = |hits: &Hits| {
        assert!(hits.query != "q4", "poison");
        Some(hits.grades.iter().flatten().count() as f64)
    };
    let report = run(&folder, |node| node.metric("judged", judged)).unwrap();
    assert_eq!((report.status, report.scored, report.failed), (Status::DoneWithFailures, 15, 3));
    assert!(report.failures["PANIC"].example.contains("poison"));
    let row = folder
        .run(&["export", "out/shop", "--ids", "--setting", "w=1"])
        .stdout
        .lines()
        .next()
        .unwrap()
        .parse::<serde_json::Value>()
        .unwrap();
    let found = row["ids"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|id| ["d0", "d7", "d19"].contains(&id.as_str().unwrap()))
        .count();
    assert_eq!(row["metrics"]["custom:judged"], found as f64);
}

#[test]
fn a_job_that_no_worker_can_score_is_refused() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 2, 2, json!({ "metrics": ["custom:mine"] }));
    assert!(
        run(&folder, |node| node)
            .unwrap_err()
            .to_string()
            .contains("no worker can score custom:mine")
    );
    assert_eq!(service.count(), 0);
}
