//! The same sample at the start and at the end of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rufous_tests::{Folder, Reply, Request, Service, at_rank, hill};
use serde_json::{Value, json};

const CHANGED: &str = "the index changed during the run";
const DISAGREE: &str = "the replicas disagree";

fn job(replicas: &[&Service], search: Value) -> Folder {
    let urls: Vec<_> = replicas.iter().map(|it| format!("{}/select", it.url())).collect();
    let fields =
        json!({ "url": urls, "search": search, "expectResultsFromBatchCalculations": true });
    Folder::with_search("", 20, 2, fields)
}

fn adaptive() -> Value {
    json!({ "strategy": "adaptive", "budget": 500 })
}

/// Whether the run, and `best` after it, tell of a changed index and of replicas that disagree.
#[track_caller]
fn findings(folder: &Folder) -> [bool; 2] {
    let run = folder.run_job(&[]).expect(0);
    assert!(run.json()["rows"] == json!(folder.export("out")), "the caller's rows differ");
    let best = folder.run(&["best", "out"]).expect(0).stdout;
    let [in_run, in_best] =
        [run.stderr, best].map(|text| [CHANGED, DISAGREE].map(|words| text.contains(words)));
    assert_eq!(in_run, in_best);
    in_run
}

/// Its clones change together, well after the preflight.
fn changing() -> impl Fn(&Request) -> Reply + Clone + Send + Sync + 'static {
    let count = Arc::new(AtomicUsize::new(0));
    move |request| {
        if count.fetch_add(1, Ordering::SeqCst) < 100 { hill(request) } else { at_rank(30) }
    }
}

#[test]
fn a_changed_index_is_told_and_the_repeats_stay_out_of_the_results() {
    let service = Service::start(changing());
    let folder = job(&[&service], adaptive());
    assert_eq!(findings(&folder), [true, false]);
    let rows = folder.export("out");
    assert_eq!(rows.len(), service.count() - 12);
    let baseline = rows.iter().filter(|row| row["params"] == json!({ "p0": "0", "p1": "0" }));
    let before_the_change = baseline.filter(|row| row["metrics"]["RR"].as_f64() > Some(0.05));
    assert_eq!(before_the_change.count(), 15);
}

#[test]
fn replicas_that_disagree_are_told_apart_from_a_changed_index() {
    let changing = changing();
    for (replicas, expected) in [
        ([hill; 3].map(Service::start), [false, false]),
        ([hill, hill, |_: &Request| at_rank(30)].map(Service::start), [false, true]),
        ([(); 3].map(|()| Service::start(changing.clone())), [true, false]),
    ] {
        assert_eq!(findings(&job(&replicas.each_ref(), adaptive())), expected);
        assert!(replicas.iter().map(Service::count).sum::<usize>() <= 500);
    }
}

#[test]
fn a_replica_that_is_down_does_not_hold_the_check_up() {
    let (up, mut down) = (Service::start(hill), Service::start(hill));
    down.stop();
    assert_eq!(findings(&job(&[&up, &down], adaptive())), [false, false]);
}

#[test]
fn the_check_can_be_turned_on_for_a_grid_and_off_for_a_search() {
    for (search, is_on) in [
        (json!({ "strategy": "grid" }), false),
        (json!({ "strategy": "grid", "driftCheck": true }), true),
        (json!({ "strategy": "random", "budget": 500 }), false),
        (json!({ "strategy": "adaptive", "budget": 500, "driftCheck": false }), false),
    ] {
        let service = Service::start(changing());
        let folder = job(&[&service], search);
        assert_eq!(findings(&folder), [is_on, false]);
        assert_eq!(service.count() - folder.export("out").len(), if is_on { 12 } else { 0 });
    }
}
