//! What is refused before anything runs, what runs after a failure, and drawings.

use super::*;

#[test]
fn all_faults_of_the_graph_are_reported_at_once_and_nothing_runs() {
    let folder = Folder::default();
    let sum = |name, inputs: &[&str]| node("number_addition", name, json!({}), inputs);
    let nodes = [
        number("one", 1.0),
        node("file_output", "sound", json!({ "file_path": "one.csv" }), &["one"]),
        sum("hen", &["egg"]),
        sum("egg", &["hen"]),
        sum("itself", &["itself"]),
        sum("lost", &["onne"]),
        sum("dry", &["one.outt"]),
        node("number_division", "untagged", json!({}), &["one #numerator"]),
        node("count", "wrong_kind", json!({}), &["one"]),
        sum("tagged", &["one #numerator"]),
        node("cuont", "typo", json!({}), &[]),
        number("one", 2.0),
        node("number_generator", "stray", json!({ "valeu": 1 }), &[]),
        publishing(number("nameless", 1.0), "other"),
        select("after_a_fault", "SELECT x FROM wrong_kind", &["wrong_kind"]),
        node("file_output", "twice", json!({ "file_path": "one.csv" }), &["one"]),
    ];
    let refused = folder.run_pipeline(&nodes, &[]).expect(2);
    let errors: Vec<_> =
        refused.stderr.lines().filter(|line| line.starts_with("error: ")).collect();
    let expected = [
        ("egg", "cycle: egg -> hen -> egg"),
        ("itself", "cycle: itself -> itself"),
        ("lost", "there is no component `onne`"),
        ("dry", "`one` publishes no stream `outt`"),
        ("untagged", "needs an input tagged `denominator`"),
        ("wrong_kind", "`one` gives a number on the stream `out`, and a dataset is needed"),
        ("tagged", "knows no tag `numerator`"),
        ("typo", "there is no type `cuont`"),
        ("one", "an earlier node has this name"),
        ("stray", "`settings.valeu`: unknown field"),
        ("nameless", "no value named `other`"),
        ("twice", "`sound` writes one.csv too"),
    ];
    assert_eq!(errors.len(), expected.len(), "{}", refused.stderr);
    for (error, (node, words)) in errors.iter().zip(expected) {
        assert!(error.contains(&format!("node `{node}`")) && error.contains(words), "{error}");
    }
    let line = folder.read("p.hjson").lines().position(|line| line.contains("valeu")).unwrap() + 1;
    refused.says(&format!("p.hjson, line {line}, node `stray`")).says("did you mean `count`?");
    assert!(!folder.path().join("one.csv").exists());
}

#[test]
fn a_file_that_is_no_pipeline_is_refused() {
    let folder = Folder::default();
    let many = json!({ "job": vec![number("a", 1.0); 1001] }).to_string();
    for (text, words) in [
        ("jobName: \"a\"", "give it to `rufous run`"),
        ("job: []", "there is no node"),
        ("job: [7]", "node 1: found a number"),
        ("job: [{ type: \"show\" }]", "`component` is missing"),
        ("[]", "found a list"),
        (&many, "limit is 1000 nodes"),
    ] {
        folder.write("p.hjson", text);
        folder.run(&["pipeline", "p.hjson"]).expect(2).says(words);
    }
}

#[test]
fn the_longest_chain_runs() {
    let mut nodes = vec![number("n0", 1.0)];
    nodes.extend((1..999).map(|at| {
        node("number_addition", &format!("n{at}"), json!({}), &[&format!("n{}", at - 1), "n0"])
    }));
    nodes.push(show(&["n998"]));
    nodes.reverse();
    assert_eq!(run(&nodes).expect(0).stdout, "SHOW:\n999\n");
}

#[test]
fn a_failed_gate_stops_only_what_waits_for_it() {
    let folder = Folder::default();
    let nodes = |limit: &str| {
        [
            number("score", 0.4),
            node("gate", "gate", json!({ "fail_if": [limit, "score > 1"] }), &["score"]),
            node("file_output", "ship", json!({ "file_path": "a.csv" }), &["score", "gate #wait"]),
            show(&["score"]),
        ]
    };
    let failed = folder.run_pipeline(&nodes("score < 0.5"), &["--json"]).expect(1);
    let report = failed.says("node `gate`: gate failed: score < 0.5 (0.4 against 0.5)").json();
    assert_eq!(report["status"], "gate-failed");
    assert_eq!(states(&report), ["score done", "gate gate-failed", "ship skipped", "show done"]);
    assert!(!folder.path().join("a.csv").exists());

    let passed = folder.run_pipeline(&nodes("score < 0.3"), &["--mode", "foreground"]).expect(0);
    passed.says("score (number_generator): done after").says("  value: 0.4");
    assert_eq!(folder.read("a.csv"), "score\n0.4\n");
}

#[test]
fn the_graph_is_drawn_and_not_run() {
    let folder = Folder::default();
    let nodes = [
        number("a", 1.0),
        number("b", 0.0),
        node("number_division", "say \"c\"", json!({}), &["a #numerator", "b #denominator"]),
        show(&["a"]),
    ];
    let drawn = "\
●   a (number_generator)
│ ● b (number_generator)
├─● say \"c\" (number_division) ← a as numerator, b as denominator
●   show (show) ← a
";
    assert_eq!(folder.run_pipeline(&nodes, &["--graph"]).expect(0).stdout, drawn);
    let dot = folder.run_pipeline(&nodes, &["--graph=dot"]).expect(0).stdout;
    assert!(dot.contains(r#"n2 [label="say \"c\"\nnumber_division"]"#), "{dot}");
    assert!(dot.contains("n1 -> n2 [label=\"denominator\"]"), "{dot}");
}
