//! What the coordinator and the service have to bear.

use std::time::Duration;

use rufous_tests::{Cluster, Folder, Process, Relay, Service, ranked};
use serde_json::json;

/// All bytes from the worker during the job, TLS and heartbeats included, over its batches.
fn bytes_per_batch(batch_size: usize, return_rows: bool) -> usize {
    let service = Service::start(ranked);
    // An adaptive load's readings go by the clock, so on a slow machine a batch would get more of them.
    let fields = json!({ "limits": { "adaptive": false }, "batchSize": batch_size, "expectResultsFromBatchCalculations": return_rows, "metrics": ["nDCG@10", "P@4", "RR", "ERR@10"] });
    let folder = Folder::with_job(
        &service.url(),
        20_000 / batch_size.max(1000),
        batch_size.max(1000),
        fields,
    );
    let mut cluster = Cluster::start(&folder, 0);
    let link = Relay::to(&cluster.listen);
    cluster.add_worker_through(&link.address);
    let before = link.sent().len();
    let batches = cluster.submit().finish().expect(0).json()["batches"].as_u64().unwrap() as usize;
    assert!(!link.sent().windows(5).any(|bytes| bytes == b".part"), "the link is not encrypted");
    let bytes = (link.sent().len() - before) / batches;
    println!(
        "batches of {batch_size}, rows returned: {return_rows}: {bytes} bytes each, over {batches} batches"
    );
    bytes
}

#[test]
fn only_a_small_summary_comes_back_unless_rows_are_asked_for() {
    for batch_size in [100, 1000, 5000] {
        assert!(bytes_per_batch(batch_size, false) < 2048);
    }
    assert!(bytes_per_batch(1000, true) > 1000 * 4 * 8);
}

/// Two jobs on four workers, one of which freezes.
fn two_jobs(service: &Service, limits: serde_json::Value) {
    let folder =
        Folder::with_job(&service.url(), 30, 60, json!({ "limits": limits, "batchSize": 60 }));
    folder.write("other.json", folder.read("job.json").replace("shop", "other"));
    let mut cluster = Cluster::start(&folder, 4);
    let runs = [cluster.submit(), Process::spawn(&mut cluster.run_command("other.json"))];
    service.wait_for(600);
    loop {
        let jobs = cluster.jobs(&[]);
        let jobs = jobs.as_array().unwrap();
        assert!(jobs.iter().all(|job| job["status"] == "running"), "a job starves: {jobs:?}");
        if jobs.iter().filter(|job| job["scored"] != 0).count() == 2 {
            break;
        }
    }
    assert_ne!(cluster.jobs(&["nodes"])[0]["batches"], 0);
    cluster.workers[0].signal("STOP");
    cluster.coordinator.wait_for("it fell silent");
    runs.into_iter().for_each(|run| drop(run.finish().expect(0)));
}

#[test]
fn requests_in_flight_never_pass_the_limit() {
    // Slow enough for every permit to be in use at once.
    let service = Service::start(|request| {
        std::thread::sleep(Duration::from_millis(40));
        ranked(request)
    });
    two_jobs(&service, json!({ "concurrency": 12 }));
    assert_eq!(service.most_in_flight(), 12);
}

#[test]
fn the_rate_is_never_passed_by_a_tenth() {
    let service = Service::start(ranked);
    two_jobs(&service, json!({ "requestsPerSecond": 200 }));
    let mut times: Vec<_> = service.requests().iter().map(|request| request.at).collect();
    times.sort();
    let in_window = |(index, at): (usize, &std::time::Instant)| {
        times.partition_point(|other| *other < *at + Duration::from_secs(2)) - index
    };
    let most = times.iter().enumerate().map(in_window).max().unwrap();
    let seconds = (times[times.len() - 1] - times[0]).as_secs_f64();
    println!(
        "limit 200/s: {:.0}/s in the busiest 2 s, {:.0}/s over {seconds:.1} s",
        most as f64 / 2.0,
        times.len() as f64 / seconds
    );
    assert!(most <= 440, "{most} requests in 2 s");
}
