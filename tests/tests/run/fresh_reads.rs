//! `rufous fresh`, and `--fresh` on the reading commands.

use rufous_tests::{Finished, Folder, Index, Process, Reply, Service, ranked};
use serde_json::{Value, json};

fn add(folder: &Folder, words: &str) -> Finished {
    folder.run(&Vec::from_iter(["fresh", "add", "out"].into_iter().chain(words.split(' '))))
}

fn finished(index: &Index, folder: Folder) -> Folder {
    folder.run_job(&[]).expect(0);
    index.new_searches();
    folder
}

fn runs(folder: &Folder) -> usize {
    std::fs::read_dir(folder.path().join("out/shop/runs")).unwrap().count()
}

#[test]
fn fresheners_are_registered_listed_and_removed_and_mistakes_are_named() {
    let index = Index::start();
    let folder = finished(&index, Folder::with_job(&index.url(), 2, 2, json!({})));
    folder.run(&["best", "out", "--fresh"]).expect(0).says("no freshener");
    add(&folder, "--policy always").expect(0);
    add(&folder, "rankings --policy shelf-life --param maxAge=1h").expect(0);
    add(&folder, "ndcg@10 --policy never").expect(0);
    let list = || folder.run(&["fresh", "list", "out", "--json"]).expect(0).json();
    let rankings = json!({ "column": "rankings", "policies": ["shelf-life"], "function": "fetch", "params": { "maxAge": "1h" } });
    assert_eq!((&list()[0]["column"], &list()[1]), (&json!("nDCG@10"), &rankings));
    folder.run(&["fresh", "remove", "out", "ndcg@10"]).expect(0);
    folder.run(&["fresh", "remove", "out", "nDCG@10"]).expect(2).says("has no freshener");

    for (words, cause) in [
        ("ranking --policy always", "did you mean `rankings`"),
        ("--policy shelflife", "did you mean `shelf-life`"),
        ("--policy shelf-life", "`maxAge`"),
        ("--policy shelf-life --param maxAge=12", "with its unit"),
        ("--policy always --param maxAge=1h", "nothing reads"),
        ("--policy always --function metric", "cannot compute"),
        ("--policy custom:x --param apiKey=1", "parameters are stored"),
        ("P@4 --policy judgement-version --param judgements=none.txt", "cannot read none.txt"),
        ("P@4 --policy index-version --param versionUrl=/v", "attach index-version to rankings"),
    ] {
        add(&folder, words).expect(2).says(cause);
    }
    assert_eq!((list(), index.new_searches()), (json!([rankings]), 0));
}

#[test]
fn a_fresh_read_writes_a_new_version_and_a_plain_read_never_does() {
    let index = Index::start();
    for (job, searches) in [
        (Folder::with_job as fn(&str, usize, usize, Value) -> Folder, 90),
        (Folder::with_sources, 60),
    ] {
        let folder = finished(&index, job(&index.url(), 30, 3, json!({})));
        let (before, stored) = (folder.results(), folder.files("out/shop/runs/0001"));
        add(&folder, "--policy shelf-life --param maxAge=1h").expect(0);
        index.rebuild();
        folder.run(&["best", "out", "--fresh"]).expect(0);
        assert!(folder.results() == before && runs(&folder) == 1 && index.new_searches() == 0);

        let read = folder.run(&["best", "out", "--fresh", "--param", "maxAge=1ms"]);
        read.expect(0).says("Recomputed 90 stale cells");
        assert_eq!((index.new_searches(), runs(&folder)), (searches, 2));
        assert!(folder.files("out/shop/runs/0001") == stored, "the first version changed");
        let refreshed = folder.results();
        folder.run_job(&[]).expect(0);
        assert!(refreshed != before && refreshed == folder.results(), "it differs from a new run");
        folder.run(&["best", "out/shop/runs/0002", "--fresh"]).expect(2).says("latest run");
        folder.run(&["compare", "out/shop/runs/0001", "out/shop", "--fresh"]).expect(0);
    }
}

#[test]
fn every_reading_command_follows_the_index_version() {
    let index = Index::start();
    let folder =
        finished(&index, Folder::with_job(&index.url(), 4, 2, json!({ "baseline": { "w": 1 } })));
    add(
        &folder,
        "--policy index-version --param versionUrl=/version --param versionPath=$.version",
    )
    .expect(0);
    for command in ["best", "export", "report", "compare", "unjudged", "timings"] {
        index.rebuild();
        for searches in [8, 0] {
            folder.run(&[command, "out", "--fresh"]).expect(0);
            assert_eq!(index.new_searches(), searches, "{command}");
        }
    }
    // A job may reuse what a fresh read has fetched, even once the runs before it are gone.
    folder.run(&["prune", "out", "--keep", "1"]).expect(0);
    let freshness =
        json!({ "policy": "index-version", "versionUrl": "/version", "versionPath": "$.version" });
    folder.change_job(json!({ "freshness": freshness }));
    assert_eq!(folder.run_job(&[]).expect(0).json()["reused"], 8);
}

#[test]
fn changed_judgements_send_nothing_and_change_every_metric() {
    let index = Index::start();
    let folder = finished(&index, Folder::with_job(&index.url(), 12, 2, json!({})));
    add(&folder, "nDCG@10 --policy judgement-version --param judgements=qrels.txt").expect(0);
    let (before, read) = (folder.results(), || folder.run(&["export", "out", "--fresh"]).expect(0));
    read();
    assert_eq!(runs(&folder), 1);

    let judgements = folder.read("qrels.txt");
    folder.write("qrels.txt", "q0 0 d1 3\nq1 0 d1 high\n");
    assert!(read().says("line 2").stdout.lines().all(|line| line.contains(r#""stale":true"#)));
    folder.write("qrels.txt", judgements.replace("d19", "d18"));
    read().says("Recomputed 24");
    read();
    assert_eq!((index.new_searches(), runs(&folder)), (0, 2));
    let refreshed = folder.results();
    folder.run_job(&[]).expect(0);
    assert!(refreshed != before && refreshed == folder.results(), "it differs from a new run");
}

#[test]
fn what_fails_or_times_out_keeps_its_old_value_and_is_marked() {
    let service = Service::start(|request| match (request.number, request.param("q")) {
        (..4, _) => ranked(request),
        (_, "q1") => Reply::status(500, "broken"),
        (_, "q2") => Reply::Hang,
        _ => Reply::solr(["d19"]),
    });
    let folder = Folder::with_job(
        &service.url(),
        4,
        1,
        json!({ "metrics": "RR", "timeouts": { "element": "1h" } }),
    );
    folder.run_job(&[]).expect(0);
    let before = folder.export("out");
    add(&folder, "--policy always").expect(0);
    let read = folder.run(&["export", "out", "--fresh", "--fresh-timeout", "3s"]).expect(0);
    let read = read.says("rankings is stale, and keeps its old value, in 2 of the rows: HTTP_500");
    for (at, row) in read.stdout.lines().map(|line| line.parse::<Value>().unwrap()).enumerate() {
        let is_stale = [1, 2].contains(&at);
        let expected = if is_stale { before[at]["metrics"].clone() } else { json!({ "RR": 1.0 }) };
        assert_eq!((row["stale"] == true, &row["metrics"]), (is_stale, &expected), "{row}");
    }
    assert_eq!(folder.run(&["best", "out", "--json"]).expect(0).json()["stale"], 2);
    assert!(
        folder.run(&["report", "out", "-o", "-"]).expect(0).stdout.contains("2 rows are stale")
    );
}

#[test]
fn processes_that_read_at_once_fetch_once_and_one_that_died_holds_nobody_up() {
    let index = Index::start();
    let folder = finished(&index, Folder::with_job(&index.url(), 10, 2, json!({})));
    add(
        &folder,
        "--policy index-version --param versionUrl=/version --param versionPath=$.version",
    )
    .expect(0);
    let turn = folder.write("out/.rufous/fresh/shop/turn.json", r#"{"format":1,"beat":1}"#);
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(60);
    std::fs::File::options().write(true).open(turn).unwrap().set_modified(long_ago).unwrap();
    let read = |_| Process::spawn(&mut folder.command(&["best", "out", "--fresh", "--json"]));
    let first = read(0).finish().expect(0).json();
    assert_eq!((index.new_searches(), &first["stale"]), (20, &json!(0)));

    index.rebuild();
    let readers = Vec::from_iter((0..6).map(read));
    let boards = Vec::from_iter(readers.into_iter().map(|it| it.finish().expect(0).json()));
    assert!(boards.iter().all(|board| *board == boards[0] && *board != first));
    assert_eq!((index.new_searches(), runs(&folder)), (20, 3));
}

#[test]
fn labels_that_a_rescore_added_stay_until_the_file_changes_and_then_a_warning_says_so() {
    let index = Index::start();
    let folder = finished(&index, Folder::with_job(&index.url(), 6, 2, json!({})));
    add(&folder, "nDCG@10 --policy judgement-version --param judgements=qrels.txt").expect(0);
    for grade in [3, 2] {
        folder.write("more.txt", format!("q0 0 d15 {grade}\nq1 0 d16 {grade}\n"));
        folder.run(&["rescore", "out", "--add", "more.txt"]).expect(0);
    }
    folder.run(&["best", "out", "--fresh"]).expect(0);
    assert_eq!(runs(&folder), 3);
    folder.write("qrels.txt", folder.read("qrels.txt") + "q2 0 d17 1\n");
    folder.run(&["best", "out", "--fresh"]).expect(0).says("replaces the labels that were added");
}

#[test]
fn of_a_federated_row_only_the_source_that_is_stale_or_was_left_out_is_asked() {
    let service = Service::start(|request| match (request.number, request.param("source")) {
        (..8, "b") if request.param("q") == "q1" => Reply::status(400, "no"),
        _ => ranked(request),
    });
    let merge = json!({ "weights": { "a": "{{w}}" }, "onFailure": "leave-out" });
    let folder = Folder::with_sources(&service.url(), 4, 3, json!({ "merge": merge }));
    folder.run_job(&[]).expect(0);
    add(&folder, "--policy shelf-life --param maxAge=1h").expect(0);
    folder.run(&["best", "out", "--fresh"]).expect(0).says("Recomputed 3 stale cells");
    folder.run(&["best", "out", "--fresh"]).expect(0);
    assert_eq!((service.count(), runs(&folder)), (9, 2));
}
