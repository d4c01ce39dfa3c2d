//! `require`, in a job and on the reading commands.

use rufous_tests::{Folder, Request, Service, at_rank, tiered};
use serde_json::{Value, json};

const HEAD: &str = "RR[tier=head] >= baseline - 0.01";

fn best(folder: &Folder, more: &[&str]) -> Value {
    folder.run(&[&["best", "out", "--json"], more].concat()).expect(0).json()
}

fn params(p0: u8, p1: u8) -> Value {
    json!({ "p0": p0.to_string(), "p1": p1.to_string() })
}

#[test]
fn a_whole_grid_picks_the_best_setting_that_keeps_the_head_safe() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(
        &service.url(),
        24,
        2,
        json!({ "require": [HEAD, "Empty <= baseline"] }),
    );
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(board, best(&folder, &[]));
    assert_eq!(
        [&board["best"]["params"], &board["ruledOut"][0]["params"]],
        [&params(4, 6), &params(8, 6)]
    );
    assert_eq!(
        board["ruledOut"][0]["breaks"][0]["reason"],
        "RR[tier=head] is 0.2000 against the baseline's 1.0000"
    );
    assert_eq!(
        (&board["verdict"]["beatsBaseline"], &board["best"]["metrics"]["Empty"]),
        (&json!(true), &json!(0.0))
    );

    let [head, empty] = [0, 1].map(|index| &board["verdict"]["guardrails"][index]);
    let lead =
        board["ruledOut"][0]["value"].as_f64().unwrap() - board["best"]["value"].as_f64().unwrap();
    assert_eq!(
        [&head["met"], &head["ruledOut"], &head["cost"]],
        [&json!(true), &json!(50), &json!(lead)]
    );
    assert_eq!([&head["bestWithout"], &empty["cost"]], [&params(8, 6), &json!(0.0)]);
    let text = folder.run_line("best out").expect(0).stdout;
    for words in
        ["Use p0=4 p1=6", "It rules out 50 of 100 settings, and costs", "breaks RR[tier=head]"]
    {
        assert!(text.contains(words), "{words} in\n{text}");
    }
    assert!(folder.run_line("report out -o -").expect(0).stdout.contains("It rules out 50 of 100"));
    let exported = folder.run_line("export out --setting best").expect(0).stdout;
    assert!(exported.lines().all(|line| line.contains(r#""params":{"p0":"4","p1":"6"}"#)));
}

#[test]
fn other_guardrails_are_tried_without_a_request() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(&service.url(), 24, 2, json!({ "require": HEAD }));
    folder.run_job(&[]).expect(0);
    let sent = service.count();
    assert_eq!(best(&folder, &["--no-guardrails"])["best"]["params"], params(8, 6));
    assert_eq!(best(&folder, &["--require", "worstDrop <= 0.5"])["best"]["params"]["p0"], "4");
    assert_eq!(
        best(&folder, &["--require", "rr[TIER=Head] >= 0.25 and RR[tier!=head] > 0.3"])["best"]["params"],
        params(7, 6)
    );
    folder
        .run(&["best", "out", "--require", "nDCG@3 > 0"])
        .expect(2)
        .says("did not compute nDCG@3")
        .says("rescore");
    folder.run(&["best", "out", "--require", "latency.p90 < 5"]).expect(2).says("latency: true");

    // A rescore keeps the metrics that the guardrails name.
    let rescored = folder.run_line("rescore out --metric P@4 --json").expect(0).json();
    assert_eq!(rescored["leaderboard"]["verdict"]["guardrails"][0]["met"], true);
    assert_eq!(service.count(), sent);
}

#[test]
fn it_says_so_when_nothing_meets_them_or_the_baseline_does_not() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(
        &service.url(),
        12,
        2,
        json!({ "require": [HEAD, "RR[tier=tail] >= 0.5"] }),
    );
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!([&board["best"], &board["verdict"]["beatsBaseline"]], [&Value::Null, &json!(false)]);
    let refused =
        folder.run_line("best out").expect(1).says("no setting is shown to meet the guardrails");
    assert!(
        refused
            .stdout
            .contains("No setting is shown to meet the guardrails.\nBest mean: p0=8 p1=6")
    );
    folder.run_line("compare out").expect(2).says("none meets the guardrails");
    folder.run_line("report out").expect(0);

    let forced = folder.run(&["best", "out", "--require", "RR[tier=head] <= 0.5"]).expect(0).stdout;
    assert!(
        forced.contains("Use p0=8 p1=6") && forced.contains("The baseline breaks a guardrail"),
        "{forced}"
    );
}

#[test]
fn a_search_finds_the_best_setting_within_the_guardrail() {
    let service = Service::start(tiered);
    for (seed, guardrail) in [(1, HEAD), (2, HEAD), (3, "worstDrop <= 0.1")] {
        let search = json!({ "strategy": "adaptive", "budget": 1500, "seed": seed });
        let folder = Folder::with_tiers(
            &service.url(),
            60,
            3,
            json!({ "require": guardrail, "search": search }),
        );
        let report = folder.run_job(&[]).expect(0).json();
        let board = &report["leaderboard"];
        assert_eq!(
            board["best"]["params"],
            json!({ "p0": "4", "p1": "6", "p2": "6" }),
            "seed {seed}"
        );
        let outcome = &board["verdict"]["guardrails"][0];
        assert_eq!(
            [&outcome["met"], &outcome["metHeldOut"], &board["verdict"]["beatsBaseline"]],
            [true; 3]
        );

        assert!(report["requests"].as_u64().unwrap() <= 1500);
    }
}

#[test]
fn a_search_estimates_what_a_guardrail_costs() {
    // The tail's rank goes from 10 to 1 along `p0`, and from 5 on the head's is 2.
    let service = Service::start(|request: &Request| {
        let (p0, query): (usize, usize) =
            (request.param("p0").parse().unwrap(), request.param("q")[1..].parse().unwrap());
        let rank = if query % 4 == 0 { 1 + p0 / 5 } else { 10 - p0 };
        at_rank(rank + usize::from(request.param("p1") == "9"))
    });
    let search = json!({ "strategy": "adaptive", "budget": 1000, "holdout": 0 });
    let folder =
        Folder::with_tiers(&service.url(), 40, 2, json!({ "require": HEAD, "search": search }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let outcome = &board["verdict"]["guardrails"][0];
    assert_eq!([&board["best"]["params"]["p0"], &outcome["bestWithout"]["p0"]], ["4", "9"]);
    assert!((outcome["cost"].as_f64().unwrap() - 0.5).abs() < 0.1, "{outcome}");
}

#[test]
fn a_guardrail_that_only_a_held_out_query_breaks_withholds_the_claim() {
    let search = json!({ "strategy": "random", "budget": 250 });
    let fields = json!({ "require": "worstDrop <= 0.3", "search": search });
    let plain =
        Service::start(|request: &Request| at_rank(if request.param("p0") == "0" { 2 } else { 1 }));
    let folder = Folder::with_tiers(&plain.url(), 40, 1, fields.clone());
    assert_eq!(
        folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"]["beatsBaseline"],
        true
    );
    let held_out =
        folder.export("out").into_iter().find(|row| row["heldOut"] == true).unwrap()["query"]
            .take();

    let service = Service::start(move |request: &Request| match request.param("p0") {
        "0" => at_rank(2),
        _ if held_out == request.param("q") => at_rank(10),
        _ => at_rank(1),
    });
    let folder = Folder::with_tiers(&service.url(), 40, 1, fields);
    let verdict = folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"].take();
    assert!(verdict["gain"]["low"].as_f64().unwrap() > 0.0);
    assert_eq!([&verdict["beatsBaseline"], &verdict["guardrails"][0]["met"]], [false; 2]);
    assert!(
        folder
            .run_line("best out")
            .stdout
            .contains("Keep the baseline, p0=0: the best setting breaks a guardrail")
    );
}

#[test]
fn compare_gates_on_guardrails() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(&service.url(), 12, 2, json!({}));
    folder.run_job(&[]).expect(0);
    let compare =
        |more: &[&str]| folder.run(&[&["compare", "out", "--require", HEAD], more].concat());
    compare(&["--after", "p0=4"]).expect(0);
    let failed =
        compare(&["--require", "RR > baseline", "--junit", "gates.xml", "--json"]).expect(1);
    let gates =
        failed.says("RR[tier=head] is 0.2000 against the baseline's 1.0000").json()["gates"].take();
    assert_eq!(
        [&gates[0]["passed"], &gates[1]["passed"], &gates[0]["required"]],
        [false, true, true]
    );
    assert!(folder.read("gates.xml").contains(r#"failures="1""#));

    // Of two runs, `baseline` is the first.
    folder.change_job(json!({ "baseline": { "p0": 6, "p1": 0 } }));
    folder.run_job(&[]).expect(0);
    compare(&["--against", "previous"]).expect(1).says("0.3333 against the baseline's 1.0000");
    folder
        .run(&["compare", "out", "--against", "previous", "--require", "worstDrop < 0.7"])
        .expect(0);
    folder
        .run(&["compare", "out", "--require", "RR[teir=head] > 0"])
        .expect(2)
        .says("did you mean `tier`?");
}

#[test]
fn a_bad_guardrail_names_its_place_and_fix_before_any_request() {
    let service = Service::start(tiered);
    for (fields, words) in [
        (
            json!({ "require": ["RR > 0", "RR >= baseline - 2%"] }),
            ["`require[1]`", "baseline * 0.98"],
        ),
        (json!({ "require": "RR[teir=head] > 0" }), ["no column `teir`", "did you mean `tier`?"]),
        (
            json!({ "require": "RR[tier=haed] > 0" }),
            ["no query has `haed`", "did you mean `head`?"],
        ),
        (json!({ "require": "worstDrop < 1", "baseline": null }), ["`require`", "add `baseline`"]),
        (json!({ "require": "latency.p90 < 5ms", "latency": false }), ["`latency`", "remove one"]),
        (json!({ "require": { "RR": 0.5 } }), ["`require`", "a string"]),
        (json!({ "latency": "50ms" }), ["`latency`", "latency.p90 <= 50ms"]),
        (json!({ "segments": ["tiers"] }), ["`segments[0]`", "did you mean `tier`?"]),
    ] {
        let folder = Folder::with_tiers(&service.url(), 8, 1, fields);
        folder.run_job(&[]).expect(2).says(words[0]).says(words[1]);
    }
    assert_eq!(service.count(), 0);
}

#[test]
fn the_leader_by_partial_labels_keeps_to_the_guardrails() {
    let service = Service::start(tiered);
    let fields = json!({ "require": [HEAD.replace("RR", "nDCG@10"), "Empty <= baseline".to_owned()], "metrics": ["nDCG@10"], "scoring": { "unjudged": "estimate" } });
    let folder = Folder::with_tiers(&service.url(), 24, 1, fields);
    let judgements =
        (0..24).map(|query| format!("q{query} 0 d19 3\nq{query} 0 x1 0\nq{query} 0 x2 0\n"));
    folder.write("qrels.txt", judgements.collect::<String>());
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert!(board["best"]["values"]["p0"].as_u64().unwrap() <= 4, "{board}");
    assert!(
        board["verdict"]["warnings"]
            .to_string()
            .contains("guardrails are held against scores with estimates")
    );
    folder.run_line("unjudged out").expect(0);
}

#[test]
fn a_concept_is_a_segment() {
    let service = Service::start(tiered);
    let annotators = json!({ "dictionary": "words.csv", "mode": "tag" });
    let folder = Folder::with_tiers(
        &service.url(),
        32,
        1,
        json!({ "annotators": annotators, "segments": [] }),
    );
    let words = (0..8).map(|head| format!("q{},x,brand\n", 4 * head));
    folder.write("words.csv", format!("phrase,value,concept\n{}", String::from_iter(words)));
    let warnings =
        folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"]["warnings"].to_string();
    assert!(warnings.contains("hurts the 8 queries with concept=brand"), "{warnings}");
    assert_eq!(
        best(&folder, &["--require", "RR[concept=brand] >= baseline"])["verdict"]["guardrails"][0]
            ["ruledOut"],
        5
    );
}
