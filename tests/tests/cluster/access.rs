//! A cluster is closed by default.

use rufous_tests::{Cluster, Finished, Folder, Process, Reply, SECRET, Service, ranked};
use serde_json::{Value, json};

fn finish(command: &mut std::process::Command) -> Finished {
    Process::spawn(command).finish()
}

#[test]
fn a_node_does_not_start_open() {
    let folder = Folder::default();
    let coordinator = |more: &[&str]| {
        folder.command(
            &[&["node", "--role", "coordinator", "--listen", "127.0.0.1:0"], more].concat(),
        )
    };
    finish(&mut coordinator(&["--api", "127.0.0.1:0"]))
        .expect(2)
        .says("RUFOUS_CLUSTER_SECRET is not set");
    finish(coordinator(&["--api", "127.0.0.1:0"]).env("RUFOUS_CLUSTER_SECRET", "short"))
        .expect(2)
        .says("shorter than 16");
    // Refused before anything is bound.
    finish(coordinator(&["--api", "0.0.0.0:0"]).env("RUFOUS_CLUSTER_SECRET", SECRET))
        .expect(2)
        .says("set RUFOUS_API_TOKEN");
}

#[test]
fn a_wrong_secret_is_refused_on_both_sides() {
    let folder = Folder::default();
    let mut cluster = Cluster::start(&folder, 0);
    let mut worker = cluster.worker_command(&cluster.listen);
    finish(worker.env("RUFOUS_CLUSTER_SECRET", "another secret altogether"))
        .expect(2)
        .says("its cluster secret differs");
    cluster.coordinator.wait_for("refused a worker: its cluster secret differs");
    assert_eq!(cluster.jobs(&["nodes"]), json!([]));
}

#[test]
fn a_worker_that_cannot_see_the_store_is_told() {
    let folder = Folder::default();
    let cluster = Cluster::start(&folder, 0);
    for elsewhere in [".", "no-such-folder"] {
        finish(cluster.worker_command(&cluster.listen).args(["--out", elsewhere]))
            .expect(2)
            .says("cannot see the coordinator's store");
    }
}

#[test]
fn a_wrong_token_is_refused() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 2, 2, json!({}));
    let cluster = Cluster::with_env(&folder, 1, &[("RUFOUS_API_TOKEN", "right")]);
    cluster.submit().finish().expect(2).says("the API token is wrong or missing");
    finish(cluster.run_command("job.json").env("RUFOUS_API_TOKEN", "wrong"))
        .expect(2)
        .says("the API token is wrong");
    folder.run(&["jobs", "--server", &cluster.api]).expect(2).says("the API token is wrong");
    assert_eq!(service.count(), 0);
    finish(cluster.run_command("job.json").env("RUFOUS_API_TOKEN", "right")).expect(0);
}

/// The status and answer of a request to the API.
fn call(request: impl FnOnce(reqwest::Client) -> reqwest::RequestBuilder) -> (u16, String) {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let response =
            request(reqwest::Client::builder().no_proxy().build().unwrap()).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    })
}

#[test]
fn a_job_reads_only_what_the_operator_allows() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 2, 2, json!({}));
    folder.write("allowed/qrels.txt", folder.read("qrels.txt"));
    std::os::unix::fs::symlink("../qrels.txt", folder.path().join("allowed/link.txt")).unwrap();
    let env = [
        ("RUFOUS_ALLOW_FILES", "../allowed"),
        ("RUFOUS_ALLOW_ENV", "SHARED"),
        ("SHARED", "yes"),
        ("PRIVATE", "no"),
    ];
    let cluster = Cluster::with_env(&folder, 1, &env);
    let post = |judgements: &str, header: &str| {
        let mut job: Value = folder.read("job.json").parse().unwrap();
        (job["judgements"], job["headers"]) = (judgements.into(), json!({ "X-Value": header }));
        call(|client| {
            client
                .post(format!("{}/api/v1/jobs", cluster.api))
                .header("content-type", "application/json")
                .body(json!({ "job": job }).to_string())
        })
    };
    for path in ["../qrels.txt", "link.txt", folder.path().join("qrels.txt").to_str().unwrap()] {
        let (status, answer) = post(path, "x");
        assert!(
            status == 400 && answer.contains("nor is it in a folder that the server allows"),
            "{answer}"
        );
    }
    let (status, answer) = post("qrels.txt", "${PRIVATE}");
    assert!(status == 400 && answer.contains("PRIVATE is not set"), "{answer}");
    assert_eq!(post("qrels.txt", "${SHARED}").0, 202);
    service.wait_for(4);
    assert_eq!(service.requests()[0].header("x-value"), "yes");

    assert_eq!(call(|client| client.get(format!("{}/health", cluster.api))).0, 200);
    assert_eq!(call(|client| client.get(format!("{}/api/v1/jobs/none@0001", cluster.api))).0, 404);
    assert_eq!(
        call(|client| client
            .get(format!("{}/api/v1/jobs", cluster.api))
            .header("host", "page.test"))
        .0,
        403
    );
}

#[test]
fn a_job_calls_only_the_listed_hosts_and_no_redirect_escapes() {
    let unlisted = Service::start(ranked);
    let elsewhere = format!("{}/select", unlisted.url());
    let listed = Service::start(move |_| Reply::status(302, "").header("Location", &elsewhere));
    let folder = Folder::with_job(&listed.url(), 2, 2, json!({}));
    let cluster = Cluster::with_env(
        &folder,
        1,
        &[("RUFOUS_ALLOW_HOST", &format!("127.0.0.1:{}", listed.port()))],
    );
    finish(cluster.run_command("job.json").args(["--connection", &unlisted.url()]))
        .expect(2)
        .says("does not let jobs call");
    cluster.submit().finish().expect(1).says("REDIRECT");
    assert_eq!((listed.count(), unlisted.count()), (4, 0));
}

#[test]
fn flags_override_the_environment_which_overrides_the_file() {
    let folder = Folder::default();
    let mut cluster = Cluster::start(&folder, 0);
    let file = folder.write(
        "worker.toml",
        format!(
            "\u{feff}role = 'worker'\r\njoin = '{}'\r\nname = 'file'\r\nslots = 1\r\n",
            cluster.listen.replace("127.0.0.1", "localhost")
        ),
    );
    let mut worker = folder.command(&["node", "--config", file.to_str().unwrap(), "--slots", "3"]);
    worker.envs([
        ("RUFOUS_CLUSTER_SECRET", SECRET),
        ("RUFOUS_NAME", "environment"),
        ("RUFOUS_SLOTS", "2"),
    ]);
    // It also starts while there is no coordinator.
    let mut process = None;
    cluster.restart_coordinator(|| {
        drop(process.insert(Process::spawn(&mut worker)).wait_for("keeps trying"))
    });
    cluster.coordinator.wait_for("a worker has joined");
    let node = &cluster.jobs(&["nodes"])[0];
    assert_eq!([&node["name"], &node["slots"]], [&json!("environment"), &json!(3)]);

    folder.write("worker.toml", "role = 'worker'\nslot = 1\n");
    finish(&mut worker).expect(2).says("worker.toml, line 2: unknown field `slot`");
}
