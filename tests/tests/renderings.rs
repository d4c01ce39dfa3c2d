//! The terminal, Markdown and HTML show the same facts.

use rufous::Results;
use rufous::results::{Best, Compare};
use rufous_report::views::comparison::{ComparisonLayout, RankingsShown};
use rufous_report::views::rankings::SideNames;
use rufous_report::{View, render, views};
use rufous_tests::{Folder, Reply, Service};
use serde_json::json;

/// `w=2` lifts two queries and lowers one, and `w=3` fails on one.
fn finished_run() -> Folder {
    let service = Service::start(|request| match (request.param("w"), request.param("q")) {
        ("3", "a|b") => Reply::status(400, "no"),
        ("2", "<script>" | "a|b") | ("1", "lamp") => Reply::solr(["d1"]),
        _ => Reply::solr(["<i>`x`", "d1"]),
    });
    let fields = json!({
        "params": { "q": "{{query}}", "w": "{{w}}", "v": "{{v}}" },
        "grid": { "w": [1, 2, 3], "v": ["<b>", "*a*"] },
        "baseline": { "w": 1, "v": "<b>" },
        "metrics": ["RR", "P@1"],
    });
    let folder = Folder::with_job(&service.url(), 0, 0, fields);
    folder.write("qrels.txt", "query,docid,rating\n<script>,d1,1\na|b,d1,1\nlamp,d1,1\n");
    folder.run_job(&[]).expect(3);
    folder
}

async fn open(folder: &Folder) -> Results {
    Results::open(folder.path().join("out").to_str().unwrap()).await.unwrap()
}

/// Lists a text's words and signed numbers in order, without the punctuation that lays them out.
fn words(text: &str) -> Vec<&str> {
    let pieces = text.split(|c: char| !c.is_alphanumeric() && !"+-.%?".contains(c));
    pieces.filter(|piece| piece.contains(|c: char| c.is_alphanumeric() || c == '?')).collect()
}

/// Returns what a reader sees of markup. A user's text that passed for a tag would be lost.
fn visible_text(html: &str) -> String {
    let texts = html.split('<').skip(1).map(|piece| piece.split_once('>').unwrap().1);
    let text = Vec::from_iter(texts).join(" ");
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

fn assert_same_facts(view: &View, some_facts: &[&str]) {
    let terminal = render::terminal(view);
    for fact in some_facts {
        assert!(terminal.contains(fact), "no {fact} in {terminal}");
    }
    assert_eq!(words(&render::markdown(view)), words(&terminal));
    assert_eq!(words(&visible_text(&render::html(view).into_string())), words(&terminal));
}

#[tokio::test]
async fn a_comparison_holds_the_same_facts_in_every_rendering() {
    let folder = finished_run();
    let options = Compare::new().fail_if("drop > 0");
    let comparison = open(&folder).await.compare(options).await.unwrap();

    for rankings in [RankingsShown::Inline, RankingsShown::Linked] {
        let side_names = SideNames::BeforeAndAfter;
        let layout = ComparisonLayout { side_names, rankings, with_warnings: true };
        let facts = [
            "RR goes from 0.6667 to 0.8333 over 3 queries",
            "After: w=2 v=<b> (best)",
            "Gate passed: RR drop > 0",
            "Warning: the second setting was picked",
            "2/0/1",
            "<script>",
            "-0.5000",
        ];
        assert_same_facts(&views::comparison::comparison(&comparison, layout), &facts);
    }
}

#[tokio::test]
async fn a_verdict_holds_the_same_facts_in_every_rendering() {
    let folder = finished_run();
    let board = open(&folder).await.best(Best::new()).await.unwrap();
    let facts = [
        "6 settings by mean RR over 3 queries",
        "Keep the baseline, w=1 v=<b>: no setting is shown to beat its RR 0.6667",
        "Best mean: w=2 v=<b>, with RR 0.8333 against the baseline's 0.6667 (+25.0%)",
        "1 failed, counted as the worst score",
        "curl",
    ];
    assert_same_facts(&views::leaderboard::leaderboard(&board), &facts);
}
