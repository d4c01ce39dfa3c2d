//! `rufous rescore` and `rufous unjudged`.

use rufous_tests::{Finished, Folder, Reply, Service, ranked};
use serde_json::{Value, json};

fn shop(service: &Service, fields: Value) -> Folder {
    let folder = Folder::with_job(&service.url(), 6, 4, fields);
    folder.run_job(&[]).expect(0);
    folder
}

fn rescore(folder: &Folder, more: &[&str]) -> Finished {
    folder.run(&[&["rescore", "out/shop", "--json"], more].concat())
}

fn unjudged(folder: &Folder, more: &[&str]) -> String {
    folder.run(&[&["unjudged", "out/shop"], more].concat()).expect(0).stdout
}

fn mean(report: &Finished, metric: &str) -> f64 {
    let report = report.json();
    let mut metrics = report["metrics"].as_array().unwrap().iter();
    metrics.find(|other| other["name"] == metric).unwrap()["mean"].as_f64().unwrap()
}

#[test]
fn equals_a_fresh_run_with_no_request() {
    let service = Service::start(|request| match (request.param("q"), request.param("w")) {
        ("q3", "2") => Reply::status(400, "no"),
        _ => ranked(request),
    });
    let queries: Vec<_> = (0..6).map(|query| format!("q{query}")).collect();
    let mut fields = json!({"resultFiles": true, "queries": queries, "batchSize": 3});
    let folder = Folder::with_job(&service.url(), 6, 4, fields.clone());
    folder.run_job(&[]).expect(3);
    let (before, first_run, sent) =
        (folder.results(), folder.files("out/shop/runs/0001"), service.count());

    let base: String =
        (0..5).map(|query| format!("q{query} 0 d{query} 2\nq{query} 0 d19 1\n")).collect();
    let more = "q0 0 d19 0.30000000000000004\nq1 0 d12 3\n";
    folder.write("base.txt", &base);
    folder.write("more.txt", more);
    let flags = "--judgements base.txt --add more.txt --threshold 2 -m AP@10 nDCG@5 ERR@10";
    let report = rescore(&folder, &Vec::from_iter(flags.split(' '))).expect(3);
    let report = report.says("1 of 6 queries have no judgements").json();
    assert_eq!(
        (service.count(), &report["requests"], &report["failed"]),
        (sent, &json!(0), &json!(1))
    );
    assert_eq!(folder.files("out/shop/runs/0001"), first_run);

    fields["metrics"] = json!(["AP@10", "nDCG@5", "ERR@10"]);
    fields["scoring"] = json!({"threshold": 2});
    let fresh = Folder::with_job(&service.url(), 6, 4, fields);
    fresh.write("qrels.txt", base + more);
    assert_eq!(fresh.run_job(&[]).expect(3).json()["leaderboard"], report["leaderboard"]);
    assert_eq!(folder.results(), fresh.results());
    assert_ne!(folder.results(), before);

    // The merged judgements and the threshold are the new run's own.
    rescore(&folder, &[]).expect(3);
    assert_eq!(folder.results(), fresh.results());
}

#[test]
fn takes_a_store_a_job_or_a_run() {
    let folder = shop(&Service::start(ranked), json!({}));
    let places =
        [(".", "out"), (".", "out/shop/"), ("out", "shop/runs/0001"), ("out/shop/runs/0001", ".")];
    for (number, (from, results)) in (2..).zip(places) {
        let mut command = folder.command(&["rescore", results]);
        let done = Finished::from(command.current_dir(folder.path().join(from)).output().unwrap());
        assert!(done.expect(0).stdout.contains("4 settings by mean nDCG@10"));
        assert_eq!(
            folder.export(&format!("out/shop/runs/000{number}")),
            folder.export("out/shop/runs/0001")
        );
    }
    std::fs::rename(folder.path().join("out/shop/runs/0002"), folder.path().join("moved")).unwrap();
    folder.run(&["rescore", "moved"]).expect(2).says("move it to OUT/shop/runs/0002");
}

#[test]
fn labels_added_to_the_unjudged_file_raise_judged_at_10() {
    let folder = shop(&Service::start(ranked), json!({"metrics": ["nDCG@10", "Judged@10"]}));
    let before = mean(&rescore(&folder, &[]).expect(0), "Judged@10");
    let table = unjudged(&folder, &["--top", "20"]);
    assert_eq!((table.lines().count(), &table), (21, &unjudged(&folder, &["--top", "20"])));

    folder.write("some.csv", table.replacen(",,", ",1,", 10));
    let some = mean(&rescore(&folder, &["--add", "some.csv"]).expect(0), "Judged@10");
    assert!(before < some && some < 1.0, "{before} {some}");

    folder.write("rest.csv", unjudged(&folder, &["--top", "1000"]).replace(",,", ",0,"));
    let all = rescore(&folder, &["--add", "rest.csv"]).expect(0);
    assert_eq!((mean(&all, "Judged@10"), all.stderr.as_str()), (1.0, ""));
    assert_eq!(unjudged(&folder, &[]).lines().count(), 1);

    let mistake = ["rescore", "out/shop/runs/0001", "--judgements", "some.csv"];
    folder.run(&mistake).expect(0).says("drops 18 of their 18").says("runs/0001 --add FILE");
}

#[test]
fn disputed_hits_of_heavy_queries_come_first() {
    let service = Service::start(|request| {
        Reply::solr(["all", &format!("only{}", request.param("w")), "d19"])
    });
    let folder = Folder::with_job(&service.url(), 3, 2, json!({"queries": "queries.csv"}));
    folder.write("queries.csv", "id,query,weight\nq0,light,1\nq1,heavy,3\nq2,idle,0\n");
    folder.run_job(&[]).expect(0);
    let pairs = |more| -> Vec<String> {
        let table = unjudged(&folder, more);
        table.lines().skip(1).map(|line| line.split(",,").next().unwrap().to_owned()).collect()
    };
    assert_eq!(pairs(&[]), ["q1,only1", "q1,only2", "q0,only1", "q0,only2", "q1,all", "q0,all"]);
    assert_eq!(pairs(&["--depth", "1"]), ["q1,all", "q0,all"]);

    // The run's judgements name queries by id; an added file may name them by text.
    folder.write("by-text.csv", "query,docid,rating\nheavy,only2,3\nheavy,7,1\n");
    let report =
        rescore(&folder, &["--add", "by-text.csv"]).expect(0).says("such as \"7\" for \"q1\"");
    assert_eq!(report.json()["leaderboard"]["best"]["params"]["w"], "2");
    assert_eq!(pairs(&["--top", "2"]), ["q1,only1", "q0,only1"]);
}

#[test]
fn formulas_stay_text_and_read_back() {
    let service = Service::start(|_| Reply::solr(["known", "@SUM(A1)", "-d"]));
    let folder = Folder::with_job(&service.url(), 1, 1, json!({"metrics": ["Judged@3"]}));
    folder.write("qrels.txt", "=1+1 0 known 1\n");
    folder.run_job(&[]).expect(0);
    let table = unjudged(&folder, &[]);
    assert!(table.contains("\n'=1+1,'@SUM(A1),,'=1+1,2,"), "{table}");
    let filled = table.replace(",,", ",2,");
    let with_semicolons = format!("\u{FEFF}{}", filled.replace(',', ";").replace('\n', "\r\n"));
    for saved in [filled.replace('\'', ""), with_semicolons, filled] {
        folder.write("saved.csv", saved);
        let report = folder.run(&["rescore", "out/shop/runs/0001", "--add", "saved.csv", "--json"]);
        assert_eq!(mean(&report.expect(0), "Judged@3"), 1.0);
    }
}

#[test]
fn one_that_is_cut_off_is_not_the_latest_run() {
    let folder = shop(&Service::start(ranked), json!({}));
    let before = folder.results();
    let parts = folder.files("out/shop/runs/0001/parts");
    let (name, bytes) = parts.last_key_value().unwrap();
    let part = format!("out/shop/runs/0001/parts/{name}");
    folder.write(&part, &bytes[..bytes.len() - 1]);
    rescore(&folder, &["-m", "P@2"]).expect(1).says("damaged");
    folder.write(&part, bytes);

    assert_eq!(folder.results(), before);
    folder.run(&["best", "out/shop/runs/0002"]).expect(1).says("has not run to its end");
    folder.run(&["rescore", "out/shop/runs/0002"]).expect(2).says("has not run to its end");
}

#[test]
fn bad_input_makes_no_run_and_a_deep_metric_warns() {
    let folder = shop(&Service::start(ranked), json!({}));
    folder.write("other.txt", "elsewhere 0 d1 1\n");
    for (flags, words) in [
        (["--add", "other.txt"], "judges no query of the run"),
        (["--add", "absent.txt"], "absent.txt: cannot read it"),
        (["--metric", "nDGC@10"], "--metric"),
        (["--threshold", "9"], "the metrics"),
        (["--labels", "E=1"], "none is named"),
    ] {
        rescore(&folder, &flags).expect(2).says(words);
    }
    assert!(!folder.path().join("out/shop/runs/0002").exists());
    rescore(&folder, &["-m", "nDCG@20"]).expect(0).says("no stored ranking has more than 10");
}
