//! A real Ollama as the judge, and a real log of User Behavior Insights.

use rufous_tests::{Folder, Service, graded, shared};
use serde_json::{Value, json};

use crate::cranfield::provided;

fn job(model: &str) -> (Folder, Service) {
    let search = Service::start(graded);
    let url = format!("{}/v1", provided("RUFOUS_TEST_OLLAMA"));
    let judge =
        json!({ "url": url, "model": model, "budget": 4, "timeouts": { "element": "10m" } });
    (Folder::without_judgements(&search.url(), 3, 2, json!({ "judge": judge })), search)
}

/// The model is too small to judge well, so this shows the protocol only.
#[test]
#[ignore = "needs Ollama"]
fn ollama_grades_a_few_pairs_once() {
    let (folder, _search) = job("small");
    let report = folder.run_job(&[]).expect(0).json();
    assert_eq!(
        json!([report["judge"]["graded"], report["leaderboard"]["verdict"]["judgedBy"]]),
        json!([4, "model"])
    );
    assert!(report["judge"]["promptTokens"].as_u64().unwrap() > 800, "{report}");
    assert_eq!(folder.set_grades().len(), 4);

    job("absent").0.run_job(&[]).expect(1).says("HTTP_404");
}

#[test]
#[ignore = "needs Ollama"]
fn a_prompt_that_ollama_cuts_in_silence_gives_no_grade() {
    let (folder, _search) = job("small");
    let text = "The desk is made of oak, and has three drawers. ".repeat(80);
    let document = |number| format!("{}\n", json!({ "id": format!("d{number}"), "text": text }));
    folder.write("documents.jsonl", String::from_iter((0..30).map(document)));
    folder.change_job(json!({ "documents": "documents.jsonl", "show": ["text"] }));
    folder.run_line("check job.json --probe").expect(1).says("cut the prompt at 512 tokens");
}

#[test]
#[ignore = "needs ../shared"]
fn the_workbenchs_sample_log_gives_its_known_counts() {
    let log = shared("clicks/ubi.ndjson");
    let found =
        Folder::default().run(&["clicks", log.to_str().unwrap(), "--json"]).expect(0).json();
    let counts = |it: &Value| {
        json!([it["name"], it["searches"], it["impressions"], it["clicks"], it["firstPosition"]])
    };
    let mut sources = Vec::from_iter(found["sources"].as_array().unwrap().iter().map(counts));
    sources.sort_by_key(Value::to_string);
    assert_eq!(
        json!(sources[..2]),
        json!([["Chorus", 273, 999, 227, 1], ["esci_ubi_sample", 200, 1000, 60, 0]])
    );
    let mut dropped = found["dropped"].as_array().unwrap().iter();
    assert_eq!(
        dropped.find(|it| it["reason"].to_string().contains("item_click")).unwrap()["count"],
        11
    );
}
