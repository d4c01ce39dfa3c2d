//! A search's rounds on several workers.

use rufous_tests::{Cluster, Folder, Gate, Service, hill, tiered};
use serde_json::{Value, json};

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

#[test]
fn a_search_under_guardrails_picks_alike_though_nodes_die_while_it_measures_latency() {
    let job = |service: &Service| {
        let require = ["RR[tier=head] >= baseline", "latency.p50 < 5s"];
        Folder::with_tiers(
            &service.url(),
            40,
            3,
            json!({ "search": { "strategy": "adaptive", "budget": 900 }, "require": require }),
        )
    };
    let calm = Service::start(tiered);
    let expected = job(&calm).run_job(&[]).expect(0).json()["leaderboard"].take();
    let measured = |board: &Value| {
        Vec::from_iter(
            board["latency"]["settings"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| json!([it["params"], it["answers"]])),
        )
    };
    // The hold-out's 20 requests and the drift check's 12 follow the last turn.
    let last_turn = calm.count() - 32;

    let gate = Gate::at(last_turn - 30);
    let service = Service::start(gate.before(tiered));
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 2);
    let run = cluster.submit();
    service.wait_for(last_turn - 29);
    cluster.workers[0].signal("KILL");
    cluster.restart_coordinator(|| gate.open());
    let board = run.finish().expect(0).json()["leaderboard"].take();
    assert_eq!([&board["best"], &board["search"]], [&expected["best"], &expected["search"]]);
    assert_eq!(measured(&board), measured(&expected));
}
