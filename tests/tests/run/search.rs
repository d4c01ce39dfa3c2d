//! Jobs that try only a part of their grid.

use std::collections::HashSet;

use rufous_tests::{Folder, Reply, Request, Service, at_rank, hill};
use serde_json::{Value, json};

const STRATEGIES: [&str; 2] = ["random", "adaptive"];

fn search(strategy: &str, budget: u64) -> Value {
    json!({ "search": { "strategy": strategy, "budget": budget } })
}

fn best(folder: &Folder, more: &[&str]) -> Value {
    folder.run(&[&["best", "out", "--json"], more].concat()).expect(0).json()
}

fn number(request: &Request, name: &str) -> usize {
    request.param(name).trim_start_matches('q').parse().unwrap()
}

fn held_out(folder: &Folder) -> HashSet<usize> {
    let stored: Value = folder.read("out/shop/runs/0001/plan.json").parse().unwrap();
    serde_json::from_value(stored["plan"]["search"]["heldOut"].clone()).unwrap()
}

#[track_caller]
fn has_all(text: &str, lines: &[&str]) {
    lines.iter().for_each(|line| assert!(text.contains(line), "no {line:?} in {text}"));
}

#[test]
fn the_least_budget_that_is_named_works_and_no_budget_is_exceeded() {
    let baselines = [json!({ "p0": 0, "p1": 0, "p2": 0 }), json!({ "p0": 0, "p1": 0, "p2": 11 })];
    for strategy in STRATEGIES {
        for baseline in baselines.iter().chain([&Value::Null]) {
            let service = Service::start(hill);
            let job = |budget| {
                let mut fields = search(strategy, budget);
                fields["baseline"] = baseline.clone();
                Folder::with_search(&service.url(), 20, 3, fields)
            };
            let refusal = job(1).run_job(&[]).expect(2).says("too few").stderr;
            let least = refusal.split("fix: write ").nth(1).unwrap().split(' ').next().unwrap();
            let least: u64 = least.parse().unwrap();
            job(least - 1).run_job(&[]).expect(2);
            for budget in [least, 333] {
                let before = service.count();
                let summary = job(budget).run_job(&[]).expect(0).json();
                let (sent, board) = ((service.count() - before) as u64, &summary["leaderboard"]);
                assert!(sent <= budget && summary["requests"] == sent, "{sent} of {budget}");
                assert!(board["search"]["heldOutBest"].is_number());
                assert_eq!(board["baseline"].is_null(), baseline.is_null());
                assert!(board["settings"].as_u64() > Some(u64::from(!baseline.is_null())));
            }
        }
    }
}

#[test]
fn a_seed_gives_the_same_export_and_another_seed_does_not() {
    let service = Service::start(hill);
    for strategy in STRATEGIES {
        let results = |seed: u64| {
            let mut fields = search(strategy, 300);
            (fields["search"]["seed"], fields["resultFiles"]) = (json!(seed), json!(true));
            let folder = Folder::with_search(&service.url(), 20, 3, fields);
            folder.run_job(&[]).expect(0);
            folder.results()
        };
        let first = results(7);
        assert!(first == results(7) && first != results(8));
    }
}

#[test]
fn held_out_queries_measure_the_gain_and_never_steer() {
    let service = Service::start(hill);
    let folder = Folder::with_search(&service.url(), 40, 2, search("adaptive", 600));
    folder.run_job(&[]).expect(0);
    let (board, queries) = (best(&folder, &[]), held_out(&folder));
    let gain = &board["verdict"]["gain"];
    assert_eq!([&gain["method"], &gain["optimistic"]], [&json!("hold-out"), &json!(false)]);
    assert_eq!(board["verdict"]["beatsBaseline"], true);
    let asked = service.requests().into_iter().filter(|it| queries.contains(&number(it, "q")));
    assert_eq!((queries.len(), asked.count(), &board["queries"]), (10, 20, &json!(30)));

    // On the held-out queries alone, the baseline is now the best of all.
    let contrary = Service::start(move |request| match queries.contains(&number(request, "q")) {
        true => at_rank(if number(request, "p0") == 0 { 1 } else { 4 }),
        false => hill(request),
    });
    let folder = Folder::with_search(&contrary.url(), 40, 2, search("adaptive", 600));
    folder.run_job(&[]).expect(0);
    let other = best(&folder, &[]);
    assert_eq!(other["top"], board["top"]);
    assert_eq!(other["verdict"]["gain"]["value"], -0.75);
    assert_eq!(other["verdict"]["beatsBaseline"], false);
}

#[test]
fn without_a_hold_out_the_gain_is_optimistic() {
    let service = Service::start(hill);
    let mut fields = search("adaptive", 300);
    fields["search"]["holdout"] = json!(0);
    let folder = Folder::with_search(&service.url(), 20, 2, fields);
    folder.run_job(&[]).expect(0);
    let verdict = &best(&folder, &[])["verdict"];
    assert!(verdict["gain"]["low"].as_f64() > Some(0.0));
    assert_eq!([&verdict["gain"]["optimistic"], &verdict["beatsBaseline"]], [true, false]);
    for command in [&["best", "out"][..], &["report", "out", "--out", "-"]] {
        let printed = folder.run(command).expect(0).stdout;
        has_all(&printed, &["No query was held out", "That is optimistic"]);
    }
}

#[test]
fn a_pick_that_the_hold_out_never_saw_says_so() {
    // From p0 = 5 on, a relevant hit comes first; below it, three come next.
    let service = Service::start(|request| {
        let (query, p0) = (number(request, "q"), number(request, "p0"));
        let relevant = ["d19".to_owned(), format!("d{}", query % 7), format!("d{}", 7 + query % 5)];
        match p0 {
            0 => at_rank(9),
            1..5 => Reply::solr(["x".to_owned()].into_iter().chain(relevant)),
            _ => at_rank(1),
        }
    });
    let folder = Folder::with_search(&service.url(), 20, 2, search("random", 400));
    folder.run_job(&[]).expect(0);
    let by_other_metric = best(&folder, &["--metric", "P@4"]);
    folder.run(&["rescore", "out", "--metric", "P@4"]).expect(0);
    for board in [by_other_metric, best(&folder, &[])] {
        assert_eq!([&board["best"]["value"], &board["queries"]], [&json!(0.75), &json!(15)]);
        assert_eq!(board["verdict"]["gain"]["optimistic"], true);
        assert_eq!(board["search"]["heldOutBest"], Value::Null);
    }
    has_all(&folder.run(&["best", "out"]).stdout, &["It was not run on the 5 held-out queries"]);
}

#[test]
fn a_setting_that_dodges_the_hard_queries_does_not_win() {
    for (dodge, code) in [(Reply::solr([""; 0]), 0), (Reply::Hang, 3)] {
        // A dodger has a mean of 1 where it answers, and of 1/4 in all; the others have 1/2.
        let service = Service::start(move |request| match number(request, "p0") {
            0..8 => at_rank(2),
            _ if number(request, "q").is_multiple_of(4) => at_rank(1),
            _ => dodge.clone(),
        });
        let fields = json!({
            "search": { "strategy": "adaptive", "budget": 200, "holdout": 0 },
            "baseline": { "p0": 9, "p1": 0 },
            "timeouts": { "element": "200ms" },
            "limits": { "concurrency": 32 },
            "retries": 0,
        });
        let folder = Folder::with_search(&service.url(), 16, 2, fields);
        let board = &folder.run_job(&[]).expect(code).json()["leaderboard"];
        assert!(board["best"]["params"]["p0"].as_str() < Some("8"), "{board}");
        assert!(board["baseline"]["value"].as_f64() <= Some(0.25));
    }
}

#[test]
fn a_passing_failure_is_retried_before_it_steers() {
    let results = |service: Service| {
        let mut fields = search("adaptive", 300);
        fields["retries"] = json!(1);
        let folder = Folder::with_search(&service.url(), 20, 2, fields);
        let summary = folder.run_job(&[]).expect(0).json();
        let spent = summary["requests"].as_u64().unwrap() - summary["repeats"].as_u64().unwrap();
        (folder.results(), spent)
    };
    // Two failures outlast a request's own retry, and leave it to a round.
    let tries = std::sync::Mutex::new(Vec::new());
    let flaky = Service::start(move |request| {
        let mut tries = tries.lock().unwrap();
        tries.push(request.target.clone());
        let is_early = tries.iter().filter(|target| **target == request.target).count() <= 2;
        let is_flaky = number(request, "p0") > 0 && number(request, "q") == number(request, "p1");
        if is_flaky && is_early { Reply::status(500, "busy") } else { hill(request) }
    });
    assert!(results(flaky) == results(Service::start(hill)));
}

#[test]
fn weights_pick_the_winner_and_queries_that_do_not_count_are_not_sent() {
    // Four heavy queries like a high p0, and twelve light ones a low one.
    let service = Service::start(|request| {
        at_rank(if (number(request, "q") < 4) == (number(request, "p0") >= 5) { 1 } else { 2 })
    });
    let weight = |query: usize| [9, 1, 1, 1, 0, 1][query / 4];
    let queries: String = (0..24).map(|query| format!("q{query},{}\n", weight(query))).collect();
    for strategy in STRATEGIES {
        let mut fields = search(strategy, 300);
        (fields["queries"], fields["search"]["holdout"]) = (json!("queries.csv"), json!(0));
        let folder = Folder::with_search(&service.url(), 20, 2, fields);
        folder.write("queries.csv", format!("query,weight\n{queries}"));
        let board = &folder.run_job(&[]).expect(0).json()["leaderboard"];
        assert_eq!([&board["best"]["value"], &board["baseline"]["value"]], [0.875, 0.625]);
        assert!((board["verdict"]["gain"]["value"].as_f64().unwrap() - 0.25).abs() < 1e-12);
        assert_eq!([&board["unjudgedQueries"], &board["search"]["unsentQueries"]], [4, 4]);
    }
    assert!(service.requests().iter().all(|request| number(request, "q") < 16));
}

#[test]
fn a_metric_for_which_lower_is_better_is_brought_down() {
    let service = Service::start(|request| match number(request, "p0") {
        0..5 => Reply::solr([""; 0]),
        _ => hill(request),
    });
    let mut fields = search("adaptive", 400);
    fields["metrics"] = json!(["Empty"]);
    let folder = Folder::with_search(&service.url(), 20, 2, fields);
    let board = &folder.run_job(&[]).expect(0).json()["leaderboard"];
    assert!(board["best"]["value"].as_f64() < board["baseline"]["value"].as_f64());
    let held_out =
        ["heldOutBaseline", "heldOutBest"].map(|it| board["search"][it].as_f64().unwrap());
    let gain = board["verdict"]["gain"]["value"].as_f64().unwrap();
    assert!(gain > 0.0 && (gain - (held_out[0] - held_out[1])).abs() < 1e-12);
}

#[cfg(unix)]
#[test]
fn ten_axes_give_the_same_pick_after_a_kill_and_every_command_reads_them() {
    use rufous_tests::{Gate, Process};

    let job =
        |service: &Service| Folder::with_search(&service.url(), 24, 10, search("adaptive", 600));
    let calm = Service::start(hill);
    let expected = job(&calm);
    let checked = expected.run(&["check", "job.json"]).expect(0).stdout;
    has_all(&checked, &["10,000,000,000 settings, searched with at most 600 requests"]);
    let printed = expected.run(&["run", "job.json", "--out", "out"]).expect(0).stdout;
    has_all(
        &printed,
        &["over 18 training queries", "of its budget of 600: 0.0000002", "estimated"],
    );

    let gate = Gate::at(350);
    let service = Service::start(gate.before(hill));
    let folder = job(&service);
    let run = Process::spawn(&mut folder.command(&["run", "job.json", "--out", "out"]));
    service.wait_for(351);
    run.signal("KILL");
    run.finish();
    gate.open();
    let summary = folder.run_job(&["--resume"]).expect(0).json();
    let spent = summary["requests"].as_u64().unwrap() - summary["repeats"].as_u64().unwrap();
    assert_eq!(spent, calm.count() as u64);
    assert!(folder.results() == expected.results(), "the results differ");
    let board = best(&folder, &[]);
    assert_eq!(board["top"], best(&expected, &[])["top"]);
    assert_eq!(board["verdict"]["axes"][9]["estimated"], true);

    let page = folder.run(&["report", "out", "--out", "-"]).expect(0).stdout;
    has_all(&page, &["Each axis (estimated)", "Pairs of axes (estimated)", "6 held-out queries"]);
    assert!(!page.contains("NaN"));
    let compared = folder.run(&["compare", "out", "--json"]).expect(0).says("held-out").json();
    assert_eq!(compared["queries"], 24);
    let corner: Vec<_> = (0..10).map(|axis| format!("p{axis}={}", axis % 2 * 9)).collect();
    let untried = folder.run(&["export", "out", "--setting", &corner.join(",")]);
    untried.expect(0).says("of the 24 queries");
    has_all(&folder.run(&["unjudged", "out"]).expect(0).stdout, &[",x2,"]);
    folder.run(&["rescore", "out"]).expect(0);
    assert_eq!(best(&folder, &[]), board);
}

#[test]
fn a_budget_that_covers_the_grid_runs_it() {
    let service = Service::start(hill);
    let folder = Folder::with_search(&service.url(), 4, 1, search("adaptive", 40));
    let summary = folder.run_job(&[]).expect(0).says("so the grid is run").json();
    assert_eq!((service.count(), &summary["leaderboard"]["settings"]), (40, &json!(10)));
}

#[test]
fn a_bad_search_is_refused_before_any_request() {
    let service = Service::start(hill);
    let adaptive = |name: &str, value: Value| {
        let mut search = json!({ "strategy": "adaptive", "budget": 500 });
        search[name] = value;
        search
    };
    for (axes, search, words) in [
        (3, json!("adaptive"), "write an object"),
        (3, json!({ "budget": 500 }), "`strategy` is missing"),
        (3, adaptive("strategy", json!("adaptiv")), "adaptive"),
        (3, adaptive("strategy", json!("grid")), "`search.budget`"),
        (3, json!({ "strategy": "random" }), "the most requests to send: 64 or more"),
        (3, adaptive("budget", json!(1.5)), "whole number"),
        (10, adaptive("budget", json!(5_000_001)), "limit of 5000000"),
        (3, adaptive("holdout", json!(25)), "from 0 to 0.9"),
        (3, adaptive("holdout", json!(0.1)), "keeps 2 of the 20 queries"),
        (3, adaptive("seed", json!(-1)), "`search.seed`"),
        (3, adaptive("holdOut", json!(0)), "holdout"),
        (3, adaptive("driftCheck", json!("yes")), "true or false"),
        (10, Value::Null, "search: { strategy: \"adaptive\""),
        (20, adaptive("seed", json!(1)), "2^64"),
    ] {
        let folder = Folder::with_search(&service.url(), 20, axes, json!({ "search": search }));
        folder.run_job(&[]).expect(2).says("job.json").says(words);
    }
    assert_eq!(service.count(), 0);
    Folder::with_search(&service.url(), 20, 19, search("random", 200)).run_job(&[]).expect(0);
}
