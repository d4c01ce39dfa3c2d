//! Runs a pipeline inside a program, with a node type of its own.

use rufous::pipeline::{Dataset, Kind, NodeTypes, Pipeline, Setup, State, Task};
use rufous::{InputError, Node};
use serde::Deserialize;

const PIPELINE: &str = r#"{
  job: [
    {
      type: "batch_input", component: "queries"
      settings: {
        input_data: [{ query: "desk" }, { query: "red oak desk" }]
        output_fields: [{ type: "string", json_field: "query" }]
      }
      publish: [{ stream: "rows" }]
    }
    {
      type: "long_queries", component: "tail"
      settings: { least_words: 3 }
      subscribe: [{ component: "queries", stream: "rows" }]
      publish: [{ stream: "rows" }]
    }
    { type: "show", component: "show", subscribe: [{ component: "tail", stream: "rows" }] }
  ]
}"#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    least_words: usize,
}

/// Keeps the rows whose query has enough words. All but the task happens before anything runs.
fn long_queries(setup: &mut Setup) -> Result<Task, InputError> {
    let Settings { least_words } = setup.settings()?;
    let input = setup.input(&[Kind::Dataset])?;
    let columns = setup.columns(&input)?;
    let query = columns.iter().position(|name| name == "query");
    let query = query.ok_or_else(|| setup.error("its input has no column `query`", "add one"))?;
    let output = setup.gives_dataset("rows", &columns)?;
    Ok(Task::new(move |context| {
        let mut kept = Dataset::new(columns);
        for row in context.dataset(&input).rows() {
            if row[query].to_string().split_whitespace().count() >= least_words {
                kept.push(row.clone())?;
            }
        }
        context.give_dataset(output, kept);
        Ok(())
    }))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let node = Node::builder(folder.path().to_string_lossy()).start().await?;
    let types = NodeTypes::default().with("long_queries", long_queries);
    let report = Pipeline::from_text(PIPELINE, folder.path(), &types)?.start(&node).end().await;
    report.nodes.iter().for_each(|node| print!("{}", node.printed));
    match report.status {
        State::Done => Ok(()),
        other => Err(format!("the pipeline ended as {other}").into()),
    }
}
