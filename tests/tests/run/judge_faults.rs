//! A judge that is slow, refuses, runs out of money or talks nonsense, and a run that is killed.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rufous_tests::{
    Folder, Gate, Process, Reply, Request, Service, asked_pair, completion, grade_reply, graded,
    true_grade, truthful,
};
use serde_json::{Value, json};

fn job(judge: &Service, fields: Value) -> (Folder, Service) {
    let search = Service::start(graded);
    let folder = Folder::without_judgements(&search.url(), 12, 8, json!({}));
    folder.set_judge(judge, fields);
    (folder, search)
}

fn are_all_true(folder: &Folder) -> bool {
    folder.set_grades().iter().all(|(query, id, grade)| *grade == f64::from(true_grade(query, id)))
}

/// Fails in another way for each of the documents `d0` to `d7`.
fn unreliable(request: &Request) -> Reply {
    let says = |content: &str, why: &str| json!({ "message": { "content": content }, "finish_reason": why });
    match &*asked_pair(request).1 {
        "d0" => grade_reply(7),
        "d1" => completion(json!({ "message": { "content": null, "refusal": "I cannot." } })),
        "d2" => completion(says(r#"{"grade": 3, "reason": "It is"#, "length")),
        "d3" => completion(says("A fine document, 3 of 3.", "stop")),
        "d4" => Reply::status(200, "<html>Welcome</html>"),
        "d5" => Reply::status(400, "the prompt is too long"),
        "d6" => Reply::json(json!({
            "choices": [says(r#"{"grade": 3}"#, "stop")],
            "usage": { "prompt_tokens": 512, "completion_tokens": 5 },
        })),
        "d7" => Reply::Hang,
        _ => truthful(request),
    }
}

#[test]
fn a_bad_reply_is_a_failure_and_never_a_grade() {
    let is_mended = Arc::new(AtomicBool::new(false));
    let works = is_mended.clone();
    let judge =
        Service::start(
            move |it| if works.load(Ordering::SeqCst) { truthful(it) } else { unreliable(it) },
        );
    let limits =
        json!({ "timeouts": { "element": "2s" }, "retries": 0, "limits": { "concurrency": 16 } });
    let (folder, _search) = job(&judge, limits);
    let usage = folder.run_job(&[]).expect(0).says("which stay unjudged").json()["judge"].take();
    assert_eq!(
        Vec::from_iter(usage["failures"].as_object().unwrap().keys()),
        ["CUT_OFF", "HTTP_400", "OFF_SCALE", "PROMPT_CUT", "REFUSED", "TIMEOUT", "UNREADABLE"]
    );
    let stored = folder.set_grades();
    assert!(
        stored.iter().all(|(_, id, _)| id[1..].parse::<u8>().unwrap() > 7) && are_all_true(&folder)
    );
    assert_eq!(usage["graded"], stored.len());

    folder.run_line("judge out --budget 1").expect(3);
    is_mended.store(true, Ordering::SeqCst);
    assert_eq!(folder.run_line("judge out --json").expect(0).json()["graded"], usage["failed"]);
}

#[test]
fn a_few_refusals_among_all_hits_leave_an_answer_and_many_do_not() {
    for (refused_queries, has_answer) in [(1, true), (12, false)] {
        let queries = Mutex::new(Vec::new());
        let judge = Service::start(move |request| {
            let ((query, id), mut queries) = (asked_pair(request), queries.lock().unwrap());
            if !queries.contains(&query) && queries.len() < refused_queries {
                queries.push(query.clone());
            }
            match queries.contains(&query) && id.ends_with(['1', '3', '5']) {
                true => completion(json!({ "message": { "content": null, "refusal": "No." } })),
                false => truthful(request),
            }
        });
        let (folder, _search) = job(&judge, json!({}));
        for _ in 0..2 {
            let report = folder.run_job(&[]).expect(0).json();
            let verdict = &report["leaderboard"]["verdict"];
            assert!(report["judge"]["failed"].as_u64() > Some(0));
            assert_eq!(verdict["confirmation"]["judgedBy"] == "model", has_answer, "{verdict}");
        }
    }
}

#[test]
fn a_judge_that_does_not_work_stops_the_run_before_its_grid() {
    for (reply, words) in [
        (Reply::status(404, "model not found"), "check the judge's `model`"),
        (Reply::status(401, "no"), "check the judge's key"),
        (grade_reply(9), "has given no grade: OFF_SCALE"),
    ] {
        let judge = Service::start(move |_| reply.clone());
        let (folder, search) = job(&judge, json!({}));
        folder.run_job(&[]).expect(1).says(words);
        assert!(search.count() < 12 * 8 && judge.count() <= 10 && folder.set_grades().is_empty());
        folder.run_line("check job.json --probe").expect(1).says("the judge failed");
    }
}

#[test]
fn a_rate_limit_is_waited_out_and_a_spent_quota_stops_a_run_that_then_resumes() {
    let has_money = Arc::new(AtomicBool::new(false));
    let is_paid = has_money.clone();
    let judge = Service::start(move |request| match request.number {
        5 => Reply::status(429, r#"{"error": {"code": "rate_limit_exceeded"}}"#)
            .header("Retry-After", "1"),
        40.. if !is_paid.load(Ordering::SeqCst) => {
            Reply::status(429, r#"{"error": {"type": "insufficient_quota"}}"#)
        }
        _ => truthful(request),
    });
    let (folder, search) = job(&judge, json!({ "limits": { "concurrency": 1 } }));
    let stopped = folder.run_job(&[]).expect(1).says("top up the judge's quota").json();
    let (requests, searches) = (judge.requests(), search.count());
    assert!(requests[6].at - requests[5].at >= Duration::from_secs(1));
    assert_eq!(
        (requests.len(), &stopped["judge"]["graded"], folder.set_grades().len()),
        (41, &json!(39), 39)
    );

    has_money.store(true, Ordering::SeqCst);
    let usage = folder.run_job(&["--resume"]).expect(0).json()["judge"].take();
    assert_eq!([&usage["graded"], &usage["failed"]], [judge.count() - 2, 0]);
    assert!(search.count() == searches && are_all_true(&folder));
}

#[test]
fn a_killed_run_repeats_no_stored_grade_and_keeps_to_its_budget() {
    let gate = Gate::at(50);
    let judge = Service::start(gate.before(truthful));
    let (folder, _search) = job(&judge, json!({ "budget": 150, "limits": { "concurrency": 3 } }));
    let run = Process::spawn(&mut folder.command(&["run", "job.json", "--out", "out"]));
    judge.wait_for(51);
    drop(run);
    gate.open();
    let stored =
        HashSet::<_>::from_iter(folder.set_grades().into_iter().map(|(query, id, _)| (query, id)));
    assert!((48..=50).contains(&stored.len()), "{}", stored.len());

    let usage = folder.run_job(&["--resume"]).expect(0).json()["judge"].take();
    let asked = Vec::from_iter(judge.requests().iter().map(asked_pair));
    assert!(stored.iter().all(|pair| asked.iter().filter(|it| *it == pair).count() == 1));
    assert!(usage["graded"] == folder.set_grades().len() && folder.set_grades().len() <= 150);
}

#[test]
fn the_judges_key_reaches_it_and_nothing_else() {
    const KEY: &str = "key-of-the-judge-0123";
    let judge = Service::start(|request| {
        let said = format!("I saw {}", request.header("authorization"));
        let content = if request.number % 2 == 0 {
            json!({ "reason": said, "grade": 1 }).to_string()
        } else {
            said
        };
        completion(json!({ "message": { "content": content } }))
    });
    let (folder, search) =
        job(&judge, json!({ "auth": { "bearer": "${JUDGE_KEY}" }, "budget": 20 }));
    folder.run_job(&[]).expect(2).says("JUDGE_KEY is not set");
    let with_key = |line: &str| {
        let output = folder
            .command(&Vec::from_iter(line.split(' ')))
            .env("JUDGE_KEY", KEY)
            .output()
            .unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(shown.contains("I saw") && !shown.contains(KEY), "{shown}");
    };
    ["run job.json --out out", "judge out", "check job.json --probe"]
        .into_iter()
        .for_each(with_key);
    assert!(
        judge.requests().iter().all(|it| it.header("authorization") == format!("Bearer {KEY}"))
    );
    assert!(search.requests().iter().all(|it| it.header("authorization").is_empty()));
    assert!(
        folder.files("out").values().all(|bytes| !String::from_utf8_lossy(bytes).contains(KEY))
    );

    folder.run_line("judge out").expect(2).says("JUDGE_KEY is not set here");
    folder.run_line("fresh add out --policy always").expect(0);
    folder.run_line("best out --fresh").expect(0).says("Recomputed 96");
}

#[test]
fn a_run_that_its_judge_has_stopped_resumes_with_another() {
    let judge = Service::start(|request| match request.json()["model"].as_str() {
        Some("small") if request.number >= 10 => Reply::status(404, "the model was retired"),
        _ => truthful(request),
    });
    let (folder, search) = job(&judge, json!({}));
    folder.run_job(&[]).expect(1).says("--resume");
    let searches = search.count();
    folder.set_judge(&judge, json!({ "model": "large", "auth": { "bearer": "a-new-key" } }));
    assert_eq!(folder.run_job(&["--resume"]).expect(0).json()["judge"]["model"], "large");
    let raters = folder.run_line("judgements stats out --json").expect(0).json()["raters"].take();
    assert_eq!((raters.as_array().unwrap().len(), search.count()), (1, searches));
    folder.run_job(&["--resume"]).expect(0);

    folder.set_judge(&judge, json!({ "model": "third" }));
    folder.run_job(&["--resume"]).expect(2).says("the job's judge has changed");
}
