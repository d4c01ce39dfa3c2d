//! Annotators in a job: what reaches the service, how often, and the results by concept.

use rufous_tests::{DemoService, Folder, Gate, Process, Reply, Request, Service, ranked};
use serde_json::{Value, json};

const QUERIES: [&str; 5] = ["acme tv stand", "new york tv", "16gb acme", "lamp", "rug"];

/// Each query's only relevant document is `good`.
fn shop(service: &Service, queries: &[&str], fields: Value) -> Folder {
    let folder = Folder::with_job(&service.url(), 0, 1, fields);
    let mut job: Value = folder.read("job.json").parse().unwrap();
    job["judgements"] = json!("judgements.tsv");
    job["metrics"] = json!(["RR"]);
    folder.write("job.json", job.to_string());
    let rows = queries.iter().map(|query| format!("\"{}\"\tgood\t1\n", query.replace('"', "\"\"")));
    folder.write("judgements.tsv", format!("query\tdocid\trating\n{}", String::from_iter(rows)));
    folder.write("brands.txt", "acme\n");
    folder.write("a.csv", "phrase,value,concept\nnew york,nyc,place\ntv stand,,furniture\n");
    folder.write("synonyms.txt", "tv, television, flat screen\nnew york => nyc\nacme => ajax\n");
    folder
}

fn good(_: &Request) -> Reply {
    Reply::solr(["good"])
}

fn sent(service: &Service, name: &str) -> Vec<String> {
    let mut sent: Vec<_> = service.requests().iter().map(|it| it.param(name).to_owned()).collect();
    sent.sort();
    sent
}

fn by_dictionary_and_mode() -> Value {
    json!({
        "annotators": [
            { "dictionary": "brands.txt", "mode": "tag" },
            { "dictionary": "{{file}}", "mode": "{{mode}}" },
            { "name": "sizes", "patterns": { "regex": r"(\d+)gb", "replacement": "$1 gb" }, "mode": "{{mode}}" },
        ],
        "params": { "q": "{{query|lucene}}", "w": "{{w}}" },
        "grid": { "file": ["a.csv", "synonyms.txt"], "mode": ["preserve", "transform"], "w": [1, 2] },
        "baseline": { "file": null, "mode": "off", "w": 1 },
    })
}

#[test]
fn each_distinct_request_is_sent_once_however_the_job_is_cut() {
    // The brand is never replaced, since an earlier annotator has found it.
    let under_each_w = [
        r#"acme "tv stand""#,
        "acme tv stand",
        r#"acme (tv OR television OR "flat screen") stand"#,
        r#""new york" tv"#,
        "nyc tv",
        r#"nyc (tv OR television OR "flat screen")"#,
        "16gb acme",
        "16 gb acme",
        "lamp",
        "rug",
    ];
    let mut expected = [&under_each_w[..], &under_each_w, &["new york tv"]].concat();
    expected.sort();
    for batch_size in [1000, 4, 1] {
        let (service, mut fields) = (Service::start(good), by_dictionary_and_mode());
        fields["batchSize"] = json!(batch_size);
        let folder = shop(&service, &QUERIES, fields);
        let checked = folder.run(&["check", "job.json", "--json"]).expect(0).json();
        assert_eq!((&checked["elements"], &checked["requests"]), (&json!(45), &json!(21)));
        let summary = folder.run_job(&[]).expect(0).json();
        assert_eq!(sent(&service, "q"), expected, "batches of {batch_size}");
        assert_eq!((&summary["scored"], &summary["requests"]), (&json!(45), &json!(21)));
    }
}

/// Enough queries that the preflight leaves most of them to the grid's round.
fn large(service: &Service, more: Value) -> Folder {
    let mut fields = json!({
        "annotators": { "patterns": { "regex": r"q(\d*0)\b", "replacement": "r$1" }, "mode": "{{mode}}" },
        "grid": { "mode": ["off", "tag", "transform"], "w": [1, 2] },
        "baseline": { "mode": "off", "w": 1 },
    });
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Folder::with_job(&service.url(), 300, 1, fields)
}

fn distinct_targets(service: &Service) -> usize {
    std::collections::HashSet::<_>::from_iter(service.requests().into_iter().map(|it| it.target))
        .len()
}

#[test]
fn a_query_that_no_setting_changes_is_asked_once_and_scored_under_all() {
    let service = Service::start(ranked);
    let folder = large(&service, json!({}));
    let summary = folder.run_job(&[]).expect(0).json();
    assert_eq!((service.count(), distinct_targets(&service)), ((300 + 30) * 2, (300 + 30) * 2));
    assert_eq!(summary["scored"], 1800);
    let concepts = &summary["leaderboard"]["byConcept"]["concepts"];
    assert_eq!((&concepts[0]["queries"], &concepts[1]["queries"]), (&json!(30), &json!(270)));
}

#[test]
fn an_axis_that_also_stands_in_the_request_shares_nothing() {
    let service = Service::start(ranked);
    let folder = large(&service, json!({ "params": { "q": "{{query}}", "w": "{{w}}{{mode}}" } }));
    assert_eq!(folder.run(&["check", "job.json", "--json"]).expect(0).json()["requests"], 1800);
}

#[test]
fn a_search_sends_no_request_twice_and_gives_concepts_for_the_training_queries() {
    let service = Service::start(ranked);
    let search = json!({ "strategy": "adaptive", "budget": 1300, "driftCheck": false });
    let summary = large(&service, json!({ "search": search })).run_job(&[]).expect(0).json();
    assert_eq!(service.count(), distinct_targets(&service));
    let concepts = summary["leaderboard"]["byConcept"]["concepts"].as_array().unwrap();
    assert_eq!(concepts.iter().map(|it| it["queries"].as_u64().unwrap()).sum::<u64>(), 225);
}

#[test]
fn a_search_spends_its_budget_on_elements_also_where_they_share_a_request() {
    let service = Service::start(ranked);
    let search = json!({ "strategy": "random", "budget": 990, "driftCheck": false });
    let folder = large(&service, json!({ "search": search }));
    let printed = folder.run(&["run", "job.json", "--out", "out"]).expect(0).stdout;
    let elements = folder.run(&["export", "out"]).expect(0).stdout.lines().count();
    assert!(service.count() < elements);
    assert!(printed.contains(&format!("spent {elements} of its budget of 990")), "{printed}");
}

#[test]
fn a_killed_run_resumes_unless_its_dictionary_has_changed() {
    let calm = Service::start(ranked);
    let fields = json!({ "annotators": { "dictionary": "words.syn", "mode": "{{mode}}" } });
    let expected = large(&calm, fields.clone());
    expected.write("words.syn", "q7 => seven\n");
    expected.run_job(&[]).expect(0);

    let gate = Gate::at(400);
    let service = Service::start(gate.before(ranked));
    let folder = large(&service, fields);
    folder.write("words.syn", "q7 => seven\n");
    let run = Process::spawn(&mut folder.command(&["run", "job.json", "--out", "out"]));
    service.wait_for(401);
    run.signal("KILL");
    run.finish();
    gate.open();
    folder.write("words.syn", "q7 => eight\n");
    folder.run_job(&["--resume"]).expect(2).says("words.syn has changed");
    folder.write("words.syn", "q7 => seven\n");
    folder.run_job(&["--resume"]).expect(0);
    assert!(folder.results() == expected.results(), "the results differ");
}

#[test]
fn the_users_and_the_dictionarys_words_stay_text() {
    let service = Service::start(good);
    let fields = json!({
        "annotators": [
            { "dictionary": "a.csv", "mode": "preserve" },
            { "dictionary": "odd.csv", "mode": "transform" },
        ],
        "params": { "q": "{{query|lucene}}", "original": "{{originalQuery}}" },
        "body": { "q": "{{query}}" },
        "headers": { "X-Key": "${KEY}" },
        "grid": null,
    });
    let query = r#"27" tv stand AND id:* \ {{w}} odd"#;
    let folder = shop(&service, &[query], fields);
    folder.write("odd.csv", "phrase,value\nodd,\"a\"\"} OR ${KEY}\"\n");
    let run =
        folder.command(&["run", "job.json", "--json"]).env("KEY", "hunter2").output().unwrap();
    let summary = rufous_tests::Finished::from(run).expect(0).json();

    let [request] = &service.requests()[..] else { panic!("not one request") };
    let escaped = r#"27\" "tv stand" \AND id\:\* \\ \{\{w\}\} a\"\} \OR $\{KEY\}"#;
    assert_eq!((request.param("q"), request.param("original")), (escaped, query));
    assert_eq!(request.json()["q"], r#"27" "tv stand" AND id:* \ {{w}} a"} OR ${KEY}"#);
    let curl = summary["leaderboard"]["request"].as_str().unwrap();
    assert!(curl.contains("OR ${KEY}"), "a shell would expand the dictionary's text: {curl}");
}

#[test]
fn results_are_given_by_concept_and_each_annotator_is_timed() {
    // The baseline wins: rewriting helps one query by 1/2, and costs two others 2/3 and 1/2.
    let service = Service::start(|request| match request.param("q") {
        "16gb acme" | "nyc tv" => Reply::solr(["x", "good"]),
        "acme telly" => Reply::solr(["x", "y", "good"]),
        _ => good(request),
    });
    let fields = json!({
        "annotators": [
            { "dictionary": "brands.txt", "mode": "tag" },
            { "dictionary": "a.csv", "mode": "{{mode}}" },
            { "name": "sizes", "patterns": { "regex": r"(\d+)gb", "replacement": "$1 gb" }, "mode": "{{mode}}" },
        ],
        "params": { "q": "{{query}}" },
        "grid": { "mode": ["off", "tag", "transform"] },
        "baseline": { "mode": "off" },
    });
    let folder = shop(&service, &QUERIES, fields);
    folder.write("a.csv", "phrase,value,concept\nnew york,nyc,<place>\ntv stand,telly,furniture\n");
    let summary = folder.run_job(&[]).expect(0).json();

    let found = &summary["leaderboard"]["byConcept"];
    assert_eq!(found["params"], json!({ "mode": "transform" }));
    let line = |it: &Value| {
        let baseline = &it["baseline"];
        let [value, before, gain] =
            [&it["value"], &baseline["value"], &baseline["gain"]].map(|it| it.as_f64().unwrap());
        let (wins, losses) = (&baseline["wins"], &baseline["losses"]);
        format!(
            "{} {} {before:.3} {value:.3} {gain:+.3} {wins}/{losses}",
            it["concept"], it["queries"]
        )
    };
    assert_eq!(
        Vec::from_iter(found["concepts"].as_array().unwrap().iter().map(line)),
        [
            r#""brands" 2 0.750 0.667 -0.083 1/1"#,
            r#""<place>" 1 1.000 0.500 -0.500 0/1"#,
            r#""furniture" 1 1.000 0.333 -0.667 0/1"#,
            r#""sizes" 1 0.500 1.000 +0.500 1/0"#,
            "null 2 1.000 1.000 +0.000 0/0",
        ]
    );
    // The gains -2/3 and 1/2 have a standard error of 7/12, and t is 12.706 for one degree of freedom.
    let high = found["concepts"][0]["baseline"]["interval"][1].as_f64().unwrap();
    assert!((high - (12.706 * 7.0 - 1.0) / 12.0).abs() < 1e-3, "{high}");

    let best = folder.run(&["best", "out/shop"]).expect(0).stdout;
    assert!(best.contains("RR by concept, under mode=transform") && best.contains("(no concept)"));
    folder.run(&["report", "out/shop", "-o", "report.html"]).expect(0);
    assert!(folder.read("report.html").contains(">&lt;place&gt;</td>"));
    let compare = ["compare", "out/shop", "--after", "mode=transform", "--by", "concept", "--json"];
    let groups = folder.run(&compare).expect(0).json()["tags"][0]["values"].take();
    let names = groups.as_array().unwrap().iter().map(|group| group["name"].as_str().unwrap());
    assert_eq!(Vec::from_iter(names), ["", "<place>", "brands + furniture", "brands + sizes"]);

    let timings = folder.run(&["timings", "out/shop", "--json"]).expect(0).json();
    assert_eq!(timings["stages"], summary["timings"]["stages"]);
    for name in ["brands", "a", "sizes"] {
        for stage in [format!("load:{name}"), format!("annotate:{name}")] {
            assert!(timings["stages"][&stage].as_f64().unwrap() > 0.0, "{stage}");
        }
    }
}

#[test]
fn only_a_source_that_holds_the_rewritten_query_is_asked_for_each_form() {
    let service = Service::start(good);
    let fields = json!({
        "annotators": { "dictionary": "a.csv", "mode": "{{mode}}" },
        "params": null,
        "sources": {
            "words": { "params": { "q": "{{query}}" } },
            "vectors": { "params": { "text": "{{originalQuery}}" } },
        },
        "grid": { "mode": ["off", "preserve"] },
    });
    let folder = shop(&service, &QUERIES, fields);
    assert_eq!(folder.run(&["check", "job.json", "--json"]).expect(0).json()["requests"], 7 + 5);
    folder.run_job(&[]).expect(0);
    let count = |name| sent(&service, name).iter().filter(|text| !text.is_empty()).count();
    assert_eq!((count("q"), count("text")), (7, 5));
}

#[test]
fn an_annotator_without_effect_earns_a_warning_and_an_untouched_query_none() {
    let service = Service::start(good);
    let fields = json!({
        "annotators": { "patterns": "sofa", "mode": "{{mode}}" },
        "params": { "q": "{{query}}" },
        "grid": { "mode": ["off", "preserve"] },
    });
    let run = shop(&service, &QUERIES, fields).run_job(&[]).expect(0);
    let run = run.says("the annotator `patterns` finds nothing").says("change no query");
    assert!(!run.stderr.contains("check that the service reads it"), "{}", run.stderr);
}

#[test]
fn a_bad_annotator_is_refused_with_its_place_before_any_request() {
    let service = Service::start(good);
    let tag = |file: &str| json!({ "dictionary": file, "mode": "tag" });
    let patterns = |patterns: Value| json!({ "patterns": patterns, "mode": "transform" });
    let dots = patterns(json!({ "regex": "rug", "replacement": ".." }));
    for (fields, words) in [
        (
            json!({ "annotators": [tag("none.csv")] }),
            "field `annotators[0].dictionary`: cannot read",
        ),
        (json!({ "annotators": [tag("bad.syn")] }), "bad.syn, line 2: one side of `=>` is empty"),
        (json!({ "annotators": [tag("a.csv"), tag("a.csv")] }), "`a` names two annotators"),
        (json!({ "annotators": tag("v{{w}}.csv") }), "cannot be a part of the path"),
        (json!({ "annotators": { "dictionary": "a.csv" } }), "`mode` is missing"),
        (json!({ "annotators": { "mode": "tag" } }), "either `dictionary` or `patterns`"),
        (
            json!({ "annotators": { "dictionary": ["a.csv"], "mode": "tag" } }),
            "put the list into `grid`",
        ),
        (
            json!({ "annotators": { "dictionary": "a.csv", "mode": "presrve" } }),
            "did you mean `preserve`?",
        ),
        (
            json!({ "annotators": { "dictionary": "a.csv", "mode": "{{w}}" } }),
            "in the axis `w`, `1` is not a mode",
        ),
        (json!({ "annotators": patterns(json!(["a", "("])) }), "field `annotators.patterns[1]`"),
        (json!({ "annotators": patterns(json!("\u{8}a")) }), "is a backspace"),
        (
            json!({ "annotators": dots, "url": format!("{}/{{{{query}}}}", service.url()) }),
            "once it is rewritten, the query \"rug\" would change the URL's path",
        ),
        (
            json!({ "annotators": dots, "params": { "q": "{{originalQuery}}", "w": "{{w}}" } }),
            "they rewrite the query, but no request holds it",
        ),
    ] {
        let folder = shop(&service, &QUERIES, fields);
        folder.write("bad.syn", "a => b\nc =>\n");
        folder.run_job(&[]).expect(2).says(words).says("fix:");
    }

    let axes = || (0..14).map(|number| format!("m{number}"));
    let annotator =
        |axis| json!({ "name": axis, "patterns": "a", "mode": format!("{{{{{axis}}}}}") });
    let fields = json!({
        "annotators": Value::from_iter(axes().map(annotator)),
        "grid": Value::from_iter(axes().map(|axis| (axis, json!(["off", "tag"])))),
    });
    shop(&service, &QUERIES, fields).run_job(&[]).expect(2).says("16384 combinations");
    assert_eq!(service.count(), 0);
}

#[test]
fn the_example_finds_that_the_careful_synonyms_are_best() {
    let example = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/annotators");
    let (service, job) = (DemoService::on(&example), example.join("job.hjson"));
    let arguments = ["run", job.to_str().unwrap(), "--connection", service.url(), "--json"];
    let summary = Folder::default().run(&arguments).expect(0).json();
    assert_eq!(
        summary["leaderboard"]["best"]["params"],
        json!({ "synonyms": "careful-synonyms.txt", "sizes": "transform" })
    );
    assert_eq!(summary["elements"], 96);
}
