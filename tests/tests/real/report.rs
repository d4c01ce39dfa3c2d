//! The report in Chromium, with no network.

use rufous_tests::{Folder, Reply, Service};
use serde_json::json;

use crate::cranfield::python;

const QUERIES: [&str; 4] = [
    "<script>console.error('ran')</script>",
    "\"><img src=x onerror=console.error('ran')>",
    "=1+1",
    "</td></table><!-- &amp;",
];
const AXIS_VALUE: &str = "</text></svg><img src=y>";
const ERROR: &str = "<img src=z>";

/// `w=3` is best, but for the third query; `w=5` fails on that one.
fn service() -> Service {
    Service::start(|request| {
        let w: usize = request.param("w").parse().unwrap();
        let best = if request.param("q") == QUERIES[2] { 1 } else { 3 };
        if (w, best) == (5, 1) {
            return Reply::status(400, ERROR);
        }
        let above = w.abs_diff(best) + usize::from(request.param("v") == "plain");
        Reply::solr((0..above).map(|rank| format!("x{rank}")).chain(["d1".to_owned()]))
    })
}

#[test]
#[ignore = "needs Chromium and Playwright; run tests/real-services"]
fn the_report_opens_offline_and_users_text_stays_text() {
    let service = service();
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}", "v": "{{v}}" },
        "grid": { "w": [1, 2, 3, 4, 5], "v": ["plain", AXIS_VALUE] },
        "baseline": { "w": 1, "v": "plain" },
        "metrics": ["RR"],
    });
    let folder = Folder::with_job(&service.url(), 0, 0, fields);
    let judgements = QUERIES.map(|query| format!("\"{}\",d1,1\n", query.replace('"', "\"\"")));
    folder.write("qrels.txt", format!("query,docid,rating\n{}", judgements.concat()));
    folder.run_job(&[]).expect(3);
    folder.run(&["report", "out"]).expect(0);

    let page = python("open_page.py", &folder.path().join("report.html"));
    assert_eq!(page["problems"], json!([]));
    let has = |list: &str, item: &str| page[list].as_array().unwrap().contains(&json!(item));
    for text in QUERIES.into_iter().chain([AXIS_VALUE]) {
        assert!(has("cells", text), "no cell holds {text}: {page}");
    }
    assert!(page["text"].as_str().unwrap().contains(ERROR), "{page}");
    assert!(has("tags", "svg") && !has("tags", "script") && !has("tags", "img"), "{page}");

    let csv = folder.run(&["export", "out", "--format", "csv"]).expect(0).stdout;
    let quoted = format!("\"{}\"", QUERIES[1].replace('"', "\"\""));
    for cell in [QUERIES[0], &quoted, "'=1+1", QUERIES[3]] {
        let rows = csv.lines().filter(|line| line.starts_with(&format!("{cell},{cell},")));
        assert_eq!(rows.count(), 10, "{cell} in {csv}");
    }
}

#[test]
#[ignore = "needs Chromium and Playwright; run tests/real-services"]
fn the_browser_notices_errors_and_stops_requests() {
    let (service, folder) = (service(), Folder::default());
    let asset = format!("{}/asset.png", service.url());
    let html =
        format!("<img src={asset}><script>console.error('logged'); throw Error('thrown')</script>");
    let problems = python("open_page.py", &folder.write("page.html", html))["problems"].to_string();
    for problem in [&asset, "logged", "thrown"] {
        assert!(problems.contains(problem), "no {problem} in {problems}");
    }
    assert_eq!(service.count(), 0);
}
