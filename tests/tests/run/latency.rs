//! The latency of the finalists and the baseline, measured in turns.

use std::collections::BTreeSet;

use rufous_tests::{Folder, Reply, Request, Service};
use serde_json::{Value, json};

/// Answers as Solr does, with `d19` at a rank and its own time in milliseconds.
fn timed(rank: usize, millis: f64) -> Reply {
    let ids = (1..rank).map(|filler| format!("x{filler}")).chain(["d19".to_owned()]);
    let docs = Vec::from_iter(ids.map(|id| json!({ "id": id })));
    Reply::json(
        json!({ "responseHeader": { "QTime": millis.round() }, "response": { "docs": docs } }),
    )
}

/// The higher `p0`, the better. From 3 on it is 60% slower. Queries differ in cost, and the load
/// falls to a fifth as the run goes on.
fn drifting(request: &Request) -> Reply {
    let p0: usize = request.param("p0").parse().unwrap();
    let cost = 40.0 + request.param("q")[1..].parse::<f64>().unwrap();
    let load = 1.0 + 4.0 / (1.0 + request.number as f64 / 300.0);
    timed(10 - p0, cost * load * if p0 >= 3 { 1.6 } else { 1.0 })
}

fn job(service: &Service, fields: Value) -> Folder {
    Folder::with_search(&service.url(), 30, 1, fields)
}

#[test]
fn a_better_setting_that_is_slower_is_shown_to_be_while_the_load_drifts() {
    let service = Service::start(drifting);
    let folder = job(&service, json!({ "latency": true }));
    assert_eq!(folder.run_line("check job.json --json").expect(0).json()["requests"], 300 + 600);
    let report = folder.run_job(&[]).expect(0).json();
    assert_eq!([&report["requests"], &report["scored"]], [900, 300]);
    let latency = &report["leaderboard"]["latency"];
    let (best, baseline) = (&latency["settings"][0], &latency["settings"][5]);
    assert_eq!(
        [&latency["clock"], &best["params"]["p0"], &baseline["params"]["p0"]],
        ["engine", "9", "0"]
    );
    let [low, high] = [0, 1].map(|end| best["interval"][end].as_f64().unwrap());
    assert!(1.58 < low && high < 1.62, "{best}");
    assert_eq!([&best["answers"], &baseline["ratio"]], [&json!(100), &Value::Null]);
    assert!(
        folder.run_line("best out").expect(0).stdout.contains("It is 60% slower than the baseline")
    );
    assert!(
        folder
            .run_line("report out -o -")
            .expect(0)
            .stdout
            .contains("Median latency and mean score")
    );

    for turn in service.requests()[300..].chunks(6) {
        let distinct =
            |name| BTreeSet::from_iter(turn.iter().map(|request| request.param(name))).len();
        assert_eq!([distinct("q"), distinct("p0")], [1, 6]);
    }
    let rows = folder.export("out");
    assert!(rows.len() == 300 && rows.iter().all(|row| row["latencyMs"].is_number()));
    folder
        .run(&["compare", "out", "--require", "latency.p50 <= baseline * 1.5"])
        .expect(1)
        .says("latency.p50 is");
    folder.run(&["compare", "out", "--require", "latency.p50 <= baseline * 1.7"]).expect(0);
    folder
        .run(&["compare", "out", "--after", "p0=1", "--require", "latency.max < 9s"])
        .expect(1)
        .says("undecided");

    // Neither a resume nor a rescore measures again, and the rescore keeps the measurement.
    folder.run_job(&["--resume"]).expect(0);
    assert_eq!(
        folder.run_line("rescore out --json").expect(0).json()["leaderboard"]["latency"],
        *latency
    );
    assert_eq!(service.count(), 900);
}

#[test]
fn one_request_is_in_flight_at_a_time_and_the_round_trip_stands_in_for_a_missing_time() {
    let service = Service::start(|request: &Request| {
        // Work that takes a while, so that requests which were sent together would meet here.
        std::hint::black_box((0..200_000_u64).fold(0, |sum, it| sum ^ std::hint::black_box(it)));
        rufous_tests::at_rank(10 - request.param("p0").parse::<usize>().unwrap())
    });
    // A second run reuses every ranking, and so sends nothing but its latency rounds.
    let folder = job(
        &service,
        json!({ "latency": { "finalists": 2, "requests": 20 }, "freshness": { "policy": "never" } }),
    );
    let first = folder.run_job(&[]).expect(0).json();
    assert_eq!(
        [&first["requests"], &first["leaderboard"]["latency"]["clock"]],
        [&json!(360), &json!("round trip")]
    );

    service.forget_most_in_flight();
    assert_eq!(folder.run_job(&[]).expect(0).json()["requests"], 60);
    assert_eq!(service.most_in_flight(), 1);
}

#[test]
fn a_guardrail_on_latency_measures_further_heats_until_one_meets_it() {
    let service = Service::start(drifting);
    let folder = job(&service, json!({ "require": "latency.p90 <= baseline * 1.3" }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!([&board["best"]["params"]["p0"], &board["ruledOut"][0]["params"]["p0"]], ["2", "9"]);
    assert_eq!(
        [&board["verdict"]["beatsBaseline"], &board["ruledOut"][0]["breaks"][0]["measured"]],
        [true; 2]
    );
    assert_eq!(board["verdict"]["guardrails"][0]["ruledOut"], 7);
}

#[test]
fn whole_milliseconds_that_are_too_few_give_way_to_the_round_trip() {
    let service =
        Service::start(|request: &Request| timed(1, f64::from(request.param("p0") != "0")));
    let folder = job(&service, json!({ "latency": { "finalists": 1, "requests": 20 } }));
    let latency = folder.run_job(&[]).expect(0).json()["leaderboard"]["latency"].take();
    assert_eq!(
        [&latency["clock"], &latency["engineTooQuick"]],
        [&json!("round trip"), &json!(true)]
    );
    assert!(folder.run_line("best out").stdout.contains("result cache"));
}

#[test]
fn a_service_without_a_preset_names_its_own_time() {
    let service =
        Service::start(|_| Reply::json(json!({ "ids": ["d19"], "stats": { "ms": 0.25 } })));
    let fields =
        json!({ "engine": null, "ids": "$.ids", "engineTime": "$.stats.ms", "latency": true });
    let latency =
        job(&service, fields).run_job(&[]).expect(0).json()["leaderboard"]["latency"].take();
    assert_eq!(
        [&latency["clock"], &latency["settings"][0]["p50"]],
        [&json!("engine"), &json!(0.25)]
    );
}

#[test]
fn a_fresh_read_keeps_the_measurement() {
    let service = Service::start(drifting);
    let folder = job(&service, json!({ "require": "latency.p90 <= baseline * 1.3" }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    folder.run_line("fresh add out --policy always").expect(0);
    let fresh = folder.run_line("best out --fresh --json").expect(0).says("Recomputed").json();
    assert_eq!([&fresh["latency"], &fresh["best"]], [&board["latency"], &board["best"]]);
}

#[test]
fn a_guardrail_is_undecided_where_labels_came_after_the_run() {
    let service = Service::start(drifting);
    let queries = Vec::from_iter((0..30).map(|query| format!("q{query}")));
    let folder = job(
        &service,
        json!({ "require": "latency.p90 < 1s", "judgements": null, "queries": queries }),
    );
    folder.run_job(&[]).expect(0);
    let verdict = folder.run_line("rescore out --judgements qrels.txt --json").expect(0).json()["leaderboard"]["verdict"].take();
    assert_eq!(
        [&verdict["beatsBaseline"], &verdict["guardrails"][0]["met"]],
        [&json!(false), &Value::Null]
    );
    assert!(
        folder
            .run_line("best out")
            .expect(0)
            .stdout
            .contains("No answer yet, since latency was not measured")
    );
}

#[test]
fn a_setting_is_not_quick_by_failing() {
    let service = Service::start(|request: &Request| match request.param("p0") {
        "9" if request.number >= 300 && request.param("q") < "q2" => Reply::status(400, "too slow"),
        _ => drifting(request),
    });
    let folder = job(&service, json!({ "require": "latency.p90 <= 2s" }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(
        [&board["best"]["params"]["p0"], &board["latency"]["settings"][0]["p90"]],
        [&json!("8"), &json!(10_000.0)]
    );
}

#[test]
fn a_search_filters_its_finalists_before_the_hold_out_and_within_its_budget() {
    let service = Service::start(|request: &Request| {
        let value = |name| request.param(name).parse::<usize>().unwrap();
        let rank =
            1 + value("p0").abs_diff(6) + value("p1").abs_diff(6) + usize::from(value("p2") == 0);
        timed(rank, if value("p2") == 0 { 10.0 } else { 30.0 })
    });
    let search = json!({ "strategy": "adaptive", "budget": 1500 });
    let fields = json!({ "require": "latency.p90 <= 20ms", "search": search });
    let folder = Folder::with_search(&service.url(), 40, 3, fields);
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(board["best"]["params"], json!({ "p0": "6", "p1": "6", "p2": "0" }));
    assert_eq!(
        [&board["search"]["heldOutBest"], &board["verdict"]["beatsBaseline"]],
        [&json!(0.5), &json!(true)]
    );
    assert!(service.count() <= 1500);
}

#[test]
fn a_federated_search_takes_as_long_as_its_slowest_source() {
    let service = Service::start(|request: &Request| {
        timed(1, if request.param("source") == "a" { 7.0 } else { 11.0 })
    });
    let folder = Folder::with_sources(&service.url(), 20, 2, json!({ "latency": true }));
    let latency = folder.run_job(&[]).expect(0).json()["leaderboard"]["latency"].take();
    assert_eq!([&latency["settings"][0]["p50"], &latency["settings"][1]["max"]], [11.0; 2]);
}
