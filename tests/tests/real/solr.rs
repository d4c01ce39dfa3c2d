//! The Solr preset on the real server, whose core `products` holds Cranfield.

use rufous_tests::Folder;
use serde_json::json;

use crate::cranfield::{
    self, QUERIES, Row, assert_equal_to_pytrec_eval, first_job_in, mean, provided, with_query,
};

const SELECT: &str = "/solr/products/select";

fn base() -> String {
    provided("RUFOUS_TEST_SOLR")
}

/// Compares each row with a plain edismax search, to which `params` adds.
fn assert_equal_to_edismax(rows: &[Row], params: impl Fn(&Row) -> Vec<(&'static str, String)>) {
    assert!(mean(rows) > 0.2, "{}", mean(rows));
    assert_equal_to_pytrec_eval(rows, &base(), ["response.docs", "id"], |row| {
        let own = params(row);
        let own = own.iter().map(|(name, value)| (*name, value.as_str()));
        with_query(SELECT, &Vec::from_iter(own.chain([("defType", "edismax"), ("fl", "id")])))
    });
}

fn title_and_text(row: &Row) -> Vec<(&'static str, String)> {
    vec![("q", row.query.clone()), ("qf", "title text".to_owned())]
}

/// Runs the folder's `job.hjson` with only its host replaced.
fn run_as_written(folder: &Folder, job_name: &str) -> Vec<Row> {
    cranfield::run_file(&folder.path().join("job.hjson"), job_name, &["--connection", &base()])
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn the_starter_job_runs_as_written() {
    let folder = Folder::default();
    folder.run(&["init", "--engine", "solr"]).expect(0);
    let queries = cranfield::write_judgements(&folder, 3);
    folder.write("queries.txt", queries.join("\n"));
    folder.run(&["run", "job.hjson", "--connection", &base()]).expect(0);
    let sheet = folder.run_line("unjudged rufous-results --top 1").expect(0).stdout;
    let (header, row) = sheet.trim_end().split_once('\n').unwrap();
    // This Solr stores the title, and only indexes the text.
    assert!(header.ends_with(",title,text") && !row.ends_with(",,"), "{sheet}");

    folder.write("job.hjson", folder.read("job.hjson").replace("// judgements:", "judgements:"));
    let rows = run_as_written(&folder, "tuning");

    assert_eq!(rows.len(), queries.len() * 12);
    assert_equal_to_edismax(&rows, |row| {
        let mut escaped = row.query.clone();
        for special in ["(", ")", "-", "/", "?"] {
            escaped = escaped.replace(special, &format!("\\{special}"));
        }
        let fields = format!("title^{} text^{}", row.params["title"], row.params["text"]);
        vec![("q", escaped), ("qf", fields)]
    });
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn the_references_job_runs_as_written() {
    let folder = Folder::default();
    folder.write("job.hjson", first_job_in("docs/job-files.md"));
    let queries = cranfield::write_judgements(&folder, 9);
    let rows = run_as_written(&folder, "boosts");

    assert_eq!(rows.len(), queries.len() * 42);
    assert_equal_to_edismax(&rows, |row| {
        let fields = format!("title^{} body^{}", row.params["title"], row.params["body"]);
        vec![("q", row.query.clone()), ("qf", fields)]
    });
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn the_json_request_api_scores_as_pytrec_eval_does_and_keeps_the_jobs_size() {
    let url = format!("{}{SELECT}", base());
    let mut body =
        json!({ "query": "{{query}}", "params": { "defType": "edismax", "qf": "title text" } });
    let rows = cranfield::run(json!({ "url": url, "engine": "solr", "body": body }));
    assert_eq!(rows.len(), QUERIES);
    assert_equal_to_edismax(&rows, title_and_text);

    body["params"]["rows"] = 5.into();
    let rows = cranfield::run(json!({ "url": url, "engine": "solr", "body": body }));
    assert_equal_to_edismax(&rows, |row| {
        [title_and_text(row), vec![("rows", "5".into())]].concat()
    });
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn grouped_hits_score_as_solrs_own_flat_list_does() {
    for (format, limit) in [("grouped", "1"), ("grouped", "2"), ("simple", "2")] {
        let grouping = [("group", "true"), ("group.field", "author"), ("group.limit", limit)];
        let rows = cranfield::run(json!({
            "url": with_query(&format!("{}{SELECT}", base()), &grouping),
            "engine": "solr",
            "params": { "q": "{{query}}", "defType": "edismax", "qf": "title text", "group.format": format },
        }));
        assert_equal_to_edismax(&rows, |row| {
            let flat = grouping.into_iter().chain([("group.main", "true")]);
            let flat = flat.map(|(name, value)| (name, value.to_owned()));
            title_and_text(row).into_iter().chain(flat).collect()
        });
    }
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn a_search_without_groups_is_an_empty_ranking() {
    let params = json!({ "q": "text:{{query}}", "group": true, "group.field": "author" });
    let url = format!("{}{SELECT}", base());
    let folder = Folder::with_job("", 1, 1, json!({ "url": url, "params": params, "grid": null }));
    folder.write("qrels.txt", "slipstream 0 1 1\nxyzzy 0 1 1\n");
    folder.run_job(&[]).expect(0);
    let rows = folder.export("out/shop");
    let is_zero = Vec::from_iter(rows.iter().map(|row| row["metrics"]["nDCG@10"] == 0.0));
    assert_eq!(is_zero, [false, true]);
}

#[test]
#[ignore = "needs Solr; run tests/real-services"]
fn an_answer_that_time_allowed_cuts_short_is_never_scored() {
    let folder = Folder::default();
    let queries = cranfield::write_judgements(&folder, 25);
    // The boost function takes 20 ms to parse, and adds nothing to a score.
    let params = json!({
        "q": "{{query}}", "defType": "edismax", "qf": "title text",
        "bf": "sleep(20,0)", "timeAllowed": "{{millis}}",
    });
    let job = json!({
        "jobName": "timed", "url": format!("{}{SELECT}", base()), "engine": "solr",
        "judgements": "judgements.csv", "params": params, "grid": { "millis": [1, 60_000] },
        "metrics": ["nDCG@10"], "retries": 0,
    });
    folder.write("job.json", job.to_string());
    folder.run_job(&[]).expect(3);

    let (cut_short, whole): (Vec<_>, Vec<_>) =
        folder.export("out/timed").into_iter().partition(|row| row["params"]["millis"] == "1");
    assert_eq!((cut_short.len(), whole.len()), (queries.len(), queries.len()));
    assert!(cut_short.iter().all(|row| row["failure"] == "PARTIAL"), "{cut_short:?}");
    assert_equal_to_edismax(&Vec::from_iter(whole.iter().map(Row::of)), title_and_text);
}
