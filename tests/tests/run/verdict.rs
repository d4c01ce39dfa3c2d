//! How sure the winner is.

use rufous_tests::{Folder, Service, at_rank, ranked};
use serde_json::json;

#[test]
fn a_real_gain_is_claimed_with_its_ties_axes_and_warnings() {
    // RR is 1/5, 1/4 and 1/3 for w = 1, 2 and 3, and `v` does nothing.
    let service =
        Service::start(|request| at_rank(6 - request.param("w").parse::<usize>().unwrap()));
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}", "v": "{{v}}" },
        "grid": { "v": ["a", "b"], "w": [1, 2, 3] },
        "baseline": { "v": "a", "w": 1 },
        "metrics": ["RR"],
    });
    let folder = Folder::with_job(&service.url(), 12, 0, fields);
    let summary = folder.run_job(&[]).expect(0).json();
    let verdict = &folder.run(&["best", "out", "--json"]).expect(0).json()["verdict"];
    assert_eq!(verdict, &summary["leaderboard"]["verdict"]);
    assert_eq!(
        [&verdict["beatsBaseline"], &verdict["tied"]],
        [&json!(true), &json!([{ "v": "b", "w": "3" }])]
    );

    let printed = folder.run(&["best", "out"]).expect(0).stdout;
    for line in [
        "It beats the baseline by +0.1333 (95% interval +0.1333 to +0.1333), on queries that did not pick it",
        "1 other setting cannot be told apart from it",
        "Each axis moves RR by: w 0.1333, v 0.0000",
        "the best `w` is the highest that was tried, 3",
        "67% of the best setting's top 10 is unjudged, over 12 queries",
    ] {
        assert!(printed.contains(line), "no {line:?} in {printed}");
    }
}

#[test]
fn the_best_of_many_equal_settings_is_not_claimed_as_a_gain() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 30, 50, json!({ "baseline": { "w": 1 } }));
    let board = &folder.run_job(&[]).expect(0).json()["leaderboard"];
    assert!(board["best"]["value"].as_f64() > board["baseline"]["value"].as_f64());
    assert_eq!(board["verdict"]["beatsBaseline"], false);
    assert!(
        folder.run(&["best", "out"]).stdout.contains("No setting is shown to beat the baseline")
    );
}
