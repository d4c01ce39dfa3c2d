//! The console's pages over plain HTTP: who gets them, and what they refuse.

use reqwest::header::HeaderMap;
use reqwest::{Client, Method};
use rufous_tests::{Folder, Process, Reply, Service};
use serde_json::json;

struct Console {
    url: String,
    _server: Process,
    _folder: Folder,
}

impl Console {
    fn start(command: &[&str], token: &str) -> Self {
        let folder = Folder::default();
        let mut server = Process::spawn(
            folder.command(command).args(["--api", "127.0.0.1:0"]).env("RUFOUS_API_TOKEN", token),
        );
        let announced = server.wait_for("The console is at");
        let url = announced.split_whitespace().last().unwrap().trim_end_matches('/').to_owned();
        Self { url, _server: server, _folder: folder }
    }

    fn call(
        &self,
        method: Method,
        path: &str,
        headers: &[(&str, &str)],
        form: &str,
    ) -> (u16, HeaderMap, String) {
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        let request = client.request(method, format!("{}{path}", self.url)).body(form.to_owned());
        let request = request.header("content-type", "application/x-www-form-urlencoded");
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let response = request.send().await.unwrap();
            (response.status().as_u16(), response.headers().clone(), response.text().await.unwrap())
        })
    }

    fn get(&self, path: &str) -> (u16, String) {
        let (status, _, body) = self.call(Method::GET, path, &[], "");
        (status, body)
    }
}

#[test]
fn the_token_buys_a_session_that_does_not_hold_it() {
    let console = Console::start(&["serve"], "open-sesame");
    let (status, headers, _) = console.call(Method::GET, "/runs/a@1?metric=P", &[], "");
    assert_eq!(
        (status, headers["location"].to_str().unwrap()),
        (303, "/sign-in?next=%2Fruns%2Fa@1%3Fmetric%3DP")
    );
    let (status, headers, _) = console.call(Method::POST, "/sign-in", &[], "token=wrong");
    assert!(status == 401 && !headers.contains_key("set-cookie"));

    for (next, location) in
        [("/new", "/new"), ("//other.test/", "/"), ("https://other.test", "/"), ("/runs/%0A", "/")]
    {
        let (_, headers, _) =
            console.call(Method::POST, "/sign-in", &[], &format!("token=open-sesame&next={next}"));
        assert_eq!(headers["location"], location);
        let cookie = headers["set-cookie"].to_str().unwrap();
        assert!(cookie.contains("HttpOnly") && !cookie.contains("sesame"));
        let session = [("cookie", cookie.split(';').next().unwrap())];
        assert_eq!(
            ["/", "/api/v1/jobs"].map(|path| console.call(Method::GET, path, &session, "").0),
            [200, 200]
        );
    }
}

#[test]
fn other_sites_change_nothing_also_on_loopback() {
    let console = Console::start(&["serve"], "");
    let cancel = |headers: &[(&str, &str)]| {
        console.call(Method::POST, "/api/v1/jobs/a@1/cancel", headers, "").0
    };
    for foreign in [
        ("origin", "http://other.test"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("host", "other.test"),
    ] {
        assert_eq!(cancel(&[foreign]), 403, "{foreign:?}");
    }
    assert_eq!(
        [
            cancel(&[]),
            cancel(&[("origin", &console.url)]),
            cancel(&[("sec-fetch-site", "same-origin")])
        ],
        [404; 3]
    );
    assert_eq!(console.call(Method::GET, "/", &[("host", "other.test")], "").0, 403);
    let policy = &console.call(Method::GET, "/", &[], "").1["content-security-policy"];
    assert!(policy.to_str().unwrap().contains("frame-ancestors 'none'"));
}

#[test]
fn the_demo_has_a_job_without_judgements_whose_documents_can_be_judged() {
    let console = Console::start(&["demo", "--serve"], "");
    let run = "/runs/judge-it-yourself@0001";
    // Each call waits for an answer, and the job is under way.
    while console.get(run).1.contains("data-live") {}
    let body = r#"{"rater": "first", "held": []}"#;
    let request = Client::builder().no_proxy().build().unwrap();
    let request = request.post(format!("{}{run}/judge/turn", console.url));
    let request = request.header("content-type", "application/json").body(body);
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let answer = runtime.block_on(async { request.send().await.unwrap().text().await.unwrap() });
    let turn: serde_json::Value = serde_json::from_str(&answer).unwrap();
    assert!(turn["cards"][0]["title"].as_str().is_some_and(|it| !it.is_empty()), "{answer}");
}

#[test]
fn the_demo_has_a_job_to_look_at_and_a_template() {
    let console = Console::start(&["demo", "--serve"], "");
    assert!(console.get("/").1.contains("demo@0001"));
    assert!(console.get("/api/v1/templates/demo").1.contains("jobName"));
    // Each call waits for an answer, and the job is under way.
    while console.get("/runs/demo@0001").1.contains("data-live") {}
    assert!(console.get("/runs/demo@0001").1.contains("0.7930"));
    for (page, status) in [
        ("demo@0001/settings?column=99&page=99", 200),
        ("demo@0001/compare?a=3&b=3&metric=P@10", 200),
        ("demo@0001/compare?a=27", 404),
        ("demo@0001/query?query=none", 404),
        ("demo@0001?metric=none", 404),
        ("demo@0002", 404),
        ("%3Cb%3E", 404),
    ] {
        let (found, body) = console.get(&format!("/runs/{page}"));
        assert!(found == status && body.starts_with("<!DOCTYPE html>"), "{page}: {found} {body}");
    }
}

#[test]
fn a_stopped_job_names_flags_in_the_terminal_and_none_in_the_console() {
    let console = Console::start(&["serve"], "");
    let service = Service::start(|_| Reply::status(400, "no"));
    let folder = Folder::with_job(&service.url(), 30, 2, json!({}));
    folder.run(&["run", "job.json", "--server", &console.url]).expect(1).says("--no-preflight");
    let page = console.get("/runs/shop@0001").1;
    assert!(page.contains("preflight: false") && !page.contains("--no-preflight"), "{page}");
}

#[test]
fn a_mistake_that_the_command_and_the_server_both_find_is_told_once() {
    let console = Console::start(&["serve"], "");
    let service = Service::start(|_| Reply::solr(["d1"]));
    let errors = |folder: &Folder| {
        folder.run(&["run", "job.json", "--server", &console.url]).expect(2).stderr
    };
    let misspelt = Folder::with_job(&service.url(), 2, 2, json!({ "metrix": ["RR"] }));
    let malformed = Folder::with_job(&service.url(), 2, 2, json!({}));
    malformed.write("qrels.txt", "q0 0 d1 1\nq1 0 d1 high\n");
    for told in [errors(&misspelt), errors(&malformed)] {
        assert!(told.contains("fix:") && !told.contains(&console.url), "{told}");
    }
    // Each side has its own reason for not finding a file.
    let missing = Folder::with_job(&service.url(), 2, 2, json!({ "judgements": "absent.txt" }));
    let told = errors(&missing);
    assert!(told.contains("--map-path") && told.contains(&console.url), "{told}");
}

#[test]
fn a_submission_becomes_the_jobs_file_unless_the_job_has_a_schedule() {
    let console = Console::start(&["serve"], "");
    let service = Service::start(|_| Reply::solr(["d1"]));
    let submit = |metric: &str| {
        let folder = Folder::with_job(&service.url(), 2, 2, json!({ "metrics": [metric] }));
        folder.run(&["run", "job.json", "--server", &console.url]).expect(0);
        console.get("/jobs/shop").1.split_once("<pre").unwrap().1.contains(metric)
    };
    assert!(submit("P@1") && submit("P@2"));
    let nightly = "period=86400&day=0&time=02%3A00&gates=";
    assert_eq!(console.call(Method::POST, "/jobs/shop/watch", &[], nightly).0, 303);
    assert!(!submit("P@3"));
    assert!(console.get("/jobs/shop").1.contains("not the one that shop@0003 was started with"));
}
