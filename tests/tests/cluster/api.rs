//! The HTTP API, on the real binary.

use std::collections::BTreeSet;

use rufous_tests::{Folder, Reply, SECRET, Server, Service, ranked};
use serde_json::{Value, json};

fn serve(folder: &Folder, more: &[&str]) -> Server {
    let arguments = ["serve", "--api", "127.0.0.1:0", "--out", "out", "--allow-files", "."];
    Server::start(&mut folder.command(&[&arguments, more].concat()))
}

fn submission(folder: &Folder) -> Value {
    json!({ "job": folder.read("job.json") })
}

fn run(server: &Server, folder: &Folder) -> Value {
    server.end_of(&server.call("POST /api/v1/jobs", submission(folder)).json(202))
}

#[test]
fn a_check_counts_the_requests_and_a_probe_sends_one() {
    let service = Service::start(|request| match request.header("x-key") {
        "right" => Reply::solr(["x", "d19"]),
        other => Reply::status(401, format!("{other} is no key")),
    });
    let folder =
        Folder::with_job(&service.url(), 3, 4, json!({ "headers": { "X-Key": "${KEY}" } }));
    let server = serve(&folder, &["--allow-host", &format!("127.0.0.1:{}", service.port())]);
    let check = |key: &str, probe: bool, connections: Vec<String>| {
        let mut body =
            json!({ "variables": { "KEY": key }, "probe": probe, "connections": connections });
        body["job"] = folder.read("job.json").into();
        let answer = server.call("POST /api/v1/check", body);
        assert!(!answer.text().contains(key), "{}", answer.text());
        answer
    };
    let checked = check("right", false, vec![]).json(200);
    assert_eq!([&checked["queries"], &checked["settings"], &checked["requests"]], [3, 4, 12]);
    assert!(checked["firstRequests"][0].as_str().unwrap().contains("${KEY}"));
    assert_eq!(service.count(), 0);

    let hits = check("right", true, vec![]).json(200)["probe"]["hits"].take();
    assert_eq!(hits, json!([{ "id": "x", "grade": null }, { "id": "d19", "grade": 2.0 }]));
    let error = check("stale", true, vec![]).json(200)["probe"]["error"].take();
    assert!(error.as_str().unwrap().contains("HTTP_401"), "{error}");

    let unlisted = Service::start(ranked);
    assert_eq!(check("right", true, vec![unlisted.url()]).json(400)["field"], "connections");
    assert_eq!((service.count(), unlisted.count()), (2, 0));
    assert_eq!(server.get("/api/v1/runs").json(200)["total"], 0);
}

#[test]
fn an_error_is_json_and_names_its_place() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 2, 2, json!({}));
    folder.write("bad.txt", "q0 0 d1 1\nq0 0 d2 good\n");
    let server = serve(&folder, &[]);
    let job = format!("{:#}", folder.read("job.json").parse::<Value>().unwrap());
    let line = |text: &str| job.lines().position(|line| line.contains(text)).unwrap() + 1;
    for (old, new, place) in [
        (
            "\"stepSize\": 1",
            "\"stepSize\": true",
            json!(["the job", "grid.w.stepSize", line("stepSize")]),
        ),
        ("P@4", "Q@4", json!(["the job", "metrics[1]", line("P@4")])),
        ("\"solr\"", "\"solr", json!(["the job", null, line("solr")])),
        ("qrels.txt", "bad.txt", json!(["bad.txt", null, 2])),
    ] {
        let error =
            server.call("POST /api/v1/jobs", json!({ "job": job.replace(old, new) })).json(400);
        assert_eq!(json!([error["file"], error["field"], error["line"]]), place, "{error}");
    }

    let large = json!({ "job": "x".repeat(16 << 20) }).to_string();
    for (call, body, status, field) in [
        ("POST /api/v1/jobs", "{}", 400, Some("job")),
        ("POST /api/v1/jobs", r#"{"resume": 1}"#, 400, Some("resume")),
        ("POST /api/v1/jobs", r#"{"files": {"a": "?"}}"#, 400, Some("files")),
        ("POST /api/v1/jobs", "{", 400, None),
        ("POST /api/v1/jobs", "", 415, None),
        ("POST /execution", "", 415, None),
        ("PUT /api/v1/templates/large", &large, 413, None),
        ("PATCH /api/v1/jobs", "", 405, None),
        ("GET /api/v2/jobs", "", 404, None),
        ("GET /api/v1/jobs/%FF", "", 400, None),
        ("GET /api/v1/jobs/..@1/best", "", 404, None),
        ("GET /api/v1/jobs/shop@0001/export", "", 404, None),
        ("GET /api/v1/jobs/shop@0001/export?format=xml", "", 400, Some("format")),
        ("GET /api/v1/runs?limit=1001", "", 400, Some("limit")),
        ("GET /getJobStatus", "", 400, Some("jobId")),
    ] {
        let error = server.call(call, body).json(status);
        assert!(error["error"].is_string() && error["field"].as_str() == field, "{call}: {error}");
    }
    assert_eq!(service.count(), 0);
}

#[test]
fn templates_outlive_a_restart_and_hold_no_credential() {
    let folder = Folder::default();
    let server = serve(&folder, &[]);
    let starter = server.get("/api/v1/templates/vespa").json(200)["job"].take();
    assert_eq!(starter, folder.run(&["init", "-", "--engine", "vespa"]).expect(0).stdout);

    let save = |name: &str, job: &str| {
        server.call(&format!("PUT /api/v1/templates/{name}"), json!({ "job": job }))
    };
    let text = "jobName: \"a\"\nauth: { bearer: \"${TOKEN}\" } // ours\n";
    save("our shop", "jobName: \"a\"").json(201);
    save("our shop", text).json(200);
    let error = save("our shop", &text.replace("${TOKEN}", "hunter2")).json(400);
    assert_eq!(json!([error["field"], error["line"]]), json!(["auth.bearer", 2]));
    assert!(error["fix"].as_str().unwrap().contains("${VARIABLE}"));
    assert_eq!(save("our shop", "a: 1\nb: [").json(400)["line"], 2);
    assert_eq!(save("..%2Fup", text).json(400)["field"], "name");
    save("solr", text).json(409);

    drop(server);
    let server = serve(&folder, &[]);
    let listed = server.get("/api/v1/templates").json(200);
    assert_eq!(listed.as_array().unwrap()[6..], [json!({ "name": "our shop", "builtIn": false })]);
    assert_eq!(server.get("/api/v1/templates/our shop").json(200)["job"], text);
    server.call("DELETE /api/v1/templates/our shop", "").json(200);
    server.call("DELETE /api/v1/templates/our shop", "").json(404);
    server.get("/api/v1/templates/our shop").json(404);
}

#[test]
fn results_are_those_of_the_commands_also_after_a_restart() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 20, 40, json!({ "resultFiles": true }));
    run(&serve(&folder, &[]), &folder);
    folder.run_job(&[]).expect(0);
    folder.write("out/shop/notes.txt", "private");
    let server = serve(&folder, &[]);
    assert_eq!(run(&server, &folder)["scored"], 800);

    let page = server.get("/api/v1/runs?offset=1&limit=5&jobName=shop").json(200);
    let ids: Vec<_> = page["runs"].as_array().unwrap().iter().map(|run| &run["id"]).collect();
    assert_eq!(json!([page["total"], ids]), json!([3, ["shop@0002", "shop@0001"]]));

    let get = |rest: &str| server.get(&format!("/api/v1/jobs/shop@0001/{rest}"));
    let printed = |command: &str, more: &[&str]| {
        folder.command(&[&[command, "out/shop/runs/0001"], more].concat()).output().unwrap().stdout
    };
    let parsed = |bytes: Vec<u8>| serde_json::from_slice::<Value>(&bytes).unwrap();
    assert_eq!(
        get("best?metric=P@4&top=3").json(200),
        parsed(printed("best", &["--json", "-m", "P@4", "--top", "3"]))
    );
    assert_eq!(get("best?metric=AP").json(400)["field"], "metric");
    assert_eq!(
        get("timings?top=2").json(200),
        parsed(printed("timings", &["--json", "--top", "2"]))
    );
    for format in ["jsonl", "csv", "parquet"] {
        let export = get(&format!("export?format={format}"));
        assert!(export.bytes == printed("export", &["--format", format]), "{format}");
        assert!(export.header("content-disposition").contains(&format!("\"shop-0001.{format}\"")));
    }

    assert_eq!(server.get("/api/v1/files").json(200)["folders"], json!(["shop"]));
    let listing = server.get("/api/v1/files?folder=shop").json(200);
    assert_eq!(listing["files"].as_array().unwrap().len(), 20);
    let file = server.get(listing["files"][0]["url"].as_str().unwrap());
    assert_eq!(file.text(), folder.read("out/shop/(q=q0)"));
    for key in ["shop/notes.txt", "shop/runs/0001/plan.json", "..%2Fqrels.txt", "shop/notes.txt/a"]
    {
        server.get(&format!("/api/v1/files/{key}")).json(404);
    }
}

#[test]
fn the_queue_of_jobs_is_bounded() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 1, 1, json!({}));
    // Without a worker, no job ends.
    let mut node = folder.command(&["node", "--role", "coordinator", "--allow-files", "."]);
    node.args(["--listen", "127.0.0.1:0", "--api", "127.0.0.1:0"]);
    let server = Server::start(node.env("RUFOUS_CLUSTER_SECRET", SECRET));
    let submit = || server.call("POST /api/v1/jobs", submission(&folder));
    (0..100).for_each(|_| drop(submit().json(202)));
    submit().json(429);
    server.call("POST /api/v1/jobs/shop@0001/cancel", "").json(200);
    assert_eq!(submit().json(202)["id"], "shop@0101");
}

/// The paths that the server's source routes, less the console's pages.
fn routed_paths() -> BTreeSet<String> {
    let mut folders =
        vec![concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/rufous-server/src").into()];
    let mut paths = BTreeSet::new();
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir::<std::path::PathBuf>(folder).unwrap() {
            let file = entry.unwrap().path();
            if file.is_file() {
                let source = std::fs::read_to_string(file).unwrap();
                let calls = source.split(".route(").skip(1);
                paths.extend(calls.map(|call| call.split('"').nth(1).unwrap().replace('*', "")));
            } else if !file.ends_with("console") {
                folders.push(file);
            }
        }
    }
    paths
}

#[test]
fn the_openapi_document_has_exactly_the_routes_and_says_which_need_the_token() {
    let folder = Folder::default();
    let mut server = Server::start(
        folder.command(&["serve", "--api", "127.0.0.1:0"]).env("RUFOUS_API_TOKEN", "right"),
    );
    server.token = Some("right".to_owned());
    let document = server.get("/api/v1/openapi.json").json(200);
    let paths = document["paths"].as_object().unwrap();
    assert_eq!(BTreeSet::from_iter(paths.keys().cloned()), routed_paths());

    for (path, operations) in paths {
        let (path, operations) = (path.replace(['{', '}'], ""), operations.as_object().unwrap());
        server.token = Some("right".to_owned());
        let refusal = server.call(&format!("PATCH {path}"), "");
        let allowed = refusal.header("allow").split(',').filter(|method| *method != "HEAD");
        assert_eq!(
            BTreeSet::from_iter(allowed.map(str::to_lowercase)),
            BTreeSet::from_iter(operations.keys().cloned()),
            "{path}"
        );
        server.token = None;
        for (method, operation) in operations {
            let status = server.call(&format!("{} {path}", method.to_uppercase()), "").status;
            assert_eq!(
                status,
                if operation["security"] == json!([]) { 200 } else { 401 },
                "{path}"
            );
        }
    }
}
