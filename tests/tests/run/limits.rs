//! The service is protected.

use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rufous_tests::{Folder, Reply, Request, Service, ranked};
use serde_json::json;

#[test]
fn a_fixed_concurrency_is_reached_and_never_passed() {
    for (concurrency, most) in [(None, 32), (Some(3), 3), (Some(20), 20)] {
        let limits = json!({ "concurrency": concurrency, "adaptive": false });
        // Past the preflight, answers are held until that many requests are there together.
        let together = Barrier::new(most);
        let service = Service::start(move |request| {
            if (200..200 + most).contains(&request.number) {
                together.wait();
            }
            ranked(request)
        });
        Folder::with_job(&service.url(), 4, 200, json!({ "limits": limits }))
            .run_job(&[])
            .expect(0);
        assert_eq!((service.most_in_flight(), service.count()), (most, 800));
    }
}

fn after_20_ms(request: &Request) -> Reply {
    std::thread::sleep(Duration::from_millis(20));
    ranked(request)
}

#[test]
fn a_service_with_room_gets_the_default_ceiling() {
    let service = Service::start(after_20_ms);
    Folder::with_job(&service.url(), 4, 1000, json!({})).run_job(&[]).expect(0);
    assert_eq!((service.most_in_flight(), service.count()), (32, 4000));
}

#[test]
fn a_service_that_refuses_more_than_four_at_once_is_seldom_sent_more() {
    let in_flight = AtomicUsize::new(0);
    let service = Service::start(move |request| {
        let has_room = in_flight.fetch_add(1, Ordering::SeqCst) < 4;
        let reply = if has_room { after_20_ms(request) } else { Reply::status(429, "") };
        in_flight.fetch_sub(1, Ordering::SeqCst);
        reply
    });
    let summary = Folder::with_job(&service.url(), 4, 200, json!({})).run_job(&[]).expect(0).json();
    assert!(service.count() < 900, "{}", service.count());
    assert!(summary["concurrency"][service.url()].as_u64().unwrap() <= 5, "{summary}");
}

#[test]
fn the_rate_is_never_passed() {
    let service = Service::start(ranked);
    let folder =
        Folder::with_job(&service.url(), 10, 10, json!({ "limits": { "requestsPerSecond": 50 } }));
    let start = std::time::Instant::now();
    folder.run_job(&[]).expect(0);
    for request in service.requests() {
        assert!(request.at - start >= Duration::from_millis(20) * request.number as u32);
    }
}

#[test]
fn equal_requests_are_sent_once() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(
        &service.url(),
        1,
        1,
        json!({ "params": { "q": "{{query}}", "w": "{{w|lower}}" }, "grid": { "w": ["a", "A", "b"] } }),
    );
    let summary = folder.run_job(&[]).expect(0).json();
    assert_eq!([&summary["scored"], &summary["requests"]], [3, 2]);
    assert_eq!(service.count(), 2);
}

#[test]
fn the_queries_of_other_beir_splits_are_not_sent() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 1, 2, json!({ "queries": "queries.jsonl" }));
    folder.write(
        "queries.jsonl",
        "{\"_id\":\"1\",\"text\":\"lamp\"}\n{\"_id\":\"2\",\"text\":\"desk\"}\n",
    );
    folder.write("qrels.txt", "query-id\tcorpus-id\tscore\n2\td19\t1\n");
    folder.run_job(&["--no-preflight"]).expect(0).says("1 of 2 queries are not in the split");
    assert_eq!(
        service.requests().iter().map(|request| request.param("q")).collect::<Vec<_>>(),
        ["desk", "desk"]
    );
}
