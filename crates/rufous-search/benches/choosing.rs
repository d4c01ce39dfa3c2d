//! What choosing costs for each request, on one thread, and what it finds among 10^10 settings.

#[path = "../tests/simulation/mod.rs"]
mod simulation;

use std::time::Duration;

use rufous_search::Strategy;
use simulation::{Service, Shown, winner};

/// Linux's count of the time that this thread has run.
fn cpu_time() -> Duration {
    let counts =
        std::fs::read_to_string("/proc/self/schedstat").expect("this benchmark needs Linux");
    Duration::from_nanos(counts.split(' ').next().unwrap().parse().unwrap())
}

/// Linux's count of the most memory that this process has held so far.
fn peak_megabytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this benchmark needs Linux");
    let kilobytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
    kilobytes.unwrap().parse::<u64>().unwrap() / 1024
}

fn main() {
    println!(
        "| Queries | Budget | CPU for each request | Peak memory | Adaptive's DCG@5 | Random's |"
    );
    println!("|---|---|---|---|---|---|");
    // Each case needs more memory than the one before, so the peak is its own.
    for (queries, each) in [(225, 10), (225, 40), (225, 200), (5000, 8), (5000, 20)] {
        let (service, budget) = (Service::new(10, queries, 1), queries as u64 * each);
        let [(adaptive, cost), (random, _)] =
            [(Strategy::Adaptive, Shown::IdsAndScores), (Strategy::Random, Shown::MetricOnly)].map(
                |(strategy, shown)| {
                    let (search, start) = (service.search(strategy, budget, 1), cpu_time());
                    let seen = service.run(&search, shown);
                    (winner(&search, &seen).1, (cpu_time() - start) / seen.len() as u32)
                },
            );
        let (cost, memory) = (cost.as_micros(), peak_megabytes());
        println!(
            "| {queries} | {budget} | {cost} µs | {memory} MB | {adaptive:.3} | {random:.3} |"
        );
    }
}
