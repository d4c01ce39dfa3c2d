//! Runs a node inside a program, with a metric of its own, and drives it by typed messages.

use rufous::messages::{Await, Cancel, Submit, Watch};
use rufous::{Hits, Job, Node, Status};
use rufous_demo::{Collection, Engine};

/// The share of the top three that has a grade of 2 or more.
fn good_at_the_top(hits: &Hits) -> Option<f64> {
    Some(hits.grades.iter().take(3).flatten().filter(|grade| **grade >= 2.0).count() as f64 / 3.0)
}

fn job_text(url: &str, titles: &str) -> String {
    let job = r#"{
      jobName: "titles"
      url: "URL"
      engine: "solr"
      queries: "queries.jsonl"
      judgements: "qrels.tsv"
      params: { q: "{{query}}", qf: "title^{{title}} brand category text" }
      grid: { title: TITLES }
      metrics: ["custom:goodAtTheTop", "nDCG@10"]
    }"#;
    job.replace("URL", url).replace("TITLES", titles)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Something to tune: the demo service on its synthetic catalogue.
    let folder = tempfile::tempdir()?;
    rufous_demo::write_catalogue(folder.path())?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/select", listener.local_addr()?);
    tokio::spawn(rufous_demo::serve(Engine::index(&Collection::catalogue())?, listener));

    let out = folder.path().join("results");
    let node = Node::builder(out.to_string_lossy())
        .metric("goodAtTheTop", good_at_the_top)
        .start()
        .await?;
    let submit = |titles| Job::from_text(&job_text(&url, titles), folder.path()).map(Submit::new);

    let large = node.ask(submit("{ start: 0, end: 100, stepSize: 0.01 }")?).await?;
    let mut watcher = node.ask(Watch(large.clone())).await?;
    while watcher.next().await.is_some_and(|report| report.scored < 100) {}
    let cancelled = node.ask(Cancel(large)).await?;
    println!(
        "{}: {} after {} of {} elements",
        cancelled.id, cancelled.status, cancelled.scored, cancelled.elements
    );

    let small = node.ask(submit("[0.5, 1, 2, 4]")?).await?;
    let report = node.ask(Await(small)).await?;
    match report.leaderboard.and_then(|board| board.best) {
        Some(best) if report.status == Status::Done => println!(
            "{}: title {} is best, with {:.4}",
            report.id, best.params["title"], best.value
        ),
        _ => return Err(report.message.unwrap_or_else(|| report.status.to_string()).into()),
    }
    Ok(())
}
