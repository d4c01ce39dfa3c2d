//! The example jobs of Kolibri v0.1.5 and v0.2.4, unedited.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use rufous_tests::{Finished, Reply, Service, result_rows, rufous, shared};

type Params = HashMap<String, String>;

/// Twelve ids that depend on the query and on the other parameters. Those from 20 on are unjudged.
fn ranking(query: &str, others: &str) -> Vec<usize> {
    let hash =
        [query, others].concat().bytes().fold(7, |sum, byte| (sum * 31 + usize::from(byte)) % 9973);
    (0..12).map(|rank| (hash + rank * (1 + hash % 22)) % 23).collect()
}

/// Joins the values of the parameters that the jobs vary.
fn others(value_of: impl Fn(&str) -> Option<String>) -> String {
    ["keyId", "mapped_id", "value", "a1", "o", "a", "b", "c"]
        .into_iter()
        .filter_map(value_of)
        .collect()
}

fn service() -> Service {
    Service::start(|request| {
        let (_, query) = request.target.split_once('?').unwrap();
        let params: HashMap<_, _> =
            query.split('&').filter_map(|pair| pair.split_once('=')).collect();
        let ids = ranking(params["q"], &others(|name| params.get(name).map(|it| it.to_string())));
        let docs = ids.iter().map(|id| {
            format!(r#"{{"product_id":"p{id}","bool":{},"string_val_1":"x"}}"#, id % 2 == 0)
        });
        Reply::status(
            200,
            format!(r#"{{"response":{{"docs":[{}]}}}}"#, Vec::from_iter(docs).join(",")),
        )
    })
}

/// The metrics by their definitions, sharing no code with the product.
struct Expected {
    grades: HashMap<String, [f64; 20]>,
    has_kolibris_formulas: bool,
}

impl Expected {
    fn new(has_kolibris_formulas: bool) -> Self {
        let mut grades = HashMap::<String, [f64; 20]>::new();
        let file = shared("kolibri-examples").join("test-judgements/test_judgements.txt");
        for line in fs::read_to_string(file).unwrap().lines() {
            let cells = Vec::from_iter(line.split('\0'));
            grades.entry(cells[0].to_owned()).or_default()
                [cells[1][1..].parse::<usize>().unwrap()] = cells[2].parse().unwrap();
        }
        Self { grades, has_kolibris_formulas }
    }

    /// Returns `None` where the query has no value, and so stays out of a mean.
    fn score(&self, metric: &str, query: &str, row: &Params) -> Option<f64> {
        let ids = ranking(query, &others(|name| row.get(name).cloned()));
        let mut ideal = self.grades[query];
        let served = Vec::from_iter(ids.iter().map(|id| ideal.get(*id).copied().unwrap_or(0.0)));
        ideal.sort_by(|a, b| b.total_cmp(a));
        let numbers = metric
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .filter_map(|it| it.parse::<f64>().ok());
        let numbers = Vec::from_iter(numbers);
        let k = numbers.first().map_or(0, |k| *k as usize);
        let discount = |rank: usize| match (self.has_kolibris_formulas, rank) {
            (true, 1) => 1.0,
            (true, _) => (rank as f64 + 1.0).ln(),
            (false, _) => (rank as f64 + 1.0).log2(),
        };
        let dcg = |grades: &[f64]| {
            (1..=k).zip(grades).map(|(rank, grade)| grade / discount(rank)).sum::<f64>()
        };
        let relevant =
            |grades: &[f64]| grades.iter().filter(|grade| **grade >= numbers[1]).count() as f64;
        // Kolibri's ideal is no longer than the list, and its recall looks only at the ideal's top.
        let (ideal_length, recalled) =
            if self.has_kolibris_formulas { (served.len(), k) } else { (20, 20) };
        Some(match metric.split(['_', '@']).next().unwrap() {
            "DCG" => dcg(&served),
            "NDCG" => dcg(&served) / dcg(&ideal[..ideal_length]),
            "PRECISION" => relevant(&served[..k]) / k as f64,
            "RECALL" => relevant(&served[..k]) / relevant(&ideal[..recalled]),
            "J" => ids.iter().take(k).filter(|id| **id < 20).count() as f64,
            "FIRST" => ids.iter().position(|id| id % 2 == 0)? as f64,
            "COUNT" => ids.iter().filter(|id| *id % 2 == 0).count() as f64,
            "ERR" => {
                let stopping = served[..k].iter().map(|grade| ((grade * 3.0).exp2() - 1.0) / 8.0);
                let add = |(sum, reading): (f64, f64), (rank, stops): (u32, f64)| {
                    (sum + reading * stops / f64::from(rank), reading * (1.0 - stops))
                };
                (1..).zip(stopping).fold((0.0, 1.0), add).0
            }
            other => panic!("{other}"),
        })
    }

    /// Checks every value of a file that is the mean of these queries, and returns its numbers of rows and metrics.
    fn check(&self, file: &Path, queries: impl Iterator<Item = usize> + Clone) -> (usize, usize) {
        let rows = result_rows(file);
        let metrics =
            Vec::from_iter(rows[0].keys().filter_map(|column| column.strip_prefix("value-")));
        for row in &rows {
            let params = Params::from_iter(row.clone());
            for metric in &metrics {
                let scores = Vec::from_iter(
                    queries
                        .clone()
                        .filter_map(|query| self.score(metric, &format!("q{query}"), &params)),
                );
                let mean = scores.iter().sum::<f64>() / scores.len().max(1) as f64;
                let printed: f64 = row[&format!("value-{metric}")].parse().unwrap();
                assert!(
                    (printed - mean).abs() < 0.000_050_001,
                    "{metric} should be {mean} in {row:?}"
                );
            }
        }
        (rows.len(), metrics.len())
    }
}

/// Runs an example against a new service. Its `data` folder is `out/data`.
fn run(example: &str, out: &Path, flags: &[&str]) -> Finished {
    let (examples, service, mut command) = (shared("kolibri-examples"), service(), rufous());
    command
        .arg("run")
        .arg(examples.join(example))
        .args(flags)
        .args(["--json", "--connection", &service.url(), "--out"])
        .arg(out.join("results"));
    for folder in ["test-judgements", "test-paramfiles"] {
        command.args(["--map-path", &format!("{folder}={}", examples.join(folder).display())]);
    }
    fs::create_dir_all(out.join("data")).unwrap();
    fs::copy(
        examples.join("test-judgements/test_judgements.txt"),
        out.join("data/test_judgements.txt"),
    )
    .unwrap();
    command.args(["--map-path", &format!("data={}", out.join("data").display())]);
    Finished::from(command.output().unwrap()).expect(0)
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn the_full_job_runs_with_its_mapping() {
    let out = tempfile::tempdir().unwrap();
    for (path, text) in [
        ("fileMappingSingleValueTest/key1.txt", "red\n"),
        ("fileMappingSingleValueTest/unmapped.txt", "blue\n"),
        ("csvMappedParameterTest/mapping1.csv", "key1,first\nkey1,second\n"),
    ] {
        let path = out.path().join("data").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let summary = run("v0.1.5/testSearchEvalQueryFromFile.json", out.path(), &[]).json();
    assert_eq!([&summary["scored"], &summary["failed"]], [2 * 96_048, 0]);
    let file = out.path().join("results/testJob1/(ALL1)");
    assert_eq!(Expected::new(false).check(&file, 1..=24), (2 * 4002, 12));
    assert_eq!(result_rows(&file)[0]["o"], "0.0000");
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn the_short_job_runs_and_names_its_histogram() {
    let out = tempfile::tempdir().unwrap();
    run("v0.1.5/test_reduced.json", out.path(), &["--kolibri-formulas"])
        .says("the histogram `STRING_HISTOGRAM` is left out");
    assert_eq!(
        Expected::new(true).check(&out.path().join("results/testJob1/(ALL)"), 1..=24),
        (4002, 15)
    );
}

#[test]
#[ignore = "needs Kolibri's examples"]
fn sequences_of_tasks_run_under_both_kinds_of_formula() {
    for flags in [&[][..], &["--kolibri-formulas"]] {
        let (out, expected) = (tempfile::tempdir().unwrap(), Expected::new(!flags.is_empty()));
        let results = out.path().join("results/taskSequenceTestJob");
        assert_eq!(run("v0.2.4/taskSeqJobDef1.json", out.path(), flags).json()["scored"], 5000);
        assert_eq!(expected.check(&results.join("(q=q3)"), 3..=3), (1000, 10));
        run("v0.2.4/taskSeqJobDefWithWrapUp1.json", out.path(), flags);
        assert_eq!(expected.check(&results.join("(ALL1)"), 1..=5), (1, 10));
    }
}
