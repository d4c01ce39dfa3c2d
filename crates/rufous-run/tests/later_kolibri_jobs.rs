//! The job JSON of Kolibri v0.1.5 and v0.2.4, from the file to the plan.

use rufous_formats::Bundle;
use rufous_job::LoadOptions;
use rufous_model::kolibri::{Execution, FileSelection};
use rufous_model::{Element, InputError, Method, Plan, Request};
use rufous_run::Job;
use serde_json::{Value, json};

fn entry(name: &str, kind: &str, values: Value) -> Value {
    json!({"name": name, "values_type": kind, "values": values})
}

fn listed(values: &[&str]) -> Value {
    json!({"type": "PARAMETER_VALUES_TYPE", "values": values})
}

fn standalone(name: &str, kind: &str, values: &[&str]) -> Value {
    json!({"type": "STANDALONE", "values": entry(name, kind, listed(values))})
}

fn queries() -> Value {
    standalone("q", "URL_PARAMETER", &["hat", "boot"])
}

fn mapping(mapped: Value, assignments: Value) -> Value {
    let keys = entry("q", "URL_PARAMETER", listed(&["hat", "boot", "sock"]));
    json!({"type": "MAPPING", "values": {"key_values": keys, "mapped_values": mapped, "key_mapping_assignments": assignments}})
}

fn judged_metrics() -> Value {
    json!({
        "type": "IR_METRICS",
        "queryParamName": "q",
        "productIdsKey": "ids",
        "judgementsResource": {"resourceType": "JUDGEMENT_PROVIDER", "identifier": "grades"},
        "metricsCalculation": {
            "metrics": [
                {"name": "R", "function": {"type": "RECALL", "k": 4, "threshold": 0.5}},
                {"name": "N", "function": {"type": "NDCG", "k": 10}},
            ],
            "judgementHandling": {"validations": [], "handling": "AS_ZEROS"},
        },
    })
}

fn job(parameters: Value) -> Value {
    let supplier = json!({"type": "JUDGEMENTS_FROM_FILE", "file": "judgements"});
    json!({
        "jobName": "job",
        "fixedParams": {},
        "contextPath": "search",
        "connections": [{"host": "127.0.0.1", "port": 81, "useHttps": false}],
        "resourceDirectives": [{"type": "JUDGEMENT_PROVIDER", "values": {"resource": {"identifier": "grades"}, "supplier": supplier}}],
        "requestParameters": parameters,
        "batchByIndex": 0,
        "parsingConfig": {"selectors": [{"name": "ids", "castType": "STRING", "selector": "\\ docs \\\\ id"}]},
        "excludeParamColumns": ["q"],
        "calculations": [judged_metrics()],
    })
}

fn task_sequence(more_tasks: &[Value]) -> Value {
    let job = job(json!([queries()]));
    let request = json!({
        "type": "REQUEST_PARSE", "requestMode": "DISTRIBUTE_LOAD", "httpMethod": "POST", "contextPath": "search",
        "fixedParams": {}, "connections": job["connections"], "parsingConfig": job["parsingConfig"],
    });
    let metrics = json!({"type": "METRIC_CALCULATION", "calculations": job["calculations"], "excludeParamsFromMetricRow": []});
    let tasks = [&[request, metrics], more_tasks].concat();
    json!({"type": "REQUESTING_TASK_SEQUENCE", "def": {
        "jobName": "job", "resourceDirectives": job["resourceDirectives"], "requestParameters": job["requestParameters"],
        "batchByIndex": 0, "taskSequence": tasks,
    }})
}

fn load(job: &Value) -> Result<Job, InputError> {
    let files = [
        ("judgements", "hat\0a\x001\nboot\0b\x000.5\n"),
        ("colours.csv", "\u{FEFF}hat, red\r\n\r\nhat,blue\r\nboot,red\r\n"),
        ("shades.json", r#"{"red": ["dark", 7], "blue": "navy"}"#),
    ];
    let files = Bundle {
        files: files.map(|(path, text)| (path.into(), text.into())).into(),
        ..Bundle::default()
    };
    Job::load("job.json", job.to_string().as_bytes(), &files, &LoadOptions::default())
}

fn requests(plan: &Plan) -> Vec<Request> {
    let of_query = |query| {
        plan.grid.settings().map(move |setting| plan.request(Element { query, setting }, 0, None))
    };
    (0..plan.queries.len() as u32).flat_map(of_query).collect()
}

fn urls(plan: &Plan) -> Vec<String> {
    requests(plan).into_iter().map(|request| request.path_and_query).collect()
}

fn colours(delimiter: &str) -> Value {
    let table = json!({"type": "CSV_MAPPING_TYPE", "values": "colours.csv", "column_delimiter": delimiter, "key_column_index": 0, "value_column_index": 1});
    entry("colour", "URL_PARAMETER", table)
}

#[test]
fn a_range_has_four_decimals_and_the_judged_hits_are_counted_unasked() {
    let range = json!({"type": "FROM_ORDERED_VALUES_TYPE", "values": {"type": "FROM_RANGE_TYPE", "start": 0.2, "end": 0.3, "stepSize": 0.1}});
    let boosts = json!({"type": "STANDALONE", "values": entry("b", "URL_PARAMETER", range)});
    let plan = load(&job(json!([boosts, queries()]))).unwrap().plan;
    assert_eq!(urls(&plan)[..2], ["/search?b=0.2000&q=hat", "/search?b=0.3000&q=hat"]);
    let names = Vec::from_iter(plan.metrics.iter().map(|metric| &*metric.name));
    assert_eq!(names, ["N", "R", "J@2", "J@4", "J@8", "J@12", "J@24"]);
}

#[test]
fn a_value_is_looked_up_by_the_key_or_by_another_value() {
    let shades = entry(
        "shade",
        "URL_PARAMETER",
        json!({"type": "JSON_ARRAY_MAPPINGS_TYPE", "values": "shades.json"}),
    );
    let loaded =
        load(&job(json!([mapping(json!([colours(","), shades]), json!([[1, 2]]))]))).unwrap();
    assert_eq!(
        urls(&loaded.plan),
        [
            "/search?q=hat&colour=red&shade=dark",
            "/search?q=hat&colour=red&shade=7",
            "/search?q=hat&colour=blue&shade=navy",
            "/search?q=boot&colour=red&shade=dark",
            "/search?q=boot&colour=red&shade=7",
        ]
    );
    assert!(loaded.warnings[0].contains("skipped: 1, such as \"sock\""), "{:?}", loaded.warnings);
}

#[test]
fn tokens_are_replaced_wherever_their_axes_stand() {
    let mut job = job(json!([
        standalone("$$boost", "BODY_REPLACE", &["1", "2"]),
        standalone("$$words", "URL_PARAMETER_REPLACE", &["hat", "boot"]),
        standalone("", "BODY", &[r#"{"a": $$boost, "b": $$boost}"#]),
        standalone("X-Shop", "HEADER", &["shop-$$country"]),
        standalone("$$country", "HEADER_REPLACE", &["de"]),
    ]));
    job["fixedParams"] = json!({"q": ["$$words"], "fq": ["name:$$words"]});
    let plan = load(&job).unwrap().plan;
    assert_eq!(
        Vec::from_iter(plan.queries.iter().map(|it| it.judged_as.as_deref())),
        [Some("hat"), Some("boot")]
    );
    let last = requests(&plan).pop().unwrap();
    assert_eq!(last.path_and_query, "/search?q=boot&fq=name%3Aboot");
    assert_eq!(last.body.unwrap(), r#"{"a": 2, "b": 2}"#);
    assert_eq!(last.headers[0], ("X-Shop".to_owned(), "shop-de".to_owned()));
}

#[test]
fn a_sequence_of_tasks_has_its_method_and_finds_its_own_folder() {
    let mut job = task_sequence(&[]);
    job["def"]["wrapUpActions"] = json!([{
        "type": "AGGREGATE_FROM_DIR_BY_REGEX", "weightProvider": {"type": "CONSTANT", "weight": 1}, "regex": ".*",
        "outputFilename": "(ALL1)", "readSubDir": "results/job_1688716816208", "writeSubDir": "results/other_7",
    }]);
    let plan = load(&job).unwrap().plan;
    assert_eq!(requests(&plan)[0].method, Method::Post);
    let [
        Execution::Aggregate {
            files: FileSelection::Matching { folder, .. }, write_folder, ..
        },
    ] = plan.wrap_up.as_ref().unwrap().steps()[..]
    else {
        panic!("{:?}", plan.wrap_up)
    };
    assert_eq!([folder, write_folder], ["results/job", "results/other_7"]);
}

#[test]
fn what_cannot_be_lowered_is_named() {
    let changed = |mut job: Value, pointer: &str, value: Value| {
        *job.pointer_mut(pointer).unwrap() = value;
        job
    };
    let other_ids = changed(judged_metrics(), "/productIdsKey", json!("others"));
    let plain = || job(json!([queries()]));
    let cases = [
        (
            task_sequence(&[json!({"type": "MAP_COMPARISON"})]),
            "taskSequence[2]`: Rufous cannot run a `MAP_COMPARISON`",
        ),
        (task_sequence(&[json!({"type": "REQUEST_PARSE"})]), "a second `REQUEST_PARSE`"),
        (
            changed(
                task_sequence(&[]),
                "/def/taskSequence/0/requestMode",
                json!("REQUEST_ALL_CONNECTIONS"),
            ),
            "cannot run `REQUEST_ALL_CONNECTIONS`",
        ),
        (
            changed(task_sequence(&[]), "/def/taskSequence/0/httpMethod", json!("PUT")),
            "httpMethod`: `PUT`",
        ),
        (json!({"type": "JUST_WAIT", "def": {}}), "sends no request"),
        (
            changed(plain(), "/calculations", json!([judged_metrics(), other_ids])),
            "its `productIdsKey` differs",
        ),
        (changed(plain(), "/calculations", json!([])), "no `IR_METRICS`"),
        (
            changed(plain(), "/calculations/0/judgementsResource/identifier", json!("grade")),
            "did you mean `grades`?",
        ),
        (job(json!([mapping(json!([colours(";")]), json!([]))])), "has too few columns"),
        (
            job(json!([mapping(json!([colours(",")]), json!([[1, 1]]))])),
            "key_mapping_assignments[0][0]",
        ),
        (
            job(json!([queries(), standalone("hat", "URL_PARAMETER_REPLACE", &["cap"])])),
            "changes the text of the queries",
        ),
    ];
    for (job, message) in cases {
        let error = load(&job).err().expect(message).to_string();
        assert!(error.starts_with("job.json") && error.contains(message), "{error}");
    }
}
