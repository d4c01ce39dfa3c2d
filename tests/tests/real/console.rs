//! The console in Chromium.

use std::sync::{Condvar, Mutex};

use rufous_tests::{Folder, Process, Reply, Request, Service, graded, true_grade};
use serde_json::{Value, json};

use crate::cranfield::{provided, python, write_judgements};

const TOKEN: &str = "the console's token";
const SECRET: &str = "the service's secret";
const ODD_QUERY: &str = "<img src=x onerror=alert(1)> & 100% #1";

/// The wanted document sinks by one rank for each step from `title=4 body=2`, and for most queries more.
fn ranking(request: &Request) -> Reply {
    let steps = |name, values: &[&str], best: usize| {
        values.iter().position(|value| *value == request.param(name)).unwrap().abs_diff(best)
    };
    let away =
        steps("title", &["0", "1", "2", "4", "8"], 3) + steps("body", &["0.5", "1", "2", "4"], 2);
    let own = request
        .param("q")
        .strip_prefix("lamp ")
        .map_or(0, |number| number.parse::<usize>().unwrap() % 4);
    let mut ids: Vec<_> = (1..10).map(|number| format!("d{number}")).collect();
    ids.insert((away * 6 / 5 + own).min(9), "wanted".to_owned());
    Reply::solr(ids)
}

/// Each job gets stuck halfway: the first until `/release` is called, and the second for ever.
fn service() -> Service {
    let (answered, released) = (Mutex::new([0, 0]), (Mutex::new(false), Condvar::new()));
    Service::start(move |request| {
        if request.path == "/release" {
            *released.0.lock().unwrap() = true;
            released.1.notify_all();
            return Reply::status(200, "");
        }
        assert_eq!(request.header("authorization"), format!("Bearer {SECRET}"));
        let is_endless = request.path == "/endless";
        let earlier = {
            let count = &mut answered.lock().unwrap()[usize::from(is_endless)];
            std::mem::replace(count, *count + 1)
        };
        match (is_endless, earlier) {
            (true, 20) => return Reply::status(400, "undefined field <body>"),
            (true, 400..) => return Reply::Hang,
            (false, 400..) => drop(released.1.wait_while(released.0.lock().unwrap(), |is| !*is)),
            _ => {}
        }
        ranking(request)
    })
}

#[test]
#[ignore = "needs Chromium and Playwright; run tests/real-services"]
fn a_browser_goes_from_an_empty_server_to_a_compared_query_and_cancels_a_job() {
    let (service, folder) = (service(), Folder::default());
    let queries = (1..30).map(|number| format!("lamp {number}")).chain([ODD_QUERY.to_owned()]);
    let rows = queries.map(|query| format!("{query},wanted,3\n{query},d2,1\n{query},d3,0\n"));
    folder.write("ratings.csv", format!("query,docid,rating\n{}", String::from_iter(rows)));
    let mut server = Process::spawn(
        folder.command(&["serve", "--api", "127.0.0.1:0"]).env("RUFOUS_API_TOKEN", TOKEN),
    );
    let announced = server.wait_for("The console is at");
    let console = announced.split_whitespace().last().unwrap();

    let setup = json!({ "console": console, "service": service.url(), "token": TOKEN, "secret": SECRET, "query": ODD_QUERY });
    assert_eq!(
        python("console_journey.py", &folder.write("setup.json", setup.to_string())),
        json!([])
    );
    let stored = folder.files("rufous-results");
    assert!(
        stored.len() > 30
            && stored.values().all(|bytes| !String::from_utf8_lossy(bytes).contains(SECRET))
    );
}

/// The catalogue's rankings, with markup and a script's address in every document.
fn with_markup(request: &Request) -> Reply {
    if request.path == "/picture" {
        let picture = r#"<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4" cx="4" cy="4"/></svg>"#;
        return Reply::status(200, picture).header("Content-Type", "image/svg+xml");
    }
    let Reply::Http { body, .. } = graded(request) else { unreachable!() };
    let mut response: Value = serde_json::from_slice(&body).unwrap();
    for hit in response["response"]["docs"].as_array_mut().unwrap() {
        hit["name"] = format!("<img src=x onerror=alert(1)> {}", hit["id"]).into();
        hit["url"] = "javascript:alert(2)".into();
        hit["about"] = "</p><script>alert(3)</script>".into();
    }
    Reply::json(response)
}

#[test]
#[ignore = "needs Chromium and Playwright; run tests/real-services"]
fn two_raters_go_from_a_query_log_to_a_verdict_with_a_restart_in_between() {
    let service = Service::start(with_markup);
    let image = format!("{}/picture?of={{{{id}}}}", service.url());
    let show = json!({ "title": "name", "text": "about", "link": "url", "image": image });
    let folder = Folder::without_judgements(
        &service.url(),
        0,
        5,
        json!({ "show": show, "queries": "queries.csv" }),
    );
    folder.write("log.txt", String::from_iter((0..90).map(|search| format!("Q{}\n", search % 40))));
    folder.write("queries.csv", folder.run_line("queries log.txt").expect(0).stdout);
    folder.run_job(&[]).expect(0);

    let mut grades = json!({});
    for (query, document) in (0..40).flat_map(|query| (0..30).map(move |it| (query, it))) {
        let (query, id) = (format!("q{query}"), format!("d{document}"));
        grades[&query][&id] = true_grade(&query, &id).into();
    }
    let setup =
        json!({ "rufous": binary(), "service": service.url(), "token": TOKEN, "grades": grades });
    let outcome = python("judging_journey.py", &folder.write("setup.json", setup.to_string()));
    assert_eq!(outcome["problems"], json!([]));
    let statistics = folder.run_line("judgements stats out --json").expect(0).json();
    let labels = |rater: usize| &statistics["raters"][rater]["labels"];
    assert_eq!(json!([labels(0), labels(1)]), outcome["labels"]);
    assert!(statistics["alpha"].is_number());
}

fn binary() -> String {
    rufous_tests::rufous().get_program().to_str().unwrap().to_owned()
}

/// Runs the tests in a script, each with a server and a browser of its own.
fn assert_scenarios_pass(script: &str, count: usize) {
    let setup = json!({ "rufous": binary() }).to_string();
    let outcome = python(script, &Folder::default().write("setup.json", setup));
    let failures = outcome["failures"].as_object().unwrap().values().filter_map(Value::as_str);
    let failures = String::from_iter(failures);
    assert!(failures.is_empty(), "{failures}");
    assert_eq!(outcome["ran"], count);
}

#[test]
#[ignore = "needs Chromium and Playwright; run tests/real-services"]
fn a_browser_creates_resumes_and_schedules_jobs_whatever_goes_wrong() {
    assert_scenarios_pass("console_running.py", 19);
}

#[test]
#[ignore = "needs Chromium, Playwright and axe-core; run tests/real-services"]
fn a_browser_explains_results_on_every_page_and_screen() {
    assert_scenarios_pass("console_reading.py", 11);
}

#[test]
#[ignore = "needs Chromium, Playwright, axe-core, nginx and OpenSearch; run tests/real-services"]
fn a_job_is_set_up_on_opensearch_by_clicking_and_then_judged_run_again_and_compared_behind_tls() {
    let folder = Folder::default();
    let queries = &write_judgements(&folder, 3)[..60];
    let searches =
        queries.iter().enumerate().map(|(at, text)| format!("{text}\n").repeat(1 + 20 / (at + 1)));
    folder.write("searches.log", String::from_iter(searches));
    let mut relevant = json!({});
    for query in queries {
        let table = std::fs::read_to_string(folder.path().join("judgements.csv")).unwrap();
        let rows = table
            .lines()
            .filter_map(|line| line.strip_prefix(&format!("\"{query}\","))?.split_once(','));
        relevant[query] = rows.filter(|(_, grade)| *grade != "0").map(|(id, _)| id).collect();
    }
    let setup = json!({
        "rufous": binary(), "opensearch": provided("RUFOUS_TEST_OPENSEARCH"), "relevant": relevant, "labels": 60,
    });
    assert_eq!(
        python("console_workbench.py", &folder.write("setup.json", setup.to_string())),
        json!([])
    );
}
