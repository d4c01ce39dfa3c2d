//! Kolibri's jobs and executions, through the real binary and on the wire.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use rufous_tests::{Finished, Folder, Reply, Service, result_files, result_rows};
use serde_json::{Value, json};

/// A folder with a job in the making. Every query judges `a` as 1 and `b` as 0.5.
struct Project {
    folder: Folder,
    job: Value,
}

impl Project {
    fn new(queries: &[&str]) -> Self {
        let job = json!({
            "jobName": "job",
            "fixedParams": {},
            "contextPath": "search",
            "connections": [{"host": "127.0.0.1", "port": 1, "useHttps": false}],
            "requestPermutation": [{"type": "ALL", "value": {"params": grid(json!([{"name": "q", "values": queries}]))}}],
            "batchByIndex": 0,
            "parsingConfig": {"singleSelectors": [], "seqSelectors": [
                {"name": "ids", "castType": "STRING", "selector": {"type": "PLAINREC", "path": r"\ hits \\ id"}},
            ]},
            "excludeParamsFromMetricRow": ["q"],
            "taggingConfiguration": {
                "initTagger": {"type": "REQUEST_PARAMETER", "parameter": "q", "extend": false},
                "processedTagger": {"type": "NOTHING"},
                "resultTagger": {"type": "NOTHING"},
            },
            "requestTemplateStorageKey": "request",
            "mapFutureMetricRowCalculation": {
                "functionType": "IR_METRICS",
                "name": "ir",
                "queryParamName": "q",
                "requestTemplateKey": "request",
                "productIdsKey": "ids",
                "judgementProvider": {"type": "FILE_BASED", "filename": "judgements.txt"},
                "metricsCalculation": {
                    "metrics": [{"name": "D", "function": {"type": "DCG", "k": 10}}],
                    "judgementHandling": {"validations": [], "handling": "AS_ZEROS"},
                },
                "excludeParams": ["q"],
            },
            "singleMapCalculations": [],
            "allowedTimePerElementInMillis": 60_000,
            "allowedTimePerBatchInSeconds": 600,
            "allowedTimeForJobInSeconds": 600,
            "expectResultsFromBatchCalculations": false,
        });
        let project = Self { folder: Folder::default(), job };
        let judged = |query: &&str| format!("{query}\0a\x001\n{query}\0b\x000.5\n");
        project.folder.write("judgements.txt", queries.iter().map(judged).collect::<String>());
        project
    }

    fn add(&mut self, pointer: &str, item: Value) {
        self.job.pointer_mut(pointer).unwrap().as_array_mut().unwrap().push(item);
    }

    fn add_axis(&mut self, name: &str, values: Value) {
        let params = grid(json!([{"name": name, "values": values}]));
        self.add("/requestPermutation", json!({"type": "ALL", "value": {"params": params}}));
    }

    fn judged(&mut self) -> &mut Value {
        &mut self.job["mapFutureMetricRowCalculation"]["metricsCalculation"]
    }

    fn command(&self, command: &str, file: &Value, arguments: &[&str]) -> Finished {
        self.folder.write("file.json", file.to_string());
        let mut rufous = self.folder.command(&[command, "file.json", "--out", "out"]);
        rufous.args(arguments).env("RUFOUS_LOG", "trace").output().unwrap().into()
    }

    fn run(&self, service: &Service, flags: &[&str]) -> Finished {
        self.command("run", &self.job, &[&["--connection", &service.url()], flags].concat())
            .expect(0)
    }

    fn exec(&self, execution: &Value) -> Value {
        self.command("exec", execution, &[]).expect(0).json()
    }

    fn results(&self) -> PathBuf {
        self.folder.path().join("out/job")
    }

    fn names(&self) -> Vec<String> {
        result_files(&self.results()).into_keys().collect()
    }

    /// Some columns of a result file, each row joined by `|`.
    fn cells(&self, name: &str, columns: &[&str]) -> Vec<String> {
        let rows = result_rows(&self.results().join(name));
        rows.iter()
            .map(|row| columns.iter().map(|column| &*row[*column]).collect::<Vec<_>>().join("|"))
            .collect()
    }
}

fn grid(entries: Value) -> Value {
    json!({"type": "GRID_FROM_VALUES_SEQ", "values": entries})
}

fn listed(values: Value) -> Value {
    json!({"type": "BY_VALUES_SEQ", "values": values})
}

/// Each letter is an id.
fn hits(ids: &str) -> Reply {
    Reply::json(json!({"hits": ids.chars().map(|id| json!({"id": id})).collect::<Value>()}))
}

fn aggregation(weights: Value, output: &str) -> Value {
    json!({
        "type": "AGGREGATE_FROM_DIR_BY_REGEX", "regex": "[(]q=.+[)]", "weightProvider": weights,
        "readSubDir": "job", "writeSubDir": "job", "outputFilename": output,
    })
}

fn constant() -> Value {
    json!({"type": "CONSTANT", "weight": 1})
}

#[test]
fn a_mapped_provider_sends_each_key_its_own_parameters_headers_and_body() {
    let service =
        Service::start(|request| hits(if request.param("sort") == "new" { "a" } else { "b" }));
    let mut project = Project::new(&["hat", "boot"]);
    let params = |query: &str| json!({"q": listed(json!([[query]])), "sort": listed(json!([["old"], ["new"]]))});
    project.job["fixedParams"] = json!({"sort": ["replaced"]});
    project.job["requestPermutation"] = json!([
        {"type": "ALL", "value": {"headers": grid(json!([{"name": "X-Dropped", "values": ["1"]}]))}},
        {"type": "MAPPED", "value": {
            "keys": listed(json!(["k1", "k2", "unknown"])),
            "paramsMapper": {"replace": true, "values": {"type": "FROM_JSON_MAP", "value": {"k1": params("hat"), "k2": params("boot")}}},
            "headerMapper": {"replace": true, "values": {"type": "FROM_JSON_MAP", "value": {
                "k1": {"X-Shop": listed(json!(["north"]))}, "k2": {"X-Shop": listed(json!(["south"]))},
            }}},
            "bodyMapper": {"values": {"k1": listed(json!(["[1]"])), "k2": listed(json!(["[2]"]))}},
        }},
    ]);
    project.job["wrapUpFunction"] = aggregation(constant(), "(ALL1)");
    project.run(&service, &[]);

    let mut sent = Vec::new();
    for request in service.requests() {
        assert_eq!(
            (request.header("content-type"), request.header("x-dropped")),
            ("application/json", "")
        );
        sent.push(format!(
            "{} {} {}",
            request.target.trim_start_matches("/search?"),
            request.header("x-shop"),
            request.body
        ));
    }
    sent.sort();
    assert_eq!(
        sent,
        [
            "q=boot&sort=new south [2]",
            "q=boot&sort=old south [2]",
            "q=hat&sort=new north [1]",
            "q=hat&sort=old north [1]"
        ]
    );
    assert_eq!(
        project.cells("(ALL1)", &["sort", "success-count-D", "value-D"]),
        ["new|2|1.0000", "old|2|0.5000"]
    );
    let best = project.folder.run(&["best", "out/job", "--json"]).expect(0).json();
    assert_eq!(best["best"]["params"]["sort"], "new");
}

#[test]
fn each_selector_finds_its_own_ranking() {
    let service = Service::start(|_| {
        Reply::json(json!({
            "top": {"id": "x"},
            "page": {"hits": [{"id": "b", "brand": {"id": "a"}}, {"n": 1}, {"id": "y", "brand": {"id": "z"}}]},
            "flat": ["a"],
            "deep": {"flat": ["b"]},
        }))
    });
    let cases = [
        // x b a y z
        ("seqSelectors", json!({"type": "SINGLEREC", "path": r"\\ id"}), "0.8155"),
        // b a y z
        ("seqSelectors", json!({"type": "PLAINREC", "path": r"\ page \ hits \\ id"}), "1.1309"),
        // a z
        (
            "seqSelectors",
            json!({"type": "RECPLAIN", "recPath": r"\\ brand", "plainPath": r"\ id"}),
            "1.0000",
        ),
        (
            "seqSelectors",
            json!({"type": "RECREC", "recPath1": r"\\ hits", "recPath2": r"\\ id"}),
            "1.1309",
        ),
        ("singleSelectors", json!({"type": "SINGLE_KEY", "key": "flat"}), "1.0000"),
        ("singleSelectors", json!({"type": "PLAIN_PATH", "keys": ["deep", "flat"]}), "0.5000"),
    ];
    for (list, selector, dcg) in cases {
        let mut project = Project::new(&["hat"]);
        let cast = if list == "seqSelectors" { "STRING" } else { "SEQ_STRING" };
        project.job["parsingConfig"]["seqSelectors"] = json!([]);
        project.job["parsingConfig"][list] =
            json!([{"name": "ids", "castType": cast, "selector": selector}]);
        project.run(&service, &[]);
        assert_eq!(project.cells("(q=hat)", &["value-D"]), [dcg], "{selector}");
    }
}

#[test]
fn header_and_body_variants_are_settings_of_their_own() {
    let service = Service::start(|request| {
        hits(match (request.header("x-model"), &*request.body) {
            ("1.0", "<a/>") => "a",
            ("1.0", _) => "b",
            (_, "<a/>") => "ab",
            _ => "ba",
        })
    });
    let mut project = Project::new(&["hat"]);
    let headers =
        grid(json!([{"name": "X-Model", "values": [1, 2]}, {"name": "X-Same", "values": ["s"]}]));
    let value = json!({"headers": headers, "bodies": ["<a/>", "<b>\n{{query}}</b>"], "bodyContentType": "xml"});
    project.add("/requestPermutation", json!({"type": "ALL", "value": value}));
    project.run(&service, &[]);

    assert_eq!(service.requests().len(), 4);
    for request in service.requests() {
        assert_eq!((&*request.method, &*request.path), ("GET", "/search"));
        assert_eq!(
            (request.header("content-type"), request.header("x-same")),
            ("text/xml; charset=UTF-8", "s")
        );
    }
    assert_eq!(
        project.cells("(q=hat)", &["header:X-Model", "request:body", "value-D"]),
        [
            "1.0|<a/>|1.0000",
            r"1.0|<b>\u{a}{{query}}</b>|0.5000",
            "2.0|<a/>|1.3155",
            r"2.0|<b>\u{a}{{query}}</b>|1.1309"
        ]
    );
    assert!(!result_files(&project.results())["(q=hat)"].contains("X-Same"));
}

#[test]
fn taggers_decide_the_files_and_a_new_run_replaces_them() {
    let service =
        Service::start(|request| hits(if request.param("q") == "hat" { "ab" } else { "b" }));
    let mut project = Project::new(&["hat", "boot", "cap"]);
    project.job["taggingConfiguration"]["processedTagger"] =
        json!({"type": "LENGTH", "key": "ids", "extend": false});
    project.job["expectResultsFromBatchCalculations"] = json!(true);
    project.run(&service, &[]);
    assert_eq!(
        project.names(),
        ["(ALL)", "(ids-size=1)", "(ids-size=2)", "(q=boot)", "(q=cap)", "(q=hat)"]
    );
    assert_eq!(project.cells("(ids-size=1)", &["success-count-D", "value-D"]), ["2|0.5000"]);
    assert_eq!(project.cells("(ALL)", &["success-count-D", "value-D"]), ["3|0.7718"]);

    project.job["taggingConfiguration"]["processedTagger"]["extend"] = json!(true);
    project.job["expectResultsFromBatchCalculations"] = json!(false);
    project.run(&service, &[]);
    assert_eq!(
        project.names(),
        ["(ids-size=1-q=boot)", "(ids-size=1-q=cap)", "(ids-size=2-q=hat)"]
    );

    project.add_axis("k", json!(["z", "y"]));
    project.job["fixedParams"] = json!({"k": ["zz"]});
    project.job["taggingConfiguration"]["initTagger"]["parameter"] = json!("k");
    project.job["taggingConfiguration"]["processedTagger"] = json!({"type": "NOTHING"});
    project.run(&service, &[]);
    assert_eq!(project.names(), ["(k=y&k=zz)", "(k=z&k=zz)"]);
    assert_eq!(project.cells("(k=y&k=zz)", &["k", "success-count-D"]), ["zz&y|3"]);
}

#[test]
fn calculations_need_no_judgements() {
    let service = Service::start(|_| {
        let hit = |new| json!({"id": "a", "new": new});
        Reply::json(json!({"took": 12.5, "hits": [hit(false), hit(false), hit(true), hit(false)]}))
    });
    let mut project = Project::new(&["hat"]);
    let single = |key| json!({"name": key, "castType": "DOUBLE", "selector": {"type": "SINGLE_KEY", "key": key}});
    project.job["parsingConfig"]["singleSelectors"] = json!([single("took"), single("absent")]);
    let flags = json!({"name": "new", "castType": "BOOLEAN", "selector": {"type": "SINGLEREC", "path": r"\\ new"}});
    project.add("/parsingConfig/seqSelectors", flags);
    let cases = [
        ("IDENTITY", "took", "|12.5000"),
        ("IDENTITY", "absent", "MISSING_DATA_KEY-absent:1|0.0000"),
        ("FIRST_TRUE", "new", "|2.0000"),
        ("FIRST_FALSE", "new", "|0.0000"),
        ("TRUE_COUNT", "new", "|1.0000"),
        ("FALSE_COUNT", "new", "|3.0000"),
        ("BINARY_PRECISION_TRUE_AS_YES", "new", "|0.3333"),
        ("BINARY_PRECISION_FALSE_AS_YES", "new", "|0.6667"),
    ];
    for (kind, key, _) in cases {
        project.add(
            "/singleMapCalculations",
            json!({"name": format!("{kind}{key}"), "dataKey": key, "functionType": kind, "k": 3}),
        );
    }
    project.run(&service, &[]);
    for (kind, key, cells) in cases {
        let columns = [format!("failReasons-{kind}{key}"), format!("value-{kind}{key}")];
        assert_eq!(project.cells("(q=hat)", &[&columns[0], &columns[1]]), [cells], "{kind}");
    }
}

#[test]
fn failed_validations_and_requests_are_counted_and_leave_the_mean() {
    let service = Service::start(|request| match request.param("q") {
        "good" => hits("a"),
        "empty" => hits(""),
        "thin" => hits("ax"),
        _ => Reply::status(400, "refused"),
    });
    let mut project = Project::new(&["good", "empty", "thin", "refused"]);
    project.judged()["judgementHandling"]["validations"] =
        json!(["EXIST_RESULTS", "EXIST_JUDGEMENTS", "JUDGEMENTS_MISSING_AT_MOST_10PERCENT"]);
    project.job["wrapUpFunction"] = aggregation(constant(), "(ALL1)");
    project.command("run", &project.job, &["--connection", &service.url()]).expect(3);
    assert_eq!(
        result_files(&project.results())["(ALL1)"],
        "fail-count-D\tweighted-fail-count-D\tfailReasons-D\tsuccess-count-D\tweighted-success-count-D\tvalue-D\n\
         3\t3.0000\tHTTP_400:1,NO_JUDGEMENTS:1,NO_RESULTS:1,TOO_FEW_JUDGEMENTS:1\t1\t1.0000\t1.0000"
    );
}

#[test]
fn a_long_query_with_a_slash_is_found_by_the_regex_and_keeps_its_weight() {
    let long = format!("{}/{}", "l".repeat(149), "m".repeat(150));
    let service =
        Service::start(|request| hits(if request.param("q") == "hat" { "b" } else { "a" }));
    let mut project = Project::new(&["hat", &long]);
    project.folder.write("weights.txt", format!("{long}  3\r\n"));
    let weights = json!({
        "type": "FROM_PER_QUERY_FILE", "filePath": "weights.txt", "removePrefix": "(q=", "removeSuffix": ")",
        "columnDelimiter": "  ", "keyColumn": 0, "weightColumn": 1, "defaultValue": 1,
    });
    project.job["wrapUpFunction"] = aggregation(weights.clone(), "(ALL1)");
    project.run(&service, &[]);
    assert_eq!(
        project.cells("(ALL1)", &["success-count-D", "weighted-success-count-D", "value-D"]),
        ["2|4.0000|0.8750"]
    );

    let answer = project.exec(&aggregation(weights, "(ALL2)"));
    assert_eq!((&answer["written"], &answer["filesUsed"]), (&json!(["job/(ALL2)"]), &json!(2)));
    assert!(
        answer["warnings"][0].as_str().unwrap().starts_with("1 of 2 files get the default weight")
    );
    let files = result_files(&project.results());
    assert_eq!(files["(ALL1)"], files["(ALL2)"]);
}

#[test]
fn awkward_queries_and_values_keep_their_identity() {
    let queries = [
        "tv",
        "TV",
        "../../up",
        "c++ & 50% off",
        "27\" <a>|b?",
        "a\\b:c*",
        "größe 東京",
        "faq=1 (x, y)",
    ];
    let service =
        Service::start(|request| hits(if request.param("f") == "=1+1" { "a" } else { "b" }));
    let mut project = Project::new(&queries);
    project.add_axis("f", json!(["=1+1", " a&b\t"]));
    project.run(&service, &[]);

    let sent: BTreeSet<_> =
        service.requests().iter().map(|request| request.param("q").to_owned()).collect();
    assert_eq!(sent, queries.map(str::to_owned).into());
    assert_eq!(
        project.names().iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(),
        queries.len()
    );
    assert_eq!(project.cells("(q=tv)", &["f"]), ["'=1+1", r"\u{20}a\u{26}b\u{9}"]);

    let analysis = json!({
        "type": "ANALYZE_BEST_WORST_REGEX", "directory": "job", "regex": "[(]q=.+[)]", "metricName": "D",
        "currentParams": {"f": [" a&b\t"]}, "compareParams": [{"f": ["=1+1"]}], "queryParamName": "q", "n_best": 9, "n_worst": 0,
    });
    let expected: Value = sent.iter().map(|query| json!({"query": query, "delta": 0.5})).collect();
    assert_eq!(project.exec(&analysis)["highest"][0]["queries"], expected);
    fs::remove_dir_all(project.results().join("runs")).unwrap();
    assert_eq!(project.exec(&analysis)["highest"][0]["queries"], expected, "read from the cells");
}

/// Under `v=old` and `v=new`: hat scores 0.5 and 1, boot 1 and 0.5, cap 0.5 both times.
fn three_queries() -> Project {
    let service = Service::start(|request| match (request.param("q"), request.param("v")) {
        ("hat", "new") | ("boot", "old") => hits("a"),
        _ => hits("b"),
    });
    let mut project = Project::new(&["hat", "boot", "cap"]);
    project.add_axis("v", json!(["old", "new"]));
    project.run(&service, &[]);
    project
}

#[test]
fn groups_and_listed_files_are_aggregated_under_either_spelling_of_the_folder() {
    let project = three_queries();
    project.folder.write(
        "groups.json",
        r#"{"head": ["(q=hat)", "(q=cap)", "(q=gone)"], "feet": ["(q=boot)"]}"#,
    );
    let answer = project.exec(&json!({
        "type": "AGGREGATE_GROUPS", "groupSupplier": {"type": "FROM_JSON_FILE", "file": "groups.json"},
        "weightProvider": constant(), "readSubDir": "test-results/job", "writeSubDir": "test-results/job-groups",
    }));
    assert_eq!(answer["written"], json!(["job-groups/feet", "job-groups/head"]));
    assert!(answer["warnings"][0].as_str().unwrap().contains("(q=gone)"));
    assert_eq!(
        project.cells("../job-groups/head", &["v", "value-D"]),
        ["new|0.7500", "old|0.5000"]
    );

    project.exec(&json!({
        "type": "AGGREGATE_FILES", "files": ["job-groups/head", "test-results/job/(q=boot)"],
        "weightProvider": {"type": "CONSTANT", "weight": 2}, "writeSubDir": "job", "outputFilename": "(both)",
    }));
    assert_eq!(
        project.cells("(both)", &["weighted-success-count-D", "value-D"]),
        ["6.0000|0.6667"; 2]
    );
}

#[test]
fn a_file_whose_rows_differ_from_the_others_is_warned_of() {
    let project = three_queries();
    project
        .folder
        .write("out/job/(q=hat)", project.folder.read("out/job/(q=hat)").replace("new", "New"));
    let answer = project.exec(&aggregation(constant(), "(ALL1)"));
    assert!(answer["warnings"][0].as_str().unwrap().contains("do not all cover the same files"));
    assert_eq!(project.cells("(ALL1)", &["v", "success-count-D"]), ["New|1", "new|2", "old|3"]);
}

#[test]
fn analyses_answer_in_json() {
    let project = three_queries();
    let mut analysis = json!({
        "type": "ANALYZE_BEST_WORST_FILES", "files": ["job/(q=hat)", "job/(q=boot)", "job/(q=cap)"], "metricName": "D",
        "currentParams": {"v": ["old"]}, "compareParams": [{"v": ["new"]}], "queryParamName": "q", "n_best": 2, "n_worst": 1,
    });
    let expected = json!({
        "metric": "D",
        "highest": [{"params": {"v": ["new"]}, "queries": [{"query": "hat", "delta": 0.5}, {"query": "cap", "delta": 0.0}]}],
        "lowest": [{"params": {"v": ["new"]}, "queries": [{"query": "boot", "delta": -0.5}]}],
        "filesUsed": 3, "filesFailed": 0, "failures": {}, "warnings": [],
    });
    assert_eq!(project.exec(&analysis), expected);

    let variance = json!({"type": "ANALYZE_QUERY_METRIC_VARIANCE", "directory": "job", "regex": ".*/job/[(]q=(hat|cap)[)]", "metricName": "D", "queryParamName": "q"});
    assert_eq!(
        project.exec(&variance)["variances"],
        json!([{"query": "cap", "variance": 0.0}, {"query": "hat", "variance": 0.0625}])
    );

    analysis["currentParams"] = json!({"v": ["older"]});
    let changed = |key: &str, value: &str| {
        let mut execution = variance.clone();
        execution[key] = value.into();
        execution
    };
    for (execution, message) in [
        (analysis, r#"as in {"v":["new"]}"#),
        (changed("regex", "q=.+"), r#"the folder holds "(q=boot)", "(q=cap)", "(q=hat)""#),
        (changed("directory", "jobs"), "the folders here are: job"),
        (changed("metricName", "N"), "use one of: D"),
        (project.job.clone(), "give it to `rufous run`"),
    ] {
        project.command("exec", &execution, &[]).expect(2).says(message);
    }
}

#[test]
fn aggregation_is_unrounded_until_a_file_is_changed() {
    let service = Service::start(|_| hits("a"));
    let project = Project::new(&["hat", "boot", "cap"]);
    project
        .folder
        .write("judgements.txt", "hat\0a\x000.10004\nboot\0a\x000.10004\ncap\0a\x000.10014\n");
    project.run(&service, &[]);
    let mean = || {
        project.exec(&aggregation(constant(), "(mean)"));
        project.cells("(mean)", &["value-D"])
    };
    assert_eq!(mean(), ["0.1001"]);
    for (name, content) in result_files(&project.results()) {
        fs::write(project.results().join(name), content + "\n").unwrap();
    }
    assert_eq!(mean(), ["0.1000"]);
}

#[test]
fn kolibri_formulas_give_kolibris_numbers() {
    // The grades in the order served, k, the handling; then DCG, NDCG, P at 0.1 and 0.5, ERR at 3 and 1.
    let cases = [
        ("1 0.5 0 0.25", 4, "AS_ZEROS", "1.6105|0.9847|0.7500|0.5000|0.8913|0.5612"),
        ("0 1", 10, "AS_ZEROS", "0.9102|0.9102|0.5000|0.5000|0.4375|0.2500"),
        ("0.2 0.4 0.6 0.8 1", 3, "AS_ZEROS", "0.9969|0.4613|1.0000|0.3333|0.2214|0.2151"),
        ("0.3", 10, "AS_ZEROS", "0.3000|1.0000|1.0000|0.0000|0.1083|0.1156"),
        ("0.1 0 0.9", 2, "AS_ZEROS", "0.1000|0.1009|0.5000|0.0000|0.0289|0.0359"),
        ("0 0 0", 3, "AS_ZEROS", "0.0000|0.0000|0.0000|0.0000|0.0000|0.0000"),
        ("0.8 - 0.4", 3, "AS_ZEROS", "1.0885|0.9351|0.6667|0.3333|0.5599|0.4041"),
        ("0.8 - 0.4", 3, "AS_AVG_OF_NON_MISSING", "1.6347|1.0000|1.0000|0.6667|0.6243|0.4766"),
        ("3 2 0 1", 4, "AS_ZEROS", "5.4418|0.9820|0.7500|0.7500|-89.1372|1.7813"),
    ];
    for (grades, k, handling, values) in cases {
        let ids = &"abcde"[..grades.split(' ').count()];
        let service = Service::start(move |_| hits(ids));
        let mut project = Project::new(&["hat"]);
        let judged = ids.chars().zip(grades.split(' ')).filter(|(_, grade)| *grade != "-");
        let lines: String = judged.map(|(id, grade)| format!("hat\0{id}\0{grade}\n")).collect();
        project.folder.write("judgements.txt", lines + "hat\0never returned\x001\n");
        project.judged()["judgementHandling"]["handling"] = json!(handling);
        project.judged()["metrics"] = json!([
            {"name": "D", "function": {"type": "DCG", "k": k}},
            {"name": "N", "function": {"type": "NDCG", "k": k}},
            {"name": "P1", "function": {"type": "PRECISION", "k": k, "threshold": 0.1}},
            {"name": "P5", "function": {"type": "PRECISION", "k": k, "threshold": 0.5}},
            {"name": "E3", "function": {"type": "ERR", "k": k}},
            {"name": "E1", "function": {"type": "ERR", "k": k, "maxGrade": 1}},
        ]);
        project.run(&service, &["--kolibri-formulas"]);
        let columns = ["value-D", "value-N", "value-P1", "value-P5", "value-E3", "value-E1"];
        assert_eq!(project.cells("(q=hat)", &columns), [values], "{grades}");
        let reasons = if grades == "0 0 0" { "ZERO_DENOMINATOR:1" } else { "" };
        assert_eq!(project.cells("(q=hat)", &["failReasons-N"]), [reasons]);
    }
}

#[test]
fn secrets_reach_the_service_and_no_log_or_stored_file() {
    // `ana:marker-password` in Base64.
    const BASIC: &str = "YW5hOm1hcmtlci1wYXNzd29yZA==";
    let service = Service::start(|_| hits("a"));
    let mut project = Project::new(&["hat"]);
    project.job["connections"][0]["credentialsProvider"] =
        json!({"username": "ana", "password": "marker-password"});
    project.job["fixedParams"] = json!({"api_key": ["marker-param"]});
    let headers = grid(json!([{"name": "X-Api-Key", "values": ["marker-one", "marker-two"]}]));
    project.add("/requestPermutation", json!({"type": "ALL", "value": {"headers": headers}}));
    let output = project.run(&service, &[]);

    let mut keys = BTreeSet::new();
    for request in service.requests() {
        assert_eq!(request.header("authorization"), format!("Basic {BASIC}"));
        assert_eq!(request.param("api_key"), "marker-param");
        keys.insert(request.header("x-api-key").to_owned());
    }
    assert_eq!(Vec::from_iter(keys), ["marker-one", "marker-two"]);
    assert_eq!(project.cells("(q=hat)", &["value-D"]), ["1.0000"; 2]);
    let stored: Vec<_> = project.folder.files("out").into_values().flatten().collect();
    let kept = output.stdout + &output.stderr + &String::from_utf8_lossy(&stored);
    assert!(!kept.contains("marker-") && !kept.contains(BASIC));
}

#[test]
fn a_short_job_writes_result_files_when_asked() {
    let service =
        Service::start(|request| hits(if request.param("boost") == "10" { "a" } else { "b" }));
    let mut project = Project::new(&["red shoes"]);
    project.job = json!({
        "jobName": "job", "url": service.url(), "ids": "$.hits[*].id", "judgements": "judgements.txt",
        "params": {"text": "{{query}}", "boost": "{{title}}"}, "grid": {"title": [10, 9]}, "metrics": ["DCG@10"],
        "expectResultsFromBatchCalculations": true,
    });
    project.run(&service, &[]);
    assert_eq!(project.names(), ["(ALL)"]);
    project.job["resultFiles"] = json!(true);
    project.job["expectResultsFromBatchCalculations"] = json!(false);
    project.run(&service, &[]);
    assert_eq!(project.names(), ["(q=red shoes)"]);
    assert_eq!(
        project.cells("(q=red shoes)", &["title", "value-DCG@10"]),
        ["9|0.5000", "10|1.0000"]
    );
}
