//! Keeps a metric in step with a shop's stock, through a policy and a score function of its own.

use std::collections::BTreeMap;

use rufous::fresh::{Cell, Computed, FreshRead, Freshener, Needs, Policy, ScoreFunction};
use rufous::messages::{Await, Submit};
use rufous::{BoxError, Hits, Job, Node};
use rufous_demo::{Collection, Engine};

/// A cell is stale if it has no value yet, or if its ranking holds the product that has just sold out.
struct SoldOut;

impl Policy for SoldOut {
    fn needs(&self) -> Needs {
        Needs::new().own_column().column("rankings")
    }

    async fn is_fresh(&self, cell: &Cell<'_>) -> Result<bool, BoxError> {
        let has_value = cell.own()?.is_some_and(|own| own.value.is_some());
        let hits = cell.stored("rankings")?.map(|ranking| ranking.ids).unwrap_or_default();
        Ok(has_value && !hits.iter().any(|id| cell.param("soldOut").is_some_and(|it| it == id)))
    }
}

/// The share of the hits that are in stock.
struct InStock;

impl ScoreFunction for InStock {
    fn needs(&self) -> Needs {
        let discontinued = (1..2000).step_by(10).map(|number| (format!("p{number:04}"), true));
        Needs::new().column("rankings").table("discontinued", BTreeMap::from_iter(discontinued))
    }

    async fn compute(&self, cell: &Cell<'_>) -> Result<Computed, BoxError> {
        let hits = cell.stored("rankings")?.ok_or("the request failed")?.ids;
        let mut in_stock = 0.0;
        for id in &hits {
            let is_sold_out = cell.param("soldOut").is_some_and(|it| it == id);
            if !is_sold_out && cell.lookup("discontinued", id)?.is_none() {
                in_stock += 1.0;
            }
        }
        Ok(Computed::Value(in_stock / hits.len().max(1) as f64))
    }
}

const JOB: &str = r#"{
  jobName: "shop"
  url: "URL"
  engine: "solr"
  queries: "queries.jsonl"
  judgements: "qrels.tsv"
  params: { q: "{{query}}", qf: "title^{{title}} brand category text" }
  grid: { title: [1, 2] }
  metrics: ["nDCG@10", "custom:inStock"]
  freshness: { policy: "shelf-life", maxAge: "12h" }
}"#;

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    // Something to search: the demo service on its synthetic catalogue.
    let folder = tempfile::tempdir()?;
    rufous_demo::write_catalogue(folder.path())?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let job = JOB.replace("URL", &format!("http://{}/select", listener.local_addr()?));
    tokio::spawn(rufous_demo::serve(Engine::index(&Collection::catalogue())?, listener));

    let node = Node::builder(folder.path().join("results").to_string_lossy())
        // The job leaves this column empty, for its freshener to fill.
        .metric("inStock", |_: &Hits| None)
        .policy("soldOut", || SoldOut)
        .score_function("inStock", || InStock)
        .start()
        .await?;
    for _ in 0..2 {
        let id = node.ask(Submit::new(Job::from_text(&job, folder.path())?)).await?;
        let report = node.ask(Await(id)).await?;
        println!("{}: {} requests, {} rankings reused", report.id, report.requests, report.reused);
    }

    let fresheners = node.fresheners("shop");
    let freshener = Freshener::new("custom:inStock", "custom:soldOut").function("custom:inStock");
    fresheners.register(freshener).await?;
    let reader = fresheners.reader();
    let read = async |what: &str, read: FreshRead| {
        let found = reader.read(read).await?;
        let rows = found.rows().await?;
        let shares = rows.iter().filter_map(|row| row.metrics["custom:inStock"].as_f64());
        let mean = shares.sum::<f64>() / rows.len() as f64;
        println!("{what}: {} cells recomputed, {mean:.4} in stock", found.recomputed);
        Ok::<_, BoxError>(rows)
    };
    let rows = read("first read", FreshRead::new()).await?;
    read("second read", FreshRead::new()).await?;
    let top_hit = rows[0].ids.iter().flatten().next().ok_or("the first query has no hit")?;
    read(&format!("{top_hit} sold out"), FreshRead::new().param("soldOut", top_hit.as_str()))
        .await?;
    Ok(())
}
