//! A search's rounds on several workers.

use rufous_tests::{Cluster, Folder, Gate, Service, hill};
use serde_json::json;

#[test]
fn a_search_picks_as_on_one_machine_though_a_worker_and_the_coordinator_die() {
    let job = |service: &Service| {
        let fields = json!({ "search": { "strategy": "adaptive", "budget": 900 } });
        Folder::with_search(&service.url(), 40, 4, fields)
    };
    let calm = Service::start(hill);
    let expected = job(&calm);
    let board = expected.run_job(&[]).expect(0).json()["leaderboard"].take();

    let gate = Gate::at(300);
    let service = Service::start(gate.before(hill));
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 3);
    let run = cluster.submit();
    service.wait_for(301);
    cluster.workers[0].signal("KILL");
    gate.move_to(600);
    service.wait_for(601);
    cluster.restart_coordinator(|| gate.open());
    let summary = run.finish().expect(0).json();
    assert!(folder.results() == expected.results(), "the results differ");
    assert_eq!(summary["leaderboard"]["verdict"], board["verdict"]);
    assert_eq!(summary["leaderboard"]["top"], board["top"]);
    assert!(summary["requests"].as_u64().unwrap() - summary["repeats"].as_u64().unwrap() <= 900);
}
