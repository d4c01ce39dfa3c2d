//! Kolibri's job JSON and executions, from the file to the plan.

use std::time::Duration;

use rufous_formats::Bundle;
use rufous_job::LoadOptions;
use rufous_kolibri::load_execution;
use rufous_model::kolibri::Execution;
use rufous_model::{Batches, Element, InputError, Plan};
use rufous_run::Job;
use serde_json::{Value, json};

fn params(entries: Value) -> Value {
    json!({"type": "ALL", "value": {"params": {"type": "GRID_FROM_VALUES_SEQ", "values": entries}}})
}

fn listed(values: Value) -> Value {
    json!({"type": "BY_VALUES_SEQ", "values": values})
}

fn job() -> Value {
    json!({
        "jobName": "job",
        "fixedParams": {"fq": ["a", "b"]},
        "contextPath": "search",
        "connections": [{"host": "127.0.0.1", "port": 81, "useHttps": false}],
        "requestPermutation": [params(json!([
            {"name": "boost", "start": 0, "end": 0.3, "stepSize": 0.1},
            {"name": "q", "values": ["hat", "boot", "hat"]},
            {"name": "fq", "values": [10, 0.0005]},
        ]))],
        "batchByIndex": 1,
        "parsingConfig": {"singleSelectors": [], "seqSelectors": [
            {"name": "ids", "castType": "STRING", "selector": {"type": "SINGLEREC", "path": "\\\\ id"}},
        ]},
        "excludeParamsFromMetricRow": ["q"],
        "requestTemplateStorageKey": "request",
        "mapFutureMetricRowCalculation": {
            "functionType": "IR_METRICS",
            "name": "ir",
            "queryParamName": "q",
            "requestTemplateKey": "request",
            "productIdsKey": "ids",
            "judgementProvider": {"type": "FILE_BASED", "filename": "judgements"},
            "metricsCalculation": {
                "metrics": [
                    {"name": "D", "function": {"type": "DCG", "k": 10}},
                    {"name": "E", "function": {"type": "ERR", "k": 10}},
                    {"name": "N", "function": {"type": "NDCG", "k": 10}},
                ],
                "judgementHandling": {"validations": [], "handling": "AS_ZEROS"},
            },
            "excludeParams": ["q"],
        },
        "singleMapCalculations": [],
    })
}

fn with(pointer: &str, value: Value) -> Value {
    let mut job = job();
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    job.pointer_mut(parent).unwrap()[name] = value;
    job
}

fn files() -> Bundle {
    let files = [
        ("judgements", "hat\0a\x001\nboot\0b\x000.5\n"),
        ("keys/hat.txt", ""),
        ("keys/boot.txt", ""),
        ("filters/hat.txt", "red ; wool\n\nblue\n"),
        ("filters/boot.txt", "tall\n"),
        ("weights", "\u{FEFF}hat  2\r\nstray\r\nred shoes  0.5  note\r\nhat  3\r\n"),
        ("weights with header", "query  weight\nhat  2\n"),
    ];
    Bundle {
        files: files.map(|(path, text)| (path.into(), text.into())).into(),
        ..Bundle::default()
    }
}

fn load_with(job: &Value, connections: &[&str]) -> Result<Job, InputError> {
    let connections = connections.iter().map(|url| url.to_string()).collect();
    let options = LoadOptions { connections, ..LoadOptions::default() };
    Job::load("job.json", job.to_string().as_bytes(), &files(), &options)
}

fn load(job: &Value) -> Job {
    load_with(job, &[]).unwrap()
}

fn urls(plan: &Plan) -> Vec<String> {
    let elements =
        (0..Batches::of(plan).count()).flat_map(|batch| Batches::of(plan).elements(batch));
    elements.map(|element| plan.request(element, 0, None).path_and_query).collect()
}

fn axes(plan: &Plan) -> Vec<(&str, Vec<&str>)> {
    let axes = plan.grid.axes.iter();
    axes.map(|axis| (&*axis.name, axis.values.iter().map(|value| &*value.text).collect())).collect()
}

#[test]
fn axes_append_in_order_and_the_query_axis_becomes_the_queries() {
    let plan = load(&job()).plan;
    assert_eq!(
        axes(&plan),
        [("boost", vec!["0.0", "0.1", "0.2", "0.3"]), ("fq", vec!["10.0", "5.0E-4"])]
    );
    let request = plan.request(Element { query: 1, setting: 7 }, 0, None);
    assert_eq!(request.path_and_query, "/search?fq=a&fq=b&boost=0.3&q=boot&fq=5.0E-4");
    assert_eq!(
        plan.metrics.iter().map(|metric| &*metric.name).collect::<Vec<_>>(),
        ["N", "D", "E"]
    );
    assert_eq!(plan.limits.element_timeout, Duration::from_secs(1));
    let stored = serde_json::to_string(&plan).unwrap();
    assert_eq!(serde_json::from_str::<Plan>(&stored).unwrap(), *plan);
}

#[test]
fn batch_by_index_counts_the_query_axis_too() {
    let batches = |index| Batches::of(&load(&with("/batchByIndex", json!(index))).plan).count();
    assert_eq!([0, 1, 2].map(batches), [4, 2, 2]);
    assert_eq!(load(&with("/batchByIndex", json!(2))).plan.batching.by_axis, Some(1));
}

#[test]
fn a_list_that_all_keys_share_becomes_an_axis() {
    let key =
        |query: &str| json!({"q": listed(json!([[query]])), "fq": listed(json!([["x", "y"], []]))});
    let mut job = with(
        "/requestPermutation",
        json!([{"type": "MAPPED", "value": {
            "keys": listed(json!(["1", "2", "unknown"])),
            "paramsMapper": {"replace": true, "values": {"type": "FROM_JSON_MAP", "value": {"1": key("hat"), "2": key("boot")}}},
        }}]),
    );
    job["batchByIndex"] = json!(0);
    let Job { plan, warnings, .. } = load(&job);
    assert_eq!(axes(&plan), [("fq", vec!["x&y", ""])]);
    assert_eq!(
        urls(&plan),
        ["/search?q=hat&fq=x&fq=y", "/search?q=hat", "/search?q=boot&fq=x&fq=y", "/search?q=boot"]
    );
    assert!(warnings[0].contains("such as \"unknown\""), "{warnings:?}");
}

#[test]
fn mappings_come_from_folders() {
    let keys = json!({"type": "BY_FILENAME_KEYS", "directory": "keys", "filesSuffix": ".txt"});
    let mapped = |values| json!({"type": "MAPPED", "value": {"keys": keys, "paramsMapper": {"replace": false, "values": values}}});
    let plan = load(&with("/requestPermutation", json!([
        mapped(json!({"type": "FROM_DIRECTORY_IDENTITY", "directory": "keys", "filesSuffix": ".txt", "paramName": "q"})),
        mapped(json!({"type": "FROM_DIRECTORY", "paramNamesToDirMap": {"f": "filters/"}, "filesSuffix": ".txt", "rowSeparator": ";"})),
    ]))).plan;
    assert_eq!(axes(&plan), [("mapped", vec!["boot", "hat f=red&wool", "hat f=blue"])]);
    assert_eq!(urls(&plan)[3], "/search?fq=a&fq=b&q=hat&f=red&f=wool");
}

#[test]
fn connections_on_the_command_line_replace_hosts_and_maybe_the_path() {
    let addresses = |connections: &[&str]| {
        let plan = load_with(&job(), connections).unwrap().plan;
        let path = urls(&plan)[0].split('?').next().unwrap().to_owned();
        plan.sources[0].targets[0]
            .replicas
            .iter()
            .map(|replica| replica.base() + &path)
            .collect::<Vec<_>>()
    };
    assert_eq!(addresses(&[]), ["http://127.0.0.1:81/search"]);
    assert_eq!(addresses(&["http://localhost:1/v2"]), ["http://localhost:1/v2"]);
    assert_eq!(
        addresses(&["http://localhost:1/", "https://localhost:2/v2"]),
        ["http://localhost:1/search", "https://localhost:2/v2"]
    );
}

#[test]
fn what_cannot_run_is_refused_by_its_field() {
    let range = |name| json!({"name": name, "start": 1, "end": 2000, "stepSize": 1});
    let axes = |entries| with("/requestPermutation", json!([params(entries)]));
    let wide: serde_json::Map<_, _> =
        (0..70).map(|i| (format!("p{i}"), listed(json!([["a"], ["b"]])))).collect();
    let endless = json!([{"type": "MAPPED", "value": {
        "keys": listed(json!(["k"])),
        "paramsMapper": {"replace": false, "values": {"type": "FROM_JSON_MAP", "value": {"k": wide}}},
    }}]);
    let cases = [
        (axes(json!([{"name": "a", "values": []}])), "values[0]`: the axis `a` has no values"),
        (axes(json!([{"name": "a", "values": [1, "x"]}])), "values[1]`: found a string"),
        (
            axes(json!([range("a"), range("b"), range("c")])),
            "values[2]`: with this axis the job has more than",
        ),
        (with("/requestPermutation", endless), "would take more than"),
        (with("/batchByIndex", json!(3)), "from 0 to 2"),
        (with("/connections/0/host", json!("http://localhost")), "this is not a host"),
        (with("/contextPath", json!("search?x=1")), "move parameters to `fixedParams`"),
        (
            with("/requestTemplateStorageKey", json!("other")),
            "differs from `requestTemplateStorageKey`",
        ),
        (
            with(
                "/singleMapCalculations",
                json!([{"name": "X", "dataKey": "ids", "functionType": "IDENTITY"}]),
            ),
            "needs one DOUBLE",
        ),
        (json!({"type": "DO_NOTHING"}), "give it to `rufous exec`"),
    ];
    for (job, message) in cases {
        let error = load_with(&job, &[]).err().expect(message).to_string();
        assert!(error.starts_with("job.json") && error.contains(message), "{error}");
    }
}

#[test]
fn a_misspelt_optional_field_earns_a_warning() {
    let warnings = load(&with("/wrapupFunction", json!({}))).warnings;
    assert!(warnings[0].contains("did you mean `wrapUpFunction`?"), "{warnings:?}");
}

fn aggregation(changes: Value, of_weights: Value) -> Result<(Execution, Vec<String>), InputError> {
    let mut weights = json!({
        "type": "FROM_PER_QUERY_FILE", "filePath": "weights", "removePrefix": "(q=", "removeSuffix": ")",
        "columnDelimiter": "  ", "keyColumn": 0, "weightColumn": 1, "defaultValue": 1,
    });
    weights.as_object_mut().unwrap().extend(of_weights.as_object().unwrap().clone());
    let mut execution = json!({
        "type": "AGGREGATE_FROM_DIR_BY_REGEX", "readSubDir": "job", "writeSubDir": "job", "regex": ".*",
        "outputFilename": "(ALL1)", "weightProvider": weights,
    });
    execution.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    load_execution("exec.json", execution.to_string().as_bytes(), &files())
}

#[test]
fn weights_go_by_the_title_and_the_last_line_counts() {
    let (Execution::Aggregate { weights, .. }, warnings) =
        aggregation(json!({}), json!({})).unwrap()
    else {
        panic!("not an aggregation")
    };
    assert_eq!(
        ["(q=hat)", "(q=red shoes)", "(q=other)"].map(|title| weights.of(title)),
        [3.0, 0.5, 1.0]
    );
    assert!(warnings[0].starts_with("weights, line 2: skipped"), "{warnings:?}");
}

#[test]
fn an_execution_is_checked_when_it_is_read() {
    let cases = [
        (json!({"regex": "a)(b"}), json!({}), "field `regex`: this is not a regex"),
        (json!({"writeSubDir": "job/../../x"}), json!({}), "not a path within the results"),
        (
            json!({"type": "AGGREGATE_FILES", "files": ["..\\x/(q=a)"]}),
            json!({}),
            "not a path within the results",
        ),
        (json!({}), json!({"columnDelimiter": "\t"}), "weights: no line has a key and a weight"),
        (json!({}), json!({"columnDelimiter": "|"}), "write a literal | as [|]"),
        (
            json!({}),
            json!({"filePath": "weights with header"}),
            "line 1: the weight `weight` is not a number",
        ),
    ];
    for (changes, of_weights, message) in cases {
        let error = aggregation(changes, of_weights).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
