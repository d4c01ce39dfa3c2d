//! The library's `Results` gives what the reading commands print.

use rufous::results::{Best, Compare, ExportFormat, Rescore, Rows, Unjudged};
use rufous::{Results, ResultsError};
use rufous_tests::{Folder, Service, ranked};
use serde_json::{Value, json};

/// A finished run of 12 queries under 3 settings. Its service has gone.
async fn finished() -> (Folder, Results) {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 12, 3, json!({ "baseline": { "w": 1 } }));
    folder.run_job(&[]).expect(0);
    let results = Results::open(folder.path().join("out/shop").to_str().unwrap()).await.unwrap();
    (folder, results)
}

fn printed(folder: &Folder, words: &str) -> String {
    folder.run(&Vec::from_iter(words.split(' '))).expect(0).stdout
}

fn printed_json(folder: &Folder, words: &str) -> Value {
    printed(folder, words).parse().unwrap()
}

#[tokio::test]
async fn best_compare_and_unjudged_equal_the_commands() {
    let (folder, results) = finished().await;
    assert_eq!((results.id().to_string().as_str(), results.is_finished()), ("shop@0001", true));
    assert_eq!(Vec::from_iter(results.metrics()), ["nDCG@10", "P@4"]);

    let board = results.best(Best::new().metric("p@4").top(2)).await.unwrap();
    assert_eq!(board.top.len(), 2);
    assert_eq!(json!(board), printed_json(&folder, "best out --metric P@4 --top 2 --json"));

    let options = Compare::new().after("w=3").top(2).fail_if("drop>1");
    let comparison = json!(results.compare(options).await.unwrap());
    let command = printed_json(&folder, "compare out --after w=3 --top 2 --fail-if drop>1 --json");
    for key in ["metrics", "gains", "losses", "overlap", "gates"] {
        assert_eq!(comparison[key], command[key], "{key}");
    }
    assert_eq!(comparison["gates"][0]["passed"], true);

    let pairs = results.unjudged(Unjudged::new().depth(3)).await.unwrap();
    let listed = printed(&folder, "unjudged out --depth 3 --top 1000");
    assert!(!pairs.is_empty());
    assert_eq!(pairs.len(), listed.lines().count() - 1);
    let first = results.unjudged(Unjudged::new().depth(3).top(4)).await.unwrap();
    assert_eq!(format!("{first:?}"), format!("{:?}", &pairs[..4]));
    assert_eq!(results.timings(2).await.unwrap().settings.len(), 2);
}

#[tokio::test]
async fn rows_and_exports_equal_the_commands() {
    let (folder, results) = finished().await;
    let (mut reader, mut rows) = (results.rows(Rows::new()).await.unwrap(), Vec::new());
    while let Some(of_query) = reader.next().await.unwrap() {
        rows.extend(of_query.iter().map(|row| json!(row)));
    }
    assert_eq!((rows.len(), rows), (36, folder.export("out")));

    let selection = Rows::new().query("q3").setting("baseline").with_ids();
    let one = results.rows(selection).await.unwrap().next().await.unwrap().unwrap();
    assert_eq!((one.len(), one[0].query.as_str(), &one[0].params["w"]), (1, "q3", &json!("1")));
    assert!(one[0].ids.as_ref().is_some_and(|ids| !ids.is_empty()));

    for (format, name, count) in [
        (ExportFormat::JsonLines, "jsonl", 36),
        (ExportFormat::Csv, "csv", 36),
        (ExportFormat::Trec, "trec", 12),
    ] {
        let mut bytes = Vec::new();
        let export = results.export(format, Rows::new(), &mut bytes).await.unwrap();
        assert_eq!((export.rows, export.failed), (count, 0));
        let expected = printed(&folder, &format!("export out --format {name}"));
        assert_eq!(String::from_utf8(bytes).unwrap(), expected);
    }
    let mut bytes = Vec::new();
    results.export(ExportFormat::Parquet, Rows::new(), &mut bytes).await.unwrap();
    assert!(bytes.starts_with(b"PAR1") && bytes.ends_with(b"PAR1"));
}

#[tokio::test]
async fn a_rescore_makes_a_new_run_that_can_be_compared_with_the_old() {
    let (folder, results) = finished().await;
    let labels = folder.write("more.csv", "query,docid,rating\nq0,d2,3\n");
    let changes = Rescore::new().add_judgements(labels).metric("P@4").metric("RR");
    let report = results.rescore(changes).await.unwrap();
    assert_eq!((report.id.to_string().as_str(), report.requests), ("shop@0002", 0));

    let rescored = Results::open(&report.results).await.unwrap();
    assert_eq!(Vec::from_iter(rescored.metrics()), ["P@4", "RR"]);
    let command = "rescore out/shop/runs/0001 --add more.csv --metric P@4 RR --json";
    assert_eq!(json!(report.leaderboard), printed_json(&folder, command)["leaderboard"]);
    let comparison = results.compare_with(&rescored, Compare::new()).await.unwrap();
    assert_eq!((comparison.metric.as_str(), comparison.queries), ("P@4", 12));
}

#[tokio::test]
async fn a_mistake_is_refused_with_its_problem_and_its_fix() {
    let (folder, results) = finished().await;
    let refusal = |error: ResultsError| match error {
        ResultsError::Refused(why) => (why.problem().to_owned(), why.advice().map(str::to_owned)),
        other => panic!("{other}"),
    };
    let (problem, fix) = refusal(results.best(Best::new().metric("nDCG@11")).await.unwrap_err());
    assert_eq!(problem, "this run did not compute nDCG@11");
    assert_eq!(fix.as_deref(), Some("did you mean `nDCG@10`?"));

    let (problem, _) = refusal(results.compare(Compare::new().after("w=9")).await.unwrap_err());
    assert_eq!(problem, "after: `w` was never 9");
    for options in [Compare::new().alpha(f64::NAN), Compare::new().fail_if("worse")] {
        assert!(refusal(results.compare(options).await.unwrap_err()).1.is_some());
    }

    let absent = results.rescore(Rescore::new().judgements(folder.path().join("none.csv"))).await;
    assert!(matches!(absent, Err(ResultsError::Input(error)) if error.file.ends_with("none.csv")));
    assert!(matches!(Results::open("no/such/folder").await, Err(ResultsError::Store(_))));
}
