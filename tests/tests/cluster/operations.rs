//! `rufous serve`, probes, metrics and the JSON log.

use std::collections::BTreeMap;

use rufous_tests::{
    Cluster, Folder, Gate, Process, Reply, SECRET, Service, probe, probe_until, ranked, scrape,
};
use serde_json::{Value, json};

const HELD: usize = 8;

fn start(command: &mut std::process::Command) -> (Process, String) {
    let mut process = Process::spawn(command);
    let api = process.addresses()["api"].as_str().unwrap().to_owned();
    (process, api)
}

fn add_worker(cluster: &mut Cluster) -> String {
    let (worker, api) =
        start(cluster.worker_command(&cluster.listen).args(["--api", "127.0.0.1:0"]));
    cluster.workers.push(worker);
    cluster.coordinator.wait_for("a worker has joined");
    probe_until(&format!("{api}/readyz"), 200);
    api
}

fn held_job(queries: usize, at: usize) -> (Gate, Service, Folder) {
    let gate = Gate::at(at);
    let service = Service::start(gate.before(ranked));
    let limits = json!({ "limits": { "concurrency": HELD, "adaptive": false } });
    let folder = Folder::with_job(&service.url(), queries, 100, limits);
    (gate, service, folder)
}

#[test]
fn serve_needs_no_secret_and_takes_its_job_up_after_a_kill() {
    let (gate, service, folder) = held_job(5, 200);
    let serve = |api| folder.command(&["serve", "--out", "out", "--api", api]);
    let mut first = Process::spawn(&mut serve("127.0.0.1:0"));
    let addresses = first.addresses();
    assert_eq!(addresses["listen"], Value::Null);
    let api = addresses["api"].as_str().unwrap();
    first.wait_for(api);
    let run = Process::spawn(&mut folder.command(&["run", "job.json", "--server", api, "--json"]));
    service.wait_for(200 + HELD);
    drop(first);
    gate.open();

    let (second, _) = start(&mut serve(api.trim_start_matches("http://")));
    assert_eq!(run.finish().expect(0).json()["scored"], 500);
    second.signal("TERM");
    second.finish().expect(0).says("a job has started");
}

#[test]
fn serve_refuses_settings_that_cannot_work() {
    let folder = Folder::default();
    folder.run(&["serve", "--api", "0.0.0.0:0"]).expect(2).says("would be open to other machines");
    folder
        .run(&["serve", "--api", "127.0.0.1:0", "--slots", "0"])
        .expect(2)
        .says("no job would run");
    let failed = folder.run(&["serve", "--role", "worker", "--log-format", "json"]).expect(2);
    let line: Value = failed.stderr.parse().unwrap();
    assert_eq!([&line["level"], &line["node"]], ["error", "coordinator"]);
    let help = folder.run(&["serve", "--help"]).expect(0).stdout;
    assert!(help.contains("--allow-host") && !help.contains("--join"), "{help}");
}

#[test]
fn a_worker_is_ready_only_while_it_has_a_coordinator() {
    let folder = Folder::default();
    let mut cluster = Cluster::start(&folder, 0);
    let api = add_worker(&mut cluster);
    cluster.restart_coordinator(|| {
        probe_until(&format!("{api}/readyz"), 503);
        assert_eq!(probe(&format!("{api}/livez")).unwrap().0, 200);
        assert_eq!(scrape(&api)["rufous_worker_ready"], 0.0);
    });
    probe_until(&format!("{api}/readyz"), 200);
    assert_eq!(probe(&format!("{api}/api/v1/jobs")).unwrap().0, 404);
}

#[test]
fn metrics_need_no_token_and_agree_with_the_service() {
    let service = Service::start(|request| match (request.param("q"), request.param("w")) {
        ("q3", "7") => Reply::status(400, "no"),
        _ => ranked(request),
    });
    let folder = Folder::with_job(&service.url(), 10, 20, json!({}));
    let mut cluster = Cluster::with_env(&folder, 0, &[("RUFOUS_API_TOKEN", "right")]);
    let workers = [add_worker(&mut cluster), add_worker(&mut cluster)];
    for path in ["health", "livez", "readyz"] {
        assert_eq!(probe(&format!("{}/{path}", cluster.api)).unwrap().0, 200);
    }
    Process::spawn(cluster.run_command("job.json").env("RUFOUS_API_TOKEN", "right"))
        .finish()
        .expect(3);
    cluster.coordinator.wait_for("a job has ended");

    let (all, each) = (scrape(&cluster.api), workers.map(|api| scrape(&api)));
    for (name, value) in [
        ("jobs{status=\"running\"}", 0),
        ("jobs{status=\"done-with-failures\"}", 1),
        ("jobs_ended_total{status=\"done-with-failures\"}", 1),
        ("workers{state=\"ready\"}", 2),
    ] {
        assert_eq!(all[&format!("rufous_{name}")], value as f64, "{name}");
    }
    for (name, value) in [
        ("requests_total", service.count()),
        ("elements_scored_total", 199),
        ("failures_total{reason=\"HTTP_400\"}", 1),
        ("slots", 16),
        ("slots_in_use", 0),
        ("restarts_total", 0),
    ] {
        let sum: f64 =
            each.iter().filter_map(|page| page.get(&format!("rufous_worker_{name}"))).sum();
        assert_eq!([all[&format!("rufous_{name}")], sum], [value as f64; 2], "{name}");
    }
    assert!(all["rufous_stage_seconds_total{stage=\"wait\"}"] > 0.0);
    #[cfg(target_os = "linux")]
    assert!(all["process_cpu_seconds_total"] > 0.0 && all["process_resident_memory_bytes"] > 1e6);
}

#[test]
fn a_lost_worker_shows_in_the_log_and_no_counter_falls() {
    let (gate, service, folder) = held_job(20, 700);
    let mut cluster = Cluster::with_env(&folder, 2, &[("RUFOUS_LOG_FORMAT", "json")]);
    let run = cluster.submit();
    service.wait_for(700 + HELD);
    let before = scrape(&cluster.api);
    assert!(
        before["rufous_slots_in_use"] > 0.0 && before["rufous_jobs{status=\"running\"}"] == 1.0
    );
    cluster.workers[0].signal("KILL");
    cluster.coordinator.wait_for("a batch has failed");
    let after = scrape(&cluster.api);
    gate.open();
    let summary = run.finish().expect(0).json();
    cluster.coordinator.wait_for("a job has ended");
    let last = scrape(&cluster.api);
    for (name, value) in before.iter().filter(|(name, _)| name.contains("_total")) {
        assert!(*value <= after[name] && after[name] <= last[name], "{name}");
    }
    assert_eq!(
        last["rufous_batches_total{outcome=\"lost\"}"],
        summary["restarts"].as_f64().unwrap()
    );
    assert_eq!(last["rufous_requests_total"], summary["requests"].as_f64().unwrap());

    let by_message = |node: Process| -> BTreeMap<String, Value> {
        node.signal("TERM");
        let log = node.finish().expect(0).stderr;
        assert!(!log.contains(SECRET));
        let lines = log.lines().map(|line| line.parse::<Value>().expect(line));
        lines.map(|line| (line["message"].as_str().unwrap().to_owned(), line)).collect()
    };
    let worker = by_message(cluster.workers.pop().unwrap());
    let coordinator = by_message(cluster.coordinator);
    for (line, node, is_of_batch) in [
        (&coordinator["a job has started"], "coordinator", false),
        (&coordinator["a batch has failed"], "coordinator", true),
        (&coordinator["a batch starts again"], "coordinator", true),
        (&coordinator["a job has ended"], "coordinator", false),
        (&worker["a batch has ended"], "w1", true),
    ] {
        assert!(line["job"] == summary["id"] && line["node"] == node, "{line}");
        assert!(line["batch"].is_u64() == is_of_batch && line["time"].is_string(), "{line}");
    }
    assert_eq!(coordinator["a batch starts again"]["worker"], "w1");
    assert_eq!(coordinator["a job has ended"]["status"], "done");
    assert!(worker.contains_key("joined") && worker.contains_key("left"));
}
