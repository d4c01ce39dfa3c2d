//! Kolibri's routes, on a server that has only Kolibri's variables.

use rufous_tests::{Folder, Gate, Reply, Server, Service, result_rows};
use serde_json::{Value, json};

/// Inputs are in `base`, and results in `base/results`.
fn serve(folder: &Folder) -> Server {
    folder.write("base/grades.txt", "a;1;tv\nb;0.5;tv\na;1;lamp\n");
    let base = folder.path().join("base").display().to_string();
    Server::start(folder.command(&["serve", "--allow-env", "PASSWORD"]).envs([
        ("HTTP_SERVER_INTERFACE", "127.0.0.1"),
        ("HTTP_SERVER_PORT", "0"),
        ("PERSISTENCE_MODE", "LOCAL"),
        ("LOCAL_STORAGE_READ_BASE_PATH", &base),
        ("LOCAL_STORAGE_WRITE_BASE_PATH", &base),
        ("LOCAL_STORAGE_WRITE_RESULTS_SUBPATH", "results"),
        ("JOB_TEMPLATES_PATH", "templates/jobs"),
        ("JUDGEMENT_FILE_COLUMN_DELIMITER", ";"),
        ("JUDGEMENT_FILE_PRODUCT_ID_COLUMN", "0"),
        ("JUDGEMENT_FILE_JUDGEMENT_COLUMN", "1"),
        ("JUDGEMENT_FILE_SEARCH_TERM_COLUMN", "2"),
        ("PASSWORD", "pw"),
    ]))
}

fn hits(_: &rufous_tests::Request) -> Reply {
    Reply::solr(["a", "b"])
}

fn aggregation(name: &str, write: &str) -> Value {
    json!({
        "type": "AGGREGATE_FROM_DIR_BY_REGEX",
        "weightProvider": { "type": "CONSTANT", "weight": 1.0 },
        "regex": ".*[(]q=.+[)]",
        "outputFilename": name,
        "readSubDir": "results/job",
        "writeSubDir": write,
    })
}

fn job(port: u16) -> Value {
    let login = json!({ "username": "ana", "password": "${PASSWORD}" });
    let axes =
        json!([{ "name": "q", "values": ["tv", "lamp"] }, { "name": "w", "values": [1, 2] }]);
    let selector = json!({ "type": "PLAINREC", "path": r"\ response \ docs \\ id" });
    json!({
        "jobName": "job",
        "fixedParams": {},
        "contextPath": "search",
        "connections": [{ "host": "127.0.0.1", "port": port, "useHttps": false, "credentialsProvider": login }],
        "requestPermutation": [{ "type": "ALL", "value": { "params": { "type": "GRID_FROM_VALUES_SEQ", "values": axes } } }],
        "batchByIndex": 0,
        "parsingConfig": { "singleSelectors": [], "seqSelectors": [{ "name": "ids", "castType": "STRING", "selector": selector }] },
        "excludeParamsFromMetricRow": ["q"],
        "requestTemplateStorageKey": "request",
        "mapFutureMetricRowCalculation": {
            "functionType": "IR_METRICS",
            "name": "ir",
            "queryParamName": "q",
            "requestTemplateKey": "request",
            "productIdsKey": "ids",
            "judgementProvider": { "type": "FILE_BASED", "filename": "/grades.txt" },
            "metricsCalculation": {
                "metrics": [{ "name": "P", "function": { "type": "PRECISION", "k": 2, "threshold": 0.1 } }],
                "judgementHandling": { "validations": [], "handling": "AS_ZEROS" },
            },
            "excludeParams": ["q"],
        },
        "singleMapCalculations": [],
        "allowedTimePerElementInMillis": 600_000,
        "expectResultsFromBatchCalculations": false,
        "wrapUpFunction": aggregation("(ALL1)", "results/job"),
    })
}

#[test]
fn a_job_is_posted_watched_stopped_and_aggregated() {
    let (gate, folder) = (Gate::at(0), Folder::default());
    let (service, server) = (Service::start(gate.before(hits)), serve(&folder));
    let job = job(service.port());
    assert_eq!(server.call("POST /execute_job?type=pi", &job).json(400)["field"], "type");
    assert_eq!(
        server.call("POST /execute_job?type=search_evaluation", &job).json(202)["jobId"],
        "job"
    );
    assert_eq!(server.call("POST /search_eval_no_ser", &job).json(409)["field"], "jobName");
    service.wait_for(1);
    assert_eq!(service.requests()[0].header("authorization"), "Basic YW5hOnB3");
    assert_eq!(server.get("/getRunningJobIDs").json(200), json!(["job"]));
    assert_eq!(server.get("/jobStates").json(200)[0]["resultSummary"]["result"], "RUNNING");
    let batches = server.get("/jobWorkerStatus?jobId=job").json(200);
    assert_eq!(batches, server.get("/jobAllWorkerStates").json(200));
    assert_eq!([&batches[0]["jobId"], &batches[0]["totalProcessed"]], ["job", "0"]);
    assert_eq!(server.get("/nodeState").json(200)[0]["host"], batches[0]["node"]);

    assert_eq!(
        server.call("DELETE /stopJob?jobId=job", "").json(200)["stopped"],
        json!(["job@0001"])
    );
    server.call("DELETE /stopJob?jobId=other", "").json(404);
    server.call("POST /search_eval", &job).json(202);
    assert_eq!(server.call("DELETE /killall", "").json(200)["stopped"], json!(["job@0002"]));
    gate.open();

    let files = |route: &str| server.end_of(&server.call(route, &job).json(202))["files"].take();
    assert_eq!(files("POST /search_eval").as_array().unwrap().len(), 2);
    assert_eq!(files("POST /search_eval_no_ser")[2], "job/(ALL1)");
    assert_eq!(result_rows(&folder.path().join("base/results/job/(ALL1)"))[0]["value-P"], "0.7500");
    let finished = server.get("/finishedJobStates").json(200);
    let results = finished.as_array().unwrap().iter().map(|job| &job["resultSummary"]["result"]);
    assert_eq!(Vec::from_iter(results), ["SUCCESS", "SUCCESS", "FAILURE", "FAILURE"]);
    let state = server.get("/getJobStatus?jobId=job").json(200);
    assert!(state == finished[0] && state["endTime"].is_string(), "{state}");
    assert_eq!(
        state["resultSummary"]["nrOfBatchesTotal"],
        state["resultSummary"]["nrOfResultsReceived"]
    );
    assert_eq!(server.get("/jobAllWorkerStates").json(200), json!([]));

    let answer = server.call("POST /execution", aggregation("(ALL2)", "results/sums")).json(200);
    assert_eq!(answer["written"], json!(["sums/(ALL2)"]));
    assert_eq!(
        server.get("/api/v1/files/sums/(ALL2)").text(),
        folder.read("base/results/job/(ALL1)")
    );

    let before = folder.files("");
    for write in ["../up", "job/runs/0001", "results/job/runs/0001", "results/.rufous/templates"] {
        let error = server.call("POST /execution", aggregation("x.json", write)).json(400);
        assert_eq!(error["field"], "writeSubDir", "{error}");
    }
    assert!(folder.files("") == before);
}

#[test]
fn judgements_are_read_from_the_base_and_from_nowhere_else() {
    let folder = Folder::default();
    let (outside, server) = (folder.write("outside.txt", "a;1;tv\n"), serve(&folder));
    let get = |route: &str, path: &str| server.get(&format!("{route}&judgementFilePath={path}"));
    assert_eq!(
        get("/allJudgements?query=tv", "grades.txt").json(200),
        json!({ "a": 1.0, "b": 0.5 })
    );
    assert_eq!(get("/judgements?query=tv&productId=b", "/grades.txt").json(200), 0.5);
    assert_eq!(get("/judgements?query=lamp&productId=b", "grades.txt").json(200), Value::Null);
    let service = Service::start(hits);
    for path in ["../outside.txt", "/../outside.txt", outside.to_str().unwrap()] {
        assert_eq!(get("/allJudgements?query=tv", path).json(404)["field"], "judgementFilePath");
        let job = format!("{:#}", job(service.port())).replace("/grades.txt", path);
        let error = server.call("POST /search_eval_no_ser", &job).json(400);
        assert_eq!(error["line"], job.lines().position(|line| line.contains(path)).unwrap() + 1);
    }
}

#[test]
fn templates_are_files_in_the_template_folder() {
    let folder = Folder::default();
    folder.write("base/templates/jobs/search/info.json", r#"{"jobName": "The name"}"#);
    folder.write("base/templates/jobs/search/old.json", r#"{"jobName": "old"}"#);
    let (server, job) = (serve(&folder), job(1));
    let store = |name: &str, body: String| {
        server.call(&format!("POST /store_job_template?type=search&templateName={name}"), body)
    };
    store("new", job.to_string()).json(202);
    store("new.json", job.to_string()).json(409);
    store("../new", job.to_string()).json(400);
    store("other", "{}".to_owned()).json(400);
    let error = store("other", job.to_string().replace("${PASSWORD}", "pw")).json(400);
    assert_eq!(error["field"], "connections[0].credentialsProvider.password");

    assert_eq!(server.get("/templates/jobs/types").json(200), json!(["search"]));
    assert_eq!(
        server.get("/templates/jobs/overview?type=search").json(200),
        json!(["new.json", "old.json"])
    );
    assert_eq!(
        server.get("/templates/jobs?type=search&identifier=new.json").json(200),
        json!({ "template": job, "info": { "jobName": "The name" } })
    );
    server.get("/templates/jobs?type=search&identifier=other.json").json(404);
}
