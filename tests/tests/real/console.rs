//! The console in Chromium.

use std::sync::{Condvar, Mutex};

use rufous_tests::{Folder, Process, Reply, Request, Service};
use serde_json::json;

use crate::cranfield::python;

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
