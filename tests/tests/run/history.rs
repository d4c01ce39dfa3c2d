//! A job's runs over time: `history`, notes, and comparing with the run before.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rufous_tests::{Folder, Service, at_rank};
use serde_json::{Value, json};

/// A job with one setting, on a service that has `d19` at the rank that the test sets.
fn job() -> (Folder, Service, Arc<AtomicUsize>) {
    let rank = Arc::new(AtomicUsize::new(1));
    let own = rank.clone();
    let service = Service::start(move |_| at_rank(own.load(Ordering::SeqCst)));
    (Folder::with_job(&service.url(), 4, 1, json!({ "metrics": ["RR"] })), service, rank)
}

fn judge_first_filler(folder: &Folder) {
    folder.write("qrels.txt", folder.read("qrels.txt") + "q0 0 x1 1\nq1 0 x1 1\n");
}

#[test]
fn history_lists_each_run_with_its_note_and_what_changed() {
    let (folder, service, rank) = job();
    folder.run_job(&["--note", "first\ntry <b>"]).expect(0);
    rank.store(2, Ordering::SeqCst);
    folder.change_job(json!({ "retries": 1 }));
    folder.run_job(&[]).expect(0);
    folder.run_job(&["--resume", "--note", "later"]).expect(0);
    judge_first_filler(&folder);
    folder.run_line("rescore out --judgements qrels.txt").expect(0);
    folder.change_job(json!({ "queries": ["q0"], "params": { "q": "{{query}}", "x": "{{w}}" } }));
    folder.run_job(&[]).expect(0);

    let runs = folder.run_line("history out --json").expect(0).json()["runs"].take();
    let brief =
        |it: &Value| json!([it["id"], it["kind"], it["note"], it["metrics"], it["changed"]]);
    assert_eq!(
        Vec::from_iter(runs.as_array().unwrap().iter().map(brief)),
        [
            json!(["0001", "run", "first\ntry <b>", { "RR": 1.0 }, []]),
            json!(["0002", "run", "later", { "RR": 0.5 }, []]),
            json!(["0003", "rescore", null, { "RR": 0.75 }, ["judgements"]]),
            json!(["0004", "run", null, { "RR": 1.0 }, ["queries", "job"]]),
        ]
    );
    assert!(runs[0]["time"].as_str() < runs[1]["time"].as_str());

    let sent = service.count();
    folder.run_job(&["--note", &"x".repeat(10_001)]).expect(2).says("the note");
    folder.write("out/shop/runs/0002/plan.json", "{");
    let shown = folder.run_line("history out").expect(0).says("run 0002 is left out").stdout;
    assert!(shown.contains(r"first\ntry <b>") && service.count() == sent, "{shown}");
}

#[test]
fn the_previous_run_is_compared_under_the_same_judgements() {
    let (folder, _service, rank) = job();
    let against = |run: &str| folder.run_line(&format!("compare out --against {run} --json"));
    let means = |it: &Value| json!([it["metrics"][0]["before"], it["metrics"][0]["after"]]);
    rank.store(2, Ordering::SeqCst);
    folder.run_job(&[]).expect(0);
    against("previous").expect(2).says("no finished run before");

    // The rankings stay as they were, and only the judgements change.
    judge_first_filler(&folder);
    folder.run_job(&[]).expect(0);
    let alike = against("previous").expect(0).says("both are scored by the second's").json();
    assert_eq!(means(&alike), json!([0.75, 0.75]));
    let as_stored = folder.run_line("compare out/shop/runs/0001 out --json").expect(0).json();
    assert_eq!(means(&as_stored), json!([0.5, 0.75]));

    rank.store(4, Ordering::SeqCst);
    folder.run_line("rescore out").expect(0);
    folder.run_job(&[]).expect(0);
    folder.run_line("rescore out").expect(0);
    folder.run_line("rescore out").expect(0);
    let worse = against("previous").expect(0).json();
    assert!(worse["before"]["run"].as_str().unwrap().contains("0002"), "{worse}");
    assert_eq!(
        [means(&worse), means(&against("1").expect(0).json())],
        [json!([0.75, 0.625]), json!([0.75, 0.625])]
    );
    folder.run(&["compare", "out", "--against", "previous", "--fail-if", "drop > 0.1"]).expect(1);
    against("9").expect(2).says("no run 0009");
    against("yesterday").expect(2).says("previous");
}

#[test]
fn one_query_is_shown_even_if_its_score_stays() {
    let (folder, _service, rank) = job();
    folder.run_job(&[]).expect(0);
    rank.store(2, Ordering::SeqCst);
    judge_first_filler(&folder);
    folder.run_job(&[]).expect(0);
    let compare = |more: &str| folder.run_line(&format!("compare out --against previous {more}"));
    let query = compare("--query q1 --json").expect(0).json()["query"].take();
    assert_eq!(json!([query["gain"], query["after"]["hits"][0]["id"]]), json!([0.0, "x1"]));
    let shown = compare("--query q3").expect(0).stdout;
    assert!(shown.contains("q3") && shown.contains("-0.5000") && !shown.contains("q2"), "{shown}");
    compare("--query q9").expect(2).says("--query");
}
