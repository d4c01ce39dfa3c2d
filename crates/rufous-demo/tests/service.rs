//! The demo service over HTTP.

use std::fs;

use rufous_demo::{Collection, Engine, serve, write_catalogue};
use serde_json::{Value, json};
use tokio::net::TcpListener;

const CORPUS: &str = r#"{"_id": "a", "title": "Oak desk", "text": "Two drawers", "metadata": {}}
{"_id": "b", "title": "Lamp", "text": "Stands on a desk of oak, or on any other desk that has room for it"}
{"_id": "c", "title": "Pine desks"}
{"_id": "d", "title": "Pine desks", "text": ""}
{"_id": "e", "title": "Rug", "text": "Oak desk"}
"#;

struct Service {
    base: String,
    client: reqwest::Client,
}

impl Service {
    async fn start(corpus: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("corpus.jsonl"), corpus).unwrap();
        let engine = Engine::index(&Collection::from_folder(folder.path()).unwrap()).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(serve(engine, listener));
        Self {
            base,
            client: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
        }
    }

    async fn get(&self, query: &str) -> (u16, Value) {
        answer(self.client.get(format!("{}/select?{query}", self.base))).await
    }

    async fn ids(&self, query: &str) -> String {
        let (_, body) = self.get(query).await;
        body["response"]["docs"]
            .as_array()
            .unwrap()
            .iter()
            .map(|doc| doc["id"].as_str().unwrap())
            .collect()
    }
}

async fn answer(request: reqwest::RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), serde_json::from_slice(&response.bytes().await.unwrap()).unwrap())
}

#[tokio::test]
async fn each_knob_moves_the_ranking() {
    let service = Service::start(CORPUS).await;
    for (query, ids) in [
        ("q=oak&qf=title^9+text", "aeb"),
        ("q=oak&qf=title+text^9", "eba"),
        ("q=desk&qf=title", "acd"),
        ("q=desk&qf=title&start=1&rows=1", "c"),
        ("q=desk&qf=title&start=9", ""),
        ("q=oak+desk&qf=title&mm=100%25", "a"),
        ("q=oak+desk&qf=title&q.op=AND", "a"),
        ("q=oak+desk&qf=title&mm=-1", "acd"),
        ("q=desk&qf=text", "eb"),
        ("q=desk&qf=text&b=0", "be"),
        ("q=oak+desk&qf=text&k1=0", "be"),
        ("q=oak+desk&qf=text&b=0&pf=text^9", "eb"),
        ("q=red+oak+desk&qf=text&b=0&pf2=text^9", "eb"),
        ("q=title:(%22rug^2+AND+*", "e"),
        ("q=", ""),
    ] {
        assert_eq!(service.ids(query).await, ids, "{query}");
    }
}

#[tokio::test]
async fn tie_adds_a_share_of_the_lesser_fields() {
    let service = Service::start(r#"{"_id": "a", "title": "oak", "text": "oak"}"#).await;
    let (_, body) = service.get("q=oak&qf=title^2+text^4&tie=0.25&fl=score").await;
    let idf = (1.0_f64 + 0.5 / 1.5).ln();
    let score = body["response"]["docs"][0]["score"].as_f64().unwrap();
    assert!((score - idf * (4.0 + 0.25 * 2.0)).abs() < 1e-6, "{body}");
}

#[tokio::test]
async fn forms_and_json_bodies_are_taken() {
    let service = Service::start(CORPUS).await;
    let post = || service.client.post(format!("{}/solr/shop/select", service.base));
    let form = post().body("q=oak&qf=title&fl=id,title");
    let body =
        json!({"query": "oak", "limit": 5, "fields": ["id", "title"], "params": {"qf": "title"}});
    for request in [form, post().header("content-type", "application/json").body(body.to_string())]
    {
        let (_, body) = answer(request).await;
        assert_eq!(body["response"]["numFound"], 1);
        assert_eq!(body["response"]["docs"], json!([{"id": "a", "title": "Oak desk"}]));
    }
}

#[tokio::test]
async fn bad_parameters_are_named_in_a_400() {
    let service = Service::start(CORPUS).await;
    for (query, message) in [
        ("rows=1", "parameter: q"),
        ("q=a&qf=titel", "undefined field titel"),
        ("q=a&qf=title^NaN", "invalid qf"),
        ("q=a&pf=title^-1", "invalid pf"),
        ("q=a&tie=2", "invalid tie"),
        ("q=a&rows=-1", "invalid rows"),
        ("q=a&mm=most", "invalid mm"),
    ] {
        let (status, body) = service.get(query).await;
        assert_eq!((status, &body["error"]["code"]), (400, &json!(400)));
        assert!(body["error"]["msg"].as_str().unwrap().contains(message), "{body}");
    }
}

#[test]
fn the_written_catalogue_reads_back_as_the_generated_one() {
    let folder = tempfile::tempdir().unwrap();
    write_catalogue(folder.path()).unwrap();
    assert!(Collection::from_folder(folder.path()).unwrap() == Collection::catalogue());
    assert_eq!(
        fs::read_to_string(folder.path().join("queries.jsonl")).unwrap().lines().count(),
        200
    );
}
