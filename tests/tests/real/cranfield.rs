//! Running jobs on the Cranfield collection, and scoring the same searches with pytrec_eval.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use rufous_tests::{Folder, rufous, shared};
use serde_json::{Value, json};

pub const QUERIES: usize = 225;

/// A variable that `tests/real-services` sets.
pub fn provided(variable: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} is not set; run tests/real-services"))
}

pub fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// What a script in `tests/python` prints about a file or folder.
pub fn python(script: &str, subject: &Path) -> Value {
    let mut command = Command::new(provided("RUFOUS_TEST_PYTHON"));
    command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("python").join(script)).arg(subject);
    serde_json::from_str(&stdout(&mut command)).unwrap()
}

/// One query under one setting, as `rufous export` gives it.
pub struct Row {
    pub query: String,
    pub params: HashMap<String, String>,
    pub ndcg: f64,
}

impl Row {
    /// Reads an exported row, which must not have failed.
    pub fn of(row: &Value) -> Self {
        assert_eq!(row["failure"], Value::Null);
        let params = row["params"].as_object().unwrap().iter();
        let params = params.filter_map(|(name, it)| Some((name.clone(), it.as_str()?.to_owned())));
        Self {
            query: row["query"].as_str().unwrap().to_owned(),
            params: params.collect(),
            ndcg: row["metrics"]["nDCG@10"].as_f64().unwrap(),
        }
    }
}

/// Runs a job in which nothing may fail.
pub fn run_file(job: &Path, job_name: &str, arguments: &[&str]) -> Vec<Row> {
    let out = tempfile::tempdir().unwrap();
    stdout(rufous().arg("run").arg(job).arg("--out").arg(out.path()).args(arguments));
    let exported =
        stdout(rufous().arg("export").arg(out.path().join(job_name)).args(["--format", "jsonl"]));
    exported.lines().map(|line| Row::of(&line.parse().unwrap())).collect()
}

/// Writes `judgements.csv` for every `step`th query, by its text, and returns those texts.
pub fn write_judgements(folder: &Folder, step: usize) -> Vec<String> {
    let read = |file| fs::read_to_string(shared("cranfield").join(file)).unwrap();
    let (qrels, mut table) = (read("qrels.tsv"), "query,docid,rating\n".to_owned());
    let mut texts = Vec::new();
    for line in read("queries.jsonl").lines().step_by(step) {
        let query: Value = line.parse().unwrap();
        let (id, text) = (query["_id"].as_str().unwrap(), query["text"].as_str().unwrap());
        for judgement in qrels.lines().filter_map(|line| line.strip_prefix(&format!("{id}\t"))) {
            table += &format!("\"{text}\",{}\n", judgement.replace('\t', ","));
        }
        texts.push(text.to_owned());
    }
    folder.write("judgements.csv", table);
    texts
}

/// Returns the first job that a page of the project's documentation shows.
pub fn first_job_in(page: &str) -> String {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(page);
    let text = fs::read_to_string(page).unwrap();
    let (_, from_job) = text.split_once("```hjson\n").unwrap();
    from_job.split_once("```").unwrap().0.to_owned()
}

/// Runs a job for nDCG@10, on Cranfield's queries and judgements unless it names others.
pub fn run(mut job: Value) -> Vec<Row> {
    let defaults = [
        ("jobName", json!("real")),
        ("queries", json!(shared("cranfield/queries.jsonl"))),
        ("judgements", json!(shared("cranfield/qrels.tsv"))),
        ("metrics", json!(["nDCG@10"])),
    ];
    for (key, value) in defaults {
        job.as_object_mut().unwrap().entry(key).or_insert(value);
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("job.json");
    fs::write(&file, job.to_string()).unwrap();
    run_file(&file, "real", &[])
}

/// Sends each row's search again from Python, and compares pytrec_eval's nDCG@10 with the row's.
/// `hits` names the hit list and the key of an id in it.
pub fn assert_equal_to_pytrec_eval(
    rows: &[Row],
    base: &str,
    hits: [&str; 2],
    path: impl Fn(&Row) -> String,
) {
    let mut ids = HashMap::new();
    for line in fs::read_to_string(shared("cranfield/queries.jsonl")).unwrap().lines() {
        let query: Value = serde_json::from_str(line).unwrap();
        ids.insert(query["text"].as_str().unwrap().to_owned(), query["_id"].clone());
    }
    let searches: Value =
        rows.iter().map(|row| json!({"query": ids[&row.query], "path": path(row)})).collect();
    let input = tempfile::NamedTempFile::new().unwrap();
    fs::write(&input, searches.to_string()).unwrap();

    let mut python = Command::new(provided("RUFOUS_TEST_PYTHON"));
    python.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/python/reference_ndcg.py"));
    python
        .arg(base)
        .arg(shared("cranfield/qrels.trec"))
        .args(hits)
        .stdin(File::open(&input).unwrap());
    let expected: Vec<f64> = serde_json::from_str(&stdout(&mut python)).unwrap();

    assert_eq!(expected.len(), rows.len());
    for (row, expected) in rows.iter().zip(expected) {
        assert!(
            (row.ndcg - expected).abs() < 1e-9,
            "{} {:?}: {} against {expected}",
            row.query,
            row.params,
            row.ndcg
        );
    }
}

pub fn with_query(path: &str, parameters: &[(&str, &str)]) -> String {
    format!(
        "{path}?{}",
        form_urlencoded::Serializer::new(String::new()).extend_pairs(parameters).finish()
    )
}

pub fn mean<'a>(rows: impl IntoIterator<Item = &'a Row>) -> f64 {
    let scores: Vec<_> = rows.into_iter().map(|row| row.ndcg).collect();
    scores.iter().sum::<f64>() / scores.len() as f64
}
