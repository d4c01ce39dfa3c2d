//! What choosing costs for each request, on one thread, and what it finds among 10^10 settings.

#[path = "../tests/simulation/mod.rs"]
mod simulation;

use std::time::Duration;

use rufous_search::Strategy;
use simulation::{Service, run, winner};

/// Linux's count of the time that this thread has run.
fn cpu_time() -> Duration {
    let counts =
        std::fs::read_to_string("/proc/self/schedstat").expect("this benchmark needs Linux");
    Duration::from_nanos(counts.split(' ').next().unwrap().parse().unwrap())
}

fn main() {
    println!(
        "| Queries | Budget | CPU for each request | Adaptive's DCG@5 | Random's |\n|---|---|---|---|---|"
    );
    for (queries, each) in [(225, 10), (225, 40), (225, 200), (5000, 4), (5000, 20)] {
        let (service, budget) = (Service::new(10, queries, 1), queries as u64 * each);
        let [(adaptive, cost), (random, _)] =
            [Strategy::Adaptive, Strategy::Random].map(|strategy| {
                let (search, start) = (service.search(strategy, budget, 1), cpu_time());
                let seen = run(&search, Vec::new(), |pair| service.score(pair));
                (winner(&search, &seen).1, (cpu_time() - start) / seen.len() as u32)
            });
        println!(
            "| {queries} | {budget} | {} µs | {adaptive:.3} | {random:.3} |",
            cost.as_micros()
        );
    }
}
