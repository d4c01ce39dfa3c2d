//! Judgements from click logs, and what a verdict says of them.

use std::io::Write;

use flate2::write::GzEncoder;
use rufous_tests::{Folder, Service, graded, true_grade};
use serde_json::{Value, json};

/// Lists a log's impressions of `queries` queries: session, query, document, place, and whether it
/// was clicked. Each query shows ten documents in turn at every place, and the top is seen most.
fn impressions(queries: usize, sessions: usize) -> Vec<(String, String, String, usize, bool)> {
    let (mut rows, mut state) = (Vec::new(), 1_u64);
    for (query, session) in (0..queries).flat_map(|query| (0..sessions).map(move |it| (query, it)))
    {
        for place in 0..10 {
            let (query, id) = (format!("q{query}"), format!("d{}", (session + place) % 10));
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let chance =
                (0.05 + 0.3 * f64::from(true_grade(&query, &id))) / (1.0 + place as f64).sqrt();
            let is_clicked = ((state >> 40) as f64) < chance * f64::from(1 << 24);
            rows.push((format!("{query}-{session}"), query, id, place, is_clicked));
        }
    }
    rows
}

fn table(queries: usize, sessions: usize) -> String {
    let row = |(session, query, id, place, is_clicked): (_, _, _, usize, bool)| {
        format!("{session},{query},{id},{},{}\n", place + 1, u8::from(is_clicked))
    };
    "session,query,docid,position,clicked\n".to_owned()
        + &String::from_iter(impressions(queries, sessions).into_iter().map(row))
}

fn event(action: &str, search: &str, id: &str, ordinal: Value) -> Value {
    let attributes = json!({ "object": { "object_id": id }, "position": { "ordinal": ordinal } });
    json!({ "action_name": action, "query_id": search, "event_attributes": attributes })
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn judgements(folder: &Folder, flags: &str) -> String {
    folder.run_line(&format!("clicks {flags}")).expect(0).stdout
}

#[test]
fn both_models_order_the_documents_by_their_appeal() {
    let folder = Folder::default();
    folder.write("log.csv", table(4, 2000));
    for model in ["pbm", "coec"] {
        let found =
            folder.run_line(&format!("clicks log.csv --model {model} --json")).expect(0).json();
        assert_eq!(
            json!([found["warnings"], found["judgements"].as_array().unwrap().len()]),
            json!([[], 40])
        );
        for row in found["judgements"].as_array().unwrap() {
            let truth = true_grade(row["query"].as_str().unwrap(), row["docid"].as_str().unwrap());
            let expected = 3.0 * (0.05 + 0.3 * f64::from(truth)) / 0.95;
            assert!((row["rating"].as_f64().unwrap() - expected).abs() < 0.3, "{row}");
        }
        assert!((found["visibility"][3].as_f64().unwrap() - 0.5).abs() < 0.05);
    }
}

/// The table has several pieces, and the events are too many to stay in memory.
#[test]
fn a_log_gives_the_same_grades_however_it_is_written() {
    let (folder, clean) = (Folder::default(), table(3, 3500));
    folder.write("log.csv", &clean);
    let expected = judgements(&folder, "log.csv");

    let saved = clean
        .replace(",0\n", ",No\n")
        .replace(",1\n", ",TRUE\n")
        .replace(",q", ", Q")
        .replace(',', ";");
    let saved = format!("\u{FEFF}Clicks of March\n\n{}", saved.replace("docid", "Doc ID"))
        .replace('\n', "\r\n");
    let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes))).unwrap();
    folder.write("log.gz", packed.finish().unwrap());
    assert_eq!(judgements(&folder, "log.gz"), expected);

    let (mut searches, mut events) = (Vec::new(), Vec::new());
    for (session, query, id, place, is_clicked) in impressions(3, 3500) {
        searches.extend((place == 0).then(|| json!({ "query_id": session, "user_query": query })));
        events.extend(is_clicked.then(|| event("click", &session, &id, Value::Null)));
        events.push(event("impression", &session, &id, place.into()));
    }
    folder.write("events.ndjson", lines(events));
    folder.write("queries.json", format!("{:#}", json!(searches)));
    assert_eq!(judgements(&folder, "events.ndjson queries.json"), expected);
}

#[test]
fn it_says_what_it_drops_and_lets_a_purchase_count_for_more() {
    let (folder, one) = (Folder::default(), || json!(1));
    let records = [
        json!({ "index": { "_index": "ubi_queries" } }),
        json!({ "query_id": "s", "user_query": " Oak  Desk", "query_response_hit_ids": ["a", "=b", "c"] }),
        event("click", "s", "a", one()),
        event("click", "s", "a", one()),
        event("purchase", "s", "=b", Value::Null),
        event("click", "s", "unseen", one()),
        event("click", "lost", "a", one()),
        event("hover", "s", "a", one()),
        json!({ "action_name": "click", "query_id": "s", "event_attributes": null }),
    ];
    folder.write("log", lines(records) + "{\"cut");
    let flags = "log --min-impressions 1 --prior 0 --model coec --weight purchase=4";
    let found = folder.run_line(&format!("clicks {flags} --json")).expect(0);
    let found = found.says("cannot tell position from appeal").says("log, line 10").json();
    assert_eq!(
        found["dropped"].as_array().unwrap().iter().map(|it| &it["count"]).collect::<Vec<_>>(),
        [1; 6]
    );
    assert_eq!(
        judgements(&folder, flags),
        "query,docid,rating,kind,impressions,clicks\noak desk,'=b,3,clicks,1,1\noak desk,a,0.75,clicks,1,1\noak desk,c,0,clicks,1,0\n"
    );

    folder.run_line("clicks log").expect(2).says("--min-impressions");
    folder.write("plain.csv", "query,docid,position\na,b,1\n");
    folder.run_line("clicks plain.csv").expect(2).says("no column says what was clicked");
    folder.run_line("clicks absent.csv").expect(2).says("cannot read it");
}

#[test]
fn a_file_of_clicks_is_known_for_what_it_is_wherever_it_is_read() {
    let service = Service::start(graded);
    let folder = Folder::without_judgements(&service.url(), 20, 4, json!({}));
    folder.write("log.csv", table(20, 50));
    folder.write("clicks.csv", judgements(&folder, "log.csv"));
    folder.write("own.csv", "query,docid,rating\nq0,d0,3\n");
    let is_by_clicks = |line: &str| {
        let shown = folder.run_line(line).expect(0).stdout;
        assert!(
            shown.contains("\nBy clicks: ") && shown.contains("favour today's ranking"),
            "{line}: {shown}"
        );
    };
    folder.run_job(&[]).expect(0);
    is_by_clicks("rescore out --judgements clicks.csv");
    is_by_clicks("rescore out --add own.csv");
    folder.run_line("compare out").expect(0).says("199 of the 200 grades come from clicks");

    // A draw asks people about clicked documents too, and then has the last word.
    folder.label("--confirm --top 999");
    let (verdict, _) = folder.rescored();
    assert_eq!(
        json!([verdict["confirmation"]["judgedBy"], verdict["agreement"]["judges"]]),
        json!(["people", "clicks"])
    );

    folder.change_job(json!({ "judgementSet": "other" }));
    folder.run_job(&[]).expect(0);
    folder.run_line("judgements add out clicks.csv").expect(0);
    is_by_clicks("rescore out");
    let unjudged = folder.run_line("unjudged out --top 999").expect(0).stdout;
    assert!(unjudged.lines().count() > 100 && !unjudged.contains(",d3,"));
}
