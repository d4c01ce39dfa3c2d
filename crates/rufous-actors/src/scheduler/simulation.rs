//! Seeded fault schedules, played against the scheduler. Times are in milliseconds.

mod audit;
mod cluster;
mod scenario;

use self::cluster::Cluster;
use self::scenario::Scenario;

const SCHEDULES: u64 = 10_000;
const THREADS: u64 = 4;

#[test]
fn every_batch_is_settled_exactly_once_under_faults() {
    let play_share = |first: u64| {
        for seed in (first..SCHEDULES).step_by(THREADS as usize) {
            if let Err(breach) = Cluster::new(Scenario::new(seed)).play() {
                panic!("seed {seed}: {breach}\n{:?}", Scenario::new(seed));
            }
        }
    };
    std::thread::scope(|scope| {
        for first in 0..THREADS {
            scope.spawn(move || play_share(first));
        }
    });
}

#[test]
fn without_fencing_a_batch_is_settled_twice() {
    let breach = (1..500).find_map(|seed| {
        let mut cluster = Cluster::new(Scenario::new(seed));
        cluster.scheduler.skips_fencing = true;
        cluster.play().err()
    });
    let breach = breach.expect("the simulation notices that the fence is gone");
    assert!(breach.contains("settled twice"), "{breach}");
}
