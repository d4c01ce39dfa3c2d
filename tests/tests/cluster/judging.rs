//! The Judge page's turns and links, and labels on a cluster.

use std::collections::HashSet;

use rufous_tests::{Cluster, Folder, Gate, Server, Service, graded, true_grade, truthful};
use serde_json::{Value, json};

const TOKEN: &str = "the-owners-token";
const PAGE: &str = "/runs/shop@0001/judge";

fn finished() -> Folder {
    let service = Service::start(graded);
    let folder = Folder::without_judgements(&service.url(), 30, 5, json!({}));
    folder.run_job(&[]).expect(0);
    folder
}

fn serve(folder: &Folder) -> Server {
    let mut command = folder.command(&["serve", "--api", "127.0.0.1:0", "--out", "out"]);
    let mut server = Server::start(command.env("RUFOUS_API_TOKEN", TOKEN));
    server.token = Some(TOKEN.to_owned());
    server
}

/// A rater's page: the cards that it holds, and where it sends its turns.
struct Rater {
    name: &'static str,
    turn: String,
    held: Vec<Value>,
}

impl Rater {
    fn new(name: &'static str, page: &str) -> Self {
        Self { name, turn: format!("POST {page}/turn"), held: Vec::new() }
    }

    /// Grades the first card, if there is one. Returns its pair, and whether there are enough labels.
    fn judge(&mut self, server: &Server) -> (Option<Value>, bool) {
        let pair = (!self.held.is_empty()).then(|| self.held.remove(0));
        let grade = |it: &Value| {
            true_grade(it["query"]["text"].as_str().unwrap(), it["id"].as_str().unwrap())
        };
        let label = pair.as_ref().map(|pair| json!({ "pair": pair, "grade": grade(pair) }));
        let body = json!({ "rater": self.name, "label": label, "held": self.held });
        let answer = server.call(&self.turn, body).json(200);
        self.held
            .extend(answer["cards"].as_array().unwrap().iter().map(|card| card["pair"].clone()));
        (pair, answer["enough"] == true)
    }
}

fn statistics(folder: &Folder) -> Value {
    folder.run_line("judgements stats out --json").expect(0).json()
}

#[test]
fn two_raters_overlap_a_little_and_reach_a_confirmed_verdict_across_a_kill() {
    let folder = finished();
    let mut server = serve(&folder);
    let mut raters = [Rater::new("ana", PAGE), Rater::new("bo", PAGE)];
    let (mut labels, mut pairs) = (0, HashSet::new());
    for turn in 0.. {
        if turn == 61 {
            drop(server);
            let found = statistics(&folder);
            assert_eq!((&found["entries"], &found["pairs"]), (&json!(labels), &json!(pairs.len())));
            assert!((2..=6).contains(&found["sharedPairs"].as_u64().unwrap()), "{found}");
            server = serve(&folder);
        }
        let (pair, is_enough) = raters[turn % 2].judge(&server);
        labels += usize::from(pair.is_some());
        pairs.extend(pair.map(|pair| pair.to_string()));
        if is_enough && turn > 61 {
            break;
        }
    }
    assert!(labels < 450, "{labels}");
    assert!(server.get(PAGE).text().contains("It is decided"));
    assert_eq!(
        folder.files("out/shop/runs").keys().filter(|it| it.ends_with("plan.json")).count(),
        1
    );
    let (verdict, best) = folder.rescored();
    assert_eq!(
        (&verdict["gain"]["method"], &verdict["beatsBaseline"]),
        (&json!("confirmed"), &json!(true))
    );
    assert_eq!(best, "4");
}

#[test]
fn a_card_hides_rank_and_setting_and_a_grade_can_be_taken_back() {
    let folder = finished();
    let server = serve(&folder);
    let turn = |body: Value| server.call(&format!("POST {PAGE}/turn"), body);
    let card = turn(json!({ "rater": "ana" })).json(200)["cards"][0].take();
    let keys = Vec::from_iter(card.as_object().unwrap().keys());
    assert_eq!(keys, ["pair", "query", "title", "text", "image", "link", "fields"]);
    let label = |grade: Value| {
        turn(json!({ "rater": "ana", "label": { "pair": card["pair"], "grade": grade } }))
    };
    label(json!(4)).json(400);
    label(json!(2)).json(200);
    assert_eq!(label(json!(2)).json(200)["replaced"], 2.0);
    assert_eq!([&statistics(&folder)["entries"], &statistics(&folder)["pairs"]], [1, 1]);
    label(Value::Null).json(200);
    assert_eq!([&statistics(&folder)["entries"], &statistics(&folder)["pairs"]], [2, 0]);
    turn(json!({ "rater": " " })).json(400);

    let dealt = turn(json!({ "rater": "ana", "skip": card["pair"] })).json(200);
    assert!(dealt["cards"].as_array().unwrap().iter().all(|other| other["pair"] != card["pair"]));
}

#[test]
fn a_link_judges_in_its_raters_name_opens_nothing_else_and_can_be_withdrawn() {
    let folder = finished();
    let mut server = serve(&folder);
    let page = server.post_form(&format!("{PAGE}/links"), "rater=Cy").text();
    let secret = page.split("/judge/").nth(1).unwrap().split('<').next().unwrap().to_owned();
    assert!(folder.files("out").values().all(|it| !String::from_utf8_lossy(it).contains(&secret)));
    let link = format!("/judge/{secret}");

    server.token = Some(secret);
    let page = server.get(&link).text();
    assert!(page.contains("Cy") && !page.contains("/runs/") && !page.contains("w="), "{page}");
    let mut rater = Rater::new("somebody else", &link);
    (0..2).for_each(|_| _ = rater.judge(&server));
    assert_eq!(statistics(&folder)["raters"][0]["name"], "Cy");
    for path in ["/", PAGE, "/runs/shop@0001", "/new"] {
        let answer = server.get(path);
        assert!(answer.status == 303 || answer.text().contains("<h1>Sign in"), "{path}");
    }
    for line in ["GET /api/v1/jobs", "GET /api/v1/jobs/shop@0001/export", "POST /api/v1/jobs"] {
        server.call(line, "{}").json(401);
    }
    server.post_form(&format!("{PAGE}/links"), "rater=Di");
    let links = folder.files("out/.rufous/rater-links");
    assert_eq!(links.len(), 1);

    server.token = Some(TOKEN.to_owned());
    let id = links.keys().next().unwrap().trim_end_matches(".json");
    server.post_form(&format!("{PAGE}/withdraw"), &format!("id={id}"));
    assert_eq!(server.get(&link).status, 404);
    server.call(&rater.turn, "{}").json(404);
}

#[test]
fn workers_store_documents_and_their_rows_are_estimated() {
    let service = Service::start(graded);
    let folder = Folder::without_judgements(&service.url(), 20, 5, json!({ "batchSize": 10 }));
    let cluster = Cluster::start(&folder, 2);
    cluster.submit().finish().expect(0);
    folder.label("--top 50");
    assert!(folder.read("sheet.csv").lines().skip(1).all(|row| row.contains("Name of d")));
    folder.rescored();
    let expected = folder.results();
    cluster.submit().finish().expect(0);
    assert!(folder.results() == expected, "the results differ");
}

#[test]
fn a_card_hides_the_models_grade_until_the_rater_has_given_theirs() {
    let (search, judge) = (Service::start(graded), Service::start(truthful));
    let folder = Folder::without_judgements(&search.url(), 30, 5, json!({}));
    folder.set_judge(&judge, json!({}));
    folder.run_job(&[]).expect(0);
    let server = serve(&folder);
    assert!(!server.post_form(&format!("{PAGE}/draw"), "").text().contains("It fits"));
    let turn = |body: Value| server.call(&format!("POST {PAGE}/turn"), body).json(200);
    let dealt = turn(json!({ "rater": "ana" }));
    let pair = &dealt["cards"][0]["pair"];
    let skipped = turn(json!({ "rater": "ana", "skip": pair }));
    assert!(!format!("{dealt}{skipped}").contains("It fits") && skipped["model"].is_null());

    let grade = true_grade(pair["query"]["text"].as_str().unwrap(), pair["id"].as_str().unwrap());
    let judged = turn(json!({ "rater": "ana", "label": { "pair": pair, "grade": 1 } }));
    assert_eq!(judged["model"], json!({ "grade": f64::from(grade), "reason": "It fits so well." }));
}

#[test]
fn a_server_asks_only_a_judge_that_its_operator_allows() {
    let (search, judge) = (Service::start(graded), Service::start(truthful));
    let folder = Folder::without_judgements(&search.url(), 0, 2, json!({ "queries": ["q0"] }));
    folder.set_judge(&judge, json!({}));
    let line =
        format!("serve --api 127.0.0.1:0 --out out --allow-host 127.0.0.1:{}", search.port());
    let server = Server::start(&mut folder.command(&Vec::from_iter(line.split(' '))));
    for route in ["jobs", "check"] {
        let body = json!({ "job": folder.read("job.json"), "probe": true });
        let refusal = server.call(&format!("POST /api/v1/{route}"), body).json(400).to_string();
        assert!(refusal.contains("judge.url") && refusal.contains("--allow-host"), "{refusal}");
    }
    assert_eq!(search.count() + judge.count(), 0);
}

#[test]
fn a_cluster_goes_on_with_its_judge_after_the_coordinator_is_killed() {
    let gate = Gate::at(150);
    let (search, judge) = (Service::start(graded), Service::start(gate.before(truthful)));
    let grid = json!({ "w": { "start": 1, "end": 20, "stepSize": 0.5 } });
    let fields = json!({ "grid": grid, "search": { "strategy": "adaptive", "budget": 500 } });
    let folder = Folder::without_judgements(&search.url(), 30, 0, fields);
    folder.set_judge(&judge, json!({ "budget": 400, "limits": { "concurrency": 1 } }));
    let mut cluster = Cluster::start(&folder, 2);
    let run = cluster.submit();
    judge.wait_for(151);
    cluster.restart_coordinator(|| gate.open());
    let report = run.finish().expect(0).json();
    assert!(report["judge"]["graded"] == judge.count() - 1 && judge.count() <= 401, "{report}");
    let verdict = &report["leaderboard"]["verdict"];
    assert_eq!(json!([verdict["judgedBy"], verdict["beatsBaseline"]]), json!(["model", true]));
}

#[test]
fn a_large_run_deals_cards_at_once_and_goes_on_beyond_its_opening_queries() {
    let service = Service::start(rufous_tests::scored);
    let queries = Vec::from_iter((0..20).map(|query| format!("q{query}")));
    let fields = json!({ "judgements": null, "queries": queries, "metrics": ["nDCG@2"] });
    let folder = Folder::with_sources(&service.url(), 20, 5000, fields);
    assert_eq!(folder.run_job(&[]).expect(0).json()["elements"], 100_000);

    let (server, mut rater) = (serve(&folder), Rater::new("ana", PAGE));
    rater.judge(&server);
    let (mut pairs, mut queries) = (HashSet::new(), HashSet::new());
    while queries.len() <= 4 {
        let pair = rater.judge(&server).0.expect("there is always a next card");
        queries.insert(pair["query"].to_string());
        assert!(pairs.insert(pair.to_string()), "{pair} is dealt twice");
    }
    assert_eq!(statistics(&folder)["pairs"], pairs.len());
}
