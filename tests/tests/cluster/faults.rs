//! Whatever fails, the results have the bytes of a run on one machine.

use std::collections::HashSet;
use std::sync::LazyLock;

use rufous_tests::{Cluster, Folder, Gate, Process, Relay, Reply, Service, ranked, undisturbed};
use serde_json::{Value, json};

const ELEMENTS: usize = 20 * 100;
const MIDDLE: usize = 700;
/// The job's fixed concurrency: with this many held at the gate, nothing else moves.
const HELD: usize = 8;

fn fields() -> Value {
    json!({
        "resultFiles": true,
        "expectResultsFromBatchCalculations": true,
        "limits": { "concurrency": HELD, "adaptive": false },
    })
}

fn job(service: &Service) -> Folder {
    Folder::with_job(&service.url(), 20, 100, fields())
}

fn gated() -> (Gate, Service) {
    let gate = Gate::at(MIDDLE);
    (gate.clone(), Service::start(gate.before(ranked)))
}

fn submit_to_the_middle(cluster: &Cluster, service: &Service) -> Process {
    let run = cluster.submit();
    service.wait_for(MIDDLE + HELD);
    assert!(
        cluster.jobs(&["nodes"]).as_array().unwrap().iter().all(|worker| worker["batches"] != 0)
    );
    run
}

#[track_caller]
fn ends_as_on_one_machine(run: Process, folder: &Folder) -> Value {
    static EXPECTED: LazyLock<Vec<(String, String)>> =
        LazyLock::new(|| undisturbed(20, 100, fields()));
    let summary = run.finish().expect(0).json();
    assert!(folder.results() == *EXPECTED, "the results differ");
    assert!(summary["rows"] == json!(folder.export("out/shop")), "the caller's rows differ");
    summary
}

#[test]
fn a_worker_is_killed() {
    let (gate, service) = gated();
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 3);
    let run = submit_to_the_middle(&cluster, &service);
    cluster.workers[0].signal("KILL");
    gate.open();
    assert_eq!(ends_as_on_one_machine(run, &folder)["restarts"], 2);
    // Only its two batches are asked for again.
    assert!(service.count() <= ELEMENTS + 200, "{}", service.count());
}

#[test]
fn a_worker_freezes_and_wakes_after_its_batches_have_moved() {
    let (gate, service) = gated();
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 3);
    let run = submit_to_the_middle(&cluster, &service);
    cluster.workers[0].signal("STOP");
    gate.move_to(ELEMENTS - 50);
    cluster.coordinator.wait_for("it fell silent");
    cluster.workers[0].signal("CONT");
    cluster.coordinator.wait_for("a worker has joined");
    gate.open();
    ends_as_on_one_machine(run, &folder);
}

#[test]
fn a_link_is_cut_and_heals() {
    let (gate, service) = gated();
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 2);
    let link = Relay::to(&cluster.listen);
    cluster.add_worker_through(&link.address);
    let run = submit_to_the_middle(&cluster, &service);
    link.set_cut(true);
    gate.move_to(ELEMENTS - 50);
    cluster.workers[2].wait_for("it stopped answering");
    cluster.coordinator.wait_for("it fell silent");
    link.set_cut(false);
    cluster.coordinator.wait_for("a worker has joined");
    gate.open();
    ends_as_on_one_machine(run, &folder);
}

#[test]
fn the_coordinator_is_killed_and_no_committed_batch_is_asked_for_again() {
    let gate = Gate::at(1400);
    let service = Service::start(gate.before(ranked));
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 3);
    let run = cluster.submit();
    service.wait_for(1400 + HELD);
    let mut committed = HashSet::new();
    cluster.restart_coordinator(|| {
        committed.extend(
            folder
                .export("out/shop")
                .iter()
                .map(|row| format!("{} {}", row["query"], row["params"]["w"])),
        )
    });
    gate.open();
    ends_as_on_one_machine(run, &folder);
    assert!(committed.len() > 100, "{}", committed.len());
    let again = &service.requests()[1400 + HELD..];
    assert!(again.iter().all(|request| !committed.contains(&format!(
        "{:?} {:?}",
        request.param("q"),
        request.param("w")
    ))));

    cluster.restart_coordinator(|| ());
    assert_eq!(
        [cluster.jobs(&["list"]), cluster.jobs(&["show", "shop@0001"])["status"].clone()],
        [json!([]), json!("done")]
    );
}

#[test]
fn a_restarted_coordinator_asks_for_the_secrets_again() {
    let (gate, service) = gated();
    let mut with_secret = fields();
    with_secret["auth"] = json!({ "bearer": "${TOKEN}" });
    let folder = Folder::with_job(&service.url(), 20, 100, with_secret);
    let mut cluster = Cluster::start(&folder, 2);
    let run = Process::spawn(cluster.run_command("job.json").env("TOKEN", "marker-7f3a9"));
    service.wait_for(MIDDLE + HELD);
    cluster.restart_coordinator(|| gate.open());
    cluster.coordinator.wait_for("waiting-for-secrets");
    ends_as_on_one_machine(run, &folder);
    assert!(
        service
            .requests()
            .iter()
            .all(|request| request.header("authorization") == "Bearer marker-7f3a9")
    );
    assert!(
        folder
            .files("out")
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains("marker-7f3a9"))
    );
}

#[test]
fn all_workers_go_and_one_new_comes() {
    let (gate, service) = gated();
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 3);
    let mut run = submit_to_the_middle(&cluster, &service);
    cluster.workers.clear();
    run.wait_for("waiting for a worker");
    gate.open();
    cluster.add_worker();
    ends_as_on_one_machine(run, &folder);
}

#[test]
fn a_tenth_of_the_requests_fail() {
    let service = Service::start(|request| match request.number % 30 {
        3 => Reply::status(500, "oops"),
        13 => Reply::status(429, ""),
        23 => Reply::Reset,
        _ => ranked(request),
    });
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 3);
    let summary = ends_as_on_one_machine(cluster.submit(), &folder);
    assert!(summary["repeats"].as_u64().unwrap() >= ELEMENTS as u64 / 10);
}

#[test]
fn the_service_is_gone_for_a_while() {
    let (gate, mut service) = gated();
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 3);
    let mut run = submit_to_the_middle(&cluster, &service);
    service.stop();
    gate.open();
    run.wait_for(&format!("waiting for {}", service.url()));
    service.restart();
    ends_as_on_one_machine(run, &folder);
}

#[test]
fn a_drained_worker_hands_its_rows_over() {
    let (gate, service) = gated();
    let folder = job(&service);
    let mut cluster = Cluster::start(&folder, 2);
    let run = submit_to_the_middle(&cluster, &service);
    let leaving = cluster.workers.remove(0);
    leaving.signal("TERM");
    leaving.finish().expect(0);
    cluster.coordinator.wait_for("it drained");
    gate.open();
    assert_eq!(ends_as_on_one_machine(run, &folder)["restarts"], 0);
    assert!(service.count() <= ELEMENTS + HELD, "{}", service.count());
}

#[test]
fn a_second_coordinator_fences_the_first_off() {
    let (gate, service) = gated();
    let folder = job(&service);
    let first = Cluster::start(&folder, 2);
    drop(submit_to_the_middle(&first, &service));
    let second = Cluster::start(&folder, 1);
    second.jobs(&["show", "shop@0001"]);
    gate.open();
    first.coordinator.finish().expect(1).says("another process has taken over");
    ends_as_on_one_machine(Process::spawn(second.run_command("job.json").arg("--resume")), &folder);
}

#[test]
fn a_store_that_fails_stops_the_job_and_resuming_completes_it() {
    for broken in ["parts", "journal"] {
        let (gate, service) = gated();
        let folder = job(&service);
        let cluster = Cluster::start(&folder, 2);
        let run = submit_to_the_middle(&cluster, &service);
        // A file in a folder's place fails every write to it, even root's.
        let (place, aside) =
            (folder.path().join("out/shop/runs/0001").join(broken), folder.path().join("aside"));
        std::fs::rename(&place, &aside).unwrap();
        std::fs::write(&place, "").unwrap();
        gate.open();
        run.finish().expect(1).says("cannot write").says("--resume then completes the job");
        std::fs::remove_file(&place).unwrap();
        std::fs::rename(&aside, &place).unwrap();
        ends_as_on_one_machine(
            Process::spawn(cluster.run_command("job.json").arg("--resume")),
            &folder,
        );
    }
}

#[test]
fn a_job_is_cancelled_and_resumed() {
    let (gate, service) = gated();
    let folder = job(&service);
    let cluster = Cluster::start(&folder, 2);
    let run = submit_to_the_middle(&cluster, &service);
    assert_eq!(
        [&cluster.jobs(&[])[0]["id"], &cluster.jobs(&[])[0]["status"]],
        ["shop@0001", "running"]
    );
    assert_eq!(cluster.jobs(&["cancel", "shop@0001"])["status"], "cancelled");
    run.finish().expect(1).says("cancelled");
    gate.open();
    ends_as_on_one_machine(
        Process::spawn(cluster.run_command("job.json").arg("--resume")),
        &folder,
    );
}
