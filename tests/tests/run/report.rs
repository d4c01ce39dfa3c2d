//! The HTML report.

use rufous_tests::{Folder, Reply, Service};
use serde_json::json;

#[test]
fn the_report_has_every_view_and_keeps_text_as_text() {
    // w=2 lifts the first two queries, lowers the third, and w=3 fails on one.
    let service = Service::start(|request| match (request.param("w"), request.param("q")) {
        ("3", "=1+1") => Reply::status(400, "<img src=x>"),
        ("2", "<script>" | "=1+1") | ("1", "lamp") => Reply::solr(["d1"]),
        _ => Reply::solr(["x", "d1"]),
    });
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}", "v": "{{v}}" },
        "grid": { "w": [1, 2, 3], "v": ["<b>", "'a'"] },
        "baseline": { "w": 1, "v": "<b>" },
        "metrics": ["RR"],
    });
    let folder = Folder::with_job(&service.url(), 0, 0, fields);
    folder.write("qrels.txt", "query,docid,rating\n<script>,d1,1\n=1+1,d1,1\nlamp,d1,1\n");
    folder.run_job(&[]).expect(3);
    folder.run(&["report", "out"]).expect(0);
    let page = folder.read("report.html");
    for shown in [
        "<div class=\"verdict\"><p>Keep the baseline, w=1 v=&lt;b&gt;:",
        "Best mean: w=2 v=&lt;b&gt;, with RR 0.8333",
        "<td>&lt;script&gt;</td><td>0.5000</td><td>1.0000</td><td>+0.5000</td>",
        "<td>lamp</td><td>1.0000</td><td>0.5000</td><td>-0.5000</td>",
        "2 better, 0 the same, 1 worse",
        "<td class=\"best\" style=\"--shade:1.00\">0.833</td>",
        "<td>HTTP_400</td><td>2</td>",
    ] {
        assert!(page.contains(shown), "no {shown} in {page}");
    }
    assert_eq!(page.matches("<svg").count(), 4);
    assert!(["<script", "<img", "<b>", "NaN"].iter().all(|markup| !page.contains(markup)));
}

#[test]
fn a_run_without_a_grid_has_a_report_too() {
    let service = Service::start(|_| Reply::solr(["d19"]));
    let folder = Folder::with_job(
        &service.url(),
        2,
        0,
        json!({ "params": { "q": "{{query}}" }, "grid": null, "metrics": ["RR"] }),
    );
    folder.run_job(&[]).expect(0);
    let page = folder.run(&["report", "out", "--out", "-"]).expect(0).stdout;
    assert!(page.contains("<p>RR 1.0000</p>") && !page.contains("<svg"), "{page}");
}

#[test]
fn a_large_runs_stored_overview_gives_the_report_that_its_rows_give() {
    let service = Service::start(rufous_tests::ranked);
    let folder = Folder::with_job(&service.url(), 100, 1000, json!({}));
    folder.run_job(&[]).expect(0);
    let overview = "out/shop/runs/0001/overviews/0.json";
    let stored = folder.read(overview);
    let pages = || {
        let server = rufous_tests::Server::start(&mut folder.command(&[
            "serve",
            "--api",
            "127.0.0.1:0",
            "--out",
            "out",
        ]));
        // The report waits for the overview, which the other page then has at once.
        ["report.html", "settings?page=7"]
            .map(|page| server.get(&format!("/runs/shop@0001/{page}")).text())
    };
    let from_overview = pages();
    assert!(from_overview[1].contains("701 to 800 of 1,00"), "{}", from_overview[1]);
    folder.write(overview, &stored[..stored.len() / 2]);
    assert!(pages() == from_overview);
    assert!(folder.read(overview) == stored);
}
