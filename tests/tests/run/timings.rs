//! Stage timings and latencies. Only lower bounds are asserted, which no busy machine can break.

use std::time::Duration;

use rufous_tests::{Folder, Reply, Service, ranked};
use serde_json::json;

#[test]
fn latency_is_told_by_setting_and_connection_and_time_by_stage() {
    let slow_setting = |request: &rufous_tests::Request| match request.param("w") {
        "2" => {
            std::thread::sleep(Duration::from_millis(50));
            ranked(request)
        }
        "3" => Reply::status(400, "no"),
        _ => ranked(request),
    };
    let services = [Service::start(slow_setting), Service::start(slow_setting)];
    let urls = services.each_ref().map(|service| format!("{}/select", service.url()));
    let folder = Folder::with_job(&services[0].url(), 20, 15, json!({ "url": urls }));
    let summary = folder.run_job(&[]).expect(3).json()["timings"].clone();

    let stages = summary["stages"].as_object().unwrap();
    assert_eq!(Vec::from_iter(stages.keys()), ["build", "wait", "read", "parse", "score", "write"]);
    assert!(stages.values().all(|seconds| seconds.as_f64().unwrap() > 0.0));
    assert!(stages["wait"].as_f64().unwrap() >= 20.0 * 0.05);
    for (service, connection) in services.iter().zip(summary["connections"].as_array().unwrap()) {
        let answered =
            service.requests().iter().filter(|request| request.param("w") != "3").count();
        assert_eq!(
            (&connection["address"], &connection["answers"]),
            (&json!(service.url()), &json!(answered))
        );
    }

    let stored = folder.run(&["timings", "out/shop", "--json"]).expect(0).json();
    assert_eq!(
        (&stored["stages"], &stored["connections"]),
        (&summary["stages"], &summary["connections"])
    );
    let settings = stored["settings"].as_array().unwrap();
    assert_eq!(settings.len(), 14);
    let slow = settings.iter().find(|setting| setting["params"]["w"] == "2").unwrap();
    assert!(slow["answers"] == 20 && slow["p50"].as_f64().unwrap() >= 49.0);
    assert!(folder.run(&["timings", "out/shop"]).expect(0).stdout.contains("w=2"));
}
