//! Compares the OpenAPI document's schemas with real answers, key by key.

use std::collections::BTreeSet;

use rufous_tests::pipeline::node;
use rufous_tests::{Folder, Gate, Reply, Server, Service, grade_reply, ranked};
use serde_json::{Value, json};

/// Calls a server, and checks each answer against the server's own document.
/// A schema or a property is known by its JSON pointer into the document.
struct Audit {
    server: Server,
    document: Value,
    seen_properties: BTreeSet<String>,
}

fn escaped(segment: &str) -> String {
    segment.replace('~', "~0").replace('/', "~1")
}

fn keys(object: &Value) -> Vec<String> {
    object.as_object().map(|object| object.keys().cloned().collect()).unwrap_or_default()
}

fn fits_template(path: &str, template: &str) -> bool {
    let mut pairs = path.split('/').zip(template.split('/'));
    path.split('/').count() == template.split('/').count()
        && pairs.all(|(segment, expected)| segment == expected || expected.starts_with('{'))
}

impl Audit {
    fn start(folder: &Folder) -> Self {
        let arguments = ["serve", "--api", "127.0.0.1:0", "--out", "out", "--allow-files", "."];
        let server = Server::start(&mut folder.command(&arguments));
        let document = server.get("/api/v1/openapi.json").json(200);
        Self { server, document, seen_properties: BTreeSet::new() }
    }

    fn at(&self, pointer: &str) -> &Value {
        self.document.pointer(pointer).unwrap_or(&Value::Null)
    }

    /// Follows references, and the choice between a schema and null.
    fn resolve(&self, pointer: &str) -> String {
        let target = self.at(pointer);
        if let Some(reference) = target["$ref"].as_str() {
            return self.resolve(reference.trim_start_matches('#'));
        }
        let Some(choices) = target["oneOf"].as_array() else { return pointer.to_owned() };
        let not_null = choices.iter().position(|choice| choice["type"] != "null").unwrap();
        self.resolve(&format!("{pointer}/oneOf/{not_null}"))
    }

    fn body_schema(&self, template: &str, method: &str, status: &str) -> String {
        let response = format!("/paths/{}/{method}/responses/{status}", escaped(template));
        format!("{}/content/application~1json/schema", self.resolve(&response))
    }

    /// Makes a call that has to end with `status`, and checks its answer.
    fn call(&mut self, line: &str, body: impl ToString, status: u16) -> Value {
        let answer = self.server.call(line, body).json(status);
        let (method, target) = line.split_once(' ').unwrap();
        let path = target.split('?').next().unwrap();
        let templates = keys(&self.document["paths"]);
        let template = templates.iter().find(|template| fits_template(path, template)).unwrap();
        let schema = self.body_schema(template, &method.to_lowercase(), &status.to_string());
        assert!(self.at(&schema).is_object(), "{line} has no schema for the status {status}");
        self.check(&schema, &answer);
        answer
    }

    fn get(&mut self, path: &str) -> Value {
        self.call(&format!("GET {path}"), "", 200)
    }

    fn check(&mut self, pointer: &str, value: &Value) {
        let pointer = self.resolve(pointer);
        let schema = self.at(&pointer).clone();
        if let Some(words) = schema["enum"].as_array() {
            assert!(words.contains(value), "{pointer} lacks the word {value}");
        }
        for item in value.as_array().into_iter().flatten() {
            self.check(&format!("{pointer}/items"), item);
        }
        let Some(object) = value.as_object() else { return };
        for key in schema["required"].as_array().into_iter().flatten() {
            assert!(object.contains_key(key.as_str().unwrap()), "an answer lacks {pointer}: {key}");
        }
        for (key, inner) in object {
            if schema["properties"].is_object() {
                let property = format!("{pointer}/properties/{}", escaped(key));
                assert!(self.at(&property).is_object(), "the document lacks {property}");
                self.check(&property, inner);
                self.seen_properties.insert(property);
            } else {
                self.check(&format!("{pointer}/additionalProperties"), inner);
            }
        }
    }

    fn collect_properties(&self, pointer: &str, found: &mut BTreeSet<String>) {
        let pointer = self.resolve(pointer);
        if !self.at(&pointer).is_object() {
            return;
        }
        for key in keys(&self.at(&pointer)["properties"]) {
            let property = format!("{pointer}/properties/{}", escaped(&key));
            self.collect_properties(&property, found);
            found.insert(property);
        }
        self.collect_properties(&format!("{pointer}/items"), found);
        self.collect_properties(&format!("{pointer}/additionalProperties"), found);
    }

    /// Lists the properties that the document gives a response, and that no answer has had.
    fn unseen_properties(&self) -> Vec<String> {
        let mut documented = BTreeSet::new();
        for (template, operations) in self.document["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                for status in keys(&operation["responses"]) {
                    let schema = self.body_schema(template, method, &status);
                    self.collect_properties(&schema, &mut documented);
                }
            }
        }
        documented.difference(&self.seen_properties).cloned().collect()
    }

    /// Checks a job, runs it to its end, and reads its results.
    fn run_job(&mut self, job: &Value) {
        self.call("POST /api/v1/check", json!({ "job": job, "probe": true }), 200);
        let started = self.call("POST /api/v1/jobs", json!({ "job": job }), 202);
        self.server.end_of(&started);
        let id = started["id"].as_str().unwrap();
        for route in ["", "/best", "/timings", "/history", "/rows?query=q1"] {
            self.get(&format!("/api/v1/jobs/{id}{route}"));
        }
    }
}

/// Returns the folder's job under another name, with more fields.
fn job_like(folder: &Folder, name: &str, fields: Value) -> Value {
    let mut job: Value = folder.read("job.json").parse().unwrap();
    job["jobName"] = name.into();
    job.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    job
}

fn analysis(kind: &str) -> Value {
    json!({
        "type": kind,
        "directory": "shop",
        "regex": "[(]q=.+[)]",
        "metricName": "P@4",
        "queryParamName": "q",
    })
}

/// Returns a job in Kolibri's format, whose wrap-up is an analysis of the job `shop`.
fn job_with_analysis(service: &Service) -> Value {
    let axes = json!([{ "name": "q", "values": ["q1", "q2"] }, { "name": "w", "values": [1, 2] }]);
    let grid = json!({ "params": { "type": "GRID_FROM_VALUES_SEQ", "values": axes } });
    let selector = json!({ "type": "PLAINREC", "path": r"\ response \ docs \\ id" });
    json!({
        "jobName": "analysing",
        "fixedParams": {},
        "contextPath": "select",
        "connections": [{ "host": "127.0.0.1", "port": service.port(), "useHttps": false }],
        "requestPermutation": [{ "type": "ALL", "value": grid }],
        "batchByIndex": 0,
        "parsingConfig": {
            "singleSelectors": [],
            "seqSelectors": [{ "name": "ids", "castType": "STRING", "selector": selector }],
        },
        "excludeParamsFromMetricRow": ["q"],
        "requestTemplateStorageKey": "request",
        "mapFutureMetricRowCalculation": {
            "functionType": "IR_METRICS",
            "name": "ir",
            "queryParamName": "q",
            "requestTemplateKey": "request",
            "productIdsKey": "ids",
            "judgementProvider": { "type": "FILE_BASED", "filename": "qrels.txt" },
            "metricsCalculation": {
                "metrics": [{ "name": "P", "function": { "type": "PRECISION", "k": 2, "threshold": 0.1 } }],
                "judgementHandling": { "validations": [], "handling": "AS_ZEROS" },
            },
            "excludeParams": ["q"],
        },
        "singleMapCalculations": [],
        "allowedTimePerElementInMillis": 600_000,
        "expectResultsFromBatchCalculations": false,
        "wrapUpFunction": analysis("ANALYZE_QUERY_METRIC_VARIANCE"),
    })
}

fn run_each_kind_of_job(audit: &mut Audit, folder: &Folder) {
    let grid = json!({
        "resultFiles": true,
        "expectResultsFromBatchCalculations": true,
    });
    audit.run_job(&job_like(folder, "shop", grid));
    let search = json!({
        "grid": { "w": { "start": 1, "end": 50, "stepSize": 1 } },
        "search": { "strategy": "adaptive", "budget": 300 },
    });
    audit.run_job(&job_like(folder, "search", search));
    folder.write("words.csv", "phrase,value,concept\nq1,one,number\nq2,two,number\n");
    let annotators = json!({ "annotators": { "dictionary": "words.csv", "mode": "tag" } });
    audit.run_job(&job_like(folder, "concepts", annotators));

    let rows = String::from_iter(
        (0..30).map(|query| format!("q{query},{}\n", ["head", "tail"][query % 2])),
    );
    folder.write("tiers.csv", format!("query,tier\n{rows}"));
    let guarded = json!({ "queries": "tiers.csv", "require": "P@4[tier=head] > 1", "latency": { "requests": 20 } });
    audit.run_job(&job_like(folder, "guarded", guarded));
    let board = audit.call("GET /api/v1/jobs/guarded@0001/best?require=P@4%3E0&by=tier", "", 200);
    assert_eq!(board["verdict"]["guardrails"][0]["condition"], "P@4>0");
    audit.call("GET /api/v1/jobs/guarded@0001/best?require=P@4", "", 400);

    let mut federated = job_like(folder, "federated", json!({}));
    let params = federated.as_object_mut().unwrap().remove("params").unwrap();
    federated["sources"] = json!({ "a": { "params": params }, "b": { "params": params } });
    audit.run_job(&federated);
    for path in ["jobs", "runs", "nodes", "files?folder=shop"] {
        audit.get(&format!("/api/v1/{path}"));
    }
}

fn run_with_labels(audit: &mut Audit, folder: &Folder) {
    let queries = Vec::from_iter((0..10).map(|query| format!("q{query}")));
    let show = json!({ "title": "id", "price": "absent" });
    let mut job = job_like(folder, "labelled", json!({ "queries": queries, "show": show }));
    job.as_object_mut().unwrap().remove("judgements");
    audit.run_job(&job);
    let sheet = folder.run_line("unjudged out/labelled --confirm --top 40").expect(0).stdout;
    folder.write("sheet.csv", sheet.replace(",,", ",1,"));
    folder.run_line("judgements add out/labelled sheet.csv --by ana").expect(0);
    audit.run_job(&job);

    let judge = Service::start(|request| grade_reply(request.number % 3));
    job["judge"] = json!({ "url": judge.url(), "model": "small" });
    audit.run_job(&job);
    let graded = folder.run_line("judgements export out/labelled").expect(0).stdout;
    folder.write("sheet.csv", graded);
    folder.run_line("judgements add out/labelled sheet.csv --by ana").expect(0);
    audit.run_job(&job);
}

fn meet_failures(audit: &mut Audit, folder: &Folder) {
    let broken = Service::start(|_| Reply::status(404, "no such index"));
    audit.run_job(&job_like(folder, "broken", json!({ "url": broken.url() })));
    let job = json!({
        "url": job_like(folder, "shop", json!({}))["url"],
        "engine": "solr",
        "params": { "q": "{{query}}" },
        "sources": { "a": {}, "b": { "url": broken.url() } },
    });
    audit.call("POST /api/v1/search", json!({ "job": job, "query": "lamp" }), 200);

    for fields in [json!({ "judgements": "absent" }), json!({ "auth": { "bearer": "${UNSET}" } })] {
        let text = job_like(folder, "faulty", fields).to_string();
        audit.call("POST /api/v1/check", json!({ "job": text }), 400);
    }
}

fn use_pipelines_and_templates(audit: &mut Audit, folder: &Folder) {
    let job = job_like(folder, "piped", json!({}));
    let nodes = [node("search_evaluation", "run", json!({ "job": job }), &[])];
    let started =
        audit.call("POST /api/v1/pipelines", json!({ "pipeline": { "job": nodes } }), 202);
    let path = format!("/api/v1/pipelines/{}", started["id"].as_str().unwrap());
    audit.server.get_until(&path, |report| !report["nodes"][0]["job"].is_null());
    audit.get(&path);

    audit.call("PUT /api/v1/templates/own", json!({ "job": job.to_string() }), 201);
    audit.get("/api/v1/templates");
    audit.get("/api/v1/templates/own");
}

fn use_kolibris_routes(audit: &mut Audit, folder: &Folder) {
    let mut extremes = analysis("ANALYZE_BEST_WORST_REGEX");
    extremes["currentParams"] = json!({ "w": ["1"] });
    extremes["compareParams"] = json!([{ "w": ["2"] }]);
    extremes["n_best"] = 1.into();
    extremes["n_worst"] = 1.into();
    let aggregation = json!({
        "type": "AGGREGATE_FROM_DIR_BY_REGEX",
        "regex": "[(]q=.+[)]",
        "weightProvider": { "type": "CONSTANT", "weight": 1 },
        "readSubDir": "shop",
        "writeSubDir": "sums",
        "outputFilename": "(ALL1)",
    });
    for execution in [extremes, aggregation, analysis("ANALYZE_QUERY_METRIC_VARIANCE")] {
        audit.call("POST /execution", execution, 200);
    }

    let gate = Gate::at(0);
    let held = Service::start(gate.before(ranked));
    let job = job_like(folder, "held", json!({ "url": held.url() }));
    audit.call("POST /store_job_template?type=search&templateName=own", &job, 202);
    audit.get("/templates/jobs?type=search&identifier=own");
    audit.call("POST /search_eval", &job, 202);
    held.wait_for(1);
    for path in ["/jobStates", "/finishedJobStates", "/jobAllWorkerStates", "/nodeState", "/hello"]
    {
        audit.get(path);
    }
    audit.call("DELETE /stopJob?jobId=held", "", 200);
    gate.open();
}

#[test]
fn answers_have_exactly_the_keys_that_the_document_gives_them() {
    let mut service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 30, 3, json!({ "baseline": { "w": 1 } }));
    let mut audit = Audit::start(&folder);
    run_each_kind_of_job(&mut audit, &folder);
    audit.run_job(&job_with_analysis(&service));
    run_with_labels(&mut audit, &folder);
    meet_failures(&mut audit, &folder);
    use_pipelines_and_templates(&mut audit, &folder);
    use_kolibris_routes(&mut audit, &folder);

    // Without the service, a fresh read marks its rows as stale.
    folder.run(&["fresh", "add", "out/concepts", "--policy", "always"]).expect(0);
    service.stop();
    audit.get("/api/v1/jobs/concepts@0001/fresheners");
    audit.get("/api/v1/jobs/concepts@0001/rows?query=q1&fresh=true");

    assert_eq!(audit.unseen_properties(), Vec::<String>::new());
}
