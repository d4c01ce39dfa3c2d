//! `when`, `where`, `derive` and `|optional`.

use std::collections::BTreeSet;

use rufous_tests::{Folder, Reply, Request, Service, at_rank};
use serde_json::{Map, Value, json};

/// Refuses `fuzziness` with `cross`. Only `title` and `fuzziness` change the ranking.
fn picky(request: &Request) -> Reply {
    let body = request.json();
    if body["type"] == "cross" && body.get("fuzziness").is_some() {
        return Reply::status(400, "no fuzziness with cross");
    }
    let by_title = 4.0 - 10.0 * body["title"].as_f64().unwrap();
    at_rank(1 + by_title.round() as usize + usize::from(body["fuzziness"] != "AUTO"))
}

fn job(service: &Service, queries: usize) -> Folder {
    let fields = json!({
        "params": null,
        "body": {
            "fuzziness": "{{fuzziness}}", "q": "{{query}}", "type": "{{type}}",
            "title": "{{title}}", "brand": "{{brand}}", "text": "{{text}}",
        },
        "grid": {
            "fuzziness": { "values": [0, "AUTO"], "when": "type != 'cross'" },
            "type": ["cross", "best"],
            "title": { "start": 0.1, "end": 0.3, "stepSize": 0.1 },
            "brand": [0, 0.1, 0.2],
        },
        "where": "title + brand <= 0.3",
        "derive": { "text": "1 - title - brand" },
        "baseline": { "type": "cross", "title": 0.1, "brand": 0.2 },
        "metrics": ["RR"],
    });
    Folder::with_job(&service.url(), queries, 0, fields)
}

#[test]
fn a_whole_grid_sends_and_lists_each_allowed_setting_once() {
    let service = Service::start(picky);
    let folder = job(&service, 9);
    let checked = folder.run_line("check job.json --json").expect(0).json();
    assert_eq!([&checked["settings"], &checked["elements"]], [3 * 6, 9 * 3 * 6]);

    let board = folder.run_job(&[]).expect(0).json()["leaderboard"].take();
    let sent = BTreeSet::from_iter(service.requests().into_iter().map(|request| request.body));
    assert_eq!([sent.len(), service.count(), folder.export("out").len()], [9 * 3 * 6; 3]);
    assert_eq!(
        [&board["best"]["params"], &board["baseline"]["params"]],
        [
            &json!({ "fuzziness": "AUTO", "type": "best", "title": "0.3", "brand": "0", "text": "0.7" }),
            &json!({ "fuzziness": null, "type": "cross", "title": "0.1", "brand": "0.2", "text": "0.7" }),
        ]
    );
    assert_eq!(board["verdict"]["beatsBaseline"], true);
    // A high `brand` goes with a low `title`, but does no harm of its own.
    let last = &board["verdict"]["axes"][3];
    assert!(last["name"] == "brand" && last["overall"].as_f64().unwrap() < 1e-12, "{last}");

    let table = folder.run_line("export out --format csv").expect(0).stdout;
    assert!(table.starts_with("query,queryId,fuzziness,type,title,brand,text,RR,failure\n"));
    assert!(table.contains("\nq0,q0,,cross,0.1,0,0.9,0.2,\n"), "{table}");
    let report = folder.run_line("report out --out -").expect(0).stdout;
    assert!(report.contains("(across)") && !report.contains("NaN"));

    let after = |words: &str| folder.run(&["compare", "out", "--after", words, "--json"]);
    assert_eq!(after("brand=0").expect(0).json()["after"]["params"]["text"], "0.9");
    after("title=0.3").expect(2).says("breaks `where`");
    after("type=best").expect(2).says("`fuzziness` has no value");
    after("fuzziness=AUTO").expect(2).says("leave `fuzziness` out");
}

#[test]
fn a_baseline_that_breaks_a_constraint_is_sent_with_a_warning() {
    let service = Service::start(picky);
    let folder = job(&service, 1);
    folder.change_job(json!({ "baseline": { "type": "cross", "title": 0.3, "brand": 0.2 } }));
    folder.run_job(&[]).expect(0).says("the baseline breaks `title + brand <= 0.3`");
    assert_eq!(service.count(), 3 * 6 + 1);
}

#[test]
fn what_has_no_value_is_left_out_wherever_it_stands() {
    let service = Service::start(|_| Reply::solr(["d19"]));
    let fields = json!({
        "params": { "q": "{{query}}", "x": "{{x}}", "text": "a{{x|optional}}" },
        "headers": { "X-Test": "{{x}}" },
        "body": {
            "first": "{{x}}", "second": "{{n|optional}}", "kept": "{{n}}",
            "list": ["{{x}}", "{{x}}", 1, "{{n|optional}}"], "alone": { "{{x}}": 1 }, "limit": 10,
        },
        "grid": { "on": [false, true], "x": { "values": "v", "when": "on == true" }, "n": [null] },
    });
    Folder::with_job(&service.url(), 1, 0, fields).run_job(&[]).expect(0);
    let mut requests = service.requests();
    requests.sort_by_key(|request| request.body.len());
    let sent =
        |it: &Request| json!([it.json(), it.header("x-test"), it.param("text"), it.params.len()]);
    assert_eq!(
        Vec::from_iter(requests.iter().map(sent)),
        [
            json!([{ "kept": null, "list": [1], "alone": {}, "limit": 10 }, "", "a", 2]),
            json!([{ "first": "v", "kept": null, "list": ["v", "v", 1], "alone": { "v": 1 }, "limit": 10 }, "v", "av", 3]),
        ]
    );
}

#[test]
fn a_bad_rule_names_its_place_and_fix_before_any_request() {
    let service = Service::start(picky);
    let when = |condition: &str| {
        let fuzziness = json!({ "values": [0, "AUTO"], "when": condition });
        json!({ "grid": { "fuzziness": fuzziness, "type": ["cross", "best"], "title": 0.1, "brand": 0.2 } })
    };
    for (fields, place, words) in [
        (when("type != 'cros'"), "grid.fuzziness.when", "did you mean `cross`"),
        (when("type != cross"), "grid.fuzziness.when", "a text goes in quotes"),
        (when("type = 'best'"), "grid.fuzziness.when", "type == 'text'"),
        (when("type > 1"), "grid.fuzziness.when", "a text stands where a number should"),
        (when("fuzziness == 0"), "grid", "a circle"),
        (when("type == 'cross'"), "baseline", "no value for `fuzziness`"),
        (json!({ "where": ["title > 0", "titel < 1"] }), "where[1]", "did you mean `title`"),
        (json!({ "where": "{{title}} < 1" }), "where", "without braces"),
        (json!({ "where": "title > 5" }), "where", "no setting was found"),
        (json!({ "derive": { "text": "title / brand" } }), "derive.text", "division by zero for"),
        (json!({ "derive": { "title": "1" } }), "derive.title", "an axis has this name"),
        (json!({ "params": { "f": "~{{fuzziness}}" } }), "params.f", "{{fuzziness|optional}}"),
    ] {
        let folder = job(&service, 1);
        folder.change_job(fields);
        folder.run_job(&[]).expect(2).says(&format!("field `{place}`")).says(words);
    }
    assert_eq!(service.count(), 0);
}

fn weights(request: &Request) -> Vec<f64> {
    (0..10).map(|axis| request.param(&format!("w{axis}")).parse().unwrap()).collect()
}

#[test]
fn a_search_over_weights_that_sum_to_1_sends_no_others() {
    let service = Service::start(|request| {
        let weights = weights(request);
        at_rank(1 + (10.0 * ((weights[2] - 0.5).abs() + (weights[7] - 0.3).abs())).round() as usize)
    });
    let names = Vec::from_iter((0..10).map(|axis| format!("w{axis}")));
    let each = |value: &dyn Fn(&str) -> Value| {
        Map::from_iter(names.iter().map(|name| (name.clone(), value(name))))
    };
    let mut params = each(&|name| json!(format!("{{{{{name}}}}}")));
    params.insert("q".to_owned(), json!("{{query}}"));
    let fields = json!({
        "params": params,
        "grid": each(&|_| json!({ "start": 0, "end": 1, "stepSize": 0.1 })),
        "where": format!("{} == 1", names.join(" + ")),
        "baseline": each(&|_| json!(0.1)),
        "metrics": ["RR"],
    });
    let folder = Folder::with_job(&service.url(), 16, 0, fields);
    let best = |strategy: &str| {
        folder.change_job(json!({ "search": { "strategy": strategy, "budget": 400 } }));
        folder.run_line("check job.json").expect(0);
        folder.run_job(&[]).expect(0).json()["leaderboard"]["best"]["value"].as_f64().unwrap()
    };
    let (random, adaptive) = (best("random"), best("adaptive"));
    assert!(adaptive == 1.0 && random < adaptive, "{random} {adaptive}");
    for request in service.requests() {
        assert!((weights(&request).iter().sum::<f64>() - 1.0).abs() < 1e-9, "{}", request.target);
    }
    assert!(!folder.run_line("report out --out -").expect(0).stdout.contains("NaN"));
}
