//! What arrives at the service.

use std::io::Write;

use rufous_tests::{Finished, Folder, Reply, Request, Service, ranked};
use serde_json::{Value, json};

/// The requests of a job with one query, in the order of their text.
fn sent(query: &str, fields: Value) -> Vec<Request> {
    let service = Service::start(|_| Reply::solr(["d1"]));
    let fields = fields.to_string().replace("SERVICE", &service.url()).parse().unwrap();
    let folder = Folder::with_job(&service.url(), 1, 1, fields);
    folder.write(
        "queries.jsonl",
        json!({ "_id": "q0", "text": query, "vector": [0.5, 1], "shop": "a/b c" }).to_string(),
    );
    folder.write("qrels.txt", "q0 0 d1 1\n");
    let job = folder.read("job.json").replacen('{', r#"{"queries": "queries.jsonl","#, 1);
    folder.write("job.json", job);
    folder.run_job(&[]).expect(0);
    let mut requests = service.requests();
    requests.sort_by_key(|request| {
        (request.target.clone(), request.body.clone(), request.header("x-variant").to_owned())
    });
    requests
}

#[test]
fn a_query_stays_text_wherever_it_stands() {
    for query in ["27\" monitor", "c++ & 50% off", "007", "{{w}} ${HOME} \\ <é>#?"] {
        let body = json!({ "q": "{{query}}", "in": "({{query}})" });
        let request =
            &sent(query, json!({ "body": body, "headers": { "X-Query": "{{query}}" } }))[0];
        assert_eq!(
            (request.param("q"), request.header("x-query"), request.method.as_str()),
            (query, query, "POST")
        );
        assert_eq!([&request.json()["q"], &request.json()["in"]], [query, &format!("({query})")]);

        let request = &sent(query, json!({ "form": { "q": "{{query}}" } }))[0];
        assert_eq!(form_urlencoded::parse(request.body.as_bytes()).next().unwrap().1, query);
    }
}

#[test]
fn filters_lists_and_literals() {
    let params = json!({
        "lucene": "{{query|lucene}}",
        "words": "{{query|words: OR }}",
        "fq": ["a:{{w}}", "b:2"],
        "literal": "{{{{x}} $${y} {{{w}}} ${{w}}",
    });
    let request = &sent(
        "flow (2d/3d)? AND",
        json!({ "params": params, "url": "SERVICE/{{shop}}/select?wt=json" }),
    )[0];
    assert_eq!(request.path, "/a%2Fb%20c/select");
    let params: Vec<_> =
        request.params.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let expected = [
        "wt=json",
        r"lucene=flow \(2d\/3d\)\? \AND",
        "words=flow OR 2d OR 3d OR AND",
        "fq=a:1",
        "fq=b:2",
        "literal={{x}} ${y} {1} $1",
        "rows=10",
    ];
    assert_eq!(params, expected);
}

#[test]
fn headers_and_bodies_vary_and_numbers_stay_numbers() {
    let fields = json!({
        "params": null,
        "headers": { "X-Variant": "{{variant}}" },
        "body": { "query": "{{query}}", "boost": "{{w}}", "label": "w={{w}}", "vector": "{{vector|json}}", "rescore": "{{rescore}}" },
        "grid": { "w": [10.0], "variant": ["a", "b"], "rescore": [null, { "window": 5 }] },
    });
    let requests = sent("007", fields);
    let seen: Vec<_> = requests
        .iter()
        .map(|request| (request.header("x-variant"), request.json()["rescore"].to_string()))
        .collect();
    assert_eq!(
        seen,
        [
            ("a", "null".to_owned()),
            ("b", "null".to_owned()),
            ("a", r#"{"window":5}"#.to_owned()),
            ("b", r#"{"window":5}"#.to_owned())
        ]
    );
    assert!(
        requests[0]
            .body
            .starts_with(r#"{"query":"007","boost":10,"label":"w=10","vector":[0.5,1],"#),
        "{}",
        requests[0].body
    );
    assert_eq!(requests[0].header("content-type"), "application/json");
}

#[test]
fn a_preset_asks_for_the_deepest_metric_unless_the_job_does() {
    assert_eq!(sent("a", json!({ "metrics": ["P@5", "R@50"] }))[0].param("rows"), "50");
    assert_eq!(
        sent("a", json!({ "url": "SERVICE/select?rows=30" }))[0].target,
        "/select?rows=30&q=a&w=1"
    );
    let fields =
        json!({ "engine": "opensearch", "ids": "$.response.docs[*].id", "body": { "query": {} } });
    assert_eq!(sent("a", fields)[0].json(), json!({ "query": {}, "size": 10 }));
}

#[test]
fn a_service_can_be_an_axis() {
    let (old, new) =
        (Service::start(|_| Reply::solr(["x", "d19"])), Service::start(|_| Reply::solr(["d19"])));
    let fields = json!({ "url": "{{service}}/select", "params": { "q": "{{query}}" }, "grid": { "service": [old.url(), new.url()] } });
    let summary = Folder::with_job("", 5, 1, fields).run_job(&[]).expect(0).json();
    assert_eq!(summary["leaderboard"]["best"]["params"]["service"], new.url());
    assert_eq!((old.count(), new.count()), (5, 5));
}

#[test]
fn https_with_a_private_ca_and_gzip() {
    let (service, authority) = Service::start_tls(|request| {
        let Reply::Http { body, .. } = ranked(request) else { unreachable!() };
        let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        zipped.write_all(&body).unwrap();
        Reply::status(200, zipped.finish().unwrap()).header("Content-Encoding", "gzip")
    });
    Folder::with_job(&service.url(), 3, 2, json!({})).run_job(&[]).expect(1).says("caFile");
    assert_eq!(service.count(), 0);

    let folder = Folder::with_job(&service.url(), 3, 2, json!({ "caFile": "ca.pem" }));
    folder.write("ca.pem", authority);
    folder.run_job(&[]).expect(0);
    assert!(service.requests()[0].header("accept-encoding").contains("gzip"));
    assert_eq!(folder.results(), rufous_tests::undisturbed(3, 2, json!({})));
}

#[test]
fn a_secret_reaches_the_service_and_no_log_or_stored_file() {
    const MARKER: &str = "marker-7f3a9";
    const AS_BASIC: &str = "Basic YW5hOm1hcmtlci03ZjNhOQ==";
    let bearer = format!("Bearer {MARKER}");
    let cases = [
        (json!({ "headers": { "Authorization": "Bearer ${TOKEN}" } }), bearer.as_str()),
        (json!({ "headers": { "Authorization": bearer } }), &bearer),
        (json!({ "auth": { "bearer": "${TOKEN}" } }), &bearer),
        (json!({ "auth": { "username": "ana", "password": "${TOKEN}" } }), AS_BASIC),
        (json!({ "auth": { "username": "ana", "password": MARKER } }), AS_BASIC),
        (json!({ "url": format!("http://ana:{MARKER}@HOST/select") }), AS_BASIC),
        (json!({ "url": "http://ana:${TOKEN}@HOST/select" }), AS_BASIC),
        (json!({ "url": format!("http://HOST/select?api_key={MARKER}") }), MARKER),
        (json!({ "body": { "key": "${TOKEN}" } }), MARKER),
    ];
    for (fields, arrives_as) in cases {
        // One query's error message echoes the whole request.
        let service = Service::start(|request| match request.param("q") {
            "q1" => Reply::status(
                400,
                format!("{} {} {}", request.header("authorization"), request.target, request.body),
            ),
            _ => ranked(request),
        });
        let fields = fields
            .to_string()
            .replace("HOST", &format!("127.0.0.1:{}", service.port()))
            .parse()
            .unwrap();
        let folder = Folder::with_job(&service.url(), 3, 2, fields);
        let mut seen = String::new();
        for (arguments, code) in [
            (&["run", "job.json", "--out", "out"][..], 3),
            (&["check", "job.json", "--probe"], 0),
            (&["best", "out", "--json"], 0),
        ] {
            let output = folder
                .command(arguments)
                .env("TOKEN", MARKER)
                .env("RUFOUS_LOG", "trace")
                .env("RUST_LOG", "trace")
                .output()
                .unwrap();
            let finished = Finished::from(output).expect(code);
            seen.extend([finished.stdout, finished.stderr]);
        }
        seen.extend(folder.files("out").values().map(|bytes| String::from_utf8_lossy(bytes)));
        assert!(
            service.requests().iter().all(|request| format!("{request:?}").contains(arrives_as))
        );
        assert!(!seen.contains(MARKER) && !seen.contains(&AS_BASIC[6..]), "{seen}");
    }
}

#[test]
fn set_replaces_or_adds_a_field_and_leaves_the_file_alone() {
    let service = Service::start(rufous_tests::ranked);
    let folder = Folder::with_job(&service.url(), 3, 5, json!({}));
    let before = folder.read("job.json");
    let changes = ["--set", r#"grid={"w": [7, 8]}"#, "--set", r#"baseline={"w": 8}"#];
    let report = folder.run_job(&changes).expect(0).json();
    assert_eq!(
        (&report["elements"], &report["leaderboard"]["baseline"]["values"]),
        (&json!(6), &json!({ "w": 8 }))
    );
    assert_eq!(folder.read("job.json"), before);

    folder.run_job(&["--set", "jobName=trial"]).expect(2).says("with a text in quotes");
    folder.run_job(&["--set", "metrix=[]"]).expect(2).says("metrics");
}
