//! Results for each value of a column of the query file.

use rufous_tests::{Folder, Service, hill, tiered};
use serde_json::{Value, json};

#[test]
fn a_winner_that_hurts_a_segment_is_warned_of() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(&service.url(), 40, 2, json!({}));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let (by_tier, head) = (&board["segments"][0], &board["segments"][0]["segments"][1]);
    assert_eq!(
        [&by_tier["column"], &head["segment"], &by_tier["segments"][0]["segment"]],
        ["tier", "head", "tail"]
    );
    assert_eq!([&head["queries"], &head["baseline"]["losses"]], [10, 10]);
    assert_eq!([&head["hurt"], &by_tier["segments"][0]["hurt"]], [true, false]);
    assert!((head["baseline"]["gain"].as_f64().unwrap() + 0.8).abs() < 1e-12);
    let warning =
        "significantly hurts the 10 queries with tier=head: RR goes from 1.0000 to 0.2000";
    assert!(folder.run_line("best out").expect(0).stdout.contains(warning));
    assert!(
        folder.run_line("report out -o -").expect(0).stdout.contains("head (significantly worse)")
    );

    // The guardrail that the warning names makes it go away.
    let safe = folder
        .run(&["best", "out", "--json", "--require", "RR[tier=head] >= baseline"])
        .expect(0)
        .json();
    assert!(!safe["verdict"]["warnings"].to_string().contains("hurts"));
}

#[test]
fn two_queries_that_lose_alike_are_not_significant() {
    let service = Service::start(tiered);
    let folder = Folder::with_tiers(&service.url(), 8, 2, json!({}));
    let head =
        folder.run_job(&[]).expect(0).json()["leaderboard"]["segments"][0]["segments"][1].take();
    assert_eq!([&head["baseline"]["losses"], &head["hurt"]], [&json!(2), &json!(false)]);
}

#[test]
fn columns_that_look_like_groups_are_shown_unless_others_are_named() {
    let service = Service::start(hill);
    let folder = Folder::with_search(&service.url(), 30, 1, json!({ "queries": "queries.csv" }));
    let row = |query: usize| {
        format!("q{query},{},note {query},{}\n", 1 + query % 2, ["de", "en", "", "DE"][query % 4])
    };
    folder.write(
        "queries.csv",
        format!("query,weight,note,Locale\n{}", String::from_iter((0..30).map(row))),
    );
    let columns = |board: &Value| {
        Value::from_iter(
            board["segments"].as_array().into_iter().flatten().map(|it| it["column"].clone()),
        )
    };
    assert_eq!(columns(&folder.run_job(&[]).expect(0).json()["leaderboard"]), json!(["Locale"]));
    assert_eq!(
        columns(&folder.run_line("best out --json --by note --by locale").expect(0).json()),
        json!(["note", "Locale"])
    );
    assert_eq!(
        folder.run_line("best out --json").expect(0).json()["segments"][0]["segments"][0]["queries"],
        15
    );
    folder.run_line("best out --by local").expect(2).says("did you mean `Locale`?");
    folder.change_job(json!({ "segments": [] }));
    assert_eq!(columns(&folder.run_job(&[]).expect(0).json()["leaderboard"]), json!([]));
}
