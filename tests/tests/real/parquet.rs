//! `rufous export --format parquet`, as pandas and DuckDB read it.

use std::fs::File;
use std::process::Command;

use rufous_tests::{Folder, Reply, Service, ranked, rufous, scored};
use serde_json::{Value, json};

use crate::cranfield::{provided, python, stdout};

/// What both readers find, once it has equalled the CSV.
fn read_back(folder: &Folder) -> Value {
    read_back_with(folder, "", 1)
}

fn read_back_with(folder: &Folder, flags: &str, lines_per_row: usize) -> Value {
    for format in ["csv", "parquet"] {
        let file = File::create(folder.path().join(format!("rows.{format}"))).unwrap();
        let status = folder
            .command(&["export", "out", "--format", format])
            .args(flags.split_whitespace())
            .stdout(file)
            .status();
        assert!(status.unwrap().success());
    }
    let mut found = python("read_tables.py", folder.path());
    let csv = found["csv"].take();
    for reader in ["pandas", "duckdb"] {
        assert!(found[reader] == csv, "{reader} read {:.2000}", found[reader].to_string());
    }
    assert_eq!(csv.as_array().unwrap().len(), 1 + lines_per_row * folder.export("out").len());
    found
}

#[test]
#[ignore = "needs pandas and DuckDB; run tests/real-services"]
fn columns_have_types_nulls_and_names_of_their_own() {
    let service = Service::start(|request| match (request.param("q"), request.param("w")) {
        ("=1+1", "2") => Reply::status(400, "no"),
        _ => ranked(request),
    });
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}", "rest": "{{W}} {{failure}} {{RR}} {{mixed}}" },
        "grid": { "w": [1, 2], "W": [0.1, 3], "failure": [1], "RR": ["07"], "mixed": [1, "AUTO"] },
        "baseline": { "w": 1, "W": 3, "failure": -0.5, "RR": "07", "mixed": 1 },
        "metrics": ["RR", "nDCG@10"],
    });
    let folder = Folder::with_job(&service.url(), 0, 0, fields);
    folder.write("qrels.txt", "query,docid,rating\n=1+1,d1,1\n\"größe, 机\",d2,1\nlamp,d3,1\n");
    folder.run_job(&[]).expect(3);

    let found = read_back(&folder);
    let types = json!({
        "query": "VARCHAR", "queryId": "VARCHAR",
        "w": "BIGINT", "params.W": "DOUBLE", "params.failure": "DOUBLE",
        "params.RR": "VARCHAR", "mixed": "VARCHAR",
        "RR": "DOUBLE", "nDCG@10": "DOUBLE", "failure": "VARCHAR",
    });
    assert_eq!(found["types"], types);
    let failed = json!(["=1+1", "=1+1", 2.0, 0.1, 1.0, "07", "AUTO", null, null, "HTTP_400"]);
    assert!(found["duckdb"].as_array().unwrap().contains(&failed), "{found}");
}

#[test]
#[ignore = "needs pandas and DuckDB; run tests/real-services"]
fn a_searchs_rankings_have_typed_columns() {
    let service = Service::start(scored);
    let search = json!({ "strategy": "random", "budget": 110 });
    let folder = Folder::with_tiers(&service.url(), 16, 1, json!({ "search": search }));
    folder.run_job(&[]).expect(0);
    let found = read_back_with(&folder, "--rankings --latency", 10);
    for (column, column_type) in [
        ("heldOut", "BOOLEAN"),
        ("latencyMs", "DOUBLE"),
        ("rank", "BIGINT"),
        ("docid", "VARCHAR"),
        ("score", "DOUBLE"),
        ("grade", "DOUBLE"),
        ("tier", "VARCHAR"),
    ] {
        assert_eq!(found["types"][column], column_type, "{column}");
    }
}

#[test]
#[ignore = "needs pandas and DuckDB; run tests/real-services"]
fn a_long_table_is_cut_into_row_groups() {
    let service = Service::start(|request| Reply::solr([format!("d{}", request.number % 20)]));
    let folder = Folder::with_job(&service.url(), 66, 1000, json!({}));
    folder.run_job(&[]).expect(0);
    assert_eq!(read_back(&folder)["rowGroups"], 2);
}

#[test]
#[ignore = "needs Python; run tests/real-services"]
fn a_terminal_gets_advice_in_place_of_bytes() {
    let mut on_terminal = Command::new(provided("RUFOUS_TEST_PYTHON"));
    on_terminal.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])"]);
    on_terminal.arg(rufous().get_program()).args(["export", "out", "--format", "parquet"]);
    let shown = stdout(&mut on_terminal);
    assert!(shown.contains("fix: add `> rows.parquet`"), "{shown}");
}
