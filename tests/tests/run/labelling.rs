//! From a run without judgements to a verdict.

use rufous::Results;
use rufous::results::Unjudged;
use rufous_tests::{Folder, Reply, Service, graded, true_grade};
use serde_json::{Value, json};

fn finished(queries: usize, fields: Value) -> (Folder, Service) {
    let service = Service::start(graded);
    let folder = Folder::without_judgements(&service.url(), queries, 6, fields);
    folder.run_job(&[]).expect(0);
    (folder, service)
}

#[test]
fn a_run_without_judgements_shows_what_needs_none() {
    let service = Service::start(|request| match request.param("q") {
        "q0" => Reply::solr([""; 0]),
        _ => graded(request),
    });
    let folder = Folder::without_judgements(&service.url(), 10, 3, json!({}));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let found = &board["withoutJudgements"];
    assert_eq!((&board["best"], &found["emptyExamples"]), (&Value::Null, &json!(["q0"])));
    assert_eq!(
        (&found["reference"]["empty"], &found["reference"]["overlap"]),
        (&json!(0.1), &json!(1.0))
    );
    assert_eq!(found["mostDifferent"][0]["changedQueries"], 9);
    assert_eq!(found["mostChanged"].as_array().unwrap().len(), 9);
    for (line, advice) in [("best out", "rufous unjudged"), ("report out --out -", "Judge page")] {
        let shown = folder.run_line(line).expect(0).stdout;
        assert!(shown.contains("no judgements yet") && shown.contains(advice), "{shown}");
    }
    folder.run_line("compare out").expect(2).says("has no judgements");
    folder.run_line("compare out --after w=2 --fail-if drop>0.5").expect(1);
}

#[test]
fn a_gain_is_claimed_only_once_a_draw_is_complete() {
    let (folder, service) = finished(40, json!({}));
    let sent = service.count();
    (0..4).for_each(|_| assert_eq!(folder.label("--top 40"), 40));
    folder.run_line("best out").expect(0).says("has grown since this run");
    let (verdict, best) = folder.rescored();
    assert_eq!((&best, &verdict["judgedBy"]), (&json!("4"), &json!("people")));
    assert_eq!(
        (&verdict["beatsBaseline"], &verdict["gain"]["optimistic"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(verdict["labelling"]["judged"], 160);
    for line in ["best out", "compare out", "report out --out -"] {
        let shown = folder.run_line(line).expect(0).stdout;
        assert!(
            shown.to_lowercase().contains("no answer yet") && !shown.contains("Use w="),
            "{shown}"
        );
    }

    folder.run_line("unjudged out --confirm --top 5").expect(2).says("too small");
    let drawn = folder.run_line("unjudged out --confirm --top 60 --seed 1").expect(0).stdout;
    let first: Vec<_> = drawn.lines().nth(1).unwrap().split(',').collect();
    folder.write(
        "one.csv",
        format!("query,docid,rating\n{},{},{}", first[0], first[1], true_grade(first[0], first[1])),
    );
    folder.run_line("judgements add out one.csv --by ana").expect(0);
    let (verdict, _) = folder.rescored();
    assert_eq!(
        (&verdict["confirmation"], &verdict["labelling"]["moreLabels"]),
        (&Value::Null, &json!(59))
    );

    assert_eq!(folder.label("--confirm --top 99"), 59);
    let (verdict, best) = folder.rescored();
    assert_eq!((&best, &verdict["confirmation"]["params"]["w"]), (&json!("4"), &json!("4")));
    assert_eq!(
        (&verdict["gain"]["method"], &verdict["gain"]["confidence"]),
        (&json!("confirmed"), &json!(0.95))
    );
    assert_eq!(
        (&verdict["beatsBaseline"], &verdict["labelling"]["status"]),
        (&json!(true), &json!("decided"))
    );
    assert_eq!(verdict["gain"]["low"], verdict["confirmation"]["low"]);
    assert!(folder.run_line("best out").expect(0).stdout.contains("Use w=4"));
    assert_eq!(
        folder.run_line("best out -m P@4 --json").expect(0).json()["verdict"]["beatsBaseline"],
        false
    );
    let raw = folder.run_line("judgements export out --raw").expect(0).stdout;
    assert_eq!(
        raw.lines().skip(1).filter(|row| !row.split(',').nth(7).unwrap().is_empty()).count(),
        60
    );

    folder.label("--confirm --top 30 --seed 2");
    assert_eq!(folder.rescored().0["gain"]["confidence"], 0.99);
    folder.label("--top 9999");
    let gain = |board: Value| {
        board["best"]["value"].as_f64().unwrap() - board["baseline"]["value"].as_f64().unwrap()
    };
    let truth = gain(folder.run_line("rescore out --json").expect(0).json()["leaderboard"].take());
    let bound = |name: &str| verdict["gain"][name].as_f64().unwrap();
    assert!((bound("low")..bound("high")).contains(&truth), "{truth}: {verdict}");
    assert_eq!(service.count(), sent);
}

#[test]
fn with_every_hit_judged_the_results_are_those_of_a_judgement_file() {
    let metrics = json!({ "metrics": ["nDCG@10", "P(rel=2)@5", "RR", "AP", "ERR@10", "Judged@10"], "resultFiles": true });
    let (folder, _service) = finished(8, metrics);
    folder.label("--top 30");
    folder.rescored();
    let rows = folder.export("out");
    let mut values = rows.iter().flat_map(|row| row["metrics"].as_object().unwrap().values());
    assert!(values.all(|value| (0.0..=1.0).contains(&value.as_f64().unwrap())));
    let estimated = folder.results();
    folder.run_job(&[]).expect(0);
    assert!(folder.results() == estimated, "a new run differs from the rescore");

    folder.label("--top 9999");
    let (verdict, _) = folder.rescored();
    let by_set = folder.results();
    folder.write(
        "qrels.txt",
        folder.run_line("judgements export out --format trec").expect(0).stdout,
    );
    folder.change_job(json!({ "judgements": "qrels.txt", "judgementSet": "empty" }));
    let by_file = folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"].take();
    assert!(folder.results() == by_set, "the results differ");
    assert_eq!((&verdict["gain"], &verdict["labelling"]), (&by_file["gain"], &Value::Null));
}

#[test]
fn a_draw_holds_for_a_rerun_but_not_for_other_rankings() {
    let (folder, _service) = finished(30, json!({}));
    folder.label("--top 150");
    folder.label("--confirm --top 60 --seed 1");
    let confirmation =
        || folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"]["confirmation"].take();
    assert_eq!(confirmation(), folder.rescored().0["confirmation"]);
    assert!(confirmation().is_object());
    let shifted = Service::start(|request| {
        let mut request = request.clone();
        request
            .params
            .iter_mut()
            .filter(|(name, _)| name == "w")
            .for_each(|(_, value)| value.push_str(".1"));
        graded(&request)
    });
    folder.change_job(json!({ "url": format!("{}/select", shifted.url()) }));
    assert_eq!(confirmation(), Value::Null);
}

#[test]
fn settings_that_hardly_differ_are_too_close_to_matter() {
    let (folder, _service) = finished(30, json!({ "minGain": 0.6 }));
    folder.label("--top 60");
    assert_eq!(folder.rescored().0["labelling"]["status"], "too close to matter");
    let shown = folder.run_line("best out").expect(0).stdout;
    assert!(
        shown.contains("Keep the baseline") && shown.contains("too close to matter"),
        "{shown}"
    );
}

#[test]
fn a_search_is_random_without_labels_and_then_steers_by_estimates() {
    let grid = json!({ "w": { "start": 1, "end": 40, "stepSize": 0.5 } });
    let search = json!({ "strategy": "adaptive", "budget": 500, "seed": 3 });
    let service = Service::start(graded);
    let folder = Folder::without_judgements(
        &service.url(),
        24,
        0,
        json!({ "grid": grid, "search": search, "baseline": { "w": 20 } }),
    );
    assert_eq!(folder.run_job(&[]).expect(0).json()["leaderboard"]["search"]["strategy"], "random");
    (0..3).for_each(|_| _ = folder.label("--top 100"));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let best: f64 = board["best"]["params"]["w"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        (&board["search"]["strategy"], &board["verdict"]["beatsBaseline"]),
        (&json!("adaptive"), &json!(false))
    );
    assert!((best - 4.0).abs() <= 1.0, "{best}");
    let sheet = folder.run_line("unjudged out --top 20").expect(0).stdout;
    let priority = |row: &str| row.split(',').nth(5).unwrap().parse::<f64>().unwrap();
    let priorities = Vec::from_iter(sheet.lines().skip(1).map(priority));
    assert!(priorities[0] == 1.0 && priorities.is_sorted_by(|a, b| a >= b), "{sheet}");
    folder.label("--confirm --top 80 --seed 1");
    assert_eq!(folder.rescored().0["beatsBaseline"], true);
}

#[test]
fn estimated_runs_are_resumed_mended_refreshed_and_return_their_rows() {
    let (folder, service) = finished(12, json!({ "expectResultsFromBatchCalculations": true }));
    folder.label("--top 40");
    let report = folder.run_job(&[]).expect(0).json();
    assert_eq!(report["rows"], json!(folder.export("out")));
    let (expected, parts) = (folder.results(), folder.files("out/shop/runs/0002/parts"));
    assert!(parts.keys().all(|name| name.contains("-estimated-")), "{:?}", parts.keys());

    // Later labels do not reach a run that is resumed.
    folder.label("--top 40");
    folder.write(&format!("out/shop/runs/0002/parts/{}", parts.keys().next().unwrap()), "cut");
    folder.run_job(&["--resume"]).expect(0).says("is damaged");
    assert!(folder.results() == expected, "the resumed run differs");

    let before = service.count();
    folder.run_line("fresh add out --policy always").expect(0);
    folder.run_line("best out --fresh").expect(0);
    assert_eq!(service.count() - before, 72);
    assert!(folder.results() == expected, "the refreshed run differs");
}

#[test]
fn a_federated_job_is_estimated_too() {
    let source = |setting: u8| json!({ "params": { "q": "{{query}}", "w": setting } });
    let merge = json!({ "weights": { "good": "{{w}}", "poor": 3 } });
    let fields = json!({ "params": null, "sources": { "good": source(4), "poor": source(30) }, "merge": merge });
    let (folder, _service) = finished(20, fields);
    (0..2).for_each(|_| _ = folder.label("--top 80"));
    let board = folder.run_line("rescore out --json").expect(0).json()["leaderboard"].take();
    let alone = |source: usize| board["sources"][source]["value"].as_f64().unwrap();
    assert!(alone(0) > alone(1) && board["best"]["params"]["w"] != "1", "{board}");
}

#[tokio::test]
async fn the_library_lists_and_draws_as_the_command_does() {
    let (folder, _service) = finished(12, json!({}));
    let results = Results::open(folder.path().join("out").to_str().unwrap()).await.unwrap();
    let pairs = results.unjudged(Unjudged::new().top(1)).await.unwrap();
    assert_eq!(pairs[0].fields["title"], format!("Name of {}", pairs[0].id));
    let drawn = results.unjudged(Unjudged::new().confirm().top(30)).await.unwrap();
    let sheet = folder.run_line("unjudged out --confirm").expect(0).stdout;
    assert!(
        sheet
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(1).unwrap())
            .eq(drawn.iter().map(|it| &it.id))
    );
}
