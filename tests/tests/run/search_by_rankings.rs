//! Searches that learn from the hits' scores: their deeper page, their own end, and their warm start.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use rufous_tests::{Folder, Reply, Request, Service};
use serde_json::{Value, json};

/// Ranks 40 documents by three boosted fields. The relevant `d19` tends to match in the first.
fn boosted(request: &Request) -> Reply {
    let score = |document: usize| {
        let of_field = |field: usize| {
            let mut hasher = DefaultHasher::new();
            (request.param("q"), document, field).hash(&mut hasher);
            let signal = if document == 19 { [0.7, 0.3, 0.0][field] } else { 0.0 };
            let boost: f64 = request.param(&format!("p{field}")).parse().unwrap();
            (boost + 0.5) * (signal + hasher.finish() as f64 / u64::MAX as f64)
        };
        (0..3).map(of_field).sum::<f64>()
    };
    let mut hits = Vec::from_iter((0..40).map(|document| (document, score(document))));
    hits.sort_by(|a, b| b.1.total_cmp(&a.1));
    hits.truncate(request.param("rows").parse().unwrap());
    let docs = hits
        .iter()
        .map(|(document, score)| json!({ "id": format!("d{document}"), "score": score }));
    Reply::json(json!({ "response": { "docs": Vec::from_iter(docs) } }))
}

fn job(service: &Service, search: Value) -> Folder {
    Folder::with_search(
        &service.url(),
        24,
        3,
        json!({ "metrics": ["nDCG@5", "P@4"], "search": search }),
    )
}

fn pages_since(service: &Service, first: usize) -> BTreeSet<String> {
    service.requests()[first..].iter().map(|request| request.param("rows").to_owned()).collect()
}

#[test]
fn the_page_is_raised_to_30_hits_and_only_where_nothing_else_changes() {
    let service = Service::start(boosted);
    let own_page =
        json!({ "q": "{{query}}", "p0": "{{p0}}", "p1": "{{p1}}", "p2": "{{p2}}", "rows": 7 });
    for (fields, page) in [
        (json!({}), "30"),
        (json!({ "metrics": ["nDCG@35"] }), "35"),
        (json!({ "metrics": ["nDCG@5", "RR"] }), "5"),
        (json!({ "params": own_page }), "7"),
        (json!({ "search": { "strategy": "random", "budget": 200 } }), "5"),
    ] {
        let (folder, before) =
            (job(&service, json!({ "strategy": "adaptive", "budget": 200 })), service.count());
        folder.change_job(fields.clone());
        folder.run_job(&[]).expect(0);
        assert_eq!(pages_since(&service, before), [page.to_owned()].into(), "{fields}");
    }
}

#[test]
fn neither_the_metrics_nor_the_winners_request_show_the_deeper_page() {
    let service = Service::start(boosted);
    let folder = job(&service, json!({ "strategy": "adaptive", "budget": 250, "holdout": 0 }));
    let searched = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let printed = folder.run(&["best", "out", "--json"]).expect(0).json();
    assert!(
        !printed["deployment"].is_null() && !printed["deployment"].to_string().contains("30"),
        "{printed}"
    );

    let params = searched["best"]["params"].as_object().unwrap();
    let grid = Value::from_iter(params.iter().map(|(axis, value)| (axis.clone(), json!([value]))));
    let before = service.count();
    folder.change_job(json!({ "search": null, "grid": grid }));
    let alone = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(pages_since(&service, before), ["5".to_owned()].into());
    assert_eq!(alone["best"]["metrics"], searched["best"]["metrics"]);
    assert_eq!(alone["baseline"]["metrics"], searched["baseline"]["metrics"]);
}

#[test]
fn without_a_budget_a_search_ends_near_the_best_and_says_what_is_left() {
    let service = Service::start(boosted);
    let folder = job(&service, json!({ "strategy": "adaptive", "holdout": 0 }));
    folder.change_job(json!({ "minGain": 0.02 }));
    let searched = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert!(service.count() < 1500, "{}", service.count());
    let left = searched["search"]["expectedLeft"].as_f64().unwrap();
    assert!((0.0..0.02).contains(&left), "{left}");
    assert!(folder.run(&["best", "out"]).expect(0).stdout.contains("More requests"));

    folder.change_job(json!({ "search": null }));
    let whole = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let [found, best] = [searched, whole].map(|board| board["best"]["value"].as_f64().unwrap());
    assert!(best - found <= 0.02, "{found} of {best}");
}

#[test]
fn a_search_starts_from_earlier_runs_where_the_policy_allows() {
    let service = Service::start(boosted);
    let folder = job(&service, json!({ "strategy": "adaptive", "holdout": 0 }));
    let sent = |policy: &str, seed: u64| {
        let search = json!({ "strategy": "adaptive", "holdout": 0, "seed": seed });
        folder.change_job(json!({ "freshness": { "policy": policy }, "search": search }));
        let before = service.count();
        folder.run_job(&[]).expect(0);
        service.count() - before
    };
    let (first, warm, cold) = (sent("never", 1), sent("never", 2), sent("always", 2));
    assert!(2 * warm < first.min(cold), "{first}, then {warm}, and {cold} without reuse");
}

#[cfg(unix)]
#[test]
fn a_search_without_a_budget_ends_alike_after_a_kill() {
    use rufous_tests::{Gate, Process};

    let (calm, search) = (Service::start(boosted), json!({ "strategy": "adaptive" }));
    let expected = job(&calm, search.clone());
    let board = expected.run_job(&[]).expect(0).json()["leaderboard"].take();

    let stop = calm.count() * 3 / 4;
    let gate = Gate::at(stop);
    let service = Service::start(gate.before(boosted));
    let folder = job(&service, search);
    let run = Process::spawn(&mut folder.command(&["run", "job.json", "--out", "out"]));
    service.wait_for(stop + 1);
    run.signal("KILL");
    run.finish();
    gate.open();
    let resumed = folder.run_job(&["--resume"]).expect(0).json()["leaderboard"].take();
    assert_eq!([&resumed["top"], &resumed["search"]], [&board["top"], &board["search"]]);
    assert!(folder.results() == expected.results(), "the results differ");
}
