//! Node types of a program's own, which also show how nodes are run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};

use rufous::pipeline::{Dataset, NodeTypes, Pipeline, PipelineReport, State, Task};

use super::*;

async fn run_with(types: NodeTypes, nodes: &[Value]) -> PipelineReport {
    let folder = Folder::default();
    let node = rufous::Node::builder(folder.path().to_string_lossy()).start().await.unwrap();
    let text = json!({ "job": nodes }).to_string();
    Pipeline::from_text(&text, folder.path(), &types).unwrap().start(&node).end().await
}

#[tokio::test]
async fn a_node_with_two_subscribers_runs_once() {
    let runs = Arc::new(AtomicUsize::new(0));
    let counter = runs.clone();
    let types = NodeTypes::default().with("tick", move |setup| {
        let (output, counter) = (setup.gives_number("value"), counter.clone());
        Ok(Task::new(move |context| {
            context.give_number(output, 10.0 + counter.fetch_add(1, Ordering::SeqCst) as f64)
        }))
    });
    let sum = node("number_addition", "sum", json!({}), &["tick", "tick"]);
    let report =
        run_with(types, &[node("tick", "tick", json!({}), &[]), sum, show(&["tick", "sum"])]).await;
    assert_eq!(report.nodes[2].printed, "SHOW:\ntick: 10\nsum: 20\n");
    assert_eq!(runs.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn independent_branches_run_side_by_side() {
    let barrier = Arc::new(Barrier::new(3));
    let types = NodeTypes::default().with("meet", move |_| {
        let barrier = barrier.clone();
        Ok(Task::new(move |context| {
            context.print(&barrier.wait().is_leader().to_string());
            Ok(())
        }))
    });
    let nodes = ["a", "b", "c"].map(|name| node("meet", name, json!({}), &[]));
    let all_met =
        tokio::time::timeout(std::time::Duration::from_secs(120), run_with(types, &nodes));
    let report = all_met.await.unwrap();
    assert_eq!(report.nodes.iter().filter(|node| node.printed == "false\n").count(), 2);
}

#[tokio::test]
async fn a_task_that_panics_or_breaks_its_word_fails_alone() {
    let types = NodeTypes::default()
        .with("panics", |_| Ok(Task::new(|_| panic!("out of tea"))))
        .with("lies", |setup| {
            let output = setup.gives_dataset("rows", ["a"])?;
            Ok(Task::new(move |context| {
                context.give_dataset(output, Dataset::new(["b"]));
                Ok(())
            }))
        });
    let nodes = [
        node("panics", "panics", json!({}), &[]),
        node("lies", "lies", json!({}), &[]),
        show(&["lies"]),
        number("sound", 1.0),
    ];
    let report = run_with(types, &nodes).await;
    let found = Vec::from_iter(report.nodes.iter().map(|it| (it.state, it.message.as_deref())));
    let expected = [
        (State::Failed, Some("it panicked: out of tea")),
        (State::Failed, Some("it did not give `rows` as it was announced")),
        (State::Skipped, Some("it needs `lies`")),
        (State::Done, None),
    ];
    assert_eq!((report.status, found), (State::Failed, expected.into()));
}

#[test]
fn a_types_own_settings_are_checked_with_their_place() {
    let types = NodeTypes::default().with("limits", |setup| {
        let _: std::collections::BTreeMap<String, u8> = setup.settings()?;
        Ok(Task::new(|_| Ok(())))
    });
    let text = "job: [{ type: \"limits\", component: \"mine\"\nsettings: { most: 300 } }]";
    let error = Pipeline::from_text(text, "", &types).err().unwrap().to_string();
    assert!(error.starts_with("pipeline, line 2, node `mine`, field `settings.most`: "), "{error}");
}
