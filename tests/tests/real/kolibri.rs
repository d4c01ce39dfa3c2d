//! Kolibri's own example jobs, executions and result files, unedited.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rufous_tests::{Finished, Reply, Server, Service, result_files, result_rows, rufous, shared};
use serde_json::{Value, json};

use crate::cranfield::provided;

const METRICS: [&str; 4] = ["DCG_10", "NDCG_10", "PRECISION_4", "ERR_10"];
const MANUAL_JOB: &str = "manual/testSearchEvalQueryFromFile.json";

fn example(name: &str) -> PathBuf {
    shared("kolibri-examples").join(name)
}

/// Twelve of the twenty judged ids, chosen and ordered by all three parameters.
fn ranking(query: usize, a1: &str, o: usize) -> Vec<usize> {
    let stride = [1, 3, 7, 9, 11, 13, 17][(o / 20 + query) % 7];
    let start = o + query * if a1 == "0.45" { 3 } else { 11 };
    (0..12).map(|rank| (start + rank * stride) % 20).collect()
}

fn service() -> Service {
    Service::start(|request| {
        let param = |name| request.param(name);
        let o = param("o").strip_suffix(".0").unwrap().parse().unwrap();
        let ids = ranking(param("q")[1..].parse().unwrap(), param("a1"), o);
        let docs =
            ids.iter().map(|id| format!(r#"{{"product_id":"p{id}","bool":{}}}"#, id % 5 == 0));
        Reply::status(
            200,
            format!(r#"{{"response":{{"docs":[{}]}}}}"#, docs.collect::<Vec<_>>().join(",")),
        )
    })
}

/// The metrics by their textbook definitions, sharing no code with the product.
struct Expected {
    grades: HashMap<String, [f64; 20]>,
    ranking: fn(usize, &str, usize) -> Vec<usize>,
}

impl Expected {
    fn new() -> Self {
        let mut grades = HashMap::<String, [f64; 20]>::new();
        for line in
            fs::read_to_string(example("test-judgements/test_judgements.txt")).unwrap().lines()
        {
            let cells: Vec<_> = line.split('\0').collect();
            grades.entry(cells[0].to_owned()).or_default()
                [cells[1][1..].parse::<usize>().unwrap()] = cells[2].parse().unwrap();
        }
        Self { grades, ranking }
    }

    /// In the order of `METRICS`.
    fn scores(&self, query: usize, a1: &str, o: usize) -> [f64; 4] {
        let mut judged = self.grades[&format!("q{query}")];
        let served: Vec<_> = (self.ranking)(query, a1, o).iter().map(|id| judged[*id]).collect();
        judged.sort_by(|a, b| b.total_cmp(a));
        let dcg =
            |grades: &[f64]| (0..10).map(|i| grades[i] / (i as f64 + 2.0).log2()).sum::<f64>();
        let precision = served[..4].iter().filter(|grade| **grade >= 0.1).count() as f64 / 4.0;
        let (mut err, mut reading) = (0.0, 1.0);
        for (rank, grade) in (1..=10).zip(&served) {
            let stopping = ((grade * 3.0).exp2() - 1.0) / 8.0;
            err += reading * stopping / f64::from(rank);
            reading *= 1.0 - stopping;
        }
        [dcg(&served), dcg(&served) / dcg(&judged), precision, err]
    }

    /// Checks every row of an aggregate over these queries with these weights.
    fn check(&self, file: &Path, weights: &[(usize, f64)]) {
        let rows = result_rows(file);
        assert_eq!(
            rows.iter().map(|row| (&row["a1"], &row["o"])).collect::<HashSet<_>>().len(),
            4002
        );
        let total: f64 = weights.iter().map(|(_, weight)| weight).sum();
        for row in rows {
            assert_eq!((&*row["k1"], &*row["k2"]), ("v1&v2", "v3"));
            let o = row["o"].strip_suffix(".0").unwrap().parse().unwrap();
            let scores: Vec<_> = weights
                .iter()
                .map(|(query, weight)| {
                    self.scores(*query, &row["a1"], o).map(|score| score * weight)
                })
                .collect();
            for (at, metric) in METRICS.iter().enumerate() {
                let mean = scores.iter().map(|scores| scores[at]).sum::<f64>() / total;
                let printed: f64 = row[&format!("value-{metric}")].parse().unwrap();
                assert!(
                    (printed - mean).abs() < 0.000_050_001,
                    "{metric} should be {mean} in {row:?}"
                );
                assert_eq!(row[&format!("success-count-{metric}")], weights.len().to_string());
            }
        }
    }

    fn check_analysis(&self, answer: &Value, queries: usize) {
        for (at, (a1, o)) in [("0.32", 1760), ("0.45", 384), ("0.45", 1325)].into_iter().enumerate()
        {
            let delta = |query| {
                (
                    self.scores(query, a1, o)[1] - self.scores(query, "0.45", 479)[1],
                    format!("q{query}"),
                )
            };
            let mut deltas: Vec<_> = (1..=queries).map(delta).collect();
            for (list, count, sign) in [("highest", 5, -1.0), ("lowest", 4, 1.0)] {
                deltas.sort_by(|a, b| (sign * a.0).total_cmp(&(sign * b.0)));
                assert_eq!(answer[list][at]["params"]["o"], json!([format!("{o}.0")]));
                let found = answer[list][at]["queries"].as_array().unwrap();
                assert_eq!(found.len(), count);
                for (found, (delta, query)) in found.iter().zip(&deltas) {
                    assert_eq!(found["query"], *query);
                    assert!((found["delta"].as_f64().unwrap() - delta).abs() < 1e-12);
                }
            }
        }
    }
}

fn equally(queries: impl IntoIterator<Item = usize>) -> Vec<(usize, f64)> {
    queries.into_iter().map(|query| (query, 1.0)).collect()
}

fn answer(command: &mut Command) -> Value {
    Finished::from(command.output().unwrap()).expect(0).json()
}

fn run(job: &Path, out: &Path, services: &[Service]) -> Value {
    let mut command = rufous();
    command.arg("run").arg(job).arg("--json").arg("--out").arg(out);
    command.arg("--map-path").arg(format!("/app/test-files={}", example("").display()));
    for service in services {
        command.args(["--connection", &service.url()]);
    }
    answer(&mut command)
}

fn exec(file: &Path, out: &Path) -> Value {
    answer(rufous().arg("exec").arg(file).arg("--out").arg(out))
}

/// Posts a file as Kolibri's manual does.
fn curl(server: &Server, route: &str, file: &Path) -> Value {
    let mut curl = Command::new("curl");
    curl.args([
        "-sS",
        "--fail-with-body",
        "--noproxy",
        "*",
        "-XPOST",
        "-H",
        "Content-Type: application/json",
    ]);
    answer(
        curl.arg("--data")
            .arg(format!("@{}", file.display()))
            .arg(format!("{}{route}", server.url)),
    )
}

/// The manual's job, with only its hosts and paths changed.
fn relocated(services: &[Service; 2]) -> String {
    let text = fs::read_to_string(example(MANUAL_JOB)).unwrap();
    let mut job: Value =
        text.replace("/app/test-files", example("").to_str().unwrap()).parse().unwrap();
    for (connection, service) in job["connections"].as_array_mut().unwrap().iter_mut().zip(services)
    {
        (connection["host"], connection["port"]) = ("127.0.0.1".into(), service.port().into());
    }
    format!("{job:#}")
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn the_manuals_job_and_executions_run_when_posted_and_from_the_command() {
    let (out, expected) = (tempfile::tempdir().unwrap(), Expected::new());
    let (results, services) = (out.path().join("testJob"), [service(), service()]);
    let mut serve = rufous();
    serve.args(["serve", "--api", "127.0.0.1:0", "--allow-files"]).arg(example(""));
    let server =
        Server::start(serve.env("PERSISTENCE_MODE", "LOCAL").env("LOCAL_STORAGE_DIR", out.path()));
    fs::write(out.path().join("job.json"), relocated(&services)).unwrap();
    let summary =
        server.end_of(&curl(&server, "/search_eval_no_ser", &out.path().join("job.json")));
    assert_eq!([&summary["requests"], &summary["scored"], &summary["failed"]], [96_048, 96_048, 0]);

    let received = services.map(|service| service.requests());
    let counts = [received[0].len(), received[1].len()];
    assert_eq!(counts[0] + counts[1], 96_048);
    assert!(counts[0].abs_diff(counts[1]) < 96_048 / 5, "{counts:?}");
    assert_eq!(
        received.iter().flatten().map(|request| &request.target).collect::<HashSet<_>>().len(),
        96_048
    );
    assert!(
        received[0]
            .iter()
            .all(|request| request.target.starts_with("/search?k1=v1&k1=v2&k2=v3&q="))
    );

    let files = result_files(&results);
    let names: HashSet<_> =
        (1..=24).map(|query| format!("(q=q{query})")).chain(["(ALL1)".to_owned()]).collect();
    assert_eq!(files.keys().cloned().collect::<HashSet<_>>(), names);
    expected.check(&results.join("(ALL1)"), &equally(1..=24));
    expected.check(&results.join("(q=q7)"), &equally([7]));

    let (aggregation, analysis) =
        (example("manual/testAggregation.json"), example("manual/testAnalyze.json"));
    let aggregated = curl(&server, "/execution", &aggregation);
    assert!(server.get("/api/v1/files/testJob/(ALL2)").text() == files["(ALL1)"]);
    let analysed = curl(&server, "/execution", &analysis);
    expected.check_analysis(&analysed, 24);
    assert_eq!(
        [exec(&aggregation, out.path()), exec(&analysis, out.path())],
        [aggregated, analysed]
    );

    let mut job: Value = serde_json::from_slice(&fs::read(example(MANUAL_JOB)).unwrap()).unwrap();
    for index in [1, 2] {
        let other = tempfile::tempdir().unwrap();
        job["batchByIndex"] = json!(index);
        fs::write(other.path().join("job.json"), job.to_string()).unwrap();
        run(&other.path().join("job.json"), other.path(), &[service()]);
        assert!(result_files(&other.path().join("testJob")) == files, "batchByIndex {index}");
    }
}

/// The first page of Solr's core `kolibri`, as its documents and its `/search` handler define it.
fn solr_ranking(query: usize, a1: &str, o: usize) -> Vec<usize> {
    let mut matches: Vec<_> = (0..20).filter(|id| !(id + query).is_multiple_of(5)).collect();
    matches.sort_by_key(|id| (id + o + if a1 == "0.45" { 0 } else { 7 }) % 20);
    matches.truncate(10);
    matches
}

#[test]
#[ignore = "needs Kolibri's examples and Solr; run tests/real-services"]
fn the_manuals_job_runs_against_solr() {
    let out = tempfile::tempdir().unwrap();
    let mut command = rufous();
    command.arg("run").arg(example(MANUAL_JOB)).arg("--json").arg("--out").arg(out.path());
    command.arg("--map-path").arg(format!("/app/test-files={}", example("").display()));
    command
        .args(["--connection", &format!("{}/solr/kolibri/search", provided("RUFOUS_TEST_SOLR"))]);
    let summary = answer(&mut command);

    assert_eq!([&summary["scored"], &summary["failed"]], [96_048, 0]);
    let expected = Expected { ranking: solr_ranking, ..Expected::new() };
    expected.check(&out.path().join("testJob/(ALL1)"), &equally(1..=24));
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn the_release_candidates_job_runs_with_weights_groups_and_analyses() {
    let (out, expected) = (tempfile::tempdir().unwrap(), Expected::new());
    let out = out.path();
    assert_eq!(run(&example("testSearchEval.json"), out, &[service()])["scored"], 80_040);
    expected.check(&out.join("testJob/(ALL1)"), &equally(1..=20));

    exec(&example("testAggregationWeightFile.json"), out);
    let weights = fs::read_to_string(example("test-weights/query-weights.txt")).unwrap();
    let weights = weights.lines().map(|line| line.split_once("  ").unwrap().1.parse().unwrap());
    expected.check(&out.join("testJob/(ALL-Weighted)"), &(1..=20).zip(weights).collect::<Vec<_>>());

    exec(&example("testGroupAggregation.json"), out);
    expected.check(&out.join("testJob-groups/group4"), &equally([1, 10, 12, 18, 20]));
    expected.check_analysis(&exec(&example("testAnalyze.json"), out), 20);

    let variances = exec(&example("testAnalyzeQueryMetricVariance.json"), out)["variances"].take();
    assert_eq!(variances.as_array().unwrap().len(), 20);
    let query = variances[0]["query"].as_str().unwrap()[1..].parse().unwrap();
    let values: Vec<_> =
        (0..4002).map(|i| expected.scores(query, ["0.45", "0.32"][i % 2], i / 2)[1]).collect();
    let mean = values.iter().sum::<f64>() / 4002.0;
    let variance = values.iter().map(|value| value * value).sum::<f64>() / 4002.0 - mean * mean;
    assert!((variances[0]["variance"].as_f64().unwrap() - variance).abs() < 1e-12);
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn the_release_candidates_job_with_flags_runs() {
    let out = tempfile::tempdir().unwrap();
    run(&example("testSearchEvalQueryFromFile.json"), out.path(), &[service()]);
    assert_eq!(
        exec(&example("testAggregation.json"), out.path())["written"],
        json!(["testJob1/(ALL1)"])
    );
    Expected::new().check(&out.path().join("testJob1/(ALL1)"), &equally(1..=24));
    for row in result_rows(&out.path().join("testJob1/(q=q3)")) {
        let ids = ranking(3, &row["a1"], row["o"].strip_suffix(".0").unwrap().parse().unwrap());
        let flagged = ids.iter().filter(|id| *id % 5 == 0).count();
        assert_eq!(row["value-COUNT_TRUE_BOOL"], format!("{flagged}.0000"));
    }
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn kolibris_own_result_files_are_read() {
    for name in ["results/example_aggregation_small.csv", "results/example_aggregation.csv"] {
        let out = tempfile::tempdir().unwrap();
        let folder = out.path().join("test-results/testJob1");
        fs::create_dir_all(&folder).unwrap();
        for copy in ["(q=one)", "(q=two)"] {
            fs::copy(example(name), folder.join(copy)).unwrap();
        }
        exec(&example("testAggregation.json"), out.path());

        let (theirs, ours) = (result_rows(&example(name)), result_rows(&folder.join("(ALL1)")));
        assert_eq!(ours.len(), theirs.len());
        let ours: HashMap<_, _> = ours.iter().map(|row| ((&row["a1"], &row["o"]), row)).collect();
        for row in &theirs {
            let merged = ours[&(&row["a1"], &row["o"])];
            for (column, cell) in row {
                match column.contains("-count-") {
                    true => {
                        assert_eq!(merged[column], (2 * cell.parse::<u64>().unwrap()).to_string())
                    }
                    false => assert_eq!(merged[column], *cell),
                }
            }
        }
    }
}
