//! The API's documents as validators read them, and Kolibri's variables with a real S3 server.

use std::process::Command;

use rufous_tests::{Folder, Server, Service, ranked};
use serde_json::{Value, json};

use crate::cranfield::{provided, python, stdout};

#[test]
#[ignore = "needs Python's validators: run tests/real-services"]
fn validators_accept_the_documents_the_example_jobs_and_real_answers() {
    let service = Service::start(ranked);
    let fields = json!({ "baseline": { "w": 1 }, "resultFiles": true, "expectResultsFromBatchCalculations": true });
    let folder = Folder::with_job(&service.url(), 12, 3, fields);
    let server = Server::start(&mut folder.command(&[
        "serve",
        "--api",
        "127.0.0.1:0",
        "--allow-files",
        ".",
    ]));
    for name in ["openapi.json", "job-schema.json"] {
        folder.write(name, server.get(&format!("/api/v1/{name}")).bytes);
    }
    for template in server.get("/api/v1/templates").json(200).as_array().unwrap() {
        let name = template["name"].as_str().unwrap();
        let job = server.get(&format!("/api/v1/templates/{name}")).json(200)["job"].take();
        folder.write(&format!("jobs/{name}.hjson"), job.as_str().unwrap());
    }
    folder.write(
        "jobs/cranfield.hjson",
        include_str!("../../../examples/cranfield/opensearch.hjson"),
    );
    folder.write("jobs/misspelt.hjson", folder.read("job.json").replace("stepSize", "step"));

    let (mut answers, job) = (Vec::new(), json!({ "job": folder.read("job.json"), "probe": true }));
    let mut note = |method: &str, path: &str, query: &str, body: String| {
        let filled = path.replace("{id}", "shop@0001").replace("{name}", "solr");
        let answer = server.call(&format!("{method} {filled}{query}"), body);
        if answer.header("content-type") == "application/json" {
            answers.push(json!([method, path, answer.status, answer.json(answer.status)]));
        }
        answer
    };
    note("POST", "/api/v1/check", "", job.to_string()).json(200);
    server.end_of(&note("POST", "/api/v1/jobs", "", job.to_string()).json(202));
    note("GET", "/api/v1/files", "?folder=shop", String::new()).json(200);
    let document: Value = folder.read("openapi.json").parse().unwrap();
    for (path, operations) in document["paths"].as_object().unwrap() {
        if operations["get"].is_object() {
            note("GET", path, "", String::new());
        }
    }
    folder.write("answers.json", json!(answers).to_string());
    let faults = python("check_documents.py", folder.path());
    assert_eq!(Vec::from_iter(faults.as_object().unwrap().keys()), ["misspelt"], "{faults:#}");
}

#[test]
#[ignore = "needs MinIO: run tests/real-services"]
fn kolibris_bucket_serves_inputs_and_results() {
    let (service, endpoint) = (Service::start(ranked), provided("RUFOUS_TEST_MINIO"));
    let folder = Folder::with_job(&service.url(), 3, 2, json!({ "resultFiles": true }));
    let s3 = |key: &str, more: &[&str]| {
        let mut curl = Command::new("curl");
        curl.args(["-fsS", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3"]).args([
            "-u",
            "rufous:rufous-test-secret",
            "-H",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
        ]);
        stdout(curl.args(more).arg(format!("{endpoint}/results/{key}")).current_dir(folder.path()))
    };
    s3("kolibri/qrels.txt", &["-T", "qrels.txt"]);
    s3("beside.txt", &["-T", "qrels.txt"]);
    let server = Server::start(folder.command(&["serve", "--api", "127.0.0.1:0"]).envs([
        ("PERSISTENCE_MODE", "AWS"),
        ("AWS_S3_BUCKET", "results"),
        ("AWS_S3_PATH", "kolibri"),
        ("AWS_S3_REGION", "US_EAST_1"),
        ("AWS_ENDPOINT", &endpoint),
        ("AWS_ACCESS_KEY_ID", "rufous"),
        ("AWS_SECRET_ACCESS_KEY", "rufous-test-secret"),
        ("AWS_EC2_METADATA_DISABLED", "true"),
    ]));
    let post = |path: &str| {
        server.call("POST /search_eval_no_ser", folder.read("job.json").replace("qrels.txt", path))
    };
    for path in ["qrels.txt", "/kolibri/qrels.txt"] {
        assert_eq!(server.end_of(&post(path).json(202))["scored"], 6);
    }
    assert!(s3("kolibri/shop/manifest.json", &[]).contains("(q=q2)"));
    for path in ["../beside.txt", "/beside.txt"] {
        assert_eq!(post(path).json(400)["field"], "judgements");
    }
}
