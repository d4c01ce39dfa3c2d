//! A model as the judge: what it is asked, what that costs, and how people check it.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rufous::messages::{Await, Submit};
use rufous::{Hits, Job, Node};
use rufous_tests::{Folder, Reply, Service, asked_pair, grade_reply, graded, true_grade, truthful};
use serde_json::{Value, json};

fn job(queries: usize, judge: &Service, fields: Value) -> (Folder, Service) {
    let search = Service::start(graded);
    let folder = Folder::without_judgements(&search.url(), queries, 6, json!({}));
    folder.set_judge(judge, fields);
    (folder, search)
}

fn distinct_pairs(judge: &Service) -> usize {
    judge.requests().iter().map(asked_pair).collect::<HashSet<_>>().len()
}

#[test]
fn a_budget_that_covers_every_hit_gives_the_results_of_a_judgement_file() {
    let judge = Service::start(truthful);
    let (folder, _search) = job(12, &judge, json!({ "instructions": "We sell desks." }));
    folder.change_job(json!({ "resultFiles": true, "expectResultsFromBatchCalculations": true }));
    let report = folder.run_job(&[]).expect(0).json();
    let (asked, verdict) = (judge.count(), &report["leaderboard"]["verdict"]);
    assert_eq!(
        [
            &report["judge"]["graded"],
            &report["judge"]["promptTokens"],
            &report["judge"]["completionTokens"]
        ],
        [asked, 250 * asked, 20 * asked]
    );
    assert_eq!((distinct_pairs(&judge), &report["rows"]), (asked, &json!(folder.export("out"))));
    assert_eq!((&verdict["judgedBy"], &verdict["confirmation"]), (&json!("model"), &Value::Null));
    assert!(judge.most_in_flight() <= 4);
    let first = judge.requests().swap_remove(0);
    assert_eq!((&*first.path, &first.json()["model"]), ("/v1/chat/completions", &json!("small")));
    assert!(first.body.contains("We sell desks."));
    for line in ["best out", "report out --out -", "compare out"] {
        assert!(folder.run_line(line).expect(0).stdout.contains("a model's grades"), "{line}");
    }
    let raw = folder.run_line("judgements export out --raw").expect(0).stdout;
    assert!(
        raw.lines().skip(1).all(|row| row.contains(",small,model,") && row.contains("It fits"))
    );

    let by_model = folder.results();
    assert_eq!(folder.run_job(&["--resume"]).expect(0).json()["judge"], report["judge"]);
    assert_eq!(folder.run_job(&[]).expect(0).json()["judge"]["graded"], 0);
    assert!(folder.results() == by_model && judge.count() == asked);

    folder.write("qrels.txt", folder.run_line("judgements export out --format trec").stdout);
    folder.change_job(json!({ "judge": null, "judgements": "qrels.txt", "judgementSet": "empty" }));
    let by_file = folder.run_job(&[]).expect(0).json();
    assert!(folder.results() == by_model, "the results differ");
    assert_eq!(by_file["leaderboard"]["verdict"]["gain"], verdict["gain"]);
}

#[test]
fn a_small_budget_picks_by_rule_and_measures_by_a_draw_which_people_then_correct() {
    let judge = Service::start(truthful);
    let (folder, _search) = job(60, &judge, json!({ "budget": 400 }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let (asked, verdict) = (judge.count(), &board["verdict"]);
    assert!(asked <= 400 && distinct_pairs(&judge) == asked, "{asked}");
    assert_eq!(
        json!([
            board["best"]["params"]["w"],
            verdict["beatsBaseline"],
            verdict["confirmation"]["judgedBy"]
        ]),
        json!(["4", true, "model"])
    );
    let shown = folder.run_line("best out").expect(0).stdout;
    assert!(
        shown.contains("By a model's grades: Use w=4") && shown.contains("--confirm"),
        "{shown}"
    );
    folder.run_job(&[]).expect(0);
    assert_eq!(judge.count(), asked);

    assert_eq!(folder.label("--confirm --top 80 --seed 1"), 80);
    let (verdict, _) = folder.rescored();
    assert_eq!(
        json!([
            verdict["judgedBy"],
            verdict["beatsBaseline"],
            verdict["gain"]["confidence"],
            verdict["agreement"]["kappa"]
        ]),
        json!(["people", true, 0.95, 1.0])
    );
    assert!(folder.run_line("best out").expect(0).stdout.contains("\nUse w=4"));
}

#[test]
fn people_overrule_a_model_that_prefers_the_wrong_hits_and_the_next_winner_needs_its_own_draw() {
    let judge = Service::start(|request| {
        let (query, id) = asked_pair(request);
        grade_reply(3 - true_grade(&query, &id))
    });
    let (folder, _search) = job(30, &judge, json!({}));
    folder.change_job(json!({ "baseline": { "w": 4 }, "grid": { "w": [4, 20, 21, 22] } }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(board["verdict"]["beatsBaseline"], true);

    folder.label("--confirm --top 100 --seed 1");
    let (verdict, best) = folder.rescored();
    assert_eq!(verdict["confirmation"]["params"], board["best"]["params"]);
    assert!(verdict["confirmation"]["high"].as_f64().unwrap() < 0.0, "{verdict}");
    assert_ne!(best, board["best"]["params"]["w"]);
    assert_eq!(
        json!([verdict["beatsBaseline"], verdict["gain"]["optimistic"]]),
        json!([false, true])
    );
    let shown = folder.run_line("best out").expect(0).stdout;
    assert!(shown.contains("a draw of its own") && shown.contains("of no use"), "{shown}");
    assert!(folder.run_line("judgements stats out").expect(0).stdout.contains("correlation -1.00"));
}

#[test]
fn a_pair_is_asked_about_again_only_if_its_document_or_the_prompt_or_the_model_has_changed() {
    let has_changed = Arc::new(AtomicBool::new(false));
    let is_new = has_changed.clone();
    let search = Service::start(move |request| match graded(request) {
        Reply::Http { body, .. } if is_new.load(Ordering::SeqCst) => {
            Reply::status(200, String::from_utf8(body).unwrap().replace("Name of d7\"", "New d7\""))
        }
        reply => reply,
    });
    let judge = Service::start(|request| match request.json()["model"].as_str() {
        Some("kind") => grade_reply(3),
        _ => truthful(request),
    });
    let folder = Folder::without_judgements(&search.url(), 5, 3, json!({}));
    let asked_by = |fields: Value| {
        folder.set_judge(&judge, fields);
        folder.run_job(&[]).expect(0).json()["judge"]["graded"].as_u64().unwrap() as usize
    };
    let all = asked_by(json!({}));
    let first = folder.set_grades();
    assert_eq!(asked_by(json!({ "budget": 999, "retries": 1 })), 0);
    assert_eq!(asked_by(json!({ "instructions": "Be strict." })), all);
    assert_eq!(asked_by(json!({ "model": "kind", "budget": 20 })), 20);
    assert!(folder.set_grades().iter().map(|it| it.2).eq([3.0; 20]), "an old grade still counts");
    assert_eq!((asked_by(json!({})), folder.set_grades()), (0, first.clone()));

    has_changed.store(true, Ordering::SeqCst);
    assert_eq!(asked_by(json!({})), first.iter().filter(|(_, id, _)| id == "d7").count());
}

#[test]
fn a_search_and_its_judge_take_turns_within_both_budgets() {
    let judge = Service::start(truthful);
    let (folder, search) = job(40, &judge, json!({ "budget": 500 }));
    folder.change_job(json!({
        "grid": { "w": { "start": 1, "end": 40, "stepSize": 0.5 } },
        "baseline": { "w": 20 },
        "search": { "strategy": "adaptive", "budget": 700, "seed": 3 },
    }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert!(
        search.count() <= 700 && judge.count() <= 500 && distinct_pairs(&judge) == judge.count()
    );
    let best: f64 = board["best"]["params"]["w"].as_str().unwrap().parse().unwrap();
    assert!((best - 4.0).abs() <= 1.0, "{best}");
    assert_eq!(
        json!([board["search"]["strategy"], board["verdict"]["beatsBaseline"]]),
        json!(["adaptive", true])
    );
    let (halfway, times) = (search.requests()[300].at, judge.requests());
    assert!(times[20].at < halfway && halfway < times[times.len() - 1].at);
}

#[test]
fn a_judge_fills_in_what_a_file_lacks_and_can_be_added_to_a_stored_run() {
    let (judge, search) = (Service::start(truthful), Service::start(graded));
    let folder =
        Folder::without_judgements(&search.url(), 6, 3, json!({ "judgements": "own.csv" }));
    folder.write(
        "own.csv",
        String::from_iter(
            ["query,docid,rating\n".to_owned()]
                .into_iter()
                .chain((0..30).map(|id| format!("q0,d{id},3\n"))),
        ),
    );
    folder.run_job(&[]).expect(0);
    folder.run_line("judge out").expect(2).says("--job");

    folder.set_judge(&judge, json!({}));
    assert_eq!(
        folder.run_line("judge out --job job.json --budget 7 --json").expect(0).json()["graded"],
        7
    );
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(json!([board["queries"], board["verdict"]["judgedBy"]]), json!([6, "model"]));
    assert!(judge.requests().iter().all(|request| asked_pair(request).0 != "q0"));
    assert_eq!(distinct_pairs(&judge), judge.count());
    assert_eq!(folder.run_line("judge out --json").expect(0).json()["graded"], 0);
}

#[test]
fn a_rerankers_scores_are_mapped_alike_whichever_server_gives_them() {
    // The first score lies between 0 and 1, and only the later ones show that they are logits.
    let score = |number: usize| if number == 0 { 0.5 } else { -2.0 };
    let cohere = Service::start(move |request| {
        assert!(request.path == "/v1/rerank" && request.json()["documents"][0].is_string());
        Reply::json(
            json!({ "results": [{ "index": 0, "relevance_score": score(request.number) }] }),
        )
    });
    let inference = Service::start(move |request| match request.json()["texts"].is_array() {
        true => Reply::json(json!([{ "index": 0, "score": score(request.number - 1) }])),
        false => Reply::status(422, "missing field `texts`"),
    });
    for server in [cohere, inference] {
        let (folder, _search) = job(3, &server, json!({ "api": "rerank", "model": null }));
        let counts = || {
            assert!(
                folder.run_job(&[]).expect(0).stdout.contains("P@4 takes almost every judged hit")
            );
            let grades = folder.set_grades();
            [1.8674, 0.3576, 2.5]
                .map(|grade| grades.iter().filter(|it| (it.2 - grade).abs() < 1e-4).count())
        };
        let [high, low, _] = counts();
        assert_eq!((high, high + low), (1, folder.set_grades().len()));
        let asked = server.count();
        folder.set_judge(&server, json!({ "api": "rerank", "model": null, "scores": [-2, 1] }));
        assert_eq!((counts(), server.count()), ([0, 0, 1], asked));
    }
}

#[test]
fn check_says_what_a_run_may_cost_and_the_probe_shows_the_prompt() {
    let judge = Service::start(truthful);
    let (folder, _search) = job(40, &judge, json!({ "budget": 300 }));
    let checked = folder.run_line("check job.json --json").expect(0).json();
    assert_eq!((&checked["judge"]["pairs"], judge.count()), (&json!(300), 0));
    assert!(
        (300_000..500_000).contains(&checked["judge"]["tokens"].as_u64().unwrap()),
        "{checked}"
    );
    let shown = folder.run_line("check job.json --probe").expect(0).stdout;
    assert!(
        shown.contains("3 = perfect") && shown.contains("Its grade is") && judge.count() == 1,
        "{shown}"
    );

    for (fields, words) in [
        (json!({ "model": null }), "`model` is missing"),
        (json!({ "prompt": "Is it about {{query}}?" }), "lacks {{document}}"),
        (json!({ "prompt": "{{query}} {{titel}}" }), "title"),
        (json!({ "api": "rerank", "instructions": "Be kind." }), "only a judge with api"),
        (json!({ "body": { "api_key": "x" } }), "no secret"),
        (json!({ "headers": { "X-Query": "{{query}}" } }), "cannot vary"),
        (json!({ "budget": -1 }), "judge.budget"),
    ] {
        folder.set_judge(&judge, fields);
        folder.run_line("check job.json").expect(2).says(words);
    }
    folder.set_judge(&judge, json!({}));
    folder.change_job(json!({ "show": null }));
    folder.run_job(&[]).expect(2).says("would see nothing");
}

#[tokio::test]
async fn a_custom_metric_sees_the_judges_grades() {
    let judge = Service::start(truthful);
    let (folder, _search) = job(4, &judge, json!({}));
    folder.change_job(json!({ "metrics": ["nDCG@10", "custom:judged"] }));
    let judged = |hits: &Hits| Some(hits.grades.iter().flatten().count() as f64);
    let node = Node::builder(folder.path().join("out").to_str().unwrap()).metric("judged", judged);
    let node = node.start().await.unwrap();
    let job = Job::from_file(folder.path().join("job.json")).unwrap();
    let report = node.ask(Await(node.ask(Submit::new(job)).await.unwrap())).await.unwrap();
    assert_eq!((report.metrics[1].min, report.judge.unwrap().failed), (Some(10.0), 0));
}

#[test]
fn a_single_setting_and_the_command_spend_their_budgets_though_no_leader_is_in_doubt() {
    let judge = Service::start(truthful);
    let (folder, _search) = job(20, &judge, json!({ "budget": 90 }));
    folder.change_job(json!({ "grid": { "w": [1] } }));
    assert_eq!(folder.run_job(&[]).expect(0).json()["judge"]["graded"], 90);
    assert_eq!(folder.run_line("judge out --budget 25 --json").expect(0).json()["graded"], 25);
    assert_eq!((judge.count(), distinct_pairs(&judge)), (115, 115));
}

#[test]
fn jobs_with_other_judges_share_a_set_and_a_judge_may_share_the_services_address() {
    let both = Service::start(|it| if it.path == "/select" { graded(it) } else { truthful(it) });
    let folder = Folder::without_judgements(&both.url(), 40, 4, json!({ "judgementSet": "all" }));
    folder.set_judge(&both, json!({ "budget": 300 }));
    let first = folder.run_job(&[]).expect(0).json()["leaderboard"]["verdict"].take();
    assert_eq!(first["gain"]["method"], "confirmed");
    let job = folder.read("job.json");

    folder.change_job(json!({ "jobName": "other", "queries": ["lamp", "desk", "sofa"] }));
    folder.set_judge(&both, json!({ "model": "large" }));
    folder.run_job(&[]).expect(0);
    folder.write("job.json", job);
    let again = folder.run_job(&[]).expect(0).json();
    assert_eq!((&again["judge"]["graded"], &again["leaderboard"]["verdict"]), (&json!(0), &first));
}

#[test]
fn the_finalists_by_the_judges_grades_have_their_latency_measured() {
    let judge = Service::start(truthful);
    let (folder, search) = job(12, &judge, json!({}));
    let require = ["latency.p50 < 5s", "P@4 >= 0", "Empty <= 0"];
    folder.change_job(json!({ "require": require, "latency": { "finalists": 1, "requests": 20 } }));
    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    assert_eq!(board["latency"]["settings"][0]["params"], board["best"]["params"]);
    assert_eq!(board["ruledOut"], Value::Null);
    assert!(search.count() <= 12 * 6 + 40 && distinct_pairs(&judge) == judge.count());
}
