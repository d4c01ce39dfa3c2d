//! How well real processes use a service: adaptive concurrency, more workers, and the coordinator's cost.
//! An argument picks the measurements whose names hold it.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rufous_tests::{Cluster, Folder, Process, Reply, Service};
use serde_json::{Value, json};

const LATENCY: Duration = Duration::from_millis(20);
const SERVERS: usize = 16;

fn hits() -> Reply {
    Reply::solr((10..20).map(|number| format!("d{number}")))
}

/// Serves `SERVERS` requests at once and queues the rest. Its list has each request's time there.
fn queueing(cost: Duration) -> (Service, Arc<Mutex<Vec<Duration>>>) {
    let (free_at, latencies) =
        (Mutex::new([Instant::now(); SERVERS]), Arc::<Mutex<Vec<_>>>::default());
    let (noted, reply) = (latencies.clone(), hits());
    let service = Service::start(move |request| {
        let done_at = {
            let mut free_at = free_at.lock().unwrap();
            let first = free_at.iter_mut().min().unwrap();
            *first = request.at.max(*first) + cost;
            *first
        };
        std::thread::sleep(done_at.saturating_duration_since(Instant::now()));
        noted.lock().unwrap().push(request.at.elapsed());
        reply.clone()
    });
    (service, latencies)
}

fn unlimited(latency: Duration) -> Service {
    let reply = hits();
    Service::start(move |_| {
        std::thread::sleep(latency);
        reply.clone()
    })
}

/// Over the whole job, with its preflight and ramp.
fn throughput(summary: &Value) -> f64 {
    summary["scored"].as_f64().unwrap() / summary["seconds"].as_f64().unwrap()
}

fn capacity(cost: Duration) -> f64 {
    SERVERS as f64 / cost.as_secs_f64()
}

fn workers() {
    let [one, four] = [1, 4].map(|workers| {
        let service = unlimited(LATENCY);
        let fields = json!({ "limits": { "concurrency": 10_000 }, "batchSize": 5 });
        let folder = Folder::with_job(&service.url(), 20 * workers, 100, fields);
        let mut cluster = Cluster::start(&folder, 0);
        for _ in 0..workers {
            let mut command = cluster.worker_command(&cluster.listen);
            cluster.workers.push(Process::spawn(command.args(["--slots", "1"])));
            cluster.coordinator.wait_for("a worker has joined");
        }
        throughput(&cluster.submit().finish().expect(0).json())
    });
    println!("1 worker {one:.0}/s, 4 workers {four:.0}/s: {:.2} times", four / one);
}

fn sixteen() {
    for limits in [json!(null), json!({ "adaptive": false })] {
        let (service, latencies) = queueing(LATENCY);
        let folder = Folder::with_job(&service.url(), 80, 100, json!({ "limits": limits }));
        let summary = folder.run_job(&[]).expect(0).json();
        let mut latencies = latencies.lock().unwrap();
        latencies.sort();
        println!(
            "limits {limits}: {:.1}% of capacity, median latency {:.2} times the unloaded, {}",
            100.0 * throughput(&summary) / capacity(LATENCY),
            latencies[latencies.len() / 2].div_duration_f64(LATENCY),
            summary["concurrency"]
        );
    }
}

fn slow_replica() {
    let costs = [LATENCY, 10 * LATENCY];
    let services = costs.map(|cost| queueing(cost).0);
    let urls = services.each_ref().map(|service| format!("{}/select", service.url()));
    let folder = Folder::with_job("", 100, 100, json!({ "url": urls }));
    let summary = folder.run_job(&[]).expect(0).json();
    let ratio = costs.map(capacity).iter().sum::<f64>() / throughput(&summary);
    println!("one of two ten times slower: {ratio:.3} times the ideal, {}", summary["concurrency"]);
}

/// The worker's CPU is the bottleneck.
fn quick() {
    for is_adaptive in [false, true] {
        let service = unlimited(Duration::ZERO);
        let fields = json!({ "limits": { "adaptive": is_adaptive } });
        let folder = Folder::with_job(&service.url(), 20, 1000, fields);
        let cluster = Cluster::start(&folder, 1);
        let summary = cluster.submit().finish().expect(0).json();
        println!(
            "adaptive {is_adaptive}: {:.0}/s, {:.0?} of CPU for a request, {}",
            throughput(&summary),
            (cluster.coordinator.cpu() + cluster.workers[0].cpu()) / 20_000,
            summary["concurrency"]
        );
    }
}

fn coordinator() {
    for (batch_size, queries) in [(10, 5), (1000, 20)] {
        let service = unlimited(Duration::ZERO);
        let folder =
            Folder::with_job(&service.url(), queries, 1000, json!({ "batchSize": batch_size }));
        let cluster = Cluster::start(&folder, 4);
        let before = cluster.coordinator.cpu();
        let run = cluster.submit();
        // The wrap-up is the job's cost, and no batch's.
        service.wait_for(queries * 1000);
        let spent = cluster.coordinator.cpu() - before;
        let batches = run.finish().expect(0).json()["batches"].as_u64().unwrap() as u32;
        println!("batches of {batch_size}: {:.2?} of the coordinator's CPU each", spent / batches);
    }
}

fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    let measurements: [(&str, fn()); 5] = [
        ("workers", workers),
        ("sixteen", sixteen),
        ("slow-replica", slow_replica),
        ("quick", quick),
        ("coordinator", coordinator),
    ];
    for (name, measure) in measurements {
        if filter.as_ref().is_none_or(|filter| name.contains(filter)) {
            measure();
        }
    }
}
