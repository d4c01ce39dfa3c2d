//! A damaged store says so, and `--resume` mends what can be asked for again.

use std::collections::BTreeSet;

use rufous::messages::ShowJob;
use rufous::results::{Best, Rows};
use rufous::{BoxError, Node, Results};
use rufous_tests::{Folder, Service, hill, ranked, scored};
use serde_json::{Value, json};

const RUN: &str = "out/shop/runs/0001";

/// Reads a run in each way. A read gives its answer, or its error's message.
async fn read_all(node: &Node, location: &str) -> [Result<Value, String>; 4] {
    let best = async { Ok(json!(Results::open(location).await?.best(Best::new()).await?)) };
    let timings = async { Ok(json!(Results::open(location).await?.timings(5).await?)) };
    let rows = async {
        let (results, mut all) = (Results::open(location).await?, Vec::new());
        let mut reader = results.rows(Rows::new().with_ids()).await?;
        while let Some(rows) = reader.next().await? {
            all.extend(rows);
        }
        Ok(json!([results.is_finished(), all]))
    };
    let summary = async { Ok(json!(node.ask(ShowJob("shop@0001".into())).await?)) };
    let reads: [Result<Value, BoxError>; 4] =
        [best.await, timings.await, rows.await, summary.await];
    reads.map(|read| read.map_err(|error| error.to_string()))
}

/// Lists the bits to flip: all of a file's first bytes, which hold its version, one in each of its
/// last, which hold its checksum, and others at random.
fn bits_to_flip(length: usize, seed: &mut u64) -> BTreeSet<usize> {
    let mut random = |below: usize| {
        *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (*seed >> 33) as usize % below
    };
    let mut bits: BTreeSet<usize> = (6 * 8..12 * 8).collect();
    bits.extend((length.saturating_sub(48)..length).map(|byte| 8 * byte + random(8)));
    bits.extend((0..60).map(|_| random(8 * length)));
    bits
}

#[tokio::test]
async fn a_flipped_bit_never_gives_another_answer() {
    let service = Service::start(scored);
    let folder = Folder::with_sources(&service.url(), 6, 3, json!({}));
    folder.run_job(&[]).expect(0);
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let node = Node::builder(path("out")).start().await.unwrap();
    let expected = read_all(&node, &path(RUN)).await.map(Result::unwrap);
    let mut seed = 1;
    for (name, whole) in folder.files(RUN) {
        let (file, mut noticed) = (format!("{RUN}/{name}"), 0);
        let bits = bits_to_flip(whole.len(), &mut seed);
        for bit in &bits {
            let mut flipped = whole.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            folder.write(&file, flipped);
            let reads = read_all(&node, &path(RUN)).await;
            noticed += usize::from(reads.iter().any(Result::is_err));
            for (read, expected) in reads.iter().zip(&expected) {
                match read {
                    Ok(answer) => assert_eq!(answer, expected, "{name}, bit {bit}"),
                    Err(error) => {
                        assert!(error.contains(&format!("{name} is damaged")), "{bit}: {error}")
                    }
                }
            }
        }
        assert_eq!(noticed, bits.len(), "{name}");
        folder.write(&file, whole);
    }
}

#[test]
fn a_whole_file_in_the_wrong_place_or_a_missing_one_is_damage() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 10, 10, json!({}));
    folder.run_job(&[]).expect(0);
    for (kind, fix) in [("journal", "start a new run"), ("parts", "--resume")] {
        let files = Vec::from_iter(folder.files(&format!("{RUN}/{kind}")));
        let [(_, other), (name, whole), ..] = &files[..] else { panic!("too few {kind}") };
        let file = format!("{RUN}/{kind}/{name}");
        let is_refused = || {
            folder.run(&["export", "out"]).expect(1).says(&format!("{name} is damaged")).says(fix);
        };
        for content in [&other[..], b""] {
            folder.write(&file, content);
            is_refused();
        }
        std::fs::remove_file(folder.path().join(&file)).unwrap();
        is_refused();
        folder.write(&file, whole);
    }
}

/// Lists the number of rows in each committed part, by the part's name.
fn committed_parts(folder: &Folder) -> Vec<(String, usize)> {
    let mut parts = Vec::new();
    for entry in folder.files(&format!("{RUN}/journal")).values() {
        let entry: Value = serde_json::from_slice(entry).unwrap();
        for record in entry["records"].as_array().unwrap() {
            let part = &record["commit"]["part"];
            if let (Some(name), Some(rows)) = (part["name"].as_str(), part["rows"].as_u64()) {
                parts.push((name.to_owned(), rows as usize));
            }
        }
    }
    parts
}

fn cut_short(folder: &Folder, file: &str) {
    let whole = std::fs::read(folder.path().join(file)).unwrap();
    folder.write(file, &whole[..whole.len() - 9]);
}

#[test]
fn resuming_asks_again_for_the_elements_of_a_damaged_part_and_no_others() {
    let service = Service::start(ranked);
    let folder = Folder::with_job(&service.url(), 10, 30, json!({ "resultFiles": true }));
    folder.run_job(&[]).expect(0);
    let (expected, parts) = (folder.results(), committed_parts(&folder));
    assert!(parts.len() >= 4, "{parts:?}");
    // The last batch alone, and then batches of two earlier rounds together.
    for damaged in [&parts[parts.len() - 1..], &parts[..2]] {
        let before = service.count();
        for (name, _) in damaged {
            cut_short(&folder, &format!("{RUN}/parts/{name}"));
        }
        let report = folder.run_job(&["--resume"]).expect(0).says("is damaged").json();
        assert_eq!(service.count() - before, damaged.iter().map(|(_, rows)| rows).sum::<usize>());
        let count = |key: &str| report[key].as_u64().unwrap();
        assert_eq!((count("scored"), count("requests") - count("repeats")), (300, 300));
        assert!(folder.results() == expected, "the results differ");
    }
}

#[test]
fn a_search_and_a_federated_job_are_mended_to_the_same_results() {
    let (on_a_hill, with_scores) = (Service::start(hill), Service::start(scored));
    let search = json!({ "search": { "strategy": "adaptive", "budget": 300, "seed": 1 } });
    for folder in [
        Folder::with_search(&on_a_hill.url(), 20, 3, search),
        Folder::with_sources(&with_scores.url(), 20, 5, json!({})),
    ] {
        folder.run_job(&[]).expect(0);
        let expected = folder.results();
        for (name, _) in committed_parts(&folder).iter().step_by(2) {
            std::fs::remove_file(folder.path().join(RUN).join("parts").join(name)).unwrap();
        }
        folder.run_job(&["--resume"]).expect(0);
        assert!(folder.results() == expected, "the results differ");
    }
}

#[test]
fn resuming_mends_the_judgements_the_summary_and_reused_rankings() {
    let service = Service::start(ranked);
    let folder =
        Folder::with_job(&service.url(), 4, 2, json!({ "freshness": { "policy": "never" } }));
    folder.run_job(&[]).expect(0);
    folder.run_job(&[]).expect(0);
    let (expected, run) = (folder.results(), "out/shop/runs/0002");
    for name in folder.files(run).keys() {
        if !name.starts_with("journal") && name != "plan.json" {
            cut_short(&folder, &format!("{run}/{name}"));
        }
    }
    folder.run_job(&["--resume"]).expect(0);
    assert_eq!(service.count(), 16);
    assert!(folder.results() == expected, "the results differ");
    folder.run(&["best", "out"]).expect(0);
}

/// A plan of format 1 has no checksum, so a changed one may give another answer, but not a panic.
#[tokio::test]
async fn a_flipped_bit_in_a_plan_without_a_checksum_never_panics() {
    let (folder, fixtures) = (Folder::default(), concat!(env!("CARGO_MANIFEST_DIR"), "/data"));
    let node = Node::builder(folder.path().join("empty").to_str().unwrap()).start().await.unwrap();
    for fixture in ["format-1", "format-1-store/shop/runs/0002"] {
        let files = folder.files(&format!("{fixtures}/{fixture}"));
        for (name, bytes) in &files {
            folder.write(&format!("{fixture}/{name}"), bytes);
        }
        let (whole, location) = (&files["plan.json"], folder.path().join(fixture));
        let mut refused = 0;
        // A changed digit is what still parses, and then points elsewhere.
        for place in (0..whole.len()).filter(|place| whole[*place].is_ascii_digit()) {
            for bit in 0..4 {
                let mut flipped = whole.clone();
                flipped[place] ^= 1 << bit;
                folder.write(&format!("{fixture}/plan.json"), flipped);
                let [best, ..] = read_all(&node, location.to_str().unwrap()).await;
                refused += usize::from(best.is_err_and(|error| error.contains("is damaged")));
            }
        }
        assert!(refused > 0, "{fixture}");
    }
}

#[test]
fn a_long_journals_checkpoint_changes_no_result_whatever_happens_to_it() {
    let service = Service::start(rufous_tests::ranked);
    let folder = Folder::with_job(&service.url(), 15, 30, json!({ "batchSize": 1 }));
    folder.run_job(&[]).expect(0);
    let (name, expected) = ("out/shop/runs/0001/checkpoint.json", folder.results());
    let checkpoint = folder.read(name);

    folder.write(name, &checkpoint[..checkpoint.len() / 2]);
    assert!(folder.results() == expected, "a damaged checkpoint is used");

    // Mending a part adds to the journal, so the earlier checkpoint names a part that is lost.
    let parts = folder.files("out/shop/runs/0001/parts");
    folder.write(&format!("out/shop/runs/0001/parts/{}", parts.keys().next().unwrap()), "cut");
    folder.write(name, &checkpoint);
    folder.run_job(&["--resume"]).expect(0).says("is damaged");
    assert_ne!(folder.read(name), checkpoint);
    folder.write(name, &checkpoint);
    assert!(folder.results() == expected, "an outdated checkpoint is used");
}
