//! How long a killed or frozen worker's batches take to run elsewhere, with default settings.

use std::time::{Duration, Instant};

use rufous_tests::{Cluster, Folder, Service, ranked};
use serde_json::json;

const RUNS: usize = 5;

/// From the signal to the first request that the service gets a second time.
fn failover(signal: &str) -> Duration {
    let (tell, repeated) = std::sync::mpsc::channel();
    let seen = std::sync::Mutex::new(std::collections::HashSet::new());
    let service = Service::start(move |request| {
        if !seen.lock().unwrap().insert(request.target.clone()) {
            _ = tell.send(request.at);
        }
        std::thread::sleep(Duration::from_millis(20));
        ranked(request)
    });
    // The first worker takes the only batch, and the second then stands by.
    let folder = Folder::with_job(&service.url(), 1, 1000, json!({}));
    let mut cluster = Cluster::start(&folder, 1);
    let _run = cluster.submit();
    service.wait_for(100);
    cluster.add_worker();
    let start = Instant::now();
    cluster.workers[0].signal(signal);
    repeated.recv().unwrap() - start
}

fn main() {
    for (signal, fate) in [("KILL", "killed"), ("STOP", "frozen")] {
        let mut times: Vec<_> = (0..RUNS).map(|_| failover(signal)).collect();
        times.sort();
        println!(
            "{fate}: median {:.2?}, longest {:.2?}, of {RUNS} runs",
            times[RUNS / 2],
            times[RUNS - 1]
        );
    }
}
